#include "sim/routing.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "sim/record/weight_history.h"
#include "sim/routing/state.h"

/* Of advertising and updating, before the run. The default damping needs under ten. */
#define MAX_SETTLING_ROUNDS 1000

/* ---- Time ---- */

static void tick(struct routing *routing)
{
    cw_time period = routing->timing.period, sample = routing->timing.sample;
    routing->now = routing->next_sample;
    routing->next_sample += sample;
    agents_sample(routing);
    if ((routing->now - sample) % period == 0) {
        agents_update(routing);
        if (routing->last_change >= routing->now - period)
            agents_record(routing);
    }
    if (routing->now % period == 0)
        agents_advertise(routing, false);
}

/* After two periods without traffic or change, all further ones until `end` would be the same. */
static void skip_rest(struct routing *routing, cw_time idle_since, cw_time end)
{
    cw_time period = routing->timing.period, skipped = (end - routing->now) / period * period;
    if (!skipped || routing->bulletins.count ||
        routing->now - cw_max(idle_since, routing->last_change) <= 2 * period)
        return;
    routing->next_sample += skipped;
    agents_skip_samples(routing, routing->now + skipped);
}

cw_time routing_next(const struct routing *routing)
{
    return cw_min(routing->next_sample, routing->bulletins.next);
}

bool routing_catch_up(struct routing *routing, cw_time now, struct cw_error *err)
{
    for (cw_time idle_since = routing->next_sample; routing_next(routing) <= now;) {
        if (routing->bulletins.next <= routing->next_sample) {
            agents_receive(routing);
        } else {
            tick(routing);
            skip_rest(routing, idle_since, now);
        }
    }
    return !routing->exhausted || fail_no_memory(err);
}

bool routing_follow_routes(struct routing *routing, cw_time now, struct cw_error *err)
{
    routing->now = routing->last_change = now;
    if (routing->routes_epoch != routing->model->routes_epoch) {
        agents_learn_routes(routing);
        agents_record(routing);
    }
    return !routing->exhausted || fail_no_memory(err);
}

/* ---- Start and end ---- */

static struct cw_router describe_switch(const struct routing *routing, uint32_t ordinal,
                                        struct cw_router_port *ports)
{
    const struct node *node = node_at(routing, ordinal);
    for (uint32_t i = 0; i < node->n_ports; i++)
        ports[i] =
            (struct cw_router_port){ routing->model->topology->ports[node->first_port + i].peer,
                                     routing->model->port_facts[node->first_port + i].faces_host };
    return (struct cw_router){ ports, node->n_ports, routing->n_destinations };
}

static bool check_memory(const struct routing *routing, const struct routes *routes,
                         struct cw_error *err)
{
    struct cw_router_port ports[MAX_PORTS];
    double needed = group_table_bytes(routes);
    for (uint32_t s = 0; s < routing->n_switches; s++) {
        struct cw_router router = describe_switch(routing, s, ports);
        needed +=
            (double)routing->ops->state_size(routing->model->roles[CW_ROLE_LB].config, &router);
        needed += (double)router.n_ports * router.n_destinations * sizeof(float);
    }
    return needed <= (double)memory_available() ||
           cw_fail(err,
                   "weights for %u subnets in %u switches need %.0f MB of memory, but this run may "
                   "use only %s; use a smaller fabric, or raise the limit",
                   routing->n_destinations, routing->n_switches, needed / 1e6,
                   format_rounded(memory_available(), DIM_BYTES).text);
}

/* A queue's limit is its port's part, by rate, of the shared pool. */
static bool start_agent(struct routing *routing, const struct blueprint *blueprint,
                        uint32_t ordinal)
{
    const struct model *model = routing->model;
    struct cw_router_port ports[MAX_PORTS];
    struct cw_router router = describe_switch(routing, ordinal, ports);
    struct agent *agent = &routing->agents[ordinal];
    agent->state =
        array_aligned(routing->ops->state_size(model->roles[CW_ROLE_LB].config, &router), 1);
    agent->advertised = array_aligned(routing->n_destinations, sizeof *agent->advertised);
    if (!agent->state || !agent->advertised)
        return false;
    uint32_t node = model->topology->switches[ordinal];
    struct buffer_size buffer = blueprint_buffer(blueprint, node);
    agent->queue_limit_per_rate = (double)cw_max(buffer.total - buffer.headroom, 1) /
                                  (double)cw_max(routes_live_rate(blueprint->routes, node), 1);
    struct cw_self self = self_of(routing, ordinal);
    routing->ops->on_start(&self, &router);
    return true;
}

static void settle(struct routing *routing)
{
    int64_t before[CW_MAX_COUNTERS];
    memcpy(before, routing->counters, sizeof before);
    routing->is_settling = true;
    agents_sample(routing);
    agents_learn_routes(routing);
    for (int round = 0; round < MAX_SETTLING_ROUNDS; round++)
        if (!agents_advertise(routing, false) && !agents_update(routing))
            break;
    routing->is_settling = false;
    routing->model->groups->n_moves = 0;
    memcpy(routing->counters, before, sizeof before);
    agents_record(routing);
}

/* Samples lie on the windows' grid, and a period is a whole number of them. */
static void set_timing(struct routing *routing)
{
    struct cw_router_timing *timing = &routing->timing;
    routing->ops->timing(routing->model->roles[CW_ROLE_LB].config, timing);
    timing->sample = on_grid(cw_max(timing->sample, 1), routing->model->window);
    timing->period =
        cw_max((timing->period + timing->sample / 2) / timing->sample, 1) * timing->sample;
    timing->processing = cw_max(timing->processing, 1);
    routing->next_sample = timing->sample;
}

static bool start_capture(struct model *model, cw_time threshold)
{
    size_t n_ports = 2 * (size_t)model->topology->n_links;
    model->capture_threshold = threshold;
    model->captures = array_aligned(n_ports, sizeof *model->captures);
    for (size_t i = 0; i < n_ports; i++)
        if (model_holds_port(model, i))
            port_set_marking(model, &model->ports[i], model->ports[i].marking);
    return model->captures;
}

bool routing_new(struct model *model, const struct blueprint *blueprint, struct timeline *timeline,
                 struct routing **made, struct cw_error *err)
{
    const struct cw_router_ops *ops = &blueprint->schemes->schemes[CW_ROLE_LB]->router;
    const struct topology *topology = model->topology;
    *made = NULL;
    if (!ops->timing)
        return true;
    struct routing *routing = *made = malloc(sizeof *routing);
    if (!routing)
        return fail_no_memory(err);
    *routing = (struct routing){ .model = model,
                                 .ops = ops,
                                 .n_switches = topology->n_switches,
                                 .n_destinations = blueprint->routes->n_sets - 1,
                                 .bulletins = TIMERS_EMPTY };
    routing->counters = ranks_is_first(model->ranks)
                            ? model->workers[0]->scheme_counters[CW_ROLE_LB]
                            : routing->uncounted;
    set_timing(routing);
    if (!check_memory(routing, blueprint->routes, err))
        return false;
    routing->agents = array_aligned(routing->n_switches, sizeof *routing->agents);
    routing->readings = array_aligned(2 * (size_t)topology->n_links, sizeof *routing->readings);
    routing->samples = array_aligned(2 * (size_t)topology->n_links, sizeof *routing->samples);
    routing->hosts = array_aligned(routing->n_destinations, sizeof *routing->hosts);
    model->groups = group_table_new(blueprint->routes);
    if (timeline)
        routing->history = timeline->weights = weight_history_new(topology);
    bool ok =
        routing->agents && routing->readings && routing->samples && routing->hosts &&
        model->groups && (!timeline || routing->history) &&
        (routing->timing.capture == CW_NEVER || start_capture(model, routing->timing.capture));
    for (uint32_t s = 0; ok && s < routing->n_switches; s++)
        ok = start_agent(routing, blueprint, s);
    if (ok)
        settle(routing);
    return (ok && !routing->exhausted) || fail_no_memory(err);
}

void routing_free(struct routing *routing)
{
    if (!routing)
        return;
    for (uint32_t s = 0; routing->agents && s < routing->n_switches; s++) {
        free(routing->agents[s].state);
        free(routing->agents[s].advertised);
    }
    while (routing->bulletins.count)
        free(bulletin_take_next(routing));
    timers_free(&routing->bulletins);
    free(routing->agents);
    free(routing->readings);
    free(routing->samples);
    free(routing->hosts);
    free(routing);
}
