#include "run/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "format/header.h"
#include "format/input.h"
#include "format/paths.h"
#include "run/plugin.h"
#include "run/presets.h"

static bool is_compat(const char *key)
{
    return strncasecmp(key, "compat.", strlen("compat.")) == 0;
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
    if (!settings_put(given, key, value, place, err))
        return false;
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

bool note_file(struct settings *files, const char *path, struct cw_error *err)
{
    /* Keys lose their case, so a path cannot be one. */
    return settings_put(files, format_decimal((int64_t)files->count, 1).text, path, NO_PLACE, err);
}

bool scenario_load(struct scenario *scenario, const char *path, struct cw_error *err)
{
    struct settings read = { 0 };
    bool ok = read_scenario(path, &read, &scenario->warnings, err) &&
              note_file(&scenario->files, path, err);
    for (size_t i = 0; ok && i < read.count; i++) {
        const struct setting *item = &read.items[i];
        ok = scenario_set(scenario, item->key, item->value, setting_place(item), err);
    }
    settings_free(&read);
    return ok;
}

bool scenario_copy(struct scenario *copy, const struct scenario *scenario, struct cw_error *err)
{
    for (size_t i = 0; i < scenario->warnings.count; i++)
        notes_add(&copy->warnings, NO_PLACE, "%s", scenario->warnings.lines[i]);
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

static bool put_preset(const struct settings *given, struct settings *settings,
                       struct cw_error *err)
{
    const struct setting *name = settings_find(given, "preset");
    const struct setting *compat = settings_find(given, "compat");
    if (!name)
        return true;
    const struct preset *preset = preset_find(name->value, err);
    if (!preset)
        return fail_within(err, setting_place(name), NULL);

    char source[64];
    snprintf(source, sizeof source, "preset %s", preset->name);
    for (const struct preset_value *item = preset->values; item->key; item++) {
        if (compat && is_off(compat->value) && is_compat(item->key))
            continue;
        if (!settings_put(settings, item->key, item->value, (struct place){ .file = source }, err))
            return false;
    }
    return true;
}

bool scenario_resolve(const struct scenario *scenario, struct settings *settings,
                      struct run_config *config, struct cw_error *err)
{
    if (!put_preset(&scenario->given, settings, err) ||
        !settings_put_all(settings, &scenario->given, err))
        return false;
    for (size_t i = 0; i < settings->count; i++)
        if (!key_check(&scenario->catalog, &settings->items[i], err))
            return false;
    if (!settings_apply(settings, NULL, run_params, config, err))
        return false;
    if (config->mode == MODE_FAST)
        return fail_at(err, place_of_key(settings, "mode"),
                       "the fast mode is not available in this version; use packet");
    return true;
}
