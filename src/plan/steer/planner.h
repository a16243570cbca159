/* What the steps of steer() share. "Link" means one direction: an index into `topology->ports`. */
#ifndef PLAN_STEER_PLANNER_H
#define PLAN_STEER_PLANNER_H

#include <string.h>

#include "plan/steer/path_graph.h"
#include "plan/steer/steer.h"

#define NO_LINK UINT32_MAX

struct planner {
    const struct routes *routes;
    struct hashing hashing;
    struct steered *connections;
    uint32_t count;
    uint32_t *order;     /* the largest first, and equal ones at random */
    uint32_t *first_hop; /* by connection, and one more: where its path lies in `paths` */
    uint32_t *paths;     /* a connection's first link is NO_LINK while it has no path */
    struct path_graph graph;
    struct cw_random random;
    double bounds[N_LINK_SCOPES];
};

static inline uint32_t planner_length(const struct planner *planner, uint32_t connection)
{
    return planner->first_hop[connection + 1] - planner->first_hop[connection];
}

static inline uint32_t *planner_path(const struct planner *planner, uint32_t connection)
{
    return planner->paths + planner->first_hop[connection];
}

static inline void planner_copy_path(const struct planner *planner, uint32_t connection,
                                     struct fabric_path *path)
{
    path->n_links = planner_length(planner, connection);
    memcpy(path->ports, planner_path(planner, connection), path->n_links * sizeof *path->ports);
}

static inline double bytes_per_second(const struct topology *topology, uint32_t link)
{
    return (double)topology->links[topology->ports[link].link].rate / 8;
}

/* In this order. Each returns false without memory. */

/* Sets `bounds`. */
bool planner_bound(struct planner *planner) CW_CHECKED;
/* Proposes paths, without regard to the hash, where the fabric is a regular Clos network. */
bool planner_colour(struct planner *planner) CW_CHECKED;
/* Gives every connection a port and its path, starting from the proposals. */
bool planner_search(struct planner *planner) CW_CHECKED;
/* Changes ports, but not their paths. */
bool planner_spread_replies(struct planner *planner) CW_CHECKED;

#endif
