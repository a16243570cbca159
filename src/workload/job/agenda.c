#include "workload/job/agenda.h"

#include <stdlib.h>

/* Moves on to the next time. The caller must empty its bucket. */
static struct event_bucket *open_first_bucket(struct agenda *agenda)
{
    int level = __builtin_ctz(agenda->levels);
    struct event_bucket *bucket = &agenda->buckets[level][__builtin_ctz(agenda->digits[level])];
    agenda->now = bucket->least;
    agenda->digits[level] &= agenda->digits[level] - 1;
    if (!agenda->digits[level])
        agenda->levels &= agenda->levels - 1;
    return bucket;
}

bool agenda_take(struct agenda *agenda, cw_time until, struct event *event)
{
    if (agenda_next(agenda) >= until)
        return false;
    if (!agenda->due.count) {
        struct event_bucket *bucket = open_first_bucket(agenda);
        size_t count = bucket->count;
        bucket->count = 0;
        if (count == 1) {
            *event = *bucket->events;
            return !agenda->exhausted;
        }
        if (bucket->most == bucket->least) {
            struct event_bucket spare = agenda->due;
            agenda->due = *bucket;
            agenda->due.count = count;
            *bucket = spare;
        } else {
            for (size_t i = 0; i < count; i++)
                agenda_add(agenda, bucket->events[i]); /* to a lower level */
        }
    }
    if (agenda->exhausted)
        return false;
    *event = agenda->due.events[agenda->n_taken++];
    if (agenda->n_taken == agenda->due.count)
        agenda->n_taken = agenda->due.count = 0;
    return true;
}

size_t agenda_peek(const struct agenda *agenda, struct event *events, size_t capacity)
{
    size_t count = 0;
    for (size_t i = agenda->n_taken; i < agenda->due.count && count < capacity; i++)
        events[count++] = agenda->due.events[i];
    for (uint32_t levels = agenda->levels; levels; levels &= levels - 1) {
        int level = __builtin_ctz(levels);
        for (uint32_t digits = agenda->digits[level]; digits; digits &= digits - 1) {
            const struct event_bucket *bucket = &agenda->buckets[level][__builtin_ctz(digits)];
            if (count + bucket->count > capacity)
                return count;
            for (size_t i = 0; i < bucket->count; i++)
                events[count++] = bucket->events[i];
        }
    }
    return count;
}

void agenda_free(struct agenda *agenda)
{
    free(agenda->due.events);
    for (int level = 0; level < AGENDA_LEVELS; level++)
        for (int digit = 0; digit < AGENDA_DIGITS; digit++)
            free(agenda->buckets[level][digit].events);
}
