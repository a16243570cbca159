#include "base/spec.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "fabric/link_name.h"
#include "format/aggregation.h"
#include "format/page_file.h"
#include "format/write_json.h"
#include "report/aggregation.h"
#include "run/aggregation.h"
#include "run/tenants.h"

#define SECONDS_PER_LINE 5

/* clang-format off */
static const struct cli_option
    option_jobs = { "--jobs", "SPEC|FILE", "a YAML or CSV file, or random:jobs=N,workers=N", false },
    option_method = { "--method", "NAME", AGG_METHODS " (default fast)", false },
    option_improve = { "--improve", NULL, "follow relax or aggtree with the local search", false },
    option_switches = { "--switches", "FILE", "CSV with each switch's capacity or memory", false },
    option_keep = { "--keep", "FILE", "start from that JSON plan's trees, where they are intact",
                    false },
    option_fail = { "--fail", "LINK", "that link is down, as in 128-136; repeatable", false },
    option_simulate = { "--simulate", NULL, "then run the plan on packets, and compare the rates",
                        false },
    option_duration = { "--duration", "TIME",
                        "of that run; its first fifth is not measured (default 5ms)", false },
    option_write = { "--write", "lp", "print opt's integer program as a file, and plan nothing",
                     false };
/* clang-format on */

struct planning {
    struct scenario scenario;
    struct inputs inputs;
    struct routes surviving;
    struct agg_problem problem;
    struct notes warnings;
    double next_line;
    struct agg_trial trial; /* its duration is 0 without --simulate */
    struct run *run;
};

static bool load_settings(const struct invocation *call, struct planning *planning,
                          struct cw_error *err)
{
    struct agg_config *config = &planning->problem.config;
    struct settings own = { 0 };
    bool ok =
        take_own_settings(call, &own, err) && settings_apply(&own, NULL, agg_params, config, err) &&
        load_scenario(call, &planning->scenario, err) &&
        inputs_load_fabric(&planning->inputs, &planning->scenario, &planning->warnings, err) &&
        inputs_refuse_tenants(&planning->inputs, "aggregate", err) &&
        settings_apply(&planning->inputs.settings, NULL, adder_params, config, err);
    settings_free(&own);
    return ok;
}

static bool fail_links(const struct invocation *call, struct planning *planning,
                       struct cw_error *err)
{
    const struct topology *topology = &planning->inputs.topology;
    bool *down;
    if (!AGG_TAKE(&planning->problem, down, topology->n_links))
        return fail_no_memory(err);
    for (size_t i = 0; i < call->n_given; i++) {
        struct named_link link;
        if (call->given[i].option != &option_fail)
            continue;
        if (!link_name_parse(topology, call->given[i].value, &link, err))
            return fail_within(err, NO_PLACE, option_fail.name);
        for (uint32_t port = 0; port < topology->nodes[link.from].n_ports; port++)
            down[topology_port(topology, link.from, port)->link] |=
                named_link_has(topology, link, port);
    }
    planning->problem.routes = &planning->surviving;
    return routes_build(&planning->surviving, topology, down, err);
}

static bool load_problem(const struct invocation *call, struct planning *planning,
                         struct cw_error *err)
{
    struct agg_problem *problem = &planning->problem;
    const char *switches = option_value(call, &option_switches);
    const char *jobs = option_value(call, &option_jobs);
    if (!jobs || !*jobs)
        return cw_fail(err, "aggregate needs --jobs %s: %s", option_jobs.value, option_jobs.help);
    if (!load_settings(call, planning, err))
        return false;
    problem->routes = &planning->inputs.routes;
    problem->hashing = sim_hashing(&planning->inputs.sim);
    return (!option_value(call, &option_fail) || fail_links(call, planning, err)) &&
           agg_start(problem, err) &&
           (spec_has_kind(jobs, "random")
                ? agg_draw_jobs(problem, jobs, err)
                : read_aggregation_jobs(jobs, problem, &planning->warnings, err)) &&
           (!switches || read_adders(switches, problem, &planning->warnings, err)) &&
           agg_prepare(problem, err);
}

static bool show_progress(void *argument, double seconds, double total, double bound)
{
    struct planning *planning = argument;
    if (seconds >= planning->next_line) {
        fprintf(stderr,
                "closwork: solving for %.0f s: %.6g Gb/s in hand, at most %.6g; Ctrl-C keeps that "
                "plan\n",
                seconds, total, bound);
        planning->next_line = seconds + SECONDS_PER_LINE;
    }
    return !interrupted();
}

static bool take_duration(const struct invocation *call, cw_time *duration, struct cw_error *err)
{
    const struct cw_param time = {
        .type = CW_PARAM_TIME, .preset = "5ms", .min = "10us", .max = "10s"
    };
    if (option_value(call, &option_simulate))
        return option_param(call, &option_duration, time, duration, err);
    return !option_value(call, &option_duration) ||
           cw_fail(err, "--duration is that of --simulate; give both");
}

static bool simulate(struct planning *planning, const struct agg_plan *plan, struct cw_error *err)
{
    struct progress_line line = progress_start(1);
    catch_interruptions();
    bool ok = simulate_plan(&planning->scenario, &planning->problem, plan,
                            &(struct run_watcher){ progress_update, &line }, &planning->trial,
                            &planning->run, err);
    progress_clear(&line);
    const struct notes *warnings = ok ? &run_results(planning->run)->warnings : NULL;
    for (size_t i = 0; ok && i < warnings->count; i++)
        notes_add(&planning->warnings, NO_PLACE, "%s", warnings->lines[i]);
    return ok;
}

static void print_plan(const struct invocation *call, const struct planning *planning,
                       const struct agg_plan *plan)
{
    const struct agg_problem *problem = &planning->problem;
    if (!option_value(call, &option_json)) {
        report_aggregation(call->out, problem, plan);
        if (planning->run)
            report_agg_trial(call->out, problem, plan, &planning->trial);
        return;
    }
    json_t *json = json_of_aggregation(problem, plan);
    if (planning->run)
        json = json_with(json, "simulation", json_of_agg_trial(problem, plan, &planning->trial));
    print_json(call->out, json_with(json, "warnings", json_of_notes(&planning->warnings)));
}

static bool plan_and_print(const struct invocation *call, struct planning *planning,
                           struct cw_error *err)
{
    const struct cw_param choice = { .type = CW_PARAM_CHOICE, .choices = AGG_METHODS };
    const char *kept = option_value(call, &option_keep);
    const char *page = option_value(call, &option_report);
    struct agg_problem *problem = &planning->problem;
    struct agg_route *running = NULL;
    struct agg_plan plan;
    int method = AGG_FAST;
    if (!option_param(call, &option_method, choice, &method, err) ||
        (page && !page_file_check(page, err)) ||
        (kept && !read_running_plan(kept, problem, &running, &planning->warnings, err)))
        return false;
    struct agg_request request = { (enum agg_method)method,
                                   option_value(call, &option_improve) != NULL,
                                   running,
                                   show_progress,
                                   planning,
                                   &planning->warnings };
    if (method == AGG_OPT)
        catch_interruptions();
    if (!agg_solve(problem, &request, &plan, err) ||
        (planning->trial.duration && !interrupted() && !simulate(planning, &plan, err)))
        return false;
    print_plan(call, planning, &plan);
    return !page || write_aggregation_page(page, problem, &plan,
                                           planning->run ? &planning->trial : NULL, err);
}

static enum status aggregate(const struct invocation *call, struct cw_error *err)
{
    struct planning planning = { .next_line = SECONDS_PER_LINE };
    bool exports = option_value(call, &option_write);
    if (exports && (option_value(call, &option_report) || option_value(call, &option_keep) ||
                    option_value(call, &option_simulate))) {
        cw_fail(err,
                "--write plans nothing, so it does not go with --report, --keep or --simulate");
        return STATUS_REFUSED;
    }
    bool ok = option_choice(call, &option_write, &(int){ 0 }, err) &&
              take_duration(call, &planning.trial.duration, err) &&
              load_problem(call, &planning, err) &&
              (exports ? agg_write_program(&planning.problem, call->out->file, err)
                       : plan_and_print(call, &planning, err));
    page_flush(call->out);
    print_warnings(&planning.warnings);
    bool failed_check = ok && planning.run && planning.trial.result->failed_checks.count;
    if (failed_check)
        print_warnings(&planning.trial.result->failed_checks);
    run_free(planning.run);
    scenario_free(&planning.scenario);
    agg_free(&planning.problem);
    routes_free(&planning.surviving);
    inputs_free(&planning.inputs);
    notes_free(&planning.warnings);
    if (!ok)
        return STATUS_REFUSED;
    return interrupted() ? STATUS_INTERRUPTED : failed_check ? STATUS_INCOMPLETE : STATUS_DONE;
}

const struct command command_aggregate = {
    .name = "aggregate",
    .operands = SCENARIO_OPERAND,
    .summary = "plan the trees along which switches add gradients",
    .description =
        "Gives each job a tree from its workers to its parameter server, so that the jobs share "
        "links and the switches' adders well. --json prints the plan with each switch's table. "
        "--simulate runs it on packets, with the protocol TINA. Of a scenario's keys, see "
        "switch_capacity, switch_memory, job_memory, ps_capacity and `closwork describe tina`.",
    .examples =
        "closwork aggregate --jobs random:jobs=8,workers=7 --set switch_capacity=50G\n"
        "closwork aggregate --jobs random:jobs=2,workers=4 --simulate --duration 1ms\n"
        "closwork aggregate --jobs random:jobs=4,workers=7 --method opt --json > plan.json\n"
        "closwork aggregate --jobs random:jobs=5,workers=7 --keep plan.json --fail 128-136",
    .options =
        OPTIONS(&option_jobs, &option_method, &option_improve, &option_switches, &option_keep,
                &option_fail, FABRIC_OPTIONS, &option_simulate, &option_duration, &option_threads,
                &option_report, &option_write, &option_json),
    .settings = SETTINGS(agg_params),
    .run = aggregate,
};
