/* Max-min fair rates: none can rise without lowering one that is no higher. */
#ifndef SIM_RECORD_FAIR_SHARES_H
#define SIM_RECORD_FAIR_SHARES_H

#include "closwork/types.h"

#define MAX_CLAIMED_LINKS 32

struct claim {
    double rate;
    uint32_t n_links; /* without any, its rate is 0 */
    uint32_t links[MAX_CLAIMED_LINKS];
};

struct shared_link {
    double left;
    uint32_t n_claims; /* that can still rise; 0 before and after a call */
};

/* The caller sets `left` to the capacity of each link that is claimed. */
void share_fairly(struct claim *claims, size_t count, struct shared_link *links);

#endif
