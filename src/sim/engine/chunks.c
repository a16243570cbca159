#include "sim/engine/chunks.h"

#include <stdlib.h>
#include <string.h>

#define BATCH_BYTES (CHUNK_BATCH * sizeof(struct chunk *))

/* `spare` always has room for every chunk, so that giving some back cannot fail. */
static bool add_slab(struct chunk_depot *depot)
{
    if (!ARRAY_RESERVE(depot->spare, depot->spare_capacity, depot->n_chunks + CHUNK_BATCH))
        return false;
    struct chunk *slab = arena_take(&depot->arena, CHUNK_BATCH * sizeof *slab);
    if (!slab)
        return false;
    depot->n_chunks += CHUNK_BATCH;
    for (size_t i = CHUNK_BATCH; i-- > 0;)
        depot->spare[depot->n_spare++] = &slab[i];
    return true;
}

bool chunk_cache_refill(struct chunk_cache *cache)
{
    struct chunk_depot *depot = cache->depot;
    pthread_mutex_lock(&depot->lock);
    bool ok = depot->n_spare || add_slab(depot);
    if (ok) {
        depot->n_spare -= CHUNK_BATCH;
        memcpy(cache->chunks, depot->spare + depot->n_spare, BATCH_BYTES);
        cache->count = CHUNK_BATCH;
    }
    pthread_mutex_unlock(&depot->lock);
    return ok;
}

/* Gives away the half that was read longest ago. */
void chunk_cache_relieve(struct chunk_cache *cache)
{
    struct chunk_depot *depot = cache->depot;
    pthread_mutex_lock(&depot->lock);
    memcpy(depot->spare + depot->n_spare, cache->chunks, BATCH_BYTES);
    depot->n_spare += CHUNK_BATCH;
    pthread_mutex_unlock(&depot->lock);
    memcpy(cache->chunks, cache->chunks + CHUNK_BATCH, BATCH_BYTES);
    cache->count = CHUNK_BATCH;
}

void chunk_depot_free(struct chunk_depot *depot)
{
    arena_free(&depot->arena);
    free(depot->spare);
    pthread_mutex_destroy(&depot->lock);
}
