/* The next hops that switches were seen to choose. */
#include <string.h>

#include "base/array.h"
#include "format/nodes.h"
#include "format/recognize.h"
#include "format/steering.h"

#define TCP_PROTOCOL 6

enum {
    SWITCH,
    SIP,
    DIP,
    PROTO,
    SPORT,
    DPORT,
    IN_PORT,
    OUT_PORT,
    NEXT_HOP,
};

const struct column observation_columns[] = {
    [SWITCH] = { "switch", .aliases = "node|device" },
    [SIP] = { "sip", .aliases = "src_ip|source_ip" },
    [DIP] = { "dip", .aliases = "dst_ip|destination_ip" },
    [PROTO] = { "proto", .aliases = "protocol", .optional = true },
    [SPORT] = { "sport", .aliases = "src_port" },
    [DPORT] = { "dport", .aliases = "dst_port", .optional = true },
    [IN_PORT] = { "in_port", .optional = true },
    [OUT_PORT] = { "out_port", .optional = true },
    [NEXT_HOP] = { "next_hop", .optional = true },
    { 0 },
};

static bool read_key(struct table *table, struct address_book *book, struct observation *seen,
                     struct cw_error *err)
{
    const struct hash_model *model = book->model;
    const char *protocol = table_text(table, PROTO);
    int64_t proto = is_listed(protocol, "tcp") ? TCP_PROTOCOL : UDP_PROTOCOL;
    int64_t sport = 0, dport = ROCE_PORT, in_port = 0;
    int64_t n_ports = model->routes->topology->nodes[seen->node].n_ports;
    size_t size;
    if (!parse_address(table_text(table, SIP), &seen->key.sip, &size, err))
        return table_fail_in(table, SIP, err);
    if (!address_book_find(book, table_text(table, DIP), &seen->dst, err))
        return table_fail_in(table, DIP, err);
    if (size != model->address_size)
        return fail_at(err, table->row.place, "one address is IPv4 and the other IPv6");
    if ((!is_listed(protocol, "tcp|udp") &&
         !table_count(table, PROTO, 0, UINT8_MAX, &proto, err)) ||
        !table_count(table, SPORT, 0, UINT16_MAX, &sport, err) ||
        !table_count(table, DPORT, 0, UINT16_MAX, &dport, err) ||
        !table_count(table, IN_PORT, 0, n_ports - 1, &in_port, err))
        return false;
    seen->key.dip = model->addresses[seen->dst];
    seen->key.proto = (uint8_t)proto;
    key_put_port(seen->key.sport, (uint16_t)sport);
    key_put_port(seen->key.dport, (uint16_t)dport);
    key_put_port(seen->key.in_port, (uint16_t)in_port);
    return true;
}

static bool read_choice(struct table *table, const struct routes *routes, struct observation *seen,
                        struct cw_error *err)
{
    const struct topology *topology = routes->topology;
    const char *neighbour = table_text(table, NEXT_HOP);
    uint32_t peer = NO_NODE, n_fitting = 0;
    int64_t port = -1;
    if (!table_quantity(table, OUT_PORT, &port, err))
        return false;
    if (*neighbour && !find_node(topology, neighbour, &peer, err))
        return table_fail_in(table, NEXT_HOP, err);
    if (port < 0 && !*neighbour)
        return fail_at(err, table->row.place, "the row has no value for out_port or next_hop");
    struct cw_next_hops hops = hash_next_hops(routes, seen->node, seen->dst, NULL);
    for (uint32_t i = 0; i < hops.count; i++) {
        if ((port < 0 || port == hops.ports[i]) &&
            (!*neighbour || peer == topology_port(topology, seen->node, hops.ports[i])->peer)) {
            seen->out_port = hops.ports[i];
            n_fitting++;
        }
    }
    if (n_fitting > 1)
        return fail_at(err, table->row.place, "several cables lead to %.60s; give the out_port",
                       neighbour);
    return n_fitting ||
           fail_at(
               err, table->row.place,
               "this is no next hop of %.60s on a shortest path to %.60s; ports count from 0 in "
               "the order of the topology's links, as `closwork path` shows them",
               table_text(table, SWITCH), table_text(table, DIP));
}

static bool read_row(struct table *table, struct address_book *book, struct observations *all,
                     struct cw_error *err)
{
    const struct routes *routes = book->model->routes;
    struct observation seen = { .place = table->row.place };
    if (all->count == MAX_OBSERVATIONS)
        return fail_at(
            err, seen.place,
            "there are more rows than the limit of 4,194,304; 400 for each group will do");
    if (!table_node(table, SWITCH, routes->topology, true, &seen.node, err) ||
        !read_key(table, book, &seen, err) || !read_choice(table, routes, &seen, err))
        return false;
    if (!ARRAY_RESERVE(all->items, all->capacity, all->count + 1))
        return fail_no_memory(err);
    all->items[all->count++] = seen;
    return true;
}

bool read_observations(const char *path, const struct hash_model *model,
                       struct observations *observations, struct notes *warnings,
                       struct cw_error *err)
{
    struct table table;
    struct address_book book = { .model = model };
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_OBSERVATIONS, &form, warnings, err);
    while (ok && (ok = table_next(&table, err)) && table.row.count)
        ok = read_row(&table, &book, observations, err);
    ok = ok && (table.n_rows || fail_at(err, text_file(&table.text), "the file has no rows"));
    map_free(&book.hosts, NULL);
    table_close(&table);
    return ok;
}
