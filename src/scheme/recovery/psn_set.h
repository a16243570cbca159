/* A set of PSNs that lie within a sliding window, as a ring of bits. */
#ifndef SCHEME_RECOVERY_PSN_SET_H
#define SCHEME_RECOVERY_PSN_SET_H

#include "closwork/types.h"

/* Bits in a ring for a window of this many packets: a power of two, and whole words. */
static inline uint64_t psn_ring_size(uint64_t window)
{
    uint64_t size = 64;
    while (size < window)
        size *= 2;
    return size;
}

/* A view of the bits and their count, which live in a scheme's state. */
struct psn_set {
    uint64_t *words;
    uint32_t *count;
    uint64_t ring_size;
};

static inline uint64_t *psn_word(struct psn_set set, uint64_t psn)
{
    return &set.words[(psn & (set.ring_size - 1)) / 64];
}

static inline bool psn_set_has(struct psn_set set, uint64_t psn)
{
    return *psn_word(set, psn) >> (psn % 64) & 1;
}

/* False if it was there already. */
static inline bool psn_set_add(struct psn_set set, uint64_t psn)
{
    if (psn_set_has(set, psn))
        return false;
    *psn_word(set, psn) |= UINT64_C(1) << (psn % 64);
    ++*set.count;
    return true;
}

/* False if it was not there. */
static inline bool psn_set_remove(struct psn_set set, uint64_t psn)
{
    if (!psn_set_has(set, psn))
        return false;
    *psn_word(set, psn) &= ~(UINT64_C(1) << (psn % 64));
    --*set.count;
    return true;
}

/* The members among the 64 PSNs from `psn` on, the first in the lowest bit. */
static inline uint64_t psn_set_bits(struct psn_set set, uint64_t psn)
{
    unsigned shift = psn % 64;
    return *psn_word(set, psn) >> shift | *psn_word(set, psn + 64) << (63 - shift) << 1;
}

/* Removes the unbroken run that starts at `psn`, if any, and returns the first PSN after it. */
static inline uint64_t psn_set_remove_run(struct psn_set set, uint64_t psn)
{
    while (psn_set_remove(set, psn))
        psn++;
    return psn;
}

#endif
