/*
 * PFC switches a link on and off, so that what its switch holds of that input stays near a
 * threshold. Here the link is open for the part of the time that has the same effect: it lets in
 * what leaves, and a little more or less to close the gap.
 */
#include "sim/fast/fluid.h"

#define OPEN_TOLERANCE 0.005
/* A switch port acts on a smaller change at its next step. */
#define URGENT_CHANGE 0.1
#define SETTLING_TICKS 2

void pipe_set_open(struct fluid *fluid, struct pipe *pipe, double open)
{
    if (open == pipe->open)
        return;
    pipe_advance(pipe, fluid->now);
    fluid->worker.counters[COUNT_PFC_PAUSES] += pipe->open == 1 ? (int64_t)pipe->width : 0;
    fluid->worker.counters[COUNT_PFC_RESUMES] += open == 1 ? (int64_t)pipe->width : 0;
    bool is_urgent = pipe->is_nic || (pipe->is_busy && fabs(open - pipe->open) > URGENT_CHANGE);
    pipe->open = open;
    pipe_set_service(fluid, pipe);
    if (is_urgent && pipe->legs)
        pipe_wake(fluid, pipe, fluid->now);
}

static double pause_threshold(const struct fluid *fluid, uint32_t node)
{
    const struct buffer *buffer = &model_switch(fluid->model, node)->buffer;
    const struct store *store = &fluid->stores[node];
    double free = greater((double)buffer->free - store->bytes / (store->n_others + 1), 0);
    return free * fluid->model->config.pfc_alpha + (double)buffer->guaranteed;
}

void store_note_queue(struct fluid *fluid, struct pipe *pipe, double queue)
{
    struct store *store = &fluid->stores[pipe->node];
    store->bytes += pipe->queue - pipe->counted;
    store->ahead += queue - pipe->counted_ahead;
    pipe->counted = pipe->queue;
    pipe->counted_ahead = queue;
    if (fluid->model->config.pfc &&
        (store->is_pausing || store->ahead > pause_threshold(fluid, pipe->node)))
        store_make_stale(fluid, store);
}

static void review_at_next_tick(struct fluid *fluid, struct store *store)
{
    if (store->due > fluid->now)
        return;
    store->due = fluid->next_tick;
    fluid_plan(fluid, store->due, FLUID_STORE, store, 0);
}

void store_make_stale(struct fluid *fluid, struct store *store)
{
    if (store->is_stale)
        return;
    if (store->reviewed_at == fluid->now) {
        review_at_next_tick(fluid, store);
        return;
    }
    store->is_stale = true;
    store->next_stale = fluid->stale_stores;
    fluid->stale_stores = store;
}

/* The legs of the stage before that lead to this leg's switch share in its backlog. */
static void charge_inputs(const struct leg *leg, double elapsed)
{
    double growth = leg->in - leg->out, backlog = leg->backlog + growth * elapsed;
    const struct leg *first = leg - leg->first_input, *end = first + leg->n_inputs;
    for (const struct leg *input = first; input < end; input++) {
        input->pipe->held += backlog * input->merge;
        input->pipe->held_growth += growth * input->merge;
    }
}

/* The link's delay makes the real queue swing above the threshold if little leaves, else below. */
static double opening_for(const struct fluid *fluid, const struct pipe *input, double threshold)
{
    double tick = (double)fluid->tick;
    bool is_near = input->held + greater(input->held_growth, 0) * tick > threshold;
    if (!is_near && input->open == 1)
        return 1;
    double coming = 0, full = input->capacity - input->replies;
    for (const struct leg *leg = input->legs; leg; leg = leg->next)
        coming += leg->out;
    if (full <= 0 || (!is_near && differs(coming, input->service, 10 * OPEN_TOLERANCE) &&
                      coming < input->service))
        return 1;
    double leaving = greater(coming - input->held_growth, 0);
    double target = threshold + (full - 2 * leaving) * (double)port_of_pipe(fluid, input)->delay;
    double open = (leaving + (greater(target, 0) - input->held) / (SETTLING_TICKS * tick)) / full;
    if (open < OPEN_TOLERANCE || open >= 1)
        return open >= 1;
    return fabs(open - input->open) < OPEN_TOLERANCE ? input->open : open;
}

void store_review(struct fluid *fluid, struct store *store)
{
    const struct topology *topology = fluid->model->topology;
    uint32_t node = (uint32_t)(store - fluid->stores), first = topology->nodes[node].first_port;
    uint32_t end = first + topology->nodes[node].n_ports;
    for (const struct pipe *pipe = fluid->pipes + first; pipe < fluid->pipes + end; pipe++)
        for (const struct leg *leg = pipe->is_busy ? pipe->legs : NULL; leg; leg = leg->next)
            charge_inputs(leg, (double)(fluid->now - pipe->stepped_at));

    double threshold = pause_threshold(fluid, node);
    bool has_changed = false;
    store->is_stale = store->is_pausing = false;
    for (uint32_t port = first; port < end; port++) {
        if (fluid->pipes[port].bundle != &fluid->pipes[port])
            continue;
        struct pipe *input = &fluid->pipes[fluid->pipes[port].opposite];
        double open = opening_for(fluid, input, threshold * input->width);
        has_changed |= open != input->open;
        store->is_pausing |= open < 1;
        input->held = input->held_growth = 0;
        pipe_set_open(fluid, input, open);
    }
    store->reviewed_at = fluid->now;
    if (has_changed && store->is_pausing)
        review_at_next_tick(fluid, store);
}
