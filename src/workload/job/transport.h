/*
 * Carries messages between GPUs, in order and within each connection's window. NVLink takes them
 * whole; the fabric gets them as flows.
 */
#ifndef WORKLOAD_JOB_TRANSPORT_H
#define WORKLOAD_JOB_TRANSPORT_H

#include "workload/job/agenda.h"
#include "workload/job/outcome.h"
#include "workload/job/pool.h"
#include "workload/job/wiring.h"

struct runtime;
struct conduit;
struct poster;
struct instance;

struct posting;

struct poster_ops {
    /* The conduit that refused it may have room now. */
    void (*resume)(struct runtime *runtime, struct poster *poster);
    void (*delivered)(struct runtime *runtime, const struct posting *posting);
    /* In the fast mode, one of its messages has met a long queue. May be NULL. */
    void (*queued)(struct runtime *runtime, struct poster *poster);
};

/* The first member of whatever sends. */
struct poster {
    const struct poster_ops *ops;
    struct poster *next;     /* among those that wait for the same thing */
    struct conduit *conduit; /* on which it posts */
};

struct gpu {
    cw_time sends_until, receives_until; /* on NVLink */
    cw_time booked;                      /* all the time that its chunks have taken to leave */
    uint32_t n_busy_qps;                 /* of its NIC */
    bool in_closed_form;
};

struct transport {
    struct gpu *gpus; /* by node */
    double nvlink_byte_time;
    cw_time nvlink_delay;
    struct map conduits;
    struct pool conduit_pool, chunk_pool, part_pool;

    struct flow *due; /* those from `n_taken` on wait for the simulator */
    size_t n_due, n_taken, due_capacity;
    uint64_t n_flows;
    struct part **in_fabric; /* chains, by the low bits of the flow's id */
    size_t n_in_fabric, n_chains;
};

struct posting {
    struct poster *poster;
    struct poster *target; /* that waits for the message, or NULL */
    int64_t bytes;
    uint8_t purpose;
    uint8_t n_spare;   /* further places in the window that it takes */
    bool in_turns;     /* those that it stands for would wait for each other, as a ring's do */
    uint32_t n_merged; /* the messages that it stands for in the fast mode, or 0 */
};

bool transport_init(struct transport *transport, const struct topology *topology) CW_CHECKED;
void transport_free(struct transport *transport);

/* These two return NULL without memory. */
struct conduit *conduit_to(struct runtime *runtime, struct address address);
/* It carries one message, on queue pairs that close after it. */
struct conduit *conduit_for_one(struct runtime *runtime, struct address address);
/* Whether its messages go straight onto one queue pair, so that a longer one would do as well. */
bool conduit_is_plain(const struct runtime *runtime, const struct conduit *conduit);
/* How many messages of this size it may have open. */
uint32_t conduit_window(const struct nccl_config *nccl, int64_t bytes);
/* False if there is no room: the poster is then resumed when its turn has come. */
bool conduit_post(struct runtime *runtime, struct posting posting);

/* Starts a flow that is on no conduit: of a sum in the network, or else of the background. */
void transport_start_apart(struct runtime *runtime, struct flow flow, struct instance *sum,
                           uint64_t background_id);

/* How long it takes one GPU to learn what another has done. */
cw_time transport_notice(const struct runtime *runtime, uint32_t from, uint32_t to);
/* Fetches what the next events will need, all at once. Returns for how many it has done so. */
size_t transport_prefetch(const struct agenda *agenda);
void transport_on_nvlink(struct runtime *runtime, struct event event);
void transport_on_fabric(struct runtime *runtime, struct event event);
void transport_finish_flow(struct runtime *runtime, uint64_t id, cw_time known_at);
void transport_weigh_flow(struct runtime *runtime, const struct flow_timing *timing);

#endif
