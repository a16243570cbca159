/* Flows, from the workload to what carries them, and back to the observer. */
#ifndef SIM_LEDGER_FLOWS_H
#define SIM_LEDGER_FLOWS_H

#include "sim/ledger.h"

/* With none of these, a flow cannot beat its one best path. */
#define PATH_MIXING_TRAITS (CW_MOVES_FLOWS | CW_SPREADS | CW_STEERS_IN_SWITCHES)

static inline cw_time next_flow_start(const struct ledger *ledger)
{
    return ledger->workload->ops->next_start(ledger->workload);
}

/* Those that start in the window that opens. */
bool ledger_start_flows(struct ledger *ledger, struct span span) CW_CHECKED;
/* Those in `ended`. */
bool ledger_settle_flows(struct ledger *ledger) CW_CHECKED;
/* When the run is over: those that are open, then those that never started. */
bool ledger_record_unfinished(struct ledger *ledger) CW_CHECKED;

#endif
