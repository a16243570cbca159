/* The fast mode: a driver under which flows are rates. See fluid.h for the model. */
#ifndef SIM_FAST_FAST_H
#define SIM_FAST_FAST_H

#include "sim/driver.h"
#include "workload/job/runtime.h"

extern const struct driver fast_driver;

/* Refuses by name what the mode cannot represent. */
bool fast_check(const struct blueprint *blueprint, const struct workload *workload,
                struct cw_error *err) CW_CHECKED;
/* Settles fast.merge and fast.rounds, and tells the jobs. */
void fast_choose_merging(struct sim_config *config, uint32_t n_hosts, struct nccl_config *nccl);
/* Before and after the run: they warn of what lies outside the range that was checked. */
void fast_warn_of_settings(const struct blueprint *blueprint, struct notes *warnings);
void fast_warn_of_result(const struct blueprint *blueprint, const struct workload *workload,
                         const struct sim_result *result, struct notes *warnings);

#endif
