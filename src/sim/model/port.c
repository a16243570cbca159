#include "sim/model/port.h"

#include "sim/model/model.h"
#include "sim/model/telemetry.h"

#define CREDIT_PER_BYTE 256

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

/*
 * Smooth weighted round robin, in bytes: the class with the most credit sends, and pays those that
 * compete with it by their weights. A class that is alone pays nothing, so a packet that passes an
 * idle port need not come here. A NIC has not made its packet yet, and counts a full one.
 */
unsigned port_class_by_weight(const struct model *model, struct port *port, cw_time now)
{
    struct class_queue *rivals[CW_MAX_CLASSES], *best = NULL;
    size_t n_rivals = 0;
    int64_t weights = 0;
    for (struct class_queue *queue = port->classes; queue < port->classes + model->n_classes;
         queue++) {
        if (!queue->waiting || queue->paused_until > now)
            continue;
        rivals[n_rivals++] = queue;
        weights += queue->weight;
        best = !best || queue->credit > best->credit ? queue : best;
    }
    for (size_t i = 0; i < n_rivals; i++) {
        const struct parcel *head = best->packets.head;
        int64_t bytes =
            head ? head->packet.bytes : model->config.wire.payload + model->config.wire.header;
        int32_t share = (int32_t)(bytes * CREDIT_PER_BYTE * rivals[i]->weight / weights);
        rivals[i]->credit += share;
        best->credit -= share;
    }
    return best ? (unsigned)(best - port->classes) : 0;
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
    bool none_is_plain = model->captures || model->config.cell > 1;
    for (unsigned i = 0; i < model->n_classes; i++)
        port->classes[i].plain_up_to = none_is_plain ? -1 : marking.kmin;
}

double port_queue_area(const struct port *port, cw_time now)
{
    return (double)port_exact_area(port, now);
}

cw_time port_time_paused(const struct port *port, unsigned n_classes, cw_time now)
{
    cw_time total = port->time_paused;
    for (unsigned i = 0; i < n_classes; i++)
        total += latest_pause_length(&port->classes[i], now);
    return total;
}
