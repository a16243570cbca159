/*
 * Every tier is shared out evenly, since the load on one tier against another is not known
 * beforehand. Hosts go in runs, rack by rack. Each switch then joins the thread that has most of
 * its links, as far as that thread has room in the tier; so racks and pods stay whole.
 */
#include "sim/engine/partition.h"

#include <stdlib.h>
#include <string.h>

#define NO_OWNER UINT16_MAX

struct division {
    const struct topology *topology;
    struct partition *partition;
    uint32_t *order; /* the nodes, tier by tier */
    uint32_t n_ordered;
    bool *is_ordered;
};

static uint32_t find_leader(uint32_t *leaders, uint32_t node)
{
    while (leaders[node] != node)
        node = leaders[node] = leaders[leaders[node]];
    return node;
}

static uint32_t form_groups(uint32_t *leaders, const struct model *model)
{
    const struct topology *topology = model->topology;
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        leaders[node] = node;
    for (uint32_t port = 0; port < 2 * topology->n_links; port++) {
        if (!model->ports[port].short_link)
            continue;
        const struct link *link = &topology->links[topology->ports[port].link];
        uint32_t a = find_leader(leaders, link->a), b = find_leader(leaders, link->b);
        leaders[a > b ? a : b] = a > b ? b : a;
    }
    uint32_t n_groups = 0;
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        n_groups += (leaders[node] = find_leader(leaders, node)) == node;
    return n_groups;
}

static void append(struct division *division, uint32_t node)
{
    if (!division->is_ordered[node])
        division->order[division->n_ordered++] = node;
    division->is_ordered[node] = true;
}

static void append_neighbours(struct division *division, uint32_t node, bool switches)
{
    const struct topology *topology = division->topology;
    for (uint32_t i = 0; i < topology->nodes[node].n_ports; i++) {
        uint32_t peer = topology_port(topology, node, i)->peer;
        if (topology->nodes[peer].is_switch == switches)
            append(division, peer);
    }
}

static uint16_t *owner_of(const struct division *division, uint32_t node)
{
    return &division->partition->owners[division->partition->leaders[node]];
}

static void share_hosts(struct division *division)
{
    const struct topology *topology = division->topology;
    for (uint32_t i = 0; i < topology->n_switches; i++)
        append_neighbours(division, topology->switches[i], false);
    for (uint32_t i = 0; i < topology->n_hosts; i++)
        append(division, topology->hosts[i]);
    for (uint64_t i = 0; i < division->n_ordered; i++) {
        uint16_t *owner = owner_of(division, division->order[i]);
        if (*owner == NO_OWNER)
            *owner = (uint16_t)(i * division->partition->n_parts / division->n_ordered);
    }
}

static uint16_t best_owner(const struct division *division, uint32_t node, const uint64_t *load,
                           uint64_t share)
{
    const struct topology *topology = division->topology;
    uint32_t links[MAX_THREADS], n_ports = topology->nodes[node].n_ports;
    memset(links, 0, sizeof links);
    for (uint32_t i = 0; i < n_ports; i++) {
        uint16_t owner = *owner_of(division, topology_port(topology, node, i)->peer);
        if (owner != NO_OWNER)
            links[owner]++;
    }
    uint16_t best = 0;
    for (unsigned part = 0; part < division->partition->n_parts; part++) {
        if (load[part] + n_ports / 2 > share)
            links[part] = 0;
        if (links[part] > links[best] || (links[part] == links[best] && load[part] < load[best]))
            best = (uint16_t)part;
    }
    return best;
}

static void share_tier(struct division *division, uint32_t from, uint32_t to)
{
    const struct node *nodes = division->topology->nodes;
    uint64_t total = 0, load[MAX_THREADS] = { 0 };
    for (uint32_t i = from; i < to; i++)
        total += nodes[division->order[i]].n_ports;
    for (uint32_t i = from; i < to; i++) {
        uint32_t node = division->order[i];
        uint16_t *owner = owner_of(division, node);
        if (*owner == NO_OWNER)
            *owner = best_owner(division, node, load, total / division->partition->n_parts);
        load[*owner] += nodes[node].n_ports;
    }
}

static void divide(struct division *division)
{
    const struct topology *topology = division->topology;
    uint16_t *owners = division->partition->owners;
    memset(owners, 0xff, topology->n_nodes * sizeof *owners);
    share_hosts(division);
    for (uint32_t from = 0, to; from < (to = division->n_ordered); from = to) {
        for (uint32_t i = from; i < to; i++)
            append_neighbours(division, division->order[i], true);
        share_tier(division, to, division->n_ordered);
    }
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        uint16_t owner = *owner_of(division, node);
        owners[node] = owner == NO_OWNER ? 0 : owner;
    }
}

bool partition_make(struct partition *partition, const struct model *model, unsigned n_parts)
{
    uint32_t n_nodes = model->topology->n_nodes;
    *partition = (struct partition){ .owners = calloc(n_nodes, sizeof *partition->owners),
                                     .leaders = calloc(n_nodes, sizeof *partition->leaders) };
    struct division division = { .topology = model->topology,
                                 .partition = partition,
                                 .order = calloc(n_nodes, sizeof *division.order),
                                 .is_ordered = calloc(n_nodes, sizeof *division.is_ordered) };
    bool ok = partition->owners && partition->leaders && division.order && division.is_ordered;
    if (ok) {
        partition->n_parts = (unsigned)cw_min(n_parts, form_groups(partition->leaders, model));
        if (partition->n_parts > 1)
            divide(&division);
    }
    free(division.order);
    free(division.is_ordered);
    return ok;
}

void partition_free(struct partition *partition)
{
    free(partition->owners);
    free(partition->leaders);
}
