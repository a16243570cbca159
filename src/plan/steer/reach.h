/* The paths that source ports reach, beside those that exist. Fewer means a polarised hash. */
#ifndef PLAN_STEER_REACH_H
#define PLAN_STEER_REACH_H

#include "fabric/hash.h"

struct reached_path {
    uint16_t lowest_port;
    uint32_t n_ports;
};

/* Start from zero. The caller frees `paths`, also after a failure. */
struct pair_reach {
    struct reached_path *paths; /* by their lowest port */
    size_t count, capacity;
    double n_existing;
    uint32_t n_unknown_ports; /* these count for no path */
};

/* Tries all 16,384 ports. */
bool reach_of_pair(const struct routes *routes, struct hashing hashing, struct five_tuple tuple,
                   struct pair_reach *reach, struct cw_error *err) CW_CHECKED;

struct path_choice {
    uint32_t node, n_members; /* a parallel cable is a member of its own */
};

/* The caller frees `unreached`, also after a failure. */
struct polarisation {
    uint32_t n_pairs; /* with more than one path, and no port whose path is unknown */
    uint32_t n_polarised, n_unknown;
    double n_existing, n_reached; /* paths, summed over the pairs */
    struct {
        uint32_t src, dst;
        double n_existing, n_reached;
        struct path_choice choices[MAX_PATH_LINKS]; /* along one of its paths */
        uint32_t n_choices;
    } worst;
    uint32_t n_links;    /* directions, on the pairs' shortest paths */
    uint32_t *unreached; /* those of them that no pair reaches, in `topology->ports` */
    size_t n_unreached;
    enum hash_certainty certainty;
};

/* Samples up to `n_pairs` host pairs that have a choice of paths. */
bool check_polarisation(const struct routes *routes, struct hashing hashing, uint32_t n_pairs,
                        struct polarisation *found, struct cw_error *err) CW_CHECKED;

#endif
