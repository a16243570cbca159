#include "fabric/hash_span.h"

#include <stdlib.h>

#include "base/array.h"

/* Returns whether nothing is left of the key. */
static bool reduce(const struct key_span *span, union hash_key *key, uint32_t *label)
{
    for (size_t i = 0; i < span->count; i++) {
        const struct span_vector *vector = &span->vectors[i];
        if (key->bytes[vector->pivot_byte] & vector->pivot_bit) {
            *key = key_xor(*key, &vector->key);
            *label ^= vector->label;
        }
    }
    uint64_t left = 0;
    for (int i = 0; i < KEY_WORDS; i++)
        left |= key->words[i];
    return !left;
}

bool key_span_label(const struct key_span *span, union hash_key key, uint32_t *label)
{
    *label = 0;
    return reduce(span, &key, label);
}

bool key_span_add(struct key_span *span, union hash_key key, uint32_t label)
{
    if (reduce(span, &key, &label))
        return true;
    if (!ARRAY_RESERVE(span->vectors, span->capacity, span->count + 1))
        return false;
    uint8_t byte = 0;
    while (!key.bytes[byte])
        byte++;
    span->vectors[span->count++] =
        (struct span_vector){ key, label, byte, (uint8_t)(key.bytes[byte] & -key.bytes[byte]) };
    return true;
}

void key_span_free(struct key_span *span)
{
    free(span->vectors);
    *span = (struct key_span){ 0 };
}
