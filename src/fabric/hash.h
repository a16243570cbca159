/* ECMP hashes, and the path that they give a five-tuple. */
#ifndef FABRIC_HASH_H
#define FABRIC_HASH_H

#include "fabric/routes.h"

#define ROCE_PORT 4791
#define MAX_PATH_LINKS 64

/* All but the first two need a model. The last two come only from calibration. */
enum hash_profile {
    HASH_IDEAL,    /* MurmurHash3, with a seed per node that is drawn from the run's */
    HASH_NS3,      /* MurmurHash3, with the node's number as its seed */
    HASH_ASIC,     /* a CRC or XOR */
    HASH_LINUX,    /* the kernel's SipHash */
    HASH_LINEAR,   /* a linear map, known on the span of the keys observed */
    HASH_OBSERVED, /* known for the keys observed only */
};

struct hash_model;

/* A run's is sim_hashing(). */
struct hashing {
    enum hash_profile profile;
    uint64_t seed;
    const struct hash_model *model; /* may be NULL; otherwise it decides alone */
};

/* The protocol is always UDP. Addresses follow from the nodes, or from the model. */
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

/* From the surest to the least sure. */
enum hash_certainty {
    HASH_FORCED,     /* there is one next hop */
    HASH_CALIBRATED, /* by a rule that observations have confirmed */
    HASH_ASSUMED,    /* by settings: exact in the simulator, and unproven on hardware */
    HASH_UNKNOWN,    /* beyond what calibration learnt; the ideal profile stands in */
};

struct hash_query {
    uint32_t node;
    uint16_t in_port; /* 0 at the source */
    struct five_tuple tuple;
    struct cw_next_hops hops; /* rising, and not empty */
};

struct hash_choice {
    uint16_t port;
    enum hash_certainty certainty;
};

/* As routes_next_ports(), but only a host's are copied to `scratch`. */
struct cw_next_hops hash_next_hops(const struct routes *routes, uint32_t node, uint32_t host,
                                   uint16_t *scratch);
struct hash_choice hash_choose(const struct hashing *hashing, const struct hash_query *query);
struct hash_choice hash_model_choose(const struct hash_model *model,
                                     const struct hash_query *query);

/*
 * The path of a five-tuple, as indexes into `topology->ports`, the source's own port first.
 * Returns its number of links, 0 if there is no route, and stores at most `capacity` of them.
 */
uint32_t hash_path(const struct routes *routes, struct hashing hashing, struct five_tuple tuple,
                   uint32_t *ports, uint32_t capacity);

struct fabric_path {
    uint32_t n_links; /* 0 if there is no route, or it is too long */
    uint32_t ports[MAX_PATH_LINKS];
    enum hash_certainty certainties[MAX_PATH_LINKS];
};

/* The same path, with how sure each hop is. Returns the least sure. */
enum hash_certainty hash_trace(const struct routes *routes, struct hashing hashing,
                               struct five_tuple tuple, struct fabric_path *path);
const char *hash_certainty_name(enum hash_certainty certainty);

#endif
