#include "run/aggregation.h"

#include <stdlib.h>

#include "base/array.h"
#include "plan/aggregate/reductions.h"

#define ENDLESS (INT64_C(1) << 44) /* bytes */
#define WARM_UP_SHARE 0.2

static bool plan_trees(struct inputs *inputs, struct agg_problem *problem, struct cw_error *err)
{
    struct reductions *reductions = inputs->workload->reductions;
    const char *path = inputs->tina.plan;
    struct agg_route *stored = NULL;
    struct agg_plan plan;
    if (!agg_pose_reductions(problem, reductions, err))
        return false;
    if (*path && !read_running_plan(path, problem, &stored, inputs->warnings, err))
        return fail_reading(inputs, "tina.plan", path, err);
    struct agg_request request = { .running = stored, .warnings = inputs->warnings };
    if (!agg_solve(problem, &request, &plan, err))
        return false;
    for (uint32_t j = 0; stored && j < problem->n_jobs; j++)
        if (plan.changes[j] != AGG_KEPT)
            notes_add(
                inputs->warnings, (struct place){ .file = path },
                "%s gets a new tree, since the plan has none for its PS and workers that fits "
                "this fabric",
                problem->jobs[j].name);
    if (*path && !note_source_file(inputs, "tina.plan", path, err))
        return false;
    return agg_equip_reductions(problem, &plan, reductions, err);
}

bool inputs_plan_trees(struct inputs *inputs, const struct job_source *source, struct cw_error *err)
{
    struct reductions *reductions = inputs->workload->reductions;
    if (!reductions)
        return true;
    reductions->config = inputs->tina;
    if (source && source->give_trees)
        return source->give_trees(source->argument, reductions, err);
    struct agg_problem problem = { .routes = &inputs->routes,
                                   .hashing = sim_hashing(&inputs->sim),
                                   .config = inputs->aggregation };
    bool ok = plan_trees(inputs, &problem, err);
    agg_free(&problem);
    return ok;
}

bool inputs_record_tina(const struct inputs *inputs, struct settings *settings,
                        struct cw_error *err)
{
    const struct setting *absolute = settings_find(&inputs->sources, "tina.plan");
    struct tina_config tina = inputs->tina;
    tina.plan = absolute ? absolute->value : "";
    return settings_record(settings, NULL, adder_params, &inputs->aggregation, err) &&
           settings_record(settings, NULL, tina_params, &tina, err);
}

/* ---- A plan on packets ---- */

struct planned_jobs {
    const struct agg_problem *problem;
    const struct agg_plan *plan;
    cw_time measured_from;
};

static bool add_endless_job(struct job_list *jobs, const struct agg_job *planned)
{
    struct job *job = job_list_add(jobs, planned->name, planned->n_workers);
    struct group_family *everyone = job ? job_add_family(job) : NULL;
    struct program *program = everyone ? job_add_program(job) : NULL;
    if (!program || !(job->hosts = array_aligned(planned->n_workers, sizeof *job->hosts)))
        return false;
    for (uint32_t i = 0; i < planned->n_workers; i++) {
        job->hosts[i] = planned->workers[i];
        everyone->group_of_rank[i] = 0;
    }
    job->algorithm = ALGORITHM_TINA;
    job->has_ps = true;
    job->ps = planned->ps;
    return program_add_op(
        program, (struct op){ .kind = OP_COLLECTIVE, .collective = ALL_REDUCE, .bytes = ENDLESS });
}

static bool make_jobs(void *argument, const struct inputs *inputs, struct job_list *jobs,
                      struct cw_error *err)
{
    const struct agg_problem *problem = ((const struct planned_jobs *)argument)->problem;
    (void)inputs;
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        if (!add_endless_job(jobs, &problem->jobs[j]))
            return fail_no_memory(err);
    return true;
}

static bool give_trees(void *argument, struct reductions *reductions, struct cw_error *err)
{
    const struct planned_jobs *planned = argument;
    reductions->measured_from = planned->measured_from;
    return agg_equip_reductions(planned->problem, planned->plan, reductions, err);
}

static bool check_keys(const struct scenario *scenario, struct cw_error *err)
{
    static const char *const replaced[][2] = { { "tina.plan", "--keep" },
                                               { "until", "--duration" },
                                               { "traffic", "background" },
                                               { "flows", "background" },
                                               { "jobs", "--jobs" } };
    for (size_t i = 0; i < ARRAY_COUNT(replaced); i++)
        if (settings_find(&scenario->given, replaced[i][0]))
            return cw_fail(err, "--simulate does not take the key %s; use %s", replaced[i][0],
                           replaced[i][1]);
    return true;
}

bool simulate_plan(struct scenario *scenario, struct agg_problem *problem,
                   const struct agg_plan *plan, const struct run_watcher *watcher,
                   struct agg_trial *trial, struct run **run, struct cw_error *err)
{
    struct planned_jobs planned = { problem, plan,
                                    (cw_time)(WARM_UP_SHARE * (double)trial->duration) };
    struct job_source source = { make_jobs, &planned, give_trees };
    if (!AGG_TAKE(problem, trial->gbps, problem->n_jobs))
        return fail_no_memory(err);
    if (!check_keys(scenario, err) ||
        !scenario_set(scenario, "until", format_exact(trial->duration, DIM_TIME).text, NO_PLACE,
                      err) ||
        !run_prepare_jobs(scenario, &source, run, err) || !run_execute(*run, watcher, err))
        return false;
    const struct sim_result *result = trial->result = &run_results(*run)->sim;
    trial->measured_from = planned.measured_from;
    double span = (double)cw_max(result->end - planned.measured_from, 1);
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        trial->total_gbps += trial->gbps[j] = 8e3 * (double)result->summed[j] / span;
    return true;
}
