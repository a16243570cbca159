#include <math.h>
#include <string.h>

#include "base/param.h"
#include "cli/generate.h"
#include "cli/options.h"
#include "fabric/generate.h"
#include "report/grid.h"
#include "run/presets.h"
#include "sim/fault_list.h"
#include "workload/job/job_spec.h"
#include "workload/traffic.h"

/* A name may mean several things, such as a scheme and a preset; each is shown. */
struct search {
    struct page *page;
    struct scheme_catalog catalog;
    struct suggestion suggestion;
    bool found;
};

static bool matches(struct search *search, const char *name)
{
    bool same = strcasecmp(search->suggestion.typed, name) == 0;
    suggestion_offer(&search->suggestion, name);
    search->found |= same;
    return same;
}

struct phrase param_values(const struct cw_param *param)
{
    struct phrase values = { "" };
    if (param->type == CW_PARAM_CHOICE)
        phrase_add(&values, "", " [%s]", param->choices);
    else if (param->min && param->max)
        phrase_add(&values, "", " [%s to %s]", param->min, param->max);
    else if (param->min || param->max)
        phrase_add(&values, "", " [at %s %s]", param->min ? "least" : "most",
                   param->min ? param->min : param->max);
    return values;
}

struct phrase param_meaning(const struct cw_param *param)
{
    struct phrase meaning = { "" };
    phrase_add(&meaning, "", "%s%s", param->help, param_values(param).text);
    if (param->preset && *param->preset)
        phrase_add(&meaning, "; ", "default %s", param->preset);
    return meaning;
}

static void add_param(struct grid *grid, const char *owner, const struct cw_param *param)
{
    const char *preset = param->preset ? param->preset : "(required)";
    bool is_long = strlen(preset) > 12;
    grid_cell(grid, "%s", param_key(owner, param).text);
    grid_cell(grid, "%s", is_long ? "" : preset);
    grid_cell(grid, "%s%s%s%s", param->help, param_values(param).text, is_long ? "; default " : "",
              is_long ? preset : "");
}

static void print_params(struct page *page, const char *owner, const struct cw_param *params)
{
    struct grid grid = { .page = page, .layout = "llw" };
    grid_cells(&grid, "Key|Default|Meaning");
    for (const struct cw_param *param = params; param->name; param++)
        add_param(&grid, owner, param);
    grid_print(&grid);
}

static void add_counters(struct grid *grid, const struct cw_counter *counters)
{
    for (const struct cw_counter *counter = counters; counter && counter->name; counter++) {
        if (!grid->count)
            page_heading(grid->page, "Counters");
        grid_cell(grid, "%s", counter->name);
        grid_cell(grid, "%s", counter->help);
    }
}

static void describe_scheme(struct page *page, const struct cw_scheme *scheme)
{
    page_heading(page, "--%s %s: %s", role_key(scheme->role), scheme->name, scheme->summary);
    if (scheme->description)
        page_text(page, 2, "%s", scheme->description);
    for (enum cw_role role = 0; role < CW_N_ROLES; role++) {
        const struct cw_scheme *own = scheme_brought(scheme, role);
        if (own)
            page_text(page, 2, "It sets --%s %s: %s.", role_key(role), own->name, own->summary);
    }
    if (scheme->params && scheme->params->name) {
        page_heading(page, "Settings (--set KEY=VALUE)");
        print_params(page, scheme->name, scheme->params);
    }
    struct grid grid = { .page = page, .layout = "lw" };
    add_counters(&grid, scheme->counters);
    for (enum cw_role role = 0; role < CW_N_ROLES; role++) {
        const struct cw_scheme *own = scheme_brought(scheme, role);
        if (own && scheme_is_part(own, scheme))
            add_counters(&grid, own->counters);
    }
    grid_print(&grid);
}

static void search_kinds(struct search *search, const struct spec_kind *(*kind_at)(size_t index),
                         const char *option)
{
    const struct spec_kind *kind;
    for (size_t i = 0; (kind = kind_at(i)); i++) {
        if (!matches(search, kind->name))
            continue;
        page_heading(search->page, "%s %s: %s", option, kind->name, kind->summary);
        if (kind_at == topology_kind && topology_assumptions(kind->name))
            page_text(search->page, 2, "Assumed: %s", topology_assumptions(kind->name));
        print_params(search->page, NULL, kind->params);
        page_heading(search->page, "Example");
        page_text(search->page, 2, "%s %s", option, kind->example);
    }
}

static void describe_sizes(struct page *page, const struct builtin_sizes *builtin)
{
    struct size_distribution sizes = { (struct size_point *)builtin->points, builtin->count };
    page_heading(page, "sizes=%s: %s", builtin->name, builtin->summary);
    page_text(page, 2, "The mean is %s. Sizes are linear between these points.",
              format_rounded(llround(sizes_mean(&sizes)), DIM_BYTES).text);
    struct grid grid = { .page = page, .layout = "rr" };
    grid_cells(&grid, "Bytes|Flows up to that size");
    for (size_t i = 0; i < sizes.count; i++) {
        grid_cell(&grid, "%s", format_rounded(llround(sizes.points[i].bytes), DIM_COUNT).text);
        grid_cell(&grid, "%.2f%%", sizes.points[i].percent);
    }
    grid_print(&grid);
}

static void describe_values(struct search *search, const struct preset_value *values)
{
    struct grid grid = { .page = search->page, .layout = "llw" };
    for (const struct preset_value *item = values; item->key; item++) {
        struct key_table table;
        const struct cw_param *param =
            key_find(&search->catalog, &(struct suggestion){ .typed = item->key }, &table);
        grid_cell(&grid, "%s", item->key);
        grid_cell(&grid, "%s", item->value);
        grid_cell(&grid, "%s", param ? param->help : "");
    }
    grid_print(&grid);
}

static void describe_preset(struct search *search, const struct preset *preset)
{
    page_heading(search->page, "--preset %s: %s", preset->name, preset->summary);
    describe_values(search, preset->values);
    for (const struct preset_variant *variant = preset->variants; variant && variant->cc;
         variant++) {
        page_heading(search->page, "--preset %s, with --cc %s", preset->name, variant->cc);
        describe_values(search, variant->values);
    }
}

static void describe_all_settings(struct search *search)
{
    struct key_table table;
    for (size_t i = 0; key_table_at(&search->catalog, i, &table); i++) {
        if (!table.params || !table.params->name)
            continue;
        page_heading(search->page, "%s", key_table_title(table));
        print_params(search->page, table.owner, table.params);
    }
}

/* An action may borrow the tables of earlier ones; its own is the last. */
static const struct cw_param *own_table(const struct command *action)
{
    const struct cw_param *const *table = action->settings;
    while (table[1])
        table++;
    return *table;
}

/* The keys that a scenario does not have: all of them, or else the one that is sought. */
static void search_action(struct search *search, const struct command *action, bool shows_all)
{
    struct grid grid = { .page = search->page, .layout = "llw" };
    for (const struct cw_param *param = own_table(action); param->name; param++) {
        if (!matches(search, param->name) && !shows_all)
            continue;
        if (!grid.count) {
            page_heading(search->page, "closwork %s (--set KEY=VALUE)", action->name);
            grid_cells(&grid, "Key|Default|Meaning");
        }
        add_param(&grid, NULL, param);
    }
    grid_print(&grid);
}

static void search_command(struct search *search, const struct command *command, bool shows_all)
{
    const struct command *action;
    for (size_t i = 0; (action = action_at(command, i)); i++)
        if (action->settings)
            search_action(search, action, matches(search, command->name) || shows_all);
}

/* A key, and the keys below it: `pfc` also shows pfc.alpha. */
static void search_settings(struct search *search)
{
    const char *name = search->suggestion.typed;
    size_t length = strlen(name);
    struct grid grid = { .page = search->page, .layout = "llw" };
    struct key_table table;
    for (size_t i = 0; key_table_at(&search->catalog, i, &table); i++) {
        if (table.owner && strcasecmp(table.owner, name) == 0)
            continue;
        for (const struct cw_param *param = table.params; param && param->name; param++) {
            struct param_key key = param_key(table.owner, param);
            bool is_below = strncasecmp(key.text, name, length) == 0 && key.text[length] == '.';
            if (!matches(search, key.text) && !is_below)
                continue;
            if (!grid.count) {
                page_heading(search->page, "Settings (--set KEY=VALUE)");
                grid_cells(&grid, "Key|Default|Meaning");
            }
            add_param(&grid, table.owner, param);
            search->found = true;
        }
    }
    grid_print(&grid);
}

static enum status search_all(const struct invocation *call, struct scheme_catalog catalog,
                              struct cw_error *err)
{
    struct search search = { .page = call->out,
                             .catalog = catalog,
                             .suggestion = { .typed = call->operands[0] } };
    for (size_t i = 0; catalog_scheme(&search.catalog, i); i++)
        if (matches(&search, catalog_scheme(&search.catalog, i)->name))
            describe_scheme(call->out, catalog_scheme(&search.catalog, i));
    search_kinds(&search, topology_kind, option_topology.name);
    search_kinds(&search, traffic_kind, option_traffic.name);
    search_kinds(&search, job_kind, option_traffic.name);
    search_kinds(&search, fault_kind, "faults:");
    for (size_t i = 0; sizes_builtin(i); i++)
        if (matches(&search, sizes_builtin(i)->name))
            describe_sizes(call->out, sizes_builtin(i));
    for (size_t i = 0; preset_at(i); i++)
        if (matches(&search, preset_at(i)->name))
            describe_preset(&search, preset_at(i));
    bool shows_all = matches(&search, "settings");
    if (shows_all)
        describe_all_settings(&search);
    search_settings(&search);
    for (size_t i = 0; command_at(i); i++)
        search_command(&search, command_at(i), shows_all);
    if (search.found)
        return STATUS_DONE;
    const char *name = call->operands[0];
    if (find_command(name, err))
        cw_fail(err, "%s is a command with no settings of its own; see `closwork %s --help`", name,
                name);
    else
        cw_fail(err,
                "nothing is named '%.60s'%s; see `closwork list` and `closwork describe settings`",
                name, search.suggestion.hint);
    return STATUS_REFUSED;
}

static enum status describe(const struct invocation *call, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    enum status status = apply_options(call, &scenario, err)
                             ? search_all(call, scenario.catalog, err)
                             : STATUS_REFUSED;
    scenario_free(&scenario);
    return status;
}

const struct command command_describe = {
    .name = "describe",
    .operands = "NAME",
    .summary = "explain a scheme, generator, preset or setting",
    .description = "Explains anything that `closwork list` names, with its parameters and their "
                   "defaults. NAME may also be a setting, a group of them such as pfc, a "
                   "command with settings of its own such as probe, or `settings` for all.",
    .examples = "closwork describe hopper\n"
                "closwork describe leaf-spine\n"
                "closwork describe pfc\n"
                "closwork describe settings",
    .options = OPTIONS(&option_plugin),
    .run = describe,
};
