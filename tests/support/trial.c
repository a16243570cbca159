#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

#include "fabric/generate.h"
#include "format/trace/trace.h"
#include "plan/aggregate/reductions.h"
#include "sim/fast/fast.h"
#include "support/thread_ranks.h"
#include "support/twin.h"
#include "workload/job/job_spec.h"
#include "workload/job/runtime.h"
#include "workload/list.h"
#include "workload/traffic.h"

struct parts {
    struct settings settings;
    struct sim_config config;
    struct nccl_config nccl;
    struct agg_problem problem;
    struct tina_config tina;
    struct scheme_set schemes;
    struct topology topology;
    struct routes routes;
    struct hash_model hash_model;
    struct workload *workload;
    struct sim *sim;
    struct ranks *ranks;
};

static bool parse_settings(struct settings *settings, const char *text, struct cw_error *err)
{
    char *copy = strdup(text ? text : ""), *rest = copy;
    bool ok = copy || fail_no_memory(err);
    while (ok && rest) {
        char *value = strsep(&rest, " "), *key = strsep(&value, "=");
        ok = !value || settings_put(settings, key, value, NO_PLACE, err);
    }
    free(copy);
    return ok;
}

/* A mistyped key would leave a test testing the default. */
static bool all_keys_known(const struct parts *parts, struct cw_error *err)
{
    struct settings known = { 0 };
    bool ok = settings_record(&known, NULL, sim_params, &parts->config, err) &&
              settings_record(&known, NULL, nccl_params, &parts->nccl, err) &&
              settings_record(&known, NULL, adder_params, &parts->problem.config, err) &&
              settings_record(&known, NULL, tina_params, &parts->tina, err) &&
              scheme_set_record(&parts->schemes, &known, err);
    for (size_t i = 0; ok && i < parts->settings.count; i++)
        if (!settings_find(&known, parts->settings.items[i].key))
            ok = cw_fail(err, "no setting %s in this run", parts->settings.items[i].key);
    settings_free(&known);
    return ok;
}

static bool add_trace(void *argument, const char *path, uint32_t n_gpus, struct job_list *jobs,
                      struct cw_error *err)
{
    (void)argument;
    struct trace_facts facts = { 0 };
    bool ok = read_trace(path, n_gpus, jobs, &facts, NULL, err);
    trace_facts_free(&facts);
    return ok;
}

static bool plan_trees(struct parts *parts, struct cw_error *err)
{
    struct reductions *reductions = parts->workload->reductions;
    struct agg_problem *problem = &parts->problem;
    struct agg_plan plan;
    if (!reductions)
        return true;
    reductions->config = parts->tina;
    problem->routes = &parts->routes;
    bool ok = agg_pose_reductions(problem, reductions, err) &&
              agg_solve(problem, &(struct agg_request){ .method = AGG_AGGTREE }, &plan, err) &&
              agg_equip_reductions(problem, &plan, reductions, err);
    agg_free(problem);
    return ok;
}

static bool make_workload(struct parts *parts, const struct trial_setup *setup,
                          struct cw_error *err)
{
    uint64_t seed = (uint64_t)parts->config.seed;
    if (setup->traffic) {
        struct traffic_context context = { .routes = &parts->routes, .seed = seed };
        return traffic_generate(setup->traffic, &context, &parts->workload, err);
    }
    if (!setup->jobs)
        return workload_from_list(setup->flows, setup->n_flows, &parts->workload, err);
    struct job_list jobs = { 0 };
    struct job_context context = { .routes = &parts->routes,
                                   .seed = seed,
                                   .read_trace = add_trace };
    bool ok =
        job_list_parse(&jobs, setup->jobs, &context, err) &&
        workload_from_jobs(&jobs, &parts->nccl, &parts->routes, seed, &parts->workload, err) &&
        plan_trees(parts, err);
    job_list_free(&jobs);
    struct workload *beside;
    return ok &&
           (!setup->flows || (workload_from_list(setup->flows, setup->n_flows, &beside, err) &&
                              job_workload_add_background(parts->workload, beside, err)));
}

static bool prepare(struct parts *parts, const struct trial_setup *setup, struct notes *warnings,
                    struct cw_error *err)
{
    if (!parse_settings(&parts->settings, setup->settings, err) ||
        !settings_apply(&parts->settings, NULL, sim_params, &parts->config, err) ||
        !settings_apply(&parts->settings, NULL, nccl_params, &parts->nccl, err) ||
        !settings_apply(&parts->settings, NULL, adder_params, &parts->problem.config, err) ||
        !settings_apply(&parts->settings, NULL, tina_params, &parts->tina, err) ||
        !scheme_set_choose(&parts->schemes, &setup->catalog, &parts->settings, warnings, err) ||
        !all_keys_known(parts, err) ||
        (setup->spec && !topology_generate(setup->spec, &parts->topology, err)) ||
        !routes_build(&parts->routes, setup->spec ? &parts->topology : setup->topology, NULL, err))
        return false;
    parts->config.fast = setup->fast;
    fast_choose_merging(&parts->config, 1, &parts->nccl);
    if (!hash_recipe_is_plain(&parts->config.hash)) {
        parts->config.hash_model = &parts->hash_model;
        if (!hash_model_init(&parts->hash_model, &parts->routes, &parts->config.hash,
                             (uint64_t)parts->config.seed, NULL, 0, err))
            return false;
    }
    parts->config.pings = setup->pings;
    parts->config.tenants = setup->tenants;
    if (!make_workload(parts, setup, err))
        return false;
    if (setup->inspect)
        setup->inspect(setup->argument, parts->workload, &parts->routes);
    struct sim_setup sim_setup = { .routes = &parts->routes,
                                   .config = &parts->config,
                                   .schemes = &parts->schemes,
                                   .workload = parts->workload,
                                   .threads = setup->threads ? setup->threads : 1,
                                   .ranks = parts->ranks };
    return sim_new(&sim_setup, &parts->sim, warnings, err);
}

static bool keep_record(void *argument, const struct flow_record *record, struct cw_error *err)
{
    struct trial *trial = argument;
    if (!ARRAY_RESERVE(trial->records, trial->capacity, trial->n_records + 1))
        return fail_no_memory(err);
    trial->records[trial->n_records++] = *record;
    trial->n_finished += record->fct != CW_NEVER;
    return true;
}

static bool keep_event(void *argument, const struct trace_event *event, struct cw_error *err)
{
    struct trial *trial = argument;
    if (!ARRAY_RESERVE(trial->events, trial->event_capacity, trial->n_events + 1))
        return fail_no_memory(err);
    trial->events[trial->n_events++] = *event;
    return true;
}

static int by_id(const void *left, const void *right)
{
    const struct flow_record *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static bool run_rank(struct trial *trial, const struct trial_setup *setup, struct ranks *ranks,
                     struct cw_error *err)
{
    *trial = (struct trial){ 0 };
    struct parts parts = { .ranks = ranks };
    struct sim_observer observer = { .on_flow = keep_record,
                                     .argument = trial,
                                     .on_trace = setup->records ? keep_event : NULL,
                                     .wants_timeline = setup->records };
    bool ok = prepare(&parts, setup, &trial->warnings, err);
    ok = ranks_agree(ranks, ok, err) && ok;
    if (ok) {
        trial->network = *sim_network(parts.sim);
        trial->n_ports = 2 * (size_t)parts.routes.topology->n_links;
        memcpy(trial->schemes, parts.schemes.schemes, sizeof trial->schemes);
        ok = setup->on_twin
                 ? sim_run_driven(parts.sim, &twin_driver, &observer, &trial->result, err)
                 : sim_run(parts.sim, &observer, &trial->result, err);
    }
    if (trial->n_records)
        qsort(trial->records, trial->n_records, sizeof *trial->records, by_id);
    sim_free(parts.sim);
    workload_free(parts.workload);
    hash_model_free(&parts.hash_model);
    routes_free(&parts.routes);
    topology_free(&parts.topology);
    scheme_set_free(&parts.schemes);
    settings_free(&parts.settings);
    return ok;
}

struct shared_trial {
    const struct trial_setup *setup;
    struct trial *trial;
    struct cw_error *err;
    bool ok;
};

static void share_trial(struct ranks *ranks, void *argument)
{
    struct shared_trial *shared = argument;
    if (ranks_is_first(ranks)) {
        shared->ok = run_rank(shared->trial, shared->setup, ranks, shared->err);
        return;
    }
    struct trial part;
    struct cw_error same_as_first;
    run_rank(&part, shared->setup, ranks, &same_as_first);
    trial_free(&part);
}

bool trial_run(struct trial *trial, const struct trial_setup *setup, struct cw_error *err)
{
    if (setup->ranks < 2 || setup->on_twin)
        return run_rank(trial, setup, NULL, err);
    struct shared_trial shared = { setup, trial, err, false };
    thread_ranks_run(setup->ranks, share_trial, &shared);
    return shared.ok;
}

void trial_free(struct trial *trial)
{
    sim_result_free(&trial->result);
    notes_free(&trial->warnings);
    free(trial->records);
    free(trial->events);
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return !size || memcmp(a, b, size) == 0;
}

static bool same_notes(const struct notes *a, const struct notes *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (strcmp(a->lines[i], b->lines[i]) != 0)
            return false;
    return a->count == b->count;
}

static bool same_job(const struct job_outcome *a, const struct job_outcome *b)
{
    for (size_t i = 0; a->n_collectives == b->n_collectives && i < a->n_collectives; i++)
        if (a->collectives[i].count != b->collectives[i].count ||
            a->collectives[i].mean != b->collectives[i].mean)
            return false;
    return a->n_collectives == b->n_collectives && a->end == b->end &&
           a->iterations_done == b->iterations_done &&
           same_bytes(a->iteration_ends, b->iteration_ends, a->iterations_done * sizeof(cw_time)) &&
           a->computing == b->computing && a->exposed == b->exposed &&
           same_bytes(a->nvlink_bytes, b->nvlink_bytes, sizeof a->nvlink_bytes) &&
           same_bytes(a->fabric_bytes, b->fabric_bytes, sizeof a->fabric_bytes) &&
           a->late_rank.rank == b->late_rank.rank && a->late_rank.lag == b->late_rank.lag &&
           a->slow_connection.lost == b->slow_connection.lost &&
           a->slow_connection.sport == b->slow_connection.sport &&
           a->slow_connection.port == b->slow_connection.port;
}

static bool same_culprit(const struct culprit *a, const struct culprit *b)
{
    return a->time == b->time && a->port == b->port && a->queue == b->queue &&
           a->n_links == b->n_links && a->n_with_room == b->n_with_room;
}

const char *trial_difference(const struct trial *a, const struct trial *b)
{
    const struct sim_result *x = &a->result, *y = &b->result;
    if (a->n_records != b->n_records ||
        !same_bytes(a->records, b->records, a->n_records * sizeof *a->records))
        return "flows";
    if (x->ending != y->ending || x->first_start != y->first_start || x->end != y->end)
        return "ending";
    if (!same_bytes(x->counters, y->counters, sizeof x->counters))
        return "counters";
    if (!same_bytes(x->scheme_counters, y->scheme_counters, sizeof x->scheme_counters))
        return "scheme counters";
    if (!same_bytes(x->ports, y->ports, a->n_ports * sizeof *x->ports))
        return "ports";
    if (x->n_hosts != y->n_hosts || !same_bytes(x->hosts, y->hosts, x->n_hosts * sizeof *x->hosts))
        return "hosts";
    if (!same_bytes(x->pings, y->pings, x->n_pings * sizeof *x->pings))
        return "pings";
    if (!same_notes(&x->diagnosis, &y->diagnosis) ||
        !same_notes(&x->failed_checks, &y->failed_checks))
        return "notes";
    for (size_t i = 0; i < x->jobs.count; i++)
        if (!same_job(&x->jobs.items[i], &y->jobs.items[i]))
            return "jobs";
    if (!x->timeline || !y->timeline)
        return NULL;
    const struct fairness *first = &x->timeline->fairness, *second = &y->timeline->fairness;
    if (!same_bytes(&first->after_joins, &second->after_joins, sizeof first->after_joins) ||
        !same_bytes(&first->after_leaves, &second->after_leaves, sizeof first->after_leaves) ||
        !same_bytes(&first->all, &second->all, sizeof first->all))
        return "fairness";
    if (!same_bytes(x->timeline->samples, y->timeline->samples, sizeof x->timeline->samples) ||
        !same_bytes(
            x->timeline->ports, y->timeline->ports,
            x->timeline->ports ? x->timeline->count * a->n_ports * sizeof(struct port_totals) : 0))
        return "timelines";
    for (int i = 0; i < N_QUEUE_CAUSES; i++)
        if (!same_culprit(&x->timeline->worst[i], &y->timeline->worst[i]))
            return "culprits";
    for (size_t i = 0; i < a->n_ports; i++)
        if (!same_bytes(&x->timeline->collisions[i], &y->timeline->collisions[i],
                        offsetof(struct collision, dst) + sizeof x->timeline->collisions->dst))
            return "collisions";
    if (a->n_events != b->n_events ||
        !same_bytes(a->events, b->events, a->n_events * sizeof *a->events))
        return "traces";
    return NULL;
}

int64_t trial_counter(const struct trial *trial, enum cw_role role, const char *name)
{
    const struct cw_counter *counters = trial->schemes[role]->counters;
    for (size_t i = 0; counters && counters[i].name; i++)
        if (strcmp(counters[i].name, name) == 0)
            return trial->result.scheme_counters[role][i];
    return -1;
}

cw_time trial_longest_fct(const struct trial *trial)
{
    cw_time longest = 0;
    for (size_t i = 0; i < trial->n_records; i++)
        longest = cw_max(longest, trial->records[i].fct);
    return longest;
}
