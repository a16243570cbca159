#include "sim/record/fair_shares.h"

#include <math.h>

#define RISING (-1)
/* Links that fill at one level but for rounding are settled in one pass. */
#define SAME_LEVEL (1 + 1e-9)

/* The rate at which the first of its links would be full. */
static double ceiling_of(const struct claim *claim, const struct shared_link *links)
{
    double least = INFINITY;
    for (uint32_t i = 0; i < claim->n_links; i++) {
        const struct shared_link *link = &links[claim->links[i]];
        double share = link->left / link->n_claims;
        least = share < least ? share : least;
    }
    return least;
}

static void settle(struct claim *claim, struct shared_link *links, double rate)
{
    claim->rate = rate;
    for (uint32_t i = 0; i < claim->n_links; i++) {
        links[claim->links[i]].left -= rate;
        links[claim->links[i]].n_claims--;
    }
}

void share_fairly(struct claim *claims, size_t count, struct shared_link *links)
{
    struct claim *end = claims + count;
    for (struct claim *claim = claims; claim < end; claim++) {
        claim->rate = claim->n_links ? RISING : 0;
        for (uint32_t i = 0; i < claim->n_links; i++)
            links[claim->links[i]].n_claims++;
    }
    for (;;) {
        double level = INFINITY;
        for (const struct claim *claim = claims; claim < end; claim++)
            if (claim->rate == RISING)
                level = fmin(level, ceiling_of(claim, links));
        if (isinf(level))
            return;
        for (struct claim *claim = claims; claim < end; claim++)
            if (claim->rate == RISING && ceiling_of(claim, links) <= level * SAME_LEVEL)
                settle(claim, links, level);
    }
}
