#include "base/array.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORTH_A_HUGE_PAGE (HUGE_PAGE / 4)

bool array_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed > SIZE_MAX / 2 / item_size)
        return false;
    size_t grown = *capacity ? *capacity : 4;
    while (grown < needed)
        grown *= 2;

    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, grown * item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}

/* A large fabric touches all its memory in every window, which small pages make twice as slow. */
void *memory_aligned(size_t size)
{
    void *memory;
    if (size < WORTH_A_HUGE_PAGE)
        return posix_memalign(&memory, CACHE_LINE, size) == 0 ? memory : NULL;
    size_t in_huge_pages = (size - WORTH_A_HUGE_PAGE) / HUGE_PAGE * HUGE_PAGE + HUGE_PAGE;
    if (posix_memalign(&memory, HUGE_PAGE, size > in_huge_pages ? size : in_huge_pages) != 0)
        return NULL;
    (void)madvise(memory, in_huge_pages, MADV_HUGEPAGE);
    return memory;
}

void *array_aligned(size_t count, size_t item_size)
{
    if (item_size && count > SIZE_MAX / 2 / item_size)
        return NULL;
    size_t size = (count * item_size / CACHE_LINE + 1) * CACHE_LINE;
    void *items = memory_aligned(size);
    if (items)
        memset(items, 0, size);
    return items;
}

/* Private pages that were given back read as zero. */
void *array_sparse(size_t count, size_t item_size)
{
    if (!item_size || count > SIZE_MAX / 2 / item_size || count * item_size < HUGE_PAGE)
        return array_aligned(count, item_size);
    size_t size = count * item_size, whole_pages = size - size % (size_t)sysconf(_SC_PAGESIZE);
    char *items = memory_aligned(size);
    if (items) {
        size_t zeroed = madvise(items, whole_pages, MADV_DONTNEED) == 0 ? whole_pages : 0;
        memset(items + zeroed, 0, size - zeroed);
    }
    return items;
}

int compare_uint32(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

int compare_double(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int compare_uint64(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}
