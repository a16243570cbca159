#include "cli/command.h"
#include "cli/terminal.h"
#include "format/write_inputs.h"
#include "format/write_text.h"
#include "report/fabric.h"

static bool print_topology(const struct invocation *call, const struct inputs *inputs,
                           enum file_format format, struct cw_error *err)
{
    if (option_value(call, &option_write)) {
        (format == FORMAT_NS3 ? write_topology_ns3 : write_topology_csv)(call->out->file,
                                                                         &inputs->topology);
        return true;
    }
    struct fabric_facts facts;
    if (!fabric_facts_of(&inputs->routes, inputs->sim.wire, &facts, err))
        return false;
    if (option_value(call, &option_json))
        return write_json(call->out->file, json_of_fabric(&facts), err);
    page_heading(call->out, "%s", call->operand);
    report_fabric(call->out, &facts);
    return true;
}

static enum status topo(const struct invocation *call, struct cw_error *err)
{
    struct inputs inputs = { 0 };
    struct notes warnings = { 0 };
    enum file_format format;
    bool ok =
        option_format(call, &format, err) && load_fabric(call, "topology", &inputs, &warnings, err);
    print_warnings(&warnings);
    ok = ok && print_topology(call, &inputs, format, err);
    notes_free(&warnings);
    inputs_free(&inputs);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

static const struct cli_option *const options[] = {
    &option_preset, &option_set, &option_write, &option_json, NULL,
};

const struct command command_topo = {
    .name = "topo",
    .operand = "SPEC|FILE",
    .summary = "show a topology's figures, or convert it",
    .description = "Shows the size, tiers, rates, oversubscription, longest path, base round-trip "
                   "time and bandwidth-delay product of a topology. The last two depend on the "
                   "packet.* settings. --write prints the topology itself; the ns-3 form has "
                   "numbers in place of names.",
    .examples = "closwork topo fat-tree:k=16\n"
                "closwork topo leaf-spine:leaves=4,spines=2,hosts=8 --write csv > fabric.csv\n"
                "closwork topo fabric.csv --json",
    .options = options,
    .run = topo,
};
