/* Keys and values as the user gave them, each with its place. The later of two wins. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include "base/error.h"
#include "closwork/param.h"

/* Begins the `file` of a setting that came from a preset. */
#define PRESET_SOURCE "preset "

struct setting {
    char *key; /* lower case, parts joined by dots */
    char *value;
    char *file; /* or the option or preset that it came from; NULL for none */
    uint64_t line;
};

/* In order of first appearance. Zero is empty. */
struct settings {
    struct setting *items;
    size_t count, capacity;
};

/* Copies all three. Replacing a value frees the old one. */
bool settings_put(struct settings *settings, const char *key, const char *value, struct place place,
                  struct cw_error *err) CW_CHECKED;
bool settings_put_all(struct settings *settings, const struct settings *later, struct cw_error *err)
    CW_CHECKED;
void settings_remove(struct settings *settings, const char *key);
const struct setting *settings_find(const struct settings *settings, const char *key);
void settings_free(struct settings *settings);

static inline struct place setting_place(const struct setting *setting)
{
    return (struct place){ .file = setting->file, .line = setting->line };
}

/* Fills `config` from the presets, then from the keys of `owner`, which may be NULL. */
bool settings_apply(const struct settings *settings, const char *owner,
                    const struct cw_param *params, void *config, struct cw_error *err) CW_CHECKED;
/* The reverse: puts every parameter's present value. */
bool settings_record(struct settings *settings, const char *owner, const struct cw_param *params,
                     const void *config, struct cw_error *err) CW_CHECKED;

#endif
