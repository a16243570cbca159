/* What the readers of the three formats share. */
#ifndef FORMAT_TRACE_READER_H
#define FORMAT_TRACE_READER_H

#include "format/trace/trace.h"

/* Of one operation. Products with a count of ranks are checked against it too. */
#define MAX_TRACE_BYTES (INT64_C(1) << 50)
#define NO_BYTES (-1)

/* The arguments of read_trace(), and the job once it is started. */
struct trace_reader {
    const char *path;
    uint32_t n_gpus;
    struct job_list *jobs;
    struct trace_facts *facts;
    struct notes *warnings;
    struct job *job;
};

bool read_goal(struct trace_reader *reader, struct cw_error *err) CW_CHECKED;
bool read_chakra(struct trace_reader *reader, struct cw_error *err) CW_CHECKED;
bool read_simai(struct trace_reader *reader, struct cw_error *err) CW_CHECKED;

bool is_chakra(const char *path);

bool trace_start_job(struct trace_reader *reader, uint32_t n_ranks, struct cw_error *err)
    CW_CHECKED;
/* NULL on failure. `origin_word` outlives the job. */
struct program *trace_add_program(struct trace_reader *reader, const char *file,
                                  const char *origin_word, struct cw_error *err);
bool trace_note_file(struct trace_reader *reader, const char *path, struct cw_error *err)
    CW_CHECKED;
/* Adds to the count of that name, which outlives the facts. */
void trace_count(struct trace_reader *reader, const char *name, int64_t value, int64_t bytes);
void trace_count_collective(struct trace_reader *reader, enum collective_kind kind, int64_t bytes);

/*
 * Refuses a cycle of dependencies, and computations that would overflow the clock. If `order` is
 * not NULL, it gets the operations as the file has them, but each after those that it waits for.
 */
bool program_check(const struct program *program, uint32_t *order, struct cw_error *err) CW_CHECKED;

#endif
