#include "sim/model/parcel.h"

#include <stdlib.h>

#define SLAB_PARCELS 1024

bool parcel_pool_grow(struct parcel_pool *pool)
{
    struct parcel *slab = aligned_alloc(CACHE_LINE, SLAB_PARCELS * sizeof *slab);
    if (!slab) {
        pool->exhausted = true;
        return false;
    }
    slab[0].next = pool->slabs;
    pool->slabs = slab;
    for (size_t i = SLAB_PARCELS - 1; i > 0; i--)
        parcel_release(pool, &slab[i]);
    return true;
}

void parcel_pool_free(struct parcel_pool *pool)
{
    while (pool->slabs) {
        struct parcel *slab = pool->slabs;
        pool->slabs = slab[0].next;
        free(slab);
    }
    pool->free = NULL;
}
