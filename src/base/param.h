/* Fills configuration structures from parameter tables, and prints them back. */
#ifndef BASE_PARAM_H
#define BASE_PARAM_H

#include "base/units.h"
#include "closwork/param.h"

/* The field keeps a pointer to `text` if it is CW_PARAM_TEXT. The message has no place or key. */
bool param_set(const struct cw_param *param, void *config, const char *text, struct cw_error *err)
    CW_CHECKED;
/* Gives every parameter that has a preset its preset. `params` may be NULL. */
bool params_reset(const struct cw_param *params, void *config, struct cw_error *err) CW_CHECKED;
/* Text that param_set() takes. It lies in `scratch` or in the configuration. */
const char *param_get(const struct cw_param *param, const void *config, struct short_text *scratch);

/* One of "a|b|c", from 0. Empty past the last. */
struct short_text choice_name(const char *choices, unsigned index);

struct param_key {
    char text[96];
};

/* `owner` may be NULL. */
struct param_key param_key(const char *owner, const struct cw_param *param);

#endif
