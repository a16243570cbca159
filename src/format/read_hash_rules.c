/* The file that says how each switch hashes. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/param.h"
#include "format/hash_rules.h"
#include "format/nodes.h"
#include "format/recognize.h"
#include "format/steering.h"
#include "plan/steer/path_graph.h"
#include "sim/config.h"

#define GAPS " \t,"
#define TIER_PREFIX "tier:"

const struct column rule_columns[] = {
    [RULE_SWITCH] = { "switch", .aliases = "node|device" },
    [RULE_PROFILE] = { "profile", .aliases = "hash" },
    [RULE_ALGORITHM] = { "algorithm", .aliases = "hash.algorithm", .optional = true },
    [RULE_FIELDS] = { "fields", .aliases = "hash.fields", .optional = true },
    [RULE_SEED] = { "seed", .aliases = "hash.seed", .optional = true },
    [RULE_SEED_POSITION] = { "seed_position", .aliases = "hash.seed_position", .optional = true },
    [RULE_OFFSET] = { "offset", .aliases = "hash.offset", .optional = true },
    [RULE_SYMMETRIC] = { "symmetric", .aliases = "hash.symmetric", .optional = true },
    [RULE_SELECT] = { "select", .aliases = "hash.select", .optional = true },
    [RULE_MEMBERS] = { "members", .optional = true },
    [RULE_CONFIRMED] = { "confirmed", .optional = true },
    [RULE_BASE] = { "base", .optional = true },
    [RULE_VARIED] = { "varied", .optional = true },
    [RULE_LEARNT] = { "learnt", .optional = true },
    [RULE_FORMAT] = { "format", .optional = true },
    { 0 },
};

struct cw_param rule_param(enum rule_column column)
{
    struct param_key key =
        column == RULE_PROFILE
            ? (struct param_key){ "hash" }
            : param_key("hash", &(struct cw_param){ .name = rule_columns[column].name });
    const struct cw_param *param = sim_params;
    while (strcmp(param->name, key.text) != 0)
        param++;
    struct cw_param own = *param;
    if (column == RULE_PROFILE)
        own.choices = "ideal|ns3|asic|linux|linear|observed";
    return own;
}

static bool read_recipe(struct table *table, const struct hash_recipe *usual,
                        struct hash_rule *rule, struct cw_error *err)
{
    struct sim_config config = { .hash = *usual };
    for (enum rule_column column = RULE_PROFILE; column <= RULE_SELECT; column++) {
        struct cw_param param = rule_param(column);
        const char *text = table_text(table, column);
        struct short_text plain;
        int64_t number;
        if (!*text && config.hash.profile != usual->profile)
            text = param.preset;
        if (param.type == CW_PARAM_COUNT && starts_with_number(text) &&
            number_quantity(&table->numbers, text, DIM_COUNT, 0, &number, err)) {
            plain = format_decimal(number, 1);
            text = plain.text;
        }
        if (*text && !param_set(&param, &config, text, err))
            return table_fail_in(table, column, err);
    }
    return hash_rule_init(rule, &config.hash, err) || fail_within(err, table->row.place, NULL);
}

static bool take_number(const char **at, int64_t limit, int64_t *number)
{
    size_t length = read_digits(*at, number);
    *at += length;
    *at += strspn(*at, GAPS);
    return length && *number < limit;
}

static bool read_members(const struct table *table, const struct node *node, struct hash_rule *rule,
                         struct cw_error *err)
{
    size_t capacity = 0;
    for (const char *at = table_text(table, RULE_MEMBERS); *at;) {
        int64_t port;
        if (!take_number(&at, node->n_ports, &port) || rule->n_members == MAX_PORTS) {
            cw_fail(err,
                    "give up to %d ports of the switch, from 0 to %d, with blanks between them",
                    MAX_PORTS, (int)node->n_ports - 1);
            return table_fail_in(table, RULE_MEMBERS, err);
        }
        if (!ARRAY_RESERVE(rule->members, capacity, rule->n_members + 1))
            return fail_no_memory(err);
        rule->members[rule->n_members++] = (uint16_t)port;
    }
    return true;
}

static bool take_key(const char **at, size_t address_size, union hash_key *key)
{
    *key = (union hash_key){ 0 };
    if (tolower((unsigned char)**at) != 'x')
        return false;
    ++*at;
    for (size_t i = 0; i < sizeof *key; i++) {
        if (!is_written(i, address_size))
            continue;
        if (!isxdigit((unsigned char)(*at)[0]) || !isxdigit((unsigned char)(*at)[1]))
            return false;
        key->bytes[i] = (uint8_t)strtoul((char[]){ (*at)[0], (*at)[1], '\0' }, NULL, 16);
        *at += 2;
    }
    return true;
}

static bool fail_learnt(const struct table *table, enum rule_column column, struct cw_error *err)
{
    cw_fail(err,
            "this is not as `closwork hash calibrate` writes it for these addresses; calibrate "
            "again");
    return table_fail_in(table, column, err);
}

static bool is_member(const struct hash_rule *rule, int64_t port)
{
    size_t i = 0;
    while (i < rule->n_members && rule->members[i] != port)
        i++;
    return i < rule->n_members;
}

static bool read_learnt(struct table *table, size_t address_size, struct hash_rule *rule,
                        struct cw_error *err)
{
    int64_t n_confirmed = 0;
    if (!table_count(table, RULE_CONFIRMED, 0, MAX_OBSERVATIONS, &n_confirmed, err))
        return false;
    rule->n_confirmed = (uint32_t)n_confirmed;
    for (enum rule_column column = RULE_BASE; column <= RULE_VARIED; column++) {
        const char *at = table_text(table, column);
        union hash_key *key = column == RULE_BASE ? &rule->base : &rule->varied;
        if ((*at || n_confirmed) && (!take_key(&at, address_size, key) || *at))
            return fail_learnt(table, column, err);
    }
    const char *at = table_text(table, RULE_LEARNT);
    if ((rule->profile >= HASH_LINEAR) != (*at != '\0'))
        return fail_learnt(table, RULE_LEARNT, err);
    for (bool is_linear = rule->profile == HASH_LINEAR; *at;) {
        union hash_key key;
        int64_t value;
        if (!take_key(&at, address_size, &key) || *at++ != ':' ||
            !take_number(&at, is_linear ? (int64_t)rule->n_members : MAX_PORTS, &value) ||
            (!is_linear && !is_member(rule, value)))
            return fail_learnt(table, RULE_LEARNT, err);
        if (is_linear ? !key_span_add(&rule->span, key, (uint32_t)value)
                      : !hash_rule_observe(rule, &key, (uint16_t)value))
            return fail_no_memory(err);
    }
    return true;
}

/* Whether the members include a whole group of next hops. */
static bool serves_a_group(const struct routes *routes, uint32_t node, const struct hash_rule *rule)
{
    for (uint32_t i = 0; i < routes->topology->n_hosts; i++) {
        struct cw_next_hops hops = hash_next_hops(routes, node, routes->topology->hosts[i], NULL);
        uint32_t n_among = 0;
        while (n_among < hops.count && is_member(rule, hops.ports[n_among]))
            n_among++;
        if (hops.count > 1 && n_among == hops.count)
            return true;
    }
    return false;
}

static bool assign_to_tier(struct table *table, struct hash_model *model, struct hash_rule *rule,
                           struct cw_error *err)
{
    const struct topology *topology = model->routes->topology;
    const char *name = table_text(table, RULE_SWITCH), *number = name + strlen(TIER_PREFIX);
    int64_t tier = -1;
    bool found = false;
    if (*table_text(table, RULE_MEMBERS) || rule->profile >= HASH_LINEAR)
        return fail_at(err, table->row.place, "a rule with members serves one switch; name it");
    if (!read_plain_count(number + strspn(number, " "), &tier))
        tier = -1;
    struct hash_rule *own = hash_model_adopt(model, rule, err);
    for (uint32_t node = 0; own && node < topology->n_nodes; node++) {
        if (tier_of_node(model->routes, node) == tier) {
            hash_model_assign(model, node, own);
            found = true;
        }
    }
    if (own && !found)
        cw_fail(err, "the topology has no '%.60s'; the hosts' own switches are tier:1", name);
    return found || fail_within(err, table->row.place, NULL);
}

static bool assign_to_node(struct table *table, struct hash_model *model, struct hash_rule *rule,
                           struct cw_error *err)
{
    const struct topology *topology = model->routes->topology;
    uint32_t node;
    if (!find_node(topology, table_text(table, RULE_SWITCH), &node, err))
        return table_fail_in(table, RULE_SWITCH, err);
    if (!topology->nodes[node].is_switch && *table_text(table, RULE_MEMBERS))
        return fail_at(err, table->row.place, "%.60s is a host; only a switch's rule has members",
                       table_text(table, RULE_SWITCH));
    if (!read_members(table, &topology->nodes[node], rule, err) ||
        !read_learnt(table, model->address_size, rule, err))
        return false;
    if (rule->n_members && !serves_a_group(model->routes, node, rule))
        return fail_at(err, table->row.place,
                       "the members are no group of next hops of %.60s; list all ports that lead "
                       "towards one host, as `closwork path` shows them",
                       table_text(table, RULE_SWITCH));
    struct hash_rule *own = hash_model_adopt(model, rule, err);
    if (own)
        hash_model_assign(model, node, own);
    return own || fail_within(err, table->row.place, NULL);
}

bool read_hash_rules(const char *path, const struct hash_recipe *usual, struct hash_model *model,
                     struct notes *warnings, struct cw_error *err)
{
    struct table table;
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_HASH_RULES, &form, warnings, err);
    while (ok && (ok = table_next(&table, err)) && table.row.count) {
        const char *name = table_text(&table, RULE_SWITCH);
        bool is_tier = strncasecmp(name, TIER_PREFIX, strlen(TIER_PREFIX)) == 0 &&
                       topology_find(model->routes->topology, name) == NO_NODE;
        struct hash_rule rule = { 0 };
        ok = table_check_format(&table, RULE_FORMAT, err) &&
             read_recipe(&table, usual, &rule, err) &&
             (is_tier ? assign_to_tier : assign_to_node)(&table, model, &rule, err);
        hash_rule_free(&rule);
    }
    ok = ok && (table.n_rows || fail_at(err, text_file(&table.text), "the file has no rules"));
    table_close(&table);
    return ok;
}
