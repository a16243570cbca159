/* YAML scenarios, flattened to settings with dotted keys. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/blob.h"
#include "fabric/generate.h"
#include "format/forms.h"
#include "format/input.h"
#include "format/paths.h"
#include "format/recognize.h"
#include "format/yaml_tree.h"

#define LONGEST_KEY 255
#define MAX_EMPTY_KEYS 1000

struct scenario {
    const char *path;
    struct settings *settings; /* of this file alone */
    struct notes *warnings;
    struct cw_error *err;
    size_t n_empty;

    /* The setting that is being made. */
    char key[LONGEST_KEY + 1];
    struct place place;
    struct blob value;
};

static bool append_part(struct scenario *scenario, const char *text, size_t length)
{
    if (scenario->value.size + length > MAX_LINE_SIZE)
        return fail_at(scenario->err, scenario->place, "%s is longer than the limit of 16 MiB",
                       scenario->key);
    return blob_add(&scenario->value, text, length) || fail_no_memory(scenario->err);
}

static bool append(struct scenario *scenario, const char *text)
{
    return append_part(scenario, text, strlen(text));
}

/* `in_list`: commas part it from its neighbours. */
static bool append_path(struct scenario *scenario, const char *path, bool in_list)
{
    char *full = path_beside(scenario->path, path, scenario->err);
    if (!full)
        return fail_within(scenario->err, scenario->place, scenario->key);
    bool ok = in_list && strchr(full, ',')
                  ? fail_at(scenario->err, scenario->place,
                            "%s: the path %.400s must not hold a comma; move the file",
                            scenario->key, full)
                  : append(scenario, full);
    free(full);
    return ok;
}

static bool append_sizes(struct scenario *scenario, const char *name)
{
    int64_t fixed_size;
    if (parse_quantity(name, DIM_BYTES, 0, &fixed_size, scenario->err))
        return append(scenario, name);
    for (size_t i = 0; sizes_builtin(i); i++)
        if (strcasecmp(sizes_builtin(i)->name, name) == 0)
            return append(scenario, name);
    /* Any other plain word that names no file is a slip, which the generator reports best. */
    size_t start = scenario->value.size;
    if (!append_path(scenario, name, true))
        return false;
    if (strpbrk(name, "./") || (*name && access(scenario->value.bytes + start, F_OK) == 0))
        return true;
    scenario->value.size = start;
    return append(scenario, name);
}

static bool append_pair(struct scenario *scenario, const char *key, const char *value)
{
    bool is_sizes = is_listed(scenario->key, "traffic|background") && is_listed(key, "sizes");
    if (is_listed(scenario->key, "traffic|jobs") && is_listed(key, "file") && *value)
        return append(scenario, "file=") && append_path(scenario, value, true);
    return append(scenario, key) && append(scenario, "=") &&
           (is_sizes ? append_sizes(scenario, value) : append(scenario, value));
}

static bool append_written_pair(struct scenario *scenario, const char *pair, size_t length)
{
    const char *equals = memchr(pair, '=', length);
    if (!equals)
        return append_part(scenario, pair, length);
    size_t key_length = (size_t)(equals - pair);
    char *key = trimmed_copy(pair, key_length);
    char *value = trimmed_copy(equals + 1, length - key_length - 1);
    bool ok = key && value ? append_pair(scenario, key, value) : fail_no_memory(scenario->err);
    free(key);
    free(value);
    return ok;
}

static bool append_traffic(struct scenario *scenario, const char *spec)
{
    size_t length = strcspn(spec, ":");
    const char *ends = is_listed(scenario->key, "jobs") ? ",;\n" : ",";
    bool ok = append_part(scenario, spec, length);
    for (spec += length; ok && *spec; spec += length) {
        bool is_kind = *spec == ';' || *spec == '\n';
        ok = append_part(scenario, spec++, 1);
        length = strcspn(spec, is_kind ? ":" : ends);
        ok = ok && append_written_pair(scenario, spec, length);
    }
    return ok;
}

/* A SPEC with a mistyped kind stays as it is, for its message to make sense. */
static bool is_path(const char *key, const char *text)
{
    if (is_listed(key, "topology"))
        return *text && !topology_is_spec(text) &&
               !(strchr(text, ':') && strchr(text, '=') && !strchr(text, '/'));
    if (is_listed(key, "background"))
        return strpbrk(text, "/.") && text[strcspn(text, ":/.")] != ':';
    if (is_listed(key, "ports"))
        return *text && !is_listed(text, "auto|none");
    return *text &&
           is_listed(key, "flows|addresses|hash.switches|tenants|tuner.model|tina.plan|plugin");
}

static bool append_scalar(struct scenario *scenario, const char *written, bool in_list)
{
    char *text = trimmed_copy(written, strlen(written));
    bool ok;
    if (!text)
        ok = fail_no_memory(scenario->err);
    else if (is_path(scenario->key, text))
        ok = append_path(scenario, text, in_list);
    else if (is_listed(scenario->key, "traffic|jobs|background"))
        ok = append_traffic(scenario, text);
    else if (is_listed(scenario->key, "traffic.sizes"))
        ok = append_sizes(scenario, text);
    else
        ok = append(scenario, text);
    free(text);
    return ok;
}

static bool takes_specs(const char *key)
{
    return is_listed(key, "topology|traffic|faults|jobs");
}

/* A job's hosts or stragglers. */
static bool append_members(struct scenario *scenario, const struct tree_entry *pair)
{
    bool ok = append(scenario, pair->key) && append(scenario, "=");
    for (size_t i = 0; ok && i < pair->value->count; i++)
        ok = tree_check_scalar(&pair->value->entries[i], pair->key, scenario->err) &&
             append(scenario, i ? "+" : "") &&
             append(scenario, pair->value->entries[i].value->text);
    return ok;
}

static bool append_entry(struct scenario *scenario, const struct tree_entry *pair)
{
    if (pair->value->kind == TREE_LIST && is_listed(scenario->key, "traffic|jobs") &&
        is_listed(pair->key, "hosts|stragglers"))
        return append_members(scenario, pair);
    if (!tree_check_scalar(pair, pair->key, scenario->err))
        return false;
    const char *text = pair->value->text;
    if (strpbrk(text, is_listed(scenario->key, "jobs") ? ",;" : ","))
        return fail_at(scenario->err, pair->place, "%.60s: write '%.60s' without a %s", pair->key,
                       text, strchr(text, ',') ? "comma" : "semicolon");
    return append_pair(scenario, pair->key, text);
}

static bool append_spec(struct scenario *scenario, const struct tree_entry *spec)
{
    const struct tree_node *map = spec->value;
    const struct tree_entry *kind = tree_find(map, "kind");
    if (!kind)
        return fail_at(scenario->err, spec->place,
                       "%s: add 'kind:' to the map, or write a SPEC with no space after its colon",
                       scenario->key);
    if (!tree_check_scalar(kind, "kind", scenario->err) || !append(scenario, kind->value->text))
        return false;
    const char *separator = ":";
    for (size_t i = 0; i < map->count; i++) {
        const struct tree_entry *pair = &map->entries[i];
        if (pair == kind)
            continue;
        if (!append(scenario, separator) || !append_entry(scenario, pair))
            return false;
        separator = ",";
    }
    return true;
}

static bool append_item(struct scenario *scenario, const struct tree_entry *item, bool in_list)
{
    if (item->value->kind == TREE_MAP && takes_specs(scenario->key))
        return append_spec(scenario, item);
    if (item->value->kind == TREE_MAP && is_listed(scenario->key, "tenants"))
        return fail_at(scenario->err, item->place,
                       "tenants are listed in a file of their own; give it as --set tenants=FILE");
    if (item->value->kind != TREE_SCALAR)
        return fail_at(scenario->err, item->place, "%s: each item of the list must be one value",
                       scenario->key);
    return append_scalar(scenario, item->value->text, in_list);
}

static bool append_value(struct scenario *scenario, const struct tree_entry *entry)
{
    const struct tree_node *list = entry->value;
    if (list->kind != TREE_LIST)
        return append_item(scenario, entry, false);
    const char *separator = is_listed(scenario->key, "faults|jobs") ? "; " : ",";
    for (size_t i = 0; i < list->count; i++)
        if ((i && !append(scenario, separator)) || !append_item(scenario, &list->entries[i], true))
            return false;
    return true;
}

bool is_workload_key(const char *key)
{
    return is_listed(key, "traffic|flows|jobs");
}

const struct setting *find_workload(const struct settings *settings)
{
    for (size_t i = 0; i < settings->count; i++)
        if (is_workload_key(settings->items[i].key))
            return &settings->items[i];
    return NULL;
}

/* Otherwise the order of the keys would decide. */
static bool check_one_workload(const struct scenario *scenario, struct place place)
{
    const struct setting *other =
        is_workload_key(scenario->key) ? find_workload(scenario->settings) : NULL;
    return !other || fail_at(scenario->err, place,
                             "'%s' would replace '%s' on line %" PRIu64
                             "; keep one, or give the flows beside jobs as 'background'",
                             scenario->key, other->key, other->line);
}

static bool put_setting(struct scenario *scenario, const struct tree_entry *entry)
{
    if (entry->value->kind == TREE_NOTHING) {
        if (++scenario->n_empty > MAX_EMPTY_KEYS)
            return fail_at(scenario->err, entry->place,
                           "over %d keys have no value; is this a scenario?", MAX_EMPTY_KEYS);
        notes_add(scenario->warnings, entry->place, "%s has no value and is ignored",
                  scenario->key);
        return true;
    }
    const struct setting *earlier = settings_find(scenario->settings, scenario->key);
    if (earlier)
        return fail_at(scenario->err, entry->place,
                       "'%s' is given twice, also on line %" PRIu64 "; keep one", scenario->key,
                       earlier->line);
    scenario->place = entry->place;
    scenario->value.size = 0;
    return check_one_workload(scenario, entry->place) && append(scenario, "") &&
           append_value(scenario, entry) &&
           settings_put(scenario->settings, scenario->key, scenario->value.bytes, entry->place,
                        scenario->err);
}

/* The map's own key is the first `used` characters of the scenario's. */
static bool flatten(struct scenario *scenario, const struct tree_node *map, size_t used)
{
    for (size_t i = 0; i < map->count; i++) {
        const struct tree_entry *entry = &map->entries[i];
        size_t length = used + (used > 0) + strlen(entry->key);
        if (length > LONGEST_KEY)
            return fail_at(scenario->err, entry->place, "the key is longer than %d characters",
                           LONGEST_KEY);
        snprintf(scenario->key + used, sizeof scenario->key - used, "%s%s", used ? "." : "",
                 entry->key);
        bool nests = entry->value->kind == TREE_MAP && !takes_specs(scenario->key);
        if (!(nests ? flatten(scenario, entry->value, length) : put_setting(scenario, entry)))
            return false;
    }
    return true;
}

bool read_yaml_settings(const char *path, const struct tree_node *map, struct settings *settings,
                        struct notes *warnings, struct cw_error *err)
{
    struct scenario scenario = {
        .path = path, .settings = settings, .warnings = warnings, .err = err
    };
    bool ok = flatten(&scenario, map, 0);
    free(scenario.value.bytes);
    return ok;
}

static bool read_yaml(struct text *text, struct settings *settings, struct notes *warnings,
                      struct cw_error *err)
{
    struct yaml_tree tree;
    bool ok = yaml_tree_read(&tree, text, SCENARIO_FORMAT, err);
    const struct tree_entry *sweep = ok ? tree_find(tree.root, "sweep") : NULL;
    if (sweep)
        ok =
            fail_at(err, sweep->place, "this file describes a sweep; run it with `closwork sweep`");
    ok = ok && read_yaml_settings(text->place.file, tree.root, settings, warnings, err);
    yaml_tree_free(&tree);
    return ok;
}

bool read_scenario(const char *path, struct settings *settings, struct notes *warnings,
                   struct cw_error *err)
{
    struct table table;
    struct settings own = { 0 };
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_SCENARIO, &form, warnings, err) &&
              (form == FORM_YAML ? read_yaml : read_ns3_config)(&table.text, &own, warnings, err) &&
              settings_put_all(settings, &own, err);
    settings_free(&own);
    table_close(&table);
    return ok;
}
