#include "run/tuning.h"

#include "format/tuner_model.h"

bool inputs_load_tuner_model(struct inputs *inputs, const struct scheme_set *schemes,
                             struct cw_error *err)
{
    const struct cw_scheme *tuner = schemes->schemes[CW_ROLE_TUNER];
    const char *path = inputs->run.tuner_model;
    const char *key = *path ? "tuner.model" : "tuner.train";
    if ((*path || inputs->sim.tuner_trains) && !(tuner && tuner->tuner.model_shape))
        return fail_at(err, place_of_key(&inputs->settings, key),
                       "%s needs a tuner that learns; add --tuner acc", key);
    if (!*path)
        return true;
    if (!read_tuner_model(path, schemes, &inputs->tuner_model, err))
        return fail_reading(inputs, key, path, err);
    inputs->sim.tuner_model = inputs->tuner_model;
    return note_source_file(inputs, key, path, err);
}
