/*
 * What the schemes share in which the first switch, the source leaf, picks a packet's whole path.
 *
 * A path is a number whose digits, lowest first, choose among the next hops at each switch. It
 * travels in tag[0]: as picked in the high half, and its unread digits in the low half.
 */
#ifndef SCHEME_LB_LEAF_H
#define SCHEME_LB_LEAF_H

#include "base/hints.h"
#include "closwork/switch.h"

#define N_PATH_NUMBERS 65536

static inline bool comes_from_host(const struct cw_switch *sw, const struct cw_packet *packet)
{
    return sw->ports[packet->in_port].faces_host;
}

static inline bool leads_to_host(const struct cw_switch *sw, const struct cw_next_hops *hops)
{
    return sw->ports[hops->ports[0]].faces_host;
}

/* The size of one of a switch's tables. It is 0 in a switch without hosts. */
static inline uint32_t leaf_table_size(const struct cw_switch *sw, int64_t per_host)
{
    int64_t size = 0;
    for (uint32_t i = 0; i < sw->n_ports; i++)
        size += sw->ports[i].faces_host ? per_host : 0;
    return (uint32_t)size;
}

static inline uint64_t flow_key(uint32_t src, uint32_t dst, uint16_t sport, uint16_t dport,
                                uint8_t traffic_class)
{
    uint64_t rest = (uint64_t)traffic_class << 32 | (uint32_t)sport << 16 | dport;
    return cw_mix64(((uint64_t)src << 32 | dst) * UINT64_C(0x9e3779b97f4a7c15) + rest);
}

static inline uint64_t flow_key_of(const struct cw_packet *packet)
{
    return flow_key(packet->src, packet->dst, packet->sport, packet->dport, packet->traffic_class);
}

static inline uint32_t slot_of_key(uint64_t key, uint32_t n_slots)
{
    return (uint32_t)((key >> 32) * n_slots >> 32);
}

/* What a leaf knows of the way to another. Zero is nothing yet. */
struct route {
    cw_time delay;
    uint32_t n_paths;
    uint16_t n_hops;
    uint16_t n_spare; /* values left for the digits beyond a path's own, less one */
};

static inline void route_refresh(struct route *route, const struct cw_switch *sw, uint32_t host,
                                 const struct cw_next_hops *hops)
{
    if (LIKELY(route->n_hops == hops->count))
        return;
    struct cw_paths paths = cw_switch_paths(sw, host);
    *route = (struct route){ paths.delay, paths.count, (uint16_t)hops->count,
                             (uint16_t)(N_PATH_NUMBERS / paths.count - 1) };
}

/*
 * Paths are counted along one of them, so in an uneven fabric another may have more branches. The
 * flow's hash supplies the digits for those. `path` may be from before the route changed.
 */
static inline void path_write(struct cw_packet *packet, const struct route *route, uint32_t path,
                              uint64_t key)
{
    if (UNLIKELY(path >= route->n_paths))
        path %= route->n_paths;
    uint32_t spare = (uint16_t)key * (route->n_spare + 1U) >> 16;
    packet->tag[0] = path << 16 | (path + route->n_paths * spare);
}

static inline uint16_t path_of(const struct cw_packet *packet)
{
    return (uint16_t)(packet->tag[0] >> 16);
}

/* Reads one digit, and returns its port. */
static inline uint16_t path_follow(struct cw_packet *packet, const struct cw_next_hops *hops)
{
    if (hops->count == 1)
        return hops->ports[0];
    uint32_t digits = packet->tag[0] & 0xffff;
    packet->tag[0] += digits / hops->count - digits;
    return hops->ports[digits % hops->count];
}

static inline bool require_one_leaf_per_host(const char *scheme, const struct cw_network *network,
                                             struct cw_error *err)
{
    return !network->multi_homed ||
           cw_fail(err,
                   "%s works between pairs of leaves, so each host must be on one switch, and here "
                   "some are on several; use --lb letflow, drill, rps or adaptive",
                   scheme);
}

/* Replaces CW_AUTO by a multiple of the longest round trip. */
static inline void derive_time(cw_time *time, double round_trips, const struct cw_network *network)
{
    if (*time == CW_AUTO)
        *time = (cw_time)cw_max(
            CW_NS, (cw_time)(round_trips * (double)cw_min(network->base_rtt, CW_SECOND)));
}

#endif
