/*
 * Closwork inside another program: make a scenario, run it, read the summary's figures.
 *
 * Keys and values are those of a scenario file. Nothing here prints, exits, handles signals or
 * depends on the locale. Any number of threads may each run a scenario, or the same one while none
 * changes it. No argument may be NULL, except that of a function that frees.
 *
 * Build with `pkg-config --cflags --libs closwork`, or with find_package(closwork) in CMake.
 */
#ifndef CLOSWORK_CLOSWORK_H
#define CLOSWORK_CLOSWORK_H

#include "closwork/types.h"

CW_BEGIN_DECLS

struct cw_scenario;
struct cw_result;

const char *cw_version(void);

/* All defaults. NULL without memory. */
struct cw_scenario *cw_scenario_new(void);
/*
 * A YAML scenario or an ns-3 config.txt. With both calls, the later value of a key wins. A file
 * that is refused may have set some of its keys. Some mistakes show only in cw_run().
 */
bool cw_scenario_load(struct cw_scenario *scenario, const char *path, struct cw_error *err)
    CW_CHECKED;
bool cw_scenario_set(struct cw_scenario *scenario, const char *key, const char *value,
                     struct cw_error *err) CW_CHECKED;
void cw_scenario_free(struct cw_scenario *scenario);

/*
 * NULL if the scenario is refused. A run that leaves flows unfinished has a result. The scenario
 * may be changed or freed while the result lives.
 */
struct cw_result *cw_run(const struct cw_scenario *scenario, struct cw_error *err) CW_CHECKED;

/* Every flow finished and every check passed. */
bool cw_result_complete(const struct cw_result *result);
/*
 * A number by its path in summary.json: "slowdown.p99", "counters.drops",
 * "size_bins.0.fct_ns.avg". A figure of no finished flows is NaN.
 */
bool cw_result_figure(const struct cw_result *result, const char *path, double *value,
                      struct cw_error *err) CW_CHECKED;
/* Its warnings, failed checks and why flows were left, until it is freed. NULL past the last. */
const char *cw_result_note(const struct cw_result *result, size_t index);
/* The result files, as `closwork run --out` writes them. */
bool cw_result_write(struct cw_result *result, const char *folder, struct cw_error *err) CW_CHECKED;
void cw_result_free(struct cw_result *result);

CW_END_DECLS

#endif
