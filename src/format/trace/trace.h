/* Recorded workloads, each read as one job: GOAL, Chakra and SimAI. */
#ifndef FORMAT_TRACE_TRACE_H
#define FORMAT_TRACE_TRACE_H

#include "base/settings.h"
#include "workload/job/job.h"

#define MAX_TRACE_COUNTS 32

struct trace_count {
    const char *name; /* also its key in JSON */
    int64_t value;
    int64_t bytes; /* as the files give them; negative if it has none */
};

/* What the files hold, not multiplied by the ranks that share them. Start from zero. */
struct trace_facts {
    const char *format; /* "goal", "chakra" or "simai" */
    struct trace_count counts[MAX_TRACE_COUNTS];
    size_t n_counts;
    struct settings files; /* all that were read, as values */
};

/* By the content. False for a pipe, which can be read only once. */
bool is_trace(const char *path);

/*
 * Adds a job to `jobs`. `path` is a file or, for Chakra, also a folder or the files' prefix.
 * `n_gpus` is what the job may use: a trace that needs more is refused, and one that does not say
 * how many it needs takes them all. With 0, any number will do. The caller frees `jobs` and
 * `facts`, also after a failure.
 */
bool read_trace(const char *path, uint32_t n_gpus, struct job_list *jobs, struct trace_facts *facts,
                struct notes *warnings, struct cw_error *err) CW_CHECKED;
void trace_facts_free(struct trace_facts *facts);

#endif
