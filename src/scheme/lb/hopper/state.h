/* Hopper's configuration, state and counters. */
#ifndef SCHEME_LB_HOPPER_STATE_H
#define SCHEME_LB_HOPPER_STATE_H

#include "closwork/scheme.h"
#include "scheme/lb/chunks.h"
#include "scheme/lb/hopper/probe_cache.h"
#include "scheme/lb/hopper/trend.h"
#include "scheme/lb/host.h"

struct hopper_config {
    double alpha;
    cw_time rtt_noise;
    bool extended; /* any of the next five */
    bool adaptive_thresholds, more_probes, ecn_fusion, map_repair, coordinate;
    struct chunk_config chunk;

    double th_probe, th_cong, ttl_probe; /* in base RTTs */
    double delta, hold_gain;
    int64_t probes, probe_bytes;
    cw_time base_rtt, qp_setup;
    int ports;
};

/* Present only with chunks or an extension. */
struct hopper_extra {
    struct chunk chunk;
    cw_time chunk_ready_at; /* when the next chunk could go but for the probes */
    cw_time last_trigger;   /* adaptive_thresholds: the newest whose best probe has been counted */
    cw_time quiet_until;    /* more_probes */
    struct round marks;     /* ecn_fusion */
    uint8_t n_marked_epochs;
    uint8_t trial_epochs; /* map_repair: left until the last move counts as good */
    cw_time sampled_at, moved_at, next_cost; /* coordinate */
};

enum hopper_phase {
    PHASE_SENDING,
    PHASE_HOLDING,         /* the move to `next_port` happens at hold_until */
    PHASE_AWAITING_PROBES, /* between chunks */
};

/* What every ACK touches comes first. */
struct hopper {
    uint8_t phase;
    bool may_probe, may_switch;
    uint8_t n_probes;
    uint16_t next_port;
    cw_time avg, last_rtt;
    cw_time th_probe, th_cong;
    cw_time epoch_start;
    cw_time predicted_for; /* the send time of the last packet on the old path, or CW_NEVER */
    struct trend trend;

    cw_time base_rtt, ttl;
    cw_time predicted_rtt, next_rtt, held_since;
    struct probe_cache cache;
    struct hopper_extra extra[];
};

enum hopper_counter {
    PROBES,
    PROBE_REPLIES,
    MOVES,
    REFUSED_MOVES,
    TIMEOUT_MOVES,
    HOLD_TIME,
    PREDICTIONS,
    PREDICTION_ERROR,
    LOW_PREDICTIONS,
    PROBE_PAUSES,
    MARKED_PROBES,
    REPAIRED_PORTS,
};

extern const struct cw_param hopper_params[];
extern const struct cw_counter hopper_counters[];

bool hopper_configure(void *untyped, const struct cw_network *network, struct cw_error *err);

#endif
