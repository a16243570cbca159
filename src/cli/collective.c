#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/param.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "format/job_results.h"
#include "format/write_json.h"
#include "format/write_text.h"
#include "report/parts.h"
#include "report/summary.h"
#include "run/benchmark.h"
#include "workload/job/job_spec.h"

#define DEFAULT_SIZE (INT64_C(32) << 20) /* as in nccl-tests */
#define LARGEST_SIZE (INT64_C(1) << 40)
#define MOST_COUNTED "10000"

/* clang-format off */
static const struct cli_option
    option_first = { "-b", "SIZE", "the first size; K, M and G are powers of 1,024, as in "
                     "nccl-tests (default 32M)", false },
    option_last = { "-e", "SIZE", "the last size (default 32M)", false },
    option_factor = { "-f", "N", "each size is so many times the one before (default 2)", false },
    option_iterations = { "-n", "N", "iterations that are timed (default 1)", false },
    option_warm_up = { "-w", "N", "iterations before those (default 0)", false },
    option_seeds = { "--seeds", "N", "runs of each size, each with other hashes and source ports "
                     "(default 3)", false },
    option_one_lb = { "--lb", "NAME", "load balancer (default ecmp)", true },
    option_compare = { "--compare", "FILE", "the output of nccl-tests on a cluster: simulate its "
                       "sizes on as many GPUs, and show the differences", false };
/* clang-format on */

/* ---- Options ---- */

/* Leaves `bytes` alone without the option. */
static bool take_size(const struct invocation *call, const struct cli_option *option,
                      int64_t *bytes, struct cw_error *err)
{
    const char *text = option_value(call, option);
    if (!text)
        return true;
    char spelled[80];
    int length = (int)strnlen(text, 60),
        unit = length ? toupper((unsigned char)text[length - 1]) : ' ';
    if (strchr("KMGT", unit))
        snprintf(spelled, sizeof spelled, "%.*s%ciB", length - 1, text, unit);
    if (!parse_quantity(strchr("KMGT", unit) ? spelled : text, DIM_BYTES, 1, bytes, err))
        return fail_within(err, NO_PLACE, option->name);
    return (*bytes >= 1 && *bytes <= LARGEST_SIZE) ||
           cw_fail(err, "%s: give a size from 1 to 1T", option->name);
}

static bool take_options(const struct invocation *call, struct benchmark *benchmark,
                         struct cw_error *err)
{
    benchmark->spec = call->operands[0];
    benchmark->log = option_value(call, &option_compare);
    if (benchmark->log && option_value(call, &option_factor))
        return cw_fail(err, "--compare takes the sizes from its file; leave -f out");
    if (!take_size(call, &option_first, &benchmark->first, err) ||
        !take_size(call, &option_last, &benchmark->last, err))
        return false;
    if (!benchmark->last)
        benchmark->last = benchmark->log ? INT64_MAX : cw_max(benchmark->first, DEFAULT_SIZE);
    if (!benchmark->first && !benchmark->log)
        benchmark->first = cw_min(benchmark->last, DEFAULT_SIZE);
    benchmark->factor = 2;
    benchmark->iterations = 1;
    benchmark->seeds = 3;
    return option_count(call, &option_factor, "2", MOST_COUNTED, &benchmark->factor, err) &&
           option_count(call, &option_iterations, "1", MOST_COUNTED, &benchmark->iterations, err) &&
           option_count(call, &option_warm_up, "0", MOST_COUNTED, &benchmark->warm_up, err) &&
           option_count(call, &option_seeds, "1", MOST_COUNTED, &benchmark->seeds, err) &&
           load_scenario(call, &benchmark->scenario, err);
}

/* ---- Output ---- */

static double busbw_at(const struct benchmark *benchmark, const struct benchmark_row *row,
                       double time)
{
    return gigabytes_per_second(row->bytes, time) * bus_factor(benchmark->kind, benchmark->n_ranks);
}

/* Of the bandwidths, but found from the times, which have more digits. */
static double difference(const struct benchmark_row *row)
{
    return row->mean > 0 ? row->measured->microseconds * CW_US / row->mean - 1 : NAN;
}

static double average_busbw(const struct benchmark *benchmark)
{
    double sum = 0;
    for (size_t i = 0; i < benchmark->n_done; i++)
        sum += busbw_at(benchmark, &benchmark->rows[i], benchmark->rows[i].mean);
    return benchmark->n_done ? sum / (double)benchmark->n_done : NAN;
}

static bool is_approximate(const struct benchmark *benchmark)
{
    const struct settings *settings = &run_results(benchmark->run)->settings;
    return strcmp(settings_find(settings, "mode")->value, "fast") == 0;
}

static void print_header(struct page *page, const struct benchmark *benchmark)
{
    const struct results *results = run_results(benchmark->run);
    struct phrase topology = { "" };
    phrase_add(&topology, "", "%s", settings_find(&results->settings, "topology")->value);
    make_printable(topology.text);
    fprintf(page->file,
            "# Simulated %s on %" PRIu32 " GPUs of %s\n# lb %s, cc %s, recovery %s; the mean of "
            "%" PRId64 " seed%s, with the least and greatest busbw\n#\n",
            job_kind(benchmark->kind)->name, benchmark->n_ranks, topology.text,
            results->schemes->schemes[CW_ROLE_LB]->name,
            results->schemes->schemes[CW_ROLE_CC]->name,
            results->schemes->schemes[CW_ROLE_RECOVERY]->name, benchmark->seeds,
            plural((uint64_t)benchmark->seeds));
    if (is_approximate(benchmark))
        fputs("# Approximate: the fast mode takes flows as rates\n#\n", page->file);
    fputs(benchmark->log
              ? "#                             simulated                          measured\n"
                "#       size       time   algbw   busbw     min     max       time   busbw  "
                "difference\n"
                "#        (B)       (us)  (GB/s)  (GB/s)  (GB/s)  (GB/s)       (us)  (GB/s)    "
                "of busbw\n"
              : "#       size         count    type  redop  root       time   algbw   busbw     "
                "min     max\n"
                "#        (B)    (elements)                            (us)  (GB/s)  (GB/s)  "
                "(GB/s)  (GB/s)\n",
          page->file);
}

static void print_row(FILE *file, const struct benchmark *benchmark)
{
    const struct benchmark_row *row = &benchmark->rows[benchmark->n_done - 1];
    enum collective_kind kind = benchmark->kind;
    bool sums = kind == ALL_REDUCE || kind == REDUCE_SCATTER || kind == REDUCE;
    fprintf(file, "%12" PRId64, row->bytes);
    if (!row->measured)
        fprintf(file, " %13" PRId64 "   float %6s %5" PRId64, row->count, sums ? "sum" : "none",
                benchmark->root);
    fprintf(file, " %10.2f %7.2f %7.2f %7.2f %7.2f", row->mean / CW_US,
            gigabytes_per_second(row->bytes, row->mean), busbw_at(benchmark, row, row->mean),
            busbw_at(benchmark, row, row->most), busbw_at(benchmark, row, row->least));
    if (row->measured)
        fprintf(file, " %10.2f %7.2f %+10.1f%%", row->measured->microseconds, row->measured->busbw,
                100 * difference(row));
    fputc('\n', file);
    fflush(file);
}

static void print_footer(FILE *file, const struct benchmark *benchmark)
{
    fprintf(file, "# Avg bus bandwidth    : %g\n", average_busbw(benchmark));
    if (benchmark->log)
        fputs("# A measured time includes kernel launch, PCIe and NIC delays, which are not "
              "simulated.\n",
              file);
}

static json_t *json_of_row(const struct benchmark *benchmark, const struct benchmark_row *row)
{
    json_t *object =
        json_pack("{sI sI so so so so so}", "bytes", (json_int_t)row->bytes, "count",
                  (json_int_t)row->count, "time_ns", json_of_figure(row->mean / CW_NS),
                  "algbw_gbyte_s", json_of_figure(gigabytes_per_second(row->bytes, row->mean)),
                  "busbw_gbyte_s", json_of_figure(busbw_at(benchmark, row, row->mean)),
                  "busbw_min_gbyte_s", json_of_figure(busbw_at(benchmark, row, row->most)),
                  "busbw_max_gbyte_s", json_of_figure(busbw_at(benchmark, row, row->least)));
    if (!row->measured)
        return object;
    object =
        json_with(object, "measured_time_ns", json_of_figure(row->measured->microseconds * 1000));
    object = json_with(object, "measured_busbw_gbyte_s", json_of_figure(row->measured->busbw));
    return json_with(object, "difference", json_of_figure(difference(row)));
}

static json_t *json_of_benchmark(const struct benchmark *benchmark)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < benchmark->n_done; i++)
        rows = json_with_item(rows, json_of_row(benchmark, &benchmark->rows[i]));
    return json_pack("{si sb sb ss si sI so so}", "format", RESULTS_FORMAT, "approximate",
                     is_approximate(benchmark), "complete", benchmark->n_done == benchmark->n_rows,
                     "collective", job_kind(benchmark->kind)->name, "ranks",
                     (int)benchmark->n_ranks, "seeds", (json_int_t)benchmark->seeds,
                     "avg_busbw_gbyte_s", json_of_figure(average_busbw(benchmark)), "sizes", rows);
}

/* ---- Running ---- */

/* The work of a run grows with its bytes. */
struct progress {
    struct progress_line line;
    double done, present, total, last_share;
};

static bool show_progress(void *argument, double share, const struct sim_progress *now)
{
    struct progress *progress = argument;
    if (share < progress->last_share)
        progress->done += progress->present; /* the next seed has begun */
    progress->last_share = share;
    return progress_update(&progress->line,
                           (progress->done + share * progress->present) / progress->total, now);
}

/* `table` may be NULL. Stops at the first run that is incomplete. */
static bool execute_all(struct benchmark *benchmark, FILE *table, struct cw_error *err)
{
    struct progress progress = { .line = progress_start(1), .total = 1 };
    struct run_watcher watcher = { show_progress, &progress };
    for (size_t i = 0; i < benchmark->n_rows; i++)
        progress.total += (double)benchmark->rows[i].bytes * (double)benchmark->seeds;
    catch_interruptions();
    bool ok = true;
    for (size_t i = 0; ok && i == benchmark->n_done && i < benchmark->n_rows; i++) {
        double before = progress.done;
        progress.present = (double)benchmark->rows[i].bytes;
        progress.last_share = 0;
        ok = interrupted() || pipe_was_closed() || benchmark_execute_next(benchmark, &watcher, err);
        progress.done = before + progress.present * (double)benchmark->seeds;
        progress_clear(&progress.line);
        if (table && benchmark->n_done > i)
            print_row(table, benchmark);
    }
    return ok;
}

static enum status execute(const struct invocation *call, struct benchmark *benchmark,
                           struct cw_error *err)
{
    FILE *file = call->out->file;
    bool as_json = option_value(call, &option_json);
    if (!as_json)
        print_header(call->out, benchmark);
    if (!execute_all(benchmark, as_json ? NULL : file, err))
        return STATUS_REFUSED;
    if (as_json)
        print_json(call->out, json_of_benchmark(benchmark));
    if (benchmark->n_done == benchmark->n_rows || pipe_was_closed()) {
        if (!as_json)
            print_footer(file, benchmark);
        return STATUS_DONE;
    }
    struct page messages = begin_messages(call->out, false);
    page_text(&messages, 0, "The table ends before the size %" PRId64 ".",
              benchmark->rows[benchmark->n_done].bytes);
    if (interrupted())
        return STATUS_INTERRUPTED;
    report_problems(&messages, run_results(benchmark->run));
    return STATUS_INCOMPLETE;
}

static enum status collective(const struct invocation *call, struct cw_error *err)
{
    struct benchmark benchmark = { 0 };
    bool ok = take_options(call, &benchmark, err) && benchmark_plan(&benchmark, err);
    print_warnings(&benchmark.warnings);
    struct warnings_mark printed = mark_warnings(&benchmark.warnings);
    enum status status = ok ? execute(call, &benchmark, err) : STATUS_REFUSED;
    print_new_warnings(&benchmark.warnings, &printed);
    benchmark_free(&benchmark);
    return status;
}

const struct command command_collective = {
    .name = "collective",
    .operands = "KIND",
    .summary = "print the nccl-tests table of a collective, or compare it with a cluster's",
    .description =
        "Simulates a collective at each size, and prints its time and bandwidths as "
        "nccl-tests does. KIND is all-reduce, all-gather, reduce-scatter, all-to-all, "
        "broadcast, send-receive, reduce, gather or scatter. It runs on all GPUs, unless "
        "it has keys as in all-reduce:ranks=32,placement=spread.",
    .examples = "closwork collective all-reduce --topology rail:servers=4 -b 1M -e 64M\n"
                "closwork collective all-to-all:ranks=16 -b 8M -e 8M --seeds 10 --lb hopper\n"
                "closwork collective all-reduce --topology rail:servers=2 --compare nccl.log",
    .options = OPTIONS(&option_first, &option_last, &option_factor, &option_iterations,
                       &option_warm_up, &option_seeds, &option_compare, FABRIC_OPTIONS,
                       &option_ports, &option_one_lb, &option_cc, &option_recovery, &option_plugin,
                       &option_hcc, &option_tuner, &option_mode, &option_threads, &option_json),
    .run = collective,
};
