#include "base/spec.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/param.h"
#include "base/strings.h"
#include "base/suggest.h"

bool spec_has_kind(const char *spec, const char *kind)
{
    size_t length = strlen(kind);
    return strncasecmp(spec, kind, length) == 0 && (spec[length] == ':' || spec[length] == '\0');
}

bool spec_find_kind(const char *spec, const struct spec_kind *(*kind_at)(size_t index),
                    const char *what, size_t *index, struct cw_error *err)
{
    char typed[64], known[512] = "";
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(spec, ":"), spec);
    struct suggestion suggestion = { .typed = typed };
    for (*index = 0; kind_at(*index); ++*index) {
        const char *name = kind_at(*index)->name;
        if (spec_has_kind(spec, name))
            return true;
        append_name(known, sizeof known, name);
        suggestion_offer(&suggestion, name);
    }
    return cw_fail(err, "no %s '%s'%s; write KIND:key=value,... with one of %s", what, typed,
                   suggestion.hint, known);
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t n = strlen(text); n && isspace((unsigned char)text[n - 1]); n--)
        text[n - 1] = '\0';
    return text;
}

static bool fail_unknown_key(const char *key, const struct cw_param *params, struct cw_error *err)
{
    struct suggestion suggestion = { .typed = key };
    char known[512] = "";
    for (const struct cw_param *param = params; param->name; param++) {
        append_name(known, sizeof known, param->name);
        suggestion_offer(&suggestion, param->name);
    }
    return cw_fail(err, "no key '%.60s'%s; the keys are %s", key, suggestion.hint, known);
}

/* `given` has a bit per parameter. */
static bool parse_pair(char *pair, const struct cw_param *params, void *config, uint64_t *given,
                       struct cw_error *err)
{
    char *equals = strchr(pair, '=');
    if (!equals)
        return cw_fail(err, "'%.60s' is not key=value", pair);
    *equals = '\0';
    const char *key = trim(pair);
    for (unsigned i = 0; params[i].name; i++) {
        if (strcasecmp(params[i].name, key) != 0)
            continue;
        if (*given >> i & 1)
            return cw_fail(err, "'%s' is given twice; keep one", params[i].name);
        *given |= UINT64_C(1) << i;
        return param_set(&params[i], config, trim(equals + 1), err) ||
               fail_within(err, NO_PLACE, params[i].name);
    }
    return fail_unknown_key(key, params, err);
}

bool spec_parse(const char *spec, const struct cw_param *params, void *config, char **storage,
                struct cw_error *err)
{
    const char *colon = strchr(spec, ':');
    *storage = strdup(colon ? colon + 1 : "");
    if (!*storage)
        return fail_no_memory(err);
    if (!params_reset(params, config, err))
        return false;

    uint64_t given = 0;
    for (char *rest = *storage; rest;) {
        char *pair = trim(strsep(&rest, ","));
        if (*pair && !parse_pair(pair, params, config, &given, err))
            return fail_within(err, NO_PLACE, spec);
    }
    for (unsigned i = 0; params[i].name; i++)
        if (!params[i].preset && !(given >> i & 1))
            return cw_fail(err, "%.200s: add %s=... (%s)", spec, params[i].name, params[i].help);
    return true;
}

char *spec_with(const char *spec, const char *key, const char *value)
{
    const char *pair = strchr(spec, ':');
    for (; pair; pair = strchr(pair, ',')) {
        pair += 1 + strspn(pair + 1, " \t");
        if (strcspn(pair, " \t=,") == strlen(key) && strncasecmp(pair, key, strlen(key)) == 0)
            break;
    }
    char *made;
    int length =
        pair ? asprintf(&made, "%.*s%s=%s%s", (int)(pair - spec), spec, key, value,
                        pair + strcspn(pair, ","))
             : asprintf(&made, "%s%c%s=%s", spec, strchr(spec, ':') ? ',' : ':', key, value);
    return length < 0 ? NULL : made;
}
