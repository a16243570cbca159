/*
 * Draws probes through a given edge, on any topology, without listing pairs or ports. A walk
 * extends the edge to a shortest path between two hosts, by the links that are worth most to the
 * caller. Then a source port is sought that takes this path, or at least crosses the edge.
 */
#ifndef PLAN_PROBE_DRAW_H
#define PLAN_PROBE_DRAW_H

#include "base/intern.h"
#include "plan/probe/matrix.h"

struct probe_drawer {
    const struct probe_fabric *fabric;
    const struct probe_config *config;
    uint8_t (*worth)(const void *context, uint32_t edge); /* for the caller to set */
    const void *context;

    struct cw_random random;
    uint32_t *loads; /* by node: the probes that it sends or receives */
    struct intern_pool taken;
    bool ports_matter, may_solve;
};

/* The probes of `set` count as taken. The caller frees the drawer, also after a failure. */
bool drawer_init(struct probe_drawer *drawer, const struct probe_fabric *fabric,
                 const struct probe_config *config, const struct probe_set *set,
                 struct cw_error *err) CW_CHECKED;
void drawer_free(struct probe_drawer *drawer);

/* A short probe ends at the nearest hosts. False if the search finds none; that is no proof. */
bool drawer_draw(struct probe_drawer *drawer, uint32_t edge, bool is_short,
                 struct traced_probe *traced);
/* Adds it to the set under a new id. It will not be drawn again. */
bool drawer_take(struct probe_drawer *drawer, struct probe_set *set,
                 const struct traced_probe *traced, struct cw_error *err) CW_CHECKED;

/* The product of the group sizes along the path: in a Clos network, the paths to `dst`. */
uint32_t choices_along(const struct routes *routes, const struct fabric_path *path, uint32_t dst);

#endif
