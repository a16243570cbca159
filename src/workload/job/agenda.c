#include "workload/job/agenda.h"

#include <stdlib.h>

/* Moves on to the next time. The events of its bucket all go to lower ones. */
static void spread_first_bucket(struct agenda *agenda)
{
    struct event_bucket *bucket = &agenda->buckets[__builtin_ctzll(agenda->filled)];
    agenda->now = bucket->least;
    agenda->filled &= agenda->filled - 1;
    for (size_t i = 0; i < bucket->count; i++)
        agenda_add(agenda, bucket->events[i]);
    bucket->count = 0;
}

bool agenda_take(struct agenda *agenda, cw_time until, struct event *event)
{
    if (agenda_next(agenda) >= until)
        return false;
    if (!(agenda->filled & 1))
        spread_first_bucket(agenda);
    if (agenda->exhausted)
        return false;
    struct event_bucket *due = agenda->buckets;
    *event = due->events[agenda->n_taken++];
    if (agenda->n_taken == due->count) {
        agenda->n_taken = due->count = 0;
        agenda->filled &= ~UINT64_C(1);
    }
    return true;
}

size_t agenda_peek(const struct agenda *agenda, struct event *events, size_t capacity)
{
    size_t count = 0;
    for (uint64_t filled = agenda->filled; filled; filled &= filled - 1) {
        const struct event_bucket *bucket = &agenda->buckets[__builtin_ctzll(filled)];
        size_t next = filled & 1 ? agenda->n_taken : 0;
        if (!(filled & 1) && count + bucket->count > capacity)
            break;
        while (next < bucket->count && count < capacity)
            events[count++] = bucket->events[next++];
    }
    return count;
}

void agenda_free(struct agenda *agenda)
{
    for (size_t i = 0; i < ARRAY_COUNT(agenda->buckets); i++)
        free(agenda->buckets[i].events);
}
