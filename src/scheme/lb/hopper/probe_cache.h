/* The ports that a flow has lately probed or left, and what it knows of them. */
#ifndef SCHEME_LB_HOPPER_PROBE_CACHE_H
#define SCHEME_LB_HOPPER_PROBE_CACHE_H

#include "closwork/types.h"

#define CACHE_SIZE 16
#define NO_ENTRY (-1)

enum entry_state {
    ENTRY_EMPTY,
    ENTRY_PENDING,
    ENTRY_OVERDUE, /* pending, and already counted as lost */
    ENTRY_MEASURED,
    ENTRY_UNUSABLE,
};

/* Arrays side by side need no padding. Zero is empty. */
struct probe_cache {
    uint16_t ports[CACHE_SIZE];
    uint8_t states[CACHE_SIZE];
    cw_time times[CACHE_SIZE]; /* when the probe left, then when its reply came */
    cw_time rtts[CACHE_SIZE];
};

static inline int cache_find(const struct probe_cache *cache, uint16_t port)
{
    for (int i = 0; i < CACHE_SIZE; i++)
        if (cache->ports[i] == port && cache->states[i] != ENTRY_EMPTY)
            return i;
    return NO_ENTRY;
}

/* Replaces the port's own entry, else the oldest. */
static inline void cache_put(struct probe_cache *cache, uint16_t port, enum entry_state state,
                             cw_time time, cw_time rtt)
{
    int entry = cache_find(cache, port);
    if (entry == NO_ENTRY) {
        entry = 0;
        for (int i = 1; i < CACHE_SIZE; i++)
            if (cache->times[i] < cache->times[entry])
                entry = i;
    }
    cache->ports[entry] = port;
    cache->states[entry] = (uint8_t)state;
    cache->times[entry] = time;
    cache->rtts[entry] = rtt;
}

static inline void cache_drop(struct probe_cache *cache, uint16_t port)
{
    if (cache_find(cache, port) != NO_ENTRY)
        cache_put(cache, port, ENTRY_EMPTY, 0, 0);
}

/* Below, what dates from before `oldest` has expired. */

static inline bool cache_is(const struct probe_cache *cache, int entry, enum entry_state state,
                            cw_time oldest)
{
    return cache->states[entry] == state && cache->times[entry] >= oldest;
}

static inline bool cache_knows(const struct probe_cache *cache, uint16_t port, cw_time oldest)
{
    int entry = cache_find(cache, port);
    return entry != NO_ENTRY && cache->times[entry] >= oldest;
}

static inline bool cache_awaits_reply(const struct probe_cache *cache, cw_time oldest)
{
    for (int i = 0; i < CACHE_SIZE; i++)
        if (cache_is(cache, i, ENTRY_PENDING, oldest))
            return true;
    return false;
}

/* The entry with the lowest RTT. */
static inline int cache_best(const struct probe_cache *cache, cw_time oldest)
{
    int best = NO_ENTRY;
    for (int i = 0; i < CACHE_SIZE; i++)
        if (cache_is(cache, i, ENTRY_MEASURED, oldest) &&
            (best == NO_ENTRY || cache->rtts[i] < cache->rtts[best]))
            best = i;
    return best;
}

#endif
