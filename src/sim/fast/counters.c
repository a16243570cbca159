/* The fluid's totals go into the model's ports, where schemes and results read them. */
#include "sim/fast/fluid.h"

static double packets_lost(const struct fluid *fluid, const struct pipe *pipe)
{
    return pipe->lost +
           pipe->loss * (pipe_arrived(pipe, fluid->now) - pipe->counted_bytes) / fluid->packet;
}

static void write_queue(const struct fluid *fluid, struct port *port, const struct pipe *pipe)
{
    double part = 1 / pipe->width;
    port->queued = (int64_t)(pipe->queue * part);
    port->queue_area =
        (byte_picoseconds)(pipe->area * part) - (byte_picoseconds)fluid->now * port->queued;
    port->peak_queue = (int64_t)(pipe->peak * part);
    port->marks = (int64_t)(pipe->marks * part + 0.5);
    port->time_paused = (cw_time)pipe->paused;
    if (pipe->open < 1)
        port->paused_until = fluid->now;
}

static inline void write_port(const struct fluid *fluid, struct port *port, const struct pipe *pipe)
{
    port->bytes_sent = cw_max(port->bytes_sent, port_bytes_sent(pipe, fluid->now));
    if (pipe->lost > 0 || pipe->loss > 0)
        port->drops = (int64_t)(packets_lost(fluid, pipe) / pipe->width + 0.5);
    if (pipe->has_news)
        write_queue(fluid, port, pipe);
}

void counters_publish_port(struct fluid *fluid, struct pipe *pipe)
{
    struct port *port = port_of_pipe(fluid, pipe);
    pipe_advance(pipe->bundle, fluid->now);
    write_port(fluid, port, pipe->bundle);
    pipe->lost = packets_lost(fluid, pipe);
    pipe->counted_bytes = pipe_arrived(pipe, fluid->now);
    pipe->loss = port->loss;
    if (fluid->model->captures) {
        struct capture *captured = &fluid->model->captures[pipe - fluid->pipes];
        captured->count += pipe->captured.count;
        captured->delay += pipe->captured.delay;
        pipe->captured = (struct capture){ 0 };
    }
}

/* The timeline tells the cause of a queue, and who collides there, by its packets. */
static void show_streams(struct fluid *fluid, struct port *port, const struct pipe *pipe)
{
    struct fifo *packets = &port->classes->packets;
    while (packets->head)
        parcel_release(&fluid->worker.parcels, fifo_pop(packets));
    for (const struct leg *leg = pipe->legs; leg && pipe->queue > 0; leg = leg->next) {
        struct cw_packet stand_in = { .src = leg->stream->tuple.src,
                                      .dst = leg->stream->tuple.dst,
                                      .generation = leg->stream->generation };
        struct parcel *parcel =
            leg->in > 0 || leg->out > 0 ? parcel_new(&fluid->worker.parcels, &stand_in) : NULL;
        if (parcel)
            fifo_push(packets, parcel);
    }
}

/* It advances copies, since even another rounding would change the run. */
void counters_publish(struct fluid *fluid)
{
    double sent = 0, marks = 0, lost = 0;
    /* Backwards, since a bundle is the first of its ports. */
    for (size_t i = fluid->n_pipes; i-- > 0;) {
        struct port *port = &fluid->model->ports[i];
        struct pipe copy, *pipe = fluid->pipes[i].bundle;
        bool is_bundle = pipe == &fluid->pipes[i];
        if (!pipe_is_still(pipe)) {
            copy = *pipe;
            pipe = &copy;
            pipe_advance(pipe, fluid->now);
        }
        write_port(fluid, port, pipe);
        if (pipe->has_news)
            show_streams(fluid, port, pipe);
        if (!is_bundle)
            continue;
        pipe->has_news = false;
        sent += pipe->is_nic ? pipe_arrived(pipe, fluid->now) : -pipe->queue;
        marks += pipe->marks;
        lost += pipe->lost > 0 || pipe->loss > 0 ? packets_lost(fluid, pipe) : 0;
    }
    struct worker *worker = &fluid->worker;
    double payload = sent * (double)fluid->model->config.wire.payload / fluid->packet;
    worker->bytes_delivered = cw_max(worker->bytes_delivered, (int64_t)payload);
    worker->counters[COUNT_LINK_LOSSES] = (int64_t)(lost + 0.5);
    worker->counters[COUNT_ECN_MARKS] = (int64_t)(marks + 0.5);
}
