/*
 * The readers of input files. Each recognises the format by the content. Their outputs are the
 * caller's to free, also after a failure.
 */
#ifndef FORMAT_INPUT_H
#define FORMAT_INPUT_H

#include "base/settings.h"
#include "fabric/routes.h"
#include "format/topology/import.h"
#include "workload/sizes.h"
#include "workload/workload.h"

#define SCENARIO_FORMAT 1

/*
 * A YAML scenario or an ns-3 config.txt, as settings. Paths in it become absolute. A config.txt
 * also sets `preset`. Keys are not checked here.
 */
bool read_scenario(const char *path, struct settings *settings, struct notes *warnings,
                   struct cw_error *err) CW_CHECKED;

/* Leaves `topology` finished. The warnings say what had to be assumed. */
bool import_topology(const char *path, const struct import_config *config,
                     struct topology *topology, struct notes *warnings, struct cw_error *err)
    CW_CHECKED;
/* The same with the default settings. */
bool read_topology(const char *path, struct topology *topology, struct notes *warnings,
                   struct cw_error *err) CW_CHECKED;

/* Checks every row before it returns. The rows need not be in order of time. */
bool read_flows(const char *path, const struct routes *routes, struct workload **workload,
                struct notes *warnings, struct cw_error *err) CW_CHECKED;

bool read_sizes(const char *path, struct size_distribution *sizes, struct notes *warnings,
                struct cw_error *err) CW_CHECKED;

/* Each of `traffic`, `flows` and `jobs` says what a scenario runs, and replaces the others. */
bool is_workload_key(const char *key);
/* The setting of such a key, or NULL. */
const struct setting *find_workload(const struct settings *settings);

#endif
