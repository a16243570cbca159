#include "workload/sizes.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

/* As published with ConWeave (SIGCOMM 2023). */
static const struct size_point storage[] = {
    { 0, 0 },         { 4000, 22.93 },   { 8000, 69.21 },   { 16000, 80.61 }, { 32000, 90.47 },
    { 64000, 93.53 }, { 128000, 96.77 }, { 256000, 97.53 }, { 2000000, 100 },
};

/* From the same source, thinned by us. */
static const struct size_point hadoop[] = {
    { 0, 0 },          { 100, 0.815 },     { 217, 1.49 },     { 300, 5.2 },      { 326, 13.75 },
    { 376, 20.26 },    { 480, 26.39 },     { 600, 45.91 },    { 737, 55.2 },     { 1042, 60.97 },
    { 1664, 66.73 },   { 7830, 70.82 },    { 31946, 72.12 },  { 39973, 73.98 },  { 51046, 81.6 },
    { 75180, 84.2 },   { 81565, 87.17 },   { 133013, 90.7 },  { 288520, 95.35 }, { 940700, 97.21 },
    { 2169118, 98.7 }, { 4657379, 99.35 }, { 10000000, 100 },
};

/* Our own design, not a measurement. */
static const struct size_point ml[] = {
    { 1e5, 0 }, { 1e6, 20 }, { 4e6, 45 }, { 16e6, 75 }, { 32e6, 90 }, { 64e6, 100 },
};

static const struct builtin_sizes builtins[] = {
    { "storage", "Alibaba cloud storage: mostly under 16 KB, up to 2 MB", storage,
      ARRAY_COUNT(storage), false },
    { "hadoop", "Meta Hadoop: mostly under 1 KB, up to 10 MB", hadoop, ARRAY_COUNT(hadoop), false },
    { "ml", "a stand-in for training collectives, not measured: 100 KB to 64 MB", ml,
      ARRAY_COUNT(ml), true },
};

const struct builtin_sizes *sizes_builtin(size_t index)
{
    return index < ARRAY_COUNT(builtins) ? &builtins[index] : NULL;
}

double sizes_mean(const struct size_distribution *sizes)
{
    double sum = 0;
    for (size_t i = 1; i < sizes->count; i++) {
        const struct size_point *low = &sizes->points[i - 1], *high = &sizes->points[i];
        sum += (high->percent - low->percent) * (low->bytes + high->bytes) / 2;
    }
    return fmax(sum / 100, 1);
}

int64_t sizes_quantile(const struct size_distribution *sizes, double share)
{
    double percent = 100 * share;
    size_t below = 0, above = sizes->count - 1;
    while (above - below > 1) {
        size_t middle = (below + above) / 2;
        if (sizes->points[middle].percent <= percent && sizes->points[middle].percent < 100)
            below = middle;
        else
            above = middle;
    }
    const struct size_point *low = &sizes->points[below], *high = &sizes->points[above];
    double bytes = high->bytes;
    if (percent < high->percent && low->percent < high->percent)
        bytes = low->bytes + (high->bytes - low->bytes) * (percent - low->percent) /
                                 (high->percent - low->percent);
    return (int64_t)fmin(fmax(bytes, 1), 0x1p60);
}

void sizes_free(struct size_distribution *sizes)
{
    free(sizes->points);
    *sizes = (struct size_distribution){ 0 };
}
