/* Topologies in YAML: `hosts`, `switches`, `links`, defaults for the links, and servers. */
#include "fabric/servers.h"
#include "format/nodes.h"
#include "format/topology/readers.h"

#define N_PARTS (LINK_LOSS + 1)

static const char *const parts[] = { "a", "b", "rate", "delay", "loss", NULL };

/* A list of names, or a count of nodes that go by their numbers. */
static bool add_nodes(const struct tree_entry *entry, bool is_switch, struct topology *topology,
                      struct cw_error *err)
{
    const struct tree_node *nodes = entry->value;
    int64_t count = 0;
    if (nodes->kind == TREE_MAP ||
        (nodes->kind == TREE_SCALAR && !parse_quantity(nodes->text, DIM_COUNT, 0, &count, err)))
        return fail_at(err, entry->place, "%s takes a count, or a list of names such as [x, y]",
                       entry->key);
    for (int64_t i = 0; i < count; i++)
        if (!topology_add_node(topology, NULL, is_switch, err))
            return fail_within(err, entry->place, entry->key);
    for (size_t i = 0; i < nodes->count; i++) {
        const struct tree_entry *item = &nodes->entries[i];
        if (!tree_check_scalar(item, "a node's name", err))
            return false;
        if (!topology_add_node(topology, item->value->text, is_switch, err))
            return fail_within(err, item->place, entry->key);
    }
    return true;
}

static bool parse_part(const char *text, size_t part, const struct topology *topology,
                       struct link *link, struct cw_error *err)
{
    switch (part) {
    case LINK_RATE:
        return parse_quantity(text, DIM_RATE, 0, &link->rate, err);
    case LINK_DELAY:
        return parse_quantity(text, DIM_TIME, 0, &link->delay, err);
    case LINK_LOSS:
        return parse_real(text, &link->loss, err);
    default:
        return find_node(topology, text, part == LINK_A ? &link->a : &link->b, err);
    }
}

/* Those that a map or a list has, from `first` on. */
static bool read_parts(const struct tree_node *node, size_t first, const struct topology *topology,
                       struct link *link, struct cw_error *err)
{
    for (size_t part = first; part < N_PARTS; part++) {
        const struct tree_entry *entry = tree_find(node, parts[part]);
        if (node->kind == TREE_LIST && part < node->count)
            entry = &node->entries[part];
        if (!entry)
            continue;
        if (!tree_check_scalar(entry, parts[part], err))
            return false;
        if (!parse_part(entry->value->text, part, topology, link, err))
            return fail_within(err, entry->place, parts[part]);
    }
    return true;
}

static bool add_link(const struct tree_entry *item, struct link link, struct import *import,
                     struct cw_error *err)
{
    const struct topology *topology = import->topology;
    const struct tree_node *node = item->value;
    if ((node->kind == TREE_MAP && !tree_check_keys(node, parts, err)) ||
        !read_parts(node, LINK_A, topology, &link, err))
        return false;
    if (link.a == NO_NODE || link.b == NO_NODE || node->count > N_PARTS)
        return fail_at(err, item->place,
                       "a link is [a, b, rate, delay, loss] or a map with these keys; only a and b "
                       "are needed");
    return import_link(import, link, err) || fail_within(err, item->place, NULL);
}

static bool read_quantity(const struct tree_node *root, const char *key, enum dimension dimension,
                          int64_t *value, struct cw_error *err)
{
    const struct tree_entry *entry = tree_find(root, key);
    return !entry || (tree_check_scalar(entry, key, err) &&
                      (parse_quantity(entry->value->text, dimension, 0, value, err) ||
                       fail_within(err, entry->place, key)));
}

static bool add_to_server(const struct tree_entry *item, uint32_t server, struct topology *topology,
                          struct cw_error *err)
{
    uint32_t host;
    if (!tree_check_scalar(item, "a host's name", err))
        return false;
    if (!find_node(topology, item->value->text, &host, err))
        return fail_within(err, item->place, "servers");
    struct node *node = &topology->nodes[host];
    if (node->is_switch || node->server)
        return fail_at(err, item->place, "servers: %.60s is %s; take it out", item->value->text,
                       node->is_switch ? "a switch" : "listed twice");
    node->server = server;
    return true;
}

static bool list_servers(const struct tree_entry *servers, struct topology *topology,
                         struct cw_error *err)
{
    bool is_list = servers->value->kind == TREE_LIST;
    for (size_t i = 0; is_list && i < servers->value->count; i++) {
        const struct tree_node *hosts = servers->value->entries[i].value;
        is_list = hosts->kind == TREE_LIST;
        for (size_t j = 0; is_list && j < hosts->count; j++)
            if (!add_to_server(&hosts->entries[j], (uint32_t)i + 1, topology, err))
                return false;
    }
    if (!is_list)
        return fail_at(err, servers->place,
                       "servers takes lists of hosts, such as [[g0, g1], [g2, g3]]");
    return servers_renumber(topology, err);
}

static bool read_servers(const struct tree_node *root, struct import *import, struct cw_error *err)
{
    const struct tree_entry *servers = tree_find(root, "servers");
    const struct tree_entry *size = tree_find(root, "gpus_per_server");
    int64_t n_gpus = 1;
    if (!read_quantity(root, "nvlink_rate", DIM_RATE, &import->nvlink_rate, err) ||
        !read_quantity(root, "nvlink_delay", DIM_TIME, &import->nvlink_delay, err) ||
        !read_quantity(root, "gpus_per_server", DIM_COUNT, &n_gpus, err))
        return false;
    if (servers && size)
        return fail_at(err, size->place,
                       "servers and gpus_per_server both set the servers; keep one");
    if (size)
        return servers_group(import->topology, n_gpus, err) || fail_within(err, size->place, NULL);
    return !servers || list_servers(servers, import->topology, err);
}

bool read_yaml_topology(const struct tree_node *root, struct import *import, struct cw_error *err)
{
    static const char *const keys[] = { "hosts",       "switches",     "links",   "rate",
                                        "delay",       "loss",         "servers", "gpus_per_server",
                                        "nvlink_rate", "nvlink_delay", NULL };
    struct topology *topology = import->topology;
    const struct tree_entry *hosts = tree_find(root, "hosts"), *links = tree_find(root, "links");
    const struct tree_entry *switches = tree_find(root, "switches");
    struct link usual = bare_link(NO_NODE, NO_NODE);
    if (!tree_check_keys(root, keys, err) || !read_parts(root, LINK_RATE, topology, &usual, err) ||
        (hosts && !add_nodes(hosts, false, topology, err)) ||
        (switches && !add_nodes(switches, true, topology, err)) || !read_servers(root, import, err))
        return false;
    if (!links)
        return true;
    if (!hosts)
        return fail_at(err, links->place, "the links need nodes; add 'hosts:' and 'switches:'");
    if (links->value->kind != TREE_LIST)
        return fail_at(err, links->place, "links takes a list, with items such as '- [h0, s0]'");
    for (size_t i = 0; i < links->value->count; i++)
        if (!add_link(&links->value->entries[i], usual, import, err))
            return false;
    return true;
}
