#include "sim/model/port.h"

#include "sim/model/cells.h"
#include "sim/model/model.h"
#include "sim/model/telemetry.h"

static cw_time latest_pause_length(const struct class_queue *queue, cw_time now)
{
    return cw_min(queue->paused_until, now) - queue->paused_since;
}

void port_obey(const struct model *model, struct port *port, const struct cw_packet *frame,
               cw_time now)
{
    struct class_queue *queue = &port->classes[frame->traffic_class];
    cw_time lapse = model->config.pause_lapse;
    port->time_paused += latest_pause_length(queue, now);
    queue->paused_since = now;
    queue->given_up = false;
    if (frame->kind == CW_PACKET_RESUME)
        queue->paused_until = now;
    else
        queue->paused_until = lapse ? now + lapse : CW_NEVER;

    port->paused_until = 0;
    for (unsigned i = 0; i < model->n_classes; i++)
        port->paused_until = cw_max(port->paused_until, port->classes[i].paused_until);
    port_plan(port, model->n_classes, now);
}

/* A real switch repeats its pause frames; sending one that cannot be lost stands for that. */
bool port_loses(struct worker *worker, struct port *port, const struct cw_packet *packet)
{
    if (port->loss == 0 || is_pause_frame(packet) ||
        cw_random_unit(&port->loss_random) >= port->loss)
        return false;
    port->drops++;
    worker->counters[COUNT_LINK_LOSSES]++;
    telemetry_discard(worker, packet);
    return true;
}

void drop_unroutable(struct worker *worker, const struct cw_packet *packet)
{
    worker->counters[COUNT_UNROUTABLE]++;
    telemetry_discard(worker, packet);
}

void port_set_loss(struct port *port, double loss)
{
    port->loss = loss;
    port->detours &= DETOUR_TELEMETRY;
    if (port->short_link || loss > 0)
        port->detours |= DETOUR_LINK;
}

void port_set_marking(const struct model *model, struct port *port, struct marking marking)
{
    port->marking = marking;
    for (unsigned i = 0; i < model->n_classes; i++)
        port->classes[i].kmin = model->config.cell > 1 ? KMIN_WITH_CELLS : marking.kmin;
}

double port_queue_area(const struct port *port, cw_time now)
{
    return (double)(port->queue_area + (byte_picoseconds)now * port->queued);
}

cw_time port_time_paused(const struct port *port, unsigned n_classes, cw_time now)
{
    cw_time total = port->time_paused;
    for (unsigned i = 0; i < n_classes; i++)
        total += latest_pause_length(&port->classes[i], now);
    return total;
}
