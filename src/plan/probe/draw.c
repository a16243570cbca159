#include "plan/probe/draw.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "fabric/hash_ports.h"

#define PAIRS_TO_TRY 64
#define PAIRS_TO_TRY_WITHOUT_PORTS 4096 /* where only the addresses are hashed */
#define GUIDED_PAIRS 4 /* later ones vary more: what is worth most may lead nowhere */
#define RANDOM_PORTS 16
#define LATE_RANDOM_PORTS 2 /* where so many have failed, other hosts are the better hope */
#define NO_PORT UINT32_MAX

/* It crosses the edge downwards, and grows from there: first to `dst`, then back to `src`. */
struct walk {
    uint32_t ports[2 * MAX_PATH_LINKS];
    uint32_t first, end;
    uint32_t src, dst;
    bool is_reversed; /* the probe will go from `dst` to `src` */
    bool is_guided, is_rising;
};

static bool is_usable(const struct probe_drawer *drawer, uint32_t host)
{
    int64_t most = drawer->config->max_per_host;
    return !drawer->fabric->excluded[host] && (!most || drawer->loads[host] < most);
}

static uint32_t distance_to(const struct routes *routes, uint32_t node, uint32_t host)
{
    return routes->distance[routes_entry(routes, node, routes->targets[host].set)];
}

static uint32_t random_host(struct probe_drawer *drawer)
{
    const struct topology *topology = drawer->fabric->topology;
    return topology->hosts[cw_random_below(&drawer->random, topology->n_hosts)];
}

/* 0 if the walk may not go there. */
static uint32_t rank_of_step(const struct probe_drawer *drawer, const struct walk *walk,
                             uint32_t node, uint32_t peer)
{
    uint32_t own = drawer->fabric->tiers.of_node[node], next = drawer->fabric->tiers.of_node[peer];
    if (!next && !is_usable(drawer, peer))
        return 0;
    if (walk->dst == NO_NODE)
        return next < own;
    if (!next && !may_pair(drawer->fabric, drawer->config, peer, walk->dst))
        return 0;
    if (next == own)
        return 2;
    return (next > own) == walk->is_rising ? 3 : 1;
}

/* A port of the switch: down to any host while `dst` is open, and after that away from `dst`. */
static uint32_t choose_step(struct probe_drawer *drawer, const struct walk *walk, uint32_t node)
{
    const struct probe_fabric *fabric = drawer->fabric;
    const struct topology *topology = fabric->topology;
    uint32_t keys[MAX_PORTS], first = topology->nodes[node].first_port;
    uint32_t n_ports = topology->nodes[node].n_ports;
    bool goes_back = walk->dst != NO_NODE;
    for (uint32_t i = 0; i < n_ports; i++) {
        keys[i] = rank_of_step(drawer, walk, node, topology->ports[first + i].peer) << 24;
        if (!keys[i])
            continue;
        uint32_t edge = edge_of_port(fabric, first + i);
        edge ^= fabric->mode == PROBE_DIRECTED && goes_back != walk->is_reversed;
        if (walk->is_guided)
            keys[i] |= (uint32_t)drawer->worth(drawer->context, edge) << 16;
        keys[i] |= (uint16_t)cw_random_bits(&drawer->random);
    }
    /* Distances miss the cache, so only those of the winners are looked up. */
    for (;;) {
        uint32_t best = 0, best_key = 0;
        for (uint32_t i = 0; i < n_ports; i++)
            if (keys[i] > best_key)
                best_key = keys[best = i];
        if (!best_key)
            return NO_PORT;
        uint32_t peer = topology->ports[first + best].peer;
        if (!goes_back || !topology->nodes[peer].is_switch ||
            distance_to(fabric->routes, peer, walk->dst) >
                distance_to(fabric->routes, node, walk->dst))
            return first + best;
        keys[best] = 0;
    }
}

/* To one of the nearest hosts, or to `far` if that is one. */
static bool walk_on(struct probe_drawer *drawer, struct walk *walk, uint32_t far)
{
    const struct topology *topology = drawer->fabric->topology;
    uint32_t node = topology->ports[walk->ports[walk->first]].peer;
    while (topology->nodes[node].is_switch) {
        uint32_t port = NO_PORT;
        if (far == NO_NODE) {
            port = choose_step(drawer, walk, node);
        } else {
            struct cw_next_hops hops = hash_next_hops(drawer->fabric->routes, node, far, NULL);
            if (hops.count)
                port = topology->nodes[node].first_port +
                       hops.ports[cw_random_below(&drawer->random, hops.count)];
        }
        if (port == NO_PORT || walk->end - walk->first == MAX_PATH_LINKS)
            return false;
        walk->ports[walk->end++] = port;
        node = topology->ports[port].peer;
    }
    walk->dst = node;
    return is_usable(drawer, node);
}

static bool walk_back(struct probe_drawer *drawer, struct walk *walk)
{
    const struct probe_fabric *fabric = drawer->fabric;
    const struct topology *topology = fabric->topology;
    uint32_t node = topology_owner(topology, walk->ports[walk->first]);
    uint32_t next = topology->ports[walk->ports[walk->first]].peer;
    if (topology->nodes[next].is_switch && distance_to(fabric->routes, node, walk->dst) <=
                                               distance_to(fabric->routes, next, walk->dst))
        return false;
    while (topology->nodes[node].is_switch) {
        uint32_t port = choose_step(drawer, walk, node);
        if (port == NO_PORT || walk->end - walk->first == MAX_PATH_LINKS)
            return false;
        walk->ports[--walk->first] = topology_opposite(topology, port);
        next = topology->ports[port].peer;
        walk->is_rising &= fabric->tiers.of_node[next] >= fabric->tiers.of_node[node];
        node = next;
    }
    walk->src = node;
    return is_usable(drawer, node) && may_pair(fabric, drawer->config, node, walk->dst);
}

static bool draw_path(struct probe_drawer *drawer, uint32_t edge, bool is_short, uint32_t attempt,
                      struct five_tuple *tuple, struct fabric_path *path)
{
    const struct probe_fabric *fabric = drawer->fabric;
    const struct topology *topology = fabric->topology;
    uint32_t port = fabric->port_of_edge[edge], far = NO_NODE;
    uint32_t from = topology_owner(topology, port), to = topology->ports[port].peer;
    uint32_t from_height = fabric->tiers.of_node[from], to_height = fabric->tiers.of_node[to];
    uint64_t coins = cw_random_bits(&drawer->random);
    if (attempt >= GUIDED_PAIRS && attempt % 4 == 0 && from_height && to_height) {
        far = random_host(drawer);
        from_height = distance_to(fabric->routes, from, far);
        to_height = distance_to(fabric->routes, to, far);
    }
    bool flips = from_height == to_height ? coins & 1 : from_height < to_height;
    struct walk walk = {
        .first = MAX_PATH_LINKS,
        .end = MAX_PATH_LINKS + 1,
        .dst = NO_NODE,
        .is_reversed = fabric->mode == PROBE_DIRECTED ? flips : coins & 2,
        .is_guided = attempt < GUIDED_PAIRS || !(coins & 12),
        .is_rising = attempt < GUIDED_PAIRS ? !is_short : coins & 16,
    };
    walk.ports[walk.first] = flips ? topology_opposite(topology, port) : port;
    if (!walk_on(drawer, &walk, far) || !walk_back(drawer, &walk))
        return false;
    path->n_links = walk.end - walk.first;
    for (uint32_t i = 0; i < path->n_links; i++)
        path->ports[i] = walk.is_reversed
                             ? topology_opposite(topology, walk.ports[walk.end - 1 - i])
                             : walk.ports[walk.first + i];
    *tuple = (struct five_tuple){ .src = walk.is_reversed ? walk.dst : walk.src,
                                  .dst = walk.is_reversed ? walk.src : walk.dst,
                                  .dport = (uint16_t)drawer->config->dport };
    return true;
}

uint32_t choices_along(const struct routes *routes, const struct fabric_path *path, uint32_t dst)
{
    uint16_t scratch[MAX_PORTS];
    int64_t product = 1;
    for (uint32_t i = 0; i < path->n_links; i++) {
        uint32_t node = topology_owner(routes->topology, path->ports[i]);
        product = cw_min(product * hash_next_hops(routes, node, dst, scratch).count, N_SPORTS);
    }
    return (uint32_t)product;
}

/* 0 if none is found. A scan ends where a random hash would have found one 98% of the time. */
static uint16_t find_port(struct probe_drawer *drawer, struct five_tuple tuple,
                          const struct fabric_path *path)
{
    const struct probe_fabric *fabric = drawer->fabric;
    if (drawer->may_solve) {
        struct port_solution solution = port_for_path(fabric->routes, fabric->hashing, tuple, path);
        drawer->may_solve = solution.is_solved;
        return solution.port;
    }
    uint32_t count =
        (uint32_t)cw_min(4 * (int64_t)choices_along(fabric->routes, path, tuple.dst), N_SPORTS);
    uint32_t first = FIRST_SPORT + cw_random_below(&drawer->random, N_SPORTS - count + 1);
    return count ? scan_for_path(fabric->routes, fabric->hashing, tuple, path, first,
                                 first + count - 1)
                 : 0;
}

static bool serves(const struct probe_drawer *drawer, struct five_tuple tuple, uint32_t edge,
                   struct traced_probe *traced)
{
    return tuple.sport && probe_trace(drawer->fabric, tuple, traced) &&
           traced->certainty != HASH_UNKNOWN && row_crosses(traced_row(traced), edge) &&
           intern_find(&drawer->taken, &tuple, sizeof tuple) == NOT_INTERNED;
}

bool drawer_draw(struct probe_drawer *drawer, uint32_t edge, bool is_short,
                 struct traced_probe *traced)
{
    uint32_t n_pairs = drawer->ports_matter ? PAIRS_TO_TRY : PAIRS_TO_TRY_WITHOUT_PORTS;
    if (edge_is_excluded(drawer->fabric, edge) || edge_tier(drawer->fabric, edge) == NO_TIER)
        return false;
    for (uint32_t attempt = 0, n_walks = 0; attempt < n_pairs; attempt++) {
        struct five_tuple tuple;
        struct fabric_path path;
        if (attempt == PAIRS_TO_TRY && !n_walks)
            break;
        if (!draw_path(drawer, edge, is_short, attempt, &tuple, &path))
            continue;
        n_walks++;
        tuple.sport = drawer->ports_matter ? find_port(drawer, tuple, &path)
                                           : cw_random_port(&drawer->random);
        if (serves(drawer, tuple, edge, traced))
            return true;
        uint32_t n_ports = n_walks <= GUIDED_PAIRS ? RANDOM_PORTS : LATE_RANDOM_PORTS;
        for (uint32_t i = 0; drawer->ports_matter && i < n_ports; i++) {
            tuple.sport = cw_random_port(&drawer->random);
            if (serves(drawer, tuple, edge, traced))
                return true;
        }
    }
    return false;
}

/* False if pairs have a choice of paths, and yet the source port never changes it. */
static bool ports_matter(struct probe_drawer *drawer)
{
    const struct probe_fabric *fabric = drawer->fabric;
    bool has_choice = false;
    for (uint32_t i = 0; i < 256 && fabric->topology->n_hosts; i++) {
        struct five_tuple tuple = { .dport = (uint16_t)drawer->config->dport };
        struct fabric_path paths[2];
        tuple.src = random_host(drawer);
        tuple.dst = random_host(drawer);
        for (int j = 0; j < 2; j++) {
            tuple.sport = cw_random_port(&drawer->random);
            hash_trace(fabric->routes, fabric->hashing, tuple, &paths[j]);
        }
        for (uint32_t hop = 0; hop < paths[0].n_links; hop++) {
            if (paths[0].ports[hop] != paths[1].ports[hop])
                return true;
            has_choice |= paths[0].certainties[hop] != HASH_FORCED;
        }
    }
    return !has_choice;
}

static bool note_taken(struct probe_drawer *drawer, struct five_tuple tuple, struct cw_error *err)
{
    drawer->loads[tuple.src]++;
    drawer->loads[tuple.dst]++;
    return intern_add(&drawer->taken, &tuple, sizeof tuple) != NOT_INTERNED || fail_no_memory(err);
}

bool drawer_init(struct probe_drawer *drawer, const struct probe_fabric *fabric,
                 const struct probe_config *config, const struct probe_set *set,
                 struct cw_error *err)
{
    *drawer = (struct probe_drawer){
        .fabric = fabric,
        .config = config,
        .random = { cw_mix64(fabric->hashing.seed) + set->next_id },
        .loads = array_aligned(fabric->topology->n_nodes, sizeof *drawer->loads),
        .may_solve = fabric->hashing.model,
    };
    if (!drawer->loads)
        return fail_no_memory(err);
    drawer->ports_matter = ports_matter(drawer);
    for (uint32_t i = 0; i < set->count; i++)
        if (!note_taken(drawer, set->probes[i].tuple, err))
            return false;
    return true;
}

bool drawer_take(struct probe_drawer *drawer, struct probe_set *set,
                 const struct traced_probe *traced, struct cw_error *err)
{
    return probe_set_add(set, traced, set->next_id, err) && note_taken(drawer, traced->tuple, err);
}

void drawer_free(struct probe_drawer *drawer)
{
    free(drawer->loads);
    intern_free(&drawer->taken);
}
