/* Between the files of a switch. */
#ifndef SIM_MODEL_SWITCH_PARTS_H
#define SIM_MODEL_SWITCH_PARTS_H

#include "sim/model/cells.h"
#include "sim/model/model.h"

static inline int64_t cell_size(const struct switch_node *sw)
{
    return sw->worker->model->config.cell;
}

static inline void note_backlog(struct switch_node *sw, const struct port *port)
{
    size_t index = (size_t)(port - sw->ports);
    sw->backlogged[index / 64] |= UINT64_C(1) << index % 64;
    sw->earliest = cw_min(sw->earliest, port->next_at);
}

/* ---- admission.c ---- */

/* As switch_charge(), in a switch that is up to date. */
bool switch_admit(struct switch_node *sw, const struct cw_packet *packet, int64_t queue,
                  cw_time now);
/* The input of `cause` is paused, and holds less than before. */
void switch_consider_resume(struct switch_node *sw, const struct cw_packet *cause, cw_time now);
/* Gives back what its cells hold beyond the packet itself. */
void switch_refund_slack(struct switch_node *sw, const struct cw_packet *packet);

static ALWAYS_INLINE void refund(struct switch_node *sw, const struct cw_packet *packet,
                                 cw_time now)
{
    struct ingress *ingress = ingress_of(sw, packet);
    buffer_release(&sw->buffer, ingress, packet->bytes);
    if (UNLIKELY(ingress->pausing_until))
        switch_consider_resume(sw, packet, now);
}

/* ---- departures.c ---- */

/* Only while no input is paused: brings one port, which is due, up to `now`. */
void switch_drain(struct switch_node *sw, struct port *port, cw_time now);
void switch_settle_all(struct switch_node *sw, cw_time now);

#endif
