/*
 * A host's workers and parameter servers. Once the routes have followed the failure of one of a
 * tree's links, its packets bypass the adders and go by those routes.
 */
#include <stdlib.h>

#include "sim/model/telemetry.h"
#include "sim/tina/state.h"

static struct endpoint *endpoint_of(const struct host *host)
{
    return host->model->tina->endpoints[host - host->model->hosts];
}

static bool is_broken(const struct model *model, const struct tree *tree, struct health *health)
{
    if (health->routes_epoch == model->routes_epoch)
        return health->is_broken;
    const struct reduction *reduction = tree->reduction;
    const bool *down = model->routes->link_down;
    *health = (struct health){ model->routes_epoch, false };
    for (uint32_t i = 0; down && i < reduction->n_hops; i++)
        health->is_broken |= down[model->topology->ports[reduction->hops[i].port].link];
    return health->is_broken;
}

static void send_on(void *node, const struct cw_packet *packet, uint16_t port, cw_time now)
{
    struct host *host = node;
    struct parcel *parcel = parcel_new(&host->worker->parcels, packet);
    if (!parcel)
        return;
    parcel->packet.sent_at = now;
    struct class_queue *queue = &host->ports[port].classes[packet->traffic_class];
    fifo_push(&queue->packets, parcel);
    port_note_waiting(&host->ports[port], queue, now);
}

static void send_routed(struct host *host, struct cw_packet packet, uint32_t dst, cw_time now)
{
    packet.psn = WAY_ROUTED;
    packet.dst = dst;
    struct five_tuple tuple = { packet.src, dst, packet.sport, packet.dport };
    send_on(host, &packet, host_pick_port(host, tuple), now);
}

/* ---- Workers ---- */

static uint32_t length_of(const struct tina *tina, const struct message *message, uint64_t seq)
{
    return seq + 1 < message->end_psn
               ? tina->full_length
               : (message->last_payload + TINA_VALUE_BYTES - 1) / TINA_VALUE_BYTES;
}

static void send_fragment(struct host *host, struct member *member, struct tina_send send,
                          cw_time now)
{
    const struct model *model = host->model;
    const struct tree *tree = member->tree;
    const struct hop *hop = tree->junctions[member->number].out;
    struct cw_packet packet = { .src = host->node,
                                .dst = tree->reduction->ps,
                                .connection = tree->number,
                                .generation = (uint32_t)(hop - tree->hops),
                                .psn = WAY_UP,
                                .sport = tree->sport,
                                .dport = ROCE_PORT,
                                .kind = CW_PACKET_TINA,
                                .flags = CW_FLAG_TELEMETRY,
                                .traffic_class = tree->traffic_class };
    struct tina_packet *cargo = cargo_new(host->worker, &packet);
    if (!cargo)
        return;
    bool detours = is_broken(model, tree, &member->health);
    uint32_t length = length_of(model->tina, member->message, send.seq);
    memset(cargo, 0, tina_packet_size(tree->server.n_words, tree->server.n_values));
    *cargo = (struct tina_packet){ .seq = send.seq,
                                   .job = tree->number,
                                   .flags = send.flags | (detours ? TINA_BYPASS : 0),
                                   .n_words = (uint16_t)tree->server.n_words,
                                   .n_values = (uint16_t)cw_min(length, tree->server.n_values),
                                   .length = length };
    tina_set_bit(cargo->bitmap, member->number);
    gradient_add(tree, member->number, cargo);
    cargo_seal(model, &packet);

    member->message->record.retransmits += send.flags != 0;
    host->worker->counters[COUNT_RETRANSMITS] += send.flags != 0;
    if (detours)
        send_routed(host, packet, packet.dst, now);
    else
        send_on(host, &packet, hop->port, now);
}

static void send_fragments(struct host *host, struct member *member, cw_time now)
{
    for (struct tina_send send; tina_worker_send(&member->protocol, now, &send);)
        send_fragment(host, member, send, now);
    timers_no_later(&host->timers, &endpoint_of(host)->timer, member->protocol.deadline);
}

static struct member *member_in(const struct host *host, uint32_t tree)
{
    struct member *member = endpoint_of(host)->members;
    while (member->tree->number != tree)
        member = member->next;
    return member;
}

static void take_result(struct host *host, const struct tina_packet *result, cw_time now)
{
    struct worker *worker = host->worker;
    struct member *member = member_in(host, result->job);
    struct message *message = member->message;
    if (tina_worker_take(&member->protocol, result, now)) {
        worker->counters[COUNT_WRONG_SUMS] +=
            result->length != length_of(host->model->tina, message, result->seq) ||
            !gradient_is_sum(member->tree, result);
        worker->packets_delivered++;
        worker->bytes_delivered += (int64_t)result->length * TINA_VALUE_BYTES;
        if (member->protocol.lowest == message->end_psn) {
            message->ended_at = now;
            message->record.fct = now - message->record.start;
            message->next = worker->ended;
            worker->ended = message;
            member->message = NULL;
        }
    }
    send_fragments(host, member, now);
}

/* ---- Servers ---- */

static void serve(struct host *host, struct cw_packet packet, cw_time now)
{
    const struct model *model = host->model;
    struct tree *tree = &model->tina->trees[packet.connection];
    const struct reduction *reduction = tree->reduction;
    struct tina_packet *cargo = cargo_of(model, &packet);
    int64_t bytes = packet.bytes;
    uint32_t sender = 0;
    enum tina_answer answer = tina_server_take(&tree->server, cargo, &sender);
    if (answer == TINA_NO_ANSWER) {
        telemetry_discard(host->worker, &packet);
        return;
    }
    packet.src = host->node;
    cargo_seal(model, &packet);
    if (answer == TINA_TO_SENDER) {
        send_routed(host, packet, reduction->workers[sender], now);
        return;
    }
    if (cargo->flags & TINA_OVERFLOW)
        host->worker->counters[COUNT_SUM_OVERFLOWS]++;
    else if (now >= model->tina->reductions->measured_from)
        tree->summed += cw_min(bytes, tina_wire_bytes(&model->config.wire, reduction->n_workers));
    if (!is_broken(model, tree, &tree->health)) {
        send_down(root_of(tree), host->worker, packet, send_on, host, now);
        return;
    }
    for (uint32_t i = 0; i < reduction->n_workers; i++) {
        struct cw_packet copy = packet;
        if (cargo_copy(host->worker, &copy, cargo))
            send_routed(host, copy, reduction->workers[i], now);
    }
    telemetry_discard(host->worker, &packet);
}

/* Its queue marks every packet that finds it longer than a port's kmin. */
static void queue_for_server(struct host *host, const struct cw_packet *packet, cw_time now)
{
    struct endpoint *endpoint = endpoint_of(host);
    if ((int64_t)endpoint->arrivals.count * packet->bytes >
        host->ports[packet->in_port].marking.kmin) {
        cargo_of(host->model, packet)->flags |= TINA_ECN;
        host->worker->counters[COUNT_ECN_MARKS]++;
    }
    tina_note_wait(cargo_of(host->model, packet), endpoint->free_at - now);
    endpoint->free_at = cw_max(endpoint->free_at, now) +
                        wire_time(endpoint->byte_time, packet->bytes, host->worker->whole_ns);
    if (!timed_queue_push(&endpoint->arrivals, packet, endpoint->free_at))
        worker_note_no_memory(host->worker);
    timers_no_later(&host->timers, &endpoint->timer, endpoint->free_at);
}

/* ---- Events ---- */

void tina_in_host(struct host *host, const struct cw_packet *arrival, cw_time now)
{
    struct cw_packet packet = *arrival;
    note_last_wait(&packet, host->ports, now);
    const struct tina_packet *cargo = cargo_open(host->model, &packet);
    host->worker->counters[COUNT_DATA_PACKET_HOPS]++;
    if (cargo->flags & TINA_RESULT) {
        take_result(host, cargo, now);
        telemetry_discard(host->worker, &packet);
    } else if (endpoint_of(host)->byte_time) {
        queue_for_server(host, &packet, now);
    } else {
        serve(host, packet, now);
    }
}

void tina_fire_timer(struct host *host, cw_time now)
{
    struct endpoint *endpoint = endpoint_of(host);
    struct timed_queue *arrivals = &endpoint->arrivals;
    while (timed_queue_next(arrivals) <= now)
        serve(host, timed_queue_pop(arrivals).packet, now);
    timers_set(&host->timers, &endpoint->timer, timed_queue_next(arrivals));
    for (struct member *member = endpoint->members; member; member = member->next) {
        struct message *message = member->message;
        if (member->starts_at <= now) {
            member->starts_at = CW_NEVER;
            tina_worker_post(&member->protocol, message->end_psn - message->first_psn);
        } else if (member->protocol.deadline <= now) {
            tina_worker_expire(&member->protocol, now);
            message->record.timeouts++;
            host->worker->counters[COUNT_TIMEOUTS]++;
        }
        send_fragments(host, member, now);
        timers_no_later(&host->timers, &endpoint->timer, member->starts_at);
    }
}

bool tina_post(const struct model *model, const struct flow *flow,
               const struct flow_record *unfinished)
{
    if (!model_holds(model, flow->src))
        return true;
    struct message *message = malloc(sizeof *message);
    if (!message)
        return false;
    *message = (struct message){ .slot = NO_SLOT, .record = *unfinished };
    struct host *host = model_host(model, flow->src);
    struct member *member = member_in(host, flow->reduction - 1U);
    struct wire_format wire = { .payload = (int64_t)model->tina->full_length * TINA_VALUE_BYTES };
    uint64_t n_fragments = wire_packets(&wire, message->record.bytes);
    message->first_psn = member->protocol.end;
    message->end_psn = message->first_psn + n_fragments;
    message->last_payload =
        (uint32_t)(message->record.bytes - (int64_t)(n_fragments - 1) * wire.payload);
    member->message = message;
    member->starts_at = message->record.start;
    timers_no_later(&host->timers, &endpoint_of(host)->timer, member->starts_at);
    host->worker->driver->wake(host->worker, host->node);
    return true;
}

bool tina_list_open(const struct model *model, struct blob *records)
{
    for (uint32_t i = 0; model->tina && i < model->tina->n_hosts; i++) {
        const struct endpoint *endpoint = model->tina->endpoints[i];
        for (const struct member *member = endpoint ? endpoint->members : NULL; member;
             member = member->next)
            if (member->message &&
                !blob_add(records, &member->message->record, sizeof(struct flow_record)))
                return false;
    }
    return true;
}

bool tina_collect(const struct model *model, struct sim_result *result)
{
    if (!model->tina)
        return true;
    uint32_t count = model->tina->reductions->count;
    result->summed = calloc(count, sizeof *result->summed);
    for (uint32_t i = 0; result->summed && i < count; i++)
        result->summed[i] = model->tina->trees[i].summed;
    if (result->summed)
        ranks_merge(model->ranks, result->summed, count, sizeof *result->summed);
    return result->summed;
}
