/* One run: a scenario is prepared, then executed. Runs share nothing, so threads may have one each.
 */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "format/results.h"
#include "format/write_trace.h"
#include "run/inputs.h"

struct run;

struct run_watcher {
    /* Comes every few milliseconds, with the share done as far as known. False interrupts. */
    bool (*on_progress)(void *argument, double share, const struct sim_progress *progress);
    void *argument;
};

/*
 * Loads and checks everything: no input is refused later. The run keeps nothing of the scenario.
 * The caller frees it, also after a failure.
 */
bool run_prepare(const struct scenario *scenario, struct run **run, struct cw_error *err)
    CW_CHECKED;
/* Likewise, with these jobs in place of the scenario's traffic. They end up in `sim.jobs`. */
bool run_prepare_jobs(const struct scenario *scenario, const struct job_source *source,
                      struct run **run, struct cw_error *err) CW_CHECKED;
/* Whether trace.flows or trace.links is set. Such a run needs files before it is executed. */
bool run_wants_trace(const struct run *run);
bool run_trace_into(struct run *run, struct trace_files files, struct cw_error *err) CW_CHECKED;
/* Once per run. It succeeds with unfinished flows too. `watcher` may be NULL. */
bool run_execute(struct run *run, const struct run_watcher *watcher, struct cw_error *err)
    CW_CHECKED;
/* The settings and warnings are there once it is prepared, and the rest once it is executed. */
const struct results *run_results(const struct run *run);
/* The paths of its input files, as values. */
const struct settings *run_input_files(const struct run *run);
void run_free(struct run *run);

/* Seconds on a clock that never jumps. */
double wall_clock(void);

#endif
