/*
 * The processes that share one run. All of them make the same calls in the same order, and each
 * call waits for the others. `ranks` is NULL in a run of one process, and the calls still work.
 *
 * A rank that fails goes straight to ranks_agree(), which ends whichever call the others are in.
 * From then on every call returns at once, with this rank's own data alone.
 */
#ifndef BASE_RANKS_H
#define BASE_RANKS_H

#include "base/blob.h"
#include "base/error.h"
#include "base/transport.h"

#define MAX_RANKS 4096

struct ranks_cost {
    int64_t bytes_sent;
    double cpu; /* seconds in the transport, which may spin while it waits */
};

struct ranks;

/* NULL without memory. The transport is copied. */
struct ranks *ranks_new(const struct transport *transport);
void ranks_free(struct ranks *ranks);

unsigned ranks_count(const struct ranks *ranks);
unsigned ranks_own(const struct ranks *ranks);
/* Since it was made. */
struct ranks_cost ranks_cost(const struct ranks *ranks);

static inline bool ranks_is_first(const struct ranks *ranks)
{
    return ranks_own(ranks) == 0;
}

/* False once a call has failed. It does not wait. */
bool ranks_are_well(const struct ranks *ranks, struct cw_error *err) CW_CHECKED;
/* True if `ok` is true everywhere. Otherwise all get the error of the lowest rank that failed. */
bool ranks_agree(struct ranks *ranks, bool ok, struct cw_error *err) CW_CHECKED;
/* In place of any call, for a rank that has no memory to prepare it. */
void ranks_fail_no_memory(struct ranks *ranks);
/* The lowest rank whose value is not the first rank's, or 0. */
unsigned ranks_find_other(struct ranks *ranks, uint64_t value);
bool ranks_any(struct ranks *ranks, bool value);
void ranks_sum(struct ranks *ranks, int64_t *value);

/* Sends out[r] to each other rank r, and replaces in[r] by its letter. Not for one process. */
void ranks_exchange(struct ranks *ranks, const struct blob *out, struct blob *in);
/*
 * The `*count` items of every rank, in the order of the ranks. Sets `*count` to their number. The
 * result may be changed, and lasts until the next call; it may be `items` itself.
 */
void *ranks_gather(struct ranks *ranks, void *items, size_t *count, size_t item_size);
/* Completes an array in which each field of each item is zero on all ranks but one. */
void ranks_merge(struct ranks *ranks, void *items, size_t count, size_t item_size);
/* Likewise, but only on the first rank. */
void ranks_merge_at_first(struct ranks *ranks, void *items, size_t count, size_t item_size);

#endif
