/* A FIFO of packets, each with a time. */
#ifndef SIM_MODEL_TIMED_QUEUE_H
#define SIM_MODEL_TIMED_QUEUE_H

#include "sim/model/parcel.h"

/* Zero is empty. Release it with free(items). */
struct timed_queue {
    struct parcel *items;
    size_t first, count, capacity; /* a power of two */
};

/* False without memory. */
bool timed_queue_push(struct timed_queue *queue, const struct cw_packet *packet, cw_time time)
    CW_CHECKED;

static inline const struct parcel *timed_queue_head(const struct timed_queue *queue)
{
    return &queue->items[queue->first];
}

/* The head's time, or CW_NEVER. */
static inline cw_time timed_queue_next(const struct timed_queue *queue)
{
    return queue->count ? timed_queue_head(queue)->time : CW_NEVER;
}

static inline struct parcel timed_queue_pop(struct timed_queue *queue)
{
    struct parcel head = *timed_queue_head(queue);
    queue->first = (queue->first + 1) & (queue->capacity - 1);
    queue->count--;
    return head;
}

#endif
