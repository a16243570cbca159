#include "workload/job/transport.h"

#include <stdlib.h>

#include "workload/job/conduit.h"

#define WINDOW_MESSAGES 8
#define FIRST_CHAINS 256
#define PREFETCHED_EVENTS 48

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

/* The bytes of the window that it takes. */
static int64_t room_for(const struct posting *posting)
{
    return (1 + posting->n_spare) * bytes_of_each(posting);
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
        chunk_enter_fabric(runtime, chunk);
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
        chunk_enter_fabric(runtime, chunk);
}

void transport_on_fabric(struct runtime *runtime, struct event event)
{
    struct chunk *chunk = event.subject;
    if (--chunk->n_legs == 0)
        deliver(runtime, chunk->conduit);
}
