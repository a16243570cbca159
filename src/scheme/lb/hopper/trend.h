/* The least-squares line through an epoch's RTTs, by the times that their packets were sent. */
#ifndef SCHEME_LB_HOPPER_TREND_H
#define SCHEME_LB_HOPPER_TREND_H

#include "closwork/types.h"

/* Zero is empty. */
struct trend {
    cw_time origin; /* times count from the first, or their squares would lose the differences */
    double n, sum_x, sum_y, sum_xx, sum_xy;
};

static inline void trend_add(struct trend *trend, cw_time sent_at, cw_time rtt)
{
    if (trend->n == 0)
        trend->origin = sent_at;
    double x = (double)(sent_at - trend->origin), y = (double)rtt;
    trend->n += 1;
    trend->sum_x += x;
    trend->sum_y += y;
    trend->sum_xx += x * x;
    trend->sum_xy += x * y;
}

/* The RTT of a packet sent at `time`, or `fallback` if the samples define no line. */
static inline double trend_at(const struct trend *trend, cw_time time, cw_time fallback)
{
    double spread = trend->n * trend->sum_xx - trend->sum_x * trend->sum_x;
    if (spread <= 0)
        return (double)fallback;
    double slope = (trend->n * trend->sum_xy - trend->sum_x * trend->sum_y) / spread;
    double intercept = (trend->sum_y - slope * trend->sum_x) / trend->n;
    return intercept + slope * (double)(time - trend->origin);
}

#endif
