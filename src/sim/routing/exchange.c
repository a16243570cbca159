/* Routes and advertisements go to the agents, and their weights to the switches. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/record/weight_history.h"
#include "sim/routing/state.h"

/* ---- Weights ---- */

/* None where the destination's hosts are. */
static struct cw_next_hops hops_onward(const struct routing *routing, uint32_t ordinal,
                                       uint32_t destination)
{
    const struct model *model = routing->model;
    uint32_t node = model->topology->switches[ordinal];
    struct switch_routes routes = routes_of_switch(model->routes, node);
    struct cw_next_hops hops = routes_lookup(&routes, routing->hosts[destination]);
    if (hops.count &&
        !model_is_switch(model, topology_port(model->topology, node, hops.ports[0])->peer))
        hops.count = 0;
    return hops;
}

static void read_paths(const struct routing *routing, uint32_t ordinal, uint32_t destination,
                       struct cw_next_hops hops, struct cw_weighted_path *paths)
{
    struct cw_self self = self_of(routing, ordinal);
    for (uint32_t i = 0; i < hops.count; i++)
        routing->ops->path(&self, destination, hops.ports[i], &paths[i]);
}

static void install(struct routing *routing, uint32_t ordinal, uint32_t destination)
{
    struct cw_weighted_path paths[MAX_PORTS];
    uint16_t weights[MAX_PORTS];
    uint32_t n_ports = node_at(routing, ordinal)->n_ports;
    struct cw_next_hops hops = hops_onward(routing, ordinal, destination);
    struct group_table *table = routing->model->groups;
    read_paths(routing, ordinal, destination, hops, paths);
    memset(weights, 0, n_ports * sizeof *weights);
    for (uint32_t i = 0; i < hops.count; i++)
        weights[hops.ports[i]] = paths[i].weight;
    if (!group_install(table, group_at(table, ordinal, destination), hops, weights, n_ports))
        routing->exhausted = true;
}

static bool update_switch(struct routing *routing, uint32_t ordinal)
{
    struct cw_self self = self_of(routing, ordinal);
    bool is_moving = false;
    for (uint32_t d = 0; d < routing->n_destinations; d++) {
        if (!routing->ops->on_update(&self, d))
            continue;
        is_moving = true;
        routing->last_change = routing->now;
        install(routing, ordinal, d);
    }
    return is_moving;
}

bool agents_update(struct routing *routing)
{
    bool is_moving = false;
    for (uint32_t s = 0; s < routing->n_switches; s++)
        is_moving |= update_switch(routing, s);
    return is_moving;
}

void agents_record(struct routing *routing)
{
    const struct group_table *table = routing->model->groups;
    struct cw_weighted_path paths[MAX_PORTS];
    if (!routing->history || !weight_history_begin(routing->history, routing->now, table->n_moves))
        return;
    for (uint32_t s = 0; s < routing->n_switches; s++) {
        for (uint32_t d = 0; d < routing->n_destinations; d++) {
            if (!group_at(table, s, d)->hops)
                continue;
            struct cw_next_hops hops = hops_onward(routing, s, d);
            read_paths(routing, s, d, hops, paths);
            weight_history_add(routing->history, node_at(routing, s)->first_port, hops, paths);
        }
    }
}

/* ---- Advertisements ---- */

static void deliver(struct routing *routing, uint32_t ordinal, uint32_t port, const float *values)
{
    struct cw_self self = self_of(routing, ordinal);
    for (uint32_t d = 0; d < routing->n_destinations; d++)
        routing->ops->on_advertisement(&self, d, port, values[d]);
    routing->agents[ordinal].has_news = true;
    routing->last_change = routing->now;
}

static void send_bulletin(struct routing *routing, const struct link_end *end, const float *values)
{
    const struct topology *topology = routing->model->topology;
    uint32_t ordinal = topology->nodes[end->peer].ordinal;
    if (routing->is_settling) {
        deliver(routing, ordinal, end->peer_port, values);
        return;
    }
    size_t size = routing->n_destinations * sizeof *values;
    struct bulletin *bulletin = malloc(sizeof *bulletin + size);
    if (!bulletin || !timers_reserve(&routing->bulletins, routing->bulletins.count + 1)) {
        free(bulletin);
        routing->exhausted = true;
        return;
    }
    *bulletin = (struct bulletin){ { .order = routing->n_bulletins++ }, ordinal, end->peer_port };
    memcpy(bulletin->values, values, size);
    timers_set(&routing->bulletins, &bulletin->timer,
               routing->now + topology->links[end->link].delay + routing->timing.processing);
}

/* As in BGP, nothing is sent unless it is news, or a session may be new. */
static bool advertise(struct routing *routing, uint32_t ordinal, bool regardless)
{
    const struct model *model = routing->model;
    const struct node *node = node_at(routing, ordinal);
    float *advertised = routing->agents[ordinal].advertised;
    struct cw_self self = self_of(routing, ordinal);
    bool has_changed = regardless;
    routing->agents[ordinal].has_news = false;
    for (uint32_t d = 0; d < routing->n_destinations; d++) {
        float value = routing->ops->advertise(&self, d);
        has_changed |= value != advertised[d] && !(isnan(value) && isnan(advertised[d]));
        advertised[d] = value;
    }
    for (uint32_t i = node->first_port; has_changed && i < node->first_port + node->n_ports; i++)
        if (!model->port_facts[i].faces_host && !model->ports[i].is_down)
            send_bulletin(routing, &model->topology->ports[i], advertised);
    return has_changed;
}

bool agents_advertise(struct routing *routing, bool regardless)
{
    bool has_changed = false;
    for (uint32_t s = 0; s < routing->n_switches; s++)
        has_changed |= advertise(routing, s, regardless);
    return has_changed;
}

struct bulletin *bulletin_take_next(struct routing *routing)
{
    return CONTAINER_OF(timers_take_first(&routing->bulletins), struct bulletin, timer);
}

/* A switch reads all that has come before it passes anything on. */
void agents_receive(struct routing *routing)
{
    routing->now = routing->bulletins.next;
    while (routing->bulletins.next == routing->now) {
        struct bulletin *bulletin = bulletin_take_next(routing);
        deliver(routing, bulletin->ordinal, bulletin->port, bulletin->values);
        free(bulletin);
    }
    bool has_moved = false;
    for (uint32_t s = 0; s < routing->n_switches; s++) {
        if (!routing->agents[s].has_news)
            continue;
        has_moved |= routing->timing.updates_on_news && update_switch(routing, s);
        advertise(routing, s, false);
    }
    if (has_moved)
        agents_record(routing);
}

/* ---- Routes ---- */

/* Of a subnet's hosts, one with the most live links. */
static void choose_hosts(struct routing *routing)
{
    const struct model *model = routing->model;
    const struct route_target *targets = model->routes->targets;
    memset(routing->hosts, 0xff, routing->n_destinations * sizeof *routing->hosts);
    for (uint32_t i = 0; i < model->topology->n_hosts; i++) {
        uint32_t host = model->topology->hosts[i], d = group_destination(model->groups, host);
        if (d < routing->n_destinations &&
            (routing->hosts[d] == NO_NODE ||
             targets[host].n_links > targets[routing->hosts[d]].n_links))
            routing->hosts[d] = host;
    }
}

static struct cw_next_hops downlinks(const struct routing *routing, uint32_t ordinal,
                                     uint32_t destination, uint16_t *ports)
{
    const struct model *model = routing->model;
    const struct node *node = node_at(routing, ordinal);
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->n_ports; i++) {
        const struct link_end *end = &model->topology->ports[node->first_port + i];
        if (!model_is_switch(model, end->peer) && !model->routes->link_down[end->link] &&
            group_destination(model->groups, end->peer) == destination)
            ports[count++] = (uint16_t)i;
    }
    return (struct cw_next_hops){ ports, count };
}

void agents_learn_routes(struct routing *routing)
{
    uint16_t ports[MAX_PORTS];
    routing->routes_epoch = routing->model->routes_epoch;
    routing->last_change = routing->now;
    choose_hosts(routing);
    for (uint32_t s = 0; s < routing->n_switches; s++) {
        struct cw_self self = self_of(routing, s);
        for (uint32_t d = 0; d < routing->n_destinations; d++) {
            struct cw_next_hops hops = hops_onward(routing, s, d);
            if (!hops.count)
                hops = downlinks(routing, s, d, ports);
            routing->ops->on_route(&self, d, &hops);
            install(routing, s, d);
        }
    }
    agents_advertise(routing, true);
}
