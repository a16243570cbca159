/* The settings of `closwork probe`. */
#ifndef PLAN_PROBE_CONFIG_H
#define PLAN_PROBE_CONFIG_H

#include "closwork/param.h"

enum probe_mode {
    PROBE_ROUND_TRIP,
    PROBE_ONE_WAY,
    PROBE_DIRECTED, /* one way, and each direction of a cable is an edge of its own */
};

enum probe_level {
    LEVEL_AUTO,
    LEVEL_STATISTICAL,
    LEVEL_PACKET,
};

enum probe_agent {
    AGENT_FULL,
    AGENT_BASIC, /* it reports neither the least delay nor ECN marks */
};

/* See the tables for what each means. */
struct probe_config {
    int measure; /* enum probe_mode */
    int64_t redundancy, max_per_host, dport, dscp;
    const char *exclude;
    bool within_servers;

    double dead_loss, loss_threshold, known_loss, sigmas;
    cw_time delay_threshold;
    bool lossless;

    int level; /* enum probe_level */
    int agent; /* enum probe_agent */
    int64_t trials, packets, hard, gray, slow;
    double gray_min, gray_max, background_loss, wrong_hashes;
    cw_time slow_min, slow_max, delay_noise, window, warm_up;
    bool baselines;
};

extern const struct cw_param probe_plan_params[], probe_locate_params[], probe_trial_params[];

#endif
