#include "sim/blueprint.h"

#include <stdlib.h>

#include "base/param.h"
#include "fabric/servers.h"
#include "sim/blueprint/classes.h"
#include "sim/blueprint/switch_plan.h"
#include "sim/tina/tina.h"

#define SHORT_DELAY (100 * CW_NS)
#define LONGEST_WINDOW (4 * CW_US)

_Static_assert(LONGEST_WINDOW < 1 << WINDOW_BITS, "offsets in a window must fit their field");

uint32_t blueprint_telemetry_hops(const struct blueprint *blueprint)
{
    if (!(blueprint->schemes->traits & CW_NEEDS_TELEMETRY))
        return 0;
    /* A fault may make paths longer. */
    return blueprint->faults.count
               ? CW_MAX_HOPS
               : (uint32_t)cw_min(blueprint->network.max_links - 1, CW_MAX_HOPS);
}

int64_t blueprint_largest_packet(const struct blueprint *blueprint)
{
    const struct wire_format *wire = &blueprint->config.wire;
    int64_t records = blueprint_telemetry_hops(blueprint) * blueprint->config.record_bytes;
    return cw_max(cw_max(wire->payload + wire->header, wire->ack) + records,
                  cw_max(blueprint->largest_tina_packet, PAUSE_FRAME_BYTES));
}

double blueprint_loss(const struct blueprint *blueprint, const struct link *link)
{
    return link->loss > 0 ? link->loss : blueprint->config.link_loss;
}

static bool derive_window(struct blueprint *blueprint, struct cw_error *err)
{
    const struct topology *topology = blueprint->routes->topology;
    cw_time longest = 0;
    for (uint32_t i = 0; i < topology->n_links; i++)
        longest = cw_max(longest, topology->links[i].delay);
    blueprint->short_delay = cw_max(cw_min(SHORT_DELAY, longest / 4), CW_NS);
    blueprint->window = LONGEST_WINDOW;
    for (uint32_t i = 0; i < topology->n_links; i++)
        if (topology->links[i].delay >= blueprint->short_delay)
            blueprint->window = cw_min(blueprint->window, topology->links[i].delay);

    struct sim_config *config = &blueprint->config;
    if (config->signal_delay == CW_AUTO)
        config->signal_delay = blueprint->window;
    if (config->signal_delay < blueprint->window)
        return cw_fail(err,
                       "signal_delay: nothing crosses this fabric's links in %s; give at "
                       "least %s, or auto",
                       format_exact(config->signal_delay, DIM_TIME).text,
                       format_exact(blueprint->window, DIM_TIME).text);
    return true;
}

static void survey_hosts(struct cw_network *network, const struct topology *topology)
{
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        bool is_switch = topology->nodes[node].is_switch, has_host = false;
        for (uint32_t i = 0; i < topology->nodes[node].n_ports; i++) {
            const struct link_end *end = topology_port(topology, node, i);
            has_host |= !topology->nodes[end->peer].is_switch;
            if (is_switch)
                continue;
            network->line_rate = cw_max(network->line_rate, topology->links[end->link].rate);
            network->multi_homed |= end->peer != topology_port(topology, node, 0)->peer;
        }
        network->n_edges += is_switch && has_host;
    }
}

static bool faults_lose_packets(const struct blueprint *blueprint)
{
    const struct fault_list *faults = &blueprint->faults;
    for (size_t i = 0; i < faults->count; i++)
        if (!faults->items[i].silent)
            return true;
    return fault_list_has(faults, FAULT_DOWN) || fault_list_has(faults, FAULT_LOSSY) ||
           (fault_list_has(faults, FAULT_STORM) && blueprint->config.pfc_watchdog != CW_NEVER);
}

static bool derive_network(struct blueprint *blueprint, struct lone_model *lone,
                           struct cw_error *err)
{
    const struct topology *topology = blueprint->routes->topology;
    struct sim_config *config = &blueprint->config;
    struct lone_extremes extremes;
    if (!lone_extremes(lone, &extremes, err))
        return false;
    if (!extremes.rtt && !(servers_count(topology) && topology->n_links))
        return cw_fail(err, "no two hosts of the topology reach each other; add links");
    /* Only NVLink can carry anything, but the schemes derive their timers from a round trip. */
    if (!extremes.rtt)
        extremes = (struct lone_extremes){ .rtt = 4 * blueprint->window, .max_links = 2 };

    struct cw_network *network = &blueprint->network;
    *network = (struct cw_network){ .base_rtt = extremes.rtt,
                                    .payload = config->wire.payload,
                                    .header = config->wire.header,
                                    .n_hosts = topology->n_hosts,
                                    .n_nodes = topology->n_nodes,
                                    .n_classes = blueprint->n_classes,
                                    .signal_delay = config->signal_delay,
                                    .record_bytes = config->record_bytes,
                                    .max_links = extremes.max_links,
                                    .lossless = config->pfc && !faults_lose_packets(blueprint),
                                    .ecn = config->ecn,
                                    .reordering_marks = config->reordering_marks,
                                    .traits = blueprint->schemes->traits };
    network->switches_tag_acks =
        blueprint->schemes->schemes[CW_ROLE_LB]->in_switch.kinds & 1 << CW_PACKET_ACK;
    survey_hosts(network, topology);
    for (uint32_t i = 0; i < topology->n_links; i++)
        network->lossless &= blueprint_loss(blueprint, &topology->links[i]) == 0;

    if (config->bdp == CW_AUTO)
        config->bdp = bytes_in(network->base_rtt, network->line_rate);
    if (config->bdp > MAX_BYTES_SETTING)
        return cw_fail(err, "the bandwidth-delay product is over the limit of 100GB; use shorter "
                            "or slower links, or set nic.bdp");
    network->bdp = config->bdp;
    if (config->ack_delay == CW_AUTO)
        config->ack_delay = network->base_rtt;
    network->ack_lag =
        cw_min(config->ack_every - 1,
               bytes_in(config->ack_delay, network->line_rate) / network->payload + 1);
    if (config->stall_time == CW_AUTO)
        config->stall_time = cw_max(CW_SECOND, 1000 * cw_min(network->base_rtt, 100 * CW_SECOND));
    if (config->pfc_hysteresis == CW_AUTO)
        config->pfc_hysteresis = 2 * blueprint_largest_packet(blueprint);
    return true;
}

static bool check_needs(const struct blueprint *blueprint, struct cw_error *err)
{
    if (blueprint->config.reaction_delay && blueprint->config.cnp_in_ack)
        return cw_fail(err,
                       "nic.reaction_delay needs CNPs of their own; set compat.cnp_in_ack=off");
    if (blueprint->schemes->schemes[CW_ROLE_HOST] && !blueprint->config.host.on)
        return cw_fail(err, "%s needs the host model; set host=on",
                       blueprint->schemes->schemes[CW_ROLE_HOST]->name);
    return true;
}

static bool parse_faults(struct blueprint *blueprint, struct cw_error *err)
{
    const struct sim_config *config = &blueprint->config;
    if (!fault_list_parse(&blueprint->faults, config->faults, blueprint->routes->topology, err))
        return fail_within(err, NO_PLACE, "faults");
    bool pauses_hold = config->pfc && !config->pause_lapse;
    if (!pauses_hold && fault_list_has(&blueprint->faults, FAULT_STORM))
        return cw_fail(err, "faults: a pause storm needs pfc=on and compat.pause_lapse=0");
    if (config->pause_lapse && config->pfc_watchdog != CW_NEVER)
        return cw_fail(err, "pfc.watchdog needs pauses that hold; set compat.pause_lapse=0");
    return true;
}

void blueprint_free(struct blueprint *blueprint)
{
    free(blueprint->rank_of);
    fault_list_free(&blueprint->faults);
    host_plan_free(&blueprint->hosts);
}

bool blueprint_derive(struct blueprint *blueprint, const struct sim_setup *setup,
                      struct lone_model *lone, struct notes *warnings, struct cw_error *err)
{
    *blueprint = (struct blueprint){ .routes = setup->routes,
                                     .schemes = setup->schemes,
                                     .config = *setup->config,
                                     .state_guard = setup->state_guard,
                                     .ranks = setup->ranks };
    const struct ping_plan *pings = setup->config->pings;
    unsigned ping_class = pings ? 1U << pings->traffic_class : 0;
    uint8_t classes =
        tenants_classes(setup->config->tenants, setup->routes->topology, setup->workload->classes);
    if (!classes_derive(blueprint, (uint8_t)(classes | ping_class), warnings, err))
        return false;
    if (setup->workload->reductions)
        blueprint->largest_tina_packet =
            tina_largest_packet(setup->workload->reductions, &setup->config->wire);
    if (!check_needs(blueprint, err) || !parse_faults(blueprint, err) ||
        !derive_window(blueprint, err) || !derive_network(blueprint, lone, err) ||
        !switch_plan_derive(blueprint, warnings, err) ||
        !host_plan_derive(blueprint, warnings, err) ||
        !scheme_set_configure(setup->schemes, &blueprint->network, err))
        return false;
    *setup->config = blueprint->config;
    return true;
}
