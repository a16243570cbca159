#include <stdlib.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "format/write_json.h"
#include "report/steering.h"
#include "run/steering.h"

static bool print_plan(const struct invocation *call, const struct inputs *inputs,
                       const struct steered_list *connections, const struct steer_outcome *outcome,
                       struct cw_error *err)
{
    struct hashing hashing = sim_hashing(&inputs->sim);
    if (option_value(call, &option_json)) {
        print_json(call->out,
                   json_with(json_of_steering(&inputs->topology, connections->count, outcome),
                             "ports", json_of_ports(&inputs->routes, hashing, connections)));
        return true;
    }
    if (!write_ports(call->out->file, &inputs->routes, hashing, connections, err))
        return false;
    struct page messages = begin_messages(call->out, false);
    report_steering(&messages, &inputs->topology, connections->count, outcome);
    return true;
}

static enum status run_steer(const struct invocation *call, struct cw_error *err)
{
    struct inputs inputs = { 0 };
    struct notes warnings = { 0 };
    struct steered_list connections = { 0 };
    struct steer_outcome outcome;
    bool ok = load_fabric(call, &inputs, &warnings, err) && inputs_load_workload(&inputs, err);
    print_warnings(&warnings);
    ok = ok && inputs_steer(&inputs, &connections, &outcome, err) &&
         (connections.count || cw_fail(err, "there is no connection to steer")) &&
         print_plan(call, &inputs, &connections, &outcome, err);
    free(connections.items);
    inputs_free(&inputs);
    notes_free(&warnings);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

const struct command command_steer = {
    .name = "steer",
    .operands = SCENARIO_OPERAND,
    .summary = "choose source ports that spread connections evenly",
    .description =
        "Prints a CSV file with a UDP source port for each connection of the flows or jobs, chosen "
        "so that the busiest link carries least, and the verbs flow label that yields the port. "
        "That link's load, a lower bound on it and whether the hash model was calibrated go to "
        "standard error. --json prints all of it together. `closwork run --ports` takes the file.",
    .examples = "closwork steer --traffic permutation:size=2MB > ports.csv\n"
                "closwork run --traffic permutation:size=2MB --ports ports.csv\n"
                "closwork steer --topology fat-tree:k=8 --traffic all-reduce:size=1GiB --json\n"
                "closwork steer job.yaml --set addresses=hosts.csv --set hash.switches=rules.csv",
    .options = OPTIONS(FABRIC_OPTIONS, FLOW_OPTIONS, &option_json),
    .run = run_steer,
};
