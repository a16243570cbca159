/* The flows that the transport hands to the simulator, from their start until it reports back. */
#include <stdlib.h>

#include "workload/job/conduit.h"

/* A flow. */
struct part {
    struct part *next;
    uint64_t id;
    struct chunk *chunk; /* NULL if it was started apart */
    uint32_t qp;
    uint32_t n_sharers; /* busy queue pairs of its NIC, when it started */
    struct instance *sum;
    uint64_t background_id;
};

/* ---- By id ---- */

static struct part **chain_of(const struct transport *transport, uint64_t id)
{
    return &transport->in_fabric[id & (transport->n_chains - 1)];
}

static void add_to_chain(const struct transport *transport, struct part *part)
{
    struct part **chain = chain_of(transport, part->id);
    part->next = *chain;
    *chain = part;
}

static bool double_chains(struct transport *transport)
{
    struct part **old = transport->in_fabric;
    struct part **chains = array_aligned(2 * transport->n_chains, sizeof(struct part *));
    if (!chains)
        return false;
    transport->in_fabric = chains;
    transport->n_chains *= 2;
    for (size_t i = 0; i < transport->n_chains / 2; i++)
        for (struct part *part = old[i], *next; part; part = next) {
            next = part->next;
            add_to_chain(transport, part);
        }
    free((void *)old);
    return true;
}

static struct part **find_part(const struct transport *transport, uint64_t id)
{
    struct part **place = chain_of(transport, id);
    while ((*place)->id != id)
        place = &(*place)->next;
    return place;
}

/* ---- Starting ---- */

/* Gives the flow its id and start. */
static void hand_to_fabric(struct runtime *runtime, struct flow flow, struct part facts)
{
    struct transport *transport = &runtime->transport;
    struct part *part = take(runtime, &transport->part_pool, sizeof *part);
    if (!part || !ARRAY_RESERVE(transport->due, transport->due_capacity, transport->n_due + 1) ||
        (++transport->n_in_fabric > transport->n_chains && !double_chains(transport))) {
        run_out_of_memory(runtime);
        return;
    }
    *part = facts;
    flow.id = part->id = transport->n_flows++;
    flow.start = runtime->agenda.now;
    add_to_chain(transport, part);
    transport->due[transport->n_due++] = flow;
}

void transport_start_apart(struct runtime *runtime, struct flow flow, struct instance *sum,
                           uint64_t background_id)
{
    hand_to_fabric(runtime, flow, (struct part){ .sum = sum, .background_id = background_id });
}

static int64_t window_of(const struct nccl_config *nccl, const struct posting *posting)
{
    int64_t each = cw_max(bytes_of_each(posting), 1);
    return each * conduit_window(nccl, each);
}

static void start_flow(struct runtime *runtime, struct chunk *chunk, uint32_t qp, int64_t bytes)
{
    struct conduit *conduit = chunk->conduit;
    struct gpu *nic = &runtime->transport.gpus[conduit->way.nic];
    nic->n_busy_qps += !conduit->qps[qp].n_open++;
    chunk->n_legs++;
    struct flow flow = {
        .bytes = bytes,
        .src = conduit->way.nic,
        .dst = conduit->way.dst,
        .queue_pair = conduit->for_one ? 0 : conduit->way.first_qp + qp,
        .sport = conduit->qps[qp].sport,
        .traffic_class = conduit->job->job->traffic_class,
        .collective = conduit->collective,
        .unmanaged = conduit->job->job->unmanaged,
        .n_turns = chunk->posting.in_turns ? chunk->posting.n_merged : 0,
        .window = chunk->posting.n_merged ? window_of(&runtime->wiring.nccl, &chunk->posting) : 0,
    };
    hand_to_fabric(runtime, flow,
                   (struct part){ .chunk = chunk, .qp = qp, .n_sharers = nic->n_busy_qps });
}

void chunk_enter_fabric(struct runtime *runtime, struct chunk *chunk)
{
    const struct nccl_config *nccl = &runtime->wiring.nccl;
    struct conduit *conduit = chunk->conduit;
    int64_t left = chunk->posting.bytes, part = wiring_part(&runtime->wiring, left);
    conduit->job->outcome.fabric_bytes[chunk->posting.purpose] += left;
    uint32_t qp = conduit->turn;
    if (!nccl->split_on_qps)
        conduit->turn = (uint16_t)(qp + 1 == nccl->qps ? 0 : qp + 1);
    do {
        start_flow(runtime, chunk, qp++, cw_min(left, part));
        left -= part;
    } while (left > 0);
}

/* ---- Ending ---- */

void transport_finish_flow(struct runtime *runtime, uint64_t id, cw_time known_at)
{
    struct transport *transport = &runtime->transport;
    struct part **place = find_part(transport, id), *part = *place;
    *place = part->next;
    transport->n_in_fabric--;
    if (part->chunk) {
        struct conduit *conduit = part->chunk->conduit;
        transport->gpus[conduit->way.nic].n_busy_qps -= !--conduit->qps[part->qp].n_open;
        agenda_add(&runtime->agenda, (struct event){ known_at, part->chunk, 0, EVENT_FABRIC });
    } else if (part->sum) {
        agenda_add(&runtime->agenda, (struct event){ known_at, part->sum, 0, EVENT_SUMMED });
    } else {
        background_finish_flow(runtime, part->background_id, known_at);
    }
    pool_return(&transport->part_pool, part);
}

/* Time spent behind the queue pair's last message, or taking turns at the NIC, is not lost. */
void transport_weigh_flow(struct runtime *runtime, const struct flow_timing *timing)
{
    const struct part *part = *find_part(&runtime->transport, timing->id);
    if (!part->chunk)
        return;
    struct poster *poster = part->chunk->posting.poster;
    if (timing->met_queue && poster->ops->queued)
        poster->ops->queued(runtime, poster);
    struct conduit *conduit = part->chunk->conduit;
    struct queue_pair *qp = &conduit->qps[part->qp];
    cw_time begin = cw_max(timing->start, qp->last_end - timing->round_trip);
    int64_t n_sharers =
        cw_max(part->n_sharers, runtime->transport.gpus[conduit->way.nic].n_busy_qps);
    cw_time turns = bounded_time((double)(n_sharers - 1) *
                                 (double)cw_max(timing->ideal - timing->round_trip, 0));
    qp->lost += cw_max(timing->end - begin - timing->ideal - turns, 0);
    qp->last_end = timing->end;
    struct slow_connection *slowest = &conduit->job->outcome.slow_connection;
    if (qp->lost > slowest->lost || slowest->src == NO_NODE)
        *slowest = (struct slow_connection){ .src = conduit->way.nic,
                                             .dst = conduit->way.dst,
                                             .queue_pair = conduit->way.first_qp + part->qp,
                                             .lost = qp->lost,
                                             .port = NO_JOB_PORT,
                                             .sport = timing->sport,
                                             .dport = timing->dport };
}
