/* Runs the fluid in the ledger's windows, so that faults, jobs and controllers work as ever. */
#include "sim/fast/fast.h"

#include <stdlib.h>

#include "sim/fast/fluid.h"

/* So that a run still reports its progress, and hears of an interrupt. */
#define MOST_WINDOWS_AHEAD 256

/* ---- What the model asks of its driver ---- */

/* Only a storm sends packets, and is_storming tells the same. */
static void discard(struct worker *worker, struct port *port, const struct cw_packet *packet,
                    cw_time arrival)
{
    (void)worker, (void)port, (void)packet, (void)arrival;
}

/* A switch has started, or has had an order. */
static void wake(struct worker *worker, uint32_t node)
{
    struct fluid *fluid = CONTAINER_OF(worker, struct fluid, worker);
    if (!model_is_switch(fluid->model, node))
        return;
    struct switch_node *sw = model_switch(fluid->model, node);
    fluid->must_reroute = true;
    if (sw->timer_at != CW_NEVER)
        fluid_plan(fluid, sw->timer_at, FLUID_SWITCH, sw, node);
}

static const struct driver_ops fluid_ops = { .detour = discard, .wake = wake };

/* ---- Routing agents. The ledger runs them as a window opens ---- */

static cw_time routing_due(const struct fluid *fluid)
{
    cw_time window = fluid->model->window;
    return (routing_next(fluid->ledger->routing) + window - 1) / window * window;
}

/* The window before they run must end with the ports up to date. */
static cw_time wake_for_routing(const struct fluid *fluid)
{
    return fluid->owes_sample ? routing_due(fluid) - 1 : CW_NEVER;
}

static void follow_weights(struct fluid *fluid)
{
    uint64_t n_moves = fluid->model->groups->n_moves;
    fluid->must_reroute |= n_moves != fluid->n_bucket_moves;
    fluid->n_bucket_moves = n_moves;
    fluid->owes_sample |= fluid->ledger->n_open > 0;
}

static void publish_for_routing(struct fluid *fluid)
{
    if (fluid->now < routing_due(fluid))
        return;
    for (struct pipe *pipe = fluid->pipes; pipe < fluid->pipes + fluid->n_pipes; pipe++)
        counters_publish_port(fluid, pipe);
    fluid->owes_sample = fluid->ledger->n_open > 0;
}

/* ---- Faults ---- */

static void set_capacity(const struct fluid *fluid, struct pipe *pipe)
{
    pipe->capacity =
        pipe->width * (1 << WIRE_FRACTION_BITS) / (double)port_of_pipe(fluid, pipe)->byte_time;
    pipe->ceiling = fluid->is_fair && fluid->point.load < 1
                        ? pipe->capacity * (fluid->point.load + BALANCE_TOLERANCE)
                        : INFINITY;
}

static void follow_faults(struct fluid *fluid)
{
    const struct model *model = fluid->model;
    for (struct pipe *pipe = fluid->pipes; pipe < fluid->pipes + fluid->n_pipes; pipe++) {
        counters_publish_port(fluid, pipe);
        set_capacity(fluid, pipe);
        pipe_set_service(fluid, pipe);
        if (!model_is_switch(model, pipe->peer))
            pipe_set_open(fluid, pipe, !model_host(model, pipe->peer)->is_storming);
    }
    fluid->must_reroute = true;
}

/* ---- Windows ---- */

/*
 * A sample reads every port, so none is taken that the timeline is sure to thin out again, and at
 * most one in a tick.
 */
static void space_samples(const struct fluid *fluid)
{
    struct sampler *sampler = &fluid->ledger->sampler;
    const struct cw_network *network = &fluid->blueprint->network;
    double least =
        fluid->ledger->workload->bytes / network->n_hosts / per_picosecond(network->line_rate);
    least = lesser(least, (double)(cw_min(fluid->model->config.until, TIME_LIMIT) - fluid->now));
    least = greater(least, (double)(MAX_TIMELINE_SAMPLES * fluid->tick));
    sampler->next -= sampler->interval;
    while ((double)sampler->interval * MAX_TIMELINE_SAMPLES < least)
        sampler->interval *= 2;
    sampler->next += sampler->interval;
}

/* While anything flows, the run makes progress until its next event. */
static void note_progress(const struct fluid *fluid, cw_time next)
{
    if (fluid->n_flowing)
        fluid_progress_until(fluid, next);
}

/* Goes on through the windows in which the ledger has nothing to do. Returns the last one's end. */
static cw_time run_ahead(struct fluid *fluid, cw_time end)
{
    const struct ledger *ledger = fluid->ledger;
    if (ledger->controller || ledger->tuner || ledger->routing)
        return end;
    cw_time window = fluid->model->window;
    cw_time limit =
        cw_min(ledger->workload->ops->next_start(ledger->workload), ledger->faults.next);
    limit = cw_min(cw_min(limit, ledger->sampler.next - 1), ledger->result->end);
    for (int n = 0; n < MOST_WINDOWS_AHEAD && !fluid->must_report && !fluid->must_reroute; n++) {
        cw_time next = agenda_next(&fluid->agenda);
        note_progress(fluid, next);
        if (next >= limit || next - next % window + window > limit ||
            next - ledger->last_progress >= fluid->model->config.stall_time)
            break;
        end = next - next % window + window;
        fluid_run_events(fluid, end);
    }
    return end;
}

static void run_window(struct fluid *fluid, struct span span, bool has_faults)
{
    fluid_set_time(fluid, span.start);
    fluid->must_report = false;
    if (has_faults)
        follow_faults(fluid);
    if (fluid->ledger->routing)
        follow_weights(fluid);
    if (fluid->must_reroute) {
        fluid->must_reroute = false;
        fluid_run_events(fluid, span.start + 1);
        streams_reroute(fluid);
    }
    fluid_run_events(fluid, span.end);
    if (span.end == fluid->ledger->reached)
        span.end = fluid->ledger->reached = run_ahead(fluid, span.end);
    fluid_set_time(fluid, span.end);
    if (fluid->ledger->routing)
        publish_for_routing(fluid);
    if (span.end >= fluid->ledger->sampler.next)
        counters_publish(fluid);
}

static bool carry(void *argument, const struct flow *flow, const struct lone_times *alone,
                  const struct flow_record *record)
{
    struct fluid *fluid = argument;
    fluid_set_time(fluid, fluid->ledger->reached - fluid->model->window);
    return streams_carry(fluid, flow, alone, record);
}

/* ---- Start and end ---- */

static size_t state_size_of(const struct role *role)
{
    return role->sender.state_size ? role->sender.state_size(role->config) : 0;
}

/* The recovery tells its limit and its timeouts by how it treats a queue pair that gets no ACK. */
static bool ask_recovery(struct fluid *fluid)
{
    const struct role *role = &fluid->model->roles[CW_ROLE_RECOVERY];
    struct cw_qp qp = { .limit = UINT64_MAX, .timeout = CW_NEVER };
    int64_t counters[CW_MAX_COUNTERS] = { 0 };
    cw_time timer;
    struct cw_self self = { .config = role->config,
                            .state = array_aligned(state_size_of(role), 1),
                            .counters = counters,
                            .timer = &timer };
    if (!self.state)
        return false;
    if (role->sender.on_start)
        role->sender.on_start(&self, &qp);
    fluid->limit = (double)qp.limit * fluid->packet;
    for (uint64_t i = 0; i < N_TIMEOUTS; i++) {
        qp.next = qp.sent = i;
        if (role->sender.on_send && i < qp.limit)
            role->sender.on_send(&self, &qp, &(struct cw_packet){ .psn = (uint32_t)i });
        fluid->timeouts[i] = qp.timeout;
    }
    free(self.state);
    return true;
}

static bool adopt_schemes(struct fluid *fluid)
{
    const struct model *model = fluid->model;
    fluid->lb = fluid->blueprint->schemes->schemes[CW_ROLE_LB];
    fluid->cc = fluid->blueprint->schemes->schemes[CW_ROLE_CC];
    fluid->is_fair = !model->config.fast_transients;
    fluid->is_sampled = !fluid->is_fair && fluid->cc->fluid.kind != CW_FLUID_NOTIFIED;
    fluid->is_notified = !fluid->is_fair && !fluid->is_sampled && fluid->cc->sender.on_cnp;
    fluid->point = fluid->cc->fluid.operating_point
                       ? fluid->cc->fluid.operating_point(model->roles[CW_ROLE_CC].config)
                       : (struct cw_operating_point){ 1, model->config.ecn ? CW_NEVER : 0 };
    fluid->packet = (double)(model->config.wire.payload + model->config.wire.header);
    fluid->record_bytes =
        model->traits & CW_NEEDS_TELEMETRY ? (double)model->config.record_bytes : 0;
    /* Levels and telemetry act on a queue within a round trip, and would ring with longer steps. */
    bool is_quick = fluid->is_fair || model->traits & CW_NEEDS_ECHO;
    fluid->tick = cw_max(fluid->blueprint->network.base_rtt / (is_quick ? 2 : 1), 1);
    fluid->stream_size = sizeof(struct stream) + state_size_of(&model->roles[CW_ROLE_CC]);
    fluid->draft.lb_state_size = state_size_of(&model->roles[CW_ROLE_LB]);
    fluid->draft.lb_state = array_aligned(fluid->draft.lb_state_size, 1);
    return fluid->draft.lb_state && ask_recovery(fluid);
}

static bool build_pipes(struct fluid *fluid)
{
    const struct topology *topology = fluid->model->topology;
    fluid->n_pipes = 2 * (size_t)topology->n_links;
    fluid->pipes = array_aligned(fluid->n_pipes, sizeof *fluid->pipes);
    fluid->stores = array_aligned(topology->n_nodes, sizeof *fluid->stores);
    fluid->draft.place_of = array_aligned(fluid->n_pipes, sizeof *fluid->draft.place_of);
    if (!fluid->pipes || !fluid->stores || !fluid->draft.place_of)
        return false;
    for (size_t i = 0; i < fluid->n_pipes; i++) {
        struct pipe *pipe = &fluid->pipes[i];
        const struct link_end *end = &topology->ports[i];
        uint32_t node = topology_owner(topology, i);
        *pipe = (struct pipe){ .is_nic = !topology->nodes[node].is_switch,
                               .calm_load = -1,
                               .passes = 1,
                               .level = INFINITY,
                               .due = CW_NEVER,
                               .alarm = CW_NEVER,
                               .open = 1,
                               .loss = fluid->model->ports[i].loss,
                               .bundle = pipe,
                               .width = 1,
                               .node = node,
                               .peer = end->peer,
                               .opposite = topology_opposite(topology, i) };
        for (uint8_t slot = 0; slot < N_DIVIDERS; slot++)
            pipe->dividers[slot] = slot;
        pipe->capture_after =
            fluid->model->captures ? (double)fluid->model->capture_threshold : INFINITY;
    }
    if (!bundle_pipes(fluid))
        return false;
    for (struct pipe *pipe = fluid->pipes; pipe < fluid->pipes + fluid->n_pipes; pipe++) {
        set_capacity(fluid, pipe);
        pipe->service = pipe->capacity;
    }
    return true;
}

static bool run(void *state, struct ledger *ledger, struct cw_error *err)
{
    struct fluid *fluid = state;
    fluid->ledger = ledger;
    ledger->result->is_approximate = true;
    fluid->blueprint = ledger->connections.blueprint;
    if (!adopt_schemes(fluid) || !build_pipes(fluid))
        return fail_no_memory(err);
    ledger->carrier = (struct carrier){ carry, fluid };
    struct span span;
    for (bool is_sampling = false; !ledger->failed && !fluid->agenda.exhausted;) {
        cw_time next = agenda_next(&fluid->agenda), faults_done = ledger->faults.done;
        note_progress(fluid, next);
        next = cw_min(next, wake_for_routing(fluid));
        if (!ledger_turn(ledger, is_sampling ? cw_min(next, ledger->sampler.next - 1) : next,
                         &span))
            break;
        if (!is_sampling && ledger->sampler.next != CW_NEVER) {
            is_sampling = true;
            space_samples(fluid);
        }
        run_window(fluid, span, ledger->faults.done != faults_done);
    }
    if (fluid->agenda.exhausted)
        return fail_no_memory(err);
    fluid_set_time(fluid, cw_max(fluid->now, ledger->result->end));
    counters_publish(fluid);
    streams_record_open(fluid);
    fluid->worker.counters[COUNT_DATA_PACKET_HOPS] = (int64_t)fluid->packet_hops;
    return true;
}

static bool start(struct model *model, unsigned threads, void **state, struct cw_error *err)
{
    (void)threads;
    struct fluid *fluid = *state = array_aligned(1, sizeof *fluid);
    if (!fluid)
        return fail_no_memory(err);
    fluid->model = model;
    fluid->epoch = 1;
    fluid->worker.driver = &fluid_ops;
    fluid->workers[0] = &fluid->worker;
    return model_attach(model, fluid->workers, 1, NULL, err);
}

static void stop(void *state)
{
    struct fluid *fluid = state;
    if (!fluid)
        return;
    for (size_t i = 0; i < fluid->n_streams; i++)
        free(fluid->streams[i]->legs);
    free((void *)fluid->streams);
    map_free(&fluid->shared, NULL);
    arena_free(&fluid->stream_pool.arena);
    arena_free(&fluid->batch_pool.arena);
    arena_free(&fluid->sample_pool.arena);
    free(fluid->draft.parts);
    free(fluid->draft.place_of);
    free(fluid->draft.lb_state);
    free(fluid->pipes);
    free(fluid->stores);
    agenda_free(&fluid->agenda);
    worker_free(&fluid->worker);
    free(fluid);
}

const struct driver fast_driver = { .start = start, .run = run, .stop = stop };
