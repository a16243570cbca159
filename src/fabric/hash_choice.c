/* The next hop that a node of a hash model picks. */
#include <string.h>

#include "base/hints.h"
#include "closwork/param.h"
#include "fabric/hash_model.h"

static ALWAYS_INLINE void view(const struct hash_rule *rule, union hash_key *key)
{
    if (!rule->reads_in_port)
        key_put_port(key->in_port, 0);
    if (rule->symmetric)
        key_make_symmetric(key);
}

union hash_key hash_rule_view(const struct hash_rule *rule, union hash_key key)
{
    view(rule, &key);
    return key;
}

static ALWAYS_INLINE void make_key(const struct hash_model *model, const struct hash_rule *rule,
                                   const struct hash_query *query, union hash_key *key)
{
    key->sip = model->addresses[query->tuple.src];
    key->dip = model->addresses[query->tuple.dst];
    key_put_port(key->sport, query->tuple.sport);
    key_put_port(key->dport, query->tuple.dport);
    key_put_port(key->in_port, query->in_port);
    key->proto = UDP_PROTOCOL;
    key->unused = 0;
    view(rule, key);
}

static ALWAYS_INLINE uint32_t four_by_table(const struct hash_rule *rule, const union hash_key *key,
                                            size_t at)
{
    return rule->table[at][key->bytes[at]] ^ rule->table[at + 1][key->bytes[at + 1]] ^
           rule->table[at + 2][key->bytes[at + 2]] ^ rule->table[at + 3][key->bytes[at + 3]];
}

static ALWAYS_INLINE uint32_t by_table(const struct hash_rule *rule, const union hash_key *key,
                                       size_t address_size)
{
    uint32_t hash = rule->constant ^ four_by_table(rule, key, offsetof(union hash_key, sport)) ^
                    four_by_table(rule, key, offsetof(union hash_key, in_port));
    for (size_t at = 0; at < address_size; at += 4)
        hash ^= four_by_table(rule, key, at) ^ four_by_table(rule, key, IPV6_SIZE + at);
    return hash;
}

/* For IPv4, the same as hash_tuple(). */
static uint32_t murmur3_of_key(uint32_t hash, const union hash_key *key, size_t address_size)
{
    for (size_t start = 0; start <= IPV6_SIZE; start += IPV6_SIZE)
        for (const uint8_t *at = key->bytes + start; at < key->bytes + start + address_size;
             at += 4)
            hash = murmur3_word(hash, (uint32_t)key_get_port(at) << 16 | key_get_port(at + 2));
    hash = murmur3_word(hash, key_get_port(key->sport) | (uint32_t)key_get_port(key->dport) << 16);
    return murmur3_finish(hash, (uint32_t)(2 * address_size + 4));
}

static ALWAYS_INLINE uint32_t hash_of(const struct hash_model *model, const struct hash_rule *rule,
                                      uint32_t node, const union hash_key *key)
{
    uint32_t seed = (uint32_t)rule->seed, hash;
    if (model->is_reseeded)
        seed = model->nodes[node].drawn_seed;
    else if (rule->seed == CW_AUTO)
        seed = rule->profile == HASH_NS3 ? node : model->nodes[node].drawn_seed;
    if (rule->table && !model->is_reseeded)
        hash = by_table(rule, key, model->address_size);
    else if (rule->profile == HASH_ASIC)
        hash = asic_hash(&rule->function, seed, key, model->address_size);
    else if (rule->profile == HASH_LINUX)
        hash = linux_hash(seed, key, rule->function.n_fields > 2);
    else
        hash = murmur3_of_key(seed, key, model->address_size);
    return rotate_hash(hash, rule->width, rule->offset);
}

static ALWAYS_INLINE uint32_t place_by_hash(const struct hash_model *model,
                                            const struct hash_rule *rule, uint32_t node,
                                            const union hash_key *key, uint32_t count)
{
    uint32_t hash = hash_of(model, rule, node, key);
    return rule->profile == HASH_LINUX ? linux_select(hash, count)
                                       : select_member(rule->selection, hash, rule->width, count);
}

bool hash_rule_place(const struct hash_model *model, const struct hash_rule *rule, uint32_t node,
                     const union hash_key *key, uint32_t count, uint32_t *place)
{
    if (rule->profile == HASH_LINEAR)
        return key_span_label(&rule->span, key_xor(*key, &rule->base), place) && *place < count;
    *place = place_by_hash(model, rule, node, key, count);
    return true;
}

/* ---- Groups ---- */

static bool has_port(struct cw_next_hops hops, uint16_t port)
{
    uint32_t low = 0;
    for (uint32_t high = hops.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (hops.ports[middle] < port)
            low = middle + 1;
        else
            high = middle;
    }
    return low < hops.count && hops.ports[low] == port;
}

static bool includes(struct cw_next_hops whole, struct cw_next_hops part)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < whole.count && found < part.count; i++)
        found += whole.ports[i] == part.ports[found];
    return found == part.count;
}

/* The rule of that very group, else of one that has lost members, else the node's usual one. */
static ALWAYS_INLINE const struct hash_rule *rule_for(const struct hash_model *model,
                                                      const struct hash_query *query)
{
    const struct node_rules *rules = &model->nodes[query->node];
    struct cw_next_hops hops = query->hops;
    for (const struct hash_rule *rule = rules->of_groups; rule; rule = rule->next_of_node)
        if (rule->n_group == hops.count &&
            memcmp(rule->group, hops.ports, hops.count * sizeof *hops.ports) == 0)
            return rule;
    for (const struct hash_rule *rule = rules->of_groups; rule; rule = rule->next_of_node)
        if (includes((struct cw_next_hops){ rule->group, (uint32_t)rule->n_group }, hops))
            return rule;
    return rules->usual;
}

/* Some of `members` may be gone. Buckets then keep their flows, and all else hashes anew. */
static uint16_t pick_survivor(const struct hash_model *model, const struct hash_rule *rule,
                              const struct hash_query *query, const union hash_key *key,
                              struct cw_next_hops members)
{
    bool live[MAX_PORTS];
    uint32_t n_live = 0;
    for (uint32_t i = 0; i < members.count; i++)
        n_live += live[i] = has_port(query->hops, members.ports[i]);
    if (!n_live)
        return query->hops.ports[0];
    if (rule->selection == SELECT_BUCKETS) {
        uint32_t bucket = hash_of(model, rule, query->node, key) % N_BUCKETS;
        return members.ports[bucket_owner(bucket, N_BUCKETS, live, members.count)];
    }
    uint32_t place = place_by_hash(model, rule, query->node, key, n_live), i = 0;
    while (i + 1 < members.count && (!live[i] || place--))
        i++;
    return members.ports[i];
}

/* The buckets were filled before any fault. */
static NOT_INLINED uint16_t pick_by_bucket(const struct hash_model *model,
                                           const struct hash_rule *rule,
                                           const struct hash_query *query,
                                           const union hash_key *key)
{
    uint16_t ports[MAX_PORTS];
    struct cw_next_hops first = hash_next_hops(model->routes, query->node, query->tuple.dst, ports);
    if (first.count > query->hops.count && includes(first, query->hops))
        return pick_survivor(model, rule, query, key, first);
    return query->hops.ports[place_by_hash(model, rule, query->node, key, query->hops.count)];
}

static bool is_covered(const struct hash_rule *rule, const union hash_key *key)
{
    uint64_t outside = 0;
    for (int i = 0; i < KEY_WORDS; i++)
        outside |= (key->words[i] ^ rule->base.words[i]) & ~rule->varied.words[i];
    return !outside;
}

static NOT_INLINED struct hash_choice pick_member(const struct hash_model *model,
                                                  const struct hash_rule *rule,
                                                  const struct hash_query *query,
                                                  const union hash_key *key)
{
    struct cw_next_hops members = { rule->members, (uint32_t)rule->n_members };
    bool is_outdated = model->is_reseeded && rule->profile >= HASH_LINEAR;
    bool is_whole = rule->n_group == query->hops.count && !is_outdated;
    uint32_t place;
    if (is_whole && rule->profile == HASH_OBSERVED) {
        place = intern_find(&rule->observed, key, sizeof *key);
        if (place != NOT_INTERNED)
            return (struct hash_choice){ rule->observed_ports[place], HASH_CALIBRATED };
    } else if (is_whole && hash_rule_place(model, rule, query->node, key, members.count, &place)) {
        bool confirmed = rule->n_confirmed && is_covered(rule, key);
        return (struct hash_choice){ members.ports[place],
                                     confirmed ? HASH_CALIBRATED : HASH_ASSUMED };
    } else if (rule->profile < HASH_LINEAR) {
        return (struct hash_choice){ pick_survivor(model, rule, query, key, members),
                                     HASH_ASSUMED };
    }
    return (struct hash_choice){
        hash_pick(model->nodes[query->node].drawn_seed, query->tuple, query->hops), HASH_UNKNOWN
    };
}

struct hash_choice hash_model_choose(const struct hash_model *model, const struct hash_query *query)
{
    struct cw_next_hops hops = query->hops;
    if (hops.count == 1)
        return (struct hash_choice){ hops.ports[0], HASH_FORCED };
    const struct hash_rule *rule = rule_for(model, query);
    union hash_key key;
    make_key(model, rule, query, &key);
    if (rule->n_members)
        return pick_member(model, rule, query, &key);
    uint16_t port = rule->selection == SELECT_BUCKETS
                        ? pick_by_bucket(model, rule, query, &key)
                        : hops.ports[place_by_hash(model, rule, query->node, &key, hops.count)];
    return (struct hash_choice){ port, HASH_ASSUMED };
}

bool hash_model_miss(const struct hash_model *model, struct hash_query query, uint16_t wanted,
                     uint32_t *miss)
{
    const struct hash_rule *rule = rule_for(model, &query);
    uint32_t count = query.hops.count, place = 0;
    const uint16_t *members = rule->n_members ? rule->members : query.hops.ports;
    uint16_t ports[MAX_PORTS];
    if ((rule->profile != HASH_ASIC && rule->profile != HASH_LINEAR) || rule->symmetric ||
        (count & (count - 1)) || (rule->n_members && rule->n_members != count))
        return false;
    if (rule->selection == SELECT_BUCKETS &&
        hash_next_hops(model->routes, query.node, query.tuple.dst, ports).count != count)
        return false;
    while (place + 1 < count && members[place] != wanted)
        place++;
    union hash_key key;
    make_key(model, rule, &query, &key);
    if (!hash_rule_place(model, rule, query.node, &key, count, miss))
        return false;
    *miss ^= place;
    return true;
}
