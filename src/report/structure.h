/* A topology's tiers, paths and asymmetries, as tables and as JSON. */
#ifndef REPORT_STRUCTURE_H
#define REPORT_STRUCTURE_H

#include <jansson.h>

#include "fabric/path_census.h"
#include "report/page.h"

void report_tiers(struct page *page, const struct survey *survey);
void report_paths(struct page *page, const struct topology *topology,
                  const struct path_census *census);
void report_asymmetries(struct page *page, const struct topology *topology,
                        const struct survey *survey);

/* Arrays; NULL without memory. */
json_t *json_of_tiers(const struct survey *survey);
json_t *json_of_paths(const struct topology *topology, const struct path_census *census);
json_t *json_of_asymmetries(const struct topology *topology, const struct survey *survey);

#endif
