/* Default retransmission timeouts, in base round trips. The times are those at 8.3 us. */
#ifndef SCHEME_RECOVERY_TIMEOUTS_H
#define SCHEME_RECOVERY_TIMEOUTS_H

#include "closwork/scheme.h"

enum {
    SHORT_TIMEOUT_RTTS = 12,     /* 100 us */
    LOSSY_TIMEOUT_RTTS = 38,     /* 320 us: about the longest queue that a switch allows */
    LOSSLESS_TIMEOUT_RTTS = 480, /* 4 ms: a pause must not pass for a loss */
};

static inline cw_time round_trips(const struct cw_network *network, int count)
{
    return cw_max(cw_min(network->base_rtt, 1000 * CW_SECOND) * count, CW_NS);
}

static inline cw_time default_timeout(const struct cw_network *network, int rtts_if_lossy)
{
    return round_trips(network, network->lossless ? LOSSLESS_TIMEOUT_RTTS : rtts_if_lossy);
}

#endif
