#include "fabric/tiers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

bool tiers_find(struct tiers *tiers, const struct topology *topology, struct cw_error *err)
{
    *tiers =
        (struct tiers){ .of_node = array_aligned(topology->n_nodes, sizeof *tiers->of_node),
                        .nodes = array_aligned(topology->n_nodes, sizeof *tiers->nodes),
                        .first = array_aligned(topology->n_switches + 2U, sizeof *tiers->first) };
    if (!tiers->of_node || !tiers->nodes || !tiers->first)
        return fail_no_memory(err);
    for (uint32_t i = 0; i < topology->n_switches; i++)
        tiers->of_node[topology->switches[i]] = NO_TIER;
    uint32_t end = tiers->first[1] = topology->n_hosts;
    memcpy(tiers->nodes, topology->hosts, end * sizeof *tiers->nodes);
    for (uint32_t i = 0; i < end; i++) {
        uint32_t node = tiers->nodes[i];
        for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
            uint32_t peer = topology_port(topology, node, port)->peer;
            if (tiers->of_node[peer] != NO_TIER)
                continue;
            tiers->count = tiers->of_node[peer] = tiers->of_node[node] + 1;
            tiers->nodes[end++] = peer;
            tiers->first[tiers->count + 1] = end;
        }
    }
    return true;
}

void tiers_free(struct tiers *tiers)
{
    free(tiers->of_node);
    free(tiers->nodes);
    free(tiers->first);
    *tiers = (struct tiers){ 0 };
}

struct mark {
    uint32_t tier;   /* 0 for hosts, and for switches not yet reached */
    uint32_t parent; /* towards the root of the switches joined so far */
};

struct climb {
    const struct topology *topology;
    struct mark *marks; /* by node */
    uint32_t *queue, n_queued;
    double capacity; /* of the uplinks of the tier in hand */
    bool needed;     /* whether they join what the tiers below left apart */
};

static uint32_t root_of(struct mark *marks, uint32_t node)
{
    while (marks[node].parent != node)
        node = marks[node].parent = marks[marks[node].parent].parent;
    return node;
}

static void climb_from(struct climb *climb, uint32_t node)
{
    const struct topology *topology = climb->topology;
    struct mark *marks = climb->marks;
    uint32_t tier = marks[node].tier;
    for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
        const struct link_end *end = topology_port(topology, node, port);
        struct mark *peer = &marks[end->peer];
        if (!topology->nodes[end->peer].is_switch || (peer->tier && peer->tier < tier))
            continue;
        climb->capacity += (double)topology->links[end->link].rate;
        if (!peer->tier) {
            *peer = (struct mark){ tier + 1, tier ? node : end->peer };
            climb->queue[climb->n_queued++] = end->peer;
        } else if (tier) {
            uint32_t own_root = root_of(marks, node), peer_root = root_of(marks, end->peer);
            marks[peer_root].parent = own_root;
            climb->needed |= own_root != peer_root;
        }
    }
}

static double narrowest_ratio(struct climb *climb)
{
    for (uint32_t i = 0; i < climb->topology->n_hosts; i++)
        climb_from(climb, climb->topology->hosts[i]);
    double host_capacity = climb->capacity, ratio = 1;
    for (uint32_t next = 0; next < climb->n_queued;) {
        climb->capacity = 0;
        climb->needed = false;
        for (uint32_t end = climb->n_queued; next < end; next++)
            climb_from(climb, climb->queue[next]);
        if (climb->needed)
            ratio = fmax(ratio, host_capacity / climb->capacity);
    }
    return ratio;
}

bool tiers_oversubscription(const struct topology *topology, double *ratio, struct cw_error *err)
{
    struct climb climb = { .topology = topology,
                           .marks = array_aligned(topology->n_nodes, sizeof *climb.marks),
                           .queue = array_aligned(topology->n_switches, sizeof *climb.queue) };
    bool ok = climb.marks && climb.queue;
    if (ok)
        *ratio = narrowest_ratio(&climb);
    free(climb.marks);
    free(climb.queue);
    return ok || fail_no_memory(err);
}
