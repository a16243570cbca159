/* Runs jobs as a workload: it computes, moves chunks over NVLink, and hands the fabric messages. */
#ifndef WORKLOAD_JOB_RUNTIME_H
#define WORKLOAD_JOB_RUNTIME_H

#include "closwork/param.h"
#include "fabric/routes.h"
#include "workload/job/job.h"
#include "workload/workload.h"

enum collective_algorithm {
    ALGORITHM_AUTO,
    ALGORITHM_RING,
    ALGORITHM_TREE,
    ALGORITHM_HALVING_DOUBLING,
};

#define ALGORITHM_NAMES "auto|ring|tree|halving-doubling"

/* How the collective library behaves. See nccl_params, whose names are whole keys. */
struct nccl_config {
    int algorithm; /* enum collective_algorithm; of all-reduce */
    int64_t channels, chunk, buffer, qps;
    bool split_on_qps, pxn;
};

extern const struct cw_param nccl_params[];

/* Takes over the jobs, also on failure, and places those that have no hosts. */
bool workload_from_jobs(struct job_list *jobs, const struct nccl_config *nccl,
                        const struct routes *routes, uint64_t seed, struct workload **workload,
                        struct cw_error *err) CW_CHECKED;

/* A queue pair that the jobs will open. The same jobs always number theirs alike. */
struct job_connection {
    uint32_t src, dst, queue_pair; /* as in struct flow */
    uint32_t job;
    uint8_t purpose;
    int64_t bytes; /* in one iteration */
};

/* Without running anything. The caller frees `*connections`. */
bool job_workload_connections(const struct workload *workload, struct job_connection **connections,
                              size_t *count, struct cw_error *err) CW_CHECKED;

/* Whether it came from workload_from_jobs(). */
bool workload_has_jobs(const struct workload *workload);

/* Before the run: the queue pair starts on this source port. It need not be one that is opened. */
bool job_workload_set_port(struct workload *workload, uint32_t src, uint32_t dst,
                           uint32_t queue_pair, uint16_t sport, struct cw_error *err) CW_CHECKED;

#endif
