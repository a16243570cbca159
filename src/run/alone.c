#include "run/alone.h"

#include "format/job_results.h"
#include "run/steering.h"

static bool ignore_flow(void *argument, const struct flow_record *record, struct cw_error *err)
{
    (void)argument, (void)record, (void)err;
    return true;
}

static bool run_alone(struct inputs *inputs, struct scheme_set *schemes, size_t job,
                      const struct sim_observer *observer, struct sim_result *result,
                      struct cw_error *err)
{
    struct notes *warnings = inputs->warnings;
    inputs->warnings = NULL; /* they have been given, or are about the idle jobs */
    inputs->only_job = job + 1;
    bool ok = inputs_load_workload(inputs, err) && inputs_use_ports(inputs, err);
    inputs->only_job = 0;
    inputs->warnings = warnings;

    struct sim *sim = NULL;
    struct sim_setup setup = { &inputs->routes, &inputs->sim, schemes, inputs->workload,
                               (unsigned)cw_max(inputs->run.threads, 0) };
    struct sim_observer quiet = { .on_flow = ignore_flow,
                                  .on_progress = observer->on_progress,
                                  .argument = observer->argument };
    ok = ok && sim_new(&setup, &sim, NULL, err) && sim_run(sim, &quiet, result, err);
    if (sim)
        sim_free(sim);
    workload_free(inputs->workload);
    inputs->workload = NULL;
    return ok;
}

bool time_jobs_alone(struct inputs *inputs, struct scheme_set *schemes,
                     const struct sim_result *together, const struct sim_observer *observer,
                     struct notes *warnings, struct cw_error *err)
{
    const struct job_outcomes *jobs = &together->jobs;
    if (jobs->count == 1 && jobs->items->end != CW_NEVER)
        inputs->job_facts->alone = job_mean_iteration(jobs->items);
    bool ok = true, wanted = jobs->count > 1 && inputs->run.alone;
    enum sim_ending ending = together->ending;
    for (size_t i = 0; ok && wanted && ending != END_INTERRUPTED && i < jobs->count; i++) {
        if (jobs->items[i].end == CW_NEVER)
            continue;
        struct sim_result result = { 0 };
        ok = run_alone(inputs, schemes, i, observer, &result, err);
        ending = result.ending;
        if (ok && result.jobs.items[i].end != CW_NEVER && !result.failed_checks.count)
            inputs->job_facts[i].alone = job_mean_iteration(&result.jobs.items[i]);
        else if (ok)
            notes_add(warnings, NO_PLACE, "%s has no slowdown: its run alone %s",
                      jobs->items[i].name,
                      ending == END_INTERRUPTED ? "was interrupted" : "did not complete");
        sim_result_free(&result);
    }
    return ok;
}
