/* What the congestion controls that set a rate have in common. */
#ifndef SCHEME_CC_RATE_H
#define SCHEME_CC_RATE_H

#include "closwork/scheme.h"

#define RATE_WINDOW_CHOICES "none|bdp|scaled"

enum rate_window {
    RATE_WINDOW_NONE,
    RATE_WINDOW_BDP,
    RATE_WINDOW_SCALED,
};

/* Gives a rate that is CW_AUTO its share of the line rate. */
static inline void derive_rate(int64_t *rate, const struct cw_network *network, double share)
{
    if (*rate == CW_AUTO)
        *rate = cw_max((int64_t)((double)network->line_rate * share + 0.5), 1);
}

static inline void derive_time(cw_time *time, const struct cw_network *network, double round_trips)
{
    if (*time == CW_AUTO)
        *time = cw_max((cw_time)((double)network->base_rtt * round_trips), 1);
}

/* The line rate wins over `least`. */
static inline void set_rate(struct cw_qp *qp, double rate, int64_t least)
{
    qp->rate = rate < (double)qp->line_rate ? (int64_t)rate : qp->line_rate;
    qp->rate = cw_min(cw_max(qp->rate, least), qp->line_rate);
}

/* `bdp_per_rate` is the network's BDP over its line rate. */
static inline void fit_window(struct cw_qp *qp, enum rate_window kind, double bdp_per_rate)
{
    int64_t rate = kind == RATE_WINDOW_SCALED ? qp->rate : qp->line_rate;
    if (kind != RATE_WINDOW_NONE)
        qp->window = (int64_t)(bdp_per_rate * (double)rate + 0.5);
}

#endif
