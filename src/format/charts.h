/* charts.json: what the page shows of one run, in a size that does not grow with the run's. */
#ifndef FORMAT_CHARTS_H
#define FORMAT_CHARTS_H

#include "format/results.h"
#include "format/write_json.h"

#define LONGEST_NAME 48

#define CHARTS_FILE "charts.json"
#define CHARTS_FORMAT 1

bool write_charts_json(FILE *file, const struct results *results, struct cw_error *err) CW_CHECKED;

/* Its parts. Each is NULL without memory. */
json_t *json_of_timeline(const struct results *results);
json_t *json_of_link_timelines(const struct results *results);
json_t *json_of_rates(const struct results *results);
json_t *json_of_collisions(const struct results *results);
json_t *json_of_weights(const struct results *results);
/* Adds to the whole and to its "detail". False without memory. */
bool add_link_loads(json_t *charts, json_t *detail, const struct results *results) CW_CHECKED;

/* Users' text is cut to a length that a page can show. */
json_t *json_of_excerpt(const char *text, int longest);
json_t *json_of_node(const struct topology *topology, uint32_t node);
json_t *json_of_settings(const struct settings *settings);
/* Rounded to four digits, which is more than a chart shows. */
json_t *json_of_measure(double value);
/* Likewise; null if there is no whole. */
json_t *json_of_ratio(double part, double whole);

#endif
