#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "fabric/node_list.h"
#include "format/header.h"
#include "format/tenants.h"
#include "format/yaml_tree.h"

#define MAX_SUBNETS 1024

static const struct acl_rule any_packet = { .sport.last = UINT16_MAX, .dport.last = UINT16_MAX };

/* One value stands for a list of one. */
static size_t item_count(const struct tree_entry *entry)
{
    return entry->value->kind == TREE_LIST ? entry->value->count : 1;
}

static const struct tree_entry *item_at(const struct tree_entry *entry, size_t index)
{
    return entry->value->kind == TREE_LIST ? &entry->value->entries[index] : entry;
}

static bool check_map(const struct tree_entry *entry, const char *const *keys, const char *example,
                      struct cw_error *err)
{
    return entry->value->kind == TREE_MAP
               ? tree_check_keys(entry->value, keys, err)
               : fail_at(err, entry->place, "expected keys and values, such as %s", example);
}

static const struct tree_entry *required(const struct tree_entry *map, const char *key,
                                         const char *example, struct cw_error *err)
{
    const struct tree_entry *entry = tree_find(map->value, key);
    if (entry && entry->value->kind != TREE_NOTHING && item_count(entry))
        return entry;
    fail_at(err, entry ? entry->place : map->place, "give `%s`, as in `%s: %s`", key, key, example);
    return NULL;
}

typedef bool value_parser(const char *text, void *value, struct cw_error *err);

/* Leaves `value` alone if the map has no such key. */
static bool get_value(const struct tree_node *map, const char *key, value_parser *parse,
                      void *value, struct cw_error *err)
{
    const struct tree_entry *entry = tree_find(map, key);
    return !entry ||
           (tree_check_scalar(entry, key, err) &&
            (parse(entry->value->text, value, err) || fail_within(err, entry->place, key)));
}

static bool parse_up_to(const char *text, int64_t most, int64_t *number)
{
    struct cw_error ignored;
    return parse_quantity(text, DIM_COUNT, 1, number, &ignored) && *number <= most;
}

static bool as_text(const char *text, void *value, struct cw_error *err)
{
    return (*(char **)value = strdup(text)) || fail_no_memory(err);
}

static bool as_prefix(const char *text, void *value, struct cw_error *err)
{
    return parse_prefix(text, value, err);
}

static bool as_class(const char *text, void *value, struct cw_error *err)
{
    int64_t number;
    if (!parse_up_to(text, CW_MAX_CLASSES - 1, &number))
        return cw_fail(err, "'%.40s' is no traffic class; give one from 0 to 7", text);
    *(int *)value = (int)number;
    return true;
}

static bool as_action(const char *text, void *value, struct cw_error *err)
{
    *(bool *)value = is_listed(text, "permit|allow");
    return *(bool *)value || is_listed(text, "deny|drop") ||
           cw_fail(err, "'%.40s' is neither permit nor deny", text);
}

static bool as_protocol(const char *text, void *value, struct cw_error *err)
{
    int64_t number = is_listed(text, "udp")    ? UDP_PROTOCOL
                     : is_listed(text, "tcp")  ? 6
                     : is_listed(text, "icmp") ? 1
                                               : ANY_PROTOCOL;
    if (!number && !is_listed(text, "any|ip") && !parse_up_to(text, UINT8_MAX, &number))
        return cw_fail(err, "'%.40s' is no protocol; give udp, tcp, icmp, any or a number", text);
    *(uint8_t *)value = (uint8_t)number;
    return true;
}

static bool as_ports(const char *text, void *value, struct cw_error *err)
{
    if (is_listed(text, "any"))
        return true;
    const char *dash = strchr(text, '-');
    char *head = strndup(text, strcspn(text, "-"));
    if (!head)
        return fail_no_memory(err);
    int64_t first, last;
    bool ok = parse_up_to(head, UINT16_MAX, &first) &&
              parse_up_to(dash ? dash + 1 : head, UINT16_MAX, &last) && first <= last;
    free(head);
    if (ok)
        *(struct port_range *)value = (struct port_range){ (uint16_t)first, (uint16_t)last };
    return ok || cw_fail(err, "'%.40s' is no port; write 4791, 49152-65535 or any", text);
}

static bool get_hosts(const struct tree_entry *entry, const struct topology *topology,
                      uint32_t **hosts, size_t *count, struct cw_error *err)
{
    struct number_list list = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < item_count(entry); i++) {
        const struct tree_entry *item = item_at(entry, i);
        ok = tree_check_scalar(item, "hosts", err) &&
             (parse_hosts(item->value->text, topology, REPEATS_REFUSED, &list, err) ||
              fail_within(err, item->place, "hosts"));
        if (ok && list.count > topology->n_hosts)
            ok = fail_at(err, item->place, "hosts: some are repeated; name each once");
    }
    *hosts = list.items;
    *count = list.count;
    return ok && (list.count || fail_at(err, entry->place, "hosts: name some, such as 0-15"));
}

static bool read_rule(const struct tree_entry *entry, const struct topology *topology,
                      struct acl_rule *rule, struct cw_error *err)
{
    static const char *const keys[] = { "action",   "hosts", "src",   "dst",
                                        "protocol", "sport", "dport", NULL };
    const struct tree_node *map = entry->value;
    *rule = any_packet;
    if (!check_map(entry, keys, "{action: permit, dport: 4791}", err) ||
        !required(entry, "action", "permit", err))
        return false;
    const struct tree_entry *hosts = tree_find(map, "hosts");
    if (hosts && !get_hosts(hosts, topology, &rule->hosts, &rule->n_hosts, err))
        return false;
    if (hosts)
        qsort(rule->hosts, rule->n_hosts, sizeof *rule->hosts, compare_uint32);
    return get_value(map, "action", as_action, &rule->permits, err) &&
           get_value(map, "src", as_prefix, &rule->src, err) &&
           get_value(map, "dst", as_prefix, &rule->dst, err) &&
           get_value(map, "protocol", as_protocol, &rule->protocol, err) &&
           get_value(map, "sport", as_ports, &rule->sport, err) &&
           get_value(map, "dport", as_ports, &rule->dport, err);
}

/* Without an ACL everything enters the VRF. */
static bool read_acl(const struct tree_entry *acl, const struct topology *topology,
                     struct tenant *tenant, struct cw_error *err)
{
    size_t count = acl ? item_count(acl) : 1;
    if (count > MAX_ACL_RULES)
        return fail_at(err, acl->place, "the ACL passes the limit of %d rules", MAX_ACL_RULES);
    tenant->rules = array_aligned(count, sizeof *tenant->rules);
    if (!tenant->rules)
        return fail_no_memory(err);
    tenant->n_rules = count;
    if (!acl) {
        *tenant->rules = any_packet;
        tenant->rules->permits = true;
    }
    for (size_t i = 0; acl && i < count; i++)
        if (!read_rule(item_at(acl, i), topology, &tenant->rules[i], err))
            return false;
    return true;
}

static bool read_subnets(const struct tree_entry *entry, struct tenant *tenant,
                         struct cw_error *err)
{
    tenant->n_subnets = item_count(entry);
    if (tenant->n_subnets > MAX_SUBNETS)
        return fail_at(err, entry->place, "a tenant has at most %d subnets", MAX_SUBNETS);
    tenant->subnets = array_aligned(tenant->n_subnets, sizeof *tenant->subnets);
    if (!tenant->subnets)
        return fail_no_memory(err);
    for (size_t i = 0; i < tenant->n_subnets; i++) {
        const struct tree_entry *item = item_at(entry, i);
        if (!tree_check_scalar(item, "subnets", err))
            return false;
        if (!parse_prefix(item->value->text, &tenant->subnets[i], err))
            return fail_within(err, item->place, "subnets");
    }
    return true;
}

static bool read_tenant(const struct tree_entry *entry, const struct topology *topology,
                        struct tenant *tenant, struct cw_error *err)
{
    static const char *const keys[] = {
        "name", "hosts", "subnets", "class", "traffic", "acl", NULL
    };
    const struct tree_node *map = entry->value;
    *tenant = (struct tenant){ .place = entry->place, .traffic_class = -1 };
    if (!check_map(entry, keys, "{name: red, hosts: 0-15, subnets: 10.0.0.0/24}", err) ||
        !required(entry, "name", "red", err) || !required(entry, "hosts", "0-15", err) ||
        !required(entry, "subnets", "10.0.0.0/24", err))
        return false;
    return get_value(map, "name", as_text, &tenant->name, err) &&
           get_hosts(tree_find(map, "hosts"), topology, &tenant->hosts, &tenant->n_hosts, err) &&
           read_subnets(tree_find(map, "subnets"), tenant, err) &&
           get_value(map, "class", as_class, &tenant->traffic_class, err) &&
           get_value(map, "traffic", as_text, &tenant->traffic, err) &&
           read_acl(tree_find(map, "acl"), topology, tenant, err);
}

static bool check_name(const struct tenants *tenants, size_t index, struct cw_error *err)
{
    const struct tenant *tenant = &tenants->items[index];
    if (!*tenant->name || strlen(tenant->name) > MAX_TENANT_NAME)
        return fail_at(err, tenant->place, "give the tenant a name of 1 to %d bytes",
                       MAX_TENANT_NAME);
    for (size_t i = 0; i < index; i++)
        if (strcasecmp(tenants->items[i].name, tenant->name) == 0)
            return fail_at(err, tenant->place, "two tenants are named %s; rename one",
                           tenant->name);
    return true;
}

static bool read_list(const struct tree_entry *file, const struct topology *topology,
                      struct tenants *tenants, struct cw_error *err)
{
    static const char *const keys[] = { "tenants", NULL };
    if (!tree_check_keys(file->value, keys, err))
        return false;
    const struct tree_entry *list =
        required(file, "tenants", "[{name: red, hosts: 0-15, subnets: 10.0.0.0/24}]", err);
    if (!list)
        return false;
    if (item_count(list) > MAX_TENANTS)
        return fail_at(err, list->place, "the list passes the limit of %d tenants", MAX_TENANTS);
    tenants->items = array_aligned(item_count(list), sizeof *tenants->items);
    if (!tenants->items)
        return fail_no_memory(err);
    tenants->count = item_count(list);
    for (size_t i = 0; i < tenants->count; i++)
        if (!read_tenant(item_at(list, i), topology, &tenants->items[i], err) ||
            !check_name(tenants, i, err))
            return false;
    return tenants_finish(tenants, topology, err);
}

bool read_tenants(const char *path, const struct topology *topology, struct tenants *tenants,
                  struct cw_error *err)
{
    struct text text = { 0 };
    struct yaml_tree tree = { 0 };
    bool ok = text_open(&text, path, err) && yaml_tree_read(&tree, &text, TENANTS_FORMAT, err) &&
              read_list(&(struct tree_entry){ .place = text_file(&text), .value = tree.root },
                        topology, tenants, err);
    yaml_tree_free(&tree);
    text_close(&text);
    return ok;
}
