/*
 * Finds the tiers of any topology. A switch's tier is its distance from the nearest host, and its
 * uplinks are its links to the same or a higher tier.
 */
#ifndef FABRIC_TIERS_H
#define FABRIC_TIERS_H

#include "fabric/topology.h"

#define NO_TIER UINT32_MAX

/* Hosts are tier 0. */
struct tiers {
    uint32_t count;    /* of switches */
    uint32_t *of_node; /* NO_TIER for a switch that no host reaches */
    uint32_t *nodes;   /* tier by tier */
    uint32_t *first;   /* in `nodes`, by tier, and then their end */
};

/* The caller frees `tiers`, also after a failure. */
bool tiers_find(struct tiers *tiers, const struct topology *topology, struct cw_error *err)
    CW_CHECKED;
void tiers_free(struct tiers *tiers);

/* A tier whose uplinks join nothing new, such as that of a spare switch, does not count. */
bool tiers_oversubscription(const struct topology *topology, double *ratio, struct cw_error *err)
    CW_CHECKED;

#endif
