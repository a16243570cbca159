#include "sim/engine/arrivals.h"

#include <stdlib.h>
#include <string.h>

#include "sim/blueprint.h"

/* A key is the offset in the window, the port, and the place in the inbox. */
#define PORT_BITS 12
#define PLACE_BITS (64 - WINDOW_BITS - PORT_BITS)
#define OFFSET_SHIFT (PORT_BITS + PLACE_BITS)

/* Moves per key after which insertion gives way to a sort without a worst case. */
#define INSERTION_BUDGET 24

_Static_assert(MAX_PORTS <= 1 << PORT_BITS, "a port must fit its field");

void arrivals_free(struct arrivals *arrivals)
{
    free(arrivals->ordered);
    free(arrivals->as_found);
    free(arrivals->keys);
    free(arrivals->sorted_keys);
    free(arrivals->bucket_ends);
    *arrivals = (struct arrivals){ 0 };
}

static NOT_INLINED bool grow(struct arrivals *arrivals, size_t count)
{
    arrivals_free(arrivals);
    size_t capacity = 2 * count + 256;
    if (capacity >> PLACE_BITS)
        return false;
    arrivals->ordered = array_aligned(capacity, sizeof(struct parcel *));
    arrivals->as_found = array_aligned(capacity, sizeof(struct parcel *));
    arrivals->keys = array_aligned(capacity, sizeof *arrivals->keys);
    arrivals->sorted_keys = array_aligned(capacity + 1, sizeof *arrivals->sorted_keys);
    arrivals->bucket_ends = array_aligned(2 * capacity, sizeof *arrivals->bucket_ends);
    if (arrivals->ordered && arrivals->as_found && arrivals->keys && arrivals->sorted_keys &&
        arrivals->bucket_ends)
        arrivals->capacity = capacity;
    return arrivals->capacity;
}

static inline bool make_room(struct arrivals *arrivals, const struct chunk *last)
{
    size_t count = last->count;
    for (const struct chunk *chunk = last->next; chunk != last; chunk = chunk->next)
        count += chunk->count;
    if (UNLIKELY(count + CHUNK_PARCELS > arrivals->capacity) && !grow(arrivals, count))
        return false;
    arrivals->count = count;
    return true;
}

/* Always writes a whole chunk's worth: a fixed loop has no branch to mispredict. */
static inline void list_parcels(const struct parcel **list, const struct chunk *last)
{
    const struct chunk *chunk = last;
    do {
        chunk = chunk->next;
#pragma GCC unroll 16
        for (size_t i = 0; i < CHUNK_PARCELS; i++)
            list[i] = &chunk->parcels[i];
        list += chunk->count;
    } while (chunk != last);
}

bool arrivals_list(struct arrivals *arrivals, const struct chunk *last)
{
    if (!make_room(arrivals, last))
        return false;
    list_parcels(arrivals->ordered, last);
    return true;
}

/* The keys are nearly in order, and keys[-1] is 0. */
static void finish_sorting(uint64_t *keys, size_t count)
{
    ptrdiff_t budget = (ptrdiff_t)(INSERTION_BUDGET * count);
    for (uint64_t *next = keys + 1; next < keys + count; next++) {
        uint64_t key = *next, *hole = next;
        if (LIKELY(hole[-1] < key))
            continue;
        do {
            *hole = hole[-1];
        } while ((--hole)[-1] > key);
        *hole = key;
        if (UNLIKELY((budget -= next - hole) < 0)) {
            qsort(keys, count, sizeof *keys, compare_uint64);
            return;
        }
    }
}

/* Arrivals spread over the window, so two buckets of time for each leave little to sort. */
bool arrivals_sort(struct arrivals *arrivals, const struct chunk *last, cw_time start,
                   cw_time window)
{
    if (!make_room(arrivals, last))
        return false;
    size_t count = arrivals->count, n_buckets = 2 * count;
    const struct parcel **found = arrivals->as_found;
    uint64_t *keys = arrivals->keys, *sorted = arrivals->sorted_keys + 1;
    uint32_t *ends = arrivals->bucket_ends;
    uint64_t scale = ((uint64_t)n_buckets << 32) / (uint64_t)window;

    list_parcels(found, last);
    memset(ends, 0, n_buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)(found[i]->time - start);
        keys[i] = offset << OFFSET_SHIFT | (uint64_t)found[i]->packet.in_port << PLACE_BITS | i;
        ends[offset * scale >> 32]++;
    }
    uint32_t total = 0;
    for (size_t i = 0; i < n_buckets; i += 2) {
        ends[i] = total += ends[i];
        ends[i + 1] = total += ends[i + 1];
    }
    for (size_t i = count; i-- > 0;)
        sorted[--ends[(keys[i] >> OFFSET_SHIFT) * scale >> 32]] = keys[i];
    finish_sorting(sorted, count);
    for (size_t i = 0; i < count; i++)
        arrivals->ordered[i] = found[sorted[i] & ((UINT64_C(1) << PLACE_BITS) - 1)];
    return true;
}
