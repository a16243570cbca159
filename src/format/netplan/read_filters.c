/* Security groups and ACLs. A rule with lists becomes a rule for each peer and range of ports. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/netplan/reader.h"

struct rule_fields {
    int protocol, action;
};

static const struct cw_param acl_params[] = {
    { "action", CW_PARAM_CHOICE, offsetof(struct rule_fields, action), .choices = "deny|allow" },
    { "protocol", CW_PARAM_CHOICE, offsetof(struct rule_fields, protocol), .preset = "tcp",
      .choices = NP_PROTOCOLS },
    { 0 },
};
static const struct cw_param *const group_params = acl_params + 1;

static bool read_peer(struct plan_reader *reader, const struct tree_entry *entry, const char *key,
                      struct np_rule *rule)
{
    if (!(rule->peer_name = plan_name(reader, entry, key)))
        return false;
    const char *name = rule->peer_name;
    bool is_address =
        !name[strspn(name, "0123456789./")] || strpbrk(name, "/:") || strcasecmp(name, "any") == 0;
    rule->prefix = (struct prefix){ 0 };
    rule->n_subnets = 0;
    if (is_address && intern_find(&reader->names.pool, name, strlen(name)) == NOT_INTERNED)
        return plan_prefix(reader, entry, key, &rule->prefix);
    const struct named *named =
        plan_find(reader, &reader->names, entry, key, NAME_INTERNET | NAME_VPC | NAME_SUBNET);
    if (!named)
        return false;
    struct np_range subnets = plan_subnets_of(reader->plan, named);
    rule->first_subnet = subnets.first;
    rule->n_subnets = subnets.last - subnets.first + 1;
    return true;
}

static bool add_rule(struct plan_reader *reader, struct np_rule rule, struct np_list subnets)
{
    struct netplan *plan = reader->plan;
    if (!ARRAY_RESERVE(reader->rules, reader->rule_capacity, (size_t)plan->n_rules + 1))
        return fail_no_memory(reader->err);
    for (uint32_t i = 0; i < subnets.count; i++) {
        struct np_subnet *subnet = &plan->subnets[subnets.items[i]];
        if (!plan_add(reader, &(rule.is_acl ? subnet->acl : subnet->groups)[rule.direction],
                      plan->n_rules, rule.place))
            return false;
    }
    reader->rules[plan->n_rules++] = rule;
    return true;
}

static bool add_for_ports(struct plan_reader *reader, struct np_rule rule, int protocol,
                          struct values ports, struct np_list subnets)
{
    if (!ports.count) {
        rule.services =
            protocol == NP_ANY_PROTOCOL
                ? (struct np_range){ 0, NP_LAST_SERVICE }
                : (struct np_range){ NP_SERVICE(protocol, 0),
                                     NP_SERVICE(protocol, protocol == NP_ICMP ? 0 : 65535) };
        return add_rule(reader, rule, subnets);
    }
    for (size_t i = 0; i < ports.count; i++) {
        struct np_range range;
        if (!plan_ports(reader, &ports.items[i], "ports", &range))
            return false;
        rule.services = (struct np_range){ NP_SERVICE(protocol, range.first),
                                           NP_SERVICE(protocol, range.last) };
        if (!add_rule(reader, rule, subnets))
            return false;
    }
    return true;
}

static bool read_rule(struct plan_reader *reader, const struct tree_entry *item,
                      struct np_rule rule, struct np_list subnets)
{
    const char *key = rule.direction == NP_IN ? "from" : "to";
    struct rule_fields fields = { .action = 1 };
    char keys[40];
    snprintf(keys, sizeof keys, "%s|protocol|ports%s", key, rule.is_acl ? "|action" : "");
    if (!plan_fields(reader, item, keys, rule.is_acl ? acl_params : group_params, &fields))
        return false;
    struct values ports = values_of(tree_find(item->value, "ports"));
    if (ports.count && fields.protocol >= NP_ICMP)
        return fail_at(reader->err, item->place,
                       "only tcp and udp have `ports`; write a rule for each");
    if (!ports.count && fields.protocol < NP_ICMP &&
        (tree_find(item->value, "ports") || !tree_find(item->value, "protocol")))
        return fail_at(reader->err, item->place,
                       "say what the rule covers: `ports`, or a whole `protocol` (" NP_PROTOCOLS
                       ")");
    struct values peers = values_of(plan_require(reader, item, key));
    rule.place = item->place;
    rule.allows = fields.action;
    for (size_t i = 0; i < peers.count; i++)
        if (!read_peer(reader, &peers.items[i], key, &rule) ||
            !add_for_ports(reader, rule, fields.protocol, ports, subnets))
            return false;
    return peers.count;
}

static bool read_members(struct plan_reader *reader, const struct tree_entry *item,
                         const struct np_rule *rule, struct np_list *members)
{
    struct values names = values_of(plan_require(reader, item, "subnets"));
    for (size_t i = 0; i < names.count; i++) {
        const struct named *named =
            plan_find(reader, &reader->names, &names.items[i], "subnets", NAME_VPC | NAME_SUBNET);
        if (!named)
            return false;
        struct np_range range = plan_subnets_of(reader->plan, named);
        for (uint32_t j = range.first; j <= range.last; j++) {
            struct np_subnet *subnet = &reader->plan->subnets[j];
            if (rule->is_acl && subnet->acl_name)
                return fail_at(reader->err, item->place,
                               "%s already has the ACL %s, and a subnet has only one; merge them",
                               subnet->name, subnet->acl_name);
            subnet->acl_name = rule->is_acl ? rule->owner : subnet->acl_name;
            if (!plan_add(reader, members, j, item->place))
                return false;
        }
    }
    return names.count;
}

static bool read_filter(struct plan_reader *reader, const struct tree_entry *item, bool is_acl)
{
    struct np_rule rule = { .is_acl = is_acl };
    struct np_list members = { 0 };
    if (!plan_fields(reader, item, "name|subnets|inbound|outbound", NULL, NULL) ||
        !(rule.owner = plan_name(reader, plan_require(reader, item, "name"), "name")) ||
        !read_members(reader, item, &rule, &members))
        return false;
    for (int direction = NP_IN; direction <= NP_OUT; direction++) {
        const char *key = direction == NP_IN ? "inbound" : "outbound";
        struct values rules;
        rule.direction = (enum np_direction)direction;
        if (!plan_list(reader, item->value, key, &rules))
            return false;
        for (size_t i = 0; i < rules.count; i++)
            if (!read_rule(reader, &rules.items[i], rule, members))
                return false;
    }
    for (uint32_t i = 0; !is_acl && tree_find(item->value, "outbound") && i < members.count; i++)
        reader->plan->subnets[members.items[i]].limits_outbound = true;
    return true;
}

bool plan_read_filters(struct plan_reader *reader, const struct tree_node *root)
{
    struct netplan *plan = reader->plan;
    for (int is_acl = 0; is_acl < 2; is_acl++) {
        struct values filters;
        if (!plan_list(reader, root, is_acl ? "acls" : "security_groups", &filters))
            return false;
        for (size_t i = 0; i < filters.count; i++)
            if (!read_filter(reader, &filters.items[i], is_acl))
                return false;
    }
    if (!ARENA_TAKE(&plan->arena, plan->rules, plan->n_rules))
        return fail_no_memory(reader->err);
    for (uint32_t i = 0; i < plan->n_rules; i++)
        plan->rules[i] = reader->rules[i];
    return true;
}
