#include "format/write_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/blob.h"
#include "base/units.h"
#include "fabric/link_name.h"
#include "format/write_text.h"

json_t *json_of_text(const char *text)
{
    char *copy = strdup(text);
    if (!copy)
        return NULL;
    make_printable(copy);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

json_t *json_of_link(const struct topology *topology, size_t index)
{
    uint32_t node = topology_owner(topology, index);
    return json_pack("{so so si so}", "name", json_of_text(link_name_of(topology, index).text),
                     "from", json_of_node_name(topology, node), "port",
                     (int)(index - topology->nodes[node].first_port), "to",
                     json_of_node_name(topology, topology->ports[index].peer));
}

json_t *json_of_notes(const struct notes *notes)
{
    json_t *array = json_array();
    for (size_t i = 0; i < notes->count; i++)
        array = json_with_item(array, json_of_text(notes->lines[i]));
    return array;
}

json_t *json_of_ns(cw_time time)
{
    return json_real((double)time / CW_NS);
}

json_t *json_of_figure(double value)
{
    return isnan(value) ? json_null() : json_real(round(value * 1e6) / 1e6);
}

json_t *json_of_node_name(const struct topology *topology, uint32_t node)
{
    struct short_text scratch;
    return json_of_text(topology_name(topology, node, &scratch));
}

json_t *json_with(json_t *container, const char *key, json_t *value)
{
    if (json_object_set_new(container, key, value) == 0)
        return container;
    json_decref(container);
    return NULL;
}

json_t *json_with_item(json_t *container, json_t *value)
{
    if (json_array_append_new(container, value) == 0)
        return container;
    json_decref(container);
    return NULL;
}

struct dump {
    struct blob text;
    bool failed;
};

static int add_to_dump(const char *bytes, size_t size, void *argument)
{
    struct dump *dump = argument;
    dump->failed |= !blob_add(&dump->text, bytes, size);
    return dump->failed ? -1 : 0;
}

char *dump_json(const json_t *value, size_t flags)
{
    struct dump dump = { 0 };
    if (json_dump_callback(value, add_to_dump, &dump, flags) == 0 && !dump.failed)
        return dump.text.bytes;
    free(dump.text.bytes);
    return NULL;
}

char *text_of_json(json_t *value)
{
    char *text = dump_json(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(value);
    return text;
}

bool write_json(FILE *file, json_t *value, struct cw_error *err)
{
    char *text = text_of_json(value);
    if (!text)
        return fail_no_memory(err);
    fprintf(file, "%s\n", text);
    free(text);
    return true;
}
