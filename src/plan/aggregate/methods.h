/* What the planning methods offer each other. Those without an error fail only without memory. */
#ifndef PLAN_AGGREGATE_METHODS_H
#define PLAN_AGGREGATE_METHODS_H

#include "plan/aggregate/aggregate.h"
#include "plan/aggregate/forest.h"

/* The search for a proven optimum. */
struct agg_proof {
    const struct agg_request *request;
    struct agg_forest *best;
    double total; /* of `best`; 0 until that merges wherever streams meet */
    double bound; /* it falls to `total` when that is proved */
    double started, deadline;
    bool stopped; /* by the user */
};

/* Tells the user. False if the user has asked to stop. */
bool proof_goes_on(void *proof);
/* Fills an empty forest with what every tree needs. Fails, naming it, if a switch lacks room. */
bool plant_necessities(struct agg_forest *forest, struct cw_error *err) CW_CHECKED;
/* Gives up at `until`, or after about `most_work` steps. */
bool prove_by_search(struct agg_proof *proof, double until, uint64_t most_work,
                     struct cw_error *err) CW_CHECKED;
bool prove_by_cbc(struct agg_proof *proof, struct cw_error *err) CW_CHECKED;

/* `pinned` is NULL, or by job; up to `max_moves` of those are set free. Stops at `bound`, unless 0.
 */
bool improve_locally(struct agg_forest *forest, bool *pinned, double bound) CW_CHECKED;
bool plan_relaxed(struct agg_forest *forest, double *slowest_bound, struct cw_error *err)
    CW_CHECKED;

bool plan_ecmp(struct agg_problem *problem, bool adds_at_edges, struct agg_route *routes)
    CW_CHECKED;
bool plan_switchml(struct agg_problem *problem, struct agg_route *routes, struct cw_error *err)
    CW_CHECKED;
bool plan_grid(struct agg_problem *problem, struct agg_route *routes, struct cw_error *err)
    CW_CHECKED;

#endif
