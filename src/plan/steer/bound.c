/*
 * A lower bound on the busiest link's load.
 *
 * The links that a connection may take at one hop are a cut: it must cross one of them. Connections
 * with the same cut share its capacity, and none of them can be split.
 */
#include <math.h>
#include <stdlib.h>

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

bool planner_bound(struct planner *planner)
{
    struct map cuts = { 0 };
    bool ok = true;
    for (uint32_t i = 0; ok && i < planner->count; i++) {
        const struct steered *connection = &planner->connections[planner->order[i]];
        path_graph_build(&planner->graph, connection->src, connection->dst);
        for (uint32_t hop = 0; hop < planner->graph.n_hops; hop++) {
            struct cut *cut = find_cut(&cuts, &planner->graph, hop);
            if (!(ok = cut))
                break;
            double least = add_to_cut(cut, connection->bytes);
            planner->bounds[ALL_LINKS] = fmax(planner->bounds[ALL_LINKS], least);
            if (cut->between_switches)
                planner->bounds[SWITCH_LINKS] = fmax(planner->bounds[SWITCH_LINKS], least);
        }
    }
    map_free(&cuts, free);
    return ok;
}
