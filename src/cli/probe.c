#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "format/header.h"
#include "report/probing.h"
#include "run/probing.h"

/* clang-format off */
static const struct cli_option
    option_plan_out = { "--out", "DIR", "plan: write probes.csv and plan.json there", false },
    option_keep = { "--keep", "DIR", "plan: start from that plan's probes and settings", false },
    option_job_flows = { "--flows", "FILE", "plan: probe the five-tuples of these flows", true },
    option_job_traffic = { "--traffic", "SPEC", "plan: or those of this traffic", true },
    option_job_ports = { "--ports", "FILE|auto", "plan: with the ports of `closwork steer`", true };
/* clang-format on */

struct action {
    const char *name;
    const char *options; /* those that it takes beside the fabric's, as "--one|--two" */
    const struct cw_param *params[3];
    enum status (*run)(const struct invocation *call, size_t at, struct probing *probing,
                       struct cw_error *err);
};

#define FABRIC_OPTIONS "--scenario|--preset|--topology|--seed|--set|--json"

/* Offers the action's keys, and tells whether one is that which was typed. */
static bool has_key(const struct action *action, struct suggestion *key)
{
    for (size_t i = 0; i < ARRAY_COUNT(action->params) && action->params[i]; i++)
        for (const struct cw_param *param = action->params[i]; param->name; param++) {
            if (strcasecmp(param->name, key->typed) == 0)
                return true;
            suggestion_offer(key, param->name);
        }
    return false;
}

/* Takes the pair if its key is the action's own, and leaves any other to the scenario. */
static bool take_pair(const struct action *action, const char *pair, struct settings *own,
                      bool *taken, struct cw_error *err)
{
    struct place place = { .file = option_set.name };
    const char *equals = strchr(pair, '=');
    char name[64];
    pair += strspn(pair, " \t");
    snprintf(name, sizeof name, "%.*s", (int)cw_min((int64_t)strcspn(pair, "= \t"), 63), pair);
    struct suggestion key = { .typed = name }, other = key;
    struct key_table table;
    *taken = equals && has_key(action, &key);
    if (*taken)
        return settings_put(own, name, equals + 1 + strspn(equals + 1, " \t"), place, err);
    return !key.hint[0] || key_find(&(struct scheme_catalog){ 0 }, &other, &table) ||
           fail_at(err, place, "no setting '%s'%s", name, key.hint);
}

static const struct action *action_of(const struct invocation *call, struct cw_error *err);

/* Later wins: the plan in `folder` unless that is NULL, the scenario, then the options. */
static bool load(const struct invocation *call, const char *folder, struct probing *probing,
                 struct cw_error *err)
{
    const struct action *action = action_of(call, err);
    struct invocation rest = { .given = calloc(call->n_given, sizeof *rest.given) };
    if (!rest.given)
        return fail_no_memory(err);
    bool ok = action && (!folder || probing_recall(probing, folder, err));
    for (size_t i = 0; ok && i < call->n_given; i++) {
        bool taken = false;
        if (call->given[i].option == &option_set)
            ok = take_pair(action, call->given[i].value, &probing->own, &taken, err);
        if (!taken)
            rest.given[rest.n_given++] = call->given[i];
    }
    ok = ok &&
         load_scenario(&rest, option_value(call, &option_scenario), &probing->scenario, err) &&
         probing_load_fabric(probing, err);
    free(rest.given);
    return ok;
}

static bool check_no_operand(const struct invocation *call, size_t at, struct cw_error *err)
{
    const char *extra = next_operand(call, &at);
    return !extra ||
           cw_fail(err, "'%.200s' is one argument too many; a scenario follows --scenario", extra);
}

static enum status run_plan(const struct invocation *call, size_t at, struct probing *probing,
                            struct cw_error *err)
{
    const struct probe_plan *plan = &probing->plan;
    const char *out = option_value(call, &option_plan_out);
    const char *earlier = option_value(call, &option_keep);
    bool is_of_job = option_value(call, &option_job_flows) ||
                     option_value(call, &option_job_traffic) ||
                     option_value(call, &option_job_ports);
    bool ok =
        check_no_operand(call, at, err) &&
        (!earlier || !is_of_job ||
         cw_fail(err, "a job's plan has just its five-tuples; leave out --keep")) &&
        (!out || check_plan_folder(out, err)) && load(call, earlier, probing, err) &&
        (is_of_job ? probing_plan_job(probing, err) : probing_plan_fabric(probing, earlier, err)) &&
        (!out || write_probe_plan(out, plan, &probing->fabric_settings, err));
    print_warnings(&probing->warnings);
    if (ok && option_value(call, &option_json)) {
        ok = write_json(call->out->file, json_of_probe_plan(plan, &probing->fabric_settings), err);
    } else if (ok) {
        report_probe_plan(call->out, plan);
        if (out)
            page_field(call->out, "Files", PROBES_FILE " and " PLAN_FILE " in %s", out);
        else
            page_field(call->out, "Files", "none; --out DIR writes them");
    }
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

static const struct action actions[] = {
    { "plan", "--out|--keep|--flows|--traffic|--ports", { probe_plan_params }, run_plan },
};

static const struct action *action_of(const struct invocation *call, struct cw_error *err)
{
    struct suggestion suggestion = { .typed = call->operand ? call->operand : "" };
    for (size_t i = 0; i < ARRAY_COUNT(actions); i++) {
        if (strcmp(actions[i].name, suggestion.typed) == 0)
            return &actions[i];
        suggestion_offer(&suggestion, actions[i].name);
    }
    cw_fail(err, "probe is followed by plan%s; see `closwork probe --help`", suggestion.hint);
    return NULL;
}

static bool check_options(const struct invocation *call, const struct action *action,
                          struct cw_error *err)
{
    for (size_t i = 0; i < call->n_given; i++) {
        const char *name = call->given[i].option->name;
        if (name && !is_listed(name, FABRIC_OPTIONS) && !is_listed(name, action->options))
            return cw_fail(err, "probe %s does not take %s; see `closwork probe --help`",
                           action->name, name);
    }
    return true;
}

static enum status run_probe(const struct invocation *call, struct cw_error *err)
{
    const struct action *action = action_of(call, err);
    if (!action || !check_options(call, action, err))
        return STATUS_REFUSED;
    size_t at = 0;
    next_operand(call, &at);
    struct probing probing = { 0 };
    enum status status = action->run(call, at, &probing, err);
    probing_free(&probing);
    return status;
}

static const struct cli_option *const options[] = {
    &option_scenario,    &option_preset,    &option_topology, &option_seed,
    &option_set,         &option_plan_out,  &option_keep,     &option_job_flows,
    &option_job_traffic, &option_job_ports, &option_json,     NULL,
};

const struct command command_probe = {
    .name = "probe",
    .operand = "[plan ...]",
    .summary = "plan probes that cross every link",
    .description =
        "plan chooses few five-tuples whose hashed paths cross every link and tell the links "
        "apart. --set takes mode (round-trip, one-way or directed), redundancy, max_per_host, "
        "exclude, dport and dscp, beside addresses and the hash settings.",
    .examples = "closwork probe plan --topology fat-tree:k=8 --out plan\n"
                "closwork probe plan --topology links.csv --set addresses=hosts.csv --out plan",
    .options = options,
    .run = run_probe,
};
