/* Makes a span by walking the shortest paths hop by hop, in any fabric. */
#ifndef FABRIC_SPAN_WALK_H
#define FABRIC_SPAN_WALK_H

#include "fabric/span.h"

/* A span in one block, so that it can be interned. The span's arrays follow it, in their order. */
struct packed_span {
    uint32_t n_links, n_paths;
    uint64_t branches;
    cw_time least_delay;
    struct cut cuts[];
};

static inline size_t packed_span_size(size_t n_links, size_t n_paths)
{
    return sizeof(struct packed_span) + n_links * sizeof(struct cut) +
           n_paths * (sizeof(cw_time) + n_links * sizeof(uint64_t));
}

static inline cw_time *packed_span_delays(struct packed_span *span)
{
    return (cw_time *)(span->cuts + span->n_links);
}

static inline uint64_t *packed_span_byte_times(struct packed_span *span)
{
    return (uint64_t *)(packed_span_delays(span) + span->n_paths);
}

/* Gives a span that has its cuts one path: the fastest link of each, and the least delay. */
void packed_span_use_best_links(struct packed_span *span);

struct span_walk;

struct span_walk *span_walk_new(const struct routes *routes, struct wire_format format);
void span_walk_free(struct span_walk *walk);

/* `span` has `n_links` set, and room for MAX_SPAN_PATHS paths. False without memory. */
bool span_walk(struct span_walk *walk, uint32_t src, uint32_t dst, struct packed_span *span)
    CW_CHECKED;

#endif
