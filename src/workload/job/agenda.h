/*
 * The runtime's events, in order of time and then of insertion. It is a radix heap: time never
 * goes back, so an event waits in the bucket of the highest bit in which its time differs from now.
 */
#ifndef WORKLOAD_JOB_AGENDA_H
#define WORKLOAD_JOB_AGENDA_H

#include "base/array.h"

struct event {
    cw_time time;
    void *subject;
    uint32_t detail;
    uint32_t kind;
};

struct event_bucket {
    struct event *events;
    size_t count, capacity;
    cw_time least;
};

/* Zero is empty. */
struct agenda {
    cw_time now;     /* of the last event taken */
    uint64_t filled; /* a bit per bucket */
    size_t n_taken;  /* from bucket 0, which holds the events of `now` */
    bool exhausted;  /* an event was lost for want of memory */
    struct event_bucket buckets[64];
};

/* Its time is not before `now`. */
static inline void agenda_add(struct agenda *agenda, struct event event)
{
    uint64_t difference = (uint64_t)(event.time ^ agenda->now);
    int index = 63 - __builtin_clzll(difference << 1 | 1);
    struct event_bucket *bucket = &agenda->buckets[index];
    if (!ARRAY_RESERVE(bucket->events, bucket->capacity, bucket->count + 1)) {
        agenda->exhausted = true;
        return;
    }
    bucket->least = bucket->count ? cw_min(bucket->least, event.time) : event.time;
    bucket->events[bucket->count++] = event;
    agenda->filled |= UINT64_C(1) << index;
}

/* CW_NEVER if it is empty. */
static inline cw_time agenda_next(const struct agenda *agenda)
{
    return agenda->filled ? agenda->buckets[__builtin_ctzll(agenda->filled)].least : CW_NEVER;
}

/* False if there is no event before `until`. */
bool agenda_take(struct agenda *agenda, cw_time until, struct event *event);
/* Copies some of the events that are next, in no order. Returns how many, at most `capacity`. */
size_t agenda_peek(const struct agenda *agenda, struct event *events, size_t capacity);
void agenda_free(struct agenda *agenda);

#endif
