#include "sim/causes.h"

/* One queue is short beside another that is this many times as long. */
#define CONTRAST 4
/* A link with more than this waiting is full, however much longer another queue is. */
#define ROOMY_PACKETS 3
/* Pauses that lead further than this go round in a circle. */
#define LONGEST_CHAIN 32

static uint32_t opposite_of(const struct topology *topology, uint32_t port)
{
    const struct link_end *end = &topology->ports[port];
    return topology->nodes[end->peer].first_port + end->peer_port;
}

/* PFC switches on and off, so a pause counts for as long as the queue would take to drain. */
static bool is_held_back(const struct port *port, cw_time now)
{
    double drain = (double)port->queued * (double)port->byte_time / (1 << WIRE_FRACTION_BITS);
    return port->paused_until && (double)(now - port->paused_until) < drain;
}

static uint32_t longest_queue_of(const struct model *model, uint32_t node)
{
    const struct node *facts = &model->topology->nodes[node];
    uint32_t longest = facts->first_port;
    for (uint32_t port = longest; port < facts->first_port + facts->n_ports; port++)
        if (model->ports[port].queued > model->ports[longest].queued)
            longest = port;
    return longest;
}

/* NULL if the port is empty. */
static const struct cw_packet *first_packet(const struct model *model, const struct port *port)
{
    for (unsigned i = 0; i < model->n_classes; i++)
        if (port->classes[i].packets.head)
            return &port->classes[i].packets.head->packet;
    return NULL;
}

static struct culprit culprit_at(const struct model *model, uint32_t port, cw_time now)
{
    return (struct culprit){ .time = now, .port = port, .queue = model->ports[port].queued };
}

/* Another path would only bring the packet sooner to a queue at its receiver. */
static bool find_full_last_hop(const struct model *model, uint32_t host, cw_time now,
                               struct culprit *root)
{
    const struct node *facts = &model->topology->nodes[host];
    for (uint32_t port = facts->first_port; port < facts->first_port + facts->n_ports; port++) {
        uint32_t last_hop = opposite_of(model->topology, port);
        const struct port *last = &model->ports[last_hop];
        if (last->queued * CONTRAST >= root->queue && !is_held_back(last, now)) {
            *root = culprit_at(model, last_hop, now);
            return true;
        }
    }
    return false;
}

/*
 * Of the links between a switch and its next hops to a host: those that leave it, or enter it.
 * One short queue among many is chance, so it takes a third of them.
 */
static bool siblings_have_room(const struct model *model, uint32_t node, uint32_t host,
                               bool entering, struct culprit *root)
{
    if (!model_is_switch(model, node)) /* probes can queue in a NIC */
        return false;
    struct cw_next_hops hops = routes_lookup(&model_switch(model, node)->routes, host);
    root->n_links = hops.count;
    root->n_with_room = 0;
    for (uint32_t i = 0; i < hops.count; i++) {
        uint32_t port = model->topology->nodes[node].first_port + hops.ports[i];
        const struct port *sibling =
            &model->ports[entering ? opposite_of(model->topology, port) : port];
        root->n_with_room += sibling->queued <= ROOMY_PACKETS * model->config.wire.payload &&
                             !is_held_back(sibling, root->time);
    }
    return root->n_with_room && 3 * root->n_with_room >= hops.count;
}

enum queue_cause cause_of_queue(const struct model *model, uint32_t port, cw_time now,
                                struct culprit *root)
{
    const struct topology *topology = model->topology;
    *root = culprit_at(model, port, now);
    for (int chain = 0; is_held_back(&model->ports[port], now); chain++) {
        uint32_t peer = topology->ports[port].peer;
        if (!model_is_switch(model, peer) || chain == LONGEST_CHAIN)
            return CAUSE_BLOCKED;
        uint32_t next = longest_queue_of(model, peer);
        if (!model->ports[next].queued)
            break;
        port = next;
    }
    *root = culprit_at(model, port, now);

    uint32_t peer = topology->ports[port].peer;
    if (!model_is_switch(model, peer))
        return CAUSE_INCAST;
    const struct cw_packet *packet = first_packet(model, &model->ports[port]);
    if (!packet || model_is_switch(model, packet->src) || model_is_switch(model, packet->dst))
        return CAUSE_OVERLOAD;
    if (find_full_last_hop(model, packet->dst, now, root))
        return CAUSE_INCAST;
    /* On the way down a switch has one next hop, but the next switch has several ways in. */
    return siblings_have_room(model, topology_owner(topology, port), packet->dst, false, root) ||
                   siblings_have_room(model, peer, packet->src, true, root)
               ? CAUSE_IMBALANCE
               : CAUSE_OVERLOAD;
}
