/* What steering, the polarisation check and calibration found: for a terminal, and as JSON. */
#ifndef REPORT_STEERING_H
#define REPORT_STEERING_H

#include "format/steering.h"
#include "plan/steer/reach.h"
#include "report/page.h"

/* A labelled line on how far the paths hold on hardware. */
void report_certainty(struct page *page, enum hash_certainty certainty);

void report_steering(struct page *page, const struct topology *topology, size_t n_connections,
                     const struct steer_outcome *outcome);
json_t *json_of_steering(const struct topology *topology, size_t n_connections,
                         const struct steer_outcome *outcome);

void report_polarisation(struct page *page, const struct topology *topology,
                         const struct polarisation *found);
json_t *json_of_polarisation(const struct topology *topology, const struct polarisation *found);

void report_calibration(struct page *page, const struct hash_model *model,
                        const struct calibration *calibration);
json_t *json_of_calibration(const struct hash_model *model, const struct calibration *calibration);

#endif
