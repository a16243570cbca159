#include "run/scenario.h"

#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "format/input.h"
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

bool scenario_set(struct scenario *scenario, const char *key, const char *value, struct place place,
                  struct cw_error *err)
{
    struct settings *given = &scenario->given;
    if (!settings_put(given, key, value, place, err))
        return false;
    if (strcasecmp(key, "flows") == 0)
        settings_remove(given, "traffic");
    if (strcasecmp(key, "traffic") == 0)
        settings_remove(given, "flows");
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
    copy->catalog = scenario->catalog;
    for (size_t i = 0; i < scenario->warnings.count; i++)
        notes_add(&copy->warnings, NO_PLACE, "%s", scenario->warnings.lines[i]);
    return settings_put_all(&copy->given, &scenario->given, err) &&
           settings_put_all(&copy->files, &scenario->files, err);
}

void scenario_free(struct scenario *scenario)
{
    settings_free(&scenario->given);
    settings_free(&scenario->files);
    notes_free(&scenario->warnings);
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
