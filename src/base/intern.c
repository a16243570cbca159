#include "base/intern.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = cw_mix64(hash ^ word);
    }
    word = 0;
    memcpy(&word, bytes, size);
    return (uint32_t)cw_mix64(hash ^ word);
}

/* The slot that holds these bytes, or the empty one where they belong. */
static uint32_t *slot_of(const struct intern_pool *pool, const void *bytes, size_t size,
                         uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &pool->slots[i & (pool->n_slots - 1)];
        if (!*slot)
            return slot;
        const struct intern_item *item = &pool->items[*slot - 1];
        if (item->hash == hash && item->size == size &&
            memcmp(intern_bytes(pool, *slot - 1), bytes, size) == 0)
            return slot;
    }
}

static bool grow_slots(struct intern_pool *pool)
{
    size_t n_slots = pool->n_slots ? 2 * pool->n_slots : 16;
    uint32_t *slots = calloc(n_slots, sizeof *slots);
    if (!slots)
        return false;
    for (uint32_t number = 0; number < pool->count; number++) {
        size_t i = pool->items[number].hash;
        while (slots[i & (n_slots - 1)])
            i++;
        slots[i & (n_slots - 1)] = number + 1;
    }
    free(pool->slots);
    pool->slots = slots;
    pool->n_slots = n_slots;
    return true;
}

uint32_t intern_add(struct intern_pool *pool, const void *bytes, size_t size)
{
    if (size > UINT32_MAX || pool->count == INT32_MAX ||
        (pool->count >= pool->n_slots / 2 && !grow_slots(pool)))
        return NOT_INTERNED;
    uint32_t hash = hash_bytes(bytes, size);
    uint32_t *slot = slot_of(pool, bytes, size, hash);
    if (*slot)
        return *slot - 1;

    size_t n_words = pool->n_words + size / sizeof *pool->words + 1;
    if (!ARRAY_RESERVE(pool->words, pool->word_capacity, n_words) ||
        !ARRAY_RESERVE(pool->items, pool->item_capacity, (size_t)pool->count + 1))
        return NOT_INTERNED;
    memcpy(pool->words + pool->n_words, bytes, size);
    pool->items[pool->count] = (struct intern_item){ pool->n_words, (uint32_t)size, hash };
    pool->n_words = n_words;
    *slot = ++pool->count;
    return pool->count - 1;
}

uint32_t intern_find(const struct intern_pool *pool, const void *bytes, size_t size)
{
    uint32_t found = pool->count ? *slot_of(pool, bytes, size, hash_bytes(bytes, size)) : 0;
    return found ? found - 1 : NOT_INTERNED;
}

void intern_free(struct intern_pool *pool)
{
    free(pool->items);
    free(pool->words);
    free(pool->slots);
    *pool = (struct intern_pool){ 0 };
}
