/* A sweep: its runs are planned and named, then those that its folder lacks are executed. */
#ifndef RUN_SWEEP_H
#define RUN_SWEEP_H

#include <limits.h>

#include "format/write_folder.h"
#include "run/run.h"

/* Later wins. The axes come between the last two. */
enum sweep_layer {
    LAYER_SCENARIO,
    LAYER_SIZE,
    LAYER_OPTIONS,
    N_SWEEP_LAYERS,
};

/* Start from zero, and fill `layers` and `results.design`. The caller frees it in any case. */
struct sweep {
    struct settings layers[N_SWEEP_LAYERS];
    struct sweep_results results;
    struct notes warnings;
    struct settings files; /* every input, as values */
    bool keep_flows;

    uint64_t program_sum;
    uint64_t *file_sums; /* of each combination's input files, when it was planned */
    size_t *originals;   /* for each run, the first with its ID */
    struct result_folder *folder;
    size_t n_reused, n_executed; /* runs with one ID count once */
};

struct sweep_watcher {
    /* Comes every few milliseconds. `count` is of the runs to execute. False interrupts. */
    bool (*on_progress)(void *argument, double share, size_t n_ended, size_t count);
    void *argument;
};

struct run_path {
    char text[PATH_MAX];
};

/* Settles the design, checks every combination and gives each run its ID. */
bool sweep_plan(struct sweep *sweep, struct cw_error *err) CW_CHECKED;
/* In its place, for a few runs: the first step, and then the planning of one run's combination. */
bool sweep_settle(struct sweep *sweep, struct cw_error *err) CW_CHECKED;
bool sweep_plan_run(struct sweep *sweep, size_t index, struct cw_error *err) CW_CHECKED;
/* Loads a planned run. The caller frees it, also after a failure. */
bool sweep_prepare_run(const struct sweep *sweep, size_t index, struct run **run,
                       struct cw_error *err) CW_CHECKED;
void sweep_free(struct sweep *sweep);

bool sweep_is_stored(const struct sweep *sweep, const char *folder, size_t index);

/*
 * Executes each run that `folder` lacks in a child process, `jobs` at a time or, for 0, one per
 * core. Then it loads all results and writes the tables. It succeeds with failed runs too, and
 * after an interruption. The process must have no other threads.
 */
bool sweep_execute(struct sweep *sweep, const char *folder, size_t jobs,
                   const struct sweep_watcher *watcher, struct cw_error *err) CW_CHECKED;

/* Its steps. */
bool sweep_open_folder(struct sweep *sweep, const char *folder, struct cw_error *err) CW_CHECKED;
/* Also counts the reused runs. NULL without memory; the caller frees the list. */
size_t *sweep_list_missing(struct sweep *sweep, const char *folder, size_t *count);
bool sweep_execute_runs(struct sweep *sweep, const char *folder, const size_t *runs, size_t count,
                        size_t jobs, const struct sweep_watcher *watcher, struct cw_error *err)
    CW_CHECKED;
bool sweep_mark_failed(struct sweep_run *run, const char *cause, struct cw_error *err) CW_CHECKED;
bool sweep_collect(struct sweep *sweep, const char *folder, struct cw_error *err) CW_CHECKED;

#endif
