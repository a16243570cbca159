/*
 * At the packet level each measurement is a run of the simulator. The runs of one trial have the
 * same faults and the same traffic, and each has only one method's probes.
 */
#include "run/probe_trials.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "run/hashing.h"
#include "run/steering.h"
#include "run/tuning.h"
#include "sim/sim.h"
#include "workload/list.h"

#define STATISTICAL_TRIALS 100
#define PACKET_TRIALS 10
#define DSCPS_PER_CLASS 8
#define WINDOW_OVER_TAIL 50 /* the run goes on for so much, for the last packets */

struct bench {
    struct probing *probing;
    struct link *sound_links; /* as the operator knows them */
    struct probe_congestion sums;
    uint32_t n_runs; /* that the sums are of */
};

static const struct setting *find_traffic(const struct inputs *inputs)
{
    static const char *const keys[] = { "traffic", "flows", "jobs" };
    const struct setting *setting = NULL;
    for (size_t i = 0; i < ARRAY_COUNT(keys) && !setting; i++)
        setting = settings_find(&inputs->settings, keys[i]);
    return setting;
}

/* A slow link is a longer cable. */
static void harm_links(struct probing *probing, const struct probe_truth *truth)
{
    struct topology *topology = &probing->inputs.topology;
    for (uint32_t i = 0; i < topology->n_links; i++) {
        uint32_t edge = probing->plan.fabric.mode == PROBE_DIRECTED ? 2 * i : i;
        struct link *link = &topology->links[i];
        double own = link->loss > 0 ? link->loss : probing->inputs.sim.link_loss;
        link->loss = own + (1 - own) * truth->losses[edge];
        link->delay += truth->delays[edge];
    }
}

/* The hash model keeps the switches' seeds, so the trial's seed changes all else. */
static bool load_traffic(struct inputs *inputs, int64_t seed, struct cw_error *err)
{
    workload_free(inputs->workload);
    inputs->workload = NULL;
    if (!find_traffic(inputs))
        return workload_from_list(NULL, 0, &inputs->workload, err);
    int64_t own_seed = inputs->sim.seed;
    inputs->sim.seed = seed;
    bool ok = inputs_load_workload(inputs, err) && inputs_use_ports(inputs, err);
    inputs->sim.seed = own_seed;
    return ok;
}

static bool ignore_flow(void *argument, const struct flow_record *record, struct cw_error *err)
{
    (void)argument, (void)record, (void)err;
    return true;
}

static bool check_window(const struct ping_plan *pings, const struct sim *sim, struct cw_error *err)
{
    cw_time least = 4 * sim_network(sim)->base_rtt;
    return pings->window >= least ||
           cw_fail(err, "window: few packets would come back in %s; give at least %s",
                   format_exact(pings->window, DIM_TIME).text,
                   format_rounded(least, DIM_TIME).text);
}

static bool run_pings(struct probing *probing, const struct probe_truth *truth,
                      struct ping_plan *pings, struct sim_result *result, struct cw_error *err)
{
    struct inputs *inputs = &probing->inputs;
    struct scheme_set schemes = { 0 };
    struct sim *sim = NULL;
    int64_t seed = (int64_t)(truth->seed >> 1);
    bool ok = scheme_set_choose(&schemes, &probing->scenario.catalog, &inputs->settings,
                                inputs->warnings, err) &&
              (inputs->tuner_model || inputs_load_tuner_model(inputs, &schemes, err)) &&
              load_traffic(inputs, seed, err);
    if (ok) {
        cw_time first_flow = inputs->workload->ops->next_start(inputs->workload);
        struct sim_config config = inputs->sim;
        struct sim_setup setup = inputs_sim_setup(inputs, &schemes);
        setup.config = &config;
        pings->start = first_flow == CW_NEVER ? 0 : first_flow + probing->plan.config.warm_up;
        config.seed = seed;
        config.pings = pings;
        config.until = pings->start + pings->window + pings->window / WINDOW_OVER_TAIL;
        config.stall_time = config.until; /* the probes go on, though a fault stalls the jobs */
        config.hash_model = truth->hashes ? truth->hashes : config.hash_model;
        harm_links(probing, truth);
        ok = sim_new(&setup, &sim, inputs->warnings, err) && check_window(pings, sim, err) &&
             sim_run(sim, &(struct sim_observer){ .on_flow = ignore_flow }, result, err);
    }
    inputs->warnings = NULL; /* later runs would repeat them */
    sim_free(sim);
    scheme_set_free(&schemes);
    return ok && (!result->failed_checks.count ||
                  cw_fail(err, "a run failed its check: %s", result->failed_checks.lines[0]));
}

static void note_congestion(struct bench *bench, const struct sim_result *result)
{
    const struct topology *topology = &bench->probing->inputs.topology;
    double bits = 0, capacity = 0,
           seconds = (double)(result->end - result->first_start) / CW_SECOND;
    for (uint32_t port = 0; port < 2 * topology->n_links; port++) {
        if (topology->nodes[topology_owner(topology, port)].is_switch)
            continue;
        bits += 8 * (double)result->ports[port].bytes;
        capacity += seconds * (double)topology->links[topology->ports[port].link].rate;
    }
    bench->sums.load += bits / capacity;
    bench->sums.marks += (double)result->counters[COUNT_ECN_MARKS];
    bench->sums.pauses += (double)result->counters[COUNT_PFC_PAUSES];
    bench->sums.drops += (double)result->counters[COUNT_BUFFER_DROPS];
    bool stood_still = result->end - result->last_progress > bench->probing->plan.config.window / 2;
    bench->sums.n_ended_early +=
        (result->ending == END_WORKLOAD || stood_still) && find_traffic(&bench->probing->inputs);
    bench->n_runs++;
}

/* An agent would wait for the packets that are under way when the run stops, so they don't count.
 */
static struct probe_result result_of(const struct ping_record *record, enum probe_agent agent)
{
    int64_t sent = record->arrived ? record->settled : record->sent;
    return (struct probe_result){ .sent = sent,
                                  .lost = sent - record->arrived,
                                  .delay = record->arrived ? record->median : NO_DELAY,
                                  .least_delay = agent == AGENT_FULL ? record->least : 0,
                                  .marked = agent == AGENT_FULL ? record->marked : 0 };
}

static bool send_packets(void *argument, const struct probe_truth *truth,
                         const struct probe_set *set, uint32_t first, struct probe_result *results,
                         struct cw_error *err)
{
    struct bench *bench = argument;
    struct probing *probing = bench->probing;
    struct topology *topology = &probing->inputs.topology;
    const struct probe_config *config = &probing->plan.config;
    struct five_tuple *tuples = array_aligned(set->count - first, sizeof *tuples);
    if (!tuples)
        return fail_no_memory(err);
    for (uint32_t probe = first; probe < set->count; probe++)
        tuples[probe - first] = set->probes[probe].tuple;
    struct ping_plan pings = { .tuples = tuples,
                               .n_tuples = set->count - first,
                               .packets = (uint32_t)config->packets,
                               .window = config->window,
                               .traffic_class = (uint8_t)(config->dscp / DSCPS_PER_CLASS),
                               .is_one_way = config->measure != PROBE_ROUND_TRIP };
    struct sim_result result = { 0 };
    bool ok = run_pings(probing, truth, &pings, &result, err);
    memcpy(topology->links, bench->sound_links, topology->n_links * sizeof *topology->links);
    for (uint32_t i = 0; ok && i < pings.n_tuples; i++)
        results[first + i] = result_of(&result.pings[i], (enum probe_agent)config->agent);
    if (ok && set == &probing->plan.set && !first)
        note_congestion(bench, &result);
    sim_result_free(&result);
    free(tuples);
    return ok;
}

static bool try_with_packets(struct probing *probing, struct probe_scores *scores,
                             struct cw_error *err)
{
    const struct topology *topology = &probing->inputs.topology;
    struct bench bench = { .probing = probing,
                           .sound_links = array_aligned(topology->n_links, sizeof(struct link)) };
    struct probe_meter meter = { send_packets, &bench, .fails_both_ways = true };
    if (!bench.sound_links)
        return fail_no_memory(err);
    memcpy(bench.sound_links, topology->links, topology->n_links * sizeof *topology->links);
    bool ok = run_probe_trials(&probing->plan, &probing->inputs.hash_model, &meter, scores, err);
    free(bench.sound_links);
    if (ok)
        scores->congestion =
            (struct probe_congestion){ bench.sums.load / bench.n_runs,
                                       bench.sums.marks / bench.n_runs,
                                       bench.sums.pauses / bench.n_runs,
                                       bench.sums.drops / bench.n_runs, bench.sums.n_ended_early };
    return ok;
}

static bool settle_level(struct probing *probing, struct cw_error *err)
{
    struct probe_config *config = &probing->plan.config;
    const struct inputs *inputs = &probing->inputs;
    const struct setting *traffic = find_traffic(inputs);
    if (*inputs->sim.faults)
        return fail_at(err, place_of_key(&inputs->settings, "faults"),
                       "faults: each trial draws its own; give hard, gray or slow instead");
    if (traffic && config->level == LEVEL_STATISTICAL)
        return fail_at(err, setting_place(traffic),
                       "level=statistical has no traffic; leave out one of the two");
    if (config->level == LEVEL_AUTO)
        config->level = traffic ? LEVEL_PACKET : LEVEL_STATISTICAL;
    if (config->trials == CW_AUTO)
        config->trials = config->level == LEVEL_PACKET ? PACKET_TRIALS : STATISTICAL_TRIALS;
    if (config->level == LEVEL_PACKET && !settings_find(&probing->own, "lossless"))
        config->lossless = inputs->sim.pfc;
    return true;
}

bool probing_simulate(struct probing *probing, struct probe_scores *scores, struct cw_error *err)
{
    struct probe_plan *plan = &probing->plan;
    struct probe_meter meter = statistical_meter(plan);
    if (!settle_level(probing, err) || !probing_plan_fabric(probing, NULL, err) ||
        !inputs_need_hash_model(&probing->inputs, err))
        return false;
    return plan->config.level == LEVEL_PACKET
               ? try_with_packets(probing, scores, err)
               : run_probe_trials(plan, &probing->inputs.hash_model, &meter, scores, err);
}
