/* A window that counts packets and may be a fraction of one. */
#ifndef SCHEME_CC_CWND_H
#define SCHEME_CC_CWND_H

#include "closwork/scheme.h"

struct cwnd_limits {
    double min, max;
    int64_t payload, packet_bytes;
};

/* The full packets that keep the longest path busy. */
static inline double bdp_in_packets(const struct cw_network *network)
{
    int64_t bytes = network->payload + network->header;
    int64_t packets = (network->bdp + bytes - 1) / bytes;
    return (double)cw_max(packets, 1);
}

static inline bool cwnd_configure(struct cwnd_limits *limits, const char *owner,
                                  const struct cw_network *network, struct cw_error *err)
{
    limits->payload = network->payload;
    limits->packet_bytes = network->payload + network->header;
    return limits->min <= limits->max ||
           cw_fail(err, "%s.min_cwnd (%g) is above %s.max_cwnd (%g); lower it", owner, limits->min,
                   owner, limits->max);
}

static inline double cwnd_within(const struct cwnd_limits *limits, double cwnd)
{
    return cwnd < limits->min ? limits->min : cwnd > limits->max ? limits->max : cwnd;
}

/* Returns `cwnd` within its limits. Below one packet, the pacer sends one every `rtt` / cwnd. */
static inline double cwnd_apply(struct cw_qp *qp, const struct cwnd_limits *limits, double cwnd,
                                cw_time rtt)
{
    cwnd = cwnd_within(limits, cwnd);
    qp->window = cw_max((int64_t)cwnd, 1) * limits->payload;
    qp->rate = qp->line_rate;
    if (cwnd < 1) {
        double bits = 8 * cwnd * (double)limits->packet_bytes;
        int64_t rate = (int64_t)(bits * (double)CW_SECOND / (double)cw_max(rtt, 1));
        qp->rate = cw_min(cw_max(rate, 1), qp->line_rate);
    }
    return cwnd;
}

#endif
