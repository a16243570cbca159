/* ECMP hashes, and the path that they give a five-tuple. */
#ifndef FABRIC_HASH_H
#define FABRIC_HASH_H

#include "fabric/routes.h"

#define ROCE_PORT 4791

/* Both are MurmurHash3 and modulo. They differ in each node's seed. */
enum hash_profile {
    HASH_IDEAL, /* drawn from the run's seed */
    HASH_NS3,   /* the node's number */
};

struct hashing {
    enum hash_profile profile;
    uint64_t seed;
};

/* The protocol is always UDP. Addresses follow from the nodes. */
struct five_tuple {
    uint32_t src, dst;
    uint16_t sport, dport;
};

uint32_t hash_seed_of(struct hashing hashing, uint32_t node);

/* 11.X.Y.1, as the ns-3 RDMA simulators number their nodes. */
static inline uint32_t node_address(uint32_t node)
{
    return UINT32_C(0x0b000001) + (node << 8);
}

static inline uint32_t rotate_left(uint32_t x, int bits)
{
    return x << bits | x >> (32 - bits);
}

static inline uint32_t murmur3_word(uint32_t hash, uint32_t word)
{
    word = rotate_left(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    return rotate_left(hash ^ word, 13) * 5 + 0xe6546b64U;
}

static inline uint32_t murmur3_finish(uint32_t hash, uint32_t length)
{
    hash ^= length;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

static inline uint32_t hash_tuple(uint32_t seed, struct five_tuple tuple)
{
    uint32_t hash = murmur3_word(seed, node_address(tuple.src));
    hash = murmur3_word(hash, node_address(tuple.dst));
    return murmur3_finish(murmur3_word(hash, tuple.sport | (uint32_t)tuple.dport << 16), 12);
}

/* The member that a node with this seed picks from a group that is not empty. */
static inline uint16_t hash_pick(uint32_t seed, struct five_tuple tuple, struct cw_next_hops hops)
{
    return hops.ports[hops.count == 1 ? 0 : hash_tuple(seed, tuple) % hops.count];
}

/*
 * The path of a five-tuple, as indexes into `topology->ports`, the source's own port first.
 * Returns its number of links, 0 if there is no route, and stores at most `capacity` of them.
 */
uint32_t hash_path(const struct routes *routes, struct hashing hashing, struct five_tuple tuple,
                   uint32_t *ports, uint32_t capacity);

#endif
