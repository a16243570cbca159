/* Memory that is handed out piece by piece and freed all at once. Zero is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "closwork/types.h"

struct arena {
    void *blocks;
    char *cursor;
    size_t room, total;
};

/* Aligned to a cache line, and not zeroed. NULL without memory. */
void *arena_take(struct arena *arena, size_t size);
/* Points `items` at so many zeroed ones, and never at NULL for 0. False without memory. */
#define ARENA_TAKE(arena, items, count)                                                            \
    (((items) = arena_take_zeroed((arena), (size_t)(count) * sizeof *(items))) != NULL)
void *arena_take_zeroed(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

#endif
