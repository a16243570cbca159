/* Where the fast mode was compared with packets: defaults in that range, and warnings beyond. */
#include "sim/fast/fast.h"

#include <math.h>

#define CHECKED_BYTES 16e6
#define CHECKED_DELAY (10 * CW_US)
#define CHECKED_REPLIES 0.25
#define CHECKED_BDP_PACKETS 16
#define CHECKED_KMIN_PACKETS 16
#define CHECKED_SLOWING 20
#define CHECKED_ROUNDS 32
#define FEWEST_ROUNDS 8
#define SMALL_CLUSTER 256
#define ROUNDS_TIMES_HOSTS 32768

static void warn(struct notes *warnings, const char *what)
{
    notes_add(warnings, NO_PLACE,
              "the fast mode is outside the range of its stated error: %s; compare a run with "
              "--mode packet",
              what);
}

/* Details of packets that presets bring along, so that a refusal would bar those. */
static void name_ignored(const struct blueprint *blueprint, struct notes *warnings)
{
    const struct sim_config *config = &blueprint->config;
    const struct {
        bool is_set;
        const char *name;
    } settings[] = {
        { config->wire.whole_ns, "compat.whole_ns" },
        { config->pfc && config->pause_lapse, "compat.pause_lapse" },
        { config->reordering_marks, "compat.reordering_marks" },
        { config->pfc && config->pfc_hysteresis > 2 * blueprint_largest_packet(blueprint),
          "pfc.hysteresis" },
        { config->ack_every > 1 && config->ack_delay > blueprint->network.base_rtt,
          "nic.ack_delay" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++)
        if (settings[i].is_set)
            notes_add(warnings, NO_PLACE, "the fast mode ignores %s, which needs packets",
                      settings[i].name);
}

/* Whether flows leave paths on which their packets are still under way. */
static bool moves_flows(const struct blueprint *blueprint)
{
    const struct fault_list *faults = &blueprint->faults;
    bool moves = blueprint->schemes->schemes[CW_ROLE_LB]->router.timing != NULL;
    for (size_t i = 0; i < faults->count; i++)
        moves |= faults->items[i].effect == FAULT_REHASH || !faults->items[i].silent;
    return moves;
}

static void warn_of_mixes(const struct blueprint *blueprint, struct notes *warnings)
{
    const struct scheme_set *set = blueprint->schemes;
    if (!(set->traits & CW_KEEPS_EARLY) && moves_flows(blueprint))
        warn(warnings, "a flow that changes its path resends nothing of what is overtaken");
    int64_t kmin = blueprint_marking(blueprint, blueprint->network.line_rate).kmin;
    if (set->traits & CW_NEEDS_CNP && kmin < CHECKED_KMIN_PACKETS * blueprint->network.payload)
        warn(warnings, "ecn.kmin is under 16 packets, which queues reach by chance");
    if (set->traits & CW_SPREADS && set->traits & CW_NEEDS_ECHO)
        warn(warnings, "a few ACKs show too little of a sprayed flow's telemetry");
    if (set->schemes[CW_ROLE_LB]->fluid.kind == CW_FLUID_SPLIT_BY_PATH &&
        !(set->schemes[CW_ROLE_CC]->traits & CW_NEEDS_ECN))
        warn(warnings, "the load balancer may not even out its paths, since the congestion "
                       "control ignores the marks that it steers by");
}

static double reply_share(const struct sim_config *config)
{
    return (double)config->wire.ack / (double)config->ack_every /
           (double)(config->wire.payload + config->wire.header);
}

static int64_t slowest_fault(const struct fault_list *faults)
{
    int64_t rate = INT64_MAX;
    for (size_t i = 0; i < faults->count; i++)
        if (faults->items[i].effect == FAULT_SLOW)
            rate = cw_min(rate, faults->items[i].rate);
    return rate;
}

void fast_warn_of_settings(const struct blueprint *blueprint, struct notes *warnings)
{
    name_ignored(blueprint, warnings);
    if (blueprint->headroom_is_short)
        warn(warnings, "it drops nothing for want of pfc.headroom");
    bool loses = fault_list_has(&blueprint->faults, FAULT_DOWN) ||
                 fault_list_has(&blueprint->faults, FAULT_LOSSY);
    const struct topology *topology = blueprint->routes->topology;
    cw_time longest = 0;
    for (uint32_t i = 0; i < topology->n_links; i++) {
        loses |= blueprint_loss(blueprint, &topology->links[i]) > 0;
        longest = cw_max(longest, topology->links[i].delay);
    }
    /* Queues step by the longest round trip, which is then too coarse for the flows nearby. */
    if (longest > CHECKED_DELAY)
        warn(warnings, "a link's delay is over 10 us");
    warn_of_mixes(blueprint, warnings);
    if (loses)
        warn(warnings, "links lose packets");
    if (blueprint->network.bdp < CHECKED_BDP_PACKETS * blueprint->network.payload)
        warn(warnings, "a bandwidth-delay product is under 16 packets");
    if (slowest_fault(&blueprint->faults) <= blueprint->network.line_rate / CHECKED_SLOWING)
        warn(warnings, "a fault slows a link 20 times or more, and no wait causes a timeout");
    if (reply_share(&blueprint->config) > CHECKED_REPLIES)
        warn(warnings, "ACKs, which it never queues, take over a quarter of the data's bytes");
    if (fault_list_has(&blueprint->faults, FAULT_STORM))
        warn(warnings, "flows that a pause storm holds up never time out");
    if (!blueprint->config.fast_transients)
        warn(warnings, "fast.transients=off gives flows their fair shares at once");
}

void fast_choose_merging(struct sim_config *config, uint32_t n_hosts, struct nccl_config *nccl)
{
    if (!config->fast || config->fast_merge == MERGE_OFF)
        return;
    if (config->fast_merge == MERGE_AUTO)
        config->fast_merge = n_hosts <= SMALL_CLUSTER ? MERGE_CALM : MERGE_ON;
    if (config->fast_rounds == CW_AUTO)
        config->fast_rounds =
            cw_max(cw_min(ROUNDS_TIMES_HOSTS / cw_max(n_hosts, 1), CHECKED_ROUNDS), FEWEST_ROUNDS);
    nccl->merged_rounds = config->fast_rounds;
    nccl->merges_calm_rings = config->fast_merge == MERGE_CALM;
}

/* The largest buffer of a collective, or the mean bytes of a flow or of a GPU's sends. */
static double message_size(const struct workload *workload, const struct sim_result *result)
{
    double size = result->jobs.count ? 0 : workload->bytes / fmax(workload->n_flows, 1);
    for (size_t i = 0; i < result->jobs.count; i++) {
        const struct job_outcome *job = &result->jobs.items[i];
        for (size_t row = 0; row < job->n_collectives; row++)
            size = fmax(size, (double)job->collectives[row].bytes);
        if (!job->n_collectives)
            size = fmax(size, workload->bytes / job->n_gpus / job->iterations);
    }
    return size;
}

static bool overflows(const struct blueprint *blueprint, const struct sim_result *result)
{
    const struct topology *topology = blueprint->routes->topology;
    double alpha = blueprint->config.drop_alpha;
    for (uint32_t i = 0; !blueprint->config.pfc && i < topology->n_switches; i++) {
        const struct node *node = &topology->nodes[topology->switches[i]];
        double limit =
            (double)blueprint_buffer(blueprint, topology->switches[i]).total * alpha / (1 + alpha);
        if (blueprint->config.trim)
            limit = (double)blueprint->config.trim_queue;
        for (uint32_t port = 0; port < node->n_ports; port++)
            if ((double)result->ports[node->first_port + port].peak_queue > limit)
                return true;
    }
    return false;
}

static bool has_uneven_paths(const struct blueprint *blueprint)
{
    const struct topology *topology = blueprint->routes->topology;
    int64_t rate = 0;
    for (uint32_t i = 0; i < topology->n_links; i++) {
        const struct link *link = &topology->links[i];
        if (!topology->nodes[link->a].is_switch || !topology->nodes[link->b].is_switch)
            continue;
        if (rate && link->rate != rate)
            return true;
        rate = link->rate;
    }
    return fault_list_has(&blueprint->faults, FAULT_SLOW) ||
           fault_list_has(&blueprint->faults, FAULT_DOWN);
}

void fast_warn_of_result(const struct blueprint *blueprint, const struct workload *workload,
                         const struct sim_result *result, struct notes *warnings)
{
    if (message_size(workload, result) < CHECKED_BYTES)
        warn(warnings, "messages are under 16 MB");
    if (result->jobs.count && blueprint->config.fast_merge != MERGE_OFF &&
        blueprint->config.fast_rounds < CHECKED_ROUNDS)
        warn(warnings, "fast.rounds is under 32");
    enum cw_fluid_kind split = blueprint->schemes->schemes[CW_ROLE_LB]->fluid.kind;
    if (split == CW_FLUID_SPLIT_BY_PATH && has_uneven_paths(blueprint))
        warn(warnings, "the load balancer knows the slow paths at once, which packets must find");
    if (split == CW_FLUID_SPLIT_BY_LINK && result->counters[COUNT_PFC_PAUSES] &&
        has_uneven_paths(blueprint))
        warn(warnings, "pauses would turn packets away from a slow path, but rates keep to it");
    bool merged_in_queues = false;
    for (size_t i = 0; i < result->jobs.count; i++)
        merged_in_queues |= result->jobs.items[i].merged_in_queues;
    if (merged_in_queues)
        warn(warnings, "merged rings met queues (fast.merge=calm avoids that, and takes longer)");
    if (overflows(blueprint, result))
        warn(warnings, blueprint->config.trim
                           ? "a queue outgrew trim.queue, where packets would have been trimmed"
                           : "a queue outgrew its buffer, where packets would have been dropped");
}
