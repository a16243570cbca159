/* Sweep files: a scenario with a section `sweep`. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "format/forms.h"
#include "format/input.h"
#include "format/recognize.h"
#include "format/sweep.h"

struct reader {
    const char *path;
    struct sweep_design *design;
    struct notes *warnings;
    struct cw_error *err;
};

static bool read_setting(const struct reader *reader, struct tree_entry entry,
                         struct settings *settings)
{
    const struct tree_node map = { .kind = TREE_MAP, .entries = &entry, .count = 1 };
    return read_yaml_settings(reader->path, &map, settings, reader->warnings, reader->err);
}

/* `example` shows what it should hold. */
static bool check_map(const struct reader *reader, const struct tree_entry *entry,
                      const char *example)
{
    return entry->value->kind == TREE_MAP ||
           fail_at(reader->err, entry->place, "%.60s must be a map, such as %s", entry->key,
                   example);
}

/* A value is named as it is written; a SPEC in a map, or a list, by its one-line form. */
static bool read_value(const struct reader *reader, struct sweep_axis *axis,
                       const struct tree_entry *item)
{
    struct settings read = { 0 };
    bool ok =
        read_setting(reader, (struct tree_entry){ axis->name, item->place, item->value }, &read);
    const struct setting *own = settings_find(&read, axis->name);
    if (ok && own) {
        const char *name = item->value->kind == TREE_SCALAR ? item->value->text : own->value;
        struct settings *settings = axis_add_value(axis, name, item->place, reader->err);
        ok = settings && settings_put_all(settings, &read, reader->err);
    } else if (ok) {
        ok = fail_at(reader->err, item->place,
                     "%.60s: each item must be a value; bundles of settings have names, as in "
                     "{a: {lb: ecmp}, b: {lb: hopper}}",
                     axis->name);
    }
    settings_free(&read);
    return ok;
}

static bool read_bundle(const struct reader *reader, struct sweep_axis *axis,
                        const struct tree_entry *bundle)
{
    if (bundle->value->kind == TREE_LIST)
        return fail_at(reader->err, bundle->place, "to vary this key, write it as %.60s.%.60s",
                       axis->name, bundle->key);
    if (!check_map(reader, bundle, "{lb: hopper}, or {} to change nothing"))
        return false;
    struct settings *settings = axis_add_value(axis, bundle->key, bundle->place, reader->err);
    return settings &&
           read_yaml_settings(reader->path, bundle->value, settings, reader->warnings, reader->err);
}

/* In [ ], YAML ends an item at each comma, also at those of a SPEC. */
static bool check_whole_spec(const struct reader *reader, const struct sweep_axis *axis,
                             const struct tree_entry *item)
{
    const char *text = item->value->text;
    if (!is_listed(axis->name, SPEC_KEYS) || text[strcspn(text, "=:/")] != '=')
        return true;
    return fail_at(reader->err, item->place,
                   "%s: '%.60s' is only a part of a SPEC; within [ ], put each SPEC in quotes",
                   axis->name, text);
}

static bool read_axis(const struct reader *reader, const struct tree_entry *entry)
{
    const struct tree_node *values = entry->value;
    if (values->count == 0)
        return fail_at(reader->err, entry->place,
                       "%.60s needs a list of values, such as [0.5, 0.8], or a map of bundles",
                       entry->key);
    struct sweep_axis *axis =
        design_new_axis(reader->design, entry->key, entry->place, reader->err);
    if (!axis)
        return false;
    axis->bundles = values->kind == TREE_MAP;
    bool ok = true;
    for (const struct tree_entry *item = values->entries;
         ok && item < values->entries + values->count; item++)
        ok = axis->bundles ? read_bundle(reader, axis, item)
                           : check_whole_spec(reader, axis, item) && read_value(reader, axis, item);
    return ok;
}

/* `seeds` and `baseline`. The latter may be `lb=ecmp` or `{lb: ecmp}`. */
static bool read_wish(const struct reader *reader, const struct tree_entry *entry)
{
    const struct tree_node *value = entry->value;
    struct settings *wishes = &reader->design->wishes;
    if (!is_listed(entry->key, "baseline") || value->kind != TREE_MAP || value->count != 1)
        return tree_check_scalar(entry, entry->key, reader->err) &&
               settings_put(wishes, entry->key, value->text, entry->place, reader->err);
    char pair[4096];
    snprintf(pair, sizeof pair, "%s=%s", value->entries->key, value->entries->value->text);
    return tree_check_scalar(value->entries, entry->key, reader->err) &&
           settings_put(wishes, entry->key, pair, entry->place, reader->err);
}

/* The section or one of its sizes. Other keys go to `settings`, unless that is NULL. */
static bool read_part(const struct reader *reader, const struct tree_node *map,
                      struct settings *settings)
{
    bool ok = true;
    for (size_t i = 0; ok && i < map->count; i++) {
        const struct tree_entry *entry = &map->entries[i];
        if (is_listed(entry->key, "seeds|baseline")) {
            ok = read_wish(reader, entry);
        } else if (is_listed(entry->key, "vary")) {
            ok = check_map(reader, entry, "{lb: [ecmp, hopper]}");
            for (size_t k = 0; ok && k < entry->value->count; k++)
                ok = read_axis(reader, &entry->value->entries[k]);
        } else if (settings) {
            ok = read_setting(reader, *entry, settings);
        }
    }
    return ok;
}

static bool read_size(const struct reader *reader, const struct tree_entry *sizes, const char *name,
                      struct settings *settings)
{
    if (!check_map(reader, sizes, "{quick: {seeds: 3}, full: {seeds: 20}}"))
        return false;
    char known[400] = "";
    for (size_t i = 0; i < sizes->value->count; i++) {
        const struct tree_entry *size = &sizes->value->entries[i];
        if (!name || strcasecmp(size->key, name) == 0)
            return check_map(reader, size, "{seeds: 3, traffic.duration: 1ms}") &&
                   read_part(reader, size->value, settings) &&
                   settings_put(&reader->design->wishes, "size", size->key, size->place,
                                reader->err);
        append_name(known, sizeof known, size->key);
    }
    return !*known ||
           fail_at(reader->err, sizes->place, "no size '%.60s'; the sizes are %s", name, known);
}

static bool read_section(const struct reader *reader, const struct tree_entry *section,
                         const char *size, struct settings *of_size)
{
    static const char *const keys[] = { "vary", "seeds", "baseline", "sizes", NULL };
    if (!check_map(reader, section, "{vary: {lb: [ecmp, hopper]}, seeds: 5}") ||
        !tree_check_keys(section->value, keys, reader->err) ||
        !read_part(reader, section->value, NULL))
        return false;
    const struct tree_entry *sizes = tree_find(section->value, "sizes");
    return !sizes || read_size(reader, sizes, size, of_size);
}

static bool read_document(const struct reader *reader, struct text *text, const char *size,
                          struct settings layers[2])
{
    struct yaml_tree tree;
    bool ok = yaml_tree_read(&tree, text, SCENARIO_FORMAT, reader->err);
    for (size_t i = 0; ok && i < tree.root->count; i++) {
        const struct tree_entry *entry = &tree.root->entries[i];
        if (is_listed(entry->key, "sweep"))
            ok = read_section(reader, entry, size, &layers[1]);
        else if (is_listed(entry->key, "vary|seeds|baseline|sizes"))
            ok = fail_at(reader->err, entry->place, "%s belongs under 'sweep:'; indent it there",
                         entry->key);
        else
            ok = read_setting(reader, *entry, &layers[0]);
    }
    yaml_tree_free(&tree);
    return ok;
}

bool read_sweep(const char *path, const char *size, struct sweep_design *design,
                struct settings layers[2], struct notes *warnings, struct cw_error *err)
{
    const struct reader reader = { path, design, warnings, err };
    struct table table;
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_SCENARIO, &form, warnings, err) &&
              (form == FORM_YAML ? read_document(&reader, &table.text, size, layers)
                                 : read_ns3_config(&table.text, &layers[0], warnings, err));
    table_close(&table);
    return ok;
}
