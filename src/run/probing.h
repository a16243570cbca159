/* From a scenario, or from a plan's folder, to a plan of probes on its fabric. */
#ifndef RUN_PROBING_H
#define RUN_PROBING_H

#include "format/probing.h"
#include "run/inputs.h"

/* Start from zero and do not move it. The caller frees it, also after a failure. */
struct probing {
    struct scenario scenario;
    struct settings own;      /* the keys of probe_config */
    struct settings recalled; /* the fabric's, from a stored plan */
    struct probe_digest stored_digest;

    struct notes warnings;
    struct inputs inputs;
    struct settings fabric_settings; /* what plan.json keeps of the scenario */
    struct probe_plan plan;
};

/* Starts both kinds of settings from those of a stored plan. */
bool probing_recall(struct probing *probing, const char *folder, struct cw_error *err) CW_CHECKED;
/* Once the settings are there. Refuses switches that do not forward by the five-tuple. */
bool probing_load_fabric(struct probing *probing, struct cw_error *err) CW_CHECKED;

/* Then one of these three. `earlier` is the folder of a plan to keep probes of, or NULL. */
bool probing_plan_fabric(struct probing *probing, const char *earlier, struct cw_error *err)
    CW_CHECKED;
bool probing_plan_job(struct probing *probing, struct cw_error *err) CW_CHECKED;
/* Of the folder that was recalled. Refuses a stale plan, and says what has changed. */
bool probing_read_plan(struct probing *probing, const char *folder, struct cw_error *err)
    CW_CHECKED;

void probing_free(struct probing *probing);

#endif
