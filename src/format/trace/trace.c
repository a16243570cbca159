#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/units.h"
#include "format/trace/reader.h"
#include "format/trace/words.h"

static const struct trace_format {
    const char *name;
    bool (*read)(struct trace_reader *reader, struct cw_error *err);
} goal = { "goal", read_goal }, chakra = { "chakra", read_chakra }, simai = { "simai", read_simai };

/* `err` is set if the file could not be read as text. */
static const struct trace_format *text_format_of(const char *path, struct cw_error *err)
{
    struct words words;
    const struct trace_format *format = NULL;
    if (words_open(&words, path, "", err) && words_skip_line_ends(&words, err))
        format = starts_goal(words.word) ? &goal : starts_simai(words.word) ? &simai : NULL;
    words_close(&words);
    return format;
}

static const struct trace_format *format_of(const char *path, struct cw_error *err)
{
    struct place place = { .file = path };
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        fail_at(err, place, "a trace cannot come from a pipe or a device; give a file");
        return NULL;
    }
    fail_at(err, place,
            "this is not a trace: GOAL starts with 'num_ranks', SimAI with a policy such as "
            "'HYBRID_TRANSFORMER', and Chakra has a file PREFIX.RANK.et for each rank");
    const struct trace_format *format = text_format_of(path, err);
    return format ? format : is_chakra(path) ? &chakra : NULL;
}

bool is_trace(const char *path)
{
    struct cw_error ignored;
    return format_of(path, &ignored) != NULL;
}

static bool check_gpus(const struct trace_reader *reader, struct cw_error *err)
{
    const struct job *job = reader->job;
    uint64_t needed = (uint64_t)job->n_ranks * (job->gpus_per_rank ? job->gpus_per_rank : 1);
    if (!reader->n_gpus || needed <= reader->n_gpus)
        return true;
    char parts[100] = "";
    if (job->gpus_per_rank > 1)
        snprintf(parts, sizeof parts, " (%" PRIu32 " ranks, each with NICs 0 to %" PRIu32 ")",
                 job->n_ranks, job->gpus_per_rank - 1);
    return fail_at(err, (struct place){ .file = reader->path },
                   "the trace needs %" PRIu64 " GPUs%s, but there are only %" PRIu32
                   " for it; a GPU is a host of the topology, so give one with at least that many, "
                   "such as leaf-spine:leaves=%" PRIu64 ",spines=16,hosts=16",
                   needed, parts, reader->n_gpus, (needed + 15) / 16);
}

bool read_trace(const char *path, uint32_t n_gpus, struct job_list *jobs, struct trace_facts *facts,
                struct notes *warnings, struct cw_error *err)
{
    struct trace_reader reader = { path, n_gpus, jobs, facts, warnings, NULL };
    const struct trace_format *format = format_of(path, err);
    if (!format)
        return false;
    facts->format = format->name;
    return format->read(&reader, err) && check_gpus(&reader, err);
}

void trace_facts_free(struct trace_facts *facts)
{
    settings_free(&facts->files);
}

/* The last part of the path, without slashes after it. */
static char *name_of(const char *path)
{
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    const char *slash = memrchr(path, '/', end), *start = slash ? slash + 1 : path;
    return strndup(start, (size_t)(path + end - start));
}

bool trace_start_job(struct trace_reader *reader, uint32_t n_ranks, struct cw_error *err)
{
    char *name = name_of(reader->path);
    reader->job = name ? job_list_add(reader->jobs, name, n_ranks) : NULL;
    free(name);
    trace_count(reader, "ranks", n_ranks, NO_BYTES);
    return reader->job || fail_no_memory(err);
}

struct program *trace_add_program(struct trace_reader *reader, const char *file,
                                  const char *origin_word, struct cw_error *err)
{
    struct program *program = job_add_program(reader->job);
    if (program) {
        program->file = strdup(file);
        program->origin_word = origin_word;
    }
    if (program && program->file)
        return program;
    fail_no_memory(err);
    return NULL;
}

bool trace_note_file(struct trace_reader *reader, const char *path, struct cw_error *err)
{
    struct settings *files = &reader->facts->files;
    return settings_put(files, format_decimal((int64_t)files->count, 1).text, path, NO_PLACE, err);
}

void trace_count(struct trace_reader *reader, const char *name, int64_t value, int64_t bytes)
{
    struct trace_facts *facts = reader->facts;
    struct trace_count *count = facts->counts, *end = count + facts->n_counts;
    while (count < end && strcmp(count->name, name) != 0)
        count++;
    if (count == facts->counts + MAX_TRACE_COUNTS)
        return;
    if (count == end)
        facts->counts[facts->n_counts++] = (struct trace_count){ name, 0, cw_min(bytes, 0) };
    count->value += value;
    if (bytes > 0)
        count->bytes += cw_min(bytes, INT64_MAX - count->bytes);
}

void trace_count_collective(struct trace_reader *reader, enum collective_kind kind, int64_t bytes)
{
    static const char *const names[N_COLLECTIVE_KINDS] = {
        [ALL_REDUCE] = "all_reduce",
        [ALL_GATHER] = "all_gather",
        [REDUCE_SCATTER] = "reduce_scatter",
        [ALL_TO_ALL] = "all_to_all",
        [BROADCAST] = "broadcast",
        [SEND_RECEIVE] = "send_receive",
        [REDUCE] = "reduce",
        [GATHER] = "gather",
        [SCATTER] = "scatter",
        [BARRIER] = "barrier",
    };
    trace_count(reader, names[kind], 1, bytes);
}
