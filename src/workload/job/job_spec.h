/* The `jobs` setting: SPECs, separated by semicolons, that say what runs where and when. */
#ifndef WORKLOAD_JOB_JOB_SPEC_H
#define WORKLOAD_JOB_JOB_SPEC_H

#include "base/spec.h"
#include "fabric/routes.h"
#include "workload/job/job.h"

#define MAX_JOBS 1024

struct job_context {
    const struct routes *routes;
    uint64_t seed;
    /* Adds a job of at most `n_gpus`, since this layer knows no formats. May be NULL. */
    bool (*read_trace)(void *argument, const char *path, uint32_t n_gpus, struct job_list *jobs,
                       struct cw_error *err);
    void *argument;
};

/* The collectives in the order of their enum, then training and trace. NULL past the last. */
const struct spec_kind *job_kind(size_t index);
bool is_job_spec(const char *spec);

/*
 * A copy of the SPECs in which KEY has the value: `key` is NAME.KEY for one job, or KEY for all
 * that have such a key. The caller frees `*changed`, also after a failure.
 */
bool job_specs_with(const char *text, const char *key, const char *value, char **changed,
                    struct cw_error *err) CW_CHECKED;

/* Every job gets its hosts. The caller frees the list, also after a failure. */
bool job_list_parse(struct job_list *jobs, const char *text, const struct job_context *context,
                    struct cw_error *err) CW_CHECKED;

#endif
