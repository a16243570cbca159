/*
 * In a ping, `connection` numbers the five-tuple and `psn` the packet. An answer has the delay of
 * the way out in `cumulative`, in nanoseconds.
 */
#include "sim/model/pinger.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/units.h"
#include "sim/blueprint.h"
#include "sim/model/model.h"

static struct pinger *pinger_of(const struct host *host)
{
    return &host->model->pinging->pingers[host - host->model->hosts];
}

static void schedule(struct host *host, struct pinger *pinger)
{
    const struct ping_plan *plan = host->model->pinging->plan;
    uint64_t n_slots = (uint64_t)pinger->count * plan->packets;
    cw_time at = CW_NEVER;
    if (pinger->n_sent < n_slots) {
        double slot = (double)pinger->n_sent + cw_random_unit(&pinger->random);
        at = plan->start + (cw_time)(slot / (double)n_slots * (double)plan->window);
    }
    timers_set(&host->timers, &pinger->timer, at);
}

/* The NIC stamps it as it leaves. */
static void send_ping(struct host *host, struct five_tuple tuple, struct cw_packet packet,
                      cw_time now)
{
    const struct wire_format *wire = &host->model->config.wire;
    packet.src = tuple.src;
    packet.dst = tuple.dst;
    packet.sport = tuple.sport;
    packet.dport = tuple.dport;
    packet.kind = CW_PACKET_PING;
    packet.flags |= CW_FLAG_FIRST;
    packet.bytes = (uint16_t)(wire->header + cw_min(wire->payload, PING_PAYLOAD));
    packet.traffic_class = host->model->pinging->class_index;
    struct parcel *parcel = parcel_new(&host->worker->parcels, &packet);
    if (parcel)
        port_push_data(&host->ports[host_pick_port(host, tuple)], parcel, now);
}

void pinger_fire_timer(struct host *host, cw_time now)
{
    const struct pinging *pinging = host->model->pinging;
    struct pinger *pinger = pinger_of(host);
    uint32_t number = pinging->by_sender[pinger->first + pinger->n_sent++ % pinger->count];
    struct cw_packet packet = { .connection = number,
                                .psn = pinging->records[number].sent++,
                                .flags = pinging->plan->is_one_way ? 0 : CW_FLAG_ANSWER };
    send_ping(host, pinging->plan->tuples[number], packet, now);
    schedule(host, pinger);
}

void pinger_receive(struct host *host, const struct cw_packet *packet, cw_time now)
{
    const struct pinging *pinging = host->model->pinging;
    uint32_t delay =
        (uint32_t)cw_min(packet->cumulative + (now - packet->sent_at) / CW_NS, UINT32_MAX);
    uint8_t mark = packet->flags & CW_FLAG_MARKED;
    if (packet->flags & CW_FLAG_ANSWER) {
        struct five_tuple back = { packet->dst, packet->src, packet->sport, packet->dport };
        struct cw_packet answer = {
            .connection = packet->connection, .psn = packet->psn, .cumulative = delay, .flags = mark
        };
        send_ping(host, back, answer, now);
        return;
    }
    struct ping_record *record = &pinging->records[packet->connection];
    record->settled = (uint32_t)cw_max(record->settled, packet->psn + 1);
    record->marked += mark != 0;
    pinging->delays[(size_t)packet->connection * pinging->plan->packets + record->arrived++] =
        delay;
}

static void sort_by_sender(const struct model *model, struct pinging *pinging)
{
    const struct ping_plan *plan = pinging->plan;
    for (uint32_t i = 0; i < plan->n_tuples; i++)
        pinger_of(model_host(model, plan->tuples[i].src))->count++;
    for (uint32_t i = 0, end = 0; i < model->topology->n_hosts; i++)
        pinging->pingers[i].first = end += pinging->pingers[i].count;
    for (uint32_t i = plan->n_tuples; i-- > 0;)
        pinging->by_sender[--pinger_of(model_host(model, plan->tuples[i].src))->first] = i;
}

bool pinging_build(struct model *model, const struct blueprint *blueprint, struct cw_error *err)
{
    const struct ping_plan *plan = model->config.pings;
    if (!plan)
        return true;
    int64_t n_packets = (int64_t)plan->n_tuples * plan->packets;
    if (n_packets > memory_available() / (int64_t)sizeof(uint32_t))
        return cw_fail(err, "the delays of %s probe packets do not fit in memory; send fewer",
                       format_rounded(n_packets, DIM_COUNT).text);
    struct pinging *pinging = model->pinging = malloc(sizeof *pinging);
    if (!pinging)
        return fail_no_memory(err);
    *pinging = (struct pinging){
        .plan = plan,
        .pingers = array_aligned(model->topology->n_hosts, sizeof *pinging->pingers),
        .by_sender = array_aligned(plan->n_tuples, sizeof *pinging->by_sender),
        .records = array_aligned(plan->n_tuples, sizeof *pinging->records),
        .delays = array_aligned((size_t)n_packets, sizeof *pinging->delays),
        .class_index = blueprint->class_index[plan->traffic_class],
    };
    if (!pinging->pingers || !pinging->by_sender || !pinging->records || !pinging->delays)
        return fail_no_memory(err);
    sort_by_sender(model, pinging);
    for (uint32_t i = 0; i < model->topology->n_hosts; i++) {
        struct host *host = &model->hosts[i];
        if (!model_holds(model, host->node))
            continue;
        struct pinger *pinger = &pinging->pingers[i];
        pinger->timer.order = PINGER_TIMER;
        pinger->random = random_stream((uint64_t)model->config.seed, RANDOM_PING, host->node);
        if (!host_add_timer(host))
            return fail_no_memory(err);
        schedule(host, pinger);
    }
    return true;
}

void pinging_start(struct model *model)
{
    for (uint32_t i = 0; model->pinging && i < model->topology->n_hosts; i++)
        if (model->pinging->pingers[i].count && model_holds(model, model->hosts[i].node))
            model->hosts[i].worker->driver->wake(model->hosts[i].worker, model->hosts[i].node);
}

cw_time pinging_end(const struct blueprint *blueprint)
{
    const struct ping_plan *plan = blueprint->config.pings;
    return plan ? plan->start + plan->window + 2 * blueprint->network.base_rtt : 0;
}

void pinging_collect(struct model *model, struct sim_result *result)
{
    struct pinging *pinging = model->pinging;
    if (!pinging)
        return;
    for (uint32_t i = 0; i < pinging->plan->n_tuples; i++) {
        struct ping_record *record = &pinging->records[i];
        uint32_t *delays = &pinging->delays[(size_t)i * pinging->plan->packets];
        qsort(delays, record->arrived, sizeof *delays, compare_uint32);
        record->least = delays[0] * CW_NS;
        record->median = delays[record->arrived / 2] * CW_NS;
    }
    ranks_merge_at_first(model->ranks, pinging->records, pinging->plan->n_tuples,
                         sizeof *pinging->records);
    result->pings = pinging->records;
    result->n_pings = pinging->plan->n_tuples;
    pinging->records = NULL;
}

void pinging_free(struct model *model)
{
    struct pinging *pinging = model->pinging;
    if (!pinging)
        return;
    free(pinging->pingers);
    free(pinging->by_sender);
    free(pinging->records);
    free(pinging->delays);
    free(pinging);
}
