/* A workload is a stream of messages in order of their start, so none is held before its time. */
#ifndef WORKLOAD_WORKLOAD_H
#define WORKLOAD_WORKLOAD_H

#include "closwork/types.h"

struct flow {
    uint64_t id; /* unique; a file's rows count from 0 */
    cw_time start;
    int64_t bytes;
    uint32_t src, dst;     /* different hosts that reach each other */
    uint32_t queue_pair;   /* 0 for one of its own; else shared by equal (src, dst, number) */
    uint16_t sport, dport; /* 0 leaves it to the NIC */
    uint8_t traffic_class; /* 0 to 7 */
    bool unmanaged;        /* controllers leave its connection alone */
    uint16_t reduction;    /* from 1, if it is a worker's part of a sum; `dst` is then the PS */
    uint32_t collective;   /* equal for the flows of one group of ranks; 0 if it is of none */

    /* Only in the fast mode, of a flow that stands for many messages; otherwise 0. */
    uint32_t n_turns; /* of which each would have waited for the one before to be delivered */
    int64_t window;   /* the most payload that they would have had in flight */
};

#define DEFAULT_TRAFFIC_CLASS 3

struct flow_timing {
    uint64_t id;
    cw_time start, end;
    cw_time ideal, round_trip; /* alone on the fabric: of the flow, and of one packet */
    uint16_t sport, dport;
    bool met_queue; /* a long one; only the fast mode tells */
};

struct workload;
struct job_outcomes;
struct notes;

struct workload_ops {
    /* Of the next flow. CW_NEVER if there is none, or none until another finishes. */
    cw_time (*next_start)(const struct workload *workload);
    /* Equal starts come in order of id. */
    bool (*take)(struct workload *workload, struct flow *flow, struct cw_error *err);
    /* May be NULL. Flow `id` has finished, and what waited for it may start from `known_at`. */
    void (*finished)(struct workload *workload, uint64_t id, cw_time known_at);
    void (*free)(struct workload *workload);
    /*
     * May be NULL. For a workload with events of its own, which next_start() then counts too: does
     * those before `until`. After that, next_start() is before `until` only if a flow is due.
     * `*last` is raised to the time of the last event.
     */
    bool (*advance)(struct workload *workload, cw_time until, cw_time *last, struct cw_error *err);
    /* May be NULL. The run is over: flows that still wait become due, to be recorded unfinished. */
    void (*abandon)(struct workload *workload, cw_time now);
    /* May be NULL. Before finished(): jobs learn of their slow connections, and of queues. */
    void (*weigh)(struct workload *workload, const struct flow_timing *timing);
    /* May be NULL. See job_workload_close(). */
    bool (*close)(struct workload *workload, cw_time end, bool is_stuck,
                  struct job_outcomes *outcomes, struct notes *diagnosis, struct cw_error *err);
};

/* The first member of each kind's own structure. */
struct workload {
    const struct workload_ops *ops;
    uint8_t classes;      /* a bit per traffic class that it uses */
    double n_flows;       /* expected */
    double bytes;         /* expected; progress is measured against it */
    char summary[200];    /* for people: "Poisson, hadoop sizes, 25 Gb/s per host for 10 ms" */
    cw_time signal_delay; /* set by the simulator, before the run */
    struct reductions *reductions; /* NULL if it sums nothing in the network */
};

static inline void workload_free(struct workload *workload)
{
    if (workload)
        workload->ops->free(workload);
}

/* What take() answers when next_start() is CW_NEVER. */
static inline bool workload_fail_empty(struct cw_error *err)
{
    return cw_fail(err, "the workload has no flow to start");
}

#endif
