/* What a set of probes achieves, worked out from its paths alone. */
#ifndef PLAN_PROBE_COVERAGE_H
#define PLAN_PROBE_COVERAGE_H

#include "fabric/hash_functions.h"
#include "plan/probe/matrix.h"

/* In three parts, so that a stale plan can say what has changed. */
struct probe_digest {
    uint32_t fabric; /* names, cables and addresses */
    uint32_t tuples; /* in any order */
    uint32_t paths;
};

struct probe_coverage {
    uint32_t n_covered, n_distinct, n_excluded; /* edges; a distinct one is alone in its class */
    uint32_t n_thin;                            /* covered, but less often than was asked for */
    uint32_t most_per_host;
    uint32_t to_cover, to_identify; /* lower bounds on the probes that achieve as much */
    enum hash_certainty certainty;  /* of the least sure hop */
};

struct probe_plan {
    struct probe_config config;
    struct probe_fabric fabric;
    struct probe_set set;
    struct probe_columns columns;
    struct probe_coverage coverage;
};

/* Makes the columns and the coverage afresh. */
bool probe_plan_verify(struct probe_plan *plan, struct cw_error *err) CW_CHECKED;
void probe_plan_free(struct probe_plan *plan);

struct probe_digest probe_digest_of(const struct probe_fabric *fabric, const struct probe_set *set);

struct address probe_address(const struct probe_fabric *fabric, uint32_t host, size_t *size);

#endif
