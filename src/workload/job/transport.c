#include "workload/job/transport.h"

#include <stdlib.h>

#include "base/hints.h"
#include "workload/job/state.h"

#define WINDOW_MESSAGES 8
#define FIRST_CHAINS 256
#define PREFETCHED_EVENTS 48

/* A message. */
struct chunk {
    struct chunk *next;
    struct conduit *conduit;
    struct posting posting;
    uint32_t n_legs; /* under way: its crossing of NVLink, or its flows */
};

struct queue_pair {
    cw_time last_end, lost;
    uint16_t sport;
    uint8_t n_open; /* flows */
};

/* What every message needs is in its first cache line. */
struct conduit {
    struct chunk *oldest, *newest;
    struct poster *waiting;
    struct job_state *job;
    int64_t open_bytes;
    struct way way;
    uint32_t collective;
    uint16_t turn;
    uint8_t n_open;
    bool for_one;

    struct poster *last_waiting;
    struct poster *served; /* is being resumed */
    struct queue_pair qps[];
};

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

bool transport_init(struct transport *transport, const struct topology *topology)
{
    *transport = (struct transport){
        .gpus = array_aligned(topology->n_nodes, sizeof(struct gpu)),
        .nvlink_byte_time = 8 * (double)CW_SECOND / (double)cw_max(topology->nvlink_rate, 1),
        .nvlink_delay = topology->nvlink_delay,
        .in_fabric = array_aligned(FIRST_CHAINS, sizeof(struct part *)),
        .n_chains = FIRST_CHAINS,
    };
    return transport->gpus && transport->in_fabric;
}

void transport_free(struct transport *transport)
{
    free(transport->gpus);
    map_free(&transport->conduits, NULL);
    arena_free(&transport->conduit_pool.arena);
    arena_free(&transport->chunk_pool.arena);
    arena_free(&transport->part_pool.arena);
    free(transport->due);
    free((void *)transport->in_fabric);
}

cw_time transport_notice(const struct runtime *runtime, uint32_t from, uint32_t to)
{
    if (wiring_needs_fabric(&runtime->wiring, from, to))
        return runtime->base.signal_delay;
    return from == to ? 0 : runtime->transport.nvlink_delay;
}

/* ---- Conduits ---- */

static struct conduit *open_conduit(struct runtime *runtime, struct address address, bool for_one)
{
    const struct wiring *wiring = &runtime->wiring;
    struct conduit *conduit =
        take(runtime, &runtime->transport.conduit_pool,
             sizeof *conduit + (size_t)wiring->nccl.qps * sizeof(struct queue_pair));
    if (!conduit)
        return NULL;
    struct way way = wiring_way(wiring, address);
    *conduit = (struct conduit){ .for_one = for_one,
                                 .way = way,
                                 .job = &runtime->states[address.job],
                                 .collective = address.collective };
    for (uint32_t qp = 0; way.nic != NO_NODE && qp < wiring->nccl.qps; qp++)
        conduit->qps[qp] = (struct queue_pair){
            .sport = wiring_port(wiring, way.nic, way.dst, way.first_qp + qp),
        };
    return conduit;
}

struct conduit *conduit_for_one(struct runtime *runtime, struct address address)
{
    return open_conduit(runtime, address, true);
}

struct conduit *conduit_to(struct runtime *runtime, struct address address)
{
    uint64_t pair = (uint64_t)address.src << 32 | address.dst;
    uint64_t use = (uint64_t)address.communicator << 32 | address.channel;
    struct conduit *conduit = map_find(&runtime->transport.conduits, pair, use);
    if (conduit)
        return conduit;
    conduit = open_conduit(runtime, address, false);
    if (conduit && map_add(&runtime->transport.conduits, pair, use, conduit))
        return conduit;
    run_out_of_memory(runtime);
    return NULL;
}

bool conduit_is_plain(const struct runtime *runtime, const struct conduit *conduit)
{
    return conduit->way.nic == conduit->way.src && runtime->wiring.nccl.qps == 1;
}

uint32_t conduit_window(const struct nccl_config *nccl, int64_t bytes)
{
    return (uint32_t)cw_min(cw_max(nccl->buffer / cw_max(bytes, 1), 1), WINDOW_MESSAGES);
}

/* Of a merged message, of one of those that it stands for. */
static int64_t bytes_of_each(const struct posting *posting)
{
    return UNLIKELY(posting->n_merged) ? posting->bytes / posting->n_merged : posting->bytes;
}

/* The bytes of the window that it takes. */
static int64_t room_for(const struct posting *posting)
{
    return (1 + posting->n_spare) * bytes_of_each(posting);
}

/* ---- The fabric ---- */

static int64_t window_of(const struct nccl_config *nccl, const struct posting *posting)
{
    int64_t each = cw_max(bytes_of_each(posting), 1);
    return each * conduit_window(nccl, each);
}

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

static void enter_fabric(struct runtime *runtime, struct chunk *chunk)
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

/* ---- NVLink ---- */

/*
 * Chunks leave a GPU one after another. The receiving side only limits the rate, so that a chunk
 * that still waits at its sender holds up no other sender's.
 */
static void enter_nvlink(struct runtime *runtime, struct chunk *chunk)
{
    const struct transport *transport = &runtime->transport;
    const struct conduit *conduit = chunk->conduit;
    const struct posting *posting = &chunk->posting;
    bool relays = conduit->way.nic != NO_NODE;
    uint32_t to = relays ? conduit->way.nic : conduit->way.dst;
    cw_time now = runtime->agenda.now, arrival = now;
    if (to != conduit->way.src) {
        struct gpu *src = &transport->gpus[conduit->way.src], *dst = &transport->gpus[to];
        cw_time time = bounded_time((double)posting->bytes * transport->nvlink_byte_time);
        src->sends_until = cw_min(cw_max(src->sends_until, now) + time, FAR_FUTURE);
        dst->receives_until = cw_min(cw_max(dst->receives_until, now) + time, FAR_FUTURE);
        src->booked = cw_min(src->booked + time, FAR_FUTURE);
        arrival = cw_max(src->sends_until, dst->receives_until) +
                  transport->nvlink_delay * cw_max(posting->n_merged, 1);
        conduit->job->outcome.nvlink_bytes[posting->purpose] += posting->bytes;
        if (relays)
            conduit->job->outcome.relayed_bytes[posting->purpose] += posting->bytes;
    }
    chunk->n_legs = 1;
    agenda_add(&runtime->agenda, (struct event){ arrival, chunk, 0, EVENT_NVLINK });
}

/* ---- The window ---- */

/* The one being served keeps its place at the front. */
static void wait_for_room(struct conduit *conduit, struct poster *poster)
{
    if (conduit->served == poster || !conduit->waiting) {
        if (!conduit->waiting)
            conduit->last_waiting = poster;
        poster->next = conduit->waiting;
        conduit->waiting = poster;
        conduit->served = NULL;
    } else {
        poster->next = NULL;
        conduit->last_waiting->next = poster;
        conduit->last_waiting = poster;
    }
}

bool conduit_post(struct runtime *runtime, struct posting posting)
{
    struct conduit *conduit = posting.poster->conduit;
    int n_places = 1 + posting.n_spare;
    int64_t room = room_for(&posting);
    bool is_full = conduit->n_open + n_places > WINDOW_MESSAGES ||
                   (conduit->n_open && conduit->open_bytes + room > runtime->wiring.nccl.buffer);
    if (is_full || (conduit->waiting && conduit->served != posting.poster)) {
        wait_for_room(conduit, posting.poster);
        return false;
    }
    struct chunk *chunk = take(runtime, &runtime->transport.chunk_pool, sizeof *chunk);
    if (!chunk)
        return false;
    *chunk = (struct chunk){ .conduit = conduit, .posting = posting };
    *(conduit->oldest ? &conduit->newest->next : &conduit->oldest) = chunk;
    conduit->newest = chunk;
    conduit->n_open = (uint8_t)(conduit->n_open + n_places);
    conduit->open_bytes += room;
    if (conduit->way.nic == conduit->way.src)
        enter_fabric(runtime, chunk);
    else
        enter_nvlink(runtime, chunk);
    return true;
}

static void deliver(struct runtime *runtime, struct conduit *conduit)
{
    while (conduit->oldest && !conduit->oldest->n_legs) {
        struct chunk *chunk = conduit->oldest;
        struct posting posting = chunk->posting;
        conduit->oldest = chunk->next;
        conduit->n_open = (uint8_t)(conduit->n_open - 1 - posting.n_spare);
        conduit->open_bytes -= room_for(&posting);
        pool_return(&runtime->transport.chunk_pool, chunk);
        posting.poster->ops->delivered(runtime, &posting);
    }
    while (conduit->waiting) {
        struct poster *poster = conduit->served = conduit->waiting;
        conduit->waiting = poster->next;
        poster->ops->resume(runtime, poster);
        if (!conduit->served)
            return;
        conduit->served = NULL;
    }
    if (conduit->for_one && !conduit->oldest)
        pool_return(&runtime->transport.conduit_pool, conduit);
}

static void prefetch_two_lines(const void *object)
{
    prefetch(object);
    prefetch((const char *)object + CACHE_LINE);
}

/* A large job's lanes do not stay in cache from one of their messages to the next. */
size_t transport_prefetch(const struct agenda *agenda)
{
    struct event events[PREFETCHED_EVENTS];
    const struct chunk *chunks[PREFETCHED_EVENTS];
    size_t n_events = agenda_peek(agenda, events, PREFETCHED_EVENTS), count = 0;
    for (size_t i = 0; i < n_events; i++) {
        prefetch(events[i].subject);
        if (events[i].kind == EVENT_NVLINK || events[i].kind == EVENT_FABRIC)
            chunks[count++] = events[i].subject;
    }
    for (size_t i = 0; i < count; i++) {
        prefetch(chunks[i]->conduit);
        prefetch(chunks[i]->posting.poster);
        if (chunks[i]->posting.target)
            prefetch_two_lines(chunks[i]->posting.target);
    }
    for (size_t i = 0; i < count; i++)
        if (chunks[i]->posting.target)
            prefetch(chunks[i]->posting.target->conduit);
    return n_events;
}

void transport_on_nvlink(struct runtime *runtime, struct event event)
{
    struct chunk *chunk = event.subject;
    chunk->n_legs = 0;
    if (chunk->conduit->way.nic == NO_NODE)
        deliver(runtime, chunk->conduit);
    else
        enter_fabric(runtime, chunk);
}

void transport_on_fabric(struct runtime *runtime, struct event event)
{
    struct chunk *chunk = event.subject;
    if (--chunk->n_legs == 0)
        deliver(runtime, chunk->conduit);
}
