#include "plan/steer/path_graph.h"

#include <stdlib.h>

#include "base/array.h"

bool path_graph_init(struct path_graph *graph, const struct routes *routes)
{
    const struct topology *topology = routes->topology;
    *graph = (struct path_graph){
        .routes = routes,
        .links = array_aligned(topology->n_links, sizeof *graph->links),
        .values = array_aligned(topology->n_nodes, sizeof *graph->values),
        .reached_by = array_aligned(topology->n_nodes, sizeof *graph->reached_by),
        .queue = array_aligned(topology->n_nodes, sizeof *graph->queue),
        .queued = array_aligned(topology->n_nodes, sizeof *graph->queued),
    };
    return graph->links && graph->values && graph->reached_by && graph->queue && graph->queued;
}

void path_graph_free(struct path_graph *graph)
{
    free(graph->links);
    free(graph->values);
    free(graph->reached_by);
    free(graph->queue);
    free(graph->queued);
}

bool path_graph_check(const struct routes *routes, uint32_t src, uint32_t dst, struct cw_error *err)
{
    struct short_text from, to;
    return routes_check_pair(routes, src, dst, err) &&
           (routes_distance(routes, src, dst) <= MAX_PATH_LINKS ||
            cw_fail(err, "the path from %.60s to %.60s has more than the limit of %d links",
                    topology_name(routes->topology, src, &from),
                    topology_name(routes->topology, dst, &to), MAX_PATH_LINKS));
}

void path_graph_build(struct path_graph *graph, uint32_t src, uint32_t dst)
{
    const struct topology *topology = graph->routes->topology;
    uint16_t scratch[MAX_PORTS];
    uint32_t n_links = 0, n_queued = 1, next = 0;
    graph->queue[0] = src;
    for (graph->n_hops = 0; graph->queue[next] != dst; graph->n_hops++) {
        graph->first_of_hop[graph->n_hops] = n_links;
        for (uint32_t end = n_queued; next < end; next++) {
            uint32_t node = graph->queue[next], first = topology->nodes[node].first_port;
            struct cw_next_hops hops = hash_next_hops(graph->routes, node, dst, scratch);
            for (uint32_t i = 0; i < hops.count; i++) {
                uint32_t port = first + hops.ports[i], peer = topology->ports[port].peer;
                graph->links[n_links++] = (struct graph_link){ port, node, peer };
                if (!graph->queued[peer])
                    graph->queue[n_queued++] = peer;
                graph->queued[peer] = true;
            }
        }
    }
    graph->n_links = graph->first_of_hop[graph->n_hops] = n_links;
    while (n_queued)
        graph->queued[graph->queue[--n_queued]] = false;
}

double path_graph_count(struct path_graph *graph)
{
    const struct graph_link *links = graph->links;
    for (uint32_t i = 0; i < graph->n_links; i++)
        graph->values[links[i].to] = 0;
    graph->values[links[0].from] = 1;
    for (uint32_t i = 0; i < graph->n_links; i++)
        graph->values[links[i].to] += graph->values[links[i].from];
    return graph->values[links[graph->n_links - 1].to];
}

uint32_t tier_of_node(const struct routes *routes, uint32_t node)
{
    if (!routes->topology->nodes[node].is_switch)
        return 0;
    uint16_t least = NO_DISTANCE;
    const uint16_t *distances = routes->distance + routes_entry(routes, node, 0);
    for (uint32_t set = EMPTY_SET + 1; set < routes->n_sets; set++)
        least = distances[set] < least ? distances[set] : least;
    return least + 1U;
}
