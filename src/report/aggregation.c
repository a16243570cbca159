#include "report/aggregation.h"

#include <math.h>

#include "base/array.h"
#include "fabric/link_name.h"
#include "format/write_json.h"
#include "report/grid.h"
#include "report/html.h"
#include "report/parts.h"

#define MOST_ROWS 64
#define NEAR_SHARE 0.1 /* of the predicted rate */

static void add_job(struct grid *grid, const struct agg_problem *problem,
                    const struct agg_plan *plan, uint32_t j)
{
    const struct topology *topology = problem->topology;
    const struct agg_job_score *score = &plan->score.jobs[j];
    uint32_t resource = score->bottleneck, load = plan->score.load[resource];
    struct short_text scratch;
    grid_cell(grid, "%s", problem->jobs[j].name);
    grid_cell(grid, "%u", problem->jobs[j].n_workers);
    grid_cell(grid, "%u", score->n_adders);
    grid_cell(grid, "%.4g", score->equal_share);
    grid_cell(grid, "%.4g", score->water_filling);
    grid_cell(grid, "%s", show_seconds(score->completion_s).text);
    if (resource >= problem->n_ports)
        grid_cell(grid, "adder of %s, %u job%s",
                  topology_name(topology, resource - problem->n_ports, &scratch), load,
                  plural(load));
    else
        grid_cell(grid, "link %s, %u stream%s", link_name_of(topology, resource).text, load,
                  plural(load));
}

static void report_changes(struct page *page, const struct agg_problem *problem,
                           const struct agg_plan *plan)
{
    uint32_t counts[AGG_MOVED + 1] = { 0 };
    struct phrase moved = { 0 };
    for (uint32_t j = 0; j < problem->n_jobs; j++) {
        counts[plan->changes[j]]++;
        if (plan->changes[j] == AGG_MOVED)
            phrase_add(&moved, ", ", "%s", problem->jobs[j].name);
    }
    page_field(page, "Jobs", "%u kept, %u new, %u moved%s%s", counts[AGG_KEPT], counts[AGG_NEW],
               counts[AGG_MOVED], *moved.text ? ": " : "", moved.text);
}

static bool results_matter(const struct agg_problem *problem, const struct agg_plan *plan)
{
    bool matter = false;
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        matter |= agg_exceeds(plan->score.jobs[j].water_filling,
                              plan->with_results.jobs[j].water_filling);
    return matter;
}

void report_aggregation(struct page *page, const struct agg_problem *problem,
                        const struct agg_plan *plan)
{
    const struct agg_score *score = &plan->score;
    page_heading(page, "%u job%s, planned by %s%s", problem->n_jobs, plural(problem->n_jobs),
                 agg_method_name(plan->method).text,
                 plan->improved && plan->method > AGG_OPT ? " and local search" : "");
    page_field(page, "Total", "%.6g Gb/s by equal shares, %.6g Gb/s by water-filling",
               score->equal_share, score->water_filling);
    bool by_time = problem->config.objective == AGG_TOTAL_TIME;
    if (by_time)
        page_field(page, "Time", "%.6g s by equal shares, summed over the jobs",
                   score->equal_share_s);
    if (plan->optimal)
        page_field(page, "Bound", "optimal: no merging trees have a %s",
                   by_time ? "lower sum of times" : "higher equal-share total");
    else if (plan->time_bound_s > 0)
        page_field(page, "Bound", "%.6g s, a gap of %.3g%%", plan->time_bound_s,
                   100 * agg_gap(plan));
    else if (plan->bound > 0)
        page_field(page, "Bound", "%.6g Gb/s by equal shares, a gap of %.3g%%", plan->bound,
                   100 * agg_gap(plan));
    if (plan->slowest_bound > 0)
        page_field(page, "LP bound", "no merging trees give every job more than %.6g Gb/s",
                   plan->slowest_bound);
    if (results_matter(problem, plan))
        page_field(page, "On packets",
                   "expect %.6g Gb/s: the other figures follow the published model, which leaves "
                   "out the results' way back; --set charge_results=on plans for it",
                   plan->with_results.water_filling);
    if (plan->changes)
        report_changes(page, problem, plan);
    page_gap(page);
    struct grid grid = { .page = page, .layout = "lrrrrrw" };
    grid_cells(&grid, "Job|Workers|Adders|Equal Gb/s|Filled Gb/s|Completion|Bottleneck");
    for (uint32_t j = 0; j < problem->n_jobs && j < MOST_ROWS; j++)
        add_job(&grid, problem, plan, j);
    grid_print(&grid);
    if (problem->n_jobs > MOST_ROWS)
        page_text(page, 2, "These are the first %d jobs; --json has all.", MOST_ROWS);
}

static void add_model(struct grid *grid, double rate, double simulated)
{
    double percent = round(1000 * (simulated / rate - 1)) / 10;
    grid_cell(grid, "%.4g", rate);
    grid_cell(grid, "%+.1f%%", percent == 0 ? 0 : percent);
}

static void add_trial_row(struct grid *grid, const struct agg_problem *problem, const char *name,
                          double simulated, double predicted, double planned)
{
    grid_cell(grid, "%s", name);
    grid_cell(grid, "%.4g", simulated);
    add_model(grid, predicted, simulated);
    if (!problem->config.charge_results)
        add_model(grid, planned, simulated);
}

static void report_agreement(struct page *page, const struct agg_problem *problem,
                             const struct agg_plan *plan, const struct agg_trial *trial)
{
    uint32_t n_near = 0;
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        n_near += fabs(trial->gbps[j] / plan->with_results.jobs[j].water_filling - 1) <= NEAR_SHARE;
    page_field(
        page, "Predicted",
        "water-filling with the results' way back charged; %u of %u job%s within %g%% of it%s",
        n_near, problem->n_jobs, plural(problem->n_jobs), 100 * NEAR_SHARE,
        n_near < problem->n_jobs ? ". It does not know of loss, faults, background traffic or too "
                                   "few slots, and a short --duration measures the start"
                                 : "");
    if (!problem->config.charge_results)
        page_field(page, "Published", "water-filling without the results, as in the plan above");
}

static void report_trial_counters(struct page *page, const int64_t *counters)
{
    static const enum sim_counter shown[] = { COUNT_SWITCH_SUMS,     COUNT_WRONG_SUMS,
                                              COUNT_SLOT_COLLISIONS, COUNT_SUM_OVERFLOWS,
                                              COUNT_DROPS,           COUNT_RETRANSMITS,
                                              COUNT_TIMEOUTS,        COUNT_ECN_MARKS,
                                              COUNT_PFC_PAUSES };
    struct phrase line = { "" };
    for (size_t i = 0; i < ARRAY_COUNT(shown); i++)
        phrase_add(&line, ", ", "%s=%s", sim_counters[shown[i]].name,
                   format_rounded(counters[shown[i]], DIM_COUNT).text);
    page_field(page, "Counters", "%s", line.text);
}

void report_agg_trial(struct page *page, const struct agg_problem *problem,
                      const struct agg_plan *plan, const struct agg_trial *trial)
{
    page_heading(page, "On packets, with TINA, from %s to %s",
                 format_rounded(trial->measured_from, DIM_TIME).text,
                 format_rounded(trial->result->end, DIM_TIME).text);
    bool is_charged = problem->config.charge_results;
    struct grid grid = { .page = page, .layout = is_charged ? "lrRr" : "lrRrRr" };
    grid_cells(&grid, "Job|Simulated Gb/s|Predicted|Off by");
    if (!is_charged)
        grid_cells(&grid, "Published model|Off by");
    for (uint32_t j = 0; j < problem->n_jobs && j < MOST_ROWS; j++)
        add_trial_row(&grid, problem, problem->jobs[j].name, trial->gbps[j],
                      plan->with_results.jobs[j].water_filling, plan->score.jobs[j].water_filling);
    add_trial_row(&grid, problem, "all", trial->total_gbps, plan->with_results.water_filling,
                  plan->score.water_filling);
    grid_print(&grid);
    page_gap(page);
    report_agreement(page, problem, plan, trial);
    report_trial_counters(page, trial->result->counters);
}

static double utilisation(const json_t *load)
{
    return json_real_value(json_object_get(load, "carried_gbps")) /
           json_real_value(json_object_get(load, "capacity_gbps"));
}

/* Drops the least loaded until the rest fit. False without memory. */
static bool keep_busiest(json_t *data, const char *key, size_t most_bytes)
{
    for (int twentieths = 1; html_data_size(json_object_get(data, key)) > most_bytes;
         twentieths++) {
        const json_t *loads = json_object_get(data, key);
        size_t most = twentieths < 20 ? SIZE_MAX : json_array_size(loads) / 2;
        json_t *kept = json_array();
        for (size_t i = 0; i < json_array_size(loads) && json_array_size(kept) < most; i++)
            if (utilisation(json_array_get(loads, i)) >= agg_least(twentieths, 19) / 20)
                json_array_append(kept, json_array_get(loads, i));
        if (json_object_set_new(data, key, kept) ||
            json_object_set_new(data, "only_busiest", json_true()))
            return false;
    }
    return true;
}

bool write_aggregation_page(const char *path, const struct agg_problem *problem,
                            const struct agg_plan *plan, const struct agg_trial *trial,
                            struct cw_error *err)
{
    json_t *data = json_of_aggregation(problem, plan);
    if (trial)
        data = json_with(data, "simulation", json_of_agg_trial(problem, plan, trial));
    size_t tree_bytes = 0;
    if (!data)
        return fail_no_memory(err);
    json_object_del(data, "tables");
    for (uint32_t j = 0; j < problem->n_jobs; j++) {
        json_t *job = json_array_get(json_object_get(data, "jobs"), j);
        json_object_del(job, "workers");
        if ((tree_bytes += html_data_size(json_object_get(job, "streams"))) > HTML_MAX_DATA / 3)
            json_object_del(job, "streams");
    }
    bool ok = ((keep_busiest(data, "links", HTML_MAX_DATA / 4) &&
                keep_busiest(data, "adders", HTML_MAX_DATA / 8)) ||
               fail_no_memory(err)) &&
              html_write(path, "aggregation", data, err);
    json_decref(data);
    return ok;
}
