/* Puts a node's inbox in order of time, then port. */
#ifndef SIM_ENGINE_ARRIVALS_H
#define SIM_ENGINE_ARRIVALS_H

#include "sim/engine/chunks.h"

/* Reused from node to node. Zero is empty. */
struct arrivals {
    const struct parcel **ordered;
    size_t count;

    const struct parcel **as_found;
    uint64_t *keys, *sorted_keys;
    uint32_t *bucket_ends;
    size_t capacity;
};

/* Lists the packets as they lie, which is their order if all came by one link. */
bool arrivals_list(struct arrivals *arrivals, const struct chunk *last) CW_CHECKED;
/* All arrive in the window from `start`. Both fail only for want of memory. */
bool arrivals_sort(struct arrivals *arrivals, const struct chunk *last, cw_time start,
                   cw_time window) CW_CHECKED;
void arrivals_free(struct arrivals *arrivals);

#endif
