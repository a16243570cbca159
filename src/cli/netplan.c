#include "format/netplan/netplan.h"

#include <string.h>

#include "base/suggest.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "format/topology/write.h"
#include "report/netplan.h"

/* clang-format off */
static const struct cli_option
    option_ignore = { "--ignore", "NAME,...", "leave out these rules or codes; repeatable", false },
    option_fail = { "--fail", "NAME", "this link or transit router goes down", false },
    option_at = { "--at", "TIME", "when it does (default 0)", false },
    option_no_bfd = { "--no-bfd", NULL, "only the BGP hold time detects that", false };
/* clang-format on */

/* What an action makes of a plan that is read and checked. */
typedef enum status plan_printer(const struct invocation *call, const struct netplan *plan,
                                 const struct np_report *report, struct cw_error *err);

static bool ignore(const char *names, uint32_t *ignored, struct cw_error *err)
{
    for (size_t length; *names; names += length + (names[length] == ',')) {
        char name[64];
        uint32_t codes = 0;
        length = strcspn(names, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        struct suggestion suggestion = { .typed = name };
        const char *last = strchr(name, '/') ? strchr(name, '/') + 1 : name;
        for (int i = 0; i < NP_CODES; i++) {
            if (strcmp(name, np_codes[i].rule) == 0 || strcmp(last, np_codes[i].name) == 0)
                codes |= 1U << i;
            suggestion_offer(&suggestion, np_codes[i].rule);
            suggestion_offer(&suggestion, np_codes[i].name);
        }
        if (!codes)
            return cw_fail(err, "--ignore: no rule or code '%s'%s; docs/netplan.md lists them",
                           name, suggestion.hint);
        *ignored |= codes;
    }
    return true;
}

static enum status with_plan(const struct invocation *call, plan_printer *print,
                             struct cw_error *err)
{
    struct netplan plan = { 0 };
    struct np_report report = { 0 };
    uint32_t ignored = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < call->n_given; i++)
        ok = call->given[i].option != &option_ignore || ignore(call->given[i].value, &ignored, err);
    ok = ok && read_netplan(call->operands[0], &plan, err) &&
         netplan_check(&plan, ignored, &report, err);
    enum status status = ok ? print(call, &plan, &report, err) : STATUS_REFUSED;
    arena_free(&report.arena);
    arena_free(&plan.arena);
    return status;
}

static enum status print_check(const struct invocation *call, const struct netplan *plan,
                               const struct np_report *report, struct cw_error *err)
{
    const char *page = option_value(call, &option_report);
    if (page && !write_netplan_page(page, plan, report, err))
        return STATUS_REFUSED;
    if (option_value(call, &option_json))
        print_json(call->out, json_of_netplan(plan, report));
    else
        report_netplan(call->out, plan, report);
    return report->total ? STATUS_INCOMPLETE : STATUS_DONE;
}

static enum status print_dot(const struct invocation *call, const struct netplan *plan,
                             const struct np_report *report, struct cw_error *err)
{
    (void)err;
    write_netplan_dot(call->out->file, plan, report);
    return STATUS_DONE;
}

static bool take_outage(const struct invocation *call, struct np_outage *outage,
                        struct cw_error *err)
{
    const struct cw_param time = { .type = CW_PARAM_TIME, .max = "100000s" };
    *outage = (struct np_outage){ option_value(call, &option_fail), 0,
                                  option_value(call, &option_no_bfd) != NULL };
    if (!outage->name && (outage->without_bfd || option_value(call, &option_at)))
        return cw_fail(err, "%s needs --fail, which names what goes down",
                       outage->without_bfd ? option_no_bfd.name : option_at.name);
    return check_given_once(call, &option_fail, "a scenario has one outage", err) &&
           option_param(call, &option_at, time, &outage->at, err);
}

/* The scenario for the action that takes --fail, and the topology for the other. */
static enum status print_simulation(const struct invocation *call, const struct netplan *plan,
                                    const struct np_report *report, struct cw_error *err)
{
    struct np_outage outage;
    struct np_simulation simulation = { 0 };
    struct notes warnings = { 0 };
    bool ok = take_outage(call, &outage, err) &&
              np_simulation_of(plan, report, outage, &simulation, &warnings, err);
    if (ok && takes_option(call->command, &option_fail))
        write_netplan_scenario(call->out->file, &simulation);
    else if (ok)
        ok = write_topology(call->out->file, &simulation.topology, TOPOLOGY_YAML, &warnings, err);
    print_warnings(&warnings);
    notes_free(&warnings);
    topology_free(&simulation.topology);
    arena_free(&simulation.arena);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

static enum status run_check(const struct invocation *call, struct cw_error *err)
{
    return with_plan(call, print_check, err);
}

static enum status run_dot(const struct invocation *call, struct cw_error *err)
{
    return with_plan(call, print_dot, err);
}

static enum status run_simulation(const struct invocation *call, struct cw_error *err)
{
    return with_plan(call, print_simulation, err);
}

#define CHECK_EXAMPLE "closwork netplan check examples/netplan.yaml --report plan.html\n"
#define SIMULATION_EXAMPLES                                                                        \
    "closwork netplan topology examples/netplan.yaml > wan.yaml\n"                                 \
    "closwork netplan scenario examples/netplan.yaml --fail circuit-a > jobs.yaml\n"               \
    "closwork run jobs.yaml --topology wan.yaml"

static const struct command action_check = {
    .name = "netplan check",
    .operands = "FILE",
    .summary = "find what is wrong with it",
    .description = "Tests the plan's addresses, exposure, separation, reach, capacity and single "
                   "failures. Each finding has its line, a witness and a fix. The exit status is "
                   "1 if there is any.",
    .examples =
        CHECK_EXAMPLE "closwork netplan check examples/netplan.yaml --ignore unused-rule --json",
    .options = OPTIONS(&option_ignore, &option_report, &option_json),
    .run = run_check,
};

static const struct command action_dot = {
    .name = "netplan dot",
    .operands = "FILE",
    .summary = "print a diagram for Graphviz",
    .description = "Prints a diagram of the plan in the DOT language.",
    .examples = "closwork netplan dot examples/netplan.yaml | dot -Tsvg > plan.svg",
    .options = NO_OPTIONS,
    .run = run_dot,
};

static const struct command action_topology = {
    .name = "netplan topology",
    .operands = "FILE",
    .summary = "print its network for `closwork run`",
    .description = "Prints the topology on which the demands that have a job are simulated.",
    .examples = SIMULATION_EXAMPLES,
    .options = NO_OPTIONS,
    .run = run_simulation,
};

static const struct command action_scenario = {
    .name = "netplan scenario",
    .operands = "FILE",
    .summary = "print its jobs for `closwork run`",
    .description = "Prints a scenario of the demands that have a job, with or without a failure.",
    .examples = SIMULATION_EXAMPLES,
    .options = OPTIONS(&option_fail, &option_at, &option_no_bfd),
    .run = run_simulation,
};

const struct command command_netplan = {
    .name = "netplan",
    .summary = "check a plan of VPCs, gateways and links; draw it, or simulate its jobs",
    .description = "FILE is a plan of VPCs, gateways, links and demands in YAML. docs/netplan.md "
                   "has its format.",
    .examples = CHECK_EXAMPLE SIMULATION_EXAMPLES,
    .actions = ACTIONS(&action_check, &action_dot, &action_topology, &action_scenario),
};
