/* CSV with a row for each link, and the values of a link as the other readers take them. */
#include "format/nodes.h"
#include "format/recognize.h"
#include "format/topology/readers.h"

const struct column link_columns[] = {
    [LINK_A] = { "a", .aliases = "src|source|from" },
    [LINK_B] = { "b", .aliases = "dst|target|to" },
    [LINK_RATE] = { "rate", .aliases = "bandwidth|speed", .dimension = DIM_RATE },
    [LINK_DELAY] = { "delay", .aliases = "latency", .dimension = DIM_TIME },
    [LINK_LOSS] = { "loss", .aliases = "error_rate", .optional = true },
    [LINK_A_KIND] = { "a_kind", .optional = true },
    [LINK_B_KIND] = { "b_kind", .optional = true },
    { 0 },
};

bool read_link_values(struct table *table, struct link *link, struct cw_error *err)
{
    return table_quantity(table, LINK_RATE, &link->rate, err) &&
           table_quantity(table, LINK_DELAY, &link->delay, err) &&
           table_real(table, LINK_LOSS, &link->loss, err);
}

static bool names_column(const char *key, enum link_column column)
{
    return is_listed(key, link_columns[column].name) ||
           is_listed(key, link_columns[column].aliases);
}

bool read_link_attribute(const char *key, const char *value, struct link *link,
                         struct cw_error *err)
{
    bool ok = true;
    if (names_column(key, LINK_RATE))
        ok = parse_quantity(value, DIM_RATE, 0, &link->rate, err);
    else if (names_column(key, LINK_DELAY))
        ok = parse_quantity(value, DIM_TIME, 0, &link->delay, err);
    else if (names_column(key, LINK_LOSS))
        ok = parse_real(value, &link->loss, err);
    return ok || fail_within(err, NO_PLACE, key);
}

/* A node is made where it first appears, and must say there what it is. */
static bool read_named_end(const struct table *table, size_t column, size_t kind_column,
                           struct topology *topology, uint32_t *node, struct cw_error *err)
{
    const char *name = unguarded_name(table_text(table, column));
    const char *kind = table_text(table, kind_column);
    bool is_switch = is_listed(kind, "switch");
    if (*kind && !is_switch && !is_listed(kind, "host")) {
        cw_fail(err, "'%.60s' is neither host nor switch", kind);
        return table_fail_in(table, kind_column, err);
    }
    *node = topology_find(topology, name);
    if (*node != NO_NODE && *kind && topology->nodes[*node].is_switch != is_switch)
        return fail_at(err, table->row.place, "%.60s is a %s here, but a %s above", name,
                       is_switch ? "switch" : "host", is_switch ? "host" : "switch");
    if (*node != NO_NODE)
        return true;
    if (!*kind)
        return fail_at(err, table->row.place,
                       "is %.60s a host or a switch? Say so in a column %s, in its first row", name,
                       link_columns[kind_column].name);
    *node = topology->n_nodes;
    return topology_add_node(topology, name, is_switch, err) || table_fail_in(table, column, err);
}

bool read_csv_topology(struct table *table, struct import *import, struct cw_error *err)
{
    struct topology *topology = import->topology;
    while (table_next(table, err)) {
        struct link link = { 0 };
        if (!table->row.count)
            return number_by_names(topology, err);
        if (!read_named_end(table, LINK_A, LINK_A_KIND, topology, &link.a, err) ||
            !read_named_end(table, LINK_B, LINK_B_KIND, topology, &link.b, err) ||
            !read_link_values(table, &link, err))
            return false;
        if (!topology_add_link(topology, link, err))
            return fail_within(err, table->row.place, NULL);
    }
    return false;
}
