#include <inttypes.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "fabric/generate.h"
#include "fabric/two_tier.h"
#include "format/topology/write.h"
#include "format/write_json.h"
#include "report/fabric.h"

static const struct cli_option option_write = { "--write", "FORMAT",
                                                "print it as a file: " TOPOLOGY_FORMATS, false };

static int64_t fabric_cables(const struct two_tier *size)
{
    return size->leaves * size->spines * size->cables;
}

static json_t *json_of_sizing(const struct two_tier *size)
{
    return json_pack("{sI sI sI sI sI sI}", "leaves", (json_int_t)size->leaves, "hosts_per_leaf",
                     (json_int_t)size->hosts, "spines", (json_int_t)size->spines, "cables_per_pair",
                     (json_int_t)size->cables, "host_cables", (json_int_t)size->gpus,
                     "fabric_cables", (json_int_t)fabric_cables(size));
}

static void report_sizing(struct page *page, const struct two_tier *size)
{
    page_heading(page, "Sizing");
    page_field(page, "Leaves",
               "%" PRId64 ", each with %s%" PRId64 " GPUs and %" PRId64 " uplinks on its %" PRId64
               " ports",
               size->leaves, size->gpus % size->hosts ? "up to " : "", size->hosts,
               size->spines * size->cables, size->radix);
    if (!size->spines) {
        page_field(page, "Spines", "none: one switch holds all GPUs");
        return;
    }
    page_field(page, "Spines",
               "%" PRId64 ", each with %" PRId64 " cable%s to every leaf, on %" PRId64
               " of its %" PRId64 " ports",
               size->spines, size->cables, plural(size->cables), size->leaves * size->cables,
               size->spine_radix);
    page_field(page, "Cables", "%" PRId64 " to GPUs and %" PRId64 " between switches", size->gpus,
               fabric_cables(size));
    page_field(page, size->gpus % size->hosts ? "When full" : "Same wiring",
               "leaf-spine:leaves=%" PRId64 ",spines=%" PRId64 ",hosts=%" PRId64 ",cables=%" PRId64
               ",rate=%s",
               size->leaves, size->spines, size->hosts, size->cables,
               format_exact(size->rate, DIM_RATE).text);
}

static bool show(const struct invocation *call, const struct scenario *scenario,
                 struct inputs *inputs, struct notes *warnings, struct cw_error *err)
{
    struct fabric_facts facts;
    bool ok = inputs_load_fabric(inputs, scenario, warnings, err);
    print_warnings(warnings);
    if (!ok || !fabric_facts_of(&inputs->routes, inputs->sim.wire, &facts, err))
        return false;
    const char *source = inputs->run.topology;
    facts.assumed = topology_assumptions(source);
    struct two_tier size;
    bool is_sized = two_tier_of(source, &size);
    if (option_value(call, &option_json)) {
        json_t *json = json_with(json_of_fabric(&facts), "warnings", json_of_notes(warnings));
        print_json(call->out, is_sized ? json_with(json, "sizing", json_of_sizing(&size)) : json);
        return true;
    }
    page_heading(call->out, "%s", source);
    report_fabric(call->out, &facts);
    if (is_sized)
        report_sizing(call->out, &size);
    return true;
}

/* It needs no routes, so it also serves fabrics whose routes would not fit in memory. */
static bool convert(const struct invocation *call, const struct scenario *scenario,
                    struct inputs *inputs, struct notes *warnings, struct cw_error *err)
{
    const struct cw_param choice = { .type = CW_PARAM_CHOICE, .choices = TOPOLOGY_FORMATS };
    int format = 0;
    bool ok = option_param(call, &option_write, choice, &format, err) &&
              inputs_load_topology(inputs, scenario, warnings, err) &&
              write_topology(call->out->file, &inputs->topology, format, warnings, err);
    print_warnings(warnings);
    return ok;
}

static enum status topo(const struct invocation *call, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    struct inputs inputs = { 0 };
    struct notes warnings = { 0 };
    bool ok = load_scenario_with(call, &option_topology, &scenario, err) &&
              (option_value(call, &option_write) ? convert : show)(call, &scenario, &inputs,
                                                                   &warnings, err);
    notes_free(&warnings);
    inputs_free(&inputs);
    scenario_free(&scenario);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

const struct command command_topo = {
    .name = "topo",
    .operands = "[SPEC|FILE]",
    .summary = "show a topology's figures, or convert it",
    .description = "Shows a topology's size, tiers, oversubscription, path counts and asymmetries, "
                   "and its base round-trip time and bandwidth-delay product, which depend on the "
                   "packet.* settings. A FILE may be in any format that --write offers. Warnings "
                   "say what had to be assumed in reading it (see `closwork describe import`), "
                   "and what the written format cannot hold.",
    .examples =
        "closwork topo fat-tree:k=16\n"
        "closwork topo two-tier:gpus=256,rate=400G,radix=64,oversubscription=1\n"
        "closwork topo rail:servers=4 --write dot > fabric.dot\n"
        "closwork topo fabric.dot --json\n"
        "closwork topo examples/topology.conf --set import.rate=400G --write yaml > fabric.yaml",
    .options = OPTIONS(FABRIC_OPTIONS, &option_write, &option_json),
    .run = topo,
};
