/* Objects of one size that come and go. Freeing the arena frees them all. Zero is empty. */
#ifndef WORKLOAD_JOB_POOL_H
#define WORKLOAD_JOB_POOL_H

#include <string.h>

#include "base/arena.h"

struct pool {
    struct arena arena;
    void *spare;
};

/* Not zeroed. NULL without memory. */
static inline void *pool_take(struct pool *pool, size_t size)
{
    void *object = pool->spare;
    if (!object)
        return arena_take(&pool->arena, size);
    memcpy((void *)&pool->spare, object, sizeof pool->spare);
    return object;
}

static inline void pool_return(struct pool *pool, void *object)
{
    memcpy(object, (void *)&pool->spare, sizeof pool->spare);
    pool->spare = object;
}

#endif
