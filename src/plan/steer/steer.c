#include "plan/steer/steer.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "plan/steer/planner.h"

#define UNSTEERED_DRAWS 8

struct link_use {
    double bytes;
    uint32_t n_connections;
};

static uint64_t scramble(uint32_t number)
{
    struct cw_random random = { number };
    return cw_random_bits(&random);
}

static int compare_sizes(const void *left, const void *right, void *connections)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct steered *all = connections;
    if (all[a].bytes != all[b].bytes)
        return all[a].bytes > all[b].bytes ? -1 : 1;
    return scramble(a) < scramble(b) ? -1 : a != b;
}

static bool prepare(struct planner *planner, struct cw_error *err)
{
    planner->order = array_aligned(planner->count, sizeof *planner->order);
    planner->first_hop = array_aligned((size_t)planner->count + 1, sizeof *planner->first_hop);
    if (!path_graph_init(&planner->graph, planner->routes) || !planner->order ||
        !planner->first_hop)
        return fail_no_memory(err);
    for (uint32_t c = 0; c < planner->count; c++) {
        const struct steered *connection = &planner->connections[c];
        if (!path_graph_check(planner->routes, connection->src, connection->dst, err))
            return false;
        planner->order[c] = c;
        planner->first_hop[c + 1] =
            planner->first_hop[c] +
            routes_distance(planner->routes, connection->src, connection->dst);
    }
    qsort_r(planner->order, planner->count, sizeof *planner->order, compare_sizes,
            planner->connections);
    planner->paths = array_aligned(planner->first_hop[planner->count], sizeof *planner->paths);
    return planner->paths || fail_no_memory(err);
}

/* From the ports alone, by the hash that the simulator uses. A port of 0 is drawn at random. */
static struct steer_outcome measure(struct planner *planner, struct link_use *uses)
{
    const struct topology *topology = planner->routes->topology;
    struct steer_outcome outcome = { 0 };
    memset(uses, 0, 2 * (size_t)topology->n_links * sizeof *uses);
    for (uint32_t c = 0; c < planner->count; c++) {
        struct five_tuple tuple = steered_tuple(&planner->connections[c]);
        struct fabric_path path;
        if (!tuple.sport)
            tuple.sport = cw_random_port(&planner->random);
        outcome.by_certainty[hash_trace(planner->routes, planner->hashing, tuple, &path)]++;
        for (uint32_t i = 0; i < path.n_links; i++) {
            struct link_use *use = &uses[path.ports[i]];
            use->bytes += planner->connections[c].bytes;
            use->n_connections++;
            double load = use->bytes / bytes_per_second(topology, path.ports[i]);
            enum link_scope last = i && i + 1 < path.n_links ? SWITCH_LINKS : ALL_LINKS;
            for (struct busiest_link *b = outcome.busiest; b <= outcome.busiest + last; b++) {
                if (load > b->load || !b->most_connections) {
                    b->load = load;
                    b->port = path.ports[i];
                }
                b->most_connections = (uint32_t)cw_max(b->most_connections, use->n_connections);
            }
        }
    }
    return outcome;
}

static bool plan(struct planner *planner, struct link_use *uses, struct steer_outcome *outcome)
{
    double unsteered[N_LINK_SCOPES] = { 0 };
    for (int draw = 0; draw < UNSTEERED_DRAWS; draw++) {
        *outcome = measure(planner, uses);
        for (int scope = 0; scope < N_LINK_SCOPES; scope++)
            unsteered[scope] += outcome->busiest[scope].load / UNSTEERED_DRAWS;
    }
    if (!planner_bound(planner) || !planner_colour(planner) || !planner_search(planner))
        return false;
    *outcome = measure(planner, uses);
    for (int scope = 0; scope < N_LINK_SCOPES; scope++) {
        outcome->busiest[scope].unsteered = unsteered[scope];
        outcome->busiest[scope].bound = planner->bounds[scope];
    }
    return true;
}

bool steer(const struct routes *routes, struct hashing hashing, struct steered_list *connections,
           struct steer_outcome *outcome, struct cw_error *err)
{
    if (connections->count > MAX_STEERED)
        return cw_fail(err, "there are more connections than the limit of 4,194,304; steer fewer");
    struct planner planner = { .routes = routes,
                               .hashing = hashing,
                               .connections = connections->items,
                               .count = (uint32_t)connections->count };
    struct link_use *uses = array_aligned(2 * (size_t)routes->topology->n_links, sizeof *uses);
    bool ok =
        prepare(&planner, err) && ((uses && plan(&planner, uses, outcome)) || fail_no_memory(err));
    free(uses);
    free(planner.order);
    free(planner.first_hop);
    free(planner.paths);
    path_graph_free(&planner.graph);
    return ok;
}

enum hash_certainty steer_certainty(const struct steer_outcome *outcome)
{
    enum hash_certainty least = HASH_UNKNOWN;
    while (least > HASH_FORCED && !outcome->by_certainty[least])
        least--;
    return least;
}
