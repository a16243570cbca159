/* A linear map over GF(2), known on the span of some keys: each has a label, and labels XOR. */
#ifndef FABRIC_HASH_SPAN_H
#define FABRIC_HASH_SPAN_H

#include "fabric/hash_functions.h"

struct span_vector {
    union hash_key key;
    uint32_t label;
    uint8_t pivot_byte, pivot_bit; /* set here, and in no later vector */
};

/* Zero is empty. */
struct key_span {
    struct span_vector *vectors;
    size_t count, capacity;
};

/* False if the key lies outside. */
bool key_span_label(const struct key_span *span, union hash_key key, uint32_t *label);
/* Does nothing if the key lies inside. False without memory. */
bool key_span_add(struct key_span *span, union hash_key key, uint32_t label) CW_CHECKED;
void key_span_free(struct key_span *span);

#endif
