/*
 * A large fabric does not fit in any cache, and a node that fetched its memory line by line would
 * spend most of its time waiting. So the next few stations are fetched together, beforehand, in
 * stages: each stage reads what the one before has asked for.
 */
#include "sim/engine/lane.h"

/* With fewer packets than this for each port, most ports stay untouched. */
#define PACKETS_PER_PORT 1
#define MAX_TABLE_BYTES 2048

static inline void fetch_range(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        prefetch((const char *)start + offset);
}

/* Follows the rings of several inboxes side by side, so that their misses overlap. */
static void fetch_packets(const struct visit *visits, size_t n_visits, size_t *n_packets)
{
    const struct chunk *at[VISIT_BATCH];
    for (size_t i = 0; i < n_visits; i++)
        at[i] = visits[i].last;
    for (bool any = true; any;) {
        any = false;
        for (size_t i = 0; i < n_visits; i++) {
            const struct chunk *chunk = at[i];
            if (!chunk)
                continue;
            /* The chunk may come from another thread, and this one will fill it next. */
            prefetch_to_write(&chunk->next->next);
            for (uint32_t k = 0; k < chunk->count; k++)
                prefetch_to_write(&chunk->parcels[k]);
            n_packets[i] += chunk->count;
            at[i] = chunk->next == visits[i].last ? NULL : chunk->next;
            any = true;
        }
    }
}

static void fetch_switch(const struct switch_node *sw)
{
    size_t n_ports = sw->view.n_ports, n_queues = n_ports * sw->n_classes;
    for (size_t i = 0; i < n_ports; i++)
        fetch_range(&sw->ports[i], offsetof(struct port, marking));
    fetch_range(sw->queues, n_queues * sizeof(struct class_queue));
    fetch_range(sw->ingress, n_queues * sizeof(struct ingress));
    size_t table_bytes = sw->routes.routes->n_sets * sizeof *sw->routes.table;
    fetch_range(sw->routes.table, table_bytes <= MAX_TABLE_BYTES ? table_bytes : 0);
    fetch_range(sw->routes.groups, n_ports * sizeof *sw->routes.groups);
}

static void fetch_port_neighbours(const struct worker *worker, const struct port *ports,
                                  size_t n_ports)
{
    for (const struct port *port = ports; port < ports + n_ports; port++) {
        prefetch(&worker->inboxes[0][port->inbox]);
        prefetch(&worker->inboxes[1][port->inbox]);
        const struct fifo *data = &port->classes[0].packets;
        prefetch_or(data->head, port);
        prefetch(data->head ? (const void *)data->tail : port);
        prefetch_or(port->control.head, port);
    }
}

/* Runs of packets mostly belong to a few connections: the first and the last stand for all. */
static void fetch_host(const struct host *host, const struct chunk *last)
{
    const struct connection_table *table = &host->model->connections;
    fetch_range(host->ports, offsetof(struct port, marking));
    prefetch_or(host->timers.heap, host);
    uint32_t fetched[2] = { UINT32_MAX, UINT32_MAX };
    for (uint32_t i = 0; last && i < last->next->count && i < 4; i++) {
        const struct cw_packet *packet = &last->next->parcels[i].packet;
        bool is_data = is_data_class(packet);
        if (fetched[is_data] == packet->connection || is_pause_frame(packet) ||
            packet->kind == CW_PACKET_PING || packet->kind == CW_PACKET_TINA)
            continue;
        fetched[is_data] = packet->connection;
        struct connection *connection = connection_at(table, packet->connection);
        if (is_data)
            fetch_range(receiver_of(connection), table->sender_at - sizeof *connection);
        else
            fetch_range(sender_of(table, connection),
                        (size_t)cw_min(table->slot_size - table->sender_at, 640));
    }
}

void lane_prefetch(const struct lane *lane, const struct visit *visits, size_t n_visits)
{
    size_t n_packets[VISIT_BATCH] = { 0 };
    for (size_t i = 0; i < n_visits; i++) {
        const struct station *station = &lane->stations[visits[i].station];
        fetch_range(station->node,
                    station->is_switch ? sizeof(struct switch_node) : sizeof(struct host));
    }
    fetch_packets(visits, n_visits, n_packets);
    for (size_t i = 0; i < n_visits; i++) {
        const struct station *station = &lane->stations[visits[i].station];
        const struct switch_node *sw = station->node;
        if (!station->is_switch)
            fetch_host(station->node, visits[i].last);
        else if (n_packets[i] >= PACKETS_PER_PORT * sw->view.n_ports)
            fetch_switch(sw);
    }
    for (size_t i = 0; i < n_visits; i++) {
        const struct station *station = &lane->stations[visits[i].station];
        const struct switch_node *sw = station->node;
        if (station->is_switch && n_packets[i] >= PACKETS_PER_PORT * sw->view.n_ports) {
            prefetch(sw->routes.members + sw->routes.groups[ROUTE_FIRST_GROUP].first);
            fetch_port_neighbours(&lane->worker, sw->ports, sw->view.n_ports);
        }
    }
}
