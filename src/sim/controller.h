/*
 * Runs a load balancer's controller, between windows. A signal takes at least one window, so when
 * one opens, all reports that arrive in it have been sent, and no order given in it arrives in it.
 */
#ifndef SIM_CONTROLLER_H
#define SIM_CONTROLLER_H

#include "sim/blueprint.h"
#include "sim/model/model.h"
#include "sim/model/signal.h"

struct controller {
    struct controller_services services;
    const struct cw_controller_ops *ops;
    const struct model *model;
    void *state;
    cw_time now, timer, window_start;
    struct timers reports, orders;
    uint32_t n_signals;
    struct signal **fresh; /* the last window's reports */
    size_t fresh_capacity;
    struct blob outgoing; /* those of this rank */
    int64_t *counters;
    int64_t uncounted[CW_MAX_COUNTERS]; /* every rank runs it, but only the first counts */
    bool exhausted;
};

/* Once the model has its workers. `*made` is NULL if the scheme has no controller. */
bool controller_new(const struct model *model, const struct blueprint *blueprint,
                    struct controller **made, struct cw_error *err) CW_CHECKED;
/* Takes the reports of the last window, and lowers `*next_event` to its own next. */
bool controller_collect(struct controller *controller, cw_time *next_event, struct cw_error *err)
    CW_CHECKED;
/* Hands over the orders due at `start`, then does all that is due before `end`. */
bool controller_run(struct controller *controller, cw_time start, cw_time end, struct cw_error *err)
    CW_CHECKED;
void controller_free(struct controller *controller);

#endif
