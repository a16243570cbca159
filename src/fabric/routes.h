/*
 * Shortest-path routes, by hop count. Hosts carry no transit traffic.
 *
 * Hosts on the same set of live switches are reached alike, so the table has an entry per switch
 * and such set, never per host, and entries share their next-hop groups.
 */
#ifndef FABRIC_ROUTES_H
#define FABRIC_ROUTES_H

#include "closwork/switch.h"
#include "fabric/topology.h"

/* Table entries below ROUTE_FIRST_GROUP. */
enum {
    ROUTE_NONE,
    ROUTE_LAST_HOP,
    ROUTE_FIRST_GROUP,
};

#define MAX_ROUTE_DISTANCE 65000
#define NO_DISTANCE UINT16_MAX /* in `distance`, where there is no route */
#define EMPTY_SET 0            /* of every switch, and of hosts with no live link to one */

struct route_group {
    uint32_t first; /* in `members` */
    uint32_t count;
};

struct route_target {
    uint32_t set;
    uint16_t last_port; /* the switch's port to this host, if it has one live link to switches */
    uint16_t n_links;   /* live links to switches */
};

struct routes {
    const struct topology *topology;
    bool *link_down; /* by link */
    uint32_t n_sets;
    struct route_target *targets; /* by node; meaningful for hosts */
    uint16_t *table;              /* by switch ordinal, then set: one of that switch's groups */
    uint16_t *distance;           /* likewise: links to the set's nearest switch */
    uint32_t *first_group;        /* by switch ordinal: where its entry 0 lies in `groups` */
    struct route_group *groups;   /* a switch's first two are empty */
    uint16_t *members;
    /* Each host's live links to switches, as (switch, port), sorted: from `first_link[host]` on. */
    uint32_t *first_link, *link_switch;
    uint16_t *link_port;
};

/* `link_down` may be NULL. The caller frees `routes`, also after a failure. */
bool routes_build(struct routes *routes, const struct topology *topology, const bool *link_down,
                  struct cw_error *err) CW_CHECKED;
void routes_free(struct routes *routes);

/* Where `table` and `distance` keep the entry of a switch, given as a node, for a set. */
static inline size_t routes_entry(const struct routes *routes, uint32_t node, uint32_t set)
{
    return (size_t)routes->topology->nodes[node].ordinal * routes->n_sets + set;
}

/* One switch's part of the table. */
struct switch_routes {
    const struct routes *routes;
    const struct route_target *targets;
    const uint16_t *table;
    const struct route_group *groups;
    const uint16_t *members;
    uint32_t node;
};

struct switch_routes routes_of_switch(const struct routes *routes, uint32_t node);
/* The ports of a switch that lead straight to a host with several links. */
struct cw_next_hops routes_last_hops(const struct routes *routes, uint32_t node, uint32_t host);

/* Empty if the host cannot be reached. */
static inline struct cw_next_hops routes_lookup(const struct switch_routes *own, uint32_t host)
{
    const struct route_target *target = &own->targets[host];
    uint16_t entry = own->table[target->set];
    if (entry != ROUTE_LAST_HOP)
        return (struct cw_next_hops){ own->members + own->groups[entry].first,
                                      own->groups[entry].count };
    if (target->n_links == 1)
        return (struct cw_next_hops){ &target->last_port, 1 };
    return routes_last_hops(own->routes, own->node, host);
}

/*
 * The ports of any node, a host too, on shortest paths to another host; rising. `ports` has room
 * for all of the node's. A cable between two hosts is a path between those two only.
 */
uint32_t routes_next_ports(const struct routes *routes, uint32_t node, uint32_t host,
                           uint16_t *ports);
/* Links on a shortest path between two different hosts; 0 if there is none. */
uint32_t routes_distance(const struct routes *routes, uint32_t src, uint32_t dst);
/* Fails, naming both, unless a flow can go from one host to the other. */
bool routes_check_pair(const struct routes *routes, uint32_t src, uint32_t dst,
                       struct cw_error *err) CW_CHECKED;
/* The same for every two of these hosts, without trying them all. */
bool routes_check_all_pairs(const struct routes *routes, const uint32_t *hosts, uint32_t n_hosts,
                            struct cw_error *err) CW_CHECKED;
/* The rates of a node's live links, summed. */
int64_t routes_live_rate(const struct routes *routes, uint32_t node);

#endif
