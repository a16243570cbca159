/*
 * Finds the tiers of any topology. A switch's tier is its distance from the nearest host, and its
 * uplinks are its links to the same or a higher tier.
 */
#ifndef FABRIC_TIERS_H
#define FABRIC_TIERS_H

#include "fabric/topology.h"

/* A tier whose uplinks join nothing new, such as that of a spare switch, does not count. */
bool tiers_oversubscription(const struct topology *topology, double *ratio, struct cw_error *err)
    CW_CHECKED;

#endif
