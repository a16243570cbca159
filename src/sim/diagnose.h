/* Says why flows are left: who waits for what. */
#ifndef SIM_DIAGNOSE_H
#define SIM_DIAGNOSE_H

#include "sim/connections.h"

/* `n_before` flows have failed earlier; only the first few are named. */
void diagnose_failed_flow(const struct model *model, const struct message *message,
                          uint64_t n_before, struct notes *diagnosis);
/* Names the first few unfinished flows, and a cycle of pauses if there is one. */
void diagnose_open_flows(const struct connections *connections, cw_time now,
                         struct notes *diagnosis);

#endif
