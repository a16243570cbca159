#include "sim/model/model.h"

#include <stdlib.h>

#include "base/random.h"
#include "sim/blueprint.h"
#include "sim/model/cells.h"
#include "sim/model/intake.h"
#include "sim/model/pinger.h"
#include "sim/model/signal.h"
#include "sim/model/telemetry.h"

static size_t state_size(size_t (*size_of)(const void *), const void *config)
{
    return size_of ? size_rounded_up(size_of(config), _Alignof(max_align_t)) : 0;
}

static void adopt_schemes(struct model *model, const struct scheme_set *schemes, size_t guard)
{
    size_t sender_size = sizeof(struct sender);
    for (int role = 0; role < CW_N_ROLES; role++) {
        const struct cw_sender_ops *ops = &schemes->schemes[role]->sender;
        model->roles[role] = (struct role){ .config = schemes->configs[role],
                                            .sender_state_at = sender_size,
                                            .sender = *ops };
        sender_size += state_size(ops->state_size, schemes->configs[role]) + guard;
    }
    model->at_receiver = schemes->schemes[CW_ROLE_RECOVERY]->receiver;
    model->in_switch = schemes->schemes[CW_ROLE_LB]->in_switch;
    model->cc_in_switch = schemes->schemes[CW_ROLE_CC]->in_switch;
    model->takes_reports = schemes->schemes[CW_ROLE_LB]->controller.on_report;
    if (schemes->schemes[CW_ROLE_HOST])
        model->in_host = schemes->schemes[CW_ROLE_HOST]->in_host;
    model->host_config = schemes->configs[CW_ROLE_HOST];
    model->traits = schemes->traits;
    model->plain_acks = model->config.ack_every == 1 && !model->at_receiver.on_reply;
    model->marks_are_cnps = (model->traits & CW_NEEDS_CNP) && model->config.cnp_in_ack;
    model->sends_cnps = (model->traits & CW_NEEDS_CNP) && !model->config.cnp_in_ack;

    size_t receiver_size = sizeof(struct receiver);
    for (int role = CW_ROLE_RECOVERY; role >= 0; role--) {
        const struct cw_receiver_ops *ops = &schemes->schemes[role]->receiver;
        model->roles[role].receiver_state_at = receiver_size - sizeof(struct receiver);
        model->roles[role].on_telemetry = ops->on_telemetry;
        receiver_size += state_size(ops->state_size, schemes->configs[role]) + guard;
    }
    struct connection_table *table = &model->connections;
    table->sender_at = sizeof(struct connection) + size_rounded_up(receiver_size, CACHE_LINE);
    table->slot_size = table->sender_at + size_rounded_up(sender_size, CACHE_LINE);
}

static void build_ports(struct model *model, const struct blueprint *blueprint, uint32_t node,
                        struct class_queue *queues)
{
    const struct topology *topology = model->topology;
    uint64_t seed = (uint64_t)model->config.seed, draw = (uint64_t)model->config.ecn_draw;
    for (uint32_t i = 0; i < topology->nodes[node].n_ports; i++) {
        uint32_t index = topology->nodes[node].first_port + i;
        const struct link_end *end = &topology->ports[index];
        const struct link *link = &topology->links[end->link];
        model->ports[index] = (struct port){
            .next_at = CW_NEVER,
            .byte_time = wire_byte_time(link->rate),
            .delay = link->delay,
            .peer_port = end->peer_port,
            .classes = &queues[(size_t)i * model->n_classes],
            .marking_random = random_stream(seed, RANDOM_MARKING, draw << 32 | index),
            .loss_random = random_stream(seed, RANDOM_LOSS, index),
            .short_link = link->delay < blueprint->short_delay,
        };
        for (unsigned k = 0; k < model->n_classes; k++)
            model->ports[index].classes[k].weight = blueprint->class_weights[k];
        port_set_marking(model, &model->ports[index], blueprint_marking(blueprint, link->rate));
        port_set_loss(&model->ports[index], blueprint_loss(blueprint, link));
    }
}

static void describe_ports(struct model *model)
{
    const struct topology *topology = model->topology;
    for (size_t i = 0; i < 2 * (size_t)topology->n_links; i++) {
        const struct link_end *end = &topology->ports[i];
        const struct link *link = &topology->links[end->link];
        model->port_facts[i] = (struct cw_port_facts){ link->rate, link->delay,
                                                       !topology->nodes[end->peer].is_switch };
    }
}

static void build_host(struct model *model, uint32_t node, struct ready_list *ready)
{
    const struct node *facts = &model->topology->nodes[node];
    *model_host(model, node) = (struct host){ .model = model,
                                              .ports = &model->ports[facts->first_port],
                                              .ready = ready,
                                              .node = node,
                                              .plain_dst = node,
                                              .n_ports = facts->n_ports,
                                              .timers = TIMERS_EMPTY };
}

static void build_switch(struct model *model, const struct blueprint *blueprint, uint32_t node,
                         struct ingress *ingress)
{
    const struct topology *topology = model->topology;
    const struct sim_config *config = &model->config;
    const struct node *facts = &topology->nodes[node];
    size_t n_queues = (size_t)facts->n_ports * model->n_classes;
    for (size_t i = 0; i < n_queues; i++) {
        uint32_t link = topology_port(topology, node, (uint32_t)(i / model->n_classes))->link;
        ingress[i].headroom = blueprint_headroom(blueprint, &topology->links[link]);
    }
    struct buffer_size size = blueprint_buffer(blueprint, node);
    double alpha = config->pfc ? config->pfc_alpha : config->drop_alpha;
    unsigned lb_kinds = model->in_switch.on_packet ? model->in_switch.kinds : 0;
    unsigned cc_kinds = model->cc_in_switch.on_enqueue ? model->cc_in_switch.kinds : 0;
    *model_switch(model, node) = (struct switch_node){
        .ports = &model->ports[facts->first_port],
        .queues = (struct class_queue *)(void *)ingress - n_queues,
        .ingress = ingress,
        .backlogged = (uint64_t *)(ingress + n_queues),
        .buffer = { .free = size.total - size.headroom,
                    .alpha = (int64_t)(alpha * (1 << ALPHA_BITS)),
                    .roomy_alpha = config->cell > 1 ? 0 : (int64_t)(alpha * (1 << ALPHA_BITS)),
                    .guaranteed =
                        2 * in_whole_cells(blueprint_largest_packet(blueprint), config->cell),
                    .hysteresis = config->pfc_hysteresis,
                    .lossless = config->pfc },
        .n_classes = model->n_classes,
        .scheme_kinds = lb_kinds | cc_kinds | (config->tenants ? ~0U : 0),
        .lb_kinds = lb_kinds,
        .cc_kinds = cc_kinds,
        .earliest = CW_NEVER,
        .timer_at = CW_NEVER,
        .watchdog_at = CW_NEVER,
        .adder_at = CW_NEVER,
        .view = { .edge = CW_NO_EDGE,
                  .n_ports = facts->n_ports,
                  .ports = &model->port_facts[facts->first_port],
                  .edge_of_host = model->edge_of_host,
                  .random = random_stream((uint64_t)config->seed, RANDOM_SWITCH, node) },
    };
}

static void outline_node(struct model *model, uint32_t node)
{
    const struct node *facts = &model->topology->nodes[node];
    if (facts->is_switch)
        model_switch(model, node)->view =
            (struct cw_switch){ .edge = CW_NO_EDGE,
                                .n_ports = facts->n_ports,
                                .ports = &model->port_facts[facts->first_port] };
    else
        build_host(model, node, NULL);
}

/* Whole cache lines, so that nodes of different threads share none. */
static size_t node_memory_size(const struct model *model, const struct node *node)
{
    size_t each = sizeof(struct class_queue) +
                  (node->is_switch ? sizeof(struct ingress) : sizeof(struct ready_list));
    size_t bits = node->is_switch ? (node->n_ports + 63) / 64 * sizeof(uint64_t) : 0;
    return size_rounded_up(each * node->n_ports * model->n_classes + bits, CACHE_LINE);
}

static bool build_nodes(struct model *model, const struct blueprint *blueprint)
{
    const struct topology *topology = model->topology;
    describe_ports(model);
    size_t total = 0;
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        total += model_holds(model, node) ? node_memory_size(model, &topology->nodes[node]) : 0;
    char *memory = model->node_memory = array_aligned(total, 1);
    if (!memory)
        return false;
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        if (!model_holds(model, node)) {
            outline_node(model, node);
            continue;
        }
        const struct node *facts = &topology->nodes[node];
        struct class_queue *queues = (void *)memory;
        void *rest = queues + (size_t)facts->n_ports * model->n_classes;
        build_ports(model, blueprint, node, queues);
        if (facts->is_switch)
            build_switch(model, blueprint, node, rest);
        else
            build_host(model, node, rest);
        memory += node_memory_size(model, facts);
    }
    return true;
}

static void number_edges(struct model *model)
{
    const struct topology *topology = model->topology;
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        model->edge_of_host[node] = CW_NO_EDGE;
    uint32_t n_edges = 0;
    for (uint32_t s = 0; s < topology->n_switches; s++) {
        struct cw_switch *view = &model->switches[s].view;
        for (uint32_t i = 0; i < view->n_ports; i++) {
            if (!view->ports[i].faces_host)
                continue;
            if (view->edge == CW_NO_EDGE)
                view->edge = n_edges++;
            uint32_t host = topology_port(topology, topology->switches[s], i)->peer;
            if (model->edge_of_host[host] == CW_NO_EDGE)
                model->edge_of_host[host] = view->edge;
        }
    }
}

bool model_build(struct model *model, const struct blueprint *blueprint, struct cw_error *err)
{
    const struct topology *topology = blueprint->routes->topology;
    *model = (struct model){ .config = blueprint->config,
                             .n_classes = blueprint->n_classes,
                             .topology = topology,
                             .window = blueprint->window,
                             .short_delay = blueprint->short_delay,
                             .ranks = blueprint->ranks,
                             .rank_of = blueprint->rank_of,
                             .rank = ranks_own(blueprint->ranks),
                             .trails.max_hops = blueprint_telemetry_hops(blueprint) };
    adopt_schemes(model, blueprint->schemes, blueprint->state_guard);

    size_t n_ports = 2 * (size_t)topology->n_links;
    model->hosts = array_aligned(topology->n_hosts, sizeof *model->hosts);
    model->switches = array_aligned(topology->n_switches, sizeof *model->switches);
    model->ports = array_sparse(n_ports, sizeof *model->ports);
    model->port_facts = array_aligned(n_ports, sizeof *model->port_facts);
    model->edge_of_host = array_aligned(topology->n_nodes, sizeof *model->edge_of_host);
    model->reception_size = size_rounded_up(
        state_size(model->at_receiver.host_state_size, model->roles[CW_ROLE_RECOVERY].config),
        CACHE_LINE);
    model->reception_states = array_sparse(topology->n_hosts, model->reception_size);
    if (!model->reception_states || !model->hosts || !model->switches || !model->ports ||
        !model->port_facts || !model->edge_of_host || !build_nodes(model, blueprint) ||
        !intakes_build(model, blueprint))
        return fail_no_memory(err);
    number_edges(model);
    model_set_forwarding(model, blueprint->routes, sim_hashing(&model->config));
    return pinging_build(model, blueprint, err);
}

bool model_next_ports(const struct model *model, struct port_run *run)
{
    const struct topology *topology = model->topology;
    uint32_t node = run->next_node;
    while (node < topology->n_nodes && !model_holds(model, node))
        node++;
    if (node == topology->n_nodes)
        return false;
    run->first = topology->nodes[node].first_port;
    if (!model->rank_of)
        node = topology->n_nodes;
    while (node < topology->n_nodes && model_holds(model, node))
        node++;
    run->end = topology->nodes[node - 1].first_port + topology->nodes[node - 1].n_ports;
    run->next_node = node;
    return true;
}

void model_set_forwarding(struct model *model, const struct routes *routes, struct hashing hashing)
{
    const struct topology *topology = model->topology;
    model->routes = routes;
    model->hashing = hashing;
    model->routes_epoch++;
    for (uint32_t i = 0; i < topology->n_hosts; i++)
        model->hosts[i].hash_seed = hash_seed_of(hashing, topology->hosts[i]);
    for (uint32_t i = 0; i < topology->n_switches; i++) {
        model->switches[i].hash_seed = hash_seed_of(hashing, topology->switches[i]);
        model->switches[i].hash_model = hashing.model;
        model->switches[i].routes = routes_of_switch(routes, topology->switches[i]);
    }
}

static bool start_in_switch(const struct cw_switch_ops *ops, struct cw_self self,
                            struct cw_switch *view, void **state)
{
    if (ops->state_size) {
        self.state = *state = array_aligned(ops->state_size(self.config, view), 1);
        if (!*state)
            return false;
    }
    if (ops->on_start)
        ops->on_start(&self, view);
    return true;
}

static bool start_switch_schemes(const struct model *model, struct switch_node *sw)
{
    return start_in_switch(&model->cc_in_switch, switch_cc_self(sw, 0), &sw->view, &sw->cc_state) &&
           start_in_switch(&model->in_switch, switch_scheme_self(sw, 0), &sw->view,
                           &sw->scheme_state);
}

bool model_attach(struct model *model, struct worker **workers, unsigned n_workers,
                  const uint16_t *owners, struct cw_error *err)
{
    const struct topology *topology = model->topology;
    model->workers = workers;
    model->n_workers = n_workers;
    for (unsigned i = 0; i < n_workers; i++) {
        workers[i]->model = model;
        workers[i]->services.report = signal_from_sender;
        workers[i]->whole_ns = model->config.wire.whole_ns;
        workers[i]->detour = workers[i]->driver->detour;
    }
    bool tells_delay = model->traits & CW_NEEDS_HOST_DELAY && model->config.host.on;
    if ((model->traits & CW_NEEDS_TELEMETRY || model->in_host.on_packet || tells_delay ||
         model->tina) &&
        !telemetry_attach(model))
        return fail_no_memory(err);
    for (uint32_t i = 0; i < topology->n_hosts; i++)
        if (model_holds(model, topology->hosts[i]))
            model->hosts[i].worker = workers[owners ? owners[topology->hosts[i]] : 0];
    pinging_start(model);
    for (uint32_t i = 0; i < topology->n_switches; i++) {
        struct switch_node *sw = &model->switches[i];
        if (!model_holds(model, topology->switches[i]))
            continue;
        sw->worker = workers[owners ? owners[topology->switches[i]] : 0];
        if (!start_switch_schemes(model, sw))
            return fail_no_memory(err);
        if (sw->timer_at != CW_NEVER)
            sw->worker->driver->wake(sw->worker, topology->switches[i]);
    }
    return true;
}

void model_free(struct model *model)
{
    for (uint32_t i = 0; model->hosts && i < model->topology->n_hosts; i++)
        timers_free(&model->hosts[i].timers);
    for (uint32_t i = 0; model->switches && i < model->topology->n_switches; i++) {
        free(model->switches[i].scheme_state);
        free(model->switches[i].cc_state);
    }
    intakes_free(model);
    group_table_free(model->groups);
    free(model->captures);
    pinging_free(model);
    free(model->hosts);
    free(model->switches);
    free(model->ports);
    free(model->port_facts);
    free(model->edge_of_host);
    free(model->reception_states);
    free(model->node_memory);
    free(model->trails.pages);
}
