/* Topologies in YAML: `hosts`, `switches`, `links`, and defaults for the links. */
#include "format/forms.h"
#include "format/nodes.h"
#include "format/yaml_tree.h"

#define TOPOLOGY_FORMAT 1
#define DEFAULT_RATE INT64_C(100000000000)
#define DEFAULT_DELAY CW_US

/* In the order of a link that is written as a list. */
enum {
    A,
    B,
    RATE,
    DELAY,
    LOSS,
    N_PARTS
};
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
    case RATE:
        return parse_quantity(text, DIM_RATE, 0, &link->rate, err);
    case DELAY:
        return parse_quantity(text, DIM_TIME, 0, &link->delay, err);
    case LOSS:
        return parse_real(text, &link->loss, err);
    default:
        return find_node(topology, text, part == A ? &link->a : &link->b, err);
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

static bool add_link(const struct tree_entry *item, struct link link, struct topology *topology,
                     struct cw_error *err)
{
    const struct tree_node *node = item->value;
    if ((node->kind == TREE_MAP && !tree_check_keys(node, parts, err)) ||
        !read_parts(node, A, topology, &link, err))
        return false;
    if (link.a == NO_NODE || link.b == NO_NODE || node->count > N_PARTS)
        return fail_at(err, item->place,
                       "a link is [a, b, rate, delay, loss] or a map with these keys; only a and b "
                       "are needed");
    return topology_add_link(topology, link, err) || fail_within(err, item->place, NULL);
}

static bool read_root(const struct tree_node *root, struct topology *topology, struct cw_error *err)
{
    static const char *const keys[] = {
        "hosts", "switches", "links", "rate", "delay", "loss", NULL
    };
    const struct tree_entry *hosts = tree_find(root, "hosts"), *links = tree_find(root, "links");
    const struct tree_entry *switches = tree_find(root, "switches");
    struct link usual = { NO_NODE, NO_NODE, .rate = DEFAULT_RATE, .delay = DEFAULT_DELAY };
    if (!tree_check_keys(root, keys, err) || !read_parts(root, RATE, topology, &usual, err) ||
        (hosts && !add_nodes(hosts, false, topology, err)) ||
        (switches && !add_nodes(switches, true, topology, err)))
        return false;
    if (!links)
        return true;
    if (!hosts)
        return fail_at(err, links->place, "the links need nodes; add 'hosts:' and 'switches:'");
    if (links->value->kind != TREE_LIST)
        return fail_at(err, links->place, "links takes a list, with items such as '- [h0, s0]'");
    for (size_t i = 0; i < links->value->count; i++)
        if (!add_link(&links->value->entries[i], usual, topology, err))
            return false;
    return true;
}

bool read_yaml_topology(struct text *text, struct topology *topology, struct cw_error *err)
{
    struct yaml_tree tree;
    bool ok =
        yaml_tree_read(&tree, text, TOPOLOGY_FORMAT, err) && read_root(tree.root, topology, err);
    yaml_tree_free(&tree);
    return ok;
}
