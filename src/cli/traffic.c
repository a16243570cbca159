#include "cli/options.h"
#include "cli/terminal.h"
#include "format/results.h"
#include "format/write_json.h"
#include "format/write_workload.h"

enum flow_format {
    FORMAT_CSV,
    FORMAT_NS3,
};

static const struct cli_option option_write = { "--write", "csv|ns3",
                                                "the format of the flows (default csv)", false };

struct totals {
    uint64_t flows;
    double bytes;
    int64_t min_bytes, max_bytes;
    cw_time first_start, last_start;
};

/* Uses the workload up. */
static bool add_up(struct workload *workload, struct totals *totals, struct cw_error *err)
{
    *totals = (struct totals){ 0 };
    for (struct flow flow; workload->ops->next_start(workload) != CW_NEVER; totals->flows++) {
        if (!workload->ops->take(workload, &flow, err))
            return false;
        totals->bytes += (double)flow.bytes;
        totals->min_bytes = totals->flows ? cw_min(totals->min_bytes, flow.bytes) : flow.bytes;
        totals->max_bytes = cw_max(totals->max_bytes, flow.bytes);
        totals->first_start = totals->flows ? totals->first_start : flow.start;
        totals->last_start = flow.start;
    }
    return true;
}

static json_t *json_of_totals(const struct totals *totals, const char *description)
{
    json_t *bytes =
        totals->bytes < 0x1p62 ? json_integer((json_int_t)totals->bytes) : json_real(totals->bytes);
    return json_pack(
        "{si so sI so sI sI sf sf}", "format", RESULTS_FORMAT, "description",
        json_of_text(description), "flows", (json_int_t)totals->flows, "bytes", bytes, "min_bytes",
        (json_int_t)totals->min_bytes, "max_bytes", (json_int_t)totals->max_bytes, "first_start_ns",
        (double)totals->first_start / CW_NS, "last_start_ns", (double)totals->last_start / CW_NS);
}

static bool print_traffic(const struct invocation *call, struct inputs *inputs, int format,
                          struct cw_error *err)
{
    FILE *file = call->out->file;
    struct totals totals;
    if (inputs->workload->ops->finished)
        return cw_fail(err,
                       "%.200s: its flows wait for each other, so only a run can tell when they "
                       "start; see flows.csv of `closwork run --out`",
                       inputs->workload->summary);
    if (option_value(call, &option_json)) {
        if (!add_up(inputs->workload, &totals, err))
            return false;
        print_json(call->out, json_of_totals(&totals, inputs->workload->summary));
        return true;
    }
    if (format == FORMAT_CSV)
        return write_workload_csv(file, inputs->workload, &inputs->topology, err);
    /* The count comes first, so the flows are drawn twice. */
    return add_up(inputs->workload, &totals, err) && inputs_load_workload(inputs, err) &&
           write_workload_ns3(file, inputs->workload, totals.flows, err);
}

static enum status traffic(const struct invocation *call, struct cw_error *err)
{
    struct inputs inputs = { 0 };
    struct notes warnings = { 0 };
    struct scenario scenario = { 0 };
    int format = FORMAT_CSV;
    bool ok = option_choice(call, &option_write, &format, err) &&
              load_scenario_with(call, &option_traffic, &scenario, err) &&
              inputs_load_fabric(&inputs, &scenario, &warnings, err) &&
              inputs_load_workload(&inputs, err);
    print_warnings(&warnings);
    ok = ok && print_traffic(call, &inputs, format, err);
    inputs_free(&inputs);
    scenario_free(&scenario);
    notes_free(&warnings);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

const struct command command_traffic = {
    .name = "traffic",
    .operands = "[SPEC]",
    .summary = "print the flows that a traffic SPEC generates",
    .description =
        "Prints the flows as CSV, or in the form of conweave-ns3. With the same topology "
        "and seed, `closwork run --flows` on that file gives the same results as "
        "--traffic with the SPEC. --json prints only their totals.",
    .examples = "closwork traffic poisson:sizes=storage,load=0.5,duration=1ms > flows.csv\n"
                "closwork traffic incast:senders=4,size=1MB,start=2s --write ns3\n"
                "closwork traffic permutation:size=2MB --topology fat-tree:k=4 --json",
    .options = OPTIONS(FABRIC_OPTIONS, &option_traffic, &option_write, &option_json),
    .run = traffic,
};
