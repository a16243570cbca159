/* ConWeave's header and a leaf's state. conweave.c is the source leaf, reorder.c the destination.
 */
#ifndef SCHEME_LB_CONWEAVE_STATE_H
#define SCHEME_LB_CONWEAVE_STATE_H

#include "scheme/lb/conweave/table.h"

struct conweave_config {
    cw_time reply, ban, flush, wait, expiry;
    int64_t slots, queues;
    bool free_holding;

    uint32_t n_edges;
};

/*
 * tag[0] is the path. tag[1] is a stamp, in wrapping nanoseconds: when the packet left the source
 * leaf or, if it is REROUTED, when its TAIL did. tag[2] is the epoch plus the message.
 */
enum message {
    UNTRACKED, /* data of a flow for which the source leaf had no room */
    PLAIN,
    INIT,
    TAIL,
    REROUTED,
    REPLY,
    CLEAR,
    NOTIFY,
    EPOCH_STEP,
};

static inline enum message message_of(const struct cw_packet *packet)
{
    return (enum message)(packet->tag[2] % EPOCH_STEP);
}

static inline uint32_t epoch_of(const struct cw_packet *packet)
{
    return packet->tag[2] - message_of(packet);
}

static inline uint32_t stamp_at(cw_time time)
{
    return (uint32_t)((uint64_t)time / CW_NS);
}

/* A flow at its destination leaf. */
struct arrival {
    struct lease lease;
    uint32_t epoch;
    uint32_t transit; /* arrival less stamp, of the epoch's latest packet on the old path */
    uint32_t queue;   /* counted from 1; 0 if nothing is held */
    bool has_transit;
    bool is_open; /* REROUTED packets may pass */
};

struct reorder_queue {
    struct cw_hold packets;
    struct arrival *flow;
    cw_time deadline;
};

struct conweave_leaf {
    struct table departures, bans, arrivals;
    struct route *routes; /* by edge */
    /* One count serves all flows, so a flow that lost its entry still gets a newer epoch. */
    uint32_t epoch;
    cw_time untracked_until; /* some flow without an entry may have packets on their way */

    struct reorder_queue *queues; /* those in use come first */
    uint32_t n_queues, n_queues_used;
    int64_t bytes_held;
};

enum {
    MOVES,
    EPOCHS,
    NOTIFIES,
    PACKETS_HELD,
    PEAK_BYTES_HELD,
    PEAK_QUEUES,
    TAIL_FLUSHES,
    TIMER_FLUSHES,
    LOST_CLEARS,
    NO_ENTRY,
    NO_QUEUE
};

/* A data packet has reached its destination leaf. Returns CW_BY_HASH or CW_TAKEN. */
int conweave_arrive(const struct cw_self *self, struct cw_switch *sw,
                    const struct cw_packet *packet);
void conweave_on_timer(const struct cw_self *self, struct cw_switch *sw);

#endif
