#include "fabric/hash.h"

#include "base/hints.h"
#include "base/random.h"

uint32_t hash_seed_of(struct hashing hashing, uint32_t node)
{
    if (hashing.profile == HASH_NS3)
        return node;
    struct cw_random random = random_stream(hashing.seed, RANDOM_HASH_SEED, node);
    return (uint32_t)cw_random_bits(&random);
}

struct cw_next_hops hash_next_hops(const struct routes *routes, uint32_t node, uint32_t host,
                                   uint16_t *scratch)
{
    if (!routes->topology->nodes[node].is_switch)
        return (struct cw_next_hops){ scratch, routes_next_ports(routes, node, host, scratch) };
    struct switch_routes own = routes_of_switch(routes, node);
    return routes_lookup(&own, host);
}

struct hash_choice hash_choose(const struct hashing *hashing, const struct hash_query *query)
{
    if (query->hops.count == 1)
        return (struct hash_choice){ query->hops.ports[0], HASH_FORCED };
    if (hashing->model)
        return hash_model_choose(hashing->model, query);
    return (struct hash_choice){
        hash_pick(hash_seed_of(*hashing, query->node), query->tuple, query->hops), HASH_ASSUMED
    };
}

/* Either array may be NULL. */
static ALWAYS_INLINE uint32_t walk(const struct routes *routes, const struct hashing *hashing,
                                   struct five_tuple tuple, uint32_t *ports,
                                   enum hash_certainty *certainties, uint32_t capacity)
{
    const struct topology *topology = routes->topology;
    uint16_t scratch[MAX_PORTS];
    struct hash_query query = { .node = tuple.src, .tuple = tuple };
    uint32_t n_links = 0;
    for (; query.node != tuple.dst; n_links++) {
        query.hops = hash_next_hops(routes, query.node, tuple.dst, scratch);
        if (!query.hops.count)
            return 0;
        struct hash_choice choice = hash_choose(hashing, &query);
        uint32_t port = topology->nodes[query.node].first_port + choice.port;
        if (ports && n_links < capacity)
            ports[n_links] = port;
        if (certainties && n_links < capacity)
            certainties[n_links] = choice.certainty;
        query.node = topology->ports[port].peer;
        query.in_port = topology->ports[port].peer_port;
    }
    return n_links;
}

uint32_t hash_path(const struct routes *routes, struct hashing hashing, struct five_tuple tuple,
                   uint32_t *ports, uint32_t capacity)
{
    return walk(routes, &hashing, tuple, ports, NULL, capacity);
}

enum hash_certainty hash_trace(const struct routes *routes, struct hashing hashing,
                               struct five_tuple tuple, struct fabric_path *path)
{
    enum hash_certainty least = HASH_FORCED;
    path->n_links = walk(routes, &hashing, tuple, path->ports, path->certainties, MAX_PATH_LINKS);
    if (path->n_links > MAX_PATH_LINKS)
        path->n_links = 0;
    for (uint32_t i = 0; i < path->n_links; i++)
        least = path->certainties[i] > least ? path->certainties[i] : least;
    return path->n_links ? least : HASH_UNKNOWN;
}

const char *hash_certainty_name(enum hash_certainty certainty)
{
    static const char *const names[] = { "forced", "calibrated", "uncalibrated", "unknown" };
    return names[certainty];
}
