/*
 * Sparse regression: the few edges whose values, added along each probe, give what it measured.
 *
 * Minimises 1/2 sum w (y - Ax)^2 + sigmas x sum sqrt(W) x over x >= 0 by coordinate descent, where
 * W = sum w A^2 over an edge's probes. So an edge must earn its place with that many standard
 * deviations. The penalty also shrinks the values; a refit without it restores them.
 *
 * W overstates what is known of an edge that shares probes with another, so that the noise on a
 * faulty edge's probes would convict its neighbours. An edge's evidence is therefore the root of
 * the rise in sum w (y - Ax)^2 when it is left out and those neighbours are fitted again.
 */
#ifndef PLAN_PROBE_REGRESS_H
#define PLAN_PROBE_REGRESS_H

#include "plan/probe/matrix.h"

struct edge_value {
    uint32_t edge;
    double value;
};

struct regression {
    const struct probe_set *set;
    const struct probe_columns *columns;
    uint32_t n_edges;
    /* By probe, for the caller to fill: y, and 1 / its variance or 0. A fit leaves y - Ax. */
    double *residuals, *weights;
    /* By edge: x, W and the evidence in standard deviations. A class has them at its leader. */
    double *values, *precisions, *sigmas;
    struct edge_value *active, *rivals;
    bool *is_rival;
};

/* All is zero at first. The caller frees it, also after a failure. */
bool regression_init(struct regression *fit, const struct probe_set *set,
                     const struct probe_columns *columns, uint32_t n_edges) CW_CHECKED;
void regression_select(struct regression *fit, double sigmas);
/* Drops the selected edges with less evidence than `sigmas`, the weakest first. */
void regression_refit(struct regression *fit, double sigmas);
void regression_free(struct regression *fit);

#endif
