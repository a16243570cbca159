#include "report/probing.h"

#include <math.h>

#include "format/write_json.h"
#include "report/grid.h"
#include "report/parts.h"
#include "report/steering.h"

void report_probe_plan(struct page *page, const struct probe_plan *plan)
{
    static const char *const modes[] = { "round-trip", "one-way", "one-way" };
    const struct probe_coverage *coverage = &plan->coverage;
    uint32_t count = plan->set.count, n_edges = plan->fabric.n_edges;
    uint32_t n_missed = n_edges - coverage->n_covered - coverage->n_excluded;
    int64_t bound = cw_max(coverage->to_cover, coverage->to_identify);
    page_heading(page, "%s %s probe%s for %s %slink%s", show_count(count).text,
                 modes[plan->fabric.mode], plural(count), show_count(n_edges).text,
                 plan->fabric.mode == PROBE_DIRECTED ? "directed " : "", plural(n_edges));
    page_field(page, "Covered", "%s", show_count(coverage->n_covered).text);
    page_field(page, "Told apart", "%s", show_count(coverage->n_distinct).text);
    if (n_missed)
        page_field(page, "Not reached", "%s, which " PLAN_FILE " names", show_count(n_missed).text);
    if (coverage->n_excluded)
        page_field(page, "Left out", "%s", show_count(coverage->n_excluded).text);
    if (coverage->n_thin)
        page_field(page, "Thin", "%s with fewer than %s probes", show_count(coverage->n_thin).text,
                   show_count(plan->config.redundancy).text);
    page_field(page, "Lower bound", "%s; the plan has %.2f times as many", show_count(bound).text,
               count / (double)bound);
    page_field(page, "Per host", "%s at most", show_count(coverage->most_per_host).text);
    report_certainty(page, coverage->certainty);
}

static const char *const method_names[N_PROBE_METHODS] = { "planned", "followed_up", "voting",
                                                           "fairer_voting" };

static uint64_t probes_of_baseline(struct baseline_size size)
{
    return size.n_mesh + (uint64_t)size.n_racks * size.n_tuples;
}

static const char *level_name(const struct probe_config *config)
{
    return config->level == LEVEL_PACKET ? "packet" : "statistical";
}

static void report_congestion(struct page *page, const struct probe_congestion *congestion)
{
    page_field(page, "Traffic",
               "hosts sent at %.1f%% of their rate; a trial had %s ECN marks, %s pauses and %s "
               "buffer drops",
               100 * congestion->load, show_count((uint64_t)llround(congestion->marks)).text,
               show_count((uint64_t)llround(congestion->pauses)).text,
               show_count((uint64_t)llround(congestion->drops)).text);
    if (congestion->n_ended_early)
        page_field(page, "Too short",
                   "in %s trial%s the traffic ended before the probes did, or stood still as "
                   "behind a dead link; more of it, or a shorter window, may help",
                   show_count(congestion->n_ended_early).text, plural(congestion->n_ended_early));
}

static void add_score(struct grid *grid, double score)
{
    grid_cell(grid, isnan(score) ? "-" : "%.3f", score);
}

static json_t *json_of_score(double score)
{
    return isnan(score) ? json_null() : json_real(score);
}

void report_probe_scores(struct page *page, const struct probe_plan *plan,
                         const struct probe_scores *scores)
{
    const struct probe_config *config = &plan->config;
    struct baseline_size size = scores->baseline;
    struct grid grid = { .page = page, .layout = "lrrrrrrr" };
    page_heading(page, "%s %s trial%s with %s hard, %s gray and %s slow among %s links",
                 show_count(config->trials).text, level_name(config), plural(config->trials),
                 show_count(config->hard).text, show_count(config->gray).text,
                 show_count(config->slow).text, show_count(plan->fabric.n_edges).text);
    grid_cells(&grid, "Method|Probes|Links covered|Precision|Recall|F1|False alarms|Mismatches");
    for (uint32_t i = 0; i < scores->n_methods; i++) {
        const struct method_score *score = &scores->methods[i];
        grid_cell(&grid, "%s", method_names[i]);
        grid_cell(&grid, "%s", show_count((uint64_t)llround(score->n_probes)).text);
        grid_cell(&grid, "%s", show_count(score->n_covered).text);
        add_score(&grid, score->accuracy.precision);
        add_score(&grid, score->accuracy.recall);
        add_score(&grid, score->accuracy.f1);
        grid_cell(&grid, "%s", show_count(score->n_false_alarms).text);
        grid_cell(&grid, "%s", i < METHOD_VOTING ? show_count(score->n_mismatches).text : "-");
    }
    grid_print(&grid);
    page_text(page, 2,
              "Precision leaves out trials that named no link. The last two count trials: with a "
              "healthy link named, and with loss that "
              "no link explains.");
    if (!config->hard && !config->gray && !config->slow)
        page_text(page, 2,
                  "There was nothing to find, so only those two count; --set hard=N, gray=N or "
                  "slow=N adds faults.");
    if (size.n_racks || config->level == LEVEL_PACKET)
        page_gap(page);
    if (config->level == LEVEL_PACKET)
        report_congestion(page, &scores->congestion);
    if (!size.n_racks)
        return;
    page_field(
        page, "Voting",
        "%s probes within racks + %s rack%s x %s five-tuples, which cover %s path%s with 99%% "
        "chance: %.1f times the plan's%s",
        show_count(size.n_mesh).text, show_count(size.n_racks).text, plural(size.n_racks),
        show_count(size.n_tuples).text, show_count(size.n_paths).text, plural(size.n_paths),
        (double)probes_of_baseline(size) / plan->set.count,
        probes_of_baseline(size) > MAX_PROBES ? ", and too many to score" : "");
}

json_t *json_of_probe_scores(const struct probe_plan *plan, const struct probe_scores *scores)
{
    struct baseline_size size = scores->baseline;
    json_t *methods = json_object(), *baseline = json_null(), *traffic = json_null();
    const struct probe_congestion *congestion = &scores->congestion;
    for (uint32_t i = 0; i < scores->n_methods; i++) {
        const struct method_score *score = &scores->methods[i];
        methods = json_with(
            methods, method_names[i],
            json_pack("{sf si so so sf si so}", "probes", score->n_probes, "links_covered",
                      (int)score->n_covered, "precision", json_of_score(score->accuracy.precision),
                      "recall", json_of_score(score->accuracy.recall), "f1", score->accuracy.f1,
                      "false_alarms", (int)score->n_false_alarms, "mismatches",
                      i < METHOD_VOTING ? json_integer(score->n_mismatches) : json_null()));
    }
    if (size.n_racks)
        baseline = json_pack("{sI sI si si si}", "probes", (json_int_t)probes_of_baseline(size),
                             "within_racks", (json_int_t)size.n_mesh, "racks", (int)size.n_racks,
                             "paths", (int)size.n_paths, "tuples_per_rack", (int)size.n_tuples);
    if (plan->config.level == LEVEL_PACKET)
        traffic = json_pack("{sf sf sf sf si}", "load", congestion->load, "ecn_marks",
                            congestion->marks, "pfc_pauses", congestion->pauses, "buffer_drops",
                            congestion->drops, "ended_early", (int)congestion->n_ended_early);
    return json_pack("{si ss sI si so so so}", "format", PROBING_FORMAT, "level",
                     level_name(&plan->config), "trials", (json_int_t)plan->config.trials, "links",
                     (int)plan->fabric.n_edges, "traffic", traffic, "methods", methods, "baseline",
                     baseline);
}
