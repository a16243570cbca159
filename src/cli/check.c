#include <strings.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "format/write_json.h"
#include "report/grid.h"
#include "run/conformance.h"

static bool is_named(const struct invocation *call, const struct cw_scheme *scheme)
{
    for (size_t i = 0; i < call->n_operands; i++)
        if (strcasecmp(call->operands[i], scheme->name) == 0)
            return true;
    return false;
}

static bool check_name(const struct scheme_catalog *catalog, const char *name, struct cw_error *err)
{
    struct suggestion suggestion = { .typed = name };
    for (size_t i = 0; catalog_scheme(catalog, i); i++) {
        if (strcasecmp(catalog_scheme(catalog, i)->name, name) == 0)
            return true;
        suggestion_offer(&suggestion, catalog_scheme(catalog, i)->name);
    }
    return cw_fail(err, "no scheme is named '%.60s'%s; see `closwork list`, or give its --plugin",
                   name, suggestion.hint);
}

/* Cases that passed get a row each only if `in_full`. */
static void print_report(struct page *page, const struct cw_scheme *scheme,
                         const struct conformance *report, bool in_full)
{
    static const char *const words[] = { "passed", "skipped", "FAILED" };
    const size_t *counts = report->counts;
    struct phrase tally = { "" };
    for (size_t i = 0; i <= CASE_FAILED; i++)
        if (counts[i])
            phrase_add(&tally, ", ", "%zu %s", counts[i], words[i]);
    page_text(page, 0, "%-12s %s%s", scheme->name, tally.text,
              counts[CASE_SKIPPED] == N_CONFORMANCE_CASES ? ": FAILED, since nothing ran" : "");

    struct grid grid = { .page = page, .layout = "llw" };
    for (size_t i = 0; i < N_CONFORMANCE_CASES; i++) {
        const struct case_report *line = &report->cases[i];
        if (line->outcome == CASE_PASSED && !in_full)
            continue;
        grid_cell(&grid, "%s", line->name);
        grid_cell(&grid, "%s", words[line->outcome]);
        grid_cell(&grid, "%s", line->outcome == CASE_PASSED ? line->demand : line->why.message);
    }
    grid_print(&grid);
    /* If the next scheme crashes, the user sees how far it got. */
    page_flush(page);
}

static json_t *json_of_report(const struct cw_scheme *scheme, const struct conformance *report)
{
    static const char *const outcomes[] = { "passed", "skipped", "failed" };
    json_t *cases = json_array();
    for (size_t i = 0; i < N_CONFORMANCE_CASES; i++) {
        const struct case_report *line = &report->cases[i];
        json_t *cause =
            line->outcome == CASE_PASSED ? json_null() : json_of_text(line->why.message);
        cases = json_with_item(cases, json_pack("{ss ss so}", "name", line->name, "outcome",
                                                outcomes[line->outcome], "cause", cause));
    }
    return json_pack("{so ss sb so}", "name", json_of_text(scheme->name), "role",
                     role_key(scheme->role), "passed", conformance_passed(report), "cases", cases);
}

static enum status check_all(const struct invocation *call, const struct scenario *scenario,
                             struct cw_error *err)
{
    const struct scheme_catalog *catalog = &scenario->catalog;
    bool in_full = call->operands[0] || catalog->n_added, passed = true;
    bool as_json = option_value(call, &option_json);
    json_t *reports = as_json ? json_array() : NULL;
    const struct cw_scheme *scheme;
    for (size_t i = 0; (scheme = catalog_scheme(catalog, i)); i++) {
        if (call->operands[0] ? !is_named(call, scheme) : catalog->n_added && scheme_builtin(i))
            continue;
        struct conformance report;
        if (!conformance_check(scenario, scheme, &report, err)) {
            json_decref(reports);
            return STATUS_REFUSED;
        }
        if (as_json)
            reports = json_with_item(reports, json_of_report(scheme, &report));
        else
            print_report(call->out, scheme, &report, in_full);
        passed &= conformance_passed(&report);
    }
    if (as_json)
        print_json(call->out, json_pack("{si sb so}", "format", RESULTS_FORMAT, "passed", passed,
                                        "schemes", reports));
    return passed ? STATUS_DONE : STATUS_INCOMPLETE;
}

static enum status check(const struct invocation *call, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    bool ok = apply_options(call, &scenario, err);
    for (size_t i = 0; ok && i < call->n_operands; i++)
        ok = check_name(&scenario.catalog, call->operands[i], err);
    enum status status = ok ? check_all(call, &scenario, err) : STATUS_REFUSED;
    scenario_free(&scenario);
    return status;
}

const struct command command_check = {
    .name = "check",
    .operands = "[NAME]...",
    .summary = "put schemes through the conformance suite",
    .description =
        "Runs the named schemes through small cases that every scheme must pass. Without "
        "a NAME it takes those of the plug-ins, or else all. A case is skipped if the "
        "scheme refuses its network. The exit status is 1 if a case fails.",
    .examples = "closwork check\n"
                "closwork check hopper --set hopper.chunk=1MB\n"
                "closwork check --plugin sticky.so",
    .options = OPTIONS(&option_plugin, &option_seed, &option_set, &option_json),
    .run = check,
};
