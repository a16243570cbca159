/* What the hosts' spraying schemes share. An entropy is the low bits of the UDP source port. */
#ifndef SCHEME_LB_ENTROPY_H
#define SCHEME_LB_ENTROPY_H

#include <inttypes.h>

#include "closwork/scheme.h"

#define SPRAYING_TRAITS (CW_SPREADS | CW_NEEDS_ANY_ORDER)

/* clang-format off */
#define PATHS_PARAM(config_type) \
    { "paths", CW_PARAM_COUNT, offsetof(config_type, n_paths), .preset = "256", .min = "1", \
      .max = "16384", .help = "source ports that a connection uses; a power of two" }
/* clang-format on */

static inline bool check_paths(const char *scheme, int64_t n_paths, struct cw_error *err)
{
    int64_t below = INT64_C(1) << (63 - __builtin_clzll((uint64_t)n_paths));
    return n_paths == below ||
           cw_fail(err, "%s.paths: %" PRId64 " is no power of two; give %" PRId64 " or %" PRId64,
                   scheme, n_paths, below, 2 * below);
}

static inline uint16_t entropy_of(uint16_t port, int64_t n_paths)
{
    return (uint16_t)(port & (n_paths - 1));
}

/* The high bits stay those of the connection's first port. */
static inline void use_entropy(struct cw_qp *qp, uint16_t entropy, int64_t n_paths)
{
    qp->port = (uint16_t)((qp->port & ~(n_paths - 1)) | entropy);
}

/* Each entropy once, and then again in another order, so that flows do not stay in step. */
struct entropy_walk {
    uint16_t step, shuffle;
};

static inline uint16_t walk_next(struct entropy_walk *walk, struct cw_qp *qp, int64_t n_paths)
{
    if (walk->step == 0)
        walk->shuffle = (uint16_t)cw_random_below(&qp->random, (uint32_t)n_paths);
    uint16_t entropy = walk->step ^ walk->shuffle;
    walk->step = entropy_of((uint16_t)(walk->step + 1), n_paths);
    return entropy;
}

enum path_news {
    PATH_CLEAR,
    PATH_MARKED,
    PATH_TRIMMED,
};

/* A trim at the last hop is no fault of the path. */
static inline enum path_news path_news_of(const struct cw_ack *ack)
{
    if ((ack->flags & (CW_FLAG_TRIMMED | CW_FLAG_LAST_HOP)) == CW_FLAG_TRIMMED)
        return PATH_TRIMMED;
    return ack->flags & CW_FLAG_MARKED ? PATH_MARKED : PATH_CLEAR;
}

#endif
