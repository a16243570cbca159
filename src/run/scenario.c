#include "run/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "fabric/generate.h"
#include "format/header.h"
#include "format/input.h"
#include "format/paths.h"
#include "run/plugin.h"
#include "run/presets.h"
#include "workload/job/job_spec.h"

static bool is_compat(const char *key)
{
    return strncasecmp(key, "compat.", strlen("compat.")) == 0;
}

const char *spec_owner(const char *key)
{
    if (strncasecmp(key, "traffic.", strlen("traffic.")) == 0)
        return "traffic";
    if (strncasecmp(key, "jobs.", strlen("jobs.")) == 0)
        return "jobs";
    return strncasecmp(key, "topology.", strlen("topology.")) == 0 ? "topology" : NULL;
}

static void remove_spec_parts(struct settings *settings, const char *owner)
{
    for (size_t i = settings->count; i-- > 0;) {
        const char *key = settings->items[i].key, *its_owner = spec_owner(key);
        if (its_owner && strcasecmp(its_owner, owner) == 0)
            settings_remove(settings, key);
    }
}

void discard_spec_parts(struct settings *settings, const char *key)
{
    remove_spec_parts(settings, is_listed(key, "flows|jobs") ? "traffic" : key);
    if (is_workload_key(key))
        remove_spec_parts(settings, "jobs");
}

static bool is_off(const char *value)
{
    struct cw_error ignored;
    bool on;
    return parse_bool(value, &on, &ignored) && !on;
}

static bool list_has(const char *list, const char *item)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(item) && strncmp(list, item, length) == 0)
            return true;
    }
    return false;
}

/* The key `plugin` lists the absolute path of each file that is loaded. */
static bool add_plugin(struct scenario *scenario, const char *path, struct place place,
                       struct cw_error *err)
{
    const struct setting *earlier = settings_find(&scenario->given, "plugin");
    if (earlier && list_has(earlier->value, path))
        return true;
    if (strchr(path, ','))
        return cw_fail(err, "the path %.400s must not hold a comma; move the file", path);
    char *list;
    if (asprintf(&list, "%s%s%s", earlier ? earlier->value : "", earlier ? "," : "", path) < 0)
        return fail_no_memory(err);
    bool ok = plugin_load(&scenario->catalog, path, err) &&
              note_file(&scenario->files, path, err) &&
              settings_put(&scenario->given, "plugin", list, place, err);
    free(list);
    return ok;
}

static bool add_plugins(struct scenario *scenario, const char *list, struct place place,
                        struct cw_error *err)
{
    if (!*list && !place.line)
        return fail_at(err, place, "the name of the plug-in is empty");
    char *copy = strdup(list), *rest = *list ? copy : NULL;
    const char *separator = access(list, F_OK) == 0 ? "" : ",";
    bool ok = copy || fail_no_memory(err);
    while (ok && rest) {
        char *name = strsep(&rest, separator);
        char *path = path_beside(NULL, name + strspn(name, " "), err);
        ok = path && add_plugin(scenario, path, place, err);
        free(path);
    }
    free(copy);
    return ok || fail_within(err, place, NULL);
}

bool scenario_set(struct scenario *scenario, const char *key, const char *value, struct place place,
                  struct cw_error *err)
{
    struct settings *given = &scenario->given;
    if (strcasecmp(key, "plugin") == 0)
        return add_plugins(scenario, value, place, err);
    /* Parts apply in order, and jobs.KEY overlaps jobs.NAME.KEY, so the newest goes last. */
    if (spec_owner(key))
        settings_remove(given, key);
    if (!settings_put(given, key, value, place, err))
        return false;
    discard_spec_parts(given, key);
    if (is_listed(key, "flows|jobs"))
        settings_remove(given, "traffic");
    if (is_listed(key, "traffic|jobs"))
        settings_remove(given, "flows");
    if (is_listed(key, "traffic|flows"))
        settings_remove(given, "jobs");
    if (strcasecmp(key, "compat") == 0 && is_off(value))
        for (size_t i = given->count; i-- > 0;)
            if (is_compat(given->items[i].key))
                settings_remove(given, given->items[i].key);
    return true;
}

bool scenario_set_layers(struct scenario *scenario, const struct settings *const *layers,
                         size_t count, struct cw_error *err)
{
    for (int parts = 0; parts <= 1; parts++)
        for (size_t layer = 0; layer < count; layer++)
            for (size_t i = 0; i < layers[layer]->count; i++) {
                const struct setting *item = &layers[layer]->items[i];
                if ((spec_owner(item->key) != NULL) == parts &&
                    !scenario_set(scenario, item->key, item->value, setting_place(item), err))
                    return false;
            }
    return true;
}

bool note_file(struct settings *files, const char *path, struct cw_error *err)
{
    /* Keys lose their case, so a path cannot be one. */
    return settings_put(files, format_decimal((int64_t)files->count, 1).text, path, NO_PLACE, err);
}

bool scenario_load(struct scenario *scenario, const char *path, struct cw_error *err)
{
    struct settings read = { 0 };
    bool ok = read_scenario(path, &read, &scenario->warnings, err) &&
              note_file(&scenario->files, path, err) &&
              scenario_set_layers(scenario, &(const struct settings *){ &read }, 1, err);
    settings_free(&read);
    return ok;
}

bool scenario_copy(struct scenario *copy, const struct scenario *scenario, struct cw_error *err)
{
    notes_add_all(&copy->warnings, &scenario->warnings);
    copy->ranks = scenario->ranks;
    return catalog_copy(&copy->catalog, &scenario->catalog, err) &&
           settings_put_all(&copy->given, &scenario->given, err) &&
           settings_put_all(&copy->files, &scenario->files, err);
}

void scenario_free(struct scenario *scenario)
{
    settings_free(&scenario->given);
    settings_free(&scenario->files);
    notes_free(&scenario->warnings);
    catalog_free(&scenario->catalog);
}

struct place place_of_key(const struct settings *settings, const char *key)
{
    const struct setting *setting = settings_find(settings, key);
    return setting ? setting_place(setting) : NO_PLACE;
}

static bool put_preset_values(const struct settings *given, const char *preset,
                              const struct preset_value *values, struct settings *settings,
                              struct cw_error *err)
{
    const struct setting *compat = settings_find(given, "compat");
    char source[64];
    snprintf(source, sizeof source, PRESET_SOURCE "%s", preset);
    for (const struct preset_value *item = values; item->key; item++) {
        if (compat && is_off(compat->value) && is_compat(item->key))
            continue;
        if (!settings_put(settings, item->key, item->value, (struct place){ .file = source }, err))
            return false;
    }
    return true;
}

static bool put_preset(const struct settings *given, struct settings *settings,
                       struct cw_error *err)
{
    const struct setting *name = settings_find(given, "preset");
    if (!name)
        return true;
    const struct preset *preset = preset_find(name->value, err);
    if (!preset)
        return fail_within(err, setting_place(name), NULL);
    if (!put_preset_values(given, preset->name, preset->values, settings, err))
        return false;

    const struct setting *cc = settings_find(settings_find(given, "cc") ? given : settings, "cc");
    for (const struct preset_variant *variant = preset->variants; cc && variant && variant->cc;
         variant++)
        if (strcasecmp(variant->cc, cc->value) == 0)
            return put_preset_values(given, preset->name, variant->values, settings, err);
    return true;
}

static bool put_spec_part(struct settings *settings, const char *owner, const struct setting *part,
                          struct cw_error *err)
{
    struct place place = setting_place(part);
    bool is_traffic = strcmp(owner, "traffic") == 0;
    const struct setting *whole = settings_find(settings, owner);
    const char *spec = whole ? whole->value : is_traffic ? DEFAULT_TRAFFIC : DEFAULT_TOPOLOGY;
    bool has_file = settings_find(settings, "flows") || settings_find(settings, "jobs");
    if (is_traffic ? has_file : !topology_is_spec(spec))
        return fail_at(err, place, "%.80s changes a SPEC, but the %s is not given by one",
                       part->key, owner);
    if (strchr(part->value, ','))
        return fail_at(err, place, "%.80s takes one value without a comma, not '%.200s'", part->key,
                       part->value);
    char *changed = spec_with(spec, part->key + strlen(owner) + 1, part->value);
    bool ok = changed ? settings_put(settings, owner, changed, place, err) : fail_no_memory(err);
    free(changed);
    return ok;
}

static bool put_job_part(struct settings *settings, const struct setting *part,
                         struct cw_error *err)
{
    struct place place = setting_place(part);
    const struct setting *whole = settings_find(settings, "jobs");
    whole = whole ? whole : settings_find(settings, "traffic");
    if (!whole || (!is_listed(whole->key, "jobs") && !is_job_spec(whole->value)))
        return fail_at(err, place, "%.80s changes a job's SPEC, but the scenario has none",
                       part->key);
    char *changed = NULL;
    bool ok =
        (job_specs_with(whole->value, part->key + strlen("jobs."), part->value, &changed, err) ||
         fail_within(err, place, part->key)) &&
        settings_put(settings, is_listed(whole->key, "jobs") ? "jobs" : "traffic", changed, place,
                     err);
    free(changed);
    return ok;
}

static bool put_given(const struct settings *given, struct settings *settings, struct cw_error *err)
{
    bool ok = settings_put_all(settings, given, err);
    for (size_t i = 0; ok && i < given->count; i++) {
        const char *owner = spec_owner(given->items[i].key);
        if (!owner)
            continue;
        ok = strcmp(owner, "jobs") == 0 ? put_job_part(settings, &given->items[i], err)
                                        : put_spec_part(settings, owner, &given->items[i], err);
        settings_remove(settings, given->items[i].key);
    }
    return ok;
}

bool scenario_resolve(const struct scenario *scenario, struct settings *settings,
                      struct run_config *config, struct cw_error *err)
{
    if (!put_preset(&scenario->given, settings, err) || !put_given(&scenario->given, settings, err))
        return false;
    for (size_t i = 0; i < settings->count; i++)
        if (!key_check(&scenario->catalog, &settings->items[i], err))
            return false;
    return settings_apply(settings, NULL, run_params, config, err);
}
