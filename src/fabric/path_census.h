/* How many shortest paths join each pair of hosts. Parallel cables make different paths. */
#ifndef FABRIC_PATH_CENSUS_H
#define FABRIC_PATH_CENSUS_H

#include "fabric/survey.h"

#define MAX_CENSUS_LINKS 16
#define MAX_PATH_COUNT 1e15
/* Steps of the search, which take a few nanoseconds each. */
#define USUAL_CENSUS_BUDGET 200000000

struct path_class {
    uint64_t n_pairs;    /* ordered */
    struct extent paths; /* of one pair; counts stop at MAX_PATH_COUNT */
    uint32_t src, dst;   /* a pair that has the fewest */
};

struct path_census {
    /* By the links on a path. 0 is for pairs without one, and the last takes all longer paths. */
    struct path_class classes[MAX_CENSUS_LINKS + 1];
    uint32_t n_sources; /* hosts whose paths to all others were counted */
};

/* If all hosts would take more steps than `budget`, the sources are a sample that is spread out. */
bool path_census_take(const struct topology *topology, uint64_t budget, struct path_census *census,
                      struct cw_error *err) CW_CHECKED;

#endif
