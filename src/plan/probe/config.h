/* The settings of `closwork probe`. */
#ifndef PLAN_PROBE_CONFIG_H
#define PLAN_PROBE_CONFIG_H

#include "closwork/param.h"

enum probe_mode {
    PROBE_ROUND_TRIP,
    PROBE_ONE_WAY,
    PROBE_DIRECTED, /* one way, and each direction of a cable is an edge of its own */
};

/* See the tables for what each means. */
struct probe_config {
    int mode; /* enum probe_mode */
    int64_t redundancy, max_per_host, dport, dscp;
    const char *exclude;

    double dead_loss, loss_threshold, known_loss, sigmas;
    cw_time delay_threshold;

    int64_t trials, packets, hard, gray;
    double gray_min, gray_max, background_loss, wrong_hashes;
    bool baselines;
};

extern const struct cw_param probe_plan_params[], probe_locate_params[], probe_trial_params[];

#endif
