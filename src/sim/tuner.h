/*
 * Runs a tuner of ECN thresholds. It acts between windows and in a fixed order, so that even a
 * learner that all switches share gives one answer on any number of threads.
 */
#ifndef SIM_TUNER_H
#define SIM_TUNER_H

#include "sim/model/model.h"

struct tuner;

/* Once the model has its workers. `*made` is NULL if the run has no tuner. */
bool tuner_new(const struct model *model, const struct scheme_set *schemes, struct tuner **made,
               struct cw_error *err) CW_CHECKED;
/* All before `now` is done, and nothing has happened since the end of the first interval due. */
bool tuner_catch_up(struct tuner *tuner, cw_time now, struct cw_error *err) CW_CHECKED;
/* Ends the intervals of the run, and saves the model if it was training. */
bool tuner_finish(struct tuner *tuner, struct sim_result *result, struct cw_error *err) CW_CHECKED;
void tuner_free(struct tuner *tuner);

#endif
