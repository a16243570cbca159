/* The topologies of the ns-3 RDMA simulators. SimAI's has more counts, and lists NVSwitches. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "fabric/servers.h"
#include "format/recognize.h"
#include "format/topology/readers.h"

/* People cut an ns-3 file short by its count of links, which leaves some nodes without one. */
#define MAX_SPARE_NODES 4096

#define SIMAI_COUNTS 5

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
    bool is_simai;
    int64_t gpus_per_server, n_nvswitches; /* those come first among the switches */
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

bool starts_simai_topology(const struct fields *row)
{
    if (row->count != SIMAI_COUNTS + 1)
        return false;
    for (size_t i = 0; i < row->count; i++)
        if (starts_with_number(row->items[i]) != (i < SIMAI_COUNTS))
            return false;
    return true;
}

static bool read_counts(struct ns3_topology *file, struct cw_error *err)
{
    struct table *table = file->table;
    if (!fields_next(&table->row, &table->text, SPLIT_AT_ANY, err))
        return false;
    file->is_simai = starts_simai_topology(&table->row);
    file->counts_place = table->row.place;
    size_t rest = file->is_simai ? 3 : 1;
    const char *shape = file->is_simai ? "nodes gpus_per_server nvswitches switches links gpu_type"
                                       : "nodes switches links";
    if (!read_count(table, 0, "nodes", MAX_HOSTS + MAX_SWITCHES, &file->n_nodes, err) ||
        !read_count(table, rest, "switches", MAX_SWITCHES, &file->n_switches, err) ||
        !read_count(table, rest + 1, "links", MAX_LINKS, &file->n_links, err))
        return false;
    if (file->is_simai &&
        (!read_count(table, 1, "GPUs per server", MAX_PORTS, &file->gpus_per_server, err) ||
         !read_count(table, 2, "NVSwitches", MAX_SWITCHES, &file->n_nvswitches, err)))
        return false;
    file->n_switches += file->n_nvswitches;
    if (file->n_switches > file->n_nodes)
        return fail_at(err, file->counts_place, "more switches than nodes; the counts are '%s'",
                       shape);
    if (file->n_nodes > 2 * file->n_links + MAX_SPARE_NODES)
        return fail_at(err, file->counts_place,
                       "%" PRId64 " links cannot join %" PRId64 " nodes; the counts are '%s'",
                       file->n_links, file->n_nodes, shape);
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
    return row->count > LINK_RATE &&
           parse_quantity(row->items[LINK_RATE], DIM_RATE, 0, &rate, &ignored) && rate > 0;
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
    static const size_t order[] = { LINK_A, LINK_B, LINK_RATE, LINK_DELAY, LINK_LOSS };
    struct table *table = file->table;
    table_fix_columns(table, link_columns, order, ARRAY_COUNT(order), "a b rate delay loss");
    table_declare(table, (uint64_t)file->n_links, file->counts_place.line, "links");
    for (size_t n = 0; table_next(table, err); n++) {
        struct link link = { 0 };
        if (!table->row.count)
            return true;
        if (!read_node_number(file, table_text(table, LINK_A), &link.a, err) ||
            !read_node_number(file, table_text(table, LINK_B), &link.b, err) ||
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

static bool build(const struct ns3_topology *file, struct topology *topology, struct cw_error *err)
{
    if (!add_nodes(file, topology, err))
        return false;
    for (size_t i = 0; i < file->table->n_rows; i++)
        if (!topology_add_link(topology, file->links[i].link, err))
            return fail_within(err, on_line(file, file->links[i].line), NULL);
    return true;
}

static bool build_with_nvswitches(const struct ns3_topology *file, struct import *import,
                                  struct cw_error *err)
{
    bool *is_nvswitch = array_aligned((size_t)file->n_nodes, sizeof *is_nvswitch);
    if (!is_nvswitch)
        return fail_no_memory(err);
    for (int64_t i = 0; i < file->n_nvswitches; i++)
        is_nvswitch[file->switches[i].node] = true;
    struct topology graph = { 0 };
    bool ok = build(file, &graph, err) && fold_nvswitches(&graph, is_nvswitch, import, err);
    topology_free(&graph);
    free(is_nvswitch);
    if (ok && servers_regular_size(import->topology) != file->gpus_per_server)
        notes_add(import->warnings, file->counts_place,
                  "the NVSwitches do not join runs of %" PRId64
                  " GPUs, as this line says; the servers follow the NVSwitches",
                  file->gpus_per_server);
    return ok;
}

static bool build_any(const struct ns3_topology *file, struct import *import, struct cw_error *err)
{
    if (file->n_nvswitches)
        return build_with_nvswitches(file, import, err);
    if (!build(file, import->topology, err))
        return false;
    if (file->gpus_per_server < 2)
        return true;
    import->nvlink_rate = 0;
    return servers_group(import->topology, file->gpus_per_server, err) ||
           fail_within(err, file->counts_place, NULL);
}

bool read_ns3_topology(struct table *table, struct import *import, struct cw_error *err)
{
    struct ns3_topology file = { .table = table };
    bool ok = read_counts(&file, err) && read_switches(&file, err) && read_links(&file, err) &&
              build_any(&file, import, err);
    free(file.switches);
    free(file.links);
    return ok;
}
