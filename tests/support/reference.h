/* Runs a case of conweave-ns3 from its own config.txt, and sets it beside that peer's fct.txt. */
#ifndef SUPPORT_REFERENCE_H
#define SUPPORT_REFERENCE_H

#include "support/check.h"

/* Slowdowns are by the peer's formula: FCT over its estimate of the lone FCT, and at least 1. */
struct case_figures {
    double mean_slowdown, p99_slowdown;
    double mean_fct_ns, last_fct_ns;
};

struct agreement {
    struct case_figures ours, theirs; /* ours are averaged over the seeds */
    double worst_flow;                /* the largest relative difference of one flow's FCT */
    int64_t drops;
};

/* Skips the test if the case is not beside the checkout. */
struct agreement reference_compare(const char *name, unsigned n_seeds);

#endif
