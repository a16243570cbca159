#include "run/alone.h"

#include "base/intervals.h"
#include "format/job_results.h"
#include "run/steering.h"
#include "workload/filter.h"

/* A run with one job or tenant. */
struct solo {
    const struct sim_observer *observer;
    struct moments fcts;
    uint64_t n_unfinished;
    struct sim_result result;
};

static bool note_flow(void *argument, const struct flow_record *record, struct cw_error *err)
{
    (void)err;
    struct solo *solo = argument;
    if (record->fct == CW_NEVER)
        solo->n_unfinished++;
    else
        moments_add(&solo->fcts, (double)record->fct);
    return true;
}

static bool pass_progress(void *argument, const struct sim_progress *progress)
{
    const struct sim_observer *observer = ((struct solo *)argument)->observer;
    return !observer->on_progress || observer->on_progress(observer->argument, progress);
}

static bool is_of_only_tenant(const void *argument, uint32_t host)
{
    const struct inputs *inputs = argument;
    return inputs->tenants.of_node[host].tenant == inputs->only_tenant - 1;
}

static bool run_alone(struct inputs *inputs, struct scheme_set *schemes, struct solo *solo,
                      struct cw_error *err)
{
    struct notes *warnings = inputs->warnings;
    inputs->warnings = NULL; /* they have been given, or are about the idle jobs */
    bool ok = inputs_load_workload(inputs, err) && inputs_use_ports(inputs, err) &&
              (!inputs->only_tenant ||
               workload_keep_sources(&inputs->workload, is_of_only_tenant, inputs, err));
    inputs->warnings = warnings;

    struct sim *sim = NULL;
    struct sim_setup setup = inputs_sim_setup(inputs, schemes);
    struct sim_observer quiet = { .on_flow = note_flow,
                                  .on_progress = pass_progress,
                                  .argument = solo };
    ok = ok && sim_new(&setup, &sim, NULL, err) && sim_run(sim, &quiet, &solo->result, err);
    sim_free(sim);
    workload_free(inputs->workload);
    inputs->workload = NULL;
    inputs->only_job = inputs->only_tenant = 0;
    return ok;
}

static const char *why_incomplete(const struct solo *solo)
{
    return solo->result.ending == END_INTERRUPTED ? "its run alone was interrupted"
                                                  : "its run alone did not complete";
}

/* A ring is merged until it meets a queue, so one that is alone may end in other flows. */
static const char *why_other_flows(const struct inputs *inputs, const struct solo *solo)
{
    bool is_complete = solo->result.ending == END_WORKLOAD && !solo->n_unfinished &&
                       !solo->result.failed_checks.count;
    return is_complete && inputs->nccl.merges_calm_rings
               ? "the fast mode merged its messages differently in its run alone; set "
                 "fast.merge=off"
               : why_incomplete(solo);
}

bool time_jobs_alone(struct inputs *inputs, struct scheme_set *schemes,
                     const struct sim_result *together, const struct sim_observer *observer,
                     struct notes *warnings, struct cw_error *err)
{
    const struct job_outcomes *jobs = &together->jobs;
    bool has_company = jobs->count > 1 || *inputs->run.background;
    if (jobs->count == 1 && !has_company && jobs->items->end != CW_NEVER)
        inputs->job_facts->alone = job_mean_iteration(jobs->items);
    bool ok = true, wanted = has_company && inputs->run.alone;
    enum sim_ending ending = together->ending;
    for (size_t i = 0; ok && wanted && ending != END_INTERRUPTED && i < jobs->count; i++) {
        if (jobs->items[i].end == CW_NEVER)
            continue;
        struct solo solo = { .observer = observer };
        const struct sim_result *result = &solo.result;
        inputs->only_job = i + 1;
        ok = run_alone(inputs, schemes, &solo, err);
        ending = result->ending;
        if (ok && result->jobs.items[i].end != CW_NEVER && !result->failed_checks.count)
            inputs->job_facts[i].alone = job_mean_iteration(&result->jobs.items[i]);
        else if (ok)
            notes_add(warnings, NO_PLACE, "%s has no slowdown: %s", jobs->items[i].name,
                      why_incomplete(&solo));
        sim_result_free(&solo.result);
    }
    return ok;
}

bool time_tenants_alone(struct inputs *inputs, struct scheme_set *schemes, struct results *results,
                        const struct sim_observer *observer, struct cw_error *err)
{
    const struct tenants *tenants = results->tenants;
    bool ok = true, wanted = tenants->count > 1 && inputs->run.alone;
    enum sim_ending ending = results->sim.ending;
    for (size_t i = 0; ok && wanted && ending != END_INTERRUPTED && i < tenants->count; i++) {
        struct tenant_figures *figures = &results->tenant_figures[i];
        if (!figures->flows.finished ||
            figures->flows.finished + figures->denied < figures->flows.total)
            continue;
        struct solo solo = { .observer = observer };
        inputs->only_tenant = i + 1;
        ok = run_alone(inputs, schemes, &solo, err);
        ending = solo.result.ending;
        if (ok && solo.fcts.count == figures->flows.finished && !solo.result.failed_checks.count)
            figures->fct_alone = solo.fcts.mean;
        else if (ok)
            notes_add(&results->warnings, NO_PLACE, "tenant %s has no figure of interference: %s",
                      tenants->items[i].name, why_other_flows(inputs, &solo));
        sim_result_free(&solo.result);
    }
    return ok;
}
