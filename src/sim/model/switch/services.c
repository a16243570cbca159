/* What closwork/switch.h promises a scheme. */
#include "sim/model/model.h"

#define MAX_PATHS 65536
#define MAX_CONTROL_COUNTED 64

static struct switch_node *node_of(const struct cw_switch *view)
{
    return CONTAINER_OF(view, struct switch_node, view);
}

int64_t cw_switch_queued(struct cw_switch *sw, uint32_t port)
{
    struct switch_node *node = node_of(sw);
    switch_settle_port(node, &node->ports[port], node->now);
    return node->ports[port].queued;
}

int64_t cw_switch_backlog(struct cw_switch *sw, uint32_t port)
{
    int64_t bytes = cw_switch_queued(sw, port);
    const struct parcel *parcel = node_of(sw)->ports[port].control.head;
    for (int i = 0; parcel && i < MAX_CONTROL_COUNTED; i++, parcel = parcel->next)
        bytes += parcel->packet.bytes;
    return bytes;
}

struct cw_port_totals cw_switch_totals(struct cw_switch *sw, uint32_t port)
{
    struct switch_node *node = node_of(sw);
    struct port *own = &node->ports[port];
    switch_settle_port(node, own, node->now);
    return (struct cw_port_totals){ own->bytes_sent, port_queue_area(own, node->now) };
}

bool cw_switch_link_is_up(const struct cw_switch *sw, uint32_t port)
{
    const struct port *own = &node_of(sw)->ports[port];
    /* A dead link always has a detour, and that test stays within the port's first cache line. */
    return !own->detours || !own->is_down;
}

struct cw_next_hops cw_switch_next_hops(const struct cw_switch *sw, uint32_t host)
{
    return routes_lookup(&node_of(sw)->routes, host);
}

struct cw_paths cw_switch_paths(const struct cw_switch *sw, uint32_t host)
{
    const struct switch_node *node = node_of(sw);
    const struct model *model = node->worker->model;
    const struct topology *topology = model->topology;
    struct cw_paths paths = { .count = 1 };
    for (;;) {
        struct cw_next_hops hops = routes_lookup(&node->routes, host);
        if (!hops.count)
            return paths;
        const struct link_end *end = topology_port(topology, node->routes.node, hops.ports[0]);
        if (end->peer == host)
            return paths;
        paths.count = (uint32_t)cw_min((int64_t)paths.count * hops.count, MAX_PATHS);
        paths.delay += topology->links[end->link].delay;
        node = model_switch(model, end->peer);
    }
}

void cw_switch_send(struct cw_switch *sw, const struct cw_packet *packet, int port)
{
    struct switch_node *node = node_of(sw);
    switch_forward(node, packet, port, node->now);
}

void cw_switch_notify(struct cw_switch *sw, const struct cw_packet *data, uint32_t first_value,
                      uint32_t second_value)
{
    const struct cw_packet notice = {
        .sent_at = data->sent_at,
        .src = data->dst,
        .dst = data->src,
        .connection = data->connection,
        .generation = data->generation,
        .psn = first_value,
        .cumulative = second_value,
        .sport = data->sport,
        .dport = data->dport,
        .bytes = (uint16_t)node_of(sw)->worker->model->config.wire.ack,
        .kind = CW_PACKET_CNP,
        .flags = CW_FLAG_FROM_SWITCH,
        .traffic_class = data->traffic_class,
    };
    cw_switch_send(sw, &notice, CW_BY_HASH);
}

bool cw_switch_hold(struct cw_switch *sw, struct cw_hold *hold, const struct cw_packet *packet,
                    bool charged)
{
    struct switch_node *node = node_of(sw);
    if (charged && !switch_charge(node, packet, hold->bytes, node->now))
        return false;
    struct parcel *parcel = parcel_new(&node->worker->parcels, packet);
    if (!parcel)
        return false;
    struct fifo fifo = { hold->head, hold->tail };
    fifo_push(&fifo, parcel);
    *hold = (struct cw_hold){ fifo.head, fifo.tail, hold->bytes + packet->bytes };
    return true;
}

const struct cw_packet *cw_hold_peek(const struct cw_hold *hold)
{
    return hold->head ? &((const struct parcel *)hold->head)->packet : NULL;
}

struct cw_packet cw_switch_unhold(struct cw_switch *sw, struct cw_hold *hold, bool charged)
{
    struct switch_node *node = node_of(sw);
    struct parcel *parcel = hold->head;
    struct cw_packet packet = parcel->packet;
    hold->head = parcel->next;
    hold->bytes -= packet.bytes;
    parcel_release(&node->worker->parcels, parcel);
    if (charged)
        switch_refund(node, &packet, node->now);
    return packet;
}

bool cw_switch_reserve(struct cw_switch *sw, int64_t bytes)
{
    return switch_reserve(node_of(sw), bytes, node_of(sw)->now);
}

void cw_switch_unreserve(struct cw_switch *sw, int64_t bytes)
{
    switch_reserve(node_of(sw), -bytes, node_of(sw)->now);
}

void cw_switch_count_drop(struct cw_switch *sw)
{
    node_of(sw)->worker->counters[COUNT_SCHEME_DROPS]++;
}

void cw_switch_mark(struct cw_switch *sw, struct cw_packet *packet, int64_t behind)
{
    struct switch_node *node = node_of(sw);
    const struct marking *marking = &node->ports[packet->in_port].marking;
    if (behind > marking->kmin && marking_hits(marking, behind, cw_random_unit(&sw->random))) {
        packet->flags |= CW_FLAG_MARKED;
        node->worker->counters[COUNT_ECN_MARKS]++;
    }
}
