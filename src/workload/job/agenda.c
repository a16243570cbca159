#include "workload/job/agenda.h"

#include <stdlib.h>

#define MOST_SORTED 24

/* Puts it behind the last event of `first` to `place` that is not later. */
static void insert(const struct event *first, struct event *place, struct event event)
{
    for (; place > first && place[-1].time > event.time; place--)
        *place = place[-1];
    *place = event;
}

/* A few events may span a long time, in which many more then come. */
static void give_up_sorting(struct agenda *agenda)
{
    struct event_bucket *due = &agenda->due;
    size_t next = agenda->n_taken, end = due->count;
    due->most = agenda->now;
    agenda->n_taken = due->count = 0;
    for (; next < end; next++)
        agenda_add(agenda, due->events[next]);
}

void agenda_add_due(struct agenda *agenda, struct event event)
{
    struct event_bucket *due = &agenda->due;
    if (due->count > 2 * MOST_SORTED && due->most > cw_max(due->least, agenda->now)) {
        give_up_sorting(agenda);
        agenda_add(agenda, event);
        return;
    }
    if (agenda->n_taken == due->count)
        agenda->n_taken = due->count = 0;
    if (ARRAY_RESERVE(due->events, due->capacity, due->count + 1))
        insert(due->events + agenda->n_taken, due->events + due->count++, event);
    else
        agenda->exhausted = true;
}

bool agenda_open(struct agenda *agenda, cw_time until)
{
    if (agenda_next(agenda) >= until)
        return false;
    int level = __builtin_ctz(agenda->levels);
    struct event_bucket *bucket =
        &agenda->buckets[level * AGENDA_DIGITS + __builtin_ctz(agenda->digits[level])];
    agenda->digits[level] &= agenda->digits[level] - 1;
    if (!agenda->digits[level])
        agenda->levels &= agenda->levels - 1;

    struct event_bucket *due = &agenda->due;
    size_t count = bucket->count;
    bool takes_all = count <= MOST_SORTED || bucket->most == bucket->least;
    bucket->count = agenda->n_taken = due->count = 0;
    due->least = bucket->least;
    due->most = takes_all ? bucket->most : bucket->least;
    if (!takes_all) {
        for (size_t i = 0; i < count; i++)
            agenda_add(agenda, bucket->events[i]); /* to a lower level */
    } else if (ARRAY_RESERVE(due->events, due->capacity, count)) {
        for (; due->count < count; due->count++)
            insert(due->events, due->events + due->count, bucket->events[due->count]);
    } else {
        agenda->exhausted = true;
    }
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
            const struct event_bucket *bucket =
                &agenda->buckets[level * AGENDA_DIGITS + __builtin_ctz(digits)];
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
    for (size_t i = 0; i < ARRAY_COUNT(agenda->buckets); i++)
        free(agenda->buckets[i].events);
}
