#include "sim/record/causes.h"

#include <stdlib.h>

/* One queue is short beside another that is this many times as long. */
#define CONTRAST 4
/* A link with more than this waiting is full, however much longer another queue is. */
#define ROOMY_PACKETS 3
/* Pauses that lead further than this go round in a circle. */
#define LONGEST_CHAIN 32

/* PFC switches on and off, so a pause counts for as long as the queue would take to drain. */
static bool is_held_back(const struct port *port, cw_time now)
{
    double drain = (double)port->queued * (double)port->byte_time / (1 << WIRE_FRACTION_BITS);
    return port->paused_until && (double)(now - port->paused_until) < drain;
}

static struct busy_port read_port(const struct snapshot *snapshot, uint32_t index)
{
    const struct model *model = snapshot->model;
    const struct port *port = &model->ports[index];
    return (struct busy_port){ .queued = port->queued,
                               .index = index,
                               .rank = model->rank,
                               .is_held_back = is_held_back(port, snapshot->now) };
}

/* Apart, since it reads memory that the rest does not. */
static void read_first_packet(const struct model *model, struct busy_port *busy)
{
    for (unsigned i = 0; !busy->has_packet && i < model->n_classes; i++) {
        const struct parcel *head = model->ports[busy->index].classes[i].packets.head;
        if (head) {
            busy->has_packet = true;
            busy->src = head->packet.src;
            busy->dst = head->packet.dst;
        }
    }
}

bool snapshot_take(struct snapshot *snapshot, cw_time now)
{
    const struct model *model = snapshot->model;
    size_t count = 0;
    snapshot->now = now;
    for (struct port_run run = { 0 }; model->ranks && model_next_ports(model, &run);) {
        for (uint32_t i = run.first; i < run.end; i++) {
            struct busy_port busy = read_port(snapshot, i);
            if (!busy.queued && !busy.is_held_back)
                continue;
            if (!ARRAY_RESERVE(snapshot->own, snapshot->capacity, count + 1))
                return false;
            read_first_packet(model, &busy);
            snapshot->own[count++] = busy;
        }
    }
    snapshot->all = ranks_gather(model->ranks, snapshot->own, &count, sizeof *snapshot->own);
    snapshot->count = count;
    return true;
}

void snapshot_free(struct snapshot *snapshot)
{
    free(snapshot->own);
}

static int by_rank_and_index(const void *left, const void *right)
{
    const struct busy_port *a = left, *b = right;
    return a->rank != b->rank ? compare_uint32(&a->rank, &b->rank)
                              : compare_uint32(&a->index, &b->index);
}

static NOT_INLINED struct busy_port look_up(const struct snapshot *snapshot, uint32_t port)
{
    const struct model *model = snapshot->model;
    struct busy_port idle = { .index = port,
                              .rank = model->rank_of[topology_owner(model->topology, port)] };
    const struct busy_port *found = snapshot->count ? bsearch(&idle, snapshot->all, snapshot->count,
                                                              sizeof idle, by_rank_and_index)
                                                    : NULL;
    return found ? *found : idle;
}

static ALWAYS_INLINE struct busy_port look_at(const struct snapshot *snapshot, uint32_t port)
{
    return model_holds_port(snapshot->model, port) ? read_port(snapshot, port)
                                                   : look_up(snapshot, port);
}

static struct busy_port longest_queue_of(const struct snapshot *snapshot, uint32_t node)
{
    const struct node *facts = &snapshot->model->topology->nodes[node];
    struct busy_port longest = { 0 };
    for (uint32_t port = facts->first_port; port < facts->first_port + facts->n_ports; port++) {
        struct busy_port other = look_at(snapshot, port);
        if (other.queued > longest.queued)
            longest = other;
    }
    return longest;
}

static struct culprit culprit_at(const struct snapshot *snapshot, struct busy_port port)
{
    return (struct culprit){ .time = snapshot->now, .port = port.index, .queue = port.queued };
}

/* Another path would only bring the packet sooner to a queue at its receiver. */
static bool find_full_last_hop(const struct snapshot *snapshot, uint32_t host, struct culprit *root)
{
    const struct topology *topology = snapshot->model->topology;
    const struct node *facts = &topology->nodes[host];
    for (uint32_t port = facts->first_port; port < facts->first_port + facts->n_ports; port++) {
        struct busy_port last = look_at(snapshot, topology_opposite(topology, port));
        if (last.queued * CONTRAST >= root->queue && !last.is_held_back) {
            *root = culprit_at(snapshot, last);
            return true;
        }
    }
    return false;
}

/*
 * Of the links between a switch and its next hops to a host: those that leave it, or enter it.
 * One short queue among many is chance, so it takes a third of them.
 */
static bool siblings_have_room(const struct snapshot *snapshot, uint32_t node, uint32_t host,
                               bool entering, struct culprit *root)
{
    const struct model *model = snapshot->model;
    if (!model_is_switch(model, node)) /* probes can queue in a NIC */
        return false;
    struct cw_next_hops hops = routes_lookup(&model_switch(model, node)->routes, host);
    root->n_links = hops.count;
    root->n_with_room = 0;
    for (uint32_t i = 0; i < hops.count; i++) {
        uint32_t port = model->topology->nodes[node].first_port + hops.ports[i];
        struct busy_port sibling =
            look_at(snapshot, entering ? topology_opposite(model->topology, port) : port);
        root->n_with_room +=
            sibling.queued <= ROOMY_PACKETS * model->config.wire.payload && !sibling.is_held_back;
    }
    return root->n_with_room && 3 * root->n_with_room >= hops.count;
}

enum queue_cause cause_of_queue(const struct snapshot *snapshot, uint32_t port,
                                struct culprit *root)
{
    const struct model *model = snapshot->model;
    const struct topology *topology = model->topology;
    struct busy_port busy = look_at(snapshot, port);
    *root = culprit_at(snapshot, busy);
    for (int chain = 0; busy.is_held_back; chain++) {
        uint32_t peer = topology->ports[busy.index].peer;
        if (!model_is_switch(model, peer) || chain == LONGEST_CHAIN)
            return CAUSE_BLOCKED;
        struct busy_port next = longest_queue_of(snapshot, peer);
        if (!next.queued)
            break;
        busy = next;
    }
    *root = culprit_at(snapshot, busy);

    uint32_t peer = topology->ports[busy.index].peer;
    if (!model_is_switch(model, peer))
        return CAUSE_INCAST;
    if (busy.rank == model->rank)
        read_first_packet(model, &busy);
    if (!busy.has_packet || model_is_switch(model, busy.src) || model_is_switch(model, busy.dst))
        return CAUSE_OVERLOAD;
    if (find_full_last_hop(snapshot, busy.dst, root))
        return CAUSE_INCAST;
    /* On the way down a switch has one next hop, but the next switch has several ways in. */
    return siblings_have_room(snapshot, topology_owner(topology, busy.index), busy.dst, false,
                              root) ||
                   siblings_have_room(snapshot, peer, busy.src, true, root)
               ? CAUSE_IMBALANCE
               : CAUSE_OVERLOAD;
}
