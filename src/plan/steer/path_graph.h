/* All shortest paths between two hosts at once: their links, hop by hop. */
#ifndef PLAN_STEER_PATH_GRAPH_H
#define PLAN_STEER_PATH_GRAPH_H

#include "fabric/hash.h"

struct graph_link {
    uint32_t port; /* in `topology->ports` */
    uint32_t from, to;
};

/* Every path takes exactly one of the links from `first_of_hop[i]` to `first_of_hop[i + 1]`. */
struct path_graph {
    const struct routes *routes;
    struct graph_link *links;
    uint32_t n_links, n_hops, first_of_hop[MAX_PATH_LINKS + 1];

    /* By node. */
    double *values;
    uint32_t *reached_by, *queue;
    bool *queued;
};

/* False without memory. The caller frees it, also then. */
bool path_graph_init(struct path_graph *graph, const struct routes *routes) CW_CHECKED;
void path_graph_free(struct path_graph *graph);

/* Fails, naming both, unless the hosts are at most MAX_PATH_LINKS apart. */
bool path_graph_check(const struct routes *routes, uint32_t src, uint32_t dst, struct cw_error *err)
    CW_CHECKED;
/* The hosts have passed that check. */
void path_graph_build(struct path_graph *graph, uint32_t src, uint32_t dst);
double path_graph_count(struct path_graph *graph);

/* Links to the nearest host: 0 for a host, and 1 for its switch. */
uint32_t tier_of_node(const struct routes *routes, uint32_t node);

#endif
