#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/nodes.h"
#include "format/probing.h"
#include "format/read_json.h"
#include "format/read_stored.h"
#include "format/recognize.h"
#include "format/steering.h"

enum {
    ID,
    SRC,
    DST,
    SPORT,
    DPORT,
};

const struct column probe_columns[] = {
    [ID] = { .name = "id" },       [SRC] = { .name = "src" },     [DST] = { .name = "dst" },
    [SPORT] = { .name = "sport" }, [DPORT] = { .name = "dport" }, { 0 },
};

static bool parse_digest(const char *text, struct probe_digest *digest)
{
    uint32_t *parts[] = { &digest->fabric, &digest->tuples, &digest->paths };
    if (!text || strlen(text) != strlen(format_digest(*digest).text))
        return false;
    for (size_t i = 0; i < 3; i++)
        *parts[i] = (uint32_t)strtoul(text + 9 * i, NULL, 16);
    return strcmp(text, format_digest(*digest).text) == 0;
}

static bool read_settings(json_t *object, struct place place, struct settings *settings,
                          struct cw_error *err)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (!json_is_string(value))
            return fail_at(err, place, "the setting %.60s is not in quotes; plan again", key);
        if (!settings_put(settings, key, json_string_value(value), place, err))
            return false;
    }
    return true;
}

static bool take_plan(json_t *root, struct place place, struct stored_plan *stored,
                      struct cw_error *err)
{
    json_t *fabric = json_object_get(root, "fabric"), *own = json_object_get(root, "settings");
    if (!json_is_object(fabric) || !json_is_object(own) ||
        !parse_digest(json_string_value(json_object_get(root, "digest")), &stored->digest))
        return fail_at(err, place, "`closwork probe plan` did not write this; plan again");
    stored->n_probes = count_of_json(json_object_get(root, "probes"));
    return read_settings(fabric, place, &stored->fabric_settings, err) &&
           read_settings(own, place, &stored->probe_settings, err);
}

bool read_stored_plan(const char *folder, struct stored_plan *stored, struct cw_error *err)
{
    struct stored_path path = stored_path(folder, PLAN_FILE);
    json_t *root = NULL;
    if (!stored_file_exists(folder, PLAN_FILE))
        return fail_at(err, (struct place){ .file = folder },
                       "this is no folder with a " PLAN_FILE
                       "; give the --out of `closwork probe plan`");
    bool ok = read_json_file(path.text, &root, err) &&
              check_json_format(root, PROBING_FORMAT, path.text, err) &&
              take_plan(root, (struct place){ .file = path.text }, stored, err);
    json_decref(root);
    return ok;
}

void stored_plan_free(struct stored_plan *stored)
{
    settings_free(&stored->fabric_settings);
    settings_free(&stored->probe_settings);
}

static uint32_t host_in(const struct table *table, size_t column, const struct topology *topology)
{
    const char *cell = table_text(table, column);
    uint32_t node = topology_find(topology, cell);
    if (node == NO_NODE)
        node = topology_find(topology, unguarded_name(cell));
    return node != NO_NODE && topology->nodes[node].is_switch ? NO_NODE : node;
}

static bool read_row(struct table *table, const struct probe_fabric *fabric, struct map *ids,
                     struct probe_set *set, struct cw_error *err)
{
    int64_t id = 0, sport = 0, dport = 0;
    if (!table_count(table, ID, 0, INT32_MAX, &id, err) ||
        !table_count(table, SPORT, 1, UINT16_MAX, &sport, err) ||
        !table_count(table, DPORT, 1, UINT16_MAX, &dport, err))
        return false;
    if (map_find(ids, (uint64_t)id, 0))
        return fail_at(err, table->row.place, "an earlier row has id %" PRId64 " too; plan again",
                       id);
    if (!map_add(ids, (uint64_t)id, 0, set))
        return fail_no_memory(err);
    struct five_tuple tuple = { host_in(table, SRC, fabric->topology),
                                host_in(table, DST, fabric->topology), (uint16_t)sport,
                                (uint16_t)dport };
    struct traced_probe traced;
    set->next_id = (uint32_t)cw_max(set->next_id, id + 1);
    return tuple.src == NO_NODE || tuple.dst == NO_NODE || !probe_trace(fabric, tuple, &traced) ||
           probe_set_add(set, &traced, (uint32_t)id, err);
}

static int by_id(const void *a, const void *b)
{
    const struct probe *left = a, *right = b;
    return (left->id > right->id) - (left->id < right->id);
}

bool read_probes(const char *folder, const struct probe_fabric *fabric, struct probe_set *set,
                 struct notes *warnings, struct cw_error *err)
{
    struct stored_path path = stored_path(folder, PROBES_FILE);
    struct table table;
    struct map ids = { 0 };
    enum input_form form;
    bool ok = open_input(&table, path.text, INPUT_PROBES, &form, warnings, err);
    while (ok && (ok = table_next(&table, err)) && table.row.count)
        ok = read_row(&table, fabric, &ids, set, err);
    if (set->count)
        qsort(set->probes, set->count, sizeof *set->probes, by_id);
    map_free(&ids, NULL);
    table_close(&table);
    return ok;
}
