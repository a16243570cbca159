#include "sim/model/timed_queue.h"

#include <stdlib.h>

#define FIRST_CAPACITY 4

static bool grow(struct timed_queue *queue)
{
    struct timed_queue grown = { .capacity =
                                     queue->capacity ? 2 * queue->capacity : FIRST_CAPACITY };
    grown.items = memory_aligned(grown.capacity * sizeof *grown.items);
    if (!grown.items)
        return false;
    while (queue->count)
        grown.items[grown.count++] = timed_queue_pop(queue);
    free(queue->items);
    *queue = grown;
    return true;
}

bool timed_queue_push(struct timed_queue *queue, const struct cw_packet *packet, cw_time time)
{
    if (queue->count == queue->capacity && !grow(queue))
        return false;
    struct parcel *last = &queue->items[(queue->first + queue->count++) & (queue->capacity - 1)];
    last->time = time;
    last->packet = *packet;
    return true;
}
