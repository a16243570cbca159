/* The stored runs of a sweep, and what they say when they are compared. */
#ifndef FORMAT_SWEEP_RESULTS_H
#define FORMAT_SWEEP_RESULTS_H

#include "base/intervals.h"
#include "format/read_stored.h"
#include "format/results.h"
#include "format/sweep.h"

#define SWEEP_FORMAT 1
#define N_SWEEP_GROUPS (1 + MAX_SIZE_GROUPS) /* all flows, then the deciles */

/* Every group has the first N_GROUP_METRICS. Those after them are counters, of all flows. */
#define N_GROUP_METRICS 10
#define METRIC_SLOWDOWN_AVG 0
#define METRIC_SLOWDOWN_P99 3
#define METRIC_SIMULATED_NS N_GROUP_METRICS

enum run_status {
    RUN_NOT_RUN,
    RUN_FAILED,
    RUN_INCOMPLETE,
    RUN_COMPLETE,
};

/* Absent if `total` is 0. */
struct sweep_group {
    int64_t min_bytes, max_bytes, total, finished;
    double figures[N_GROUP_METRICS];
};

struct sweep_run {
    uint64_t id;
    enum run_status status;
    bool is_approximate;
    char *cause;                /* of a failed or incomplete one */
    struct sweep_group *groups; /* N_SWEEP_GROUPS, or NULL without results */
    double *counters;
    size_t n_counters;
};

/* Zero is empty. */
struct sweep_results {
    struct sweep_design design;
    int64_t first_seed;
    struct sweep_run *runs; /* by combination, then by seed */
    size_t n_runs;
    struct notes counter_names; /* in order of first appearance */
};

enum verdict {
    VERDICT_NONE,
    VERDICT_BASELINE,
    VERDICT_LOWER,
    VERDICT_HIGHER,
    VERDICT_NOISE,
    VERDICT_INCOMPLETE,
};

/* One metric of one group in one combination, over its complete runs. */
struct sweep_cell {
    double min_bytes, max_bytes, flows; /* means */
    uint64_t seeds, pairs;
    struct interval value, gain;
    enum verdict verdict;
};

/* Fills in a run from its folder, and adds its warnings to `warnings`. */
bool sweep_results_load(struct sweep_results *results, struct sweep_run *run, const char *folder,
                        struct notes *warnings, struct cw_error *err) CW_CHECKED;
void sweep_results_free(struct sweep_results *results);

size_t sweep_metric_count(const struct sweep_results *results, size_t group);
const char *sweep_metric_name(const struct sweep_results *results, size_t metric);
/* NaN if the run has none. */
double sweep_figure(const struct sweep_run *run, size_t group, size_t metric);
struct sweep_cell sweep_compare(const struct sweep_results *results, size_t combination,
                                size_t group, size_t metric);

struct short_text sweep_run_id(const struct sweep_run *run);

static inline int64_t sweep_seed(const struct sweep_results *results, size_t run)
{
    return results->first_seed + (int64_t)(run % results->design.n_seeds);
}

#endif
