/*
 * The sending end of a link, in a switch or a NIC.
 *
 * Pause frames go first, then other control packets, then the data classes, in turn or by weight.
 * There is no event for the end of a transmission: `next_at` says when the next may start, and the
 * owner catches up when it has reason to look.
 */
#ifndef SIM_MODEL_PORT_H
#define SIM_MODEL_PORT_H

#include "sim/model/worker.h"

#define PAUSE_FRAME_BYTES 84

__extension__ typedef __int128 byte_picoseconds;

struct class_queue {
    struct fifo packets;
    int64_t bytes;
    int32_t waiting; /* packets and, in a NIC, queue pairs that are ready */
    int32_t credit;  /* see port_class_by_weight() */
    cw_time paused_since, paused_until;
    /* A packet that leaves no more bytes behind is just sent, with no mark, cell or capture. */
    int64_t plain_up_to;
    bool given_up;  /* by the watchdog, until it is resumed */
    uint8_t weight; /* 0 if the classes go in turn */
    uint32_t cells; /* that its packets take, if the switch has cells */
};

struct marking {
    int64_t kmin, kmax;
    double pmax;
};

/* For a queue of over `kmin`, and a draw from [0, 1). */
static inline bool marking_hits(const struct marking *marking, int64_t behind, double draw)
{
    return behind > marking->kmax || draw * (double)(marking->kmax - marking->kmin) <
                                         marking->pmax * (double)(behind - marking->kmin);
}

/* Why all the packets of a port go to the worker's detour(). */
enum detour_cause {
    DETOUR_LINK = 1 << 0, /* it is short or lossy */
    DETOUR_IN_HOST = 1 << 1,
    DETOUR_IN_SWITCH = 1 << 2,
    DETOUR_TELEMETRY = DETOUR_IN_HOST | DETOUR_IN_SWITCH,
};

struct port {
    /* A packet that finds the port idle touches only this line. */
    _Alignas(CACHE_LINE) cw_time free_at;
    cw_time next_at;      /* CW_NEVER if nothing may leave */
    cw_time paused_until; /* the latest of its classes' */
    uint64_t byte_time;
    cw_time delay;
    int64_t bytes_sent;
    int64_t queued; /* bytes of data */
    uint32_t inbox; /* the driver's */
    uint16_t peer_port;
    uint8_t last_class;
    uint8_t detours; /* enum detour_cause */

    struct fifo control;
    struct class_queue *classes;
    int64_t peak_queue;
    byte_picoseconds queue_area; /* departure times less arrival times, weighted by size */
    struct fifo pauses;

    struct marking marking;
    struct cw_random marking_random, loss_random;
    double loss;
    int64_t marks, marked_bytes, drops;
    cw_time time_paused;
    cw_time trimmed_until; /* see sim/model/trim.h */
    bool is_down;          /* by a fault that is not silent */
    bool short_link;       /* its two nodes must run together */
    void *driver_state;    /* NULL at first */
};

static inline bool is_data_class(const struct cw_packet *packet)
{
    return packet->kind < CW_PACKET_ACK;
}

static inline bool is_pause_frame(const struct cw_packet *packet)
{
    return packet->kind >= CW_PACKET_PAUSE;
}

/* Also counts it. */
static inline struct cw_packet pause_frame(struct worker *worker, bool pauses,
                                           unsigned traffic_class)
{
    worker->counters[pauses ? COUNT_PFC_PAUSES : COUNT_PFC_RESUMES]++;
    return (struct cw_packet){ .kind = pauses ? CW_PACKET_PAUSE : CW_PACKET_RESUME,
                               .bytes = PAUSE_FRAME_BYTES,
                               .traffic_class = (uint8_t)traffic_class };
}

/* The packet as its next node will see it. */
static ALWAYS_INLINE void parcel_address(struct parcel *parcel, const struct port *port,
                                         const struct cw_packet *packet, cw_time arrival)
{
    uint8_t hops = packet->hops;
    parcel->time = arrival;
    parcel->packet = *packet;
    parcel->packet.in_port = port->peer_port;
    parcel->packet.hops = (uint8_t)(hops + 1);
}

/* Room for one packet in the inbox of the window of `arrival`, or NULL without memory. */
static ALWAYS_INLINE struct parcel *inbox_slot(struct worker *worker, uint32_t index,
                                               cw_time arrival)
{
    unsigned ahead = (unsigned)(arrival >= worker->ends[0]) + (arrival >= worker->ends[1]);
    struct inbox *inbox = &worker->inboxes[ahead][index];
    if (UNLIKELY(inbox->cursor == inbox->end) && !worker->driver->extend(worker, ahead, index))
        return NULL;
    if (!inbox->cursor)
        __builtin_unreachable(); /* which spares the caller's test */
    prefetch_to_write(inbox->cursor + 2);
    return inbox->cursor++;
}

static ALWAYS_INLINE void port_post(struct worker *worker, const struct port *port,
                                    const struct cw_packet *packet, cw_time arrival)
{
    struct parcel *parcel = inbox_slot(worker, port->inbox, arrival);
    if (LIKELY(parcel))
        parcel_address(parcel, port, packet, arrival);
}

/* Puts a packet on the wire, which is free. */
static ALWAYS_INLINE void port_transmit(struct worker *worker, struct port *port,
                                        const struct cw_packet *packet, cw_time now)
{
    port->free_at = now + wire_time(port->byte_time, packet->bytes, worker->whole_ns);
    port->bytes_sent += packet->bytes;
    worker->counters[COUNT_DATA_PACKET_HOPS] += packet->kind == CW_PACKET_DATA;

    cw_time arrival = port->free_at + port->delay;
    if (UNLIKELY(port->detours || arrival >= worker->ends[WINDOWS_AHEAD - 1]))
        worker->detour(worker, port, packet, arrival);
    else
        port_post(worker, port, packet, arrival);
}

/* Sets `next_at` after the wire, a queue or a pause has changed. */
static ALWAYS_INLINE void port_plan(struct port *port, unsigned n_classes, cw_time now)
{
    cw_time allowed = port->control.head || port->pauses.head ? 0 : CW_NEVER;
    for (unsigned i = 0; i < n_classes; i++) {
        const struct class_queue *queue = &port->classes[i];
        allowed = cw_min(allowed, queue->waiting ? queue->paused_until : CW_NEVER);
    }
    port->next_at = cw_max(allowed, cw_max(port->free_at, now));
}

/* The control packets that go next, or NULL if it is the turn of data. */
static inline struct fifo *port_urgent(struct port *port)
{
    if (UNLIKELY(port->pauses.head))
        return &port->pauses;
    return port->control.head ? &port->control : NULL;
}

unsigned port_class_by_weight(const struct model *model, struct port *port, cw_time now);

/* The class whose turn it is. One must be waiting and not paused. */
static inline unsigned port_next_class(const struct worker *worker, struct port *port,
                                       unsigned n_classes, cw_time now)
{
    if (LIKELY(n_classes == 1))
        return 0;
    if (port->classes[0].weight)
        return port_class_by_weight(worker->model, port, now);
    unsigned i = port->last_class;
    do
        i = i + 1 == n_classes ? 0 : i + 1;
    while (!port->classes[i].waiting || port->classes[i].paused_until > now);
    port->last_class = (uint8_t)i;
    return i;
}

static inline void port_push_control(struct port *port, struct parcel *parcel, cw_time now)
{
    fifo_push(is_pause_frame(&parcel->packet) ? &port->pauses : &port->control, parcel);
    port->next_at = cw_max(port->free_at, now);
}

/* Something has begun to wait in a class. */
static inline void port_note_waiting(struct port *port, struct class_queue *queue, cw_time now)
{
    queue->waiting++;
    port->next_at = cw_min(port->next_at, cw_max(queue->paused_until, cw_max(port->free_at, now)));
}

static inline void port_push_data(struct port *port, struct parcel *parcel, cw_time now)
{
    struct class_queue *queue = &port->classes[parcel->packet.traffic_class];
    int64_t bytes = parcel->packet.bytes;
    fifo_push(&queue->packets, parcel);
    queue->bytes += bytes;
    port->queued += bytes;
    port->queue_area -= (byte_picoseconds)now * bytes;
    port_note_waiting(port, queue, now);
}

static inline struct parcel *port_pop_data(struct port *port, struct class_queue *queue,
                                           cw_time now)
{
    struct parcel *parcel = fifo_pop(&queue->packets);
    int64_t bytes = parcel->packet.bytes;
    queue->bytes -= bytes;
    queue->waiting--;
    port->queued -= bytes;
    port->queue_area += (byte_picoseconds)now * bytes;
    return parcel;
}

/* Obeys a pause or resume frame from the neighbour. */
void port_obey(const struct model *model, struct port *port, const struct cw_packet *frame,
               cw_time now);
/* Draws whether the link loses a packet, and counts it. */
bool port_loses(struct worker *worker, struct port *port, const struct cw_packet *packet);
void drop_unroutable(struct worker *worker, const struct cw_packet *packet);
void port_set_loss(struct port *port, double loss);
void port_set_marking(const struct model *model, struct port *port, struct marking marking);

/* Totals from the start of the run until `now`. All departures before `now` are done. */
static inline byte_picoseconds port_exact_area(const struct port *port, cw_time now)
{
    return port->queue_area + (byte_picoseconds)now * port->queued;
}

double port_queue_area(const struct port *port, cw_time now);
cw_time port_time_paused(const struct port *port, unsigned n_classes, cw_time now);

#endif
