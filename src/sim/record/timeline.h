/* Samples all ports between windows, ever more sparsely, so that any run keeps few samples. */
#ifndef SIM_RECORD_TIMELINE_H
#define SIM_RECORD_TIMELINE_H

#include "sim/record/causes.h"
#include "sim/record/fairness.h"

struct sampler {
    struct timeline *timeline;
    cw_time next, interval; /* `next` is CW_NEVER until it starts */
    struct fairness_meter meter;
    struct snapshot snapshot;
};

/* NULL without memory. */
struct timeline *timeline_new(const struct topology *topology);
void timeline_free(struct timeline *timeline);

void sampler_start(struct sampler *sampler, const struct model *model, cw_time now);
/* All before `now` is done, and nothing has happened since `next`. */
void sampler_catch_up(struct sampler *sampler, const struct model *model, cw_time now);
void sampler_finish(struct sampler *sampler, const struct model *model, cw_time end);
void sampler_free(struct sampler *sampler);

#endif
