/* From what the probes measured to the faulty edges. Routes are taken to be as planned. */
#ifndef PLAN_PROBE_LOCATE_H
#define PLAN_PROBE_LOCATE_H

#include "plan/probe/coverage.h"

#define NO_DELAY (-1)

/* Nothing is known of a probe that sent nothing. */
struct probe_result {
    int64_t sent, lost;
    cw_time delay; /* the median, or NO_DELAY */
    /* These tell queues from faults. 0 if they were not measured. */
    cw_time least_delay;
    int64_t marked; /* packets that arrived with an ECN mark */
};

enum probe_fault {
    PROBE_HARD,
    PROBE_GRAY,
    PROBE_SLOW,
};

enum probe_confidence {
    PROBE_CERTAIN, /* the only suspect of a dead probe */
    PROBE_LIKELY,
    PROBE_MASKED,    /* its probes are dead, but others explain that */
    PROBE_CONGESTED, /* it loses or delays, but so would the queues that its probes met */
};

/* Of a class: one of its edges at least is meant. */
struct suspect {
    uint32_t edge; /* the leader */
    enum probe_fault fault;
    enum probe_confidence confidence;
    double loss, delay; /* of one crossing; a slow edge has the delay, in picoseconds */
    double sigmas;      /* of a gray or slow edge: its evidence, in standard deviations */
    uint32_t node;      /* a switch that fails with all its cables, or NO_NODE */
};

/* Zero is empty. */
struct diagnosis {
    struct probe_columns columns; /* of the probes that have a result */
    struct suspect *suspects;     /* by confidence, fault and edge */
    uint32_t *switches;
    /* Probes whose loss no edge explains: a sign that they did not take the predicted path. */
    uint32_t *unexplained;
    size_t n_suspects, n_switches, n_unexplained;
    size_t n_faults;            /* the suspects before the congested ones */
    uint32_t n_missing, n_dead; /* probes */
    uint32_t n_unknown;         /* edges of the plan whose probes are all missing */
    double visible_loss;        /* on any observed edge, it costs a packet with 99% chance */
    size_t suspect_capacity, switch_capacity, unexplained_capacity;
};

/* `results` go by probe. The caller frees the diagnosis, also after a failure. */
bool probe_locate(const struct probe_plan *plan, const struct probe_result *results,
                  struct diagnosis *diagnosis, struct cw_error *err) CW_CHECKED;
void diagnosis_free(struct diagnosis *diagnosis);

static inline bool probe_is_dead(const struct probe_config *config, struct probe_result result)
{
    return result.sent && (double)result.lost / (double)result.sent >= config->dead_loss;
}

/* A queue marks packets long before it overflows, so it marks more than it drops. */
static inline bool queues_may_lose(const struct probe_config *config, struct probe_result result,
                                   double share)
{
    return !config->lossless && result.marked &&
           (double)result.marked >= share * (double)(result.sent - result.lost);
}

static inline bool edge_is_unknown(const struct probe_plan *plan, const struct diagnosis *diagnosis,
                                   uint32_t edge)
{
    return probe_column(&plan->columns, edge).count &&
           !probe_column(&diagnosis->columns, edge).count;
}

/*
 * Adds to the set, for each edge in doubt, a probe through it that avoids all other suspects, if
 * there is one. The plan's columns and coverage stay as they were.
 */
bool add_follow_ups(struct probe_plan *plan, const struct diagnosis *diagnosis,
                    struct cw_error *err) CW_CHECKED;

/* ---- For the methods. False without memory. ---- */

bool diagnosis_suspect(struct diagnosis *diagnosis, struct suspect suspect) CW_CHECKED;
bool diagnosis_leave_unexplained(struct diagnosis *diagnosis, uint32_t probe) CW_CHECKED;
/* By probe: microseconds beyond those of its peers, or NAN. `*sigma` is their spread. */
bool find_excess_delays(const struct probe_plan *plan, const struct probe_set *set,
                        const struct probe_result *results, double *excesses, double *sigma)
    CW_CHECKED;
/* By more than the threshold, and than its queues would explain. */
bool probe_is_late(const struct probe_config *config, struct probe_result result, double excess);
/* It marks the dead probes that the gray edges would kill as `explained`. */
bool find_gray_edges(const struct probe_plan *plan, const struct probe_result *results,
                     bool *explained, struct diagnosis *diagnosis) CW_CHECKED;
bool find_slow_edges(const struct probe_plan *plan, const struct probe_result *results,
                     struct diagnosis *diagnosis) CW_CHECKED;

#endif
