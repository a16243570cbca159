/* Flows in the forms that the readers take. ferror() tells of a failed write. */
#ifndef FORMAT_WRITE_WORKLOAD_H
#define FORMAT_WRITE_WORKLOAD_H

#include <stdio.h>

#include "fabric/topology.h"
#include "workload/workload.h"

/* These use the workload up, and stop early if a write fails. No flow may wait for another. */
bool write_workload_ns3(FILE *file, struct workload *workload, uint64_t n_flows,
                        struct cw_error *err) CW_CHECKED;
bool write_workload_csv(FILE *file, struct workload *workload, const struct topology *topology,
                        struct cw_error *err) CW_CHECKED;

#endif
