/* Presets: named sets of settings, which lie between the defaults and a scenario's own. */
#ifndef RUN_PRESETS_H
#define RUN_PRESETS_H

#include "closwork/types.h"

struct preset_value {
    const char *key, *value;
};

/* What a preset sets only with one congestion control, over its other values. */
struct preset_variant {
    const char *cc;
    const struct preset_value *values;
};

struct preset {
    const char *name;
    const char *summary;
    const struct preset_value *values;     /* up to a NULL key */
    const struct preset_variant *variants; /* up to a NULL cc; may be NULL */
};

/* NULL past the last. */
const struct preset *preset_at(size_t index);
/* NULL, with a message that has no place, if there is none of that name. */
const struct preset *preset_find(const char *name, struct cw_error *err);

#endif
