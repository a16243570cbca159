#include "format/tuner_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "closwork/tuner.h"
#include "format/read_json.h"
#include "format/write_json.h"

#define TUNER_MODEL_FORMAT 1
#define FLOAT_DIGITS 9 /* which give one back exactly */
#define VALUES_PER_LINE 20
#define LARGEST_VALUE 1e30

static struct cw_model_shape shape_of(const struct scheme_set *schemes)
{
    struct cw_model_shape shape;
    schemes->schemes[CW_ROLE_TUNER]->tuner.model_shape(schemes->configs[CW_ROLE_TUNER], &shape);
    return shape;
}

/* An embedding program's locale may have a decimal comma. */
static struct short_text format_value(double value)
{
    struct short_text digits;
    snprintf(digits.text, sizeof digits.text, "%.*g", FLOAT_DIGITS, value);
    char *comma = strchr(digits.text, ',');
    if (comma)
        *comma = '.';
    return digits;
}

bool write_tuner_model(FILE *file, const struct results *results, struct cw_error *err)
{
    const char *name = results->schemes->schemes[CW_ROLE_TUNER]->name;
    struct cw_model_shape shape = shape_of(results->schemes);
    json_t *head = json_pack("{si ss ss ss}", "format", TUNER_MODEL_FORMAT, "program", "closwork",
                             "tuner", name, "kind", shape.kind);
    char *text = dump_json(head, JSON_EMBED);
    json_decref(head);
    if (!text)
        return fail_no_memory(err);
    fprintf(file, "{%s, \"values\": [", text);
    free(text);
    for (size_t i = 0; i < shape.n_values; i++) {
        double value = results->sim.tuner_model[i];
        if (!(fabs(value) <= LARGEST_VALUE))
            return cw_fail(err, "the model of %s has diverged; lower its learning rate", name);
        fprintf(file, "%s%s%s", i ? "," : "", i % VALUES_PER_LINE ? "" : "\n",
                format_value(value).text);
    }
    fputs("\n]}\n", file);
    return true;
}

static bool check_head(const json_t *model, const char *name, struct cw_model_shape shape,
                       struct cw_error *err)
{
    const char *tuner = json_string_value(json_object_get(model, "tuner"));
    const char *kind = json_string_value(json_object_get(model, "kind"));
    size_t count = json_array_size(json_object_get(model, "values"));
    if (!tuner || !kind)
        return cw_fail(err, "this is not a tuner's model; give the " TUNER_MODEL_FILE
                            " of a run with tuner.train=on");
    if (strcmp(tuner, name) != 0 || strcmp(kind, shape.kind) != 0)
        return cw_fail(
            err,
            "this is a model of the kind '%.40s' for %.40s, but the run needs '%s' for %s; "
            "use the settings that it was trained with",
            kind, tuner, shape.kind, name);
    return count == shape.n_values ||
           cw_fail(err, "it has %zu values in place of %zu; train it again", count, shape.n_values);
}

static bool take_values(const json_t *array, float **values, struct cw_error *err)
{
    *values = array_aligned(json_array_size(array), sizeof **values);
    if (!*values)
        return fail_no_memory(err);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *value = json_array_get(array, i);
        if (!json_is_number(value) || fabs(json_number_value(value)) > LARGEST_VALUE)
            return cw_fail(err, "value %zu is not a number of at most %g; train it again", i + 1,
                           LARGEST_VALUE);
        (*values)[i] = (float)json_number_value(value);
    }
    return true;
}

bool read_tuner_model(const char *path, const struct scheme_set *schemes, float **values,
                      struct cw_error *err)
{
    json_t *model = NULL;
    *values = NULL;
    bool ok = read_json_file(path, &model, err) &&
              check_json_format(model, TUNER_MODEL_FORMAT, path, err) &&
              ((check_head(model, schemes->schemes[CW_ROLE_TUNER]->name, shape_of(schemes), err) &&
                take_values(json_object_get(model, "values"), values, err)) ||
               fail_within(err, (struct place){ .file = path }, NULL));
    json_decref(model);
    return ok;
}
