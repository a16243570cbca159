/*
 * The runtime's events, in order of time and then of insertion. It is a radix heap: time never
 * goes back, so an event waits at the level of the highest digit in which its time differs from
 * a base, in the bucket of that digit. The first bucket is spread over the lower levels or, if it
 * is small, sorted.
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
    cw_time least, most;
};

#define AGENDA_DIGIT_BITS 4
#define AGENDA_DIGITS (1 << AGENDA_DIGIT_BITS)
#define AGENDA_LEVELS (64 / AGENDA_DIGIT_BITS)

/* Zero is empty. */
struct agenda {
    cw_time now;             /* of the last event taken */
    struct event_bucket due; /* the next events in order; its `least` is the base */
    size_t n_taken;          /* of those */
    bool exhausted;          /* an event was lost for want of memory */
    uint32_t levels;         /* a bit for each that has events */
    uint32_t digits[AGENDA_LEVELS];
    struct event_bucket buckets[AGENDA_LEVELS * AGENDA_DIGITS];
};

void agenda_add_due(struct agenda *agenda, struct event event);
/* Refills `due`. False if there is no event before `until`. */
bool agenda_open(struct agenda *agenda, cw_time until);

/* Its time is not before `now`. */
static inline void agenda_add(struct agenda *agenda, struct event event)
{
    if (event.time <= agenda->due.most) {
        agenda_add_due(agenda, event);
        return;
    }
    unsigned level =
        (63 ^ (unsigned)__builtin_clzll(event.time ^ agenda->due.least)) / AGENDA_DIGIT_BITS;
    unsigned digit = event.time >> level * AGENDA_DIGIT_BITS & (AGENDA_DIGITS - 1);
    struct event_bucket *bucket = &agenda->buckets[level * AGENDA_DIGITS + digit];
    if (!ARRAY_RESERVE(bucket->events, bucket->capacity, bucket->count + 1)) {
        agenda->exhausted = true;
        return;
    }
    bucket->least = bucket->count ? cw_min(bucket->least, event.time) : event.time;
    bucket->most = cw_max(bucket->most, event.time);
    bucket->events[bucket->count++] = event;
    agenda->levels |= 1U << level;
    agenda->digits[level] |= 1U << digit;
}

/* CW_NEVER if it is empty. */
static inline cw_time agenda_next(const struct agenda *agenda)
{
    if (agenda->n_taken < agenda->due.count)
        return agenda->due.events[agenda->n_taken].time;
    if (!agenda->levels)
        return CW_NEVER;
    int level = __builtin_ctz(agenda->levels);
    return agenda->buckets[level * AGENDA_DIGITS + __builtin_ctz(agenda->digits[level])].least;
}

/* False if there is no event before `until`. */
static inline bool agenda_take(struct agenda *agenda, cw_time until, struct event *event)
{
    if ((agenda->n_taken == agenda->due.count && !agenda_open(agenda, until)) ||
        agenda->exhausted || agenda->due.events[agenda->n_taken].time >= until)
        return false;
    *event = agenda->due.events[agenda->n_taken++];
    agenda->now = event->time;
    return true;
}

static inline bool agenda_has_more_now(const struct agenda *agenda)
{
    return agenda->n_taken < agenda->due.count &&
           agenda->due.events[agenda->n_taken].time == agenda->now;
}

/* Copies some of the events that are next, in no order. Returns how many, at most `capacity`. */
size_t agenda_peek(const struct agenda *agenda, struct event *events, size_t capacity);
void agenda_free(struct agenda *agenda);

#endif
