#include "sim/model/telemetry.h"

#include <stdlib.h>

#include "sim/model/model.h"

_Static_assert(MAX_THREADS <= 1U << (32 - TRAIL_THREAD_SHIFT), "a trail's number names its thread");

static NOT_INLINED bool add_page(const struct trail_table *table, struct trail_pool *pool)
{
    if (pool->n_pages == TRAIL_PAGES_PER_THREAD)
        return false;
    uint32_t page = pool->thread * TRAIL_PAGES_PER_THREAD + pool->n_pages;
    table->pages[page] = arena_take(&pool->arena, table->trail_size << TRAIL_PAGE_BITS);
    if (!table->pages[page])
        return false;
    pool->n_pages++;
    /* The first of a page stays unused, so that none is NO_TRAIL. */
    for (uint32_t i = (1U << TRAIL_PAGE_BITS) - 1; i > 0; i--)
        trail_release(table, pool, page << TRAIL_PAGE_BITS | i);
    return true;
}

uint32_t telemetry_new_trail(struct worker *worker)
{
    const struct trail_table *table = &worker->model->trails;
    struct trail_pool *pool = &worker->trails;
    if (UNLIKELY(!pool->free) && !add_page(table, pool)) {
        worker_note_no_memory(worker);
        return NO_TRAIL;
    }
    uint32_t number = pool->free;
    struct trail *trail = trail_at(table, number);
    pool->free = trail->next;
    trail->n_hops = 0;
    trail->news = (struct host_news){ 0 };
    return number;
}

/* The port has just counted the packet at its former size. */
static void append_record(struct worker *worker, struct port *port, struct cw_packet *packet)
{
    const struct model *model = worker->model;
    struct trail *trail = trail_at(&model->trails, packet->cumulative);
    if (UNLIKELY(trail->n_hops == model->trails.max_hops))
        return;
    uint32_t link = (uint32_t)(port - model->ports);
    cw_time now = port->free_at - wire_time(port->byte_time, packet->bytes, worker->whole_ns);
    trail->hops[trail->n_hops++] = (struct cw_hop){
        .time = now,
        .bytes_sent = port->bytes_sent - packet->bytes,
        .rate = model->port_facts[link].rate,
        .queued = (uint32_t)cw_min(port->queued, UINT32_MAX),
        .link = link,
    };
    packet->bytes = (uint16_t)(packet->bytes + model->config.record_bytes);
    port->bytes_sent += model->config.record_bytes;
    port->free_at = now + wire_time(port->byte_time, packet->bytes, worker->whole_ns);
}

static ALWAYS_INLINE void pass_on(struct worker *worker, struct port *port,
                                  const struct cw_packet *packet)
{
    cw_time arrival = port->free_at + port->delay;
    if (UNLIKELY(port->detours & ~DETOUR_TELEMETRY || arrival >= worker->ends[WINDOWS_AHEAD - 1]))
        worker->driver->detour(worker, port, packet, arrival);
    else
        port_post(worker, port, packet, arrival);
}

static NOT_INLINED void pass_on_with_trail(struct worker *worker, struct port *port,
                                           const struct cw_packet *packet)
{
    struct cw_packet copy = *packet;
    if (port->detours & DETOUR_IN_HOST)
        copy.cumulative = telemetry_new_trail(worker);
    else if (LIKELY(copy.cumulative != NO_TRAIL))
        append_record(worker, port, &copy);
    pass_on(worker, port, &copy);
}

static void telemetry_detour(struct worker *worker, struct port *port,
                             const struct cw_packet *packet, cw_time arrival)
{
    (void)arrival;
    if (packet->flags & CW_FLAG_TELEMETRY && packet->kind <= CW_PACKET_PROBE)
        pass_on_with_trail(worker, port, packet);
    else
        pass_on(worker, port, packet);
}

bool telemetry_attach(struct model *model)
{
    struct trail_table *table = &model->trails;
    size_t size = sizeof(struct trail) +
                  (size_t)cw_max(table->max_hops, table->least_records) * sizeof(struct cw_hop);
    table->trail_size = size_rounded_up(size, CACHE_LINE);
    table->pages = calloc((size_t)model->n_workers * TRAIL_PAGES_PER_THREAD, sizeof *table->pages);
    for (unsigned i = 0; i < model->n_workers; i++)
        model->workers[i]->trails.thread = i;
    if (!(model->traits & CW_NEEDS_TELEMETRY))
        return table->pages;
    for (unsigned i = 0; i < model->n_workers; i++)
        model->workers[i]->detour = telemetry_detour;
    for (size_t i = 0; i < 2 * (size_t)model->topology->n_links; i++) {
        bool in_switch = model_is_switch(model, topology_owner(model->topology, i));
        if (model_holds_port(model, i))
            model->ports[i].detours |= in_switch ? DETOUR_IN_SWITCH : DETOUR_IN_HOST;
    }
    return table->pages;
}

void telemetry_return_trails(const struct model *model)
{
    for (unsigned i = 0; i < model->n_workers; i++) {
        struct trail_pool *pool = &model->workers[i]->trails;
        while (pool->foreign) {
            uint32_t number = pool->foreign;
            pool->foreign = trail_at(&model->trails, number)->next;
            trail_release(&model->trails, &model->workers[number >> TRAIL_THREAD_SHIFT]->trails,
                          number);
        }
    }
}

void telemetry_discard(struct worker *worker, const struct cw_packet *packet)
{
    if (has_trail(packet))
        trail_release(&worker->model->trails, &worker->trails, packet->cumulative);
}
