/* Arrays that grow by doubling. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include "closwork/types.h"

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Makes room for `needed` items. `capacity` is a size_t. On failure the array is unchanged. */
#define ARRAY_RESERVE(items, capacity, needed)                                                     \
    ((needed) <= (capacity) || array_grow(&(items), &(capacity), (needed), sizeof *(items)))

bool array_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_size) CW_CHECKED;

#define CACHE_LINE 64
#define HUGE_PAGE ((size_t)2 << 20)

/* Aligned to a cache line and, if it is large, in huge pages. Release it with free(). */
void *memory_aligned(size_t size);

/* Zeroed and aligned to a cache line; never NULL for a count of 0. Release it with free(). */
void *array_aligned(size_t count, size_t item_size);

/* Likewise, but the pages that are never written take no memory. */
void *array_sparse(size_t count, size_t item_size);

/* To a multiple of `step`. */
static inline size_t size_rounded_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

/* For qsort(): rising. */
int compare_uint32(const void *a, const void *b);
int compare_double(const void *a, const void *b);
int compare_uint64(const void *a, const void *b);

#endif
