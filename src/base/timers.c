#include "base/timers.h"

#include <stdlib.h>

#include "base/array.h"

bool timers_reserve(struct timers *timers, size_t count)
{
    return ARRAY_RESERVE(timers->heap, timers->capacity, count + 1);
}

static bool comes_before(struct timer_entry a, struct timer_entry b)
{
    return a.time != b.time ? a.time < b.time : a.timer->order < b.timer->order;
}

static void put(struct timer_entry *heap, size_t position, struct timer_entry entry)
{
    heap[position] = entry;
    entry.timer->position = (uint32_t)position;
}

/* Moves the hole at `position` to where `entry` belongs. */
static void fill(struct timers *timers, size_t position, struct timer_entry entry)
{
    struct timer_entry *heap = timers->heap;
    for (; position > 1 && comes_before(entry, heap[position / 2]); position /= 2)
        put(heap, position, heap[position / 2]);
    for (size_t child = 2 * position; child <= timers->count; child = 2 * position) {
        child += child < timers->count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], entry))
            break;
        put(heap, position, heap[child]);
        position = child;
    }
    put(heap, position, entry);
}

void timers_set(struct timers *timers, struct timer *timer, cw_time time)
{
    size_t position = timer->position;
    if (time != CW_NEVER) {
        fill(timers, position ? position : ++timers->count, (struct timer_entry){ time, timer });
    } else if (position) {
        struct timer_entry last = timers->heap[timers->count--];
        timer->position = 0;
        if (last.timer != timer)
            fill(timers, position, last);
    }
    timers->next = timers->count ? timers->heap[1].time : CW_NEVER;
}

void timers_free(struct timers *timers)
{
    free(timers->heap);
    *timers = TIMERS_EMPTY;
}
