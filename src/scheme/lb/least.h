/* The cheapest of a group's ports, with ties at random. */
#ifndef SCHEME_LB_LEAST_H
#define SCHEME_LB_LEAST_H

#include "base/hints.h"
#include "closwork/switch.h"

#define TIE_BITS 16

/* Not negative, and below 2^47. */
typedef int64_t port_cost(const struct cw_self *self, struct cw_switch *sw, uint16_t port);

static ALWAYS_INLINE uint16_t cheapest_port(const struct cw_self *self, struct cw_switch *sw,
                                            const struct cw_next_hops *hops, port_cost *cost)
{
    /* A random port that costs nothing is a fair draw among the cheapest, and saves the scan. */
    uint16_t best = hops->ports[cw_random_below(&sw->random, hops->count)];
    if (cost(self, sw, best) == 0)
        return best;

    uint64_t lot = cw_random_bits(&sw->random);
    int64_t least = INT64_MAX;
    for (uint32_t i = 0; i < hops->count; i++) {
        lot = lot * UINT64_C(6364136223846793005) + 1; /* Knuth's generator */
        int64_t rank =
            cost(self, sw, hops->ports[i]) << TIE_BITS | (int64_t)(lot >> (64 - TIE_BITS));
        best = rank < least ? hops->ports[i] : best;
        least = cw_min(least, rank);
    }
    return best;
}

/* For the schemes that choose for each packet at each switch. */
#define CHOICES_COUNTER                                                                            \
    {                                                                                              \
        "choices", CW_COUNTER_SUM, "times that a packet had several next hops"                     \
    }
#define NO_CHOICES "no packet had more than one shortest path"

#endif
