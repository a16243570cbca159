/* What a run can record beside its totals. None of it changes the results. */
#ifndef SIM_RECORDING_H
#define SIM_RECORDING_H

#include "closwork/types.h"

#define MAX_TIMELINE_SAMPLES 160
#define MAX_TIMELINE_PORTS 2048
#define COLLIDERS_NAMED 4
#define MAX_CHARTED_FLOWS 16
#define MAX_LISTED_PHASES 32

/* Totals since the start, so that the difference of two samples describes the time between. */
struct port_totals {
    int64_t bytes;
    double queue_area; /* bytes x picoseconds */
    cw_time paused;
};

/* Why a queue is there. One that is paused has the cause of the queue that paused it. */
enum queue_cause {
    CAUSE_INCAST,    /* it is at a last hop, or on the way to a last hop with a queue */
    CAUSE_IMBALANCE, /* equal-cost links have room */
    CAUSE_OVERLOAD,  /* they have none, or there are none */
    CAUSE_BLOCKED,   /* by a NIC's pauses, or a cycle of pauses */
    N_QUEUE_CAUSES,
};

/* A queue at one instant. */
struct culprit {
    cw_time time;
    uint32_t port;
    int64_t queue;
    uint32_t n_links, n_with_room; /* in an imbalance: the equal-cost links, its own included */
};

/* Payload, and what the flow's fair share would have delivered. */
struct flow_totals {
    int64_t delivered;
    double due;
};

struct fairness_totals {
    double jain_area;  /* the index x picoseconds */
    cw_time contended; /* by two or more flows */
    struct flow_totals flows[MAX_CHARTED_FLOWS];
};

/* From one change in the set of running flows to the next. */
struct phase {
    cw_time start, length;
    cw_time convergence; /* from `start`; CW_NEVER if it did not */
    uint32_t n_flows;
    bool follows_join;
};

struct convergence {
    int64_t count, converged; /* of the phases long enough to judge */
    cw_time time;             /* summed, with the whole length of the others */
};

struct charted_flow {
    uint64_t id;
    uint32_t src, dst;
};

/* Messages that follow each other without a pause on one queue pair count as one flow. */
struct fairness {
    bool measured;
    size_t n_flows;
    struct charted_flow charted[MAX_CHARTED_FLOWS]; /* the first to start */
    struct flow_totals all;
    double jain_index; /* NaN if no two flows ran for an interval */
    struct convergence after_joins, after_leaves;
    struct phase phases[MAX_LISTED_PHASES]; /* the first of those judged */
};

/* Of the host model, summed over the hosts. */
struct host_totals {
    double buffer_area;  /* bytes x picoseconds */
    double cpu_withheld; /* bytes */
};

struct timeline_sample {
    cw_time time;
    int64_t bytes_delivered, marks, drops; /* totals too */
    struct port_totals all_ports;
    struct host_totals all_hosts;
    double area_by_cause[N_QUEUE_CAUSES]; /* estimated from the queues at the samples */
    int64_t longest_queue;                /* at this moment */
    struct fairness_totals fairness;
};

/* What a port's queue held when it was sampled at its longest. */
struct collision {
    cw_time time;
    int64_t queue;
    uint32_t n_flows; /* among its first few hundred packets */
    uint32_t src[COLLIDERS_NAMED], dst[COLLIDERS_NAMED];
};

/* Summed over the destinations for which a port is one of several next hops. */
struct port_weights {
    uint32_t n_paths, n_removed;
    float quality; /* GB/s */
    float share;   /* its weight over the mean of its group's */
};

struct weight_sample {
    cw_time time;
    uint64_t n_paths, n_removed;
    uint64_t n_bucket_moves; /* so far */
};

/* What routing agents decided: a sample for every `stride`-th update that may have changed it. */
struct weight_history {
    struct weight_sample samples[MAX_TIMELINE_SAMPLES];
    size_t count;
    uint64_t stride, n_offered;
    size_t n_ports;              /* 0 beyond MAX_TIMELINE_PORTS */
    struct port_weights ports[]; /* by sample, then port */
};

/* Evenly spaced samples from the first flow's start, and a last one at the end. */
struct timeline {
    struct timeline_sample samples[MAX_TIMELINE_SAMPLES + 1];
    size_t count;
    struct port_totals *ports;    /* by sample, then port; NULL beyond MAX_TIMELINE_PORTS */
    struct collision *collisions; /* by port */
    struct culprit worst[N_QUEUE_CAUSES];
    struct fairness fairness;
    struct weight_history *weights; /* NULL without routing agents */
};

enum trace_metric {
    /* Of a flow. The first four are recorded when they change. */
    TRACE_RATE,
    TRACE_WINDOW, /* bytes; only if it has one */
    TRACE_IN_FLIGHT,
    TRACE_SOURCE_PORT,
    TRACE_RTT,
    TRACE_PROBE_RTT,
    TRACE_MARK,       /* an ACK echoed one; the value is 1 */
    TRACE_RETRANSMIT, /* the value is the PSN */
    TRACE_TIMEOUT,    /* the value is how many in a row */
    TRACE_START,      /* the value is its bytes */
    TRACE_END,        /* the value is 1 if it finished */
    /* Of one direction of a link, sampled, and recorded when they change. */
    TRACE_LINK_RATE,
    TRACE_LINK_QUEUE,
    TRACE_LINK_PAUSED, /* 0 or 1 */
    N_TRACE_METRICS,
};

/* Rates are bits per second, times picoseconds and sizes bytes. */
struct trace_event {
    cw_time time;
    uint64_t subject; /* a flow's id, or an index into `topology->ports` */
    int64_t value;
    uint32_t metric;
    uint32_t sequence; /* keeps one subject's order at equal times */
};

#endif
