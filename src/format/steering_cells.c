/* Cells that several files of steering have. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text_stream.h"
#include "fabric/hash_ports.h"
#include "fabric/link_name.h"
#include "format/steering.h"
#include "format/write_json.h"

bool table_check_format(struct table *table, size_t column, struct cw_error *err)
{
    int64_t format = STEERING_FORMAT;
    return table_quantity(table, column, &format, err) &&
           (format == STEERING_FORMAT ||
            fail_at(err, table->row.place,
                    "the row has format %" PRId64 ", and this Closwork reads %d; use the version "
                    "that wrote it",
                    format, STEERING_FORMAT));
}

char *format_path(const struct topology *topology, const struct fabric_path *path)
{
    char *text = NULL;
    size_t size;
    struct short_text scratch;
    FILE *file = open_text_stream(&text, &size);
    if (!file)
        return NULL;
    for (uint32_t i = 0; i < path->n_links; i++) {
        uint32_t node = topology_owner(topology, path->ports[i]);
        uint32_t peer = topology->ports[path->ports[i]].peer;
        if (!i)
            fputs(topology_name(topology, node, &scratch), file);
        if (cables_between(topology, node, peer) > 1)
            fprintf(file, ":%" PRIu32, path->ports[i] - topology->nodes[node].first_port);
        fprintf(file, " > %s", topology_name(topology, peer, &scratch));
    }
    if (fclose(file) == 0)
        return text;
    free(text);
    return NULL;
}

json_t *json_of_route(const struct routes *routes, struct hashing hashing, struct five_tuple tuple)
{
    struct fabric_path path;
    enum hash_certainty certainty = hash_trace(routes, hashing, tuple, &path);
    json_t *links = json_array();
    for (uint32_t i = 0; i < path.n_links; i++)
        links =
            json_with_item(links, json_with(json_of_link(routes->topology, path.ports[i]), "hash",
                                            json_string(hash_certainty_name(path.certainties[i]))));
    json_t *label =
        tuple.sport < FIRST_SPORT ? json_null() : json_integer(flow_label_of_port(tuple.sport));
    return json_pack("{si so ss so}", "sport", tuple.sport, "flow_label", label, "hash",
                     hash_certainty_name(certainty), "links", links);
}
