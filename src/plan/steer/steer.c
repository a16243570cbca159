#include "plan/steer/steer.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/intern.h"
#include "plan/steer/planner.h"

#define UNSTEERED_DRAWS 8
#define PRICE_OF_BUNDLES 1.005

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
    return (planner->paths && planner_bound(planner)) || fail_no_memory(err);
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

static bool choose_ports(struct planner *planner, struct cw_error *err)
{
    return (planner_colour(planner) && planner_search(planner) &&
            planner_spread_replies(planner)) ||
           fail_no_memory(err);
}

static void release(struct planner *planner)
{
    free(planner->order);
    free(planner->first_hop);
    free(planner->paths);
    path_graph_free(&planner->graph);
}

/* ---- Bundles: the connections of one host pair, on one port ---- */

struct bundles {
    struct planner planner;
    uint32_t *of_connection;
};

static bool make_bundles(const struct planner *planner, struct bundles *bundles)
{
    struct steered *items = array_aligned(planner->count, sizeof *items);
    struct intern_pool pairs = { 0 };
    *bundles = (struct bundles){
        { .routes = planner->routes, .hashing = planner->hashing, .connections = items },
        array_aligned(planner->count, sizeof *bundles->of_connection),
    };
    bool ok = items && bundles->of_connection;
    for (uint32_t c = 0; ok && c < planner->count; c++) {
        const struct steered *own = &planner->connections[c];
        const uint32_t name[] = { own->src, own->dst, own->dport, own->pinned ? c + 1 : 0 };
        uint32_t number = bundles->of_connection[c] = intern_add(&pairs, name, sizeof name);
        ok = number != NOT_INTERNED;
        if (number == bundles->planner.count)
            items[bundles->planner.count++] = *own;
        else if (ok)
            items[number].bytes += own->bytes;
    }
    intern_free(&pairs);
    return ok;
}

static void use_bundles(struct planner *planner, const struct bundles *bundles)
{
    for (uint32_t c = 0; c < planner->count; c++)
        planner->connections[c].sport =
            bundles->planner.connections[bundles->of_connection[c]].sport;
}

static bool is_as_good(const struct steer_outcome *outcome, double of_all, double between_switches)
{
    return outcome->busiest[ALL_LINKS].load <= of_all * PRICE_OF_BUNDLES &&
           outcome->busiest[SWITCH_LINKS].load <= between_switches * PRICE_OF_BUNDLES;
}

/*
 * A NIC sends one burst at a time, but two NICs may burst into a shared link at once, however well
 * their bytes add up. So a host pair's connections stay together, unless parting them is better.
 */
static bool plan(struct planner *planner, const struct bundles *bundles, struct link_use *uses,
                 struct cw_error *err)
{
    if (bundles->planner.count == planner->count)
        return choose_ports(planner, err);
    struct planner together = bundles->planner;
    bool ok = prepare(&together, err) && choose_ports(&together, err);
    struct steer_outcome bundled = ok ? measure(&together, uses) : (struct steer_outcome){ 0 };
    release(&together);
    if (!ok)
        return false;
    if (!is_as_good(&bundled, planner->bounds[ALL_LINKS], planner->bounds[SWITCH_LINKS])) {
        if (!choose_ports(planner, err))
            return false;
        struct steer_outcome apart = measure(planner, uses);
        if (!is_as_good(&bundled, apart.busiest[ALL_LINKS].load, apart.busiest[SWITCH_LINKS].load))
            return true;
    }
    use_bundles(planner, bundles);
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
    struct bundles bundles;
    struct link_use *uses = array_aligned(2 * (size_t)routes->topology->n_links, sizeof *uses);
    double unsteered[N_LINK_SCOPES] = { 0 };
    bool ok = make_bundles(&planner, &bundles) && uses;
    if (!ok)
        fail_no_memory(err);
    ok = ok && prepare(&planner, err);
    for (int draw = 0; ok && draw < UNSTEERED_DRAWS; draw++) {
        *outcome = measure(&planner, uses);
        for (int scope = 0; scope < N_LINK_SCOPES; scope++)
            unsteered[scope] += outcome->busiest[scope].load / UNSTEERED_DRAWS;
    }
    ok = ok && plan(&planner, &bundles, uses, err);
    if (ok)
        *outcome = measure(&planner, uses);
    for (int scope = 0; scope < N_LINK_SCOPES; scope++) {
        outcome->busiest[scope].unsteered = unsteered[scope];
        outcome->busiest[scope].bound = planner.bounds[scope];
    }
    free(uses);
    free(bundles.planner.connections);
    free(bundles.of_connection);
    release(&planner);
    return ok;
}

enum hash_certainty steer_certainty(const struct steer_outcome *outcome)
{
    enum hash_certainty least = HASH_UNKNOWN;
    while (least > HASH_FORCED && !outcome->by_certainty[least])
        least--;
    return least;
}
