/* One connection's cheapest path among the others, and a port that the hash sends along it. */
#include "fabric/hash_ports.h"
#include "plan/steer/search.h"

#define TOLERATED_FAILURES 256
#define SAMPLED_PORTS 128
#define ODD_STRIDE 10125 /* neighbouring ports often take the same path */
#define STEPS_OF_TRACE 24

/* Whatever the hash. Ties fall at random. Returns its cost. */
static double cheapest_path(struct search *search, uint32_t connection, uint32_t banned,
                            struct fabric_path *path)
{
    struct planner *planner = search->planner;
    struct path_graph *graph = &planner->graph;
    const struct steered *ends = &planner->connections[connection];
    double bytes = weight_of(search, connection);
    path_graph_build(graph, ends->src, ends->dst);
    search->steps_left -= graph->n_links;
    if (graph->n_links == graph->n_hops)
        search->freedoms[connection] = NO_CHOICE;
    for (uint32_t i = 0; i < graph->n_links; i++)
        graph->values[graph->links[i].to] = INFINITY;
    graph->values[ends->src] = 0;
    for (uint32_t hop = 0; hop < graph->n_hops; hop++) {
        uint32_t first = graph->first_of_hop[hop], end = graph->first_of_hop[hop + 1];
        uint32_t at = first + cw_random_below(&planner->random, end - first);
        for (uint32_t i = first; i < end; i++, at = at + 1 < end ? at + 1 : first) {
            const struct graph_link *link = &graph->links[at];
            double cost = graph->values[link->from] + added_cost(&search->links[link->port], bytes);
            if (link->port != banned && cost < graph->values[link->to]) {
                graph->values[link->to] = cost;
                graph->reached_by[link->to] = at;
            }
        }
    }
    double cost = graph->values[ends->dst];
    path->n_links = graph->n_hops;
    for (uint32_t hop = graph->n_hops, node = ends->dst; cost < INFINITY && hop-- > 0;) {
        path->ports[hop] = graph->links[graph->reached_by[node]].port;
        node = graph->links[graph->reached_by[node]].from;
    }
    return cost;
}

/* A scan that fails tries every port, so scans stop once many have. */
static bool scans_pay(const struct search *search)
{
    return search->n_failed_scans <= TOLERATED_FAILURES + search->n_scans / 16;
}

bool search_port(struct search *search, uint32_t connection, struct route *route)
{
    const struct planner *planner = search->planner;
    if (!scans_pay(search))
        return false;
    struct port_solution solution =
        port_for_path(planner->routes, planner->hashing,
                      steered_tuple(&planner->connections[connection]), &route->path);
    uint32_t tries = solution.port ? solution.port % N_SPORTS : N_SPORTS;
    search->steps_left -= 2.0 * (solution.is_solved ? 10 * SPORT_BITS : tries);
    search->n_scans += !solution.is_solved;
    search->n_failed_scans += !solution.is_solved && !solution.port;
    route->sport = solution.port;
    if (!solution.port)
        search->freedoms[connection] = SOME_PATHS;
    return solution.port;
}

/* Ports whose path is unknown are passed over. None can cost less than `least`. */
static double sample_ports(struct search *search, uint32_t connection, uint32_t banned,
                           double least, struct route *best)
{
    struct planner *planner = search->planner;
    struct five_tuple tuple = steered_tuple(&planner->connections[connection]);
    uint32_t bits = cw_random_below(&planner->random, N_SPORTS), n_known = 0;
    double best_cost = INFINITY;
    for (uint32_t i = 0; i < N_SPORTS && n_known < SAMPLED_PORTS; i++, bits += ODD_STRIDE) {
        struct fabric_path path;
        tuple.sport = (uint16_t)(FIRST_SPORT | bits);
        search->steps_left -= STEPS_OF_TRACE;
        if (hash_trace(planner->routes, planner->hashing, tuple, &path) == HASH_UNKNOWN)
            continue;
        n_known++;
        double cost = cost_of_path(search, &path, weight_of(search, connection), banned);
        if (cost < best_cost) {
            best_cost = cost;
            *best = (struct route){ tuple.sport, path };
        }
        if (cost <= least * (1 + ROUNDING))
            break;
    }
    return best_cost;
}

bool search_route(struct search *search, uint32_t connection, uint32_t banned, double limit,
                  struct route *route)
{
    if (!scans_pay(search))
        return sample_ports(search, connection, banned, 0, route) < limit;
    double least = cheapest_path(search, connection, banned, &route->path);
    if (least >= limit)
        return false;
    return (search->freedoms[connection] != SOME_PATHS && search_port(search, connection, route)) ||
           sample_ports(search, connection, banned, least, route) < limit;
}
