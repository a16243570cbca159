#include "fabric/hash_model.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "closwork/param.h"

bool hash_recipe_is_plain(const struct hash_recipe *recipe)
{
    return recipe->profile <= HASH_NS3 && recipe->seed == CW_AUTO && !recipe->offset &&
           !recipe->symmetric && recipe->selection == SELECT_MODULO &&
           recipe->algorithm == CRC16_CCITT && recipe->seed_position == SEED_PREFIX &&
           strcmp(recipe->fields, DEFAULT_HASH_FIELDS) == 0;
}

/* A setting that the profile would ignore is more likely a slip than a wish. */
static bool check_recipe(const struct hash_recipe *recipe, const struct asic_function *function,
                         struct cw_error *err)
{
    static const uint8_t five[] = { FIELD_SIP, FIELD_DIP, FIELD_PROTO, FIELD_SPORT, FIELD_DPORT };
    bool is_linux = recipe->profile == HASH_LINUX;
    if (recipe->profile == HASH_ASIC || recipe->profile > HASH_LINUX)
        return true;
    if (recipe->algorithm != CRC16_CCITT || recipe->seed_position != SEED_PREFIX)
        return cw_fail(err, "only the asic profile has an algorithm and a seed position");
    if ((function->n_fields != sizeof five && !(is_linux && function->n_fields == 2)) ||
        memcmp(function->fields, five, function->n_fields) != 0)
        return cw_fail(err, "only the asic profile has a choice of fields, but linux may have "
                            "sip,dip alone");
    if (is_linux && (recipe->offset || recipe->symmetric || recipe->selection != SELECT_MODULO))
        return cw_fail(err, "the linux profile has no offset, symmetric or select; leave them out");
    return true;
}

bool hash_rule_init(struct hash_rule *rule, const struct hash_recipe *recipe, struct cw_error *err)
{
    *rule = (struct hash_rule){
        .profile = (enum hash_profile)recipe->profile,
        .selection = (enum member_selection)recipe->selection,
        .function = { .algorithm = (uint8_t)recipe->algorithm,
                      .seed_position = (uint8_t)recipe->seed_position },
        .seed = recipe->seed,
        .offset = (unsigned)recipe->offset,
        .symmetric = recipe->symmetric,
        .width = recipe->profile == HASH_ASIC ? algorithm_width(recipe->algorithm) : 32,
    };
    if (rule->seed == CW_AUTO && rule->profile == HASH_ASIC)
        rule->seed = 0;
    if (!rule->seed && rule->profile == HASH_LINUX)
        rule->seed = CW_AUTO; /* the kernel takes zero to mean a secret one */
    if (!asic_parse_fields(&rule->function, recipe->fields, err))
        return false;
    rule->reads_in_port = asic_has_field(&rule->function, FIELD_IN_PORT);
    if (rule->offset >= rule->width)
        return cw_fail(err, "the hash has %u bits, so its offset is 0 to %u", rule->width,
                       rule->width - 1);
    return check_recipe(recipe, &rule->function, err);
}

bool hash_rule_observe(struct hash_rule *rule, const union hash_key *key, uint16_t port)
{
    uint32_t count = rule->observed.count;
    if (!ARRAY_RESERVE(rule->observed_ports, rule->observed_capacity, (size_t)count + 1))
        return false;
    rule->observed_ports[count] = port;
    return intern_add(&rule->observed, key, sizeof *key) != NOT_INTERNED;
}

void hash_rule_free(struct hash_rule *rule)
{
    free(rule->members);
    free(rule->group);
    free(rule->observed_ports);
    intern_free(&rule->observed);
    key_span_free(&rule->span);
    *rule = (struct hash_rule){ 0 };
}

/* An affine function is a constant XOR one entry for each byte of the key. */
static void *make_table(const struct asic_function *function, size_t address_size)
{
    union hash_key key = { 0 };
    uint32_t(*table)[256] = array_aligned(sizeof key, sizeof *table);
    uint32_t constant = asic_hash(function, 0, &key, address_size);
    for (size_t at = 0; table && at < sizeof key; key.bytes[at++] = 0) {
        for (unsigned byte = 1; byte < 256; byte++) {
            unsigned rest = byte & (byte - 1);
            key.bytes[at] = (uint8_t)byte;
            table[at][byte] = rest ? table[at][rest] ^ table[at][byte ^ rest]
                                   : asic_hash(function, 0, &key, address_size) ^ constant;
        }
    }
    return table;
}

static bool attach_table(struct hash_model *model, struct hash_rule *rule)
{
    uint64_t name[2] = { 0 };
    memcpy(name, &rule->function, sizeof rule->function);
    void *table = map_find(&model->tables, name[0], name[1]);
    if (!table) {
        table = make_table(&rule->function, model->address_size);
        if (!table || !map_add(&model->tables, name[0], name[1], table)) {
            free(table);
            return false;
        }
    }
    rule->table = (const uint32_t(*)[256])table;
    rule->constant = asic_hash(&rule->function, (uint32_t)rule->seed, &(union hash_key){ 0 },
                               model->address_size);
    return true;
}

static bool list_group(struct hash_rule *rule)
{
    bool is_member[MAX_PORTS] = { 0 };
    rule->group = calloc(rule->n_members, sizeof *rule->group);
    for (size_t i = 0; i < rule->n_members; i++)
        is_member[rule->members[i]] = true;
    for (uint16_t port = 0; rule->group && port < MAX_PORTS; port++)
        if (is_member[port])
            rule->group[rule->n_group++] = port;
    return rule->group;
}

struct hash_rule *hash_model_adopt(struct hash_model *model, struct hash_rule *rule,
                                   struct cw_error *err)
{
    struct hash_rule *own = malloc(sizeof *own);
    if (!own) {
        hash_rule_free(rule);
        fail_no_memory(err);
        return NULL;
    }
    *own = *rule;
    *rule = (struct hash_rule){ 0 };
    own->older = model->newest;
    model->newest = own;
    if (own->profile == HASH_LINUX && model->address_size != IPV4_SIZE)
        cw_fail(err, "the linux profile is known for IPv4 only, and the inventory has IPv6");
    else if ((own->profile == HASH_ASIC && !attach_table(model, own)) ||
             (own->n_members && !list_group(own)))
        fail_no_memory(err);
    else
        return own;
    return NULL;
}

void hash_model_assign(struct hash_model *model, uint32_t node, struct hash_rule *rule)
{
    struct node_rules *rules = &model->nodes[node];
    if (rule->n_members) {
        rule->next_of_node = rules->of_groups;
        rules->of_groups = rule;
    } else {
        rules->usual = rule;
        rules->of_groups = NULL;
    }
}

struct address address_of_number(uint32_t node)
{
    struct address address = { 0 };
    key_put_port(address.bytes, (uint16_t)(node_address(node) >> 16));
    key_put_port(address.bytes + 2, (uint16_t)node_address(node));
    return address;
}

bool hash_model_init(struct hash_model *model, const struct routes *routes,
                     const struct hash_recipe *recipe, uint64_t seed, struct address *addresses,
                     size_t address_size, struct cw_error *err)
{
    uint32_t n_nodes = routes->topology->n_nodes;
    *model = (struct hash_model){
        .routes = routes,
        .addresses = addresses ? addresses : array_aligned(n_nodes, sizeof *addresses),
        .address_size = addresses ? address_size : IPV4_SIZE,
        .nodes = array_aligned(n_nodes, sizeof *model->nodes),
    };
    if (!model->addresses || !model->nodes)
        return fail_no_memory(err);
    struct hash_rule rule;
    const struct hash_rule *usual =
        hash_rule_init(&rule, recipe, err) ? hash_model_adopt(model, &rule, err) : NULL;
    for (uint32_t node = 0; usual && node < n_nodes; node++) {
        model->nodes[node].usual = usual;
        model->nodes[node].drawn_seed = hash_seed_of((struct hashing){ .seed = seed }, node);
        if (!addresses)
            model->addresses[node] = address_of_number(node);
    }
    return usual;
}

bool hash_model_reseed(struct hash_model *copy, const struct hash_model *model, uint64_t seed)
{
    uint32_t n_nodes = model->routes->topology->n_nodes;
    struct node_rules *nodes = copy->nodes ? copy->nodes : array_aligned(n_nodes, sizeof *nodes);
    if (!nodes)
        return false;
    *copy = *model;
    copy->nodes = nodes;
    copy->is_reseeded = true;
    for (uint32_t node = 0; node < n_nodes; node++) {
        nodes[node] = model->nodes[node];
        nodes[node].drawn_seed = hash_seed_of((struct hashing){ .seed = seed }, node);
    }
    return true;
}

void hash_model_free(struct hash_model *model)
{
    for (struct hash_rule *rule = model->newest, *older; rule; rule = older) {
        older = rule->older;
        hash_rule_free(rule);
        free(rule);
    }
    map_free(&model->tables, free);
    free(model->addresses);
    free(model->nodes);
    *model = (struct hash_model){ 0 };
}
