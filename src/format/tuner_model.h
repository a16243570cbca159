/* tuner.json: what a tuner has learnt. */
#ifndef FORMAT_TUNER_MODEL_H
#define FORMAT_TUNER_MODEL_H

#include <stdio.h>

#include "format/results.h"

#define TUNER_MODEL_FILE "tuner.json"

/* Of a run that has `sim.tuner_model`. */
bool write_tuner_model(FILE *file, const struct results *results, struct cw_error *err) CW_CHECKED;
/* For the tuner among `schemes`, which has a model_shape(). The caller frees `*values`, also after
 * a failure. */
bool read_tuner_model(const char *path, const struct scheme_set *schemes, float **values,
                      struct cw_error *err) CW_CHECKED;

#endif
