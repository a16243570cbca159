/*
 * A JSON Schema for scenarios. A key such as a.b.c may be written flat or nested at any dot, so
 * each key and each group of keys has a definition, to which every spelling refers.
 */
#include <string.h>

#include "base/param.h"
#include "cli/generate.h"
#include "format/header.h"
#include "format/input.h"
#include "format/write_json.h"
#include "run/presets.h"

/* YAML 1.1 reads on and off as booleans, and YAML 1.2 as text. */
#define SWITCH_VALUES "on|off|true|false|yes|no"
#define TAKES_SPECS "topology|traffic|jobs|faults|background"

static json_t *json_of_choices(const char *choices)
{
    json_t *values = json_array();
    for (const char *at = choices; *at; at += *at == '|') {
        values = json_with_item(values, json_stringn(at, strcspn(at, "|")));
        at += strcspn(at, "|");
    }
    if (is_listed("on", choices))
        values = json_with_item(json_with_item(values, json_true()), json_false());
    return values;
}

static json_t *json_of_names(const struct scheme_catalog *catalog, const char *key)
{
    json_t *names = json_array();
    const struct cw_scheme *scheme;
    for (size_t i = 0; (scheme = catalog_scheme(catalog, i)); i++)
        if (strcmp(key, role_key(scheme->role)) == 0)
            names = json_with_item(names, json_of_text(scheme->name));
    for (size_t i = 0; strcmp(key, "preset") == 0 && preset_at(i); i++)
        names = json_with_item(names, json_string(preset_at(i)->name));
    return names;
}

static json_t *json_of_value(const struct scheme_catalog *catalog, const char *key,
                             const struct cw_param *param)
{
    const char *number = "^([-+]?[0-9.].*|auto|never)$";
    switch (param->type) {
    case CW_PARAM_BOOL:
        return json_pack(
            "{so}", "enum",
            json_with_item(json_with_item(json_of_choices(SWITCH_VALUES), json_integer(1)),
                           json_integer(0)));
    case CW_PARAM_CHOICE:
        return json_pack("{so}", "enum", json_of_choices(param->choices));
    case CW_PARAM_COUNT:
    case CW_PARAM_REAL:
        return json_pack("{s[ss] ss}", "type", param->type == CW_PARAM_REAL ? "number" : "integer",
                         "string", "pattern", number);
    case CW_PARAM_TEXT:
        return json_pack("{s[sssss] so}", "type", "string", "number", "boolean", "array",
                         is_listed(key, TAKES_SPECS) ? "object" : "null", "examples",
                         json_of_names(catalog, key));
    default: /* It needs a unit, unless it is zero. */
        return json_pack("{s[ss] si si ss}", "type", "string", "integer", "minimum", 0, "maximum",
                         0, "pattern", number);
    }
}

/* The forms that a key or a group may take. NULL without memory. */
static json_t *forms_of(json_t *definitions, const char *key)
{
    if (!json_object_get(definitions, key) &&
        json_object_set_new(definitions, key, json_pack("{s[]}", "anyOf")) != 0)
        return NULL;
    return json_object_get(json_object_get(definitions, key), "anyOf");
}

static json_t *members_of(json_t *definitions, const char *group)
{
    json_t *forms = forms_of(definitions, group);
    json_t *members = json_object_get(json_array_get(forms, 0), "properties");
    if (members || json_array_insert_new(forms, 0,
                                         json_pack("{ss sb s{}}", "type", "object",
                                                   "additionalProperties", 0, "properties")) != 0)
        return members;
    return json_object_get(json_array_get(forms, 0), "properties");
}

/* Makes the first `length` characters of the key a member of the file and of each group above. */
static bool add_spellings(json_t *schema, struct param_key key, size_t length)
{
    json_t *definitions = json_object_get(schema, "definitions");
    key.text[length] = '\0';
    json_t *reference = json_pack("{ss+}", "$ref", "#/definitions/", key.text);
    bool ok = json_object_set(json_object_get(schema, "properties"), key.text, reference) == 0;
    for (char *dot = strchr(key.text, '.'); ok && dot; dot = strchr(dot + 1, '.')) {
        *dot = '\0';
        ok = json_object_set(members_of(definitions, key.text), dot + 1, reference) == 0;
        *dot = '.';
    }
    json_decref(reference);
    return ok;
}

static bool add_key(json_t *schema, const struct scheme_catalog *catalog, struct param_key key,
                    const struct cw_param *param)
{
    json_t *definitions = json_object_get(schema, "definitions");
    bool ok = json_array_append_new(forms_of(definitions, key.text),
                                    json_of_value(catalog, key.text, param)) == 0 &&
              json_object_set_new(json_object_get(definitions, key.text), "description",
                                  json_of_text(param_meaning(param).text)) == 0;
    for (size_t length = 1; ok && length <= strlen(key.text); length++)
        if (key.text[length] == '.' || !key.text[length])
            ok = add_spellings(schema, key, length);
    return ok;
}

bool write_scenario_schema(FILE *file, const struct scheme_catalog *catalog, struct cw_error *err)
{
    json_t *schema = json_pack("{ss ss ss sb s{s{}} s{s{ss si} s{ss}} s{}}", "$schema",
                               "http://json-schema.org/draft-07/schema#", "title",
                               "Closwork scenario", "type", "object", "additionalProperties", 0,
                               "patternProperties", "^(topology|traffic|jobs)\\.", "properties",
                               "format", "type", "integer", "maximum", SCENARIO_FORMAT, "sweep",
                               "description", "what `closwork sweep` varies", "definitions");
    bool ok = schema;
    struct key_table table;
    for (size_t i = 0; ok && key_table_at(catalog, i, &table); i++)
        for (const struct cw_param *param = table.params; ok && param && param->name; param++)
            ok = add_key(schema, catalog, param_key(table.owner, param), param);
    if (ok)
        return write_json(file, schema, err);
    json_decref(schema);
    return fail_no_memory(err);
}
