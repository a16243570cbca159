/*
 * A link as users read and write it: its two nodes, joined by a hyphen, as in leaf1-spine2. Where a
 * direction matters, the sender comes first. leaf1:7-spine2 is the one cable at port 7 of leaf1.
 */
#ifndef FABRIC_LINK_NAME_H
#define FABRIC_LINK_NAME_H

#include "fabric/topology.h"

#define ANY_CABLE (-1)

struct named_link {
    uint32_t from, to;
    int64_t port; /* of `from`, or ANY_CABLE */
};

/* Finds nodes that at least one cable joins. Names may hold hyphens too, if one reading fits. */
bool link_name_parse(const struct topology *topology, const char *text, struct named_link *link,
                     struct cw_error *err) CW_CHECKED;
/* Whether it stands for the cable at that port of its `from`. */
bool named_link_has(const struct topology *topology, struct named_link link, uint32_t port);

struct link_name {
    char text[600];
};

/* Of an index into `topology->ports`. It has the port only where cables run in parallel. */
struct link_name link_name_of(const struct topology *topology, size_t index);

uint32_t cables_between(const struct topology *topology, uint32_t a, uint32_t b);

#endif
