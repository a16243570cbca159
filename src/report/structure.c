#include "report/structure.h"

#include "format/write_json.h"
#include "report/grid.h"
#include "report/parts.h"

static const struct {
    const char *key;
    enum dimension dimension;
    const char *counted; /* NULL for the tier's nodes */
    const char *differs;
} asymmetry_kinds[N_ASYMMETRY_KINDS] = {
    [ASYMMETRY_UPLINKS] = { "uplinks", DIM_COUNT, NULL, "number of uplinks" },
    [ASYMMETRY_DOWNLINKS] = { "downlinks", DIM_COUNT, NULL, "number of downlinks" },
    [ASYMMETRY_UPLINK_RATE] = { "uplink_rate_bps", DIM_RATE, "uplinks", "rate" },
    [ASYMMETRY_UPLINK_DELAY] = { "uplink_delay_ns", DIM_TIME, "uplinks", "delay" },
    [ASYMMETRY_CABLES] = { "cables", DIM_COUNT, "bundles of uplinks", "number of cables" },
};

static uint32_t last_tier(const struct survey *survey)
{
    return (uint32_t)cw_min(survey->n_tiers, MAX_SURVEYED_TIERS);
}

static void add_counts(struct grid *grid, struct extent counts)
{
    if (counts.max == 0)
        grid_cell(grid, "-");
    else if (counts.min == counts.max)
        grid_cell(grid, "%s", show_count((uint64_t)counts.max).text);
    else
        grid_cell(grid, "%s to %s", show_count((uint64_t)counts.min).text,
                  show_count((uint64_t)counts.max).text);
}

static void add_ratios(struct grid *grid, const struct tier_survey *tier)
{
    struct extent each = tier->oversubscription;
    if (each.max == 0)
        grid_cell(grid, "-");
    else if (each.min == each.max)
        grid_cell(grid, "%.3g:1", each.max);
    else
        grid_cell(grid, "%.3g:1 (%.3g to %.3g)", tier->rate_down / tier->rate_up, each.min,
                  each.max);
}

void report_tiers(struct page *page, const struct survey *survey)
{
    struct grid grid = { .page = page, .layout = "lrrrrrr" };
    page_heading(page, "Tiers, by distance from the nearest host");
    grid_cells(&grid, "Tier|Nodes|Ports down|Ports up|Links across|Capacity up|Oversubscription");
    for (uint32_t i = 0; i <= last_tier(survey); i++) {
        const struct tier_survey *tier = &survey->tiers[i];
        grid_cell(&grid, "%s", i ? show_count(i).text : "hosts");
        grid_cell(&grid, "%s", show_count(tier->n_nodes).text);
        add_counts(&grid, tier->ports_down);
        add_counts(&grid, tier->ports_up);
        add_counts(&grid, (struct extent){ tier->n_links_across, tier->n_links_across });
        if (tier->rate_up > 0x1p62)
            grid_cell(&grid, "%.3g b/s", tier->rate_up);
        else
            grid_cell(&grid, "%s",
                      tier->rate_up > 0 ? format_rounded((int64_t)tier->rate_up, DIM_RATE).text
                                        : "-");
        add_ratios(&grid, tier);
    }
    grid_print(&grid);
    if (survey->n_tiers > MAX_SURVEYED_TIERS)
        page_text(page, 2, "Higher tiers are neither shown nor searched for asymmetries.");
}

void report_paths(struct page *page, const struct topology *topology,
                  const struct path_census *census)
{
    struct grid grid = { .page = page, .layout = "lrrw" };
    double n_pairs = (double)census->n_sources * (topology->n_hosts - 1);
    if (topology->n_hosts < 2)
        return;
    page_heading(page, "Shortest paths between hosts");
    grid_cells(&grid, "Links|Pairs|Paths of a pair|Example with the fewest");
    for (uint32_t i = 1; i <= MAX_CENSUS_LINKS + 1; i++) {
        uint32_t links = i % (MAX_CENSUS_LINKS + 1);
        const struct path_class *class = &census->classes[links];
        struct short_text src, dst;
        if (!class->n_pairs)
            continue;
        grid_cell(&grid, "%s%s", links ? show_count(links).text : "no path",
                  links == MAX_CENSUS_LINKS ? " or more" : "");
        grid_cell(&grid, "%.3g%%", 100 * (double)class->n_pairs / n_pairs);
        add_counts(&grid, class->paths);
        grid_cell(&grid, "%s to %s", topology_name(topology, class->src, &src),
                  topology_name(topology, class->dst, &dst));
    }
    grid_print(&grid);
    if (census->n_sources < topology->n_hosts)
        page_text(page, 2, "Counted from a sample of %s hosts to all others.",
                  show_count(census->n_sources).text);
}

void report_asymmetries(struct page *page, const struct topology *topology,
                        const struct survey *survey)
{
    page_heading(page, "Asymmetries");
    if (!survey->n_asymmetries)
        page_text(page, 2, "None: each tier is uniform in its ports, cables, rates and delays.");
    struct grid grid = { .page = page, .layout = "lw" };
    for (uint32_t i = 0; i < survey->n_asymmetries; i++) {
        const struct asymmetry *odd = &survey->asymmetries[i];
        const char *counted = asymmetry_kinds[odd->kind].counted;
        enum dimension dimension = asymmetry_kinds[odd->kind].dimension;
        struct short_text node, peer;
        grid_cell(&grid, "%s%s", odd->tier ? "tier " : "hosts",
                  odd->tier ? show_count(odd->tier).text : "");
        grid_cell(&grid, "the commonest %s is %s; %s of %s %s differ%s: %s%s%s has %s",
                  asymmetry_kinds[odd->kind].differs, format_rounded(odd->usual, dimension).text,
                  show_count(odd->n_odd).text, show_count(odd->n_all).text,
                  counted     ? counted
                  : odd->tier ? "switches"
                              : "hosts",
                  odd->n_odd == 1 ? "s" : "", topology_name(topology, odd->node, &node),
                  counted ? "-" : "", counted ? topology_name(topology, odd->peer, &peer) : "",
                  format_rounded(odd->value, dimension).text);
    }
    if (survey->n_asymmetries)
        grid_print(&grid);
}

static json_t *json_of_counts(struct extent counts)
{
    return json_pack("{sI sI}", "min", (json_int_t)counts.min, "max", (json_int_t)counts.max);
}

json_t *json_of_tiers(const struct survey *survey)
{
    json_t *tiers = json_array();
    for (uint32_t i = 0; i <= last_tier(survey); i++) {
        const struct tier_survey *tier = &survey->tiers[i];
        struct extent each = tier->oversubscription;
        json_t *ratios = each.max == 0
                             ? json_null()
                             : json_pack("{sf sf sf}", "all", tier->rate_down / tier->rate_up,
                                         "min", each.min, "max", each.max);
        /* clang-format off */
        tiers = json_with_item(tiers, json_pack("{si so so si sf so}",
            "nodes", (int)tier->n_nodes,
            "ports_down", json_of_counts(tier->ports_down),
            "ports_up", json_of_counts(tier->ports_up),
            "links_across", (int)tier->n_links_across,
            "capacity_up_bps", tier->rate_up,
            "oversubscription", ratios));
        /* clang-format on */
    }
    return tiers;
}

json_t *json_of_paths(const struct topology *topology, const struct path_census *census)
{
    json_t *classes = json_array();
    for (int links = 0; links <= MAX_CENSUS_LINKS; links++) {
        const struct path_class *class = &census->classes[links];
        if (!class->n_pairs)
            continue;
        /* clang-format off */
        classes = json_with_item(classes, json_pack("{si sI so s[oo]}",
            "links", links,
            "pairs", (json_int_t)class->n_pairs,
            "paths", json_of_counts(class->paths),
            "example", json_of_node_name(topology, class->src), json_of_node_name(topology, class->dst)));
        /* clang-format on */
    }
    return classes;
}

static json_t *json_of_value(const struct asymmetry *odd, int64_t value)
{
    return odd->kind == ASYMMETRY_UPLINK_DELAY ? json_real((double)value / CW_NS)
                                               : json_integer(value);
}

json_t *json_of_asymmetries(const struct topology *topology, const struct survey *survey)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < survey->n_asymmetries; i++) {
        const struct asymmetry *odd = &survey->asymmetries[i];
        json_t *example = json_pack("[o]", json_of_node_name(topology, odd->node));
        if (odd->peer != NO_NODE)
            example = json_with_item(example, json_of_node_name(topology, odd->peer));
        /* clang-format off */
        list = json_with_item(list, json_pack("{si ss so si si so so}",
            "tier", (int)odd->tier,
            "kind", asymmetry_kinds[odd->kind].key,
            "usual", json_of_value(odd, odd->usual),
            "differing", (int)odd->n_odd,
            "of", (int)odd->n_all,
            "example", example,
            "example_value", json_of_value(odd, odd->value)));
        /* clang-format on */
    }
    return list;
}
