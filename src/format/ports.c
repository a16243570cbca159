/* The file of source ports that `closwork steer` writes and a run reads. */
#include <stdlib.h>

#include "base/array.h"
#include "fabric/hash_ports.h"
#include "format/nodes.h"
#include "format/recognize.h"
#include "format/steering.h"
#include "format/write_csv.h"
#include "format/write_json.h"

enum {
    SRC,
    DST,
    SPORT,
    QP,
    FLOW,
    PATH,
    FORMAT,
};

const struct column port_columns[] = {
    [SRC] = { "src", .aliases = "source|from" },
    [DST] = { "dst", .aliases = "dest|destination|to" },
    [SPORT] = { "sport", .aliases = "src_port|source_port|port" },
    [QP] = { "qp", .aliases = "queue_pair", .optional = true },
    [FLOW] = { "flow", .aliases = "flow_id", .optional = true },
    [PATH] = { "path", .optional = true },
    [FORMAT] = { "format", .optional = true },
    { 0 },
};

uint32_t path_checksum(const char *text)
{
    uint64_t sum = 0;
    for (; *text; text++)
        sum = *text == ' ' ? sum : cw_mix64(sum + (unsigned char)*text);
    return sum ? (uint32_t)sum | 1 : 0;
}

static bool read_row(struct table *table, const struct routes *routes, struct port_table *ports,
                     struct cw_error *err)
{
    struct steered row = { 0 };
    int64_t sport = 0, queue_pair = 0, flow = -1;
    if (!table_check_format(table, FORMAT, err) ||
        !table_node(table, SRC, routes->topology, false, &row.src, err) ||
        !table_node(table, DST, routes->topology, false, &row.dst, err) ||
        !table_count(table, SPORT, 1, UINT16_MAX, &sport, err) ||
        !table_count(table, QP, 0, UINT32_MAX, &queue_pair, err) ||
        !table_quantity(table, FLOW, &flow, err))
        return false;
    if (queue_pair && flow >= 0)
        return fail_at(err, table->row.place,
                       "all flows of a queue pair have its port; leave out the flow");
    if (ports->rows.count == MAX_STEERED)
        return fail_at(err, table->row.place, "there are more rows than the limit of 4,194,304");
    row.sport = (uint16_t)sport;
    row.queue_pair = (uint32_t)queue_pair;
    row.flow = flow < 0 ? ANY_FLOW : (uint64_t)flow;
    return steered_add(&ports->rows, row, err);
}

bool read_ports(const char *path, const struct routes *routes, struct port_table *ports,
                struct notes *warnings, struct cw_error *err)
{
    struct table table;
    enum input_form form;
    const struct steered *repeated = NULL;
    uint64_t *lines = NULL;
    size_t capacity = 0, path_capacity = 0;
    bool ok = open_input(&table, path, INPUT_PORTS, &form, warnings, err);
    while (ok && (ok = table_next(&table, err)) && table.row.count) {
        ok = read_row(&table, routes, ports, err) &&
             ((ARRAY_RESERVE(lines, capacity, ports->rows.count) &&
               ARRAY_RESERVE(ports->paths, path_capacity, ports->rows.count)) ||
              fail_no_memory(err));
        if (ok && lines) {
            lines[ports->rows.count - 1] = table.row.place.line;
            ports->paths[ports->rows.count - 1] =
                path_checksum(unguarded_name(table_text(&table, PATH)));
        }
    }
    ok = ok && (lines || fail_at(err, text_file(&table.text), "the file has no ports")) &&
         port_table_index(ports, &repeated, err);
    if (ok && lines && repeated)
        ok = fail_at(err, (struct place){ path, lines[repeated - ports->rows.items], 0 },
                     "an earlier row gives this connection another port; remove one, or tell them "
                     "apart by qp or flow");
    free(lines);
    table_close(&table);
    return ok;
}

/* A connection with what both forms tell of it. */
struct port_row {
    const struct steered *connection;
    char *path;
    const char *certainty;
};

/* Of the next that is not pinned. Its path is NULL without memory; the next call frees it. */
static bool next_row(const struct routes *routes, struct hashing hashing,
                     const struct steered_list *connections, struct port_row *row)
{
    size_t next = row->connection ? (size_t)(row->connection - connections->items) + 1 : 0;
    free(row->path);
    row->path = NULL;
    while (next < connections->count && connections->items[next].pinned)
        next++;
    if (next == connections->count)
        return false;
    struct fabric_path path;
    row->connection = &connections->items[next];
    row->certainty =
        hash_certainty_name(hash_trace(routes, hashing, steered_tuple(row->connection), &path));
    row->path = format_path(routes->topology, &path);
    return true;
}

static void put_if(struct csv_writer *csv, bool present, uint64_t value)
{
    if (present)
        csv_put_count(csv, value);
    else
        csv_put_text(csv, "");
}

bool write_ports(FILE *file, const struct routes *routes, struct hashing hashing,
                 const struct steered_list *connections, struct cw_error *err)
{
    struct csv_writer csv = { .file = file };
    struct port_row row = { 0 };
    fputs("src,dst,qp,flow,sport,flow_label,bytes,path,hash,format\n", file);
    while (!ferror(file) && next_row(routes, hashing, connections, &row)) {
        const struct steered *own = row.connection;
        if (!row.path)
            return fail_no_memory(err);
        csv_put_node(&csv, routes->topology, own->src);
        csv_put_node(&csv, routes->topology, own->dst);
        put_if(&csv, own->queue_pair, own->queue_pair);
        put_if(&csv, own->flow != ANY_FLOW, own->flow);
        csv_put_count(&csv, own->sport);
        csv_put_count(&csv, flow_label_of_port(own->sport));
        csv_put_count(&csv, own->bytes < 0x1p64 ? (uint64_t)own->bytes : UINT64_MAX);
        csv_put_text(&csv, row.path);
        csv_put_text(&csv, row.certainty);
        csv_put_count(&csv, STEERING_FORMAT);
        csv_end_row(&csv);
    }
    free(row.path);
    csv_flush(&csv);
    return true;
}

json_t *json_of_ports(const struct routes *routes, struct hashing hashing,
                      const struct steered_list *connections)
{
    json_t *rows = json_array();
    struct port_row row = { 0 };
    while (rows && next_row(routes, hashing, connections, &row)) {
        const struct steered *own = row.connection;
        rows = json_with_item(
            rows,
            json_pack(
                "{so so so so si si so so ss}", "src",
                json_of_node_name(routes->topology, own->src), "dst",
                json_of_node_name(routes->topology, own->dst), "qp",
                own->queue_pair ? json_integer(own->queue_pair) : json_null(), "flow",
                own->flow != ANY_FLOW ? json_integer((json_int_t)own->flow) : json_null(), "sport",
                own->sport, "flow_label", (int)flow_label_of_port(own->sport), "bytes",
                own->bytes < 0x1p62 ? json_integer((json_int_t)own->bytes) : json_real(own->bytes),
                "path", row.path ? json_of_text(row.path) : NULL, "hash", row.certainty));
    }
    free(row.path);
    return rows;
}
