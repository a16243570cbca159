/* A parcel is a packet in one cache line: on a wire with its arrival time, or waiting in a FIFO. */
#ifndef SIM_MODEL_PARCEL_H
#define SIM_MODEL_PARCEL_H

#include "base/arena.h"
#include "base/array.h"
#include "base/hints.h"
#include "closwork/packet.h"

struct parcel {
    _Alignas(CACHE_LINE) union {
        cw_time time;
        struct parcel *next;
    };
    struct cw_packet packet;
};

_Static_assert(sizeof(struct parcel) == CACHE_LINE, "a packet must fit in one cache line");

/* Zero is empty. */
struct fifo {
    struct parcel *head, *tail;
};

static inline void fifo_push(struct fifo *fifo, struct parcel *parcel)
{
    parcel->next = NULL;
    *(fifo->head ? &fifo->tail->next : &fifo->head) = parcel;
    fifo->tail = parcel;
}

/* No TLB holds the page of NULL, so fetching that would walk the page tables every time. */
static ALWAYS_INLINE void prefetch_or(const void *address, const void *instead_of_null)
{
    __asm__("" : "+r"(address)); /* or the caller's own test of it makes this a branch */
    prefetch(address ? address : instead_of_null);
}

static inline struct parcel *fifo_pop(struct fifo *fifo)
{
    struct parcel *parcel = fifo->head;
    fifo->head = parcel->next;
    prefetch_or(fifo->head, parcel);
    return parcel;
}

/*
 * The parcels of all of a thread's FIFOs. The one freed last is used first, so that short queues
 * stay in cache and idle ports own no memory. Zero is empty.
 */
struct parcel_pool {
    struct parcel *free;
    struct arena arena;
    bool exhausted;
};

bool parcel_pool_grow(struct parcel_pool *pool);
void parcel_pool_free(struct parcel_pool *pool);

/* NULL without memory: the pool is then marked, and the run ends with its window. */
static inline struct parcel *parcel_new(struct parcel_pool *pool, const struct cw_packet *packet)
{
    if (UNLIKELY(!pool->free) && !parcel_pool_grow(pool))
        return NULL;
    struct parcel *parcel = pool->free;
    pool->free = parcel->next;
    parcel->packet = *packet;
    return parcel;
}

static inline void parcel_release(struct parcel_pool *pool, struct parcel *parcel)
{
    parcel->next = pool->free;
    pool->free = parcel;
}

#endif
