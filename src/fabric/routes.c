#include "fabric/routes.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "fabric/route_table.h"

/* Counts each host's links and, once there is room, stores them. This order leaves them sorted. */
static void visit_host_links(struct routes *routes)
{
    const struct topology *topology = routes->topology;
    for (uint32_t i = 0; i < topology->n_switches; i++) {
        uint32_t node = topology->switches[i];
        for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
            const struct link_end *end = topology_port(topology, node, port);
            if (topology->nodes[end->peer].is_switch || routes->link_down[end->link])
                continue;
            struct route_target *target = &routes->targets[end->peer];
            uint32_t place = routes->first_link[end->peer] + target->n_links++;
            if (routes->link_switch) {
                routes->link_switch[place] = node;
                routes->link_port[place] = target->last_port = (uint16_t)port;
            }
        }
    }
}

static bool list_host_links(struct routes *routes)
{
    uint32_t n_nodes = routes->topology->n_nodes;
    visit_host_links(routes);
    for (uint32_t node = 0; node < n_nodes; node++) {
        routes->first_link[node + 1] = routes->first_link[node] + routes->targets[node].n_links;
        routes->targets[node].n_links = 0;
    }
    routes->link_switch = array_aligned(routes->first_link[n_nodes], sizeof *routes->link_switch);
    routes->link_port = array_aligned(routes->first_link[n_nodes], sizeof *routes->link_port);
    if (!routes->link_switch || !routes->link_port)
        return false;
    visit_host_links(routes);
    return true;
}

static bool assign_sets(struct routes *routes, struct intern_pool *sets)
{
    uint32_t switches[MAX_PORTS] = { 0 };
    if (intern_add(sets, switches, 0) != EMPTY_SET)
        return false;
    for (uint32_t i = 0; i < routes->topology->n_hosts; i++) {
        uint32_t host = routes->topology->hosts[i], count = 0;
        for (uint32_t j = routes->first_link[host]; j < routes->first_link[host + 1]; j++)
            if (!count || switches[count - 1] != routes->link_switch[j])
                switches[count++] = routes->link_switch[j];
        routes->targets[host].set = intern_add(sets, switches, count * sizeof *switches);
        if (routes->targets[host].set == NOT_INTERNED)
            return false;
    }
    routes->n_sets = sets->count;
    return true;
}

bool routes_build(struct routes *routes, const struct topology *topology, const bool *link_down,
                  struct cw_error *err)
{
    *routes = (struct routes){
        .topology = topology,
        .link_down = array_aligned(topology->n_links, sizeof *routes->link_down),
        .targets = array_aligned(topology->n_nodes, sizeof *routes->targets),
        .first_link = array_aligned(topology->n_nodes + 1, sizeof *routes->first_link),
    };
    if (!routes->link_down || !routes->targets || !routes->first_link)
        return fail_no_memory(err);
    if (link_down)
        memcpy(routes->link_down, link_down, topology->n_links * sizeof *link_down);

    struct intern_pool sets = { 0 };
    bool ok = list_host_links(routes) && assign_sets(routes, &sets)
                  ? route_table_fill(routes, &sets, err)
                  : fail_no_memory(err);
    intern_free(&sets);
    return ok;
}

void routes_free(struct routes *routes)
{
    free(routes->link_down);
    free(routes->targets);
    free(routes->table);
    free(routes->distance);
    free(routes->first_group);
    free(routes->groups);
    free(routes->members);
    free(routes->first_link);
    free(routes->link_switch);
    free(routes->link_port);
    *routes = (struct routes){ 0 };
}

struct switch_routes routes_of_switch(const struct routes *routes, uint32_t node)
{
    return (struct switch_routes){
        .routes = routes,
        .targets = routes->targets,
        .table = routes->table + routes_entry(routes, node, 0),
        .groups = routes->groups + routes->first_group[routes->topology->nodes[node].ordinal],
        .members = routes->members,
        .node = node,
    };
}

struct cw_next_hops routes_last_hops(const struct routes *routes, uint32_t node, uint32_t host)
{
    uint32_t first = routes->first_link[host], end = routes->first_link[host + 1], count = 0;
    while (first < end && routes->link_switch[first] != node)
        first++;
    while (first + count < end && routes->link_switch[first + count] == node)
        count++;
    return (struct cw_next_hops){ routes->link_port + first, count };
}

/* Links to `dst` for a host that sends by this port; UINT32_MAX if it leads nowhere. */
static uint32_t distance_by(const struct routes *routes, uint32_t src, uint32_t port, uint32_t dst)
{
    const struct link_end *end = topology_port(routes->topology, src, port);
    if (routes->link_down[end->link])
        return UINT32_MAX;
    if (!routes->topology->nodes[end->peer].is_switch)
        return end->peer == dst ? 1 : UINT32_MAX;
    uint16_t between = routes->distance[routes_entry(routes, end->peer, routes->targets[dst].set)];
    return between == NO_DISTANCE ? UINT32_MAX : between + 2U;
}

uint32_t routes_distance(const struct routes *routes, uint32_t src, uint32_t dst)
{
    int64_t least = UINT32_MAX;
    for (uint32_t port = 0; port < routes->topology->nodes[src].n_ports; port++)
        least = cw_min(least, distance_by(routes, src, port, dst));
    return least == UINT32_MAX ? 0 : (uint32_t)least;
}

uint32_t routes_next_ports(const struct routes *routes, uint32_t node, uint32_t host,
                           uint16_t *ports)
{
    if (routes->topology->nodes[node].is_switch) {
        struct switch_routes own = routes_of_switch(routes, node);
        struct cw_next_hops hops = routes_lookup(&own, host);
        for (uint32_t i = 0; i < hops.count; i++)
            ports[i] = hops.ports[i];
        return hops.count;
    }
    uint32_t least = node == host ? 0 : routes_distance(routes, node, host), count = 0;
    for (uint32_t port = 0; port < routes->topology->nodes[node].n_ports; port++)
        if (distance_by(routes, node, port, host) == least)
            ports[count++] = (uint16_t)port;
    return count;
}

bool routes_check_pair(const struct routes *routes, uint32_t src, uint32_t dst,
                       struct cw_error *err)
{
    if (src != dst && routes_distance(routes, src, dst))
        return true;
    struct short_text src_scratch, dst_scratch;
    const char *from = topology_name(routes->topology, src, &src_scratch);
    if (src == dst)
        return cw_fail(err, "host %.60s cannot send to itself; choose two different hosts", from);
    return cw_fail(err, "host %.60s cannot reach host %.60s; link their switches to each other",
                   from, topology_name(routes->topology, dst, &dst_scratch));
}

static bool reaches_all(const struct routes *routes, uint32_t node, const uint32_t *hosts,
                        uint32_t n_hosts)
{
    const uint16_t *distances = routes->distance + routes_entry(routes, node, 0);
    for (uint32_t i = 0; i < n_hosts; i++)
        if (distances[routes->targets[hosts[i]].set] == NO_DISTANCE)
            return false;
    return true;
}

static bool check_from(const struct routes *routes, uint32_t src, const uint32_t *hosts,
                       uint32_t n_hosts, struct cw_error *err)
{
    for (uint32_t i = 0; i < n_hosts; i++)
        if (hosts[i] != src && !routes_check_pair(routes, src, hosts[i], err))
            return false;
    return true;
}

bool routes_check_all_pairs(const struct routes *routes, const uint32_t *hosts, uint32_t n_hosts,
                            struct cw_error *err)
{
    if (n_hosts < 2)
        return true;
    for (uint32_t i = routes->first_link[hosts[0]]; i < routes->first_link[hosts[0] + 1]; i++)
        if (reaches_all(routes, routes->link_switch[i], hosts, n_hosts))
            return true;

    /* The switches fall into parts. A host that is linked only to switches answers for its set. */
    bool *answered = array_aligned(routes->n_sets, sizeof *answered);
    if (!answered)
        return fail_no_memory(err);
    bool ok = true;
    for (uint32_t i = 0; ok && i < n_hosts; i++) {
        const struct route_target *target = &routes->targets[hosts[i]];
        ok = answered[target->set] || check_from(routes, hosts[i], hosts, n_hosts, err);
        answered[target->set] |= target->n_links == routes->topology->nodes[hosts[i]].n_ports;
    }
    free(answered);
    return ok;
}

int64_t routes_live_rate(const struct routes *routes, uint32_t node)
{
    int64_t rate = 0;
    for (uint32_t port = 0; port < routes->topology->nodes[node].n_ports; port++) {
        uint32_t link = topology_port(routes->topology, node, port)->link;
        if (!routes->link_down[link])
            rate += routes->topology->links[link].rate;
    }
    return rate;
}
