/* A workload of flows that are given in any order. Past about 1 MB they wait on disk. */
#ifndef FORMAT_FLOW_LIST_H
#define FORMAT_FLOW_LIST_H

#include "workload/workload.h"

/* NULL without memory. Release it with workload_free(). */
struct workload *flow_list_new(void);
/* In order of id. It keeps the workload's classes and totals. */
bool flow_list_add(struct workload *workload, const struct flow *flow, struct cw_error *err)
    CW_CHECKED;
/* Ends the adding. `source` goes into the summary. */
bool flow_list_finish(struct workload *workload, const char *source, struct cw_error *err)
    CW_CHECKED;
/* Writes that summary, for a workload of any kind. */
void flow_list_describe(struct workload *workload, const char *source);

#endif
