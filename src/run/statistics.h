/* Exact means and percentiles of any number of flows, in bounded memory. */
#ifndef RUN_STATISTICS_H
#define RUN_STATISTICS_H

#include "format/results.h"

/* How much of each kind of record stays in memory. */
#define RECORD_MEMORY (1 << 20)

/* `flows` holds struct flow_record. Groups by size are the same whichever flows finished. */
bool flow_statistics_of(struct spill *flows, struct flow_statistics *statistics,
                        struct cw_error *err) CW_CHECKED;

#endif
