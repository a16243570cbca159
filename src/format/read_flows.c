/* Flow files: CSV, and the forms of conweave-ns3 and HPCC. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/map.h"
#include "format/flow_list.h"
#include "format/htsim.h"
#include "format/input.h"
#include "format/nodes.h"
#include "format/recognize.h"

#define MAX_CLASS 7

enum {
    SRC,
    DST,
    BYTES,
    START,
    CLASS,
    SPORT,
    DPORT,
    QP
};

const struct column flow_columns[] = {
    [SRC] = { "src", .aliases = "source|from" },
    [DST] = { "dst", .aliases = "dest|destination|to" },
    [BYTES] = { "bytes", .aliases = "size|flow_size", .dimension = DIM_BYTES, .bare_unit = 1 },
    [START] = { "start", .aliases = "start_time", .dimension = DIM_TIME },
    [CLASS] = { "class", .aliases = "traffic_class", .optional = true },
    [SPORT] = { "sport", .aliases = "src_port", .optional = true },
    [DPORT] = { "dport", .aliases = "dst_port", .optional = true },
    [QP] = { "qp", .aliases = "queue_pair", .optional = true },
    { 0 },
};

/* The first row tells which of the two forms the file has. */
static bool start_ns3(struct table *table, struct cw_error *err)
{
    static const size_t conweave[] = { SRC, DST, CLASS, BYTES, START };
    static const size_t hpcc[] = { SRC, DST, CLASS, DPORT, BYTES, START };
    int64_t count;
    if (!fields_next(&table->row, &table->text, SPLIT_AT_ANY, err))
        return false;
    if (!number_quantity(&table->numbers, table->row.items[0], DIM_COUNT, 0, &count, err))
        return fail_within(err, table->row.place, "the number of flows");
    table_declare(table, (uint64_t)count, table->row.place.line, "flows");

    if (!fields_next(&table->row, &table->text, SPLIT_AT_ANY, err))
        return false;
    table->text.held = true;
    if (table->row.count >= ARRAY_COUNT(hpcc))
        table_fix_columns(table, flow_columns, hpcc, ARRAY_COUNT(hpcc),
                          "src dst class dport bytes start");
    else
        table_fix_columns(table, flow_columns, conweave, ARRAY_COUNT(conweave),
                          "src dst class bytes start");
    table->header.units[START] = CW_SECOND;
    return true;
}

static bool read_host(const struct table *table, size_t column, const struct topology *topology,
                      uint32_t *host, struct cw_error *err)
{
    const char *name = table_text(table, column);
    if (!find_node(topology, name, host, err))
        return table_fail_in(table, column, err);
    if (!topology->nodes[*host].is_switch)
        return true;
    cw_fail(err, "%.60s is a switch; flows run between hosts", name);
    return table_fail_in(table, column, err);
}

static bool read_ends(const struct table *table, const struct routes *routes, struct flow *flow,
                      struct cw_error *err)
{
    if (!read_host(table, SRC, routes->topology, &flow->src, err) ||
        !read_host(table, DST, routes->topology, &flow->dst, err))
        return false;
    return routes_check_pair(routes, flow->src, flow->dst, err) ||
           fail_within(err, table->row.place, NULL);
}

static bool read_flow(struct table *table, const struct routes *routes, struct flow *flow,
                      struct cw_error *err)
{
    int64_t traffic_class = DEFAULT_TRAFFIC_CLASS, sport = 0, dport = 0, queue_pair = 0;
    if (!read_ends(table, routes, flow, err) || !table_quantity(table, BYTES, &flow->bytes, err) ||
        !table_quantity(table, START, &flow->start, err) ||
        !table_count(table, CLASS, 0, MAX_CLASS, &traffic_class, err) ||
        !table_count(table, SPORT, 0, UINT16_MAX, &sport, err) ||
        !table_count(table, DPORT, 0, UINT16_MAX, &dport, err) ||
        !table_count(table, QP, 0, UINT32_MAX, &queue_pair, err))
        return false;
    flow->traffic_class = (uint8_t)traffic_class;
    flow->sport = (uint16_t)sport;
    flow->dport = (uint16_t)dport;
    flow->queue_pair = (uint32_t)queue_pair;
    return true;
}

struct first_row {
    struct flow flow;
    uint64_t line;
};

/* A queue pair has one class and one pair of ports, so its rows must agree on them. */
static bool check_queue_pair(struct map *first_rows, const struct flow *flow, struct place place,
                             struct cw_error *err)
{
    if (!flow->queue_pair)
        return true;
    uint64_t pair = (uint64_t)flow->src << 32 | flow->dst;
    struct first_row *first = map_find(first_rows, pair, flow->queue_pair);
    if (!first) {
        first = malloc(sizeof *first);
        if (!first || !map_add(first_rows, pair, flow->queue_pair, first)) {
            free(first);
            return fail_no_memory(err);
        }
        *first = (struct first_row){ *flow, place.line };
    }
    const char *differs = flow->traffic_class != first->flow.traffic_class ? "class"
                          : flow->sport != first->flow.sport               ? "sport"
                          : flow->dport != first->flow.dport               ? "dport"
                                                                           : NULL;
    return !differs || fail_at(err, place,
                               "qp %" PRIu32 " of these hosts has another %s on line %" PRIu64
                               "; give the same, or another qp",
                               flow->queue_pair, differs, first->line);
}

static bool read_rows(struct table *table, const struct routes *routes, struct map *first_rows,
                      struct workload *list, struct cw_error *err)
{
    for (struct flow flow = { 0 }; table_next(table, err); flow.id++) {
        if (!table->row.count)
            return flow.id || fail_at(err, text_file(&table->text), "the file has no flows");
        if (!read_flow(table, routes, &flow, err) ||
            !check_queue_pair(first_rows, &flow, table->row.place, err) ||
            !flow_list_add(list, &flow, err))
            return false;
    }
    return false;
}

static bool read_table(struct table *table, const struct routes *routes, const char *source,
                       struct workload **workload, struct cw_error *err)
{
    *workload = flow_list_new();
    if (!*workload)
        return fail_no_memory(err);
    struct map first_rows = { 0 };
    bool ok = read_rows(table, routes, &first_rows, *workload, err) &&
              flow_list_finish(*workload, source, err);
    map_free(&first_rows, free);
    return ok;
}

bool read_flows(const char *path, const struct routes *routes, struct workload **workload,
                struct notes *warnings, struct cw_error *err)
{
    *workload = NULL;
    const char *slash = strrchr(path, '/'), *source = slash ? slash + 1 : path;
    struct table table;
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_FLOWS, &form, warnings, err);
    if (ok && form == FORM_HTSIM)
        ok = read_htsim_flows(&table, routes, source, workload, err);
    else if (ok)
        ok = (form == FORM_CSV || start_ns3(&table, err)) &&
             read_table(&table, routes, source, workload, err);
    table_close(&table);
    return ok;
}
