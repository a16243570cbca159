/* What RHCC and hostCC share: averaged signals, and the levels of the CPU's throttle. */
#ifndef SCHEME_HOST_THROTTLE_H
#define SCHEME_HOST_THROTTLE_H

#include "closwork/host.h"

#define TOP_LEVEL 4
/* Thresholds are given for these, and scale with the host's. */
#define REFERENCE_CREDIT_LINES 92
#define REFERENCE_HOST_RATE 100e9

struct throttle {
    double occupancy, rate; /* moving averages */
    int level;
};

/* The first counters of both. */
enum {
    THROTTLES,
    RELEASES,
    PEAK_LEVEL,
    PEAK_OCCUPANCY,
    N_THROTTLE_COUNTERS,
};

/* clang-format off */
#define THROTTLE_COUNTERS \
    [THROTTLES] = { "throttles", CW_COUNTER_SUM, "times that a CPU was throttled by one level" }, \
    [RELEASES] = { "releases", CW_COUNTER_SUM, "times that one got a level back" }, \
    [PEAK_LEVEL] = { "peak_level", CW_COUNTER_PEAK, "the highest level, of 4" }, \
    [PEAK_OCCUPANCY] = { "peak_occupancy", CW_COUNTER_PEAK, "the highest averaged occupancy, in lines" }
/* clang-format on */

static inline void throttle_sample(struct throttle *throttle, const struct cw_self *self,
                                   const struct cw_host *host, double occupancy_gain,
                                   double rate_gain)
{
    throttle->occupancy += occupancy_gain * (host->occupancy - throttle->occupancy);
    throttle->rate += rate_gain * (host->drain_rate - throttle->rate);
    self->counters[PEAK_OCCUPANCY] =
        cw_max(self->counters[PEAK_OCCUPANCY], (int64_t)(throttle->occupancy + 0.5));
}

/* Each level takes a fifth of the CPU's memory traffic. */
static inline void throttle_step(struct throttle *throttle, const struct cw_self *self,
                                 struct cw_host *host, int step)
{
    throttle->level += step;
    host->cpu_share = (TOP_LEVEL + 1.0 - throttle->level) / (TOP_LEVEL + 1);
    self->counters[step > 0 ? THROTTLES : RELEASES]++;
    self->counters[PEAK_LEVEL] = cw_max(self->counters[PEAK_LEVEL], throttle->level);
}

static inline void derive_lines(double *threshold, double usual, const struct cw_network *network)
{
    if (*threshold == CW_AUTO)
        *threshold =
            usual * (double)network->host_credits / (REFERENCE_CREDIT_LINES * CW_LINE_BYTES);
}

#endif
