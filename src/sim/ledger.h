/*
 * What happens between windows, while no node runs: finished flows are recorded, new ones are
 * handed to their hosts, and the next window is chosen. Nothing here depends on how the nodes are
 * divided among threads, or on how many empty windows were opened.
 *
 * Every rank keeps the whole ledger and takes the same steps, but acts only on the nodes it holds.
 */
#ifndef SIM_LEDGER_H
#define SIM_LEDGER_H

#include "sim/connections.h"
#include "sim/controller.h"
#include "sim/faults.h"
#include "sim/record/timeline.h"
#include "sim/record/tracer.h"
#include "sim/routing.h"
#include "sim/tally.h"
#include "sim/tuner.h"

/* Nodes do all that is due from `start` up to, but not at, `end`. */
struct span {
    cw_time start, end;
};

/* Takes flows in place of the hosts, and records them itself. False without memory. */
struct carrier {
    bool (*start)(void *state, const struct flow *flow, const struct lone_times *alone,
                  const struct flow_record *unfinished);
    void *state;
};

struct ledger {
    struct model *model;
    struct workload *workload;
    struct lone_model *lone;
    const struct sim_observer *observer;
    struct sim_result *result;
    struct cw_error *err;
    bool failed; /* `err` says why */

    struct carrier carrier; /* zero unless the driver sets it */
    struct connections connections;
    struct faults faults;
    struct controller *controller; /* NULL if the load balancer has none */
    struct tuner *tuner;           /* or NULL */
    struct routing *routing;       /* or NULL */
    struct sampler sampler;
    struct tracer *tracer;
    struct ended_messages ended; /* in the last window */

    cw_time reached;       /* the end of the last window, on the grid */
    cw_time last_progress; /* of delivery */
    cw_time last_end;      /* of a flow, or of the workload's own events */
    int64_t packets_delivered;
    uint64_t n_started, n_open, n_failed, n_too_fast;
    int64_t work_reported, n_windows;
    bool wants_stop; /* this rank's observer does */
};

/*
 * Ends the last window and opens the next. No node has anything to do before `next_event`. False
 * if the run is over or has failed.
 */
bool ledger_turn(struct ledger *ledger, cw_time next_event, struct span *span);
/* Records the flows that are left, and checks the run. */
bool ledger_close(struct ledger *ledger) CW_CHECKED;
void ledger_free(struct ledger *ledger);

#endif
