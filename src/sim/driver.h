/* The seam between the model and what drives it, so that a test can put a naive driver there. */
#ifndef SIM_DRIVER_H
#define SIM_DRIVER_H

#include "sim/ledger.h"

struct driver {
    /* Makes the workers and attaches the model. `*state` is freed by stop(), also on failure. */
    bool (*start)(struct model *model, unsigned threads, void **state, struct cw_error *err);
    /* Runs the windows that the ledger opens, until it opens none. */
    bool (*run)(void *state, struct ledger *ledger, struct cw_error *err);
    void (*stop)(void *state);
};

/* sim_run() with another driver than the engine. */
bool sim_run_driven(struct sim *sim, const struct driver *driver,
                    const struct sim_observer *observer, struct sim_result *result,
                    struct cw_error *err) CW_CHECKED;

#endif
