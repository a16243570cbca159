#include "report/summary.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "fabric/link_name.h"
#include "format/fairness.h"
#include "report/grid.h"
#include "report/hosts.h"
#include "report/jobs.h"
#include "report/parts.h"
#include "report/tenants.h"

#define N_BUSIEST 5

static void add_group(struct grid *grid, const char *label, const struct flow_group *group)
{
    const struct figures *slowdown = &group->slowdown;
    grid_cell(grid, "%s", label);
    grid_cell(grid, "%s", show_count(group->finished).text);
    if (!group->finished) {
        grid_cells(grid, "-|-|-|-|-|-");
        return;
    }
    grid_cell(grid, "%s", show_slowdown(slowdown->avg).text);
    grid_cell(grid, "%s", show_slowdown((double)slowdown->p50).text);
    grid_cell(grid, "%s", show_slowdown((double)slowdown->p99).text);
    grid_cell(grid, "%s", show_slowdown((double)slowdown->max).text);
    grid_cell(grid, "%s", show_time(group->fct.avg).text);
    grid_cell(grid, "%s", show_time((double)group->fct.p99).text);
}

static void report_flows(struct page *page, const struct results *results)
{
    const struct flow_statistics *statistics = &results->statistics;
    page_heading(page, "Flows: %s of %s finished in %s of simulated time%s",
                 show_count(statistics->all.finished).text, show_count(statistics->all.total).text,
                 show_time((double)results_span(results)).text,
                 results->sim.ending == END_INTERRUPTED ? ", when it was interrupted" : "");
    if (!statistics->all.total && results_complete(results) && !results->sim.jobs.count)
        page_text(page, 2, "The traffic has no flows; raise its duration or its load.");
    if (!statistics->all.finished)
        return;
    struct grid grid = { .page = page, .layout = "lrRrrrRr" };
    grid_cells(&grid, "Size|Flows|Slowdown: mean|median|p99|worst|Time: mean|p99");
    bool by_size = statistics->bins.count > 1;
    for (size_t i = 0; by_size && i < statistics->bins.count; i++)
        add_group(&grid, show_sizes(&statistics->bins.items[i]).text, &statistics->bins.items[i]);
    add_group(&grid, by_size ? "all" : show_sizes(&statistics->all).text, &statistics->all);
    grid_print(&grid);
    report_slowdown_meaning(page);
}

/* Indices into `topology->ports`, the busiest first. Returns how many carried anything. */
static size_t find_busiest(const struct results *results, size_t busiest[N_BUSIEST + 1])
{
    size_t count = 0;
    for (size_t port = 0; port < 2 * (size_t)results->topology->n_links; port++) {
        double load = results_utilisation(results, port);
        size_t i = count;
        for (; i && results_utilisation(results, busiest[i - 1]) < load; i--)
            busiest[i] = busiest[i - 1];
        busiest[i] = port;
        count += load > 0 && count < N_BUSIEST;
    }
    return count;
}

static const char *kind_of(const struct topology *topology, uint32_t node)
{
    return topology->nodes[node].is_switch ? "switch" : "host";
}

static void report_links(struct page *page, const struct results *results)
{
    const struct topology *topology = results->topology;
    size_t busiest[N_BUSIEST + 1], count = find_busiest(results, busiest);
    if (!count)
        return;
    page_heading(page, "Busiest links");
    struct grid grid = { .page = page, .layout = "llrrrrrr" };
    grid_cells(&grid, "Link|Direction|Busy|Mean queue|Peak queue|Marks|Drops|Paused");
    for (size_t i = 0; i < count; i++) {
        const struct port_record *port = &results->sim.ports[busiest[i]];
        grid_cell(&grid, "%s", link_name_of(topology, busiest[i]).text);
        grid_cell(&grid, "%s to %s", kind_of(topology, topology_owner(topology, busiest[i])),
                  kind_of(topology, topology->ports[busiest[i]].peer));
        grid_cell(&grid, "%s", show_percent(results_utilisation(results, busiest[i])).text);
        grid_cell(&grid, "%s", format_rounded(llround(port->mean_queue), DIM_BYTES).text);
        grid_cell(&grid, "%s", format_rounded(port->peak_queue, DIM_BYTES).text);
        grid_cell(&grid, "%s", show_count((uint64_t)port->marks).text);
        grid_cell(&grid, "%s", show_count((uint64_t)port->drops).text);
        grid_cell(&grid, "%s", show_time((double)port->paused).text);
    }
    grid_print(&grid);
}

/* "12 (3 of one kind, 9 of another)", without the kinds that never came. */
struct tally_line {
    const char *label;
    enum sim_counter total;
    struct {
        enum sim_counter counter;
        const char *words;
    } parts[5];
};

static const struct tally_line tally_lines[] = {
    { "ECN marks", COUNT_ECN_MARKS, { { COUNT_CNPS, "congestion notices" } } },
    { "PFC pauses", COUNT_PFC_PAUSES, { { COUNT_PFC_RESUMES, "resumes" } } },
    { "Drops",
      COUNT_DROPS,
      { { COUNT_BUFFER_DROPS, "for want of buffer" },
        { COUNT_HOST_DROPS, "in a NIC" },
        { COUNT_LINK_LOSSES, "lost on links" },
        { COUNT_UNROUTABLE, "without a route" },
        { COUNT_DENIED, "denied" } } },
    { "Retransmits",
      COUNT_RETRANSMITS,
      { { COUNT_NEEDLESS_RETRANSMITS, "needless" },
        { COUNT_TRIMS, "trims" },
        { COUNT_NACKS, "NACKs" },
        { COUNT_TIMEOUTS, "timeouts" },
        { COUNT_FAILED_QPS, "queue pairs failed" } } },
    { "Out of order", COUNT_OUT_OF_ORDER, { { 0 } } },
};

static void report_fairness(struct page *page, const struct fairness *fairness)
{
    if (!fairness->measured || isnan(fairness->jain_index))
        return;
    struct convergence all = fairness_convergence(fairness);
    struct phrase phrase = { "" };
    phrase_add(&phrase, "", "Jain's index %.3f, at %s of the fair shares", fairness->jain_index,
               show_percent((double)fairness->all.delivered / fairness->all.due).text);
    if (all.count)
        phrase_add(&phrase, "; ", "converged after %s of %s starts and ends, in %s%s on average",
                   show_count((uint64_t)all.converged).text, show_count((uint64_t)all.count).text,
                   all.converged < all.count ? "over " : "",
                   show_time((double)all.time / (double)all.count).text);
    page_field(page, "Fairness", "%s", phrase.text);
}

static void report_moves(struct page *page, const struct results *results)
{
    const int64_t *counters = results->sim.counters;
    struct short_text by_switches = show_switch_moves(results);
    struct phrase moves = { "" };
    phrase_add(&moves, "", "%s by hosts", show_count((uint64_t)counters[COUNT_PATH_MOVES]).text);
    if (counters[COUNT_SAME_PATH_MOVES])
        phrase_add(&moves, " ", "(%s onto the same path)",
                   show_count((uint64_t)counters[COUNT_SAME_PATH_MOVES]).text);
    if (strcmp(by_switches.text, "-") == 0)
        phrase_add(&moves, "; ", "the switches' are not counted");
    else if (results->schemes->traits & CW_STEERS_IN_SWITCHES)
        phrase_add(&moves, ", ", "%s by switches", by_switches.text);
    page_field(page, "Path moves", "%s", moves.text);
}

static void report_counters(struct page *page, const struct results *results)
{
    const int64_t *counters = results->sim.counters;
    page_heading(page, "Fabric");
    page_field(page, "Congestion", "%s", results->congestion.sentence);
    report_fairness(page, &results->sim.timeline->fairness);
    for (size_t i = 0; i < ARRAY_COUNT(tally_lines); i++) {
        const struct tally_line *line = &tally_lines[i];
        struct phrase parts = { "" };
        for (size_t j = 0; j < ARRAY_COUNT(line->parts) && line->parts[j].words; j++)
            if (counters[line->parts[j].counter])
                phrase_add(&parts, ", ", "%s %s",
                           show_count((uint64_t)counters[line->parts[j].counter]).text,
                           line->parts[j].words);
        page_field(page, line->label, parts.text[0] ? "%s (%s)" : "%s%s",
                   show_count((uint64_t)counters[line->total]).text, parts.text);
    }
    report_moves(page, results);
    if (results->sim.summed)
        page_field(page, "Sums", "%s in switches; %s slot collisions, %s overflows",
                   show_count((uint64_t)counters[COUNT_SWITCH_SUMS]).text,
                   show_count((uint64_t)counters[COUNT_SLOT_COLLISIONS]).text,
                   show_count((uint64_t)counters[COUNT_SUM_OVERFLOWS]).text);
}

void report_run(struct page *page, const struct results *results)
{
    report_setup(page, &results, 1);
    report_jobs(page, results);
    report_flows(page, results);
    report_tenants(page, &results, 1);
    report_links(page, results);
    report_hosts(page, results);
    report_counters(page, results);
    page_heading(page, "Schemes (`closwork describe NAME` explains the counters)");
    FOR_CHOSEN_ROLES (role, results->schemes)
        report_scheme(page, results, role);
}

void report_problems(struct page *page, const struct results *results)
{
    static const char *const causes[] = {
        [END_WORKLOAD] = "the run ended",
        [END_UNTIL] = "the run stopped at its `until`",
        [END_STALLED] = "the run stalled",
        [END_INTERRUPTED] = "the run was interrupted",
    };
    const struct sim_result *sim = &results->sim;
    const struct flow_group *all = &results->statistics.all;
    const char *lb = balancer_of(results);
    size_t jobs_left = 0;
    for (size_t i = 0; i < sim->jobs.count; i++)
        jobs_left += sim->jobs.items[i].end == CW_NEVER;
    if (sim->ending != END_WORKLOAD || all->finished < all->total) {
        if (jobs_left)
            page_heading(page, "PARTIAL RESULTS with %s: %s with %zu of %zu job%s unfinished", lb,
                         causes[sim->ending], jobs_left, sim->jobs.count, plural(sim->jobs.count));
        else
            page_heading(page, "PARTIAL RESULTS with %s: %s with %s of %s %sflow%s unfinished", lb,
                         causes[sim->ending], show_count(all->total - all->finished).text,
                         show_count(all->total).text,
                         sim->ending == END_INTERRUPTED ? "started " : "", plural(all->total));
        for (size_t i = 0; i < sim->diagnosis.count; i++)
            page_text(page, 2, "%s", sim->diagnosis.lines[i]);
        if (all->finished)
            page_text(page, 2,
                      "The figures count only the flows that finished, so they leave out the "
                      "slowest.");
    } else if (sim->diagnosis.count) {
        page_heading(page, "WARNINGS with %s", lb);
        for (size_t i = 0; i < sim->diagnosis.count; i++)
            page_text(page, 2, "%s", sim->diagnosis.lines[i]);
    }
    if (sim->failed_checks.count)
        page_heading(page, "FAILED CHECKS with %s: do not trust these results", lb);
    for (size_t i = 0; i < sim->failed_checks.count; i++)
        page_text(page, 2, "%s", sim->failed_checks.lines[i]);
}
