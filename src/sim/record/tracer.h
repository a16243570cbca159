/* Traces the flows and links that the user chose, and hands the events on in order of time. */
#ifndef SIM_RECORD_TRACER_H
#define SIM_RECORD_TRACER_H

#include "sim/model/model.h"

struct id_range {
    uint64_t first, last;
};

struct traced_state {
    int64_t bytes_sent, queued;
    cw_time paused_until;
};

struct traced_port {
    uint32_t index;
    int64_t bytes_sent;
    int64_t values[N_TRACE_METRICS - TRACE_LINK_RATE];
};

/* Zero traces nothing. */
struct tracer {
    struct id_range *flows;
    size_t n_flows, flow_capacity;
    struct traced_port *ports;
    size_t n_ports, port_capacity;
    struct traced_state *readings; /* as `ports` */
    cw_time next, interval;        /* of the links' samples; `interval` is 0 until it starts */
    struct trace_buffer merged;
};

/* The caller frees the tracer, also after a failure. */
bool tracer_parse(struct tracer *tracer, const struct sim_config *config,
                  const struct topology *topology, struct cw_error *err) CW_CHECKED;
bool tracer_follows(const struct tracer *tracer, uint64_t flow);
void tracer_start(struct tracer *tracer, const struct model *model, cw_time now);
/* Between windows: passes on what the last one recorded, and samples the links up to `now`. */
bool tracer_catch_up(struct tracer *tracer, const struct model *model, cw_time now,
                     const struct sim_observer *observer, struct cw_error *err) CW_CHECKED;
void tracer_free(struct tracer *tracer);

#endif
