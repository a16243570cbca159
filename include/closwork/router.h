/*
 * A load balancer's routing agent: a program in each switch that weights its next hops.
 *
 * It is told its own ports' counters, its own routes and what its neighbours advertise. A
 * destination is a subnet: the hosts on one switch, or on one set of switches. The switch turns
 * the weights into resilient buckets, which cw_switch_hashed_port() looks up.
 */
#ifndef CLOSWORK_ROUTER_H
#define CLOSWORK_ROUTER_H

#include "closwork/switch.h"

CW_BEGIN_DECLS

struct cw_router_timing {
    cw_time sample;       /* between readings of the counters */
    cw_time period;       /* between advertisements; the weights are updated one sample later */
    cw_time processing;   /* what an advertisement takes beyond its link's delay */
    cw_time capture;      /* a packet that waits longer is captured; CW_NEVER for none */
    bool sees_slowdowns;  /* a slowed link reports its lower rate, even if the fault is silent */
    bool updates_on_news; /* the weights are also updated whenever advertisements come */
};

struct cw_router_port {
    uint32_t neighbour; /* any number that parallel cables share */
    bool faces_host;
};

struct cw_router {
    const struct cw_router_port *ports; /* valid during the call */
    uint32_t n_ports, n_destinations;
};

/* One port's output since its last sample. */
struct cw_port_sample {
    int64_t rate;           /* as the port reports it; 0 if its link is down */
    double utilisation;     /* of that rate, 0 to 1 */
    double queue_share;     /* the mean queue over its limit, 0 to 1 */
    cw_time captured_delay; /* the mean of the packets captured; 0 if there were none */
};

/* The way to one destination by one port. */
struct cw_weighted_path {
    float quality;   /* GB/s, as of the last update */
    uint16_t weight; /* 0 unless it is a next hop in use */
    bool removed;    /* it is a next hop, but left out as abnormal */
};

/* ---- In on_packet(), with its `hops` ---- */

/* By port, or NULL if these next hops have none. */
const uint16_t *cw_switch_weights(const struct cw_switch *sw, uint32_t host,
                                  const struct cw_next_hops *hops);

#define CW_STAMP_TAG 2

static inline uint32_t cw_arrival_stamp(cw_time now)
{
    return (uint32_t)(now / CW_NS);
}

/* A scheme that captures packets must call this for each: it puts the time in a tag of data. */
static inline void cw_stamp_arrival(struct cw_packet *packet, cw_time now)
{
    if (packet->kind == CW_PACKET_DATA)
        packet->tag[CW_STAMP_TAG] = cw_arrival_stamp(now);
}

CW_END_DECLS

#endif
