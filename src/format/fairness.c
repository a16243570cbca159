#include "format/fairness.h"

#include <math.h>

static json_t *json_of_share(double share)
{
    return isfinite(share) ? json_real(round(share * 1e4) / 1e4) : json_null();
}

static json_t *json_of_mean_time(struct convergence tally)
{
    return tally.count ? json_real(round((double)tally.time / (double)tally.count) / CW_NS)
                       : json_null();
}

struct convergence fairness_convergence(const struct fairness *fairness)
{
    struct convergence joins = fairness->after_joins, leaves = fairness->after_leaves;
    return (struct convergence){ joins.count + leaves.count, joins.converged + leaves.converged,
                                 joins.time + leaves.time };
}

json_t *json_of_fairness(const struct results *results)
{
    const struct fairness *fairness = &results->sim.timeline->fairness;
    if (!fairness->measured)
        return json_null();
    struct convergence all = fairness_convergence(fairness);
    double efficiency =
        fairness->all.due > 0 ? (double)fairness->all.delivered / fairness->all.due : NAN;
    return json_pack("{so so sI sI so so so}", "jain_index", json_of_share(fairness->jain_index),
                     "efficiency", json_of_share(efficiency), "phases", (json_int_t)all.count,
                     "converged", (json_int_t)all.converged, "convergence_ns",
                     json_of_mean_time(all), "join_convergence_ns",
                     json_of_mean_time(fairness->after_joins), "leave_convergence_ns",
                     json_of_mean_time(fairness->after_leaves));
}

json_t *json_of_phases(const struct results *results)
{
    const struct fairness *fairness = &results->sim.timeline->fairness;
    if (!fairness->measured)
        return json_null();
    json_t *array = json_array();
    for (int64_t i = 0; i < cw_min(fairness_convergence(fairness).count, MAX_LISTED_PHASES); i++) {
        const struct phase *phase = &fairness->phases[i];
        cw_time start = cw_max(phase->start - results->sim.first_start, 0);
        json_t *convergence = phase->convergence == CW_NEVER
                                  ? json_null()
                                  : json_real((double)phase->convergence / CW_NS);
        array = json_with_item(
            array, json_pack("{sf sf sb si so}", "start_ns", (double)start / CW_NS, "length_ns",
                             (double)phase->length / CW_NS, "join", phase->follows_join, "flows",
                             (int)phase->n_flows, "convergence_ns", convergence));
    }
    return array;
}
