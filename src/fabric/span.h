/* A span sums up the shortest paths between two hosts: all that decides how long a flow takes. */
#ifndef FABRIC_SPAN_H
#define FABRIC_SPAN_H

#include "fabric/routes.h"
#include "fabric/wire.h"

/* With more paths than this, a span has one instead: the best link of each hop. */
#define MAX_SPAN_PATHS 64

/* The links that the paths take as their n-th. Every packet crosses one of them. */
struct cut {
    uint64_t fastest, slowest; /* as wire_byte_time() */
    double pace;               /* picoseconds per full packet, with all of them busy */
};

/* A path is left out if another is as good in delay and in each link's rate. */
struct span {
    uint32_t n_links, n_paths;
    bool branches; /* whether there are several shortest paths, alike or not */
    cw_time least_delay;
    const struct cut *cuts;     /* by hop */
    const cw_time *delays;      /* by path, one way */
    const uint64_t *byte_times; /* by path, then hop */
};

struct span_finder;

struct span_finder *span_finder_new(const struct routes *routes, struct wire_format format);
void span_finder_free(struct span_finder *finder);

/* For two hosts that reach each other. Valid until the next call. False without memory. */
bool span_find(struct span_finder *finder, uint32_t src, uint32_t dst, struct span *span)
    CW_CHECKED;

/* One of the links between switches, if there are any and all have its rate and delay; or NULL. */
const struct link *span_core_link(const struct span_finder *finder);

#endif
