#include <math.h>
#include <string.h>

#include "base/array.h"
#include "report/grid.h"
#include "report/hosts.h"
#include "report/jobs.h"
#include "report/parts.h"
#include "report/summary.h"
#include "report/tenants.h"

#define MAX_RUNS_PER_TABLE 6

/* Each run has two columns: a figure, and its gain over the baseline's. */
struct block {
    struct grid grid;
    const struct results *baseline;
    const struct results *const *runs;
    size_t count;
    char layout[2 + 2 * MAX_RUNS_PER_TABLE];
};

enum figure {
    MEAN_SLOWDOWN,
    P99_SLOWDOWN,
    MEAN_FCT,
    P99_FCT,
};

/* Bin 0 is all flows. NaN if there is no figure. */
static double figure_of(const struct results *results, const struct results *baseline, size_t bin,
                        enum figure figure)
{
    const struct flow_statistics *statistics = &results->statistics;
    const struct flow_group *group = bin ? &statistics->bins.items[bin - 1] : &statistics->all;
    /* An interrupted run has seen fewer flows, so its bins are not the baseline's. */
    if (!group->finished || (bin && statistics->all.total != baseline->statistics.all.total))
        return NAN;
    const struct figures *figures = figure < MEAN_FCT ? &group->slowdown : &group->fct;
    return figure == MEAN_SLOWDOWN || figure == MEAN_FCT ? figures->avg : (double)figures->p99;
}

static void add_figures(struct block *block, const char *label, size_t bin, enum figure figure)
{
    double base = figure_of(block->baseline, block->baseline, bin, figure);
    grid_cell(&block->grid, "%s", label);
    for (size_t i = 0; i < block->count; i++) {
        const struct results *run = block->runs[i];
        double value = figure_of(run, block->baseline, bin, figure);
        if (isnan(value)) {
            grid_cells(&block->grid, "-|");
            continue;
        }
        grid_cell(&block->grid, "%s", (figure < MEAN_FCT ? show_slowdown : show_time)(value).text);
        long gain = base > 0 ? lround(100 * (1 - value / base)) : 0;
        if (run != block->baseline && results_complete(run) && results_complete(block->baseline))
            grid_cell(&block->grid, gain ? "(%+ld%%)" : "(%ld%%)", gain);
        else
            grid_cells(&block->grid, "");
    }
}

static void add_title(struct block *block, const char *title)
{
    grid_cell(&block->grid, "%s", title);
    for (size_t i = 0; i < block->count; i++)
        grid_cells(&block->grid, "|");
}

static void add_by_size(struct block *block, const char *title, enum figure figure)
{
    const struct size_groups *bins = &block->baseline->statistics.bins;
    add_figures(block, title, 0, figure);
    for (size_t i = 0; bins->count > 1 && i < bins->count; i++) {
        struct phrase label = { "" };
        phrase_add(&label, "", "  flows %s", show_sizes(&bins->items[i]).text);
        add_figures(block, label.text, i + 1, figure);
    }
}

static void add_counts(struct block *block)
{
    static const struct {
        const char *label;
        enum sim_counter counter;
    } rows[] = {
        { "Packets out of order", COUNT_OUT_OF_ORDER },
        { "Retransmits", COUNT_RETRANSMITS },
        { "ECN marks", COUNT_ECN_MARKS },
        { "PFC pauses", COUNT_PFC_PAUSES },
        { "Drops", COUNT_DROPS },
        { "Path moves by hosts", COUNT_PATH_MOVES },
    };
    grid_cell(&block->grid, "Flows finished");
    for (size_t i = 0; i < block->count; i++) {
        grid_cell(&block->grid, "%s", show_count(block->runs[i]->statistics.all.finished).text);
        grid_cells(&block->grid, results_complete(block->runs[i]) ? "" : "(partial)");
    }
    grid_cell(&block->grid, "Congestion");
    for (size_t i = 0; i < block->count; i++) {
        grid_cell(&block->grid, "%s", block->runs[i]->congestion.cause);
        grid_cells(&block->grid, "");
    }
    for (size_t row = 0; row < ARRAY_COUNT(rows); row++) {
        grid_cell(&block->grid, "%s", rows[row].label);
        for (size_t i = 0; i < block->count; i++) {
            int64_t value = block->runs[i]->sim.counters[rows[row].counter];
            grid_cell(&block->grid, "%s", show_count((uint64_t)value).text);
            grid_cells(&block->grid, "");
        }
    }
}

static void add_switch_moves(struct block *block)
{
    bool any = false;
    for (size_t i = 0; i < block->count; i++)
        any |= (block->runs[i]->schemes->traits & CW_STEERS_IN_SWITCHES) != 0;
    if (!any)
        return;
    grid_cell(&block->grid, "  by switches");
    for (size_t i = 0; i < block->count; i++) {
        grid_cell(&block->grid, "%s", show_switch_moves(block->runs[i]).text);
        grid_cells(&block->grid, "");
    }
}

static void fill_block(struct page *page, struct block *block)
{
    block->layout[0] = 'l';
    for (size_t i = 0; i < block->count; i++)
        memcpy(block->layout + 1 + 2 * i, "rn", sizeof "rn");
    block->grid = (struct grid){ .page = page, .layout = block->layout };
    grid_cells(&block->grid, "");
    for (size_t i = 0; i < block->count; i++) {
        grid_cell(&block->grid, "%s", balancer_of(block->runs[i]));
        grid_cells(&block->grid, block->runs[i] == block->baseline ? "" : "(gain)");
    }
    add_by_size(block, "Mean slowdown", MEAN_SLOWDOWN);
    add_by_size(block, "p99 slowdown", P99_SLOWDOWN);
    add_figures(block, "Mean completion time", 0, MEAN_FCT);
    add_figures(block, "p99 completion time", 0, P99_FCT);
    add_title(block, "");
    add_counts(block);
    add_switch_moves(block);
}

/* Prints as many of the runs as fit on the page, and leaves that number in `count`. */
static void print_block(struct page *page, struct block *block)
{
    fill_block(page, block);
    while (block->count > 1 && grid_width(&block->grid) > PAGE_WIDTH) {
        grid_clear(&block->grid);
        block->count--;
        fill_block(page, block);
    }
    grid_print(&block->grid);
}

static void note_unlike_ideals(struct page *page, const struct results *const *results,
                               size_t count)
{
    struct phrase spreading = { "" };
    size_t n_spreading = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(results[i]->schemes->traits & CW_SPREADS))
            continue;
        phrase_add(&spreading, ", ", "%s", balancer_of(results[i]));
        n_spreading++;
    }
    if (n_spreading && n_spreading < count)
        page_text(page, 2,
                  "The ideal is a flow on all paths at once for %s, and on the best path for the "
                  "rest. If one path cannot carry a NIC's rate, compare completion times instead.",
                  spreading.text);
}

void report_comparison(struct page *page, const struct results *const *results, size_t count)
{
    report_setup(page, results, count);
    report_jobs_compared(page, results, count);
    page_heading(page, "Load balancers on the same %s flow%s",
                 show_count(results[0]->statistics.all.total).text,
                 plural(results[0]->statistics.all.total));
    for (size_t first = 0; first < count;) {
        struct block block = { .baseline = results[0], .runs = results + first };
        block.count = (size_t)cw_min(MAX_RUNS_PER_TABLE, (int64_t)(count - first));
        if (first)
            page_gap(page);
        print_block(page, &block);
        first += block.count;
    }
    report_slowdown_meaning(page);
    note_unlike_ideals(page, results, count);
    page_text(page, 2,
              "A gain is how much lower the figure is than with %s. This is one seed: try others "
              "(--seed) before you trust a small gain.",
              balancer_of(results[0]));
    report_tenants(page, results, count);
    report_hosts_compared(page, results, count);

    page_heading(page, "What each did (`closwork describe NAME` explains the counters)");
    for (size_t i = 0; i < count; i++)
        report_scheme(page, results[i], CW_ROLE_LB);
}
