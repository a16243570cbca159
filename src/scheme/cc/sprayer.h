/* What Mercury, STrack and MP-RDMA share: a window in packets, and a run of source ports. */
#ifndef SCHEME_CC_SPRAYER_H
#define SCHEME_CC_SPRAYER_H

#include "closwork/scheme.h"

#define SPRAYER_TRAITS (CW_NEEDS_ECN | CW_NEEDS_ANY_ORDER | CW_SPREADS | CW_SETS_WINDOW)
#define SPRAYER_MARKING                                                                            \
    {                                                                                              \
        .kmin = 0.25, .kmax = 0.75, .pmax = 1                                                      \
    }
#define SPRAYER_MAX_PATHS 256
#define SPRAYER_MIN_WINDOW 0.1

struct sprayer_config {
    double max_window; /* in bandwidth-delay products */
    struct cw_network network;
};

#define SPRAYER_MAX_WINDOW_PARAM(config_type)                                                      \
    {                                                                                              \
        "max_window", CW_PARAM_REAL,                                                               \
            .offset = offsetof(config_type, sprayer.max_window), .preset = "1.5", .min = "0.01",   \
            .max = "4", .help = "largest window, in bandwidth-delay products; it starts at one"    \
    }

struct sprayer_window {
    double packets, most;
};

/* Of this connection, in packets. It follows nic.bdp, which is that of the longest path. */
static inline double sprayer_bdp(const struct sprayer_config *config, const struct cw_qp *qp)
{
    const struct cw_network *network = &config->network;
    return (double)network->bdp / (double)(network->payload + network->header) *
           ((double)qp->base_rtt / (double)network->base_rtt) *
           ((double)qp->line_rate / (double)network->line_rate);
}

static inline double sprayer_clamp(double value, double least, double most)
{
    return value < least ? least : value > most ? most : value;
}

static inline struct sprayer_window sprayer_first_window(const struct sprayer_config *config,
                                                         const struct cw_qp *qp)
{
    double bdp = sprayer_bdp(config, qp), most = config->max_window * bdp;
    most = most < 1 ? 1 : most;
    return (struct sprayer_window){ sprayer_clamp(bdp, 1, most), most };
}

/* Below one packet, one goes every `rtt` / window. */
static inline void sprayer_apply(const struct sprayer_config *config, struct sprayer_window *window,
                                 struct cw_qp *qp, cw_time rtt)
{
    double packets = sprayer_clamp(window->packets, SPRAYER_MIN_WINDOW, window->most);
    window->packets = packets;
    qp->window = cw_max((int64_t)(packets * (double)config->network.payload + 0.5), 1);
    qp->hold_until = packets < 1 ? qp->last_send + (cw_time)((double)rtt / packets) : 0;
}

static inline cw_time sprayer_queueing(const struct cw_qp *qp, const struct cw_ack *ack)
{
    return cw_max(ack->rtt - qp->base_rtt, 0);
}

/* The first of `count` consecutive ports. */
static inline uint16_t sprayer_first_port(struct cw_qp *qp, int64_t count)
{
    return (uint16_t)(CW_FIRST_PORT +
                      cw_random_below(&qp->random, (uint32_t)(CW_N_PORTS - count + 1)));
}

#endif
