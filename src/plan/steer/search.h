/* The state of planner_search(), and what a path costs in it. */
#ifndef PLAN_STEER_SEARCH_H
#define PLAN_STEER_SEARCH_H

#include <math.h>

#include "plan/steer/planner.h"

#define ROUNDING 1e-9

enum freedom {
    ANY_PATH,
    SOME_PATHS, /* the hash has denied it one, so its ports are sampled */
    NO_CHOICE,
};

struct link_state {
    double load;
    double load_per_byte; /* 0 for a host's only link, which no port avoids */
    uint32_t first_hop, n_hops;
};

/* One link of one connection's path, in that link's list. */
struct hop {
    uint32_t connection, previous, next;
};

struct route {
    uint16_t sport;
    struct fabric_path path;
};

struct search {
    struct planner *planner;
    struct link_state *links;
    uint32_t n_links;
    struct hop *hops; /* as `planner->paths` */
    uint8_t *freedoms;
    double target, steps_left;
    uint64_t n_scans, n_failed_scans;
};

static inline double cost_of(double load)
{
    double square = load * load, fourth = square * square;
    return fourth * fourth;
}

static inline double added_cost(const struct link_state *link, double bytes)
{
    return cost_of(link->load + bytes * link->load_per_byte) - cost_of(link->load);
}

/* An empty connection still gets a path of its own. */
static inline double weight_of(const struct search *search, uint32_t connection)
{
    return fmax(search->planner->connections[connection].bytes, 1);
}

static inline double cost_of_path(const struct search *search, const struct fabric_path *path,
                                  double bytes, uint32_t banned)
{
    double cost = 0;
    for (uint32_t i = 0; i < path->n_links; i++)
        cost +=
            path->ports[i] == banned ? INFINITY : added_cost(&search->links[path->ports[i]], bytes);
    return cost;
}

/* Gives the route a port that takes its path. False if none is found. */
bool search_port(struct search *search, uint32_t connection, struct route *route);
/* For a connection that is lifted. False if none is found that costs less than `limit`. */
bool search_route(struct search *search, uint32_t connection, uint32_t banned, double limit,
                  struct route *route);

#endif
