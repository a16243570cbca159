/* A workload of flows that start when others finish, by way of triggers, as in htsim. */
#ifndef WORKLOAD_TRIGGERS_H
#define WORKLOAD_TRIGGERS_H

#include "workload/workload.h"

#define NO_TRIGGER UINT32_MAX
#define MAX_ACTIVATIONS 2

struct trigger {
    /* Each activation starts the next flow that waits. Otherwise one starts them all. */
    bool one_by_one;
    uint32_t count; /* which activation that is, from 1 */
};

struct triggered_flow {
    struct flow flow;   /* its id is its index; its start counts only if it waits for nothing */
    uint32_t waits_for; /* these are indexes of triggers, or NO_TRIGGER */
    uint32_t activates[MAX_ACTIVATIONS];
};

/*
 * Takes over `flows`, which came from malloc(), also on failure. `*stuck` becomes the first that
 * could never start, or `n_flows` if there is none.
 */
bool workload_with_triggers(struct triggered_flow *flows, uint32_t n_flows,
                            const struct trigger *triggers, uint32_t n_triggers,
                            struct workload **workload, uint32_t *stuck, struct cw_error *err)
    CW_CHECKED;

#endif
