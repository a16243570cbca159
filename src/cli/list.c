#include "cli/generate.h"
#include "cli/options.h"
#include "fabric/generate.h"
#include "report/grid.h"
#include "run/presets.h"
#include "sim/fault_list.h"
#include "workload/job/job_spec.h"
#include "workload/traffic.h"

static void add_entry(struct grid *grid, const char *name, const char *summary)
{
    grid_cell(grid, "%-12s", name);
    grid_cell(grid, "%s", summary);
}

const char *role_title(enum cw_role role)
{
    static const char *const titles[CW_N_ALL_ROLES] = {
        [CW_ROLE_LB] = "Load balancers",
        [CW_ROLE_CC] = "Congestion controls",
        [CW_ROLE_RECOVERY] = "Loss recoveries",
        [CW_ROLE_HOST] = "Host congestion controls",
        [CW_ROLE_TUNER] = "Tuners of ECN thresholds",
    };
    return titles[role];
}

static void list_schemes(struct grid *grid, const struct scheme_catalog *catalog, enum cw_role role)
{
    page_heading(grid->page, "%s (--%s)", role_title(role), role_key(role));
    const struct cw_scheme *scheme;
    for (size_t i = 0; (scheme = catalog_scheme(catalog, i)); i++)
        if (scheme->role == role)
            add_entry(grid, scheme->name, scheme->summary);
    grid_print(grid);
}

static void list_kinds(struct grid *grid, const struct spec_kind *(*kind_at)(size_t index),
                       const char *title)
{
    page_heading(grid->page, "%s", title);
    for (size_t i = 0; kind_at(i); i++)
        add_entry(grid, kind_at(i)->name, kind_at(i)->summary);
    grid_print(grid);
}

static enum status list(const struct invocation *call, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    if (!apply_options(call, &scenario, err)) {
        scenario_free(&scenario);
        return STATUS_REFUSED;
    }
    struct grid grid = { .page = call->out, .layout = "lw" };
    for (enum cw_role role = 0; role < CW_N_ALL_ROLES; role++)
        list_schemes(&grid, &scenario.catalog, role);
    scenario_free(&scenario);
    list_kinds(&grid, topology_kind, "Topologies (--topology KIND:KEY=VALUE,...)");
    list_kinds(&grid, traffic_kind, "Traffic (--traffic KIND:KEY=VALUE,...)");
    list_kinds(&grid, job_kind, "Jobs (--traffic KIND:KEY=VALUE,..., or several in `jobs`)");
    list_kinds(&grid, fault_kind, "Faults (--set faults=KIND:KEY=VALUE,...)");

    page_heading(call->out, "Flow sizes (sizes=NAME in a traffic SPEC)");
    for (size_t i = 0; sizes_builtin(i); i++)
        add_entry(&grid, sizes_builtin(i)->name, sizes_builtin(i)->summary);
    grid_print(&grid);

    page_heading(call->out, "Presets (--preset)");
    for (size_t i = 0; preset_at(i); i++)
        add_entry(&grid, preset_at(i)->name, preset_at(i)->summary);
    grid_print(&grid);

    page_gap(call->out);
    page_text(call->out, 0,
              "`closwork describe NAME` explains one; `closwork describe settings` shows every "
              "setting.");
    return STATUS_DONE;
}

const struct command command_list = {
    .name = "list",
    .summary = "name the schemes, topologies, kinds of traffic and presets",
    .description = "Names everything that a scenario can choose, with a line about each.",
    .examples = "closwork list",
    .options = OPTIONS(&option_plugin),
    .run = list,
};
