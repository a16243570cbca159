#include "fabric/hash.h"

#include "base/random.h"

uint32_t hash_seed_of(struct hashing hashing, uint32_t node)
{
    if (hashing.profile == HASH_NS3)
        return node;
    struct cw_random random = random_stream(hashing.seed, RANDOM_HASH_SEED, node);
    return (uint32_t)cw_random_bits(&random);
}

uint32_t hash_path(const struct routes *routes, struct hashing hashing, struct five_tuple tuple,
                   uint32_t *ports, uint32_t capacity)
{
    const struct topology *topology = routes->topology;
    uint16_t choices[MAX_PORTS];
    uint32_t n_links = 0;
    for (uint32_t node = tuple.src; node != tuple.dst; n_links++) {
        struct cw_next_hops hops = { choices, routes_next_ports(routes, node, tuple.dst, choices) };
        if (!hops.count)
            return 0;
        uint32_t port =
            topology->nodes[node].first_port + hash_pick(hash_seed_of(hashing, node), tuple, hops);
        if (n_links < capacity)
            ports[n_links] = port;
        node = topology->ports[port].peer;
    }
    return n_links;
}
