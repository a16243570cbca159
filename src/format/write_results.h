/* The result files. A failed write is left for ferror() to tell. */
#ifndef FORMAT_WRITE_RESULTS_H
#define FORMAT_WRITE_RESULTS_H

#include "format/results.h"
#include "format/write_json.h"

bool write_flows_csv(FILE *file, const struct results *results, struct cw_error *err) CW_CHECKED;
bool write_links_csv(FILE *file, const struct results *results, struct cw_error *err) CW_CHECKED;
bool write_scenario_yaml(FILE *file, const struct results *results, struct cw_error *err)
    CW_CHECKED;
bool write_summary_json(FILE *file, const struct results *results, struct cw_error *err) CW_CHECKED;

/* The content of summary.json, and the run's part of run.json. NULL without memory. */
json_t *json_of_summary(const struct results *results);
json_t *json_of_cost(const struct results *results);
/* A scheme's counters; a time gets `_ns` after its name. */
json_t *json_of_counters(const struct cw_counter *counters, const int64_t *values);
/* Adds `flows`, `slowdown` and `fct_ns`, as json_with() does. */
json_t *json_with_flows(json_t *object, const struct flow_group *group);

#endif
