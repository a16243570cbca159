/* The settings of the simulated switches and NICs, and of the run as a whole. */
#ifndef SIM_CONFIG_H
#define SIM_CONFIG_H

#include "closwork/param.h"
#include "fabric/hash_model.h"
#include "fabric/tenants.h"
#include "fabric/wire.h"

struct ping_plan;

struct host_config {
    bool on;
    const char *nodes, *cpu;
    cw_time cpu_period, latency, contention, throttle_delay;
    int64_t pcie, memory, credits;
    int64_t buffer, pause, resume;
};

/* See sim_params for what each means. */
struct sim_config {
    int64_t seed;
    cw_time until, stall_time, signal_delay;
    struct hash_recipe hash;
    const struct hash_model *hash_model; /* not a setting; NULL will do for a plain recipe */
    struct wire_format wire;
    int64_t record_bytes;
    double link_loss;
    const char *faults;
    cw_time convergence;
    const char *trace_flows, *trace_links;
    cw_time trace_interval;
    int fairness; /* enum fairness_choice */
    cw_time fairness_interval;
    double fairness_tolerance;

    int64_t buffer;
    int64_t cell;
    double drop_alpha;
    bool pfc;
    double pfc_alpha;
    int64_t pfc_headroom, pfc_hysteresis;
    cw_time pfc_watchdog;
    bool qos;
    const char *qos_weights;
    const struct tenants *tenants; /* not a setting; NULL without */
    bool trim;
    int64_t trim_queue;
    bool ecn;
    int64_t ecn_kmin, ecn_kmax;
    double ecn_pmax;
    const char *ecn_by_rate;
    int64_t ecn_draw;
    cw_time tuner_interval;
    bool tuner_trains;
    const float *tuner_model; /* not a setting; NULL if none was loaded */

    int64_t bdp;
    int window; /* enum nic_window */
    int64_t ack_every;
    cw_time ack_delay, cnp_interval;
    int64_t retries;
    cw_time reaction_delay;
    struct host_config host;
    const struct ping_plan *pings; /* not a setting; or NULL */

    bool fast; /* the run's `mode` */
    bool fast_transients;
    int fast_merge; /* enum merge_choice */
    int64_t fast_rounds;

    cw_time pause_lapse;
    bool cnp_in_ack, reordering_marks, ns3_ports;
};

enum merge_choice {
    MERGE_AUTO,
    MERGE_CALM,
    MERGE_ON,
    MERGE_OFF,
};

enum fairness_choice {
    FAIRNESS_AUTO,
    FAIRNESS_ON,
    FAIRNESS_OFF,
};

enum nic_window {
    WINDOW_NONE,
    WINDOW_BDP,
    WINDOW_SCALED,
};

static inline struct hashing sim_hashing(const struct sim_config *config)
{
    return (struct hashing){ (enum hash_profile)config->hash.profile, (uint64_t)config->seed,
                             config->hash_model };
}

/* Its names are whole keys. */
extern const struct cw_param sim_params[];

#endif
