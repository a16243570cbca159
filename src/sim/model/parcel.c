#include "sim/model/parcel.h"

#define SLAB_PARCELS 1024

bool parcel_pool_grow(struct parcel_pool *pool)
{
    struct parcel *slab = arena_take(&pool->arena, SLAB_PARCELS * sizeof *slab);
    if (!slab) {
        pool->exhausted = true;
        return false;
    }
    for (size_t i = SLAB_PARCELS; i-- > 0;)
        parcel_release(pool, &slab[i]);
    return true;
}

void parcel_pool_free(struct parcel_pool *pool)
{
    arena_free(&pool->arena);
    pool->free = NULL;
}
