#include "format/nodes.h"

#include <inttypes.h>
#include <string.h>

#include "base/suggest.h"
#include "format/numbers.h"

/* A spreadsheet may have made `7.0` of 7. */
static uint32_t find_respelled(const struct topology *topology, const char *name)
{
    struct number_style style = { 0 };
    struct cw_error ignored;
    int64_t number;

    if (!number_quantity(&style, name, DIM_COUNT, 0, &number, &ignored))
        return topology_find(topology, unguarded_name(name));
    return topology_find(topology, format_decimal(number, 1).text);
}

bool find_node(const struct topology *topology, const char *name, uint32_t *node,
               struct cw_error *err)
{
    int64_t number;
    if (!topology->names && read_plain_count(name, &number) && number < topology->n_nodes)
        *node = (uint32_t)number;
    else
        *node = topology_find(topology, name);
    if (*node == NO_NODE)
        *node = find_respelled(topology, name);
    if (*node != NO_NODE)
        return true;

    struct suggestion suggestion = { .typed = name };
    const char *example = NULL;
    for (uint32_t i = topology->n_nodes; i-- > 0;) {
        if (topology->nodes[i].name) {
            example = topology->nodes[i].name;
            suggestion_offer(&suggestion, example);
        }
    }
    if (example)
        return cw_fail(
            err,
            "no node '%.60s'%s; names must match the topology's byte for byte, such as '%.60s'",
            name, suggestion.hint, example);
    return cw_fail(err, "no node '%.60s': the topology has %" PRIu32 " nodes, numbered from 0",
                   name, topology->n_nodes);
}

/* NO_NODE unless the name is a number that a node of this topology could have. */
static uint32_t number_in_name(const struct topology *topology, uint32_t node)
{
    const char *name = topology->nodes[node].name;
    int64_t number;
    bool is_number = read_plain_count(name, &number) && (*name != '0' || !name[1]);
    return is_number && number < topology->n_nodes ? (uint32_t)number : NO_NODE;
}

bool number_by_names(struct topology *topology, struct cw_error *err)
{
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        if (number_in_name(topology, node) == NO_NODE)
            return true;
    struct topology named = *topology;
    *topology = (struct topology){ 0 };
    bool ok = true;
    for (uint32_t number = 0; ok && number < named.n_nodes; number++) {
        uint32_t node = topology_find(&named, format_decimal(number, 1).text);
        ok = topology_add_node(topology, NULL, named.nodes[node].is_switch, err);
        if (ok)
            topology->nodes[number].server = named.nodes[node].server;
    }
    for (uint32_t i = 0; ok && i < named.n_links; i++) {
        struct link link = named.links[i];
        link.a = number_in_name(&named, link.a);
        link.b = number_in_name(&named, link.b);
        ok = topology_add_link(topology, link, err);
    }
    topology_free(&named);
    return ok;
}

bool table_node(const struct table *table, size_t column, const struct topology *topology,
                bool is_switch, uint32_t *node, struct cw_error *err)
{
    const char *name = table_text(table, column);
    return (find_node(topology, name, node, err) &&
            (topology->nodes[*node].is_switch == is_switch ||
             cw_fail(err, "%.60s is a %s; give a %s", name, is_switch ? "host" : "switch",
                     is_switch ? "switch" : "host"))) ||
           table_fail_in(table, column, err);
}
