/* What the hosts and the planner of MORS share: settings, counters and signals. */
#ifndef SCHEME_LB_MORS_PROTOCOL_H
#define SCHEME_LB_MORS_PROTOCOL_H

#include "closwork/controller.h"

enum mors_forecast {
    MORS_PERIODIC,
    MORS_SNAPSHOT,
};

struct mors_config {
    cw_time slot, int_gap, probe_gap, burst_gap, t_report, t_ctl;
    int64_t history, analysis; /* slots */
    int64_t min_bytes, max_paths;
    double r_min, hysteresis;
    int forecast; /* enum mors_forecast */
    bool predict, learn, oracle;

    cw_time report_lag, order_lag; /* t_report and t_ctl, but at least the signal delay */
    cw_time probe_trip;            /* from the order for a probe to its report, without queues */
    int64_t payload, header, record_bytes;
};

enum mors_counter {
    MORS_BURSTS,
    MORS_PREDICTED_BURSTS,
    MORS_PERIODS,
    MORS_START_ERROR,
    MORS_MOVES,
    MORS_DRAINS,
    MORS_DRAIN_TIME,
    MORS_LINK_PERIODS,
    MORS_BACKGROUND_BYTES,
    MORS_FORECAST_ERROR_BYTES,
    MORS_PROBES,
    MORS_DATA_BYTES,
    MORS_TELEMETRY_BYTES,
    MORS_SIGNAL_BYTES,
    MORS_REBUILDS,
    MORS_EXCLUSIONS,
};

enum mors_signal_kind {
    MORS_STATUS, /* from a sender: struct mors_status */
    MORS_CLOSED, /* from a sender: no body */
    MORS_TRAIL,  /* from a receiver: struct mors_trail, cut after its last record */
    MORS_MOVE,   /* to a sender: a port, for as soon as nothing is in flight */
    MORS_PROBE,  /* to a sender: up to CW_MAX_PROBES ports */
};

/* Of a sender's latest burst. Bytes are those on the wire. */
struct mors_status {
    cw_time start, last_send;
    int64_t posted, sent;
    int64_t fresh; /* sent since the last status: all in one slot, and on `port` */
    uint16_t port;
    bool is_large; /* it has reached min_bytes */
    bool is_over;
    bool is_mute; /* nothing comes back on `port`; telemetry misses a fault on the way back */
};

struct mors_trail {
    uint16_t port;
    uint32_t n_hops;
    struct cw_hop hops[CW_MAX_HOPS];
};

extern const struct cw_param mors_params[];
extern const struct cw_counter mors_counters[];

bool mors_configure(void *untyped, const struct cw_network *network, struct cw_error *err);

#endif
