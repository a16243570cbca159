/* A set of small numbers with a summary word per 4,096, so that walking a sparse one is cheap. */
#ifndef BASE_BITSET_H
#define BASE_BITSET_H

#include <stdlib.h>

#include "base/array.h"

#define BITSET_END UINT32_MAX

struct bitset {
    uint64_t *words;
    uint64_t *summary; /* a bit per word that is not zero */
    uint32_t n_summary;
};

CW_CHECKED static inline bool bitset_init(struct bitset *set, uint32_t size)
{
    size_t n_words = size / 64 + 1;
    set->n_summary = size / 4096 + 1;
    set->words = array_aligned(n_words + set->n_summary, sizeof *set->words);
    set->summary = set->words ? set->words + n_words : NULL;
    return set->words;
}

static inline void bitset_free(struct bitset *set)
{
    free(set->words);
}

static inline void bitset_add(struct bitset *set, uint32_t member)
{
    set->words[member / 64] |= UINT64_C(1) << member % 64;
    set->summary[member / 4096] |= UINT64_C(1) << member / 64 % 64;
}

static inline void bitset_remove(struct bitset *set, uint32_t member)
{
    set->words[member / 64] &= ~(UINT64_C(1) << member % 64);
    if (!set->words[member / 64])
        set->summary[member / 4096] &= ~(UINT64_C(1) << member / 64 % 64);
}

/* The least member that is `from` or more, or BITSET_END. `from` is at most the size. */
static inline uint32_t bitset_next(const struct bitset *set, uint32_t from)
{
    uint64_t bits = set->words[from / 64] >> from % 64;
    if (bits)
        return from + (uint32_t)__builtin_ctzll(bits);
    uint32_t group = from / 4096;
    for (bits = set->summary[group] & (~UINT64_C(1) << from / 64 % 64); !bits;
         bits = set->summary[group])
        if (++group == set->n_summary)
            return BITSET_END;
    uint32_t word = group * 64 + (uint32_t)__builtin_ctzll(bits);
    return word * 64 + (uint32_t)__builtin_ctzll(set->words[word]);
}

#endif
