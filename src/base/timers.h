/* A priority queue of timers that live inside their owners, so that each can move or leave. */
#ifndef BASE_TIMERS_H
#define BASE_TIMERS_H

#include "closwork/types.h"

/* Zero is not queued. */
struct timer {
    uint32_t position; /* from 1 */
    uint32_t order;    /* decides between equal times */
};

struct timer_entry {
    cw_time time;
    struct timer *timer;
};

/* Start from TIMERS_EMPTY. */
struct timers {
    cw_time next; /* CW_NEVER if none is queued */
    struct timer_entry *heap;
    size_t count, capacity;
};

#define TIMERS_EMPTY ((struct timers){ .next = CW_NEVER })

/* Makes room for so many timers at once, so that setting one cannot fail. */
bool timers_reserve(struct timers *timers, size_t count) CW_CHECKED;
/* CW_NEVER removes it. */
void timers_set(struct timers *timers, struct timer *timer, cw_time time);
void timers_free(struct timers *timers);

static inline struct timer *timers_first(const struct timers *timers)
{
    return timers->heap[1].timer;
}

static inline struct timer *timers_take_first(struct timers *timers)
{
    struct timer *first = timers_first(timers);
    timers_set(timers, first, CW_NEVER);
    return first;
}

static inline cw_time timers_time_of(const struct timers *timers, const struct timer *timer)
{
    return timer->position ? timers->heap[timer->position].time : CW_NEVER;
}

/* For a deadline that mostly moves away: an early call back is cheaper than moving the timer. */
static inline void timers_no_later(struct timers *timers, struct timer *timer, cw_time time)
{
    if (time < timers_time_of(timers, timer))
        timers_set(timers, timer, time);
}

#endif
