/*
 * A lower bound on the busiest link's load.
 *
 * The links that a connection may take at one hop are a cut: it must cross one of them. Connections
 * with the same cut share its capacity, and none of them can be split.
 */
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/map.h"
#include "plan/steer/planner.h"

struct cut {
    double rate, fastest; /* of its links, in bytes per second */
    double bytes;
    uint32_t n_links, n_connections;
    bool between_switches;
};

/* A set of links is known by two sums of random words. */
static struct cut *find_cut(struct map *cuts, const struct path_graph *graph, uint32_t hop)
{
    uint32_t first = graph->first_of_hop[hop], end = graph->first_of_hop[hop + 1];
    uint64_t sums[2] = { 0 };
    for (uint32_t i = first; i < end; i++) {
        struct cw_random of_link = { graph->links[i].port };
        sums[0] += cw_random_bits(&of_link);
        sums[1] += cw_random_bits(&of_link);
    }
    struct cut *cut = map_find(cuts, sums[0], sums[1]);
    if (cut)
        return cut;
    cut = malloc(sizeof *cut);
    if (!cut || !map_add(cuts, sums[0], sums[1], cut)) {
        free(cut);
        return NULL;
    }
    *cut =
        (struct cut){ .n_links = end - first, .between_switches = hop && hop + 1 < graph->n_hops };
    for (uint32_t i = first; i < end; i++) {
        double rate = bytes_per_second(graph->routes->topology, graph->links[i].port);
        cut->rate += rate;
        cut->fastest = fmax(cut->fastest, rate);
    }
    return cut;
}

/* Connections come largest first, so each call bounds those that are at least this large. */
static double add_to_cut(struct cut *cut, double bytes)
{
    uint32_t on_fullest = cut->n_connections++ / cut->n_links + 1;
    cut->bytes += bytes;
    return fmax(cut->bytes / cut->rate, on_fullest * bytes / cut->fastest);
}

static int compare_ends(const void *left, const void *right, void *connections)
{
    const struct steered *a = (const struct steered *)connections + *(const uint32_t *)left;
    const struct steered *b = (const struct steered *)connections + *(const uint32_t *)right;
    return a->dst < b->dst ? -1 : a->dst > b->dst;
}

/* By destination, which keeps the routes towards it in cache. */
static bool find_cuts(struct planner *planner, struct map *cuts, struct cut **of_hops)
{
    uint32_t *order = array_aligned(planner->count, sizeof *order);
    bool ok = order;
    if (ok)
        qsort_r(memcpy(order, planner->order, planner->count * sizeof *order), planner->count,
                sizeof *order, compare_ends, planner->connections);
    for (uint32_t i = 0; ok && i < planner->count; i++) {
        const struct steered *connection = &planner->connections[order[i]];
        path_graph_build(&planner->graph, connection->src, connection->dst);
        for (uint32_t hop = 0; ok && hop < planner->graph.n_hops; hop++) {
            struct cut *cut = find_cut(cuts, &planner->graph, hop);
            of_hops[planner->first_hop[order[i]] + hop] = cut;
            ok = cut;
        }
    }
    free(order);
    return ok;
}

bool planner_bound(struct planner *planner)
{
    struct map cuts = { 0 };
    struct cut **of_hops = array_aligned(planner->first_hop[planner->count], sizeof *of_hops);
    bool ok = of_hops && find_cuts(planner, &cuts, of_hops);
    for (uint32_t i = 0; ok && i < planner->count; i++) {
        uint32_t c = planner->order[i];
        for (uint32_t hop = planner->first_hop[c]; hop < planner->first_hop[c + 1]; hop++) {
            double least = add_to_cut(of_hops[hop], planner->connections[c].bytes);
            planner->bounds[ALL_LINKS] = fmax(planner->bounds[ALL_LINKS], least);
            if (of_hops[hop]->between_switches)
                planner->bounds[SWITCH_LINKS] = fmax(planner->bounds[SWITCH_LINKS], least);
        }
    }
    free(of_hops);
    map_free(&cuts, free);
    return ok;
}
