/* Finds the pipes that a stream's data and replies cross, and the part of it in each. */
#include <stdlib.h>

#include "sim/fast/fluid.h"

/* No balancer is perfect: a bundle's longest queue over its mean, as measured with packets. */
#define LONGEST_IN_BUNDLE 1.2

/* ---- The draft ---- */

static void add_part(struct fluid *fluid, uint32_t port, uint16_t stage, double weight)
{
    struct path_draft *draft = &fluid->draft;
    port = (uint32_t)(fluid->pipes[port].bundle - fluid->pipes);
    if (!draft->place_of[port]) {
        if (!ARRAY_RESERVE(draft->parts, draft->capacity, draft->count + 1)) {
            fluid_exhaust(fluid);
            return;
        }
        draft->parts[draft->count++] =
            (struct part_of_path){ port, fluid->pipes[port].peer, stage, 0 };
        draft->place_of[port] = (uint32_t)draft->count;
    }
    draft->parts[draft->place_of[port] - 1].weight += weight;
}

static int by_stage(const void *left, const void *right)
{
    const struct part_of_path *a = left, *b = right;
    if (a->stage != b->stage)
        return a->stage - b->stage;
    return a->peer != b->peer ? compare_uint32(&a->peer, &b->peer)
                              : compare_uint32(&a->port, &b->port);
}

/* Ends one direction, which began at `first`. */
static void close_parts(struct fluid *fluid, size_t first)
{
    struct path_draft *draft = &fluid->draft;
    bool is_sorted = true;
    for (size_t i = first; i < draft->count; i++) {
        draft->place_of[draft->parts[i].port] = 0;
        is_sorted &= i == first || by_stage(&draft->parts[i - 1], &draft->parts[i]) < 0;
    }
    if (!is_sorted)
        qsort(draft->parts + first, draft->count - first, sizeof *draft->parts, by_stage);
}

/* ---- One path ---- */

static uint16_t choose_port(struct fluid *fluid, const struct hash_query *query,
                            enum cw_packet_kind kind)
{
    const struct model *model = fluid->model;
    if (fluid->lb->fluid.kind == CW_FLUID_ONE_PATH && model_is_switch(model, query->node) &&
        model_switch(model, query->node)->lb_kinds & 1U << kind) {
        struct switch_node *sw = model_switch(model, query->node);
        struct cw_packet stand_in = { .sent_at = fluid->now,
                                      .src = query->tuple.src,
                                      .dst = query->tuple.dst,
                                      .sport = query->tuple.sport,
                                      .dport = query->tuple.dport,
                                      .in_port = query->in_port,
                                      .bytes = (uint16_t)fluid->packet,
                                      .kind = (uint8_t)kind };
        struct cw_self self = switch_scheme_self(sw, fluid->now);
        int port = model->in_switch.on_packet(&self, &sw->view, &stand_in, &query->hops);
        for (uint32_t i = 0; i < query->hops.count; i++)
            if (query->hops.ports[i] == port)
                return (uint16_t)port;
        if (port != CW_BY_HASH && !fluid->ledger->failed)
            fluid->ledger->failed =
                !cw_fail(fluid->ledger->err,
                         "the fast mode cannot represent %s, which chose none of the next hops "
                         "at a switch; use --mode packet",
                         fluid->lb->name);
    }
    return hash_choose(&model->hashing, query).port;
}

static void follow(struct fluid *fluid, struct five_tuple tuple, enum cw_packet_kind kind,
                   double weight)
{
    const struct topology *topology = fluid->model->topology;
    struct hash_query query = { .node = tuple.src, .tuple = tuple };
    for (uint16_t stage = 0; query.node != tuple.dst; stage++) {
        query.hops =
            hash_next_hops(fluid->model->routes, query.node, tuple.dst, fluid->worker.next_ports);
        uint32_t port = topology->nodes[query.node].first_port + choose_port(fluid, &query, kind);
        add_part(fluid, port, stage, weight);
        query.node = topology->ports[port].peer;
        query.in_port = topology->ports[port].peer_port;
    }
}

/* ---- Many paths ---- */

static void walk_ports(struct fluid *fluid, const struct stream *stream, enum cw_packet_kind kind,
                       struct five_tuple (*turn)(const struct model *, struct five_tuple))
{
    int64_t counters[CW_MAX_COUNTERS] = { 0 };
    cw_time timer;
    struct cw_self self = { .config = fluid->model->roles[CW_ROLE_LB].config,
                            .state = memset(fluid->draft.lb_state, 0, fluid->draft.lb_state_size),
                            .counters = counters,
                            .timer = &timer };
    struct cw_qp qp = stream->qp;
    uint32_t n_ports = fluid->lb->fluid.n_ports(self.config);
    for (uint32_t i = 0; i < n_ports; i++) {
        fluid->lb->sender.on_send(&self, &qp, &(struct cw_packet){ 0 });
        struct five_tuple tuple = stream->tuple;
        tuple.sport = qp.port;
        follow(fluid, turn ? turn(fluid->model, tuple) : tuple, kind, 1.0 / n_ports);
    }
}

static double port_capacity(const struct pipe *pipe)
{
    return pipe->capacity / pipe->width;
}

/* What can go from a port of a switch to the host's own link, if the paths shared nothing. */
static double reach_of(const struct fluid *fluid, uint32_t port, uint32_t host)
{
    const struct model *model = fluid->model;
    const struct pipe *pipe = &fluid->pipes[port];
    if (pipe->peer == host)
        return INFINITY;
    struct cw_next_hops hops = routes_lookup(&model_switch(model, pipe->peer)->routes, host);
    double onward = 0;
    for (uint32_t i = 0; i < hops.count && onward < port_capacity(pipe); i++)
        onward +=
            reach_of(fluid, model->topology->nodes[pipe->peer].first_port + hops.ports[i], host);
    return model->ports[port].loss >= 1 ? 0 : lesser(port_capacity(pipe), onward);
}

static double appeal_of(const struct fluid *fluid, enum cw_fluid_kind kind, uint32_t port,
                        uint32_t host)
{
    if (kind == CW_FLUID_EVEN_SPLIT)
        return 1;
    double capacity = port_capacity(&fluid->pipes[port]);
    return kind == CW_FLUID_SPLIT_BY_LINK ? capacity
                                          : lesser(capacity, reach_of(fluid, port, host));
}

static void spread(struct fluid *fluid, struct five_tuple tuple, enum cw_fluid_kind kind)
{
    const struct model *model = fluid->model;
    const struct node *nodes = model->topology->nodes;
    size_t next = fluid->draft.count;
    add_part(fluid,
             nodes[tuple.src].first_port + host_pick_port(model_host(model, tuple.src), tuple), 0,
             1);
    for (; next < fluid->draft.count; next++) {
        struct part_of_path part = fluid->draft.parts[next];
        uint32_t node = fluid->pipes[part.port].peer;
        if (node == tuple.dst)
            continue;
        struct cw_next_hops hops = routes_lookup(&model_switch(model, node)->routes, tuple.dst);
        double total = 0;
        for (uint32_t i = 0; i < hops.count; i++)
            total += appeal_of(fluid, kind, nodes[node].first_port + hops.ports[i], tuple.dst);
        for (uint32_t i = 0; i < hops.count; i++) {
            uint32_t port = nodes[node].first_port + hops.ports[i];
            double share =
                total > 0 ? appeal_of(fluid, kind, port, tuple.dst) / total : 1.0 / hops.count;
            if (share > 0)
                add_part(fluid, port, (uint16_t)(part.stage + 1), part.weight * share);
        }
    }
}

/* ---- Legs ---- */

/* Returns how many of the draft's parts are of the data. */
static size_t draft_paths(struct fluid *fluid, const struct stream *stream)
{
    const struct model *model = fluid->model;
    enum cw_fluid_kind kind = fluid->lb->fluid.kind;
    if (kind == CW_FLUID_ONE_PATH)
        follow(fluid, stream->tuple, CW_PACKET_DATA, 1);
    else if (kind == CW_FLUID_PORT_WALK)
        walk_ports(fluid, stream, CW_PACKET_DATA, NULL);
    else
        spread(fluid, stream->tuple, kind);
    close_parts(fluid, 0);
    size_t n_legs = fluid->draft.count;

    if (kind == CW_FLUID_ONE_PATH || model->traits & CW_STEERS_IN_SWITCHES)
        follow(fluid, reply_of(model, stream->tuple), CW_PACKET_ACK, 1);
    else if (kind == CW_FLUID_PORT_WALK)
        walk_ports(fluid, stream, CW_PACKET_ACK, reply_of);
    else
        spread(fluid, reply_of(model, stream->tuple), kind);
    close_parts(fluid, n_legs);
    return n_legs;
}

/* Each switch adds its telemetry to a packet, so the later legs weigh more. */
static double growth_at(const struct fluid *fluid, uint16_t stage)
{
    return 1 + stage * fluid->record_bytes / fluid->packet;
}

static double reply_ratio(const struct fluid *fluid, size_t n_legs)
{
    const struct sim_config *config = &fluid->model->config;
    double echo = fluid->draft.parts[n_legs - 1].stage * fluid->record_bytes;
    return ((double)config->wire.ack + echo) / fluid->packet / (double)config->ack_every;
}

static bool keeps_paths(const struct fluid *fluid, const struct stream *stream, size_t n_legs)
{
    const struct path_draft *draft = &fluid->draft;
    bool same = n_legs == stream->n_legs && draft->count - n_legs == stream->n_replies;
    for (size_t i = 0; same && i < draft->count; i++) {
        struct part_of_path part = draft->parts[i];
        same = i < n_legs ? stream->legs[i].pipe == &fluid->pipes[part.port] &&
                                stream->legs[i].weight == part.weight * growth_at(fluid, part.stage)
                          : stream->replies[i - n_legs].pipe == &fluid->pipes[part.port];
    }
    return same;
}

/* Legs that lead to one switch are neighbours. */
static void join_legs(struct leg *legs, size_t n_legs)
{
    for (size_t first = 0, end = 0; first < n_legs; first = end) {
        uint32_t node = legs[first].pipe->peer;
        double weight = 0;
        for (; end < n_legs && legs[end].pipe->peer == node; end++)
            weight += legs[end].weight;
        for (size_t i = first; i < end; i++)
            legs[i].merge = legs[i].weight / weight;
        for (size_t i = end; i < n_legs && legs[i].stage <= legs[first].stage + 1; i++) {
            if (legs[i].pipe->node == node) {
                legs[i].first_input = (uint32_t)(i - first);
                legs[i].n_inputs = (uint32_t)(end - first);
            }
        }
    }
}

/* Returns the weight of the last stage. */
static double part_stages(struct leg *legs, size_t n_legs)
{
    double weight = 0;
    for (size_t first = 0, end = 0; first < n_legs; first = end) {
        for (weight = 0; end < n_legs && legs[end].stage == legs[first].stage; end++)
            weight += legs[end].weight;
        for (size_t i = first; i < end; i++) {
            legs[i].portion = legs[i].weight / weight;
            legs[i].reach = (legs[i].pipe->width > 1 ? LONGEST_IN_BUNDLE : 1) / legs[i].weight;
        }
        legs[end - 1].ends_stage = true;
    }
    return weight;
}

static bool build_legs(struct fluid *fluid, struct stream *stream, size_t n_legs)
{
    const struct path_draft *draft = &fluid->draft;
    size_t n_replies = draft->count - n_legs;
    struct leg *legs = malloc(n_legs * sizeof *legs + (n_replies + 1) * sizeof *stream->replies);
    if (!legs)
        return false;
    if (stream->legs) {
        struct pipe *nic = stream->legs->pipe;
        nic_advance(fluid, nic);
        pipe_wake(fluid, nic, fluid->now);
        stream_withdraw(fluid, stream);
    }
    stream->legs = legs;
    stream->n_legs = (uint32_t)n_legs;
    stream->replies = (void *)(legs + n_legs);
    stream->n_replies = (uint32_t)n_replies;
    for (size_t i = 0; i < n_legs; i++) {
        struct part_of_path part = draft->parts[i];
        double weight = part.weight * growth_at(fluid, part.stage);
        legs[i] = (struct leg){ .pipe = &fluid->pipes[part.port],
                                .stream = stream,
                                .stage = part.stage,
                                .weight = weight,
                                .share = i ? weight / growth_at(fluid, part.stage - 1) : 1 };
    }
    join_legs(legs, n_legs);
    stream->last_weight = part_stages(legs, n_legs);
    for (size_t i = 0; i < n_replies; i++) {
        struct part_of_path part = draft->parts[n_legs + i];
        stream->replies[i] = (struct reply_leg){ &fluid->pipes[part.port],
                                                 part.weight * reply_ratio(fluid, n_legs) };
    }
    return true;
}

/* A later ACK makes up for a lost one, unless all are lost. */
static double loss_of_draft(const struct fluid *fluid, size_t n_legs)
{
    double data = 0, replies = 0;
    for (size_t i = 0; i < fluid->draft.count; i++) {
        struct part_of_path part = fluid->draft.parts[i];
        double loss = fluid->model->ports[part.port].loss;
        if (i < n_legs)
            data += part.weight * loss;
        else if (loss >= 1)
            replies += part.weight;
    }
    return greater(data, replies) > 1 - RATE_TOLERANCE ? 1 : data;
}

bool stream_route(struct fluid *fluid, struct stream *stream)
{
    const struct model *model = fluid->model;
    bool has_route =
        !stream->is_barred && routes_distance(model->routes, stream->tuple.src, stream->tuple.dst);
    size_t n_legs = 1;
    fluid->draft.count = 0;
    if (has_route) {
        n_legs = draft_paths(fluid, stream);
    } else {
        add_part(fluid, model->topology->nodes[stream->tuple.src].first_port, 0, 1);
        close_parts(fluid, 0);
    }
    stream->epoch = fluid->epoch;
    stream->loss = has_route ? loss_of_draft(fluid, n_legs) : 1;
    return !fluid->agenda.exhausted &&
           (keeps_paths(fluid, stream, n_legs) || build_legs(fluid, stream, n_legs));
}
