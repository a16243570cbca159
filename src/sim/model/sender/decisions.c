/* Carries out what the schemes decide now and then: probes, another path, another rate. */
#include <string.h>

#include "sim/model/sender/parts.h"

#define MAX_COMPARED_LINKS 32

static int64_t rate_in_force(const struct sender *sender)
{
    return sender->host_rate ? cw_min(sender->qp.rate, sender->host_rate) : sender->qp.rate;
}

void sender_trace_changes(struct host *host, struct sender *sender, cw_time now)
{
    const struct cw_qp *qp = &sender->qp;
    const int64_t values[] = { [TRACE_RATE] = rate_in_force(sender),
                               [TRACE_WINDOW] = qp->window == INT64_MAX ? -1 : qp->window,
                               [TRACE_IN_FLIGHT] = qp->in_flight * host->model->config.wire.payload,
                               [TRACE_SOURCE_PORT] = qp->port };
    for (enum trace_metric metric = 0; metric < ARRAY_COUNT(values); metric++) {
        if (values[metric] != sender->last_traced[metric])
            trace(host, sender, now, metric, values[metric]);
        sender->last_traced[metric] = values[metric];
    }
}

static void prepare_probe(struct host *host, struct sender *sender, struct cw_probe probe,
                          cw_time now)
{
    const struct wire_format *wire = &host->model->config.wire;
    uint64_t n_packets = wire_packets(wire, probe.bytes);
    for (uint64_t i = 0; i < n_packets; i++, probe.bytes -= wire->payload) {
        struct cw_packet packet =
            packet_of(host, sender, CW_PACKET_PROBE, cw_min(probe.bytes, wire->payload));
        packet.sport = probe.port;
        packet.sent_at = now + probe.delay;
        packet.flags = (i == 0 ? CW_FLAG_FIRST : 0) | (i + 1 == n_packets ? CW_FLAG_ANSWER : 0);
        CALL_RECOVERY_FIRST(on_probe, &sender->qp, &packet);
        struct parcel *parcel = parcel_new(&host->worker->parcels, &packet);
        if (!parcel)
            return;
        fifo_push(&sender->probes, parcel);
    }
}

void sender_prepare_probes(struct host *host, struct sender *sender, cw_time now)
{
    struct cw_probe_list *list = &host->worker->services.probes;
    for (uint32_t i = 0; i < list->count; i++)
        prepare_probe(host, sender, list->items[i], now);
    list->count = 0;
    note_other_events(sender);
}

/* For the record only: no host can know this. */
static NOT_INLINED bool same_path(const struct host *host, const struct sender *sender, uint16_t a,
                                  uint16_t b)
{
    const struct model *model = host->model;
    uint32_t paths[2][MAX_COMPARED_LINKS] = { 0 };
    hash_path(model->routes, model->hashing, tuple_of(host, sender, a), paths[0],
              MAX_COMPARED_LINKS);
    hash_path(model->routes, model->hashing, tuple_of(host, sender, b), paths[1],
              MAX_COMPARED_LINKS);
    return memcmp(paths[0], paths[1], sizeof paths[0]) == 0;
}

void sender_follow_path(struct host *host, struct sender *sender, cw_time now)
{
    uint16_t port = sender->qp.port;
    if (port != sender->port_in_use && sender->qp.sent && !(host->model->traits & CW_SPREADS)) {
        sender->path_moves++;
        host->worker->counters[COUNT_PATH_MOVES]++;
        host->worker->counters[COUNT_SAME_PATH_MOVES] +=
            same_path(host, sender, port, sender->port_in_use);
    }
    sender->port_in_use = port;
    sender->routes_epoch = host->model->routes_epoch;
    if (host->n_ports == 1)
        return;
    uint16_t nic_port = host_pick_port(host, tuple_of(host, sender, port));
    if (nic_port != sender->nic_port && sender->is_ready)
        host_remove_ready(host, sender, now);
    sender->nic_port = nic_port;
}

NOT_INLINED void sender_follow_rate(const struct model *model, struct sender *sender)
{
    struct cw_qp *qp = &sender->qp;
    sender->paced_rate = qp->rate;
    sender->paced_byte_time = wire_byte_time(cw_max(rate_in_force(sender), MIN_LINK_RATE));
    if (model->traits & CW_REPACES && qp->sent) {
        const struct wire_format *wire = &model->config.wire;
        uint32_t bytes = (uint32_t)(wire->payload + wire->header);
        sender->due = qp->last_send + wire_time(sender->paced_byte_time, bytes, wire->whole_ns);
    }
    if (model->config.window == WINDOW_SCALED && !(model->traits & CW_SETS_WINDOW))
        qp->window =
            (int64_t)((double)model->config.bdp * (double)qp->rate / (double)qp->line_rate);
}

void sender_obey_host(const struct model *model, struct sender *sender, int64_t rate, cw_time until)
{
    bool changes = rate != sender->host_rate;
    sender->host_rate = rate;
    sender->host_rate_until = until;
    note_other_events(sender);
    if (changes)
        sender_follow_rate(model, sender);
}
