/* A link as users name it: its two nodes, joined by a hyphen. */
#ifndef FABRIC_LINK_NAME_H
#define FABRIC_LINK_NAME_H

#include "fabric/topology.h"

/* Finds nodes that at least one cable joins. Names may hold hyphens too, if one reading fits. */
bool link_name_parse(const struct topology *topology, const char *text, uint32_t *a, uint32_t *b,
                     struct cw_error *err) CW_CHECKED;
uint32_t cables_between(const struct topology *topology, uint32_t a, uint32_t b);

#endif
