/* Presets: named sets of settings, which lie between the defaults and a scenario's own. */
#ifndef RUN_PRESETS_H
#define RUN_PRESETS_H

#include "closwork/types.h"

struct preset_value {
    const char *key, *value;
};

struct preset {
    const char *name;
    const char *summary;
    const struct preset_value *values; /* up to a NULL key */
};

/* NULL past the last. */
const struct preset *preset_at(size_t index);
/* NULL, with a message that has no place, if there is none of that name. */
const struct preset *preset_find(const char *name, struct cw_error *err);

#endif
