#include "plan/probe/trials.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "closwork/param.h"

#define FOLLOW_UP_ROUNDS 3

struct world {
    struct probe_plan *plan;
    const struct probe_meter *meter;
    struct cw_random random;
    struct probe_truth truth;
    bool *faulty, *blamed;
    struct probe_result *results;
    size_t result_capacity;

    /* With wrong hashes: how the switches really forward. */
    const struct hash_model *assumed;
    const struct hash_rule *other_rule;
    struct hash_model real;
};

struct accuracy accuracy_of(const bool *faulty, const bool *blamed, uint32_t n_edges)
{
    uint32_t n_faulty = 0, n_blamed = 0, n_right = 0;
    for (uint32_t edge = 0; edge < n_edges; edge++) {
        n_faulty += faulty[edge];
        n_blamed += blamed[edge];
        n_right += faulty[edge] && blamed[edge];
    }
    return (struct accuracy){ n_blamed ? n_right / (double)n_blamed : NAN,
                              n_faulty ? n_right / (double)n_faulty : NAN,
                              n_faulty + n_blamed ? 2.0 * n_right / (n_faulty + n_blamed) : 1 };
}

static double between(double least, double most, double unit)
{
    return least + (most - least) * unit;
}

/* 1 if a fault takes an edge's opposite with it. */
static uint32_t twin_bit(const struct world *world)
{
    return world->plan->fabric.mode == PROBE_DIRECTED && world->meter->fails_both_ways;
}

static void draw_faults(struct world *world)
{
    const struct probe_config *config = &world->plan->config;
    const struct probe_fabric *fabric = &world->plan->fabric;
    struct probe_truth *truth = &world->truth;
    for (uint32_t edge = 0; edge < fabric->n_edges; edge++) {
        truth->losses[edge] = config->background_loss;
        truth->delays[edge] = 0;
        world->faulty[edge] = false;
    }
    for (int64_t count = 0; count < config->hard + config->gray + config->slow;) {
        uint32_t edge = cw_random_below(&world->random, fabric->n_edges);
        uint32_t twin = edge ^ twin_bit(world);
        double harm = cw_random_unit(&world->random);
        if (world->faulty[edge] || edge_is_excluded(fabric, edge))
            continue;
        if (count < config->hard)
            truth->losses[edge] = 1;
        else if (count < config->hard + config->gray)
            truth->losses[edge] = between(config->gray_min, config->gray_max, harm);
        else
            truth->delays[edge] =
                (cw_time)between((double)config->slow_min, (double)config->slow_max, harm);
        truth->losses[twin] = truth->losses[edge];
        truth->delays[twin] = truth->delays[edge];
        world->faulty[edge] = world->faulty[twin] = true;
        count++;
    }
}

/* That share of the switches, each with an unrelated hash. */
static void draw_wrong_hashes(struct world *world)
{
    const struct topology *topology = world->plan->fabric.topology;
    uint32_t n_wanted = (uint32_t)ceil(world->plan->config.wrong_hashes * topology->n_switches);
    memcpy(world->real.nodes, world->assumed->nodes, topology->n_nodes * sizeof *world->real.nodes);
    for (uint32_t i = 0; i < topology->n_switches; i++) {
        if (cw_random_below(&world->random, topology->n_switches - i) >= n_wanted)
            continue;
        world->real.nodes[topology->switches[i]] =
            (struct node_rules){ .usual = world->other_rule,
                                 .drawn_seed = (uint32_t)cw_random_bits(&world->random) };
        n_wanted--;
    }
}

/* The probes from `first` on. Only those of a plan can go astray; the others' paths are traced. */
static bool measure(struct world *world, const struct probe_set *set, uint32_t first,
                    struct cw_error *err)
{
    struct probe_truth truth = world->truth;
    truth.hashes = world->assumed && set == &world->plan->set ? &world->real : NULL;
    if (!ARRAY_RESERVE(world->results, world->result_capacity, (size_t)set->count + 1))
        return fail_no_memory(err);
    return world->meter->measure(world->meter->argument, &truth, set, first, world->results, err);
}

/* Adds to the sums, and clears the blame. */
static void score_blame(struct world *world, uint32_t n_probes, struct method_score *score)
{
    uint32_t n_edges = world->plan->fabric.n_edges;
    struct accuracy accuracy = accuracy_of(world->faulty, world->blamed, n_edges);
    if (!isnan(accuracy.precision)) {
        score->accuracy.precision += accuracy.precision;
        score->n_blaming++;
    }
    score->accuracy.recall += accuracy.recall;
    score->accuracy.f1 += accuracy.f1;
    score->n_probes += n_probes;
    score->n_false_alarms += accuracy.precision < 1;
    memset(world->blamed, 0, n_edges * sizeof *world->blamed);
}

static void score_diagnosis(struct world *world, const struct diagnosis *diagnosis,
                            struct method_score *score)
{
    for (size_t i = 0; i < diagnosis->n_suspects; i++)
        for (uint32_t edge = diagnosis->suspects[i].edge; edge != NO_EDGE;
             edge = diagnosis->columns.next_alike[edge])
            world->blamed[edge] |= diagnosis->suspects[i].confidence <= PROBE_LIKELY;
    score->n_mismatches += diagnosis->n_unexplained > 0;
    score_blame(world, world->plan->set.count, score);
}

static bool try_planned(struct world *world, struct probe_scores *scores, struct cw_error *err)
{
    struct probe_plan *plan = world->plan;
    struct probe_set before = plan->set;
    struct diagnosis diagnosis = { 0 };
    bool ok =
        measure(world, &plan->set, 0, err) && probe_locate(plan, world->results, &diagnosis, err);
    if (ok)
        score_diagnosis(world, &diagnosis, &scores->methods[METHOD_PLANNED]);
    for (int round = 0; ok && round < FOLLOW_UP_ROUNDS && diagnosis.n_suspects; round++) {
        uint32_t first = plan->set.count;
        ok = add_follow_ups(plan, &diagnosis, err);
        if (plan->set.count == first)
            break;
        diagnosis_free(&diagnosis);
        ok = ok && measure(world, &plan->set, first, err) &&
             probe_locate(plan, world->results, &diagnosis, err);
    }
    if (ok)
        score_diagnosis(world, &diagnosis, &scores->methods[METHOD_FOLLOWED_UP]);
    diagnosis_free(&diagnosis);
    plan->set.count = before.count;
    plan->set.n_crossings = before.n_crossings;
    plan->set.next_id = before.next_id;
    return ok;
}

static bool try_baseline(struct world *world, const struct baseline *baseline,
                         struct probe_scores *scores, struct cw_error *err)
{
    bool ok = measure(world, &baseline->set, 0, err);
    for (int method = METHOD_VOTING; ok && method < N_PROBE_METHODS; method++) {
        ok = baseline_vote(baseline, world->plan, world->results, method == METHOD_FAIRER_VOTING,
                           world->blamed, err);
        score_blame(world, baseline->set.count, &scores->methods[method]);
    }
    return ok;
}

static bool prepare_wrong_hashes(struct world *world, struct hash_model *model,
                                 struct cw_error *err)
{
    struct hash_recipe recipe = { .fields = DEFAULT_HASH_FIELDS, .seed = CW_AUTO };
    struct hash_rule rule;
    if (!hash_rule_init(&rule, &recipe, err))
        return false;
    world->other_rule = hash_model_adopt(model, &rule, err);
    world->assumed = model;
    world->real = *model;
    world->real.nodes = array_aligned(model->routes->topology->n_nodes, sizeof *model->nodes);
    return world->other_rule && (world->real.nodes || fail_no_memory(err));
}

static bool check_faults(const struct world *world, struct cw_error *err)
{
    const struct probe_plan *plan = world->plan;
    const struct probe_config *config = &plan->config;
    uint32_t n_edges = (plan->fabric.n_edges - plan->coverage.n_excluded) >> twin_bit(world);
    if (config->hard + config->gray + config->slow > n_edges)
        return cw_fail(err, "hard, gray and slow are more than the %" PRIu32 " links; lower them",
                       n_edges);
    if (config->slow_min > config->slow_max)
        return cw_fail(err, "slow_min is above slow_max; set both");
    return config->gray_min <= config->gray_max ||
           cw_fail(err, "gray_min is above gray_max; set both");
}

static void finish_scores(const struct probe_plan *plan, const struct baseline *baseline,
                          struct probe_scores *scores)
{
    double n_trials = (double)plan->config.trials;
    scores->baseline = baseline->size;
    scores->n_methods = baseline->set.count ? N_PROBE_METHODS : METHOD_VOTING;
    for (uint32_t method = 0; method < scores->n_methods; method++) {
        struct method_score *score = &scores->methods[method];
        const struct probe_columns *columns =
            method < METHOD_VOTING ? &plan->columns : &baseline->columns;
        score->accuracy.precision =
            score->n_blaming ? score->accuracy.precision / score->n_blaming : NAN;
        score->accuracy.recall /= n_trials;
        score->accuracy.f1 /= n_trials;
        score->n_probes /= n_trials;
        for (uint32_t edge = 0; edge < plan->fabric.n_edges; edge++)
            score->n_covered += probe_column(columns, edge).count > 0;
    }
}

bool run_probe_trials(struct probe_plan *plan, struct hash_model *model,
                      const struct probe_meter *meter, struct probe_scores *scores,
                      struct cw_error *err)
{
    const struct probe_config *config = &plan->config;
    struct baseline baseline = { 0 };
    struct cw_random seeds = { cw_mix64(plan->fabric.hashing.seed ^ UINT32_MAX) };
    struct world world = {
        .plan = plan,
        .meter = meter,
        .truth.random = &world.random,
        .truth.losses = array_aligned(plan->fabric.n_edges, sizeof *world.truth.losses),
        .truth.delays = array_aligned(plan->fabric.n_edges, sizeof *world.truth.delays),
        .faulty = array_aligned(plan->fabric.n_edges, sizeof *world.faulty),
        .blamed = array_aligned(plan->fabric.n_edges, sizeof *world.blamed),
    };
    *scores = (struct probe_scores){ 0 };
    bool ok = world.truth.losses && world.truth.delays && world.faulty && world.blamed;
    if (!ok)
        fail_no_memory(err);
    ok = ok && check_faults(&world, err) &&
         (config->wrong_hashes == 0 || prepare_wrong_hashes(&world, model, err)) &&
         (!config->baselines || baseline_plan(&baseline, plan, err));
    for (int64_t trial = 0; ok && trial < config->trials; trial++) {
        world.random.state = world.truth.seed = cw_random_bits(&seeds);
        draw_faults(&world);
        if (world.real.nodes)
            draw_wrong_hashes(&world);
        ok = try_planned(&world, scores, err) &&
             (!baseline.set.count || try_baseline(&world, &baseline, scores, err));
    }
    if (ok)
        finish_scores(plan, &baseline, scores);
    baseline_free(&baseline);
    free(world.truth.losses);
    free(world.truth.delays);
    free(world.faulty);
    free(world.blamed);
    free(world.results);
    free(world.real.nodes);
    return ok;
}
