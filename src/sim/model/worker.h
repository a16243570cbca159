/* All that a node writes outside itself. Each thread has one, so nodes need no locks. */
#ifndef SIM_MODEL_WORKER_H
#define SIM_MODEL_WORKER_H

#include "scheme/services.h"
#include "sim/model/parcel.h"
#include "sim/model/trail.h"
#include "sim/sim.h"

/* A packet that arrives within so many windows goes straight to an inbox. */
#define WINDOWS_AHEAD 3

struct model;
struct port;
struct message;
struct signal;

/* Where the next packet for one node in one window goes. Zero is empty. */
struct inbox {
    struct parcel *cursor, *end;
};

struct trace_buffer {
    struct trace_event *events;
    size_t count, capacity;
};

struct worker;

/* What drives the nodes: the engine, or a simpler one in a test. */
struct driver_ops {
    /* Takes a packet that is not for an inbox, or that port_loses() must see. */
    void (*detour)(struct worker *worker, struct port *port, const struct cw_packet *packet,
                   cw_time arrival);
    /* Gives a full inbox more room. False without memory. */
    bool (*extend)(struct worker *worker, unsigned ahead, uint32_t index);
    /* Between windows: the node has something new to do, no earlier than the window that opens. */
    void (*wake)(struct worker *worker, uint32_t node);
};

struct worker {
    /* The coming windows' inboxes, by `port->inbox`, and where each of those windows ends. */
    struct inbox *inboxes[WINDOWS_AHEAD];
    cw_time ends[WINDOWS_AHEAD];
    struct parcel_pool parcels;
    bool whole_ns;
    const struct model *model;
    const struct driver_ops *driver;
    /* The driver's, or telemetry's on the way to it. */
    void (*detour)(struct worker *worker, struct port *port, const struct cw_packet *packet,
                   cw_time arrival);

    struct message *ended; /* in this window */
    int64_t packets_delivered, bytes_delivered;
    int64_t lossless_drops;
    int64_t counters[N_SIM_COUNTERS];
    int64_t scheme_counters[CW_N_ALL_ROLES][CW_MAX_COUNTERS];
    struct sender_services services;
    struct trail_pool trails;
    struct trace_buffer trace; /* of this window */
    struct signal *reports;    /* likewise, the newest first */
    uint16_t next_ports[MAX_PORTS];
};

/* The run then ends with its window. */
static inline void worker_note_no_memory(struct worker *worker)
{
    worker->parcels.exhausted = true;
}

void worker_trace(struct worker *worker, cw_time time, uint64_t flow, enum trace_metric metric,
                  int64_t value);
void worker_free(struct worker *worker);

#endif
