#include "base/param.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/suggest.h"

static enum dimension dimension_of(enum cw_param_type type)
{
    switch (type) {
    case CW_PARAM_BYTES:
        return DIM_BYTES;
    case CW_PARAM_RATE:
        return DIM_RATE;
    case CW_PARAM_TIME:
        return DIM_TIME;
    default:
        return DIM_COUNT;
    }
}

static bool may_be_auto(const struct cw_param *param)
{
    return param->preset && strcmp(param->preset, "auto") == 0;
}

static bool fail_range(const struct cw_param *param, const char *text, struct cw_error *err)
{
    if (param->min && param->max)
        return cw_fail(err, "%.60s is out of range; give %s to %s", text, param->min, param->max);
    return cw_fail(err, "%.60s is out of range; give at %s %s", text, param->min ? "least" : "most",
                   param->min ? param->min : param->max);
}

static bool set_integer(const struct cw_param *param, int64_t *field, const char *text,
                        struct cw_error *err)
{
    enum dimension dimension = dimension_of(param->type);
    int64_t value = CW_NEVER, min = 0, max = INT64_MAX;
    bool never = dimension == DIM_TIME && strcasecmp(text, "never") == 0;
    if ((!never && !parse_quantity(text, dimension, 0, &value, err)) ||
        (param->min && !parse_quantity(param->min, dimension, 0, &min, err)) ||
        (param->max && !parse_quantity(param->max, dimension, 0, &max, err)))
        return false;
    if (value < min || value > max)
        return fail_range(param, text, err);
    *field = value;
    return true;
}

static bool set_real(const struct cw_param *param, double *field, const char *text,
                     struct cw_error *err)
{
    double value, min = 0, max = 0;
    if (!parse_real(text, &value, err) || (param->min && !parse_real(param->min, &min, err)) ||
        (param->max && !parse_real(param->max, &max, err)))
        return false;
    if ((param->min && value < min) || (param->max && value > max))
        return fail_range(param, text, err);
    *field = value;
    return true;
}

struct short_text choice_name(const char *choices, unsigned index)
{
    struct short_text name;
    for (; index && *choices; choices++)
        index -= *choices == '|';
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(choices, "|"), choices);
    return name;
}

static bool set_choice(const struct cw_param *param, int *field, const char *text,
                       struct cw_error *err)
{
    struct suggestion suggestion = { .typed = text };
    struct short_text choice;
    for (int i = 0; *(choice = choice_name(param->choices, i)).text; i++) {
        if (strcasecmp(choice.text, text) == 0) {
            *field = i;
            return true;
        }
        suggestion_offer(&suggestion, choice.text);
    }
    return cw_fail(err, "'%.60s' is not one of %s%s", text, param->choices, suggestion.hint);
}

bool param_set(const struct cw_param *param, void *config, const char *text, struct cw_error *err)
{
    void *field = (char *)config + param->offset;
    bool is_auto = may_be_auto(param) && strcasecmp(text, "auto") == 0;
    switch (param->type) {
    case CW_PARAM_BOOL:
        return parse_bool(text, field, err);
    case CW_PARAM_CHOICE:
        return set_choice(param, field, text, err);
    case CW_PARAM_TEXT:
        *(const char **)field = text;
        return true;
    case CW_PARAM_REAL:
        if (is_auto)
            *(double *)field = CW_AUTO;
        return is_auto || set_real(param, field, text, err);
    default:
        if (is_auto)
            *(int64_t *)field = CW_AUTO;
        return is_auto || set_integer(param, field, text, err);
    }
}

bool params_reset(const struct cw_param *params, void *config, struct cw_error *err)
{
    for (const struct cw_param *param = params; param && param->name; param++)
        if (param->preset && !param_set(param, config, param->preset, err))
            return fail_within(err, NO_PLACE, param->name);
    return true;
}

const char *param_get(const struct cw_param *param, const void *config, struct short_text *scratch)
{
    const void *field = (const char *)config + param->offset;
    switch (param->type) {
    case CW_PARAM_BOOL:
        return *(const bool *)field ? "on" : "off";
    case CW_PARAM_CHOICE:
        *scratch = choice_name(param->choices, *(const int *)field);
        return scratch->text;
    case CW_PARAM_TEXT:
        return *(const char *const *)field ? *(const char *const *)field : "";
    case CW_PARAM_REAL:
        if (may_be_auto(param) && *(const double *)field == CW_AUTO)
            return "auto";
        *scratch = format_real(*(const double *)field);
        return scratch->text;
    default:
        break;
    }
    int64_t value = *(const int64_t *)field;
    if (value == CW_AUTO)
        return "auto";
    if (value == CW_NEVER && param->type == CW_PARAM_TIME)
        return "never";
    *scratch = format_exact(value, dimension_of(param->type));
    return scratch->text;
}

struct param_key param_key(const char *owner, const struct cw_param *param)
{
    struct param_key key;
    if (!owner || strncmp(param->name, "compat.", strlen("compat.")) == 0)
        snprintf(key.text, sizeof key.text, "%s", param->name);
    else
        snprintf(key.text, sizeof key.text, "%s.%s", owner, param->name);
    return key;
}
