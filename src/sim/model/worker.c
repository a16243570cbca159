#include "sim/model/worker.h"

#include <stdlib.h>

void worker_trace(struct worker *worker, cw_time time, uint64_t flow, enum trace_metric metric,
                  int64_t value)
{
    struct trace_buffer *trace = &worker->trace;
    if (!ARRAY_RESERVE(trace->events, trace->capacity, trace->count + 1)) {
        worker_note_no_memory(worker);
        return;
    }
    trace->events[trace->count] =
        (struct trace_event){ time, flow, value, metric, (uint32_t)trace->count };
    trace->count++;
}

void worker_free(struct worker *worker)
{
    parcel_pool_free(&worker->parcels);
    arena_free(&worker->trails.arena);
    free(worker->trace.events);
}
