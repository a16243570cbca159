/*
 * A connection is a queue pair at each of two hosts. It is set up and taken down out of band, as
 * in RDMA. Each end is touched only by its own host, so the two share no cache line.
 */
#ifndef SIM_MODEL_CONNECTION_H
#define SIM_MODEL_CONNECTION_H

#include "base/timers.h"
#include "sim/model/parcel.h"
#include "sim/sim.h"

struct host;

#define NO_SLOT UINT32_MAX /* of a message without a connection */

struct message {
    uint64_t first_psn, end_psn;
    uint32_t last_payload;
    bool traced;
    struct message *next;
    struct connection *connection; /* NULL if it is part of a reduction */
    cw_time ended_at;
    cw_time fastest; /* no completion time can be less */
    struct flow_record record;

    /* Of its connection. They are set once it has ended, for ranks that lack the sender. */
    cw_time round_trip;
    uint32_t slot;
    uint16_t sport, dport;
};

/* A timer's order is twice its connection's generation, plus this bit at the receiver. */
#define RECEIVER_TIMER 1

struct sender {
    _Alignas(CACHE_LINE) uint32_t generation; /* tells its packets from a former tenant's */
    uint32_t slot, dst;
    uint16_t dport;
    uint16_t port_in_use;
    uint16_t nic_port;
    uint8_t traffic_class;
    bool started, closed, is_ready, persistent;
    bool traced; /* its oldest message is */
    struct timer timer;
    struct sender *next_ready;
    struct message *oldest;     /* not acknowledged; the rest follow by `next` */
    uint64_t full_from, n_full; /* PSNs of one message, short of its last */
    cw_time due;                /* by the pacer */
    cw_time timeout_at;
    cw_time other_at; /* the next message, probe or scheme timer */
    int64_t paced_rate;
    uint64_t paced_byte_time;
    uint32_t timeouts_in_a_row;
    uint32_t routes_epoch;
    struct cw_qp qp;
    cw_time scheme_timers[CW_N_ROLES];
    void *peer_states[CW_N_ROLES];

    struct message *current; /* that of `full_from`; NULL after one has ended */
    struct message *unposted, *newest;
    struct fifo probes; /* waiting until their `sent_at` */
    uint32_t retransmits, timeouts, path_moves;
    int64_t host_rate; /* a receiver's cap, or 0 */
    cw_time host_rate_until;
    int64_t last_traced[TRACE_SOURCE_PORT + 1];
};

/* Of its oldest message. */
static inline void sender_fill_record(const struct sender *sender, struct flow_record *record)
{
    record->retransmits = sender->retransmits;
    record->timeouts = sender->timeouts;
    record->path_moves = sender->path_moves;
}

struct receiver {
    _Alignas(CACHE_LINE) uint32_t generation;
    uint32_t unanswered;
    cw_time closes_at;
    uint64_t expected;
    int64_t packets, bytes; /* placed */
    cw_time next_cnp;
    struct timer timer;
    uint32_t routes_epoch;
    uint16_t nic_port, nic_port_for; /* by which replies to one source port leave */
    struct cw_packet late_ack;
    cw_time last_drained; /* from the NIC's buffer; kept only for a host control */
};

/* The ledger's part. The receiver, the sender and their schemes' states follow it in memory. */
struct connection {
    _Alignas(CACHE_LINE) struct connection *next;
    uint32_t slot, src, dst;
    uint32_t n_open; /* messages */
    uint64_t packets;
    int64_t bytes;
    bool in_use, persistent, failed;
};

#define CONNECTION_PAGE_BITS 6

/* Its senders are all on one rank. On the others its slots end before the sender. */
struct connection_page {
    char *slots;
    size_t slot_size;
};

/* Where everything lies within a slot, and the slots. Pages never move. */
struct connection_table {
    struct connection_page *pages;
    size_t slot_size, sender_at;
    size_t n_pages, capacity;
};

static inline struct connection *connection_at(const struct connection_table *table, uint32_t slot)
{
    const struct connection_page *page = &table->pages[slot >> CONNECTION_PAGE_BITS];
    return (void *)(page->slots + (slot & ((1U << CONNECTION_PAGE_BITS) - 1)) * page->slot_size);
}

static inline struct receiver *receiver_of(struct connection *connection)
{
    return (void *)(connection + 1);
}

static ALWAYS_INLINE bool receiver_is_open(const struct receiver *receiver,
                                           const struct cw_packet *packet, cw_time now)
{
    return receiver->generation == packet->generation && now < receiver->closes_at;
}

static inline struct sender *sender_of(const struct connection_table *table,
                                       struct connection *connection)
{
    return (void *)((char *)connection + table->sender_at);
}

#endif
