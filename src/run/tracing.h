/* A run's trace: where it goes, and whether the flows that it asks for exist. */
#ifndef RUN_TRACING_H
#define RUN_TRACING_H

#include "format/results.h"
#include "format/write_trace.h"

struct tracing;

static inline bool wants_trace(const struct sim_config *config)
{
    return (config->trace_flows && *config->trace_flows) ||
           (config->trace_links && *config->trace_links);
}

/* The caller frees it, also after a failure. */
bool tracing_start(struct tracing **tracing, struct trace_files files,
                   const struct sim_config *config, const struct topology *topology,
                   struct cw_error *err) CW_CHECKED;
bool tracing_put(struct tracing *tracing, const struct trace_event *event, struct cw_error *err)
    CW_CHECKED;
/* For each flow of the run. */
void tracing_note_flow(struct tracing *tracing, uint64_t id);
/* Ends the files, and warns of ids that no flow had. */
void tracing_finish(struct tracing *tracing, struct results *results);
void tracing_free(struct tracing *tracing);

#endif
