/*
 * A flowlet table, as in CONGA and LetFlow: a hash picks the slot, and flows that meet in one share
 * its path. Unlike theirs it keeps a time instead of ageing bits, so the gap is exact.
 */
#ifndef SCHEME_LB_FLOWLETS_H
#define SCHEME_LB_FLOWLETS_H

#include "scheme/lb/leaf.h"

#define FLOWLET_GAP_RTTS 12

struct flowlet {
    cw_time ends_at;
    uint32_t owner; /* only for the counters */
    uint16_t path;
};

struct flowlet_config {
    cw_time gap;
    int64_t slots;
};

/* A scheme's counters begin with one of its own. */
enum {
    FLOWLETS = 1,
    FLOWLET_PAUSES,
    FLOWLET_COLLISIONS
};

/* clang-format off */
#define FLOWLET_PARAMS(base) \
    { "gap", CW_PARAM_TIME, (base) + offsetof(struct flowlet_config, gap), .preset = "auto", \
      .min = "1ns", .max = "1000s", \
      .help = "pause after which a flow may change its path; auto: 12 round trips" }, \
    { "slots", CW_PARAM_COUNT, (base) + offsetof(struct flowlet_config, slots), .preset = "256", \
      .min = "1", .max = "65536", .help = "flowlet table entries in a leaf, per host port" }

#define FLOWLET_COUNTERS \
    [FLOWLETS] = { "flowlets", CW_COUNTER_SUM, "times that a leaf picked a path" }, \
    [FLOWLET_PAUSES] = { "pauses", CW_COUNTER_SUM, "flowlets that began after a pause in a flow" }, \
    [FLOWLET_COLLISIONS] = { "collisions", CW_COUNTER_SUM, \
                             "packets that followed another flow's flowlet in their slot" }
/* clang-format on */

enum flowlet_event {
    FLOWLET_GOES_ON,
    FLOWLET_OF_NEW_FLOW,
    FLOWLET_AFTER_PAUSE,
};

/* Notes a packet. Unless the flowlet goes on, the caller picks its path. */
static inline enum flowlet_event flowlet_note(const struct cw_self *self, struct flowlet *flowlet,
                                              uint64_t key, cw_time gap)
{
    bool goes_on = self->now < flowlet->ends_at, same_flow = flowlet->owner == (uint32_t)key;
    flowlet->ends_at = self->now + gap + 1;
    if (LIKELY(goes_on)) {
        self->counters[FLOWLET_COLLISIONS] += !same_flow;
        return FLOWLET_GOES_ON;
    }
    flowlet->owner = (uint32_t)key;
    self->counters[FLOWLETS]++;
    self->counters[FLOWLET_PAUSES] += same_flow;
    return same_flow ? FLOWLET_AFTER_PAUSE : FLOWLET_OF_NEW_FLOW;
}

#endif
