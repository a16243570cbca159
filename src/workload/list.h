/* A workload from flows that the caller holds in memory. */
#ifndef WORKLOAD_LIST_H
#define WORKLOAD_LIST_H

#include "workload/workload.h"

/* Copies the flows, which may be in any order. Their hosts are for the caller to check. */
bool workload_from_list(const struct flow *flows, size_t n, struct workload **workload,
                        struct cw_error *err) CW_CHECKED;

/* The same for a generator: takes over `flows`, which came from malloc(), also on failure. */
bool workload_adopt_list(struct flow *flows, size_t n, struct workload **workload,
                         struct cw_error *err) CW_CHECKED;

#endif
