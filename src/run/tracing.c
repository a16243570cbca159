#include "run/tracing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sim/record/tracer.h"

struct tracing {
    struct trace_writer *writer;
    struct tracer chosen;
    uint64_t *n_found; /* by range of ids */
};

bool tracing_start(struct tracing **tracing, struct trace_files files,
                   const struct sim_config *config, const struct topology *topology,
                   struct cw_error *err)
{
    struct tracing *made = *tracing = calloc(1, sizeof *made);
    if (!made)
        return fail_no_memory(err);
    if (!tracer_parse(&made->chosen, config, topology, err))
        return false;
    made->n_found = calloc(made->chosen.n_flows + 1, sizeof *made->n_found);
    made->writer = trace_writer_new(files, topology);
    return (made->n_found && made->writer) || fail_no_memory(err);
}

bool tracing_put(struct tracing *tracing, const struct trace_event *event, struct cw_error *err)
{
    return trace_writer_put(tracing->writer, event, err);
}

void tracing_note_flow(struct tracing *tracing, uint64_t id)
{
    const struct id_range *ranges = tracing->chosen.flows;
    for (size_t i = 0; i < tracing->chosen.n_flows; i++)
        tracing->n_found[i] += id >= ranges[i].first && id <= ranges[i].last;
}

void tracing_finish(struct tracing *tracing, struct results *results)
{
    trace_writer_finish(tracing->writer, results->sim.end);
    if (results->sim.ending == END_INTERRUPTED)
        return;
    for (size_t i = 0; i < tracing->chosen.n_flows; i++) {
        struct id_range range = tracing->chosen.flows[i];
        uint64_t missing = range.last - range.first + 1 - tracing->n_found[i];
        if (missing && range.first == range.last)
            notes_add(&results->warnings, NO_PLACE,
                      "trace.flows: no flow has the id %" PRIu64 "; flows.csv lists the ids",
                      range.first);
        else if (missing)
            notes_add(&results->warnings, NO_PLACE,
                      "trace.flows: no flow has %" PRIu64 " of the ids %" PRIu64 "-%" PRIu64
                      "; flows.csv lists the ids",
                      missing, range.first, range.last);
    }
}

void tracing_free(struct tracing *tracing)
{
    if (!tracing)
        return;
    trace_writer_free(tracing->writer);
    tracer_free(&tracing->chosen);
    free(tracing->n_found);
    free(tracing);
}
