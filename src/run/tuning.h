/* Gives a run's tuner the model that the scenario names. */
#ifndef RUN_TUNING_H
#define RUN_TUNING_H

#include "run/inputs.h"

/* Also refuses tuner.model and tuner.train where no tuner could use them. */
bool inputs_load_tuner_model(struct inputs *inputs, const struct scheme_set *schemes,
                             struct cw_error *err) CW_CHECKED;

#endif
