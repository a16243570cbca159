/* A workload of which only some hosts' flows are sent. */
#ifndef WORKLOAD_FILTER_H
#define WORKLOAD_FILTER_H

#include "workload/workload.h"

typedef bool source_test(const void *argument, uint32_t host);

/*
 * The flows from hosts that fail the test end as they start, so that what waits for them goes on.
 * The caller frees `*workload`, also after a failure.
 */
bool workload_keep_sources(struct workload **workload, source_test *keeps, const void *argument,
                           struct cw_error *err) CW_CHECKED;

#endif
