#include "workload/job/runtime.h"

bool workload_from_jobs(struct job_list *jobs, const struct nccl_config *nccl,
                        const struct routes *routes, uint64_t seed, struct workload **workload,
                        struct cw_error *err)
{
    (void)nccl, (void)routes, (void)seed, (void)workload;
    job_list_free(jobs);
    return cw_fail(err, "jobs cannot be run yet");
}
