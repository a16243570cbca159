/* How evenly and how soon flows shared the fabric, for summary.json and charts.json. */
#ifndef FORMAT_FAIRNESS_H
#define FORMAT_FAIRNESS_H

#include "format/results.h"
#include "format/write_json.h"

/* Each is JSON's null for a run that was not measured, and NULL without memory. */
json_t *json_of_fairness(const struct results *results);
json_t *json_of_phases(const struct results *results);

/* Over both kinds of phase. */
struct convergence fairness_convergence(const struct fairness *fairness);

#endif
