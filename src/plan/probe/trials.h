/* Scores the methods on drawn faults. */
#ifndef PLAN_PROBE_TRIALS_H
#define PLAN_PROBE_TRIALS_H

#include "fabric/hash_model.h"
#include "plan/probe/baseline.h"
#include "plan/probe/meter.h"

enum probe_method {
    METHOD_PLANNED,
    METHOD_FOLLOWED_UP,
    METHOD_VOTING,
    METHOD_FAIRER_VOTING,
    N_PROBE_METHODS,
};

/* Over edges. Precision is NaN without blame, and recall without faults; F1 is 1 without both. */
struct accuracy {
    double precision, recall, f1;
};

struct method_score {
    struct accuracy accuracy; /* these two are means over the trials */
    double n_probes;
    uint32_t n_covered;
    uint32_t n_blaming;      /* trials that blame an edge; only they count for precision */
    uint32_t n_false_alarms; /* trials that blame a healthy edge */
    uint32_t n_mismatches;   /* trials with unexplained probes */
};

/* What the traffic did while the plan's probes were sent, as means over the trials. */
struct probe_congestion {
    double load; /* of the hosts' links, outwards */
    double marks, pauses, drops;
    uint32_t n_ended_early; /* trials whose traffic did not last */
};

struct probe_scores {
    struct method_score methods[N_PROBE_METHODS];
    uint32_t n_methods;
    struct baseline_size baseline;      /* zero if it was not asked for */
    struct probe_congestion congestion; /* the caller's, at the packet level */
};

struct accuracy accuracy_of(const bool *faulty, const bool *blamed, uint32_t n_edges);

/* `model` gives the plan's hashes, and is needed only for `wrong_hashes`. */
bool run_probe_trials(struct probe_plan *plan, struct hash_model *model,
                      const struct probe_meter *meter, struct probe_scores *scores,
                      struct cw_error *err) CW_CHECKED;

#endif
