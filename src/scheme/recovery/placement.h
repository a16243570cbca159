/* A receiver that writes each packet straight to memory, and keeps only a bitmap of early ones. */
#ifndef SCHEME_RECOVERY_PLACEMENT_H
#define SCHEME_RECOVERY_PLACEMENT_H

#include "closwork/scheme.h"
#include "scheme/recovery/psn_set.h"

struct placement {
    uint32_t n_held;
    uint64_t held[];
};

static inline size_t placement_size(uint64_t ring_size)
{
    return sizeof(struct placement) + ring_size / 8;
}

/* The packet must be less than `ring_size` ahead. Each one is answered. */
static inline struct cw_verdict placement_take(struct placement *placement, uint64_t ring_size,
                                               uint64_t *expected, uint64_t psn)
{
    struct psn_set held = { placement->held, &placement->n_held, ring_size };
    struct cw_verdict verdict = { .reply = CW_REPLY_NOW };
    if (psn == *expected) {
        *expected = psn_set_remove_run(held, psn + 1);
        verdict.accepted = true;
    } else if (psn > *expected) {
        verdict.accepted = psn_set_add(held, psn);
        verdict.flags = CW_FLAG_SELECTIVE;
    }
    verdict.duplicate = !verdict.accepted;
    return verdict;
}

#endif
