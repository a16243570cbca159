#include "cli/options.h"
#include "cli/terminal.h"
#include "format/header.h"
#include "format/write_json.h"
#include "report/probing.h"
#include "run/probe_trials.h"
#include "run/probing.h"

/* clang-format off */
static const struct cli_option
    option_plan_out = { "--out", "DIR", "write probes.csv and plan.json there", false },
    option_keep = { "--keep", "DIR", "start from that plan's probes and settings", false },
    option_job_traffic = { "--traffic", "SPEC", "generated flows", true },
    option_follow_ups = { "--follow-ups", "DIR",
                          "write the plan there, with probes for what is in doubt", false },
    option_write = { "--write", "prometheus", "print the diagnosis in that text format", false };
/* clang-format on */

/* Later wins: the plan in `folder` unless that is NULL, the scenario, then the options. */
static bool load(const struct invocation *call, const char *folder, struct probing *probing,
                 struct cw_error *err)
{
    return (!folder || probing_recall(probing, folder, err)) &&
           take_own_settings(call, &probing->own, err) &&
           load_scenario(call, &probing->scenario, err) && probing_load_fabric(probing, err);
}

static enum status run_plan(const struct invocation *call, struct cw_error *err)
{
    struct probing state = { 0 }, *probing = &state;
    const struct probe_plan *plan = &probing->plan;
    const char *out = option_value(call, &option_plan_out);
    const char *earlier = option_value(call, &option_keep);
    bool is_of_job = option_value(call, &option_flows) || option_value(call, &option_job_traffic) ||
                     option_value(call, &option_ports);
    bool ok =
        (!earlier || !is_of_job ||
         cw_fail(err, "a job's plan has just its five-tuples; leave out --keep")) &&
        (!out || check_plan_folder(out, err)) && load(call, earlier, probing, err) &&
        (is_of_job ? probing_plan_job(probing, err) : probing_plan_fabric(probing, earlier, err)) &&
        (!out || write_probe_plan(out, plan, &probing->fabric_settings, err));
    print_warnings(&probing->warnings);
    if (ok && option_value(call, &option_json)) {
        print_json(call->out, json_of_probe_plan(plan, &probing->fabric_settings));
    } else if (ok) {
        report_probe_plan(call->out, plan);
        if (out)
            page_field(call->out, "Files", PROBES_FILE " and " PLAN_FILE " in %s", out);
        else
            page_field(call->out, "Files", "none; --out DIR writes them");
    }
    probing_free(probing);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

static void print_diagnosis(const struct invocation *call, const struct probe_outcome *outcome)
{
    const char *folder = option_value(call, &option_follow_ups);
    if (option_value(call, &option_json)) {
        print_json(call->out, json_of_diagnosis(outcome));
    } else if (option_value(call, &option_write)) {
        write_diagnosis_metrics(call->out->file, outcome);
    } else {
        report_diagnosis(call->out, outcome);
        if (folder)
            page_field(call->out, "Follow-ups", "%u, at the end of " PROBES_FILE " in %s",
                       (unsigned)(outcome->plan->set.count - outcome->n_probes), folder);
    }
}

/* The plan's columns must stay those that were measured until the diagnosis is printed. */
static bool write_follow_ups(const char *folder, struct probing *probing,
                             const struct diagnosis *diagnosis, struct cw_error *err)
{
    if (!add_follow_ups(&probing->plan, diagnosis, err))
        return false;
    struct probe_plan longer = probing->plan;
    longer.columns = (struct probe_columns){ 0 };
    bool ok = probe_plan_verify(&longer, err) &&
              write_probe_plan(folder, &longer, &probing->fabric_settings, err);
    probe_columns_free(&longer.columns);
    return ok;
}

static enum status run_locate(const struct invocation *call, struct cw_error *err)
{
    struct probing state = { 0 }, *probing = &state;
    const struct probe_plan *plan = &probing->plan;
    const char *folder = call->operands[0];
    const char *follow_ups = option_value(call, &option_follow_ups);
    const char *page = option_value(call, &option_report);
    struct probe_readings readings = { 0 };
    struct diagnosis diagnosis = { 0 };
    bool ok = option_choice(call, &option_write, &(int){ 0 }, err) &&
              load(call, folder, probing, err) && probing_read_plan(probing, folder, err);
    for (size_t i = 1; ok && i < call->n_operands; i++)
        ok = read_probe_results(call->operands[i], &plan->set, &readings, &probing->warnings, err);
    print_warnings(&probing->warnings);
    struct probe_outcome outcome = { plan, readings.results, &diagnosis, plan->set.count,
                                     plan->fabric.n_edges - plan->coverage.n_covered };
    ok = ok && probe_locate(plan, readings.results, &diagnosis, err) &&
         (!page || write_suspects_page(page, &outcome, err)) &&
         (!follow_ups || write_follow_ups(follow_ups, probing, &diagnosis, err));
    if (ok)
        print_diagnosis(call, &outcome);
    bool is_healthy = is_listed(probe_status(&diagnosis), "healthy|congested");
    diagnosis_free(&diagnosis);
    probe_readings_free(&readings);
    probing_free(probing);
    return !ok ? STATUS_REFUSED : is_healthy ? STATUS_DONE : STATUS_INCOMPLETE;
}

static enum status run_simulate(const struct invocation *call, struct cw_error *err)
{
    struct probing state = { 0 }, *probing = &state;
    struct probe_plan *plan = &probing->plan;
    struct probe_scores scores;
    bool ok = load(call, NULL, probing, err) && probing_simulate(probing, &scores, err);
    print_warnings(&probing->warnings);
    if (ok && option_value(call, &option_json))
        print_json(call->out, json_of_probe_scores(plan, &scores));
    else if (ok)
        report_probe_scores(call->out, plan, &scores);
    probing_free(probing);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

#define PLAN_EXAMPLE "closwork probe plan --topology fat-tree:k=8 --out plan\n"
#define LOCATE_EXAMPLE "closwork probe locate plan results.csv\n"
#define SIMULATE_EXAMPLE "closwork probe simulate --topology fat-tree:k=8 --set hard=2 --set gray=1"

static const struct command action_plan = {
    .name = "probe plan",
    .operands = SCENARIO_OPERAND,
    .summary = "choose the probes",
    .description = "Chooses few five-tuples whose hashed paths cross every link and tell the "
                   "links apart. With --flows, --traffic or --ports it takes that job's own "
                   "five-tuples instead.",
    .examples = PLAN_EXAMPLE
    "closwork probe plan --topology links.csv --set addresses=hosts.csv --out plan",
    .options = OPTIONS(FABRIC_OPTIONS, &option_flows, &option_job_traffic, &option_ports,
                       &option_keep, &option_plan_out, &option_json),
    .settings = SETTINGS(probe_plan_params),
    .run = run_plan,
};

static const struct command action_locate = {
    .name = "probe locate",
    .operands = "DIR FILE...",
    .summary = "name the faulty links, from their results",
    .description = "Reads the plan's folder and CSV rows of probe,sent,lost,delay_us, and names "
                   "the suspects. The exit status is 1 if there is a fault, or a link without a "
                   "result.",
    .examples = LOCATE_EXAMPLE
    "closwork probe locate plan collected/*.csv --report suspects.html --write prometheus",
    .options =
        OPTIONS(FABRIC_OPTIONS, &option_follow_ups, &option_report, &option_write, &option_json),
    .settings = SETTINGS(probe_locate_params),
    .run = run_locate,
};

static const struct command action_simulate = {
    .name = "probe simulate",
    .operands = SCENARIO_OPERAND,
    .summary = "score planning and locating on random faults",
    .description = "Scores a plan and its diagnoses on random faults, against voting in the style "
                   "of R-Pingmesh. Given traffic, it sends the probes through the simulator beside "
                   "it.",
    .examples = SIMULATE_EXAMPLE "\ncloswork probe simulate --topology fat-tree:k=4 --traffic "
                                 "all-reduce:size=1GB --set trials=2",
    .options = OPTIONS(FABRIC_OPTIONS, &option_flows, &option_job_traffic, &option_ports,
                       &option_cc, &option_recovery, &option_threads, &option_json),
    .settings = SETTINGS(probe_plan_params, probe_locate_params, probe_trial_params),
    .run = run_simulate,
};

const struct command command_probe = {
    .name = "probe",
    .summary = "plan probes that cross every link, and name the faulty links",
    .description = "Finds links that lose or delay packets, from few probes whose paths are known. "
                   "DIR is a plan's folder.",
    .examples = PLAN_EXAMPLE
    "closwork probe agent plan --results results.csv\n" LOCATE_EXAMPLE SIMULATE_EXAMPLE,
    .actions = ACTIONS(&action_plan, &action_agent, &action_locate, &action_simulate),
};
