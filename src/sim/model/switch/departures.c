/* Packets leave the queues: one at a time, or all that are due at a port or in the switch. */
#include "sim/model/switch/parts.h"

static void consider_mark(struct worker *worker, struct port *port, struct cw_packet *packet,
                          int64_t behind)
{
    const struct marking *marking = &port->marking;
    if (behind <= marking->kmin ||
        (behind <= marking->kmax &&
         !marking_hits(marking, behind, cw_random_unit(&port->marking_random))))
        return;
    packet->flags |= CW_FLAG_MARKED;
    port->marks++;
    port->marked_bytes += packet->bytes;
    worker->counters[COUNT_ECN_MARKS]++;
}

static void release_cells(struct switch_node *sw, struct class_queue *queue,
                          const struct cw_packet *packet)
{
    switch_refund_slack(sw, packet);
    queue->cells -= (uint32_t)cells_for(packet->bytes, cell_size(sw));
}

/* All that a packet may need as it leaves a queue, beyond being sent. */
static NOT_INLINED void inspect_departure(struct switch_node *sw, struct port *port,
                                          struct cw_packet *packet, struct class_queue *queue)
{
    const struct model *model = sw->worker->model;
    if (UNLIKELY(model->captures))
        capture_check(&model->captures[port - model->ports], model->capture_threshold, packet,
                      port->next_at);
    if (UNLIKELY(cell_size(sw) > 1))
        release_cells(sw, queue, packet);
    consider_mark(sw->worker, port, packet, queue_stored(queue, cell_size(sw)));
}

static ALWAYS_INLINE void depart(struct switch_node *sw, struct port *port)
{
    struct worker *worker = sw->worker;
    cw_time now = port->next_at;
    struct fifo *urgent = port_urgent(port);
    struct parcel *parcel;
    if (urgent) {
        parcel = fifo_pop(urgent);
        port_transmit(worker, port, &parcel->packet, now);
    } else {
        struct class_queue *queue =
            &port->classes[port_next_class(worker, port, sw->n_classes, now)];
        parcel = port_pop_data(port, queue, now);
        if (queue->bytes > queue->plain_up_to)
            inspect_departure(sw, port, &parcel->packet, queue);
        port_transmit(worker, port, &parcel->packet, now);
        refund(sw, &parcel->packet, now);
    }
    parcel_release(&worker->parcels, parcel);
    port_plan(port, sw->n_classes, now);
}

void switch_depart(struct switch_node *sw, struct port *port)
{
    depart(sw, port);
}

NOT_INLINED void switch_drain(struct switch_node *sw, struct port *port, cw_time now)
{
    do
        depart(sw, port);
    while (port->next_at <= now);
}

/* Returns the port that sends first, after draining each up to `drain_until`. Sets `earliest`. */
static ALWAYS_INLINE struct port *scan_backlog(struct switch_node *sw, cw_time drain_until)
{
    struct port *first = NULL;
    cw_time earliest = CW_NEVER;
    for (size_t word = 0; word * 64 < sw->view.n_ports; word++) {
        uint64_t still_waiting = 0;
        for (uint64_t bits = sw->backlogged[word]; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            struct port *port = &sw->ports[word * 64 + bit];
            if (drain_until >= 0 && port->next_at <= drain_until)
                switch_drain(sw, port, drain_until);
            still_waiting |= (uint64_t)(port->next_at != CW_NEVER) << bit;
            first = port->next_at < earliest ? port : first;
            earliest = cw_min(earliest, port->next_at);
        }
        sw->backlogged[word] = still_waiting;
    }
    sw->earliest = earliest;
    return first;
}

NOT_INLINED void switch_settle_all(struct switch_node *sw, cw_time now)
{
    while (sw->n_pausing && sw->earliest <= now) {
        struct port *first = scan_backlog(sw, -1);
        if (sw->earliest <= now)
            switch_depart(sw, first);
    }
    if (sw->earliest <= now)
        scan_backlog(sw, now);
}

void switch_settle_port(struct switch_node *sw, struct port *port, cw_time now)
{
    if (sw->n_pausing)
        switch_settle_all(sw, now);
    else if (port->next_at <= now)
        switch_drain(sw, port, now);
}
