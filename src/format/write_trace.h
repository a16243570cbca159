/* Streams trace events as tidy CSV and in Chrome's trace format, which Perfetto opens. */
#ifndef FORMAT_WRITE_TRACE_H
#define FORMAT_WRITE_TRACE_H

#include <stdio.h>

#include "fabric/topology.h"
#include "sim/recording.h"

struct trace_files {
    FILE *csv, *json;
};

struct trace_writer;

/* NULL without memory. The files and the topology are borrowed. */
struct trace_writer *trace_writer_new(struct trace_files files, const struct topology *topology);
/* Events come in order of time. */
bool trace_writer_put(struct trace_writer *writer, const struct trace_event *event,
                      struct cw_error *err) CW_CHECKED;
/* Ends the pauses that are still on. A failed write is left for ferror() to tell. */
void trace_writer_finish(struct trace_writer *writer, cw_time end);
void trace_writer_free(struct trace_writer *writer);

#endif
