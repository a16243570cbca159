/*
 * A log holds more than the table: launchers put a prefix on each line, and NCCL_DEBUG writes
 * between the rows and into them. So a row is known by its shape, and checked by its arithmetic.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/header.h"
#include "format/nccl_tests.h"
#include "format/numbers.h"
#include "format/text.h"

#define MAX_WORDS 40
#define TYPES                                                                                      \
    "int8|uint8|int32|uint32|int64|uint64|half|float|double|bfloat16|f8e4m3|f8e5m2|fp8_e4m3|"      \
    "fp8_e5m2|char|int"

struct log {
    struct text text;
    struct nccl_table *table;
    struct notes *warnings;
    const char *words[MAX_WORDS];
    size_t n_words;
    uint64_t header_line;
    bool has_root, has_footer;
    char first_server[256];
};

/* Past the end of the line, it is empty. */
static const char *word_at(const struct log *log, size_t index)
{
    return index < log->n_words ? log->words[index] : "";
}

static size_t find_word(const struct log *log, const char *word)
{
    size_t index = 0;
    while (index < log->n_words && strcasecmp(log->words[index], word) != 0)
        index++;
    return index;
}

static bool has_word(const struct log *log, const char *word)
{
    return find_word(log, word) < log->n_words;
}

static void split_line(struct log *log)
{
    log->n_words = 0;
    for (char *rest = log->text.line; rest && log->n_words < MAX_WORDS;) {
        const char *word = strsep(&rest, " \t:#");
        if (*word)
            log->words[log->n_words++] = word;
    }
}

/* "Rank 3 Group 0 Pid 46 on worker-0 device 3". Some may have been cut out of the log. */
static void read_device(struct log *log)
{
    struct nccl_table *table = log->table;
    const char *server = word_at(log, find_word(log, "on") + 1);
    int64_t rank;
    if (!read_plain_count(word_at(log, find_word(log, "Rank") + 1), &rank) || rank >= INT32_MAX)
        return;
    if (rank == 0)
        snprintf(log->first_server, sizeof log->first_server, "%s", server);
    table->ranks_per_server += strcmp(server, log->first_server) == 0;
    table->n_ranks = (uint32_t)cw_max(table->n_ranks, rank + 1);
}

static bool read_header(struct log *log, struct cw_error *err)
{
    if (log->header_line)
        return fail_at(err, log->text.place,
                       "a second table starts here, after that of line %" PRIu64
                       "; keep one test in the file",
                       log->header_line);
    log->header_line = log->text.place.line;
    log->has_root = has_word(log, "root");
    return true;
}

static bool add_row(struct log *log, struct nccl_row row, struct cw_error *err)
{
    struct nccl_table *table = log->table;
    for (size_t i = 0; i < table->count; i++) {
        struct nccl_row *old = &table->rows[i];
        if (old->bytes != row.bytes)
            continue;
        old->repeats++;
        old->microseconds += (row.microseconds - old->microseconds) / old->repeats;
        old->algbw += (row.algbw - old->algbw) / old->repeats;
        old->busbw += (row.busbw - old->busbw) / old->repeats;
        return true;
    }
    if (table->count == MAX_NCCL_SIZES)
        return fail_at(err, log->text.place, "the table has more than the limit of %d sizes",
                       MAX_NCCL_SIZES);
    if (!ARRAY_RESERVE(table->rows, table->capacity, table->count + 1))
        return fail_no_memory(err);
    table->rows[table->count++] = row;
    return true;
}

static bool take_real(const struct log *log, size_t index, double *value)
{
    struct cw_error ignored;
    return parse_real(word_at(log, index), value, &ignored) && *value >= 0;
}

/* `at` is the word after the type. The last figure counts only with a word after it. */
static bool read_row(struct log *log, int64_t bytes, size_t at, struct cw_error *err)
{
    at += !starts_with_number(word_at(log, at)); /* the reduction, which may be blank */
    at += log->has_root;
    struct nccl_row row = { .bytes = bytes, .repeats = 1 };
    if (!take_real(log, at, &row.microseconds) || !take_real(log, at + 1, &row.algbw) ||
        !take_real(log, at + 2, &row.busbw) || !*word_at(log, at + 3)) {
        notes_add(log->warnings, log->text.place,
                  "the row of %" PRId64 " bytes is cut short or mixed with other output, so it is "
                  "left out",
                  bytes);
        return true;
    }
    double algbw = (double)bytes / row.microseconds / 1000;
    if (!(row.microseconds > 0) || fabs(algbw - row.algbw) > 0.011 + 0.02 * row.algbw)
        return fail_at(err, log->text.place,
                       "%" PRId64 " bytes in %g us is not the %g GB/s of the algbw column; give "
                       "the output of nccl-tests unchanged",
                       bytes, row.microseconds, row.algbw);
    return add_row(log, row, err);
}

static bool read_line(struct log *log, struct cw_error *err)
{
    split_line(log);
    if (has_word(log, "size") && has_word(log, "algbw") && has_word(log, "busbw"))
        return read_header(log, err);
    if (!log->header_line) {
        if (has_word(log, "Pid") && has_word(log, "device"))
            read_device(log);
        return true;
    }
    log->has_footer |= has_word(log, "Avg") && has_word(log, "bandwidth");
    int64_t bytes, count;
    for (size_t i = 0; i + 2 < log->n_words; i++)
        if (read_plain_count(log->words[i], &bytes) &&
            read_plain_count(log->words[i + 1], &count) && is_listed(log->words[i + 2], TYPES))
            return !bytes || read_row(log, bytes, i + 3, err);
    return true;
}

static bool read_log(struct log *log, struct cw_error *err)
{
    struct place file = text_file(&log->text);
    for (;;) {
        if (!text_next_line(&log->text, err))
            return false;
        if (log->text.at_end)
            break;
        if (!read_line(log, err))
            return false;
    }
    if (!log->header_line)
        return fail_at(err, file,
                       "this is not the output of nccl-tests: no line names the columns size, "
                       "algbw and busbw");
    if (!log->table->count)
        return fail_at(err, file, "the table of line %" PRIu64 " has no whole row",
                       log->header_line);
    if (!log->has_footer)
        notes_add(log->warnings, file, "the table has no 'Avg bus bandwidth'; is it cut short?");
    return true;
}

bool read_nccl_tests(const char *path, struct nccl_table *table, struct notes *warnings,
                     struct cw_error *err)
{
    struct log log = { .table = table, .warnings = warnings };
    bool ok = text_open(&log.text, path, err) && read_log(&log, err);
    text_close(&log.text);
    return ok;
}
