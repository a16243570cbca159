/* Topologies that are tables of links: the ns-3 RDMA form, and CSV with names. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "format/forms.h"
#include "format/input.h"
#include "format/nodes.h"
#include "format/recognize.h"

/* People cut an ns-3 file short by its count of links, which leaves some nodes without one. */
#define MAX_SPARE_NODES 4096

enum {
    A,
    B,
    RATE,
    DELAY,
    LOSS,
    A_KIND,
    B_KIND
};

const struct column link_columns[] = {
    [A] = { "a", .aliases = "src|source|from" },
    [B] = { "b", .aliases = "dst|target|to" },
    [RATE] = { "rate", .aliases = "bandwidth|speed", .dimension = DIM_RATE },
    [DELAY] = { "delay", .aliases = "latency", .dimension = DIM_TIME },
    [LOSS] = { "loss", .aliases = "error_rate", .optional = true },
    [A_KIND] = { "a_kind", .optional = true },
    [B_KIND] = { "b_kind", .optional = true },
    { 0 },
};

static bool read_link_values(struct table *table, struct link *link, struct cw_error *err)
{
    return table_quantity(table, RATE, &link->rate, err) &&
           table_quantity(table, DELAY, &link->delay, err) &&
           table_real(table, LOSS, &link->loss, err);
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

/* NO_NODE unless the name is a number that a node of this topology could have. */
static uint32_t number_in_name(const struct topology *topology, uint32_t node)
{
    const char *name = topology->nodes[node].name;
    int64_t number;
    bool is_number = read_plain_count(name, &number) && (*name != '0' || !name[1]);
    return is_number && number < topology->n_nodes ? (uint32_t)number : NO_NODE;
}

/* Nodes that are named 0 to n - 1 keep those numbers, on which hashes and traffic depend. */
static bool number_by_names(struct topology *topology, struct cw_error *err)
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

static bool read_csv(struct table *table, struct topology *topology, struct cw_error *err)
{
    while (table_next(table, err)) {
        struct link link = { 0 };
        if (!table->row.count)
            return number_by_names(topology, err);
        if (!read_named_end(table, A, A_KIND, topology, &link.a, err) ||
            !read_named_end(table, B, B_KIND, topology, &link.b, err) ||
            !read_link_values(table, &link, err))
            return false;
        if (!topology_add_link(topology, link, err))
            return fail_within(err, table->row.place, NULL);
    }
    return false;
}

struct listed_switch {
    uint32_t node;
    uint64_t line;
};

struct listed_link {
    struct link link;
    uint64_t line;
};

/* The rows wait here, so that nothing is allocated on the word of the counts alone. */
struct ns3_topology {
    struct table *table;
    struct place counts_place;
    int64_t n_nodes, n_switches, n_links;
    struct listed_switch *switches;
    struct listed_link *links;
    size_t switch_capacity, link_capacity;
};

static bool read_count(struct table *table, size_t field, const char *what, int64_t most,
                       int64_t *count, struct cw_error *err)
{
    if (!number_quantity(&table->numbers, table->row.items[field], DIM_COUNT, 0, count, err))
        return fail_within(err, table->row.place, what);
    return *count <= most ||
           fail_at(err, table->row.place, "%" PRId64 " %s are more than the limit of %" PRId64,
                   *count, what, most);
}

static bool read_counts(struct ns3_topology *file, struct cw_error *err)
{
    struct table *table = file->table;
    if (!fields_next(&table->row, &table->text, SPLIT_AT_ANY, err) ||
        !read_count(table, 0, "nodes", MAX_HOSTS + MAX_SWITCHES, &file->n_nodes, err) ||
        !read_count(table, 1, "switches", MAX_SWITCHES, &file->n_switches, err) ||
        !read_count(table, 2, "links", MAX_LINKS, &file->n_links, err))
        return false;
    file->counts_place = table->row.place;
    if (file->n_switches > file->n_nodes)
        return fail_at(err, file->counts_place,
                       "more switches than nodes; the counts are 'nodes switches links'");
    if (file->n_nodes > 2 * file->n_links + MAX_SPARE_NODES)
        return fail_at(err, file->counts_place,
                       "%" PRId64 " links cannot join %" PRId64
                       " nodes; the counts are 'nodes switches links'",
                       file->n_links, file->n_nodes);
    return true;
}

static bool read_node_number(const struct ns3_topology *file, const char *text, uint32_t *node,
                             struct cw_error *err)
{
    struct table *table = file->table;
    int64_t number;
    if (!number_quantity(&table->numbers, text, DIM_COUNT, 0, &number, err))
        return fail_within(err, table->row.place, "node");
    if (number >= file->n_nodes)
        return fail_at(err, table->row.place,
                       "no node %" PRId64 ": line %" PRIu64 " declares %" PRId64
                       " nodes, numbered from 0",
                       number, file->counts_place.line, file->n_nodes);
    *node = (uint32_t)number;
    return true;
}

static bool is_link_row(const struct fields *row)
{
    struct cw_error ignored;
    int64_t rate;
    return row->count > RATE && parse_quantity(row->items[RATE], DIM_RATE, 0, &rate, &ignored) &&
           rate > 0;
}

/* The list may run over several lines. */
static bool read_switches(struct ns3_topology *file, struct cw_error *err)
{
    struct fields *row = &file->table->row;
    for (size_t n = 0, declared = (size_t)file->n_switches; n < declared;) {
        if (!fields_next(row, &file->table->text, SPLIT_AT_ANY, err))
            return false;
        bool ended = !row->count || is_link_row(row);
        if (ended || n + row->count > declared)
            return fail_at(err, row->place,
                           "line %" PRIu64 " declares %zu switches, but the list after it has %zu",
                           file->counts_place.line, declared, ended ? n : n + row->count);
        if (!ARRAY_RESERVE(file->switches, file->switch_capacity, n + row->count))
            return fail_no_memory(err);
        for (size_t i = 0; i < row->count; i++, n++) {
            file->switches[n].line = row->place.line;
            if (!read_node_number(file, row->items[i], &file->switches[n].node, err))
                return false;
        }
    }
    return true;
}

static bool read_links(struct ns3_topology *file, struct cw_error *err)
{
    static const size_t order[] = { A, B, RATE, DELAY, LOSS };
    struct table *table = file->table;
    table_fix_columns(table, link_columns, order, ARRAY_COUNT(order), "a b rate delay loss");
    table_declare(table, (uint64_t)file->n_links, file->counts_place.line, "links");
    for (size_t n = 0; table_next(table, err); n++) {
        struct link link = { 0 };
        if (!table->row.count)
            return true;
        if (!read_node_number(file, table_text(table, A), &link.a, err) ||
            !read_node_number(file, table_text(table, B), &link.b, err) ||
            !read_link_values(table, &link, err))
            return false;
        if (!ARRAY_RESERVE(file->links, file->link_capacity, n + 1))
            return fail_no_memory(err);
        file->links[n] = (struct listed_link){ link, table->row.place.line };
    }
    return false;
}

static struct place on_line(const struct ns3_topology *file, uint64_t line)
{
    return (struct place){ .file = file->counts_place.file, .line = line };
}

static bool add_nodes(const struct ns3_topology *file, struct topology *topology,
                      struct cw_error *err)
{
    bool *is_switch = calloc((size_t)file->n_nodes + 1, sizeof *is_switch);
    if (!is_switch)
        return fail_no_memory(err);
    bool ok = true;
    for (int64_t i = 0; ok && i < file->n_switches; i++) {
        struct listed_switch listed = file->switches[i];
        if (is_switch[listed.node])
            ok = fail_at(err, on_line(file, listed.line), "switch %" PRIu32 " is listed twice",
                         listed.node);
        is_switch[listed.node] = true;
    }
    for (int64_t node = 0; ok && node < file->n_nodes; node++)
        ok = topology_add_node(topology, NULL, is_switch[node], err) ||
             fail_within(err, file->counts_place, NULL);
    free(is_switch);
    return ok;
}

static bool read_ns3(struct table *table, struct topology *topology, struct cw_error *err)
{
    struct ns3_topology file = { .table = table };
    bool ok = read_counts(&file, err) && read_switches(&file, err) && read_links(&file, err) &&
              add_nodes(&file, topology, err);
    for (size_t i = 0; ok && i < table->n_rows; i++)
        ok = topology_add_link(topology, file.links[i].link, err) ||
             fail_within(err, on_line(&file, file.links[i].line), NULL);
    free(file.switches);
    free(file.links);
    return ok;
}

bool read_topology(const char *path, struct topology *topology, struct notes *warnings,
                   struct cw_error *err)
{
    *topology = (struct topology){ 0 };
    struct place place = { .file = path };
    struct table table;
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_TOPOLOGY, &form, warnings, err);
    if (ok && form == FORM_YAML)
        ok = read_yaml_topology(&table.text, topology, err);
    else if (ok)
        ok = form == FORM_CSV ? read_csv(&table, topology, err) : read_ns3(&table, topology, err);
    table_close(&table);
    if (ok && !topology->n_links)
        return fail_at(err, place, "the topology has no links");
    return ok && (topology_finish(topology, err) || fail_within(err, place, NULL));
}
