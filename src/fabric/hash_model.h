/*
 * How each node of a fabric hashes, and the hosts' addresses. Once built it is only read, so
 * threads may share it.
 */
#ifndef FABRIC_HASH_MODEL_H
#define FABRIC_HASH_MODEL_H

#include "base/error.h"
#include "base/intern.h"
#include "base/map.h"
#include "fabric/hash.h"
#include "fabric/hash_span.h"

#define DEFAULT_HASH_FIELDS "sip,dip,proto,sport,dport"

/* A node's settings. See the hash.* keys of sim_params for what each means. */
struct hash_recipe {
    int profile, algorithm, seed_position, selection;
    const char *fields;
    int64_t seed, offset;
    bool symmetric;
};

/* Start with hash_rule_init(). It owns its arrays. */
struct hash_rule {
    enum hash_profile profile;
    enum member_selection selection;
    struct asic_function function; /* other profiles read only whether a field is there */
    int64_t seed;                  /* or CW_AUTO */
    unsigned offset;
    bool symmetric, reads_in_port;

    /* Of a rule for one next-hop group: its ports in the switch's order; a repeat is a weight. */
    uint16_t *members;
    size_t n_members;

    /* Of a calibrated one: the rows held back, all of which it predicted, and what they covered. */
    uint32_t n_confirmed;
    union hash_key base, varied;
    struct key_span span;        /* HASH_LINEAR: from a key XOR `base` to its place in `members` */
    struct intern_pool observed; /* HASH_OBSERVED: the keys */
    uint16_t *observed_ports;
    size_t observed_capacity;

    /* Set by the model. */
    const uint32_t (*table)[256]; /* HASH_ASIC: what each byte of the key adds to `constant` */
    uint32_t constant, width;
    uint16_t *group; /* `members` rising, without repeats */
    size_t n_group;
    struct hash_rule *next_of_node, *older;
};

struct node_rules {
    const struct hash_rule *usual;
    struct hash_rule *of_groups;
    uint32_t drawn_seed;
};

struct hash_model {
    const struct routes *routes; /* with no fault */
    struct address *addresses;   /* by node */
    size_t address_size;
    struct node_rules *nodes;
    struct hash_rule *newest;
    struct map tables;
    bool is_reseeded; /* every rule uses its node's drawn seed */
};

/* Whether `struct hashing` can do without a model. */
bool hash_recipe_is_plain(const struct hash_recipe *recipe);

/*
 * Every node gets the recipe. Takes over `addresses`, also on failure; with NULL, they follow from
 * the nodes' numbers. The caller frees the model, also after a failure.
 */
bool hash_model_init(struct hash_model *model, const struct routes *routes,
                     const struct hash_recipe *recipe, uint64_t seed, struct address *addresses,
                     size_t address_size, struct cw_error *err) CW_CHECKED;
void hash_model_free(struct hash_model *model);

/*
 * Makes `copy`, which is zero at first, hash like `model` with a new seed at each node. It borrows
 * all but `nodes`, which the caller frees. False without memory.
 */
bool hash_model_reseed(struct hash_model *copy, const struct hash_model *model, uint64_t seed)
    CW_CHECKED;

bool hash_rule_init(struct hash_rule *rule, const struct hash_recipe *recipe, struct cw_error *err)
    CW_CHECKED;
/* For HASH_OBSERVED. A key that is there already keeps its port. False without memory. */
bool hash_rule_observe(struct hash_rule *rule, const union hash_key *key, uint16_t port) CW_CHECKED;
void hash_rule_free(struct hash_rule *rule);

/* Takes over what the rule owns, also on failure, and returns the model's copy or NULL. */
struct hash_rule *hash_model_adopt(struct hash_model *model, struct hash_rule *rule,
                                   struct cw_error *err);
/* A rule with members serves one node, and only the group of those members. The later wins. */
void hash_model_assign(struct hash_model *model, uint32_t node, struct hash_rule *rule);

struct address address_of_number(uint32_t node);

/* ---- Choosing ---- */

/* The key as the rule sees it. */
union hash_key hash_rule_view(const struct hash_rule *rule, union hash_key key);
/*
 * The place among `count` members of a key that the rule has viewed. False if it cannot tell. The
 * rule need not be in the model, and is not HASH_OBSERVED.
 */
bool hash_rule_place(const struct hash_model *model, const struct hash_rule *rule, uint32_t node,
                     const union hash_key *key, uint32_t count, uint32_t *place);

/*
 * If the node's choice is affine in the source port: how far it is from `wanted`, as bits that
 * must all be zero. False if it is not affine.
 */
bool hash_model_miss(const struct hash_model *model, struct hash_query query, uint16_t wanted,
                     uint32_t *miss);

#endif
