#include "support/traces.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

bool reading_load(struct reading *reading, const char *path, uint32_t n_gpus, struct cw_error *err)
{
    reading_free(reading);
    return read_trace(path, n_gpus, &reading->jobs, &reading->facts, &reading->warnings, err);
}

void reading_free(struct reading *reading)
{
    job_list_free(&reading->jobs);
    trace_facts_free(&reading->facts);
    notes_free(&reading->warnings);
    *reading = (struct reading){ 0 };
}

const struct program *reading_program(const struct reading *reading, uint32_t rank)
{
    const struct job *job = reading->jobs.items;
    return &job->programs[job->program_of_rank[rank]];
}

struct trace_count reading_count(const struct reading *reading, const char *name)
{
    for (size_t i = 0; i < reading->facts.n_counts; i++)
        if (strcmp(reading->facts.counts[i].name, name) == 0)
            return reading->facts.counts[i];
    fail_msg("the trace has no count of %s", name);
    return (struct trace_count){ 0 };
}

unsigned reading_peers(const struct reading *reading, uint32_t rank, const struct op *op)
{
    const struct job *job = reading->jobs.items;
    const uint32_t *groups = job->families[op->family].group_of_rank;
    unsigned peers = 0;
    for (uint32_t other = 0; other < job->n_ranks; other++)
        peers |= (unsigned)(groups[other] == groups[rank]) << other;
    return peers;
}

struct path temp_gzip_file(const char *name, const void *data, size_t size)
{
    struct path path = temp_path(name);
    gzFile file = gzopen(path.text, "wb9");
    assert_non_null(file);
    assert_int_equal(gzfwrite(data, 1, size, file), size);
    assert_int_equal(gzclose(file), Z_OK);
    return path;
}

off_t file_size(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}
