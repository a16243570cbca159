/* The ports and capacity of each tier, and where a tier is not uniform. */
#ifndef FABRIC_SURVEY_H
#define FABRIC_SURVEY_H

#include "fabric/tiers.h"

/* Tiers of switches beyond this many are only counted. */
#define MAX_SURVEYED_TIERS 8

struct extent {
    double min, max;
};

/* Up is towards a higher tier and down towards a lower one; other links go across. */
struct tier_survey {
    uint32_t n_nodes, n_links_across;
    struct extent ports_down, ports_up; /* of a node */
    struct extent oversubscription;     /* down over up, of the nodes that have both; else zero */
    double rate_down, rate_up;          /* summed over the tier */
};

enum asymmetry_kind {
    ASYMMETRY_UPLINKS,      /* a node's number of them */
    ASYMMETRY_DOWNLINKS,    /* likewise */
    ASYMMETRY_UPLINK_RATE,  /* of a link to the next tier */
    ASYMMETRY_UPLINK_DELAY, /* likewise */
    ASYMMETRY_CABLES,       /* between a node and one neighbour in the next tier */
    N_ASYMMETRY_KINDS,
};

/* Some of a tier's nodes, links or pairs of neighbours differ from the commonest value. */
struct asymmetry {
    enum asymmetry_kind kind;
    uint32_t tier, n_odd, n_all;
    int64_t usual, value; /* the example's, which is the farthest from it */
    uint32_t node, peer;  /* the example; `peer` is NO_NODE if that is one node */
};

struct survey {
    uint32_t n_tiers;                                 /* of switches */
    struct tier_survey tiers[MAX_SURVEYED_TIERS + 1]; /* from the hosts up */
    struct asymmetry asymmetries[(MAX_SURVEYED_TIERS + 1) * N_ASYMMETRY_KINDS];
    uint32_t n_asymmetries;
    uint32_t n_planes;        /* groups of switches that no link between switches joins */
    uint32_t n_idle_switches; /* that no host reaches; they are in no tier or plane */
};

bool survey_topology(const struct topology *topology, struct survey *survey, struct cw_error *err)
    CW_CHECKED;

static inline void extent_add(struct extent *extent, double value, bool is_first)
{
    extent->min = is_first || value < extent->min ? value : extent->min;
    extent->max = is_first || value > extent->max ? value : extent->max;
}

#endif
