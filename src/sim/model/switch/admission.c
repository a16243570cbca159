/* Who takes the shared buffer, and the pauses that keep it from overflowing. */
#include "sim/model/switch/parts.h"
#include "sim/tina/tina.h"

/* ---- Pauses ---- */

static void send_pause_frame(struct switch_node *sw, const struct cw_packet *cause, bool pauses,
                             cw_time now)
{
    struct cw_packet frame = pause_frame(sw->worker, pauses, cause->traffic_class);
    struct port *port = &sw->ports[cause->in_port];
    if (port->free_at <= now && !port->pauses.head) {
        port_transmit(sw->worker, port, &frame, now);
        port_plan(port, sw->n_classes, now);
        return;
    }
    struct parcel *parcel = parcel_new(&sw->worker->parcels, &frame);
    if (parcel) {
        port_push_control(port, parcel, now);
        note_backlog(sw, port);
    }
}

static void pause_input(struct switch_node *sw, const struct cw_packet *cause, cw_time now)
{
    struct ingress *ingress = ingress_of(sw, cause);
    if (ingress->pausing_until == CW_NEVER)
        return;
    cw_time lapse = sw->worker->model->config.pause_lapse;
    sw->n_pausing += !ingress->pausing_until;
    ingress->pausing_until = lapse ? now + lapse : CW_NEVER;
    send_pause_frame(sw, cause, true, now);
}

void switch_consider_resume(struct switch_node *sw, const struct cw_packet *cause, cw_time now)
{
    struct ingress *ingress = ingress_of(sw, cause);
    bool lapsed = ingress->pausing_until <= now;
    if (lapsed ? ingress->in_headroom > 0 : !buffer_may_resume(&sw->buffer, ingress))
        return;
    ingress->pausing_until = 0;
    sw->n_pausing--;
    if (!lapsed)
        send_pause_frame(sw, cause, false, now);
}

/* ---- The buffer ---- */

bool switch_admit(struct switch_node *sw, const struct cw_packet *packet, int64_t queue,
                  cw_time now)
{
    struct ingress *ingress = ingress_of(sw, packet);
    int64_t bytes =
        cell_size(sw) > 1 ? in_whole_cells(packet->bytes, cell_size(sw)) : packet->bytes;
    if (!buffer_admit(&sw->buffer, ingress, queue, bytes)) {
        sw->worker->counters[COUNT_BUFFER_DROPS]++;
        sw->worker->lossless_drops += sw->buffer.lossless && !tina_outgrows_headroom(sw, packet);
        return false;
    }
    if (buffer_must_pause(&sw->buffer, ingress))
        pause_input(sw, packet, now);
    else if (ingress->pausing_until)
        switch_consider_resume(sw, packet, now);
    return true;
}

void switch_refund_slack(struct switch_node *sw, const struct cw_packet *packet)
{
    buffer_release(&sw->buffer, ingress_of(sw, packet),
                   in_whole_cells(packet->bytes, cell_size(sw)) - packet->bytes);
}

bool switch_charge(struct switch_node *sw, const struct cw_packet *packet, int64_t queue,
                   cw_time now)
{
    if (sw->n_pausing ||
        !buffer_is_roomy(&sw->buffer, ingress_of(sw, packet), queue, packet->bytes))
        switch_settle_all(sw, now);
    return switch_admit(sw, packet, queue, now);
}

void switch_refund(struct switch_node *sw, const struct cw_packet *packet, cw_time now)
{
    if (sw->n_pausing)
        switch_settle_all(sw, now);
    if (UNLIKELY(cell_size(sw) > 1))
        switch_refund_slack(sw, packet);
    refund(sw, packet, now);
}

bool switch_reserve(struct switch_node *sw, int64_t bytes, cw_time now)
{
    int64_t needed = bytes > 0 ? sw->reserved + 2 * bytes : 0;
    if (sw->n_pausing || needed > sw->buffer.free)
        switch_settle_all(sw, now);
    if (needed > sw->buffer.free)
        return false;
    sw->reserved += bytes;
    sw->buffer.free -= bytes;
    return true;
}
