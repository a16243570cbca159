#include "cli/options.h"
#include "cli/terminal.h"
#include "format/results.h"
#include "format/trace/trace.h"
#include "format/write_json.h"
#include "report/grid.h"
#include "report/parts.h"

static json_t *json_of_facts(const struct trace_facts *facts)
{
    json_t *counts = json_object(), *bytes = json_object();
    for (size_t i = 0; i < facts->n_counts; i++) {
        const struct trace_count *count = &facts->counts[i];
        counts = json_with(counts, count->name, json_integer(count->value));
        if (count->bytes >= 0)
            bytes = json_with(bytes, count->name, json_integer(count->bytes));
    }
    return json_pack("{si ss sI so so}", "format", RESULTS_FORMAT, "kind", facts->format, "files",
                     (json_int_t)facts->files.count, "counts", counts, "bytes", bytes);
}

static void print_facts(struct page *page, const struct trace_facts *facts)
{
    page_heading(page, "A %s workload in %zu file%s", facts->format, facts->files.count,
                 plural(facts->files.count));
    struct grid grid = { .page = page, .layout = "lrr" };
    for (size_t i = 0; i < facts->n_counts; i++) {
        const struct trace_count *count = &facts->counts[i];
        grid_cell(&grid, "%s", count->name);
        grid_cell(&grid, "%s", show_count((uint64_t)count->value).text);
        grid_cell(&grid, "%s",
                  count->bytes > 0 ? format_rounded(count->bytes, DIM_BYTES).text : "");
    }
    grid_print(&grid);
}

static enum status workload(const struct invocation *call, struct cw_error *err)
{
    struct job_list jobs = { 0 };
    struct trace_facts facts = { 0 };
    struct notes warnings = { 0 };
    bool ok = read_trace(call->operands[0], 0, &jobs, &facts, &warnings, err);
    print_warnings(&warnings);
    if (ok && option_value(call, &option_json))
        print_json(call->out, json_of_facts(&facts));
    else if (ok)
        print_facts(call->out, &facts);
    notes_free(&warnings);
    trace_facts_free(&facts);
    job_list_free(&jobs);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

const struct command command_workload = {
    .name = "workload",
    .operands = "FILE",
    .summary = "check a GOAL, Chakra or SimAI workload, and count what it holds",
    .description = "Reads a recorded workload without running it, and prints its ranks, operations "
                   "and bytes. For Chakra, FILE is any rank's file, their prefix or their folder. "
                   "`closwork run --flows FILE` runs it.",
    .examples = "closwork workload examples/pipeline.goal\n"
                "closwork workload traces/llama --json",
    .options = OPTIONS(&option_json),
    .run = workload,
};
