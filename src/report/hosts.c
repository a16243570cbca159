#include "report/hosts.h"

#include "format/host_results.h"
#include "report/grid.h"
#include "report/parts.h"

static struct grid start_table(struct page *page, const char *first_title)
{
    struct grid grid = { .page = page, .layout = "lrrrrrrr" };
    page_heading(page, "Receiving hosts");
    grid_cell(&grid, "%s", first_title);
    grid_cells(&grid, "Drained|Wait in NIC|Peak buffer|Pausing|CPU wanted|CPU got|CPU lost");
    return grid;
}

static void add_row(struct grid *grid, const char *label, struct host_figures figures)
{
    grid_cell(grid, "%s", label);
    grid_cell(grid, "%s", format_rounded((int64_t)(figures.drained_gbps * 1e9), DIM_RATE).text);
    grid_cell(grid, "%s", show_time(figures.mean_wait).text);
    grid_cell(grid, "%s", format_rounded(figures.peak_buffer, DIM_BYTES).text);
    grid_cell(grid, "%s", show_percent(figures.paused).text);
    grid_cell(grid, "%.1f GB/s", figures.cpu_wanted);
    grid_cell(grid, "%.1f GB/s", figures.cpu_achieved);
    grid_cell(grid, "%s", show_percent(figures.cpu_lost).text);
}

static struct host_figures figures_of_all(const struct results *results)
{
    return host_figures_of(results, results->sim.hosts, results->sim.n_hosts);
}

void report_hosts(struct page *page, const struct results *results)
{
    if (!results->sim.hosts)
        return;
    if (!results->sim.n_hosts) {
        page_heading(page, "No host with the host model was sent data; see host.nodes");
        return;
    }
    struct grid grid = start_table(page, "Host");
    const struct host_record *worst[N_HOSTS_NAMED + 1];
    for (size_t i = 0, count = hosts_worst_hit(results, worst); i < count; i++)
        add_row(&grid, show_node(results->topology, (uint32_t)worst[i]->node).text,
                host_figures_of(results, worst[i], 1));
    struct host_figures all = figures_of_all(results);
    struct phrase label = { "" };
    phrase_add(&label, "", "all %s", show_count(results->sim.n_hosts).text);
    if (results->sim.n_hosts > 1)
        add_row(&grid, label.text, all);
    grid_print(&grid);

    const struct cw_scheme *control = results->schemes->schemes[CW_ROLE_HOST];
    if (!control)
        return;
    page_gap(page);
    page_text(
        page, 2,
        "%s cost the CPU%s %s of the memory traffic wanted, and throttled for %s of the time.",
        control->name, plural(results->sim.n_hosts), show_percent(all.cpu_lost).text,
        show_percent(all.throttled).text);
}

void report_hosts_compared(struct page *page, const struct results *const *results, size_t count)
{
    if (!results[0]->sim.hosts)
        return;
    struct grid grid = start_table(page, "Balancer");
    for (size_t i = 0; i < count; i++)
        add_row(&grid, balancer_of(results[i]), figures_of_all(results[i]));
    grid_print(&grid);
}
