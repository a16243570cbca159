#include "report/jobs.h"

#include <inttypes.h>
#include <math.h>

#include "fabric/link_name.h"
#include "format/job_results.h"
#include "report/grid.h"
#include "report/parts.h"

#define MAX_JOBS_LISTED 32
#define MAX_JOBS_DETAILED 4
#define NOTABLE_SHARE 0.01 /* of a job's time; a shorter wait is not worth a line */

static void add_figures(struct grid *grid, const struct job_figures *figures)
{
    grid_cell(grid, "%s", show_time(figures->computing).text);
    grid_cell(grid, "%s", show_time(figures->exposed).text);
    grid_cell(grid, isnan(figures->slowdown) ? "-" : "%.2f", figures->slowdown);
    grid_cell(grid, isnan(figures->busbw) ? "-" : "%.2f GB/s", figures->busbw);
}

static void report_bytes(struct page *page, const char *label, const int64_t bytes[N_PURPOSES],
                         int64_t total)
{
    static const char *const names[] = { "other", "TP", "DP", "PP", "EP" };
    struct phrase parts = { "" };
    for (enum purpose purpose = 0; total > bytes[PURPOSE_OTHER] && purpose < N_PURPOSES; purpose++)
        if (bytes[purpose])
            phrase_add(&parts, ", ", "%s %s", names[purpose],
                       format_rounded(bytes[purpose], DIM_BYTES).text);
    page_field(page, label, parts.text[0] ? "%s (%s)" : "%s%s",
               total ? format_rounded(total, DIM_BYTES).text : "nothing", parts.text);
}

static void report_waits(struct page *page, const struct results *results,
                         const struct job_outcome *job)
{
    const struct topology *topology = results->topology;
    const struct late_rank *late = &job->late_rank;
    const struct slow_connection *slow = &job->slow_connection;
    double notable = NOTABLE_SHARE * (double)(cw_min(job->end, results->sim.end) - job->start);
    if (late->rank != NO_RANK && (double)late->lag > notable)
        page_field(page, "Waited for", "rank %" PRIu32 " (%s), which came last by %s in all",
                   late->rank, show_node(topology, late->host).text,
                   show_time((double)late->lag).text);
    if (slow->src == NO_NODE || (double)slow->lost <= notable)
        return;
    struct phrase link = { "" };
    if (slow->port != NO_JOB_PORT)
        phrase_add(&link, "", "; its most congested link is %s",
                   link_name_of(topology, slow->port).text);
    page_field(page, "Slowest path", "%s to %s, whose messages lost %s in all%s",
               show_node(topology, slow->src).text, show_node(topology, slow->dst).text,
               show_time((double)slow->lost).text, link.text);
}

static void report_job(struct page *page, const struct results *results, size_t index)
{
    const struct job_outcome *job = &results->sim.jobs.items[index];
    struct job_figures figures = job_figures_of(results, index);
    page_heading(page, "%s: %s", job->name, results->job_facts[index].description);
    if (job->iterations_done > 1)
        page_field(page, "Iterations", "from %s to %s", show_time(figures.fastest).text,
                   show_time(figures.slowest).text);
    report_bytes(page, "NVLink", job->nvlink_bytes, figures.nvlink_bytes);
    report_bytes(page, "Fabric", job->fabric_bytes, figures.fabric_bytes);
    report_waits(page, results, job);
}

static void explain(struct page *page, size_t n_jobs, size_t n_listed)
{
    page_gap(page);
    page_text(page, 2,
              "Times are means for one iteration. Exposed is the time that a rank waits for "
              "communication or for other ranks, and computes nothing. Slowdown is against the "
              "same job without the others.%s",
              n_jobs > n_listed ? " jobs.csv and --json have all about every job." : "");
}

void report_jobs(struct page *page, const struct results *results)
{
    const struct job_outcomes *jobs = &results->sim.jobs;
    if (!jobs->count)
        return;
    page_heading(page, "Jobs");
    struct grid grid = { .page = page, .layout = "lrrRrrrr" };
    grid_cells(&grid, "Job|GPUs|Done|Iteration|Compute|Exposed|Slowdown|Bus bandwidth");
    for (size_t i = 0; i < jobs->count && i < MAX_JOBS_LISTED; i++) {
        const struct job_outcome *job = &jobs->items[i];
        struct job_figures figures = job_figures_of(results, i);
        grid_cell(&grid, "%s", job->name);
        grid_cell(&grid, "%s", show_count(job->n_gpus).text);
        grid_cell(&grid, "%" PRIu32 " of %" PRIu32, job->iterations_done, job->iterations);
        grid_cell(&grid, "%s", show_time(figures.iteration).text);
        add_figures(&grid, &figures);
    }
    grid_print(&grid);
    explain(page, jobs->count, MAX_JOBS_DETAILED);
    for (size_t i = 0; i < jobs->count && i < MAX_JOBS_DETAILED; i++)
        report_job(page, results, i);
}

static void add_compared(struct grid *grid, const struct results *run,
                         const struct results *baseline, size_t index)
{
    const struct job_outcome *job = &run->sim.jobs.items[index];
    const struct job_outcome *base = &baseline->sim.jobs.items[index];
    struct job_figures figures = job_figures_of(run, index);
    double gain = 1 - figures.iteration / job_mean_iteration(base);
    grid_cell(grid, "%s", run == baseline ? job->name : "");
    grid_cell(grid, "%s", balancer_of(run));
    grid_cell(grid, "%s", show_time(figures.iteration).text);
    if (job->end == CW_NEVER)
        grid_cells(grid, "(partial)");
    else if (run != baseline && base->end != CW_NEVER && isfinite(gain))
        grid_cell(grid, "(%+.1f%%)", 100 * gain);
    else
        grid_cells(grid, "");
    add_figures(grid, &figures);
}

void report_jobs_compared(struct page *page, const struct results *const *results, size_t count)
{
    size_t n_jobs = results[0]->sim.jobs.count;
    if (!n_jobs)
        return;
    page_heading(page, "Jobs");
    struct grid grid = { .page = page, .layout = "llRnrrrr" };
    grid_cells(&grid, "Job|Balancer|Iteration|(gain)|Compute|Exposed|Slowdown|Bus bandwidth");
    for (size_t job = 0; job < n_jobs && job < MAX_JOBS_LISTED; job++)
        for (size_t run = 0; run < count; run++)
            add_compared(&grid, results[run], results[0], job);
    grid_print(&grid);
    explain(page, n_jobs, MAX_JOBS_LISTED);
}
