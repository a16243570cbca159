/* Keeps one copy of each distinct string of bytes, and numbers them from 0 as they first come. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "closwork/types.h"

#define NOT_INTERNED UINT32_MAX

struct intern_item {
    size_t first_word;
    uint32_t size, hash;
};

/* Zero is empty. */
struct intern_pool {
    struct intern_item *items;
    uint64_t *words;
    uint32_t *slots; /* an item's number plus 1; at most half are used */
    uint32_t count;
    size_t n_words, n_slots, item_capacity, word_capacity;
};

/* The number of these bytes. NOT_INTERNED means that memory ran out. */
uint32_t intern_add(struct intern_pool *pool, const void *bytes, size_t size);
uint32_t intern_find(const struct intern_pool *pool, const void *bytes, size_t size);
void intern_free(struct intern_pool *pool);

/* Aligned to 8 bytes, and valid until the next addition. */
static inline const void *intern_bytes(const struct intern_pool *pool, uint32_t number)
{
    return pool->words + pool->items[number].first_word;
}

#endif
