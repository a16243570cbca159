#include "run/run.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/strings.h"
#include "run/aggregation.h"
#include "run/alone.h"
#include "run/congestion.h"
#include "run/plugin.h"
#include "run/shared_files.h"
#include "run/statistics.h"
#include "run/steering.h"
#include "run/tenants.h"
#include "run/tracing.h"
#include "run/tuning.h"

struct run {
    struct inputs inputs;
    struct scheme_catalog catalog;
    struct scheme_set schemes;
    struct sim *sim;
    struct results results;
    const struct run_watcher *watcher;
    struct tracing *tracing; /* or NULL */
    struct ranks_cost ranks_at_start;
    bool has_own_jobs; /* given by the caller, so they cannot be made again */
    char traffic[sizeof((struct workload){ 0 }).summary];
};

struct clocks {
    double wall, thread, process;
};

double wall_clock(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

static struct clocks read_clocks(void)
{
    return (struct clocks){ wall_clock(), clock_seconds(CLOCK_THREAD_CPUTIME_ID),
                            clock_seconds(CLOCK_PROCESS_CPUTIME_ID) };
}

/* Linux carries ru_maxrss over from the program that started this one, but not VmHWM. */
static int64_t peak_memory(void)
{
    int64_t kibibytes = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kibibytes = strtoll(line + strlen("VmHWM:"), NULL, 10);
    if (status)
        fclose(status);
    struct rusage usage;
    if (!kibibytes && getrusage(RUSAGE_SELF, &usage) == 0)
        kibibytes = usage.ru_maxrss;
    return kibibytes * 1024;
}

/* Work on one thread is charged that thread's time alone, since other runs may share the process.
 */
static void charge(struct run_cost *cost, struct clocks start, unsigned threads)
{
    struct clocks now = read_clocks();
    cost->wall += now.wall - start.wall;
    cost->cpu += threads > 1 ? now.process - start.process : now.thread - start.thread;
}

/* `before` is from the start of the run. */
static bool charge_ranks(struct run_cost *cost, struct ranks *ranks, struct ranks_cost before,
                         struct cw_error *err)
{
    struct ranks_cost now = ranks_cost(ranks);
    struct rank_cost own = { cost->cpu, cost->cpu - (now.cpu - before.cpu),
                             now.bytes_sent - before.bytes_sent, cost->peak_memory };
    size_t count = 1;
    const struct rank_cost *all = ranks_gather(ranks, &own, &count, sizeof own);
    cost->ranks = calloc(count, sizeof own);
    if (!cost->ranks)
        return fail_no_memory(err);
    for (cost->cpu = 0; cost->n_ranks < count; all++) {
        cost->ranks[cost->n_ranks++] = *all;
        cost->cpu += all->cpu;
        cost->peak_memory = cw_max(cost->peak_memory, all->peak_memory);
    }
    return ranks_are_well(ranks, err);
}

/* Before the simulator derives anything. */
static bool record_changes(struct run *run, struct cw_error *err)
{
    struct key_table table = { NULL, sim_params, sizeof(struct sim_config) };
    struct key_table nccl = { NULL, nccl_params, sizeof(struct nccl_config) };
    struct key_table adders = { NULL, adder_params, sizeof(struct agg_config) };
    struct key_table tina = { NULL, tina_params, sizeof(struct tina_config) };
    bool ok = key_record_changes(&run->results.changed, table, &run->inputs.sim, err) &&
              key_record_changes(&run->results.changed, nccl, &run->inputs.nccl, err) &&
              key_record_changes(&run->results.changed, adders, &run->inputs.aggregation, err) &&
              key_record_changes(&run->results.changed, tina, &run->inputs.tina, err);
    FOR_CHOSEN_ROLES (role, &run->schemes)
        ok = ok && key_record_changes(&run->results.changed,
                                      key_table_of_scheme(run->schemes.schemes[role]),
                                      run->schemes.configs[role], err);
    return ok;
}

/* Further inputs, such as hash.switches, as the user wrote them. */
static bool record_other_sources(struct run *run, struct cw_error *err)
{
    const struct settings *sources = &run->inputs.sources;
    for (size_t i = 0; i < sources->count; i++) {
        const struct setting *given = settings_find(&run->inputs.settings, sources->items[i].key);
        if (given && !is_listed(given->key, "topology|traffic|flows|jobs") &&
            !settings_put(&run->results.changed, given->key, given->value, NO_PLACE, err))
            return false;
    }
    return true;
}

/* All but `threads`, on which nothing depends. */
static bool record_settings(struct run *run, struct cw_error *err)
{
    struct settings *settings = &run->results.settings;
    const struct inputs *inputs = &run->inputs;
    return settings_put(settings, "preset", inputs->run.preset, NO_PLACE, err) &&
           settings_put(settings, "mode", inputs->sim.fast ? "fast" : "packet", NO_PLACE, err) &&
           (inputs->run.compat || settings_put(settings, "compat", "off", NO_PLACE, err)) &&
           (inputs->run.alone || settings_put(settings, "alone", "off", NO_PLACE, err)) &&
           settings_put_all(settings, &inputs->sources, err) && record_other_sources(run, err) &&
           (!*inputs->run.plugin ||
            settings_put(settings, "plugin", inputs->run.plugin, NO_PLACE, err)) &&
           scheme_set_record(&run->schemes, settings, err) &&
           (!workload_has_jobs(inputs->workload) ||
            settings_record(settings, NULL, nccl_params, &inputs->nccl, err)) &&
           (!inputs->workload->reductions || inputs_record_tina(inputs, settings, err)) &&
           settings_record(settings, NULL, sim_params, &inputs->sim, err);
}

static bool load_workload(struct inputs *inputs, const struct job_source *source,
                          struct cw_error *err)
{
    if (!source)
        return inputs_load_workload(inputs, err);
    struct job_list jobs = { 0 };
    bool ok = source->make(source->argument, inputs, &jobs, err) &&
              inputs_take_jobs(inputs, &jobs, source, err);
    job_list_free(&jobs);
    return ok;
}

static bool prepare(struct run *run, const struct scenario *scenario,
                    const struct job_source *source, struct cw_error *err)
{
    struct inputs *inputs = &run->inputs;
    struct notes *warnings = &run->results.warnings;
    if (!check_no_pipes(scenario, err) || !inputs_load_topology(inputs, scenario, warnings, err) ||
        !sim_check_fabric_fits(&inputs->topology, inputs->ranks, err) ||
        !inputs_load_routes(inputs, err))
        return false;
    if (strchr(inputs->run.lb, ','))
        return fail_at(err, place_of_key(&inputs->settings, "lb"),
                       "a run has one load balancer, not '%.100s'; make a run for each",
                       inputs->run.lb);
    if (!catalog_copy(&run->catalog, &scenario->catalog, err) ||
        !scheme_set_choose(&run->schemes, &run->catalog, &inputs->settings, warnings, err) ||
        !inputs_load_tuner_model(inputs, &run->schemes, err) || !record_changes(run, err) ||
        !load_workload(inputs, source, err) || !inputs_use_ports(inputs, err) ||
        !check_same_files(inputs, err))
        return false;

    struct sim_setup setup = inputs_sim_setup(inputs, &run->schemes);
    if (!sim_new(&setup, &run->sim, warnings, err))
        return false;
    memcpy(run->traffic, inputs->workload->summary, sizeof run->traffic);
    run->results.topology = &inputs->topology;
    run->results.schemes = &run->schemes;
    run->results.traffic = run->traffic;
    run->results.job_facts = inputs->job_facts;
    run->has_own_jobs = source != NULL;
    run->results.network = *sim_network(run->sim);
    run->results.flows = spill_new(sizeof(struct flow_record), RECORD_MEMORY);
    run->results.tenants = inputs->sim.tenants;
    run->results.tenant_figures =
        array_aligned(inputs->tenants.count, sizeof(struct tenant_figures));
    return ((run->results.flows && run->results.tenant_figures) || fail_no_memory(err)) &&
           record_settings(run, err);
}

bool run_prepare(const struct scenario *scenario, struct run **run, struct cw_error *err)
{
    return run_prepare_jobs(scenario, NULL, run, err);
}

bool run_prepare_jobs(const struct scenario *scenario, const struct job_source *source,
                      struct run **run, struct cw_error *err)
{
    struct clocks start = read_clocks();
    *run = calloc(1, sizeof **run);
    if (!*run)
        return fail_no_memory(err);
    (*run)->ranks_at_start = ranks_cost(scenario->ranks);
    bool ok = prepare(*run, scenario, source, err);
    struct run_cost *cost = &(*run)->results.cost;
    charge(cost, start, 1);
    cost->set_up = cost->wall;
    return ok;
}

static bool keep_flow(void *argument, const struct flow_record *record, struct cw_error *err)
{
    const struct run *run = argument;
    if (run->tracing)
        tracing_note_flow(run->tracing, record->id);
    /* The other ranks need the records only to know which tenants to run alone. */
    if (!ranks_is_first(run->inputs.ranks) && !run->results.tenants)
        return true;
    return spill_add(run->results.flows, record, err);
}

static bool keep_event(void *argument, const struct trace_event *event, struct cw_error *err)
{
    const struct run *run = argument;
    return !run->tracing || tracing_put(run->tracing, event, err);
}

bool run_wants_trace(const struct run *run)
{
    return wants_trace(&run->inputs.sim);
}

bool run_trace_into(struct run *run, struct trace_files files, struct cw_error *err)
{
    return tracing_start(&run->tracing, files, &run->inputs.sim, &run->inputs.topology, err);
}

static bool pass_progress(void *argument, const struct sim_progress *progress)
{
    const struct run *run = argument;
    double of_bytes = (double)progress->bytes_delivered / fmax(run->inputs.workload->bytes, 1);
    double of_time = (double)progress->now / (double)run->inputs.sim.until;
    return run->watcher->on_progress(run->watcher->argument, fmin(fmax(of_bytes, of_time), 1),
                                     progress);
}

/* The results may be kept for long, and need none of this. */
static void release_model(struct run *run)
{
    sim_free(run->sim);
    run->sim = NULL;
    workload_free(run->inputs.workload);
    run->inputs.workload = NULL;
}

bool run_execute(struct run *run, const struct run_watcher *watcher, struct cw_error *err)
{
    struct ranks *ranks = run->inputs.ranks;
    if (run_wants_trace(run) && !run->tracing && ranks_is_first(ranks))
        return cw_fail(err, "a trace needs a folder: give `closwork run` --out DIR, or clear "
                            "trace.flows and trace.links");
    struct clocks start = read_clocks();
    struct results *results = &run->results;
    struct sim_observer observer = { .on_flow = keep_flow,
                                     .on_progress = watcher ? pass_progress : NULL,
                                     .argument = run,
                                     .on_trace = run_wants_trace(run) ? keep_event : NULL,
                                     .wants_timeline = true };
    run->watcher = watcher;
    bool ok = sim_run(run->sim, &observer, &results->sim, err);
    if (ok)
        sim_note_unused(run->sim, &results->sim, &results->warnings);
    if (ok && run->inputs.sim.tuner_trains && !results->sim.tuner_model)
        notes_add(&results->warnings, NO_PLACE,
                  "tuner.train: there is no model to save, since the traffic ended within one "
                  "tuner.interval");
    release_model(run);
    if (ok && !run->has_own_jobs)
        ok = time_jobs_alone(&run->inputs, &run->schemes, &results->sim, &observer,
                             &results->warnings, err);
    if (ok && results->tenants)
        ok = tenant_figures_of(results->flows, results->tenants, results->tenant_figures, err) &&
             (run->has_own_jobs ||
              time_tenants_alone(&run->inputs, &run->schemes, results, &observer, err));
    ok = ok && flow_statistics_of(results->flows, &results->statistics, err);
    if (ok && run->tracing)
        tracing_finish(run->tracing, results);
    if (ok && ranks_is_first(ranks))
        congestion_of(results, &results->congestion);
    ok = ok && (!results->warnings.exhausted || fail_no_memory(err));
    charge(&results->cost, start, results->sim.threads);
    results->cost.peak_memory = peak_memory();
    return ok && (!ranks || charge_ranks(&results->cost, ranks, run->ranks_at_start, err));
}

const struct results *run_results(const struct run *run)
{
    return &run->results;
}

const struct settings *run_input_files(const struct run *run)
{
    return &run->inputs.files;
}

void run_free(struct run *run)
{
    if (!run)
        return;
    release_model(run);
    tracing_free(run->tracing);
    sim_result_free(&run->results.sim);
    spill_free(run->results.flows);
    free(run->results.cost.ranks);
    free(run->results.tenant_figures);
    settings_free(&run->results.settings);
    settings_free(&run->results.changed);
    notes_free(&run->results.warnings);
    scheme_set_free(&run->schemes);
    catalog_free(&run->catalog);
    inputs_free(&run->inputs);
    free(run);
}
