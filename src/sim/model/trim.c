#include "sim/model/trim.h"

#include "sim/model/cells.h"
#include "sim/model/model.h"
#include "sim/model/telemetry.h"

#define RATE_OVER_HEADER_RATE 2
#define BURST_QUEUES 2

static int64_t stored_size(const struct switch_node *sw, const struct cw_packet *packet)
{
    return in_whole_cells(packet->bytes, sw->worker->model->config.cell);
}

/* Whether the pool and the port's limit both allow so many more bytes. */
static bool may_grow(struct switch_node *sw, const struct port *port,
                     const struct cw_packet *packet, int64_t bytes)
{
    const struct sim_config *config = &sw->worker->model->config;
    int64_t stored = stored_size(sw, packet), level = stored;
    for (unsigned i = 0; i < sw->n_classes; i++)
        level += queue_stored(&port->classes[i], config->cell);
    return port->queued + bytes <= config->trim_queue &&
           level <= buffer_threshold(&sw->buffer, sw->buffer.free - stored);
}

bool trim_has_room(struct switch_node *sw, const struct port *port, const struct cw_packet *packet)
{
    return port->queued ? may_grow(sw, port, packet, packet->bytes)
                        : stored_size(sw, packet) <= sw->buffer.free;
}

static void count_drop(struct switch_node *sw, struct port *port)
{
    port->drops++;
    sw->worker->counters[COUNT_BUFFER_DROPS]++;
}

bool trim_admits_header(struct switch_node *sw, struct port *port, cw_time now)
{
    const struct sim_config *config = &sw->worker->model->config;
    cw_time each =
        RATE_OVER_HEADER_RATE * wire_time(port->byte_time, (uint32_t)config->wire.header, false);
    cw_time start = cw_max(port->trimmed_until, now);
    if ((start - now) / cw_max(each, 1) > BURST_QUEUES * config->trim_queue / config->wire.header) {
        count_drop(sw, port);
        return false;
    }
    port->trimmed_until = start + each;
    return true;
}

/* Always trimming the newcomer would favour, for good, flows that arrive just after a departure. */
static struct parcel *draw_victim(struct switch_node *sw, struct port *port,
                                  const struct cw_packet *packet)
{
    const struct fifo *packets = &port->classes[packet->traffic_class].packets;
    if (!packets->head || packets->tail->packet.kind != CW_PACKET_DATA ||
        !may_grow(sw, port, packet, packet->bytes - packets->tail->packet.bytes))
        return NULL;
    return cw_random_below(&port->marking_random, 2) ? packets->tail : NULL;
}

static void replace(struct switch_node *sw, struct port *port, struct parcel *victim,
                    const struct cw_packet *packet, cw_time now)
{
    int64_t growth = packet->bytes - victim->packet.bytes;
    int64_t freed = stored_size(sw, &victim->packet), taken = stored_size(sw, packet);
    int64_t cell = sw->worker->model->config.cell;
    ingress_of(sw, &victim->packet)->bytes -= freed;
    ingress_of(sw, packet)->bytes += taken;
    sw->buffer.free -= taken - freed;
    if (cell > 1)
        port->classes[packet->traffic_class].cells += (uint32_t)((taken - freed) / cell);
    port->classes[packet->traffic_class].bytes += growth;
    port->queued += growth;
    port->queue_area -= (byte_picoseconds)now * growth;
    port->peak_queue = cw_max(port->peak_queue, port->queued);
    victim->packet = *packet;
}

bool trim_one(struct switch_node *sw, struct port *port, const struct cw_packet *packet,
              struct cw_packet *header, cw_time now)
{
    if (packet->kind != CW_PACKET_DATA) {
        count_drop(sw, port);
        telemetry_discard(sw->worker, packet);
        return false;
    }
    struct parcel *victim = draw_victim(sw, port, packet);
    *header = victim ? victim->packet : *packet;
    if (victim)
        replace(sw, port, victim, packet, now);
    telemetry_discard(sw->worker, header);
    sw->worker->counters[COUNT_TRIMS]++;

    header->kind = CW_PACKET_TRIMMED;
    header->bytes = (uint16_t)sw->worker->model->config.wire.header;
    header->flags =
        CW_FLAG_TRIMMED | (header->flags & (CW_FLAG_MARKED | CW_FLAG_RESENT | CW_FLAG_CC_ECHOED));
    if (sw->view.ports[port - sw->ports].faces_host)
        header->flags |= CW_FLAG_LAST_HOP;
    return trim_admits_header(sw, port, now);
}
