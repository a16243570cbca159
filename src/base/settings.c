#include "base/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/param.h"

/* Far more than there are keys. It keeps the linear searches short on any input. */
#define MAX_SETTINGS 4096

static void setting_free(struct setting *setting)
{
    free(setting->key);
    free(setting->value);
    free(setting->file);
}

static size_t position_of(const struct settings *settings, const char *key)
{
    size_t i = 0;
    while (i < settings->count && strcasecmp(settings->items[i].key, key) != 0)
        i++;
    return i;
}

bool settings_put(struct settings *settings, const char *key, const char *value, struct place place,
                  struct cw_error *err)
{
    size_t i = position_of(settings, key);
    if (i == MAX_SETTINGS)
        return fail_at(err, place, "more than %d settings; is this a scenario?", MAX_SETTINGS);
    struct setting made = { strdup(key), strdup(value), place.file ? strdup(place.file) : NULL,
                            place.line };
    if (!made.key || !made.value || (place.file && !made.file) ||
        !ARRAY_RESERVE(settings->items, settings->capacity, i + 1)) {
        setting_free(&made);
        return fail_no_memory(err);
    }
    for (char *c = made.key; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (i < settings->count)
        setting_free(&settings->items[i]);
    else
        settings->count++;
    settings->items[i] = made;
    return true;
}

bool settings_put_all(struct settings *settings, const struct settings *later, struct cw_error *err)
{
    for (size_t i = 0; i < later->count; i++) {
        const struct setting *item = &later->items[i];
        if (!settings_put(settings, item->key, item->value, setting_place(item), err))
            return false;
    }
    return true;
}

void settings_remove(struct settings *settings, const char *key)
{
    size_t i = position_of(settings, key);
    if (i == settings->count)
        return;
    setting_free(&settings->items[i]);
    settings->count--;
    memmove(&settings->items[i], &settings->items[i + 1],
            (settings->count - i) * sizeof *settings->items);
}

const struct setting *settings_find(const struct settings *settings, const char *key)
{
    size_t i = position_of(settings, key);
    return i < settings->count ? &settings->items[i] : NULL;
}

void settings_free(struct settings *settings)
{
    for (size_t i = 0; i < settings->count; i++)
        setting_free(&settings->items[i]);
    free(settings->items);
    *settings = (struct settings){ 0 };
}

bool settings_apply(const struct settings *settings, const char *owner,
                    const struct cw_param *params, void *config, struct cw_error *err)
{
    if (!params_reset(params, config, err))
        return false;
    for (const struct cw_param *param = params; param && param->name; param++) {
        struct param_key key = param_key(owner, param);
        const struct setting *setting = settings_find(settings, key.text);
        if (setting && !param_set(param, config, setting->value, err))
            return fail_within(err, setting_place(setting), key.text);
        if (!setting && !param->preset)
            return cw_fail(err, "%s must be set (%s)", key.text, param->help);
    }
    return true;
}

bool settings_record(struct settings *settings, const char *owner, const struct cw_param *params,
                     const void *config, struct cw_error *err)
{
    for (const struct cw_param *param = params; param && param->name; param++) {
        struct short_text scratch;
        if (!settings_put(settings, param_key(owner, param).text,
                          param_get(param, config, &scratch), NO_PLACE, err))
            return false;
    }
    return true;
}
