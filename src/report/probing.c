#include "report/probing.h"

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
