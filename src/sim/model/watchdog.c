#include "sim/model/watchdog.h"

#include "sim/model/model.h"
#include "sim/model/telemetry.h"

void watchdog_arm(struct switch_node *sw, cw_time now)
{
    cw_time patience = sw->worker->model->config.pfc_watchdog;
    if (patience != CW_NEVER)
        sw->watchdog_at = cw_min(sw->watchdog_at, now + patience);
}

void watchdog_count_drop(struct switch_node *sw, struct port *port)
{
    port->drops++;
    sw->worker->counters[COUNT_WATCHDOG_DROPS]++;
}

static void give_up(struct switch_node *sw, struct port *port, struct class_queue *queue,
                    cw_time now)
{
    queue->given_up = true;
    queue->cells = 0;
    sw->worker->counters[COUNT_WATCHDOG_TRIPS]++;
    while (queue->packets.head) {
        struct parcel *parcel = port_pop_data(port, queue, now);
        switch_refund(sw, &parcel->packet, now);
        telemetry_discard(sw->worker, &parcel->packet);
        parcel_release(&sw->worker->parcels, parcel);
        watchdog_count_drop(sw, port);
    }
}

void watchdog_fire(struct switch_node *sw)
{
    cw_time now = sw->watchdog_at;
    sw->watchdog_at = CW_NEVER;
    for (struct port *port = sw->ports; port < sw->ports + sw->view.n_ports; port++) {
        for (uint32_t i = 0; port->paused_until == CW_NEVER && i < sw->n_classes; i++) {
            struct class_queue *queue = &port->classes[i];
            if (queue->paused_until != CW_NEVER || queue->given_up)
                continue;
            if (now - queue->paused_since >= sw->worker->model->config.pfc_watchdog)
                give_up(sw, port, queue, now);
            else
                watchdog_arm(sw, queue->paused_since);
        }
    }
}
