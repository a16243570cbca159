#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* A small arena grows piece by piece; a large one by huge pages. */
#define SMALL_ARENA (HUGE_PAGE / 4)

static bool add_block(struct arena *arena, size_t size)
{
    size += CACHE_LINE;
    if (arena->total >= SMALL_ARENA && size < HUGE_PAGE)
        size = HUGE_PAGE;
    void **block = memory_aligned(size);
    if (!block)
        return false;
    *block = arena->blocks;
    *arena =
        (struct arena){ block, (char *)block + CACHE_LINE, size - CACHE_LINE, arena->total + size };
    return true;
}

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    if (size > arena->room && !add_block(arena, size))
        return NULL;
    arena->cursor += size;
    arena->room -= size;
    return arena->cursor - size;
}

void *arena_take_zeroed(struct arena *arena, size_t size)
{
    void *items = arena_take(arena, size + 1);
    return items ? memset(items, 0, size + 1) : NULL;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        void **block = arena->blocks;
        arena->blocks = *block;
        free(block);
    }
    *arena = (struct arena){ 0 };
}
