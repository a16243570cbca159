/* Distributions of flow sizes: linear between points, truncated to whole bytes, at least 1. */
#ifndef WORKLOAD_SIZES_H
#define WORKLOAD_SIZES_H

#include "closwork/types.h"

struct size_point {
    double bytes;
    double percent; /* cumulative: neither column falls, and it runs from 0 to 100 */
};

/* Owns its points. Zero is empty. */
struct size_distribution {
    struct size_point *points;
    size_t count;
};

struct builtin_sizes {
    const char *name; /* storage, hadoop, ml */
    const char *summary;
    const struct size_point *points;
    size_t count;
    bool stand_in; /* not measured anywhere, and results must say so */
};

/* NULL past the last. */
const struct builtin_sizes *sizes_builtin(size_t index);
double sizes_mean(const struct size_distribution *sizes);
/* `share` is in [0, 1]. */
int64_t sizes_quantile(const struct size_distribution *sizes, double share);
void sizes_free(struct size_distribution *sizes);

#endif
