/* Checks a plan's addresses, exposure, separation, reach, capacity and single failures. */
#ifndef PLAN_NETPLAN_CHECK_H
#define PLAN_NETPLAN_CHECK_H

#include "plan/netplan/ways.h"

#define NP_MAX_LISTED 1000 /* findings of one code; the others are only counted */

/* Scripts depend on the names that np_codes gives these. */
enum np_code {
    NP_VPC_OVERLAP,
    NP_SUBNET_OVERLAP,
    NP_OUTSIDE_VPC,
    NP_HIGH_INBOUND,
    NP_HIGH_OUTBOUND,
    NP_ENTRY_OUTSIDE_DMZ,
    NP_TENANTS_CONNECTED,
    NP_MIXED_SUBNET,
    NP_UNUSED_RULE,
    NP_NO_PATH,
    NP_NO_RETURN_PATH,
    NP_NO_EGRESS,
    NP_BALANCER_BYPASS,
    NP_OVERLOAD,
    NP_NAT_PORTS,
    NP_LATENCY,
    NP_FAILURE_CUTS,
    NP_FAILURE_OVERLOADS,
    NP_SLOW_FAILOVER,
    NP_CODES,
};

extern const struct np_code_name {
    const char *rule, *name;
} np_codes[NP_CODES];

/* Names, with each link in brackets. Zero is empty. */
struct np_path {
    const char **names;
    uint32_t count;
};

struct np_finding {
    enum np_code code;
    struct place place;
    const char *message, *fix;
    struct np_path witness;
    struct np_finding *next;
};

/* How a demand fares while nothing is down. */
struct np_outcome {
    struct np_way *ways; /* the open ones */
    uint32_t n_ways;
    struct np_path path; /* the slowest that is in use */
    cw_time latency;
    cw_time failover; /* the longest among the failures that it survives; 0: none */
};

/* All of it lies in the arena. Zero is empty. */
struct np_report {
    struct np_finding *findings[NP_CODES]; /* each a list */
    uint64_t counts[NP_CODES], total;
    uint32_t n_failures; /* that were tried */
    struct np_outcome *outcomes;
    double *link_loads;  /* in b/s; 2 x link + the end that sends */
    double *relay_loads; /* in b/s, the greater direction */
    struct arena arena;
};

/* `ignored` has a bit for each code that is not wanted. The caller frees the report's arena. */
bool netplan_check(const struct netplan *plan, uint32_t ignored, struct np_report *report,
                   struct cw_error *err) CW_CHECKED;

#endif
