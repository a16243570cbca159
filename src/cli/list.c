#include "cli/generate.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "fabric/generate.h"
#include "format/write_json.h"
#include "report/grid.h"
#include "run/presets.h"
#include "sim/fault_list.h"
#include "workload/job/job_spec.h"
#include "workload/traffic.h"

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

/* The same sections go to a grid, or else into JSON. */
struct listing {
    struct grid grid;
    bool as_json;
    json_t *all, *section;
};

static void add_entry(struct listing *listing, const char *name, const char *summary)
{
    if (listing->as_json) {
        listing->section =
            json_with_item(listing->section, json_pack("{so so}", "name", json_of_text(name),
                                                       "summary", json_of_text(summary)));
        return;
    }
    grid_cell(&listing->grid, "%-12s", name);
    grid_cell(&listing->grid, "%s", summary);
}

static void begin_section(struct listing *listing)
{
    listing->section = listing->as_json ? json_array() : NULL;
}

static void end_section(struct listing *listing, const char *key, const char *title)
{
    if (listing->as_json) {
        listing->all = json_with(listing->all, key, listing->section);
        return;
    }
    page_heading(listing->grid.page, "%s", title);
    grid_print(&listing->grid);
}

static void list_schemes(struct listing *listing, const struct scheme_catalog *catalog,
                         enum cw_role role)
{
    struct phrase title = { "" };
    phrase_add(&title, "", "%s (--%s)", role_title(role), role_key(role));
    begin_section(listing);
    const struct cw_scheme *scheme;
    for (size_t i = 0; (scheme = catalog_scheme(catalog, i)); i++)
        if (scheme->role == role)
            add_entry(listing, scheme->name, scheme->summary);
    end_section(listing, role_key(role), title.text);
}

static void list_kinds(struct listing *listing, const struct spec_kind *(*kind_at)(size_t index),
                       const char *key, const char *title)
{
    begin_section(listing);
    for (size_t i = 0; kind_at(i); i++)
        add_entry(listing, kind_at(i)->name, kind_at(i)->summary);
    end_section(listing, key, title);
}

static void list_all(struct listing *listing, const struct scheme_catalog *catalog)
{
    for (enum cw_role role = 0; role < CW_N_ALL_ROLES; role++)
        list_schemes(listing, catalog, role);
    list_kinds(listing, topology_kind, "topology", "Topologies (--topology KIND:KEY=VALUE,...)");
    list_kinds(listing, traffic_kind, "traffic", "Traffic (--traffic KIND:KEY=VALUE,...)");
    list_kinds(listing, job_kind, "jobs",
               "Jobs (--traffic KIND:KEY=VALUE,..., or several in `jobs`)");
    list_kinds(listing, fault_kind, "faults", "Faults (--set faults=KIND:KEY=VALUE,...)");

    begin_section(listing);
    for (size_t i = 0; sizes_builtin(i); i++)
        add_entry(listing, sizes_builtin(i)->name, sizes_builtin(i)->summary);
    end_section(listing, "sizes", "Flow sizes (sizes=NAME in a traffic SPEC)");

    begin_section(listing);
    for (size_t i = 0; preset_at(i); i++)
        add_entry(listing, preset_at(i)->name, preset_at(i)->summary);
    end_section(listing, "preset", "Presets (--preset)");
}

static enum status list(const struct invocation *call, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    struct listing listing = { .grid = { .page = call->out, .layout = "lw" },
                               .as_json = option_value(call, &option_json) };
    bool ok = apply_options(call, &scenario, err);
    if (ok && listing.as_json) {
        listing.all = json_pack("{si}", "format", RESULTS_FORMAT);
        list_all(&listing, &scenario.catalog);
        print_json(call->out, listing.all);
    } else if (ok) {
        list_all(&listing, &scenario.catalog);
        page_gap(call->out);
        page_text(call->out, 0,
                  "`closwork describe NAME` explains one; `closwork describe settings` shows every "
                  "setting.");
    }
    scenario_free(&scenario);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

const struct command command_list = {
    .name = "list",
    .summary = "name the schemes, topologies, kinds of traffic and presets",
    .description = "Names everything that a scenario can choose, with a line about each.",
    .examples = "closwork list",
    .options = OPTIONS(&option_plugin, &option_json),
    .run = list,
};
