/* The figures that describe a topology. */
#ifndef REPORT_FABRIC_H
#define REPORT_FABRIC_H

#include <jansson.h>

#include "fabric/lone.h"
#include "fabric/path_census.h"
#include "report/page.h"

/* Links at further rates are counted together. */
#define MAX_LISTED 8

struct fabric_facts {
    const struct topology *topology;
    const char *assumed; /* for the caller to set, if a published design leaves something open */
    struct survey survey;
    struct path_census census;
    uint32_t n_rates;
    int64_t rates[MAX_LISTED]; /* rising */
    uint32_t links_at_rate[MAX_LISTED], links_at_other_rates;
    cw_time min_delay, max_delay;
    uint32_t lossy_links;
    uint32_t cut_off_hosts; /* that the first cannot reach */
    double oversubscription;
    struct lone_extremes extremes;
    int64_t bdp;
};

bool fabric_facts_of(const struct routes *routes, struct wire_format wire,
                     struct fabric_facts *facts, struct cw_error *err) CW_CHECKED;
void report_fabric(struct page *page, const struct fabric_facts *facts);
/* NULL without memory. */
json_t *json_of_fabric(const struct fabric_facts *facts);

#endif
