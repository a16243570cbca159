#include "support/twin.h"

#include <stdlib.h>

#define ARITY 4

/* In the order in which a node takes them at equal times. */
enum event_kind {
    PORT_FREE,
    TIMER,
    ARRIVAL,
};

struct event {
    cw_time time;
    uint64_t rank; /* kind, node, port */
    struct parcel *parcel;
};

struct twin {
    struct worker worker;
    struct worker *workers[1];
    struct model *model;
    struct event *heap;
    size_t count, capacity;
    cw_time *timer_at; /* by node: its earliest TIMER event */
};

static bool comes_before(const struct event *a, const struct event *b)
{
    return a->time != b->time ? a->time < b->time : a->rank < b->rank;
}

static void push(struct twin *twin, cw_time time, enum event_kind kind, uint32_t node,
                 uint16_t port, struct parcel *parcel)
{
    struct event event = { time, (uint64_t)kind << 48 | (uint64_t)node << 16 | port, parcel };
    if (!ARRAY_RESERVE(twin->heap, twin->capacity, twin->count + 1)) {
        twin->worker.parcels.exhausted = true;
        return;
    }
    size_t hole = twin->count++;
    for (; hole && comes_before(&event, &twin->heap[(hole - 1) / ARITY]); hole = (hole - 1) / ARITY)
        twin->heap[hole] = twin->heap[(hole - 1) / ARITY];
    twin->heap[hole] = event;
}

static struct event pop(struct twin *twin)
{
    struct event *heap = twin->heap, first = heap[0], last = heap[--twin->count];
    size_t hole = 0;
    for (size_t child = 1; child < twin->count; child = ARITY * hole + 1) {
        size_t least = child;
        for (size_t other = child + 1; other < child + ARITY && other < twin->count; other++)
            least = comes_before(&heap[other], &heap[least]) ? other : least;
        if (!comes_before(&heap[least], &last))
            break;
        heap[hole] = heap[least];
        hole = least;
    }
    heap[hole] = last;
    return first;
}

/* The worker has no inboxes, so every packet comes here. */
static void on_transmit(struct worker *worker, struct port *port, const struct cw_packet *packet,
                        cw_time arrival)
{
    struct twin *twin = CONTAINER_OF(worker, struct twin, worker);
    const struct topology *topology = twin->model->topology;
    const struct link_end *there = &topology->ports[port - twin->model->ports];
    const struct link_end *here = topology_port(topology, there->peer, there->peer_port);
    push(twin, port->free_at, PORT_FREE, here->peer, here->peer_port, NULL);
    struct parcel *parcel =
        port_loses(worker, port, packet) ? NULL : parcel_new(&worker->parcels, packet);
    if (!parcel)
        return;
    parcel_address(parcel, port, packet, arrival);
    push(twin, arrival, ARRIVAL, there->peer, there->peer_port, parcel);
    if (packet->kind == CW_PACKET_PAUSE && twin->model->config.pause_lapse)
        push(twin, arrival + twin->model->config.pause_lapse, PORT_FREE, there->peer,
             there->peer_port, NULL);
}

static void schedule_timer(struct worker *worker, uint32_t node)
{
    struct twin *twin = CONTAINER_OF(worker, struct twin, worker);
    const struct model *model = twin->model;
    cw_time time = model_is_switch(model, node) ? switch_next_timer(model_switch(model, node))
                                                : host_next_event(model_host(model, node));
    if (time < twin->timer_at[node]) {
        twin->timer_at[node] = time;
        push(twin, time, TIMER, node, 0, NULL);
    }
}

static void step_switch(struct switch_node *sw, enum event_kind kind, const struct event *event)
{
    struct port *port = &sw->ports[(uint16_t)event->rank];
    if (kind == ARRIVAL)
        switch_receive(sw, &event->parcel->packet, event->time);
    else if (kind == PORT_FREE && port->next_at <= event->time)
        switch_depart(sw, port);
    else if (kind == TIMER && switch_next_timer(sw) <= event->time)
        switch_fire_timer(sw);
}

static void step(struct twin *twin, struct event event)
{
    enum event_kind kind = event.rank >> 48;
    uint32_t node = (uint32_t)(event.rank >> 16);
    const struct parcel *arrival = event.parcel;
    if (kind == TIMER && twin->timer_at[node] == event.time)
        twin->timer_at[node] = CW_NEVER;
    if (model_is_switch(twin->model, node))
        step_switch(model_switch(twin->model, node), kind, &event);
    else
        host_run(model_host(twin->model, node), &arrival, kind == ARRIVAL, event.time);
    if (event.parcel)
        parcel_release(&twin->worker.parcels, event.parcel);
    schedule_timer(&twin->worker, node);
}

static cw_time next_event(const struct twin *twin)
{
    return twin->count ? twin->heap[0].time : CW_NEVER;
}

static bool run(void *state, struct ledger *ledger, struct cw_error *err)
{
    (void)err;
    struct twin *twin = state;
    for (struct span span; ledger_turn(ledger, next_event(twin), &span);)
        while (next_event(twin) < span.end)
            step(twin, pop(twin));
    return true;
}

static bool start(struct model *model, unsigned threads, void **state, struct cw_error *err)
{
    static const struct driver_ops ops = { .detour = on_transmit, .wake = schedule_timer };
    (void)threads;
    struct twin *twin = *state = array_aligned(1, sizeof *twin);
    if (!twin)
        return fail_no_memory(err);
    twin->model = model;
    twin->worker.driver = &ops;
    twin->workers[0] = &twin->worker;
    twin->timer_at = malloc(model->topology->n_nodes * sizeof *twin->timer_at);
    if (!twin->timer_at)
        return fail_no_memory(err);
    for (uint32_t node = 0; node < model->topology->n_nodes; node++)
        twin->timer_at[node] = CW_NEVER;
    return model_attach(model, twin->workers, 1, NULL, err);
}

static void stop(void *state)
{
    struct twin *twin = state;
    if (!twin)
        return;
    worker_free(&twin->worker);
    free(twin->heap);
    free(twin->timer_at);
    free(twin);
}

const struct driver twin_driver = { .start = start, .run = run, .stop = stop };
