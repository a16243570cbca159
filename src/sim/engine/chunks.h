/*
 * An inbox is a ring of chunks. A thread reuses the chunks that it has just read, which are still
 * in its cache; and a chunk can be handed to another thread without copying.
 */
#ifndef SIM_ENGINE_CHUNKS_H
#define SIM_ENGINE_CHUNKS_H

#include <pthread.h>

#include "sim/model/worker.h"

#define CHUNK_PARCELS 16
#define CHUNK_BATCH 128

struct chunk {
    struct parcel parcels[CHUNK_PARCELS];
    struct chunk *next; /* the last chunk of an inbox leads to its first */
    uint32_t count;     /* once it is sealed */
};

/* Shared by all threads. It evens out chunks between those that mostly send and mostly receive. */
struct chunk_depot {
    pthread_mutex_t lock;
    struct chunk **spare;
    size_t n_spare, spare_capacity;
    size_t n_chunks;
    struct arena arena;
};

#define CHUNK_DEPOT_EMPTY ((struct chunk_depot){ .lock = PTHREAD_MUTEX_INITIALIZER })

void chunk_depot_free(struct chunk_depot *depot);

/* One thread's. */
struct chunk_cache {
    struct chunk_depot *depot;
    size_t count;
    struct chunk *chunks[2 * CHUNK_BATCH];
};

bool chunk_cache_refill(struct chunk_cache *cache);
void chunk_cache_relieve(struct chunk_cache *cache);

static inline struct chunk *inbox_last(const struct inbox *inbox)
{
    return (struct chunk *)(void *)(inbox->end - CHUNK_PARCELS);
}

/* Adds an empty chunk to an inbox that is full or has none. False without memory. */
static inline bool inbox_extend(struct inbox *inbox, struct chunk_cache *cache)
{
    if (UNLIKELY(!cache->count) && !chunk_cache_refill(cache))
        return false;
    struct chunk *chunk = cache->chunks[--cache->count];
    chunk->next = chunk;
    chunk->count = CHUNK_PARCELS;
    if (inbox->end) {
        struct chunk *last = inbox_last(inbox);
        chunk->next = last->next;
        last->next = chunk;
    }
    *inbox = (struct inbox){ chunk->parcels, chunk->parcels + CHUNK_PARCELS };
    return true;
}

/* Empties an inbox and returns its last chunk, or NULL. */
static inline struct chunk *inbox_seal(struct inbox *inbox)
{
    if (!inbox->end)
        return NULL;
    struct chunk *last = inbox_last(inbox);
    last->count = (uint32_t)(inbox->cursor - last->parcels);
    *inbox = (struct inbox){ 0 };
    return last;
}

/* Adds the contents of a sealed inbox to one that gets no more packets. */
static inline void inbox_adopt(struct inbox *inbox, struct chunk *last)
{
    if (!inbox->end) {
        *inbox = (struct inbox){ last->parcels + last->count, last->parcels + CHUNK_PARCELS };
        return;
    }
    struct chunk *own = inbox_last(inbox), *first = last->next;
    last->next = own->next;
    own->next = first;
}

static inline void chunks_release(struct chunk_cache *cache, struct chunk *last)
{
    for (struct chunk *chunk = last->next, *next; chunk; chunk = next) {
        next = chunk == last ? NULL : chunk->next;
        if (UNLIKELY(cache->count == ARRAY_COUNT(cache->chunks)))
            chunk_cache_relieve(cache);
        cache->chunks[cache->count++] = chunk;
    }
}

#endif
