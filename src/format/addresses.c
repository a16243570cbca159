/* IP addresses, and the file that gives each host its own. */
#include <arpa/inet.h>
#include <string.h>

#include "base/array.h"
#include "format/nodes.h"
#include "format/recognize.h"
#include "format/steering.h"

enum {
    HOST,
    ADDRESS,
};

const struct column address_columns[] = {
    [HOST] = { "host", .aliases = "node|name|hostname" },
    [ADDRESS] = { "address", .aliases = "ip|ip_address|addr" },
    { 0 },
};

bool parse_address(const char *text, struct address *address, size_t *size, struct cw_error *err)
{
    struct address_text bare;
    snprintf(bare.text, sizeof bare.text, "%.*s", (int)cw_min((int64_t)strcspn(text, "/"), 47),
             text);
    *address = (struct address){ 0 };
    *size = strchr(bare.text, ':') ? IPV6_SIZE : IPV4_SIZE;
    return inet_pton(*size == IPV4_SIZE ? AF_INET : AF_INET6, bare.text, address->bytes) == 1 ||
           cw_fail(err, "'%.60s' is not an IP address such as 10.0.0.1 or fd00::1", text);
}

struct address_text format_address(struct address address, size_t size)
{
    struct address_text out = { "" };
    inet_ntop(size == IPV4_SIZE ? AF_INET : AF_INET6, address.bytes, out.text, sizeof out.text);
    return out;
}

static struct address *find_address(const struct map *map, const struct address *address)
{
    uint64_t words[2];
    memcpy(words, address, sizeof words);
    return map_find(map, words[0], words[1]);
}

static bool add_address(struct map *map, struct address *address, struct cw_error *err)
{
    uint64_t words[2];
    memcpy(words, address, sizeof words);
    return map_add(map, words[0], words[1], address) || fail_no_memory(err);
}

static bool read_row(struct table *table, const struct topology *topology,
                     struct address *addresses, size_t *size, struct map *listed,
                     struct cw_error *err)
{
    const char *text = table_text(table, ADDRESS);
    struct address address;
    struct short_text scratch;
    size_t its_size;
    uint32_t host;
    if (!table_node(table, HOST, topology, false, &host, err))
        return false;
    if (!parse_address(text, &address, &its_size, err))
        return table_fail_in(table, ADDRESS, err);
    if (*size && its_size != *size)
        return fail_at(err, table->row.place, "IPv4 and IPv6 are mixed; list those that RoCE uses");
    const struct address *owner = find_address(listed, &address);
    if (owner && owner != &addresses[host])
        return fail_at(err, table->row.place, "%.60s is the address of %.60s already", text,
                       topology_name(topology, (uint32_t)(owner - addresses), &scratch));
    if (!owner && find_address(listed, &addresses[host]) == &addresses[host])
        return fail_at(err, table->row.place,
                       "%.60s has an address already; list the one that RoCE uses",
                       table_text(table, HOST));
    *size = its_size;
    addresses[host] = address;
    return owner || add_address(listed, &addresses[host], err);
}

bool read_addresses(const char *path, const struct topology *topology, struct address **addresses,
                    size_t *size, struct notes *warnings, struct cw_error *err)
{
    *size = 0;
    *addresses = array_aligned(topology->n_nodes, sizeof **addresses);
    if (!*addresses)
        return fail_no_memory(err);
    struct table table;
    struct map listed = { 0 };
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_ADDRESSES, &form, warnings, err);
    while (ok && (ok = table_next(&table, err)) && table.row.count)
        ok = read_row(&table, topology, *addresses, size, &listed, err);
    for (uint32_t i = 0; ok && i < topology->n_hosts; i++) {
        struct short_text scratch;
        const struct address *own = &(*addresses)[topology->hosts[i]];
        if (find_address(&listed, own) != own)
            ok = fail_at(err, text_file(&table.text), "host %.60s has no address; list every host",
                         topology_name(topology, topology->hosts[i], &scratch));
    }
    map_free(&listed, NULL);
    table_close(&table);
    return ok;
}

bool address_book_find(struct address_book *book, const char *text, uint32_t *host,
                       struct cw_error *err)
{
    const struct hash_model *model = book->model;
    const struct topology *topology = model->routes->topology;
    for (size_t i = book->hosts.count; i < topology->n_hosts; i++)
        if (!add_address(&book->hosts, &model->addresses[topology->hosts[i]], err))
            return false;
    struct address address;
    size_t size;
    if (!parse_address(text, &address, &size, err))
        return false;
    const struct address *found = find_address(&book->hosts, &address);
    if (!found || size != model->address_size)
        return cw_fail(
            err,
            "no host has the address %.60s; list the hosts' addresses in a file, and give "
            "--set addresses=FILE",
            text);
    *host = (uint32_t)(found - model->addresses);
    return true;
}
