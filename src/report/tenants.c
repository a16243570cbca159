#include "report/tenants.h"

#include <math.h>

#include "format/tenants.h"
#include "report/grid.h"
#include "report/parts.h"

static void add_figures(struct grid *grid, const struct tenant_figures *figures)
{
    const struct flow_group *flows = &figures->flows;
    grid_cell(grid, "%s", show_count(flows->total).text);
    grid_cell(grid, "%s", show_count(flows->finished).text);
    grid_cell(grid, "%s", show_count(figures->denied).text);
    grid_cell(grid, "%s", show_time(flows->finished ? flows->fct.avg : NAN).text);
    grid_cell(grid, "%s", show_time(flows->finished ? (double)flows->fct.p99 : NAN).text);
    grid_cell(grid, "%s", show_time(figures->fct_alone).text);
    double interference = tenant_interference(figures);
    grid_cell(grid, isnan(interference) ? "-" : "%.2f", interference);
}

void report_tenants(struct page *page, const struct results *const *results, size_t count)
{
    const struct tenants *tenants = results[0]->tenants;
    if (!tenants)
        return;
    struct grid grid = { .page = page, .layout = count > 1 ? "llrrrRrRr" : "lrrrRrRr" };
    page_heading(page, "Tenants");
    grid_cells(&grid, count > 1 ? "Tenant|Balancer" : "Tenant");
    grid_cells(&grid, "Flows|Finished|Denied|Time: mean|p99|Mean alone|Interference");
    for (size_t i = 0; i < tenants->count; i++) {
        for (size_t run = 0; run < count; run++) {
            grid_cell(&grid, "%s", run ? "" : tenants->items[i].name);
            if (count > 1)
                grid_cell(&grid, "%s", balancer_of(results[run]));
            add_figures(&grid, &results[run]->tenant_figures[i]);
        }
    }
    grid_print(&grid);
    page_gap(page);
    page_text(page, 2,
              "Interference is a tenant's mean completion time divided by that without the other "
              "tenants.");
}
