/* Runs jobs as a workload: it computes, moves chunks over NVLink, and hands the fabric messages. */
#ifndef WORKLOAD_JOB_RUNTIME_H
#define WORKLOAD_JOB_RUNTIME_H

#include "closwork/param.h"
#include "fabric/routes.h"
#include "workload/job/outcome.h"
#include "workload/workload.h"

/* How the collective library behaves. See nccl_params, whose names are whole keys. */
struct nccl_config {
    int algorithm; /* enum collective_algorithm; of all-reduce */
    int64_t channels, chunk, buffer, qps;
    bool split_on_qps, pxn, closed_form;
    int64_t merged_rounds;  /* no key here: fast.rounds if messages are merged, else 0 */
    bool merges_calm_rings; /* no key here: and no others */
    cw_time signal_delay;   /* no key here: the run's, to choose an algorithm; 0 if it is not set */
};

extern const struct cw_param nccl_params[];

/* Takes over the jobs, also on failure, and places those that have no hosts. */
bool workload_from_jobs(struct job_list *jobs, const struct nccl_config *nccl,
                        const struct routes *routes, uint64_t seed, struct workload **workload,
                        struct cw_error *err) CW_CHECKED;

/* Before the run: plain flows that run beside the jobs. It takes them over, also on failure. */
bool job_workload_add_background(struct workload *workload, struct workload *flows,
                                 struct cw_error *err) CW_CHECKED;

/* A queue pair that the jobs will open. The same jobs always number theirs alike. */
struct job_connection {
    uint32_t src, dst, queue_pair; /* as in struct flow */
    uint32_t job;
    uint8_t purpose;
    int64_t bytes;  /* in one iteration */
    bool unmanaged; /* as its job */
    uint16_t sport; /* on which it will start */
};

#define MAX_LISTED_CONNECTIONS (UINT32_C(1) << 22)

/* Without running anything; by job, then sending rank. The caller frees `*connections`. */
bool job_workload_connections(const struct workload *workload, struct job_connection **connections,
                              size_t *count, struct cw_error *err) CW_CHECKED;

/* Whether it came from workload_from_jobs(). */
bool workload_has_jobs(const struct workload *workload);

/* Before the run: the queue pair starts on this source port. It need not be one that is opened. */
bool job_workload_set_port(struct workload *workload, uint32_t src, uint32_t dst,
                           uint32_t queue_pair, uint16_t sport, struct cw_error *err) CW_CHECKED;

/* ---- For the simulator ---- */

/*
 * Once, when the run ends at `end`. For each job that is unfinished it says how far it got and,
 * if `is_stuck`, who waits for what; for one that finished, what it sent and never received.
 * The caller frees `outcomes`.
 */
bool job_workload_close(struct workload *workload, cw_time end, bool is_stuck,
                        struct job_outcomes *outcomes, struct notes *diagnosis,
                        struct cw_error *err) CW_CHECKED;

#endif
