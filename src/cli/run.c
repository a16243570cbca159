#include "cli/options.h"
#include "cli/terminal.h"
#include "format/write_json.h"
#include "format/write_results.h"
#include "report/parts.h"
#include "report/summary.h"
#include "run/comparison.h"
#include "run/shared_files.h"

/* Stops at an interruption or a failure. What has run by then is kept. */
static bool execute_all(struct comparison *comparison, struct cw_error *err)
{
    struct progress_line line = progress_start(comparison->count);
    struct run_watcher watcher = { progress_update, &line };
    bool ok = true;
    catch_interruptions();
    do {
        line.index = comparison->n_executed;
        line.label = comparison->count > 1 ? comparison->names[line.index] : NULL;
        ok = comparison_execute_next(comparison, &watcher, err) &&
             comparison_write_last(comparison, err);
    } while (ok && comparison->n_executed < comparison->count &&
             !ranks_any(comparison->scenario->ranks, interrupted()));
    progress_clear(&line);
    return ok;
}

static json_t *json_of_runs(const struct results *const *results, size_t count, bool as_array)
{
    json_t *value = as_array ? json_array() : json_of_summary(results[0]);
    for (size_t i = 0; as_array && i < count; i++)
        value = json_with_item(value, json_of_summary(results[i]));
    return value;
}

static void print_footer(struct page *out, const struct results *const *results, size_t count,
                         const char *folder)
{
    double seconds = 0;
    uint64_t hops = 0;
    unsigned threads = 0;
    for (size_t i = 0; i < count; i++) {
        seconds += results[i]->cost.wall;
        hops += (uint64_t)results[i]->sim.counters[COUNT_DATA_PACKET_HOPS];
        threads = (unsigned)cw_max(threads, results[i]->sim.threads);
    }
    page_gap(out);
    struct phrase ranks = { "" };
    if (results[0]->cost.n_ranks)
        phrase_add(&ranks, "", "%zu ranks of ", results[0]->cost.n_ranks);
    page_text(out, 0, "%s %s data packet-hop%s in %.2f s on %s%u thread%s.",
              results[0]->sim.is_approximate ? "Approximated" : "Simulated", show_count(hops).text,
              plural(hops), seconds, ranks.text, threads, plural(threads));
    if (folder)
        print_folder(out, folder);
}

/* `folder` is NULL unless the results are in it. */
static enum status print_results(const struct invocation *call, const struct comparison *comparison,
                                 const char *folder)
{
    const struct results *results[MAX_COMPARED] = { run_results(comparison->runs[0]) };
    size_t count = comparison->n_executed;
    for (size_t i = 1; i < count; i++)
        results[i] = run_results(comparison->runs[i]);

    bool as_json = option_value(call, &option_json);
    if (as_json)
        print_json(call->out, json_of_runs(results, count, comparison->count > 1));
    else if (count > 1)
        report_comparison(call->out, results, count);
    else
        report_run(call->out, results[0]);
    if (!as_json)
        print_footer(call->out, results, count, folder);

    /* Problems come last, where the eye is, and reach a user who has redirected the results. */
    struct page messages = begin_messages(call->out, !as_json);
    bool complete = true, cut_short = count < comparison->count;
    for (size_t i = 0; i < count; i++) {
        report_problems(&messages, results[i]);
        complete &= results_complete(results[i]);
        cut_short |= results[i]->sim.ending == END_INTERRUPTED;
    }
    for (size_t i = count; i < comparison->count; i++)
        page_text(&messages, 0, "%s was not run.", comparison->names[i]);
    return cut_short ? STATUS_INTERRUPTED : complete ? STATUS_DONE : STATUS_INCOMPLETE;
}

static bool check_model_is_kept(const struct comparison *comparison, struct cw_error *err)
{
    return !settings_find(&run_results(comparison->runs[0])->changed, "tuner.train") ||
           cw_fail(err, "tuner.train needs a folder for the model; give --out DIR");
}

static enum status execute_and_print(const struct invocation *call, struct comparison *comparison,
                                     struct cw_error *err)
{
    const char *folder = option_value(call, &option_out);
    struct warnings_mark printed = mark_warnings(&comparison->warnings);
    bool ok = (folder ? comparison_open_folder(comparison, folder, err)
                      : check_model_is_kept(comparison, err)) &&
              execute_all(comparison, err);

    enum status status = STATUS_REFUSED;
    if (comparison->n_executed)
        status = print_results(call, comparison, ok ? folder : NULL);
    print_new_warnings(&comparison->warnings, &printed);
    return ok ? status : STATUS_REFUSED;
}

static enum status run(const struct invocation *call, struct cw_error *err)
{
    struct scenario scenario = { .ranks = call->ranks };
    struct comparison comparison = { 0 };
    bool ok = check_no_pipe(call->ranks, option_value(call, &option_scenario), err) &&
              load_scenario(call, &scenario, err) &&
              comparison_prepare(&comparison, &scenario, err);
    ok = ranks_agree(call->ranks, ok, err);
    enum status status = STATUS_REFUSED;
    if (ranks_is_first(call->ranks)) {
        print_warnings(&comparison.warnings);
        status = ok ? execute_and_print(call, &comparison, err) : status;
    } else if (ok && execute_all(&comparison, err)) {
        status = STATUS_DONE;
    }
    comparison_free(&comparison);
    scenario_free(&scenario);
    return status;
}

const struct command command_run = {
    .name = "run",
    .operands = SCENARIO_OPERAND,
    .summary = "simulate traffic on a fabric, or compare load balancers on it",
    .description = "Simulates the flows and prints a summary. A SCENARIO is a YAML file or an ns-3 "
                   "config.txt. Later wins: the defaults, the preset, the file, the options. "
                   "`closwork list` shows the schemes and the kinds of SPEC. Ctrl-C keeps the "
                   "results so far.",
    .examples = "closwork run --lb ecmp,flowbender,hopper\n"
                "closwork run --topology star:hosts=17 --traffic incast:senders=16,size=2MB\n"
                "closwork run --lb hopper --set pfc=off --seed 2 --out results\n"
                "closwork run results/scenario.yaml --json",
    .options = OPTIONS(FABRIC_OPTIONS, FLOW_OPTIONS, &option_ports, SCHEME_OPTIONS, &option_hcc,
                       &option_tuner, &option_mode, &option_threads, &option_out, &option_json),
    .run = run,
};
