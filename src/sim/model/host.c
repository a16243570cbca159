#include "sim/model/host.h"

#include "sim/model/intake.h"
#include "sim/model/model.h"
#include "sim/model/pinger.h"
#include "sim/tina/tina.h"

uint16_t host_pick_port(const struct host *host, struct five_tuple tuple)
{
    if (host->n_ports == 1)
        return 0;
    uint16_t *ports = host->worker->next_ports;
    uint32_t count = routes_next_ports(host->model->routes, host->node, tuple.dst, ports);
    if (count && host->model->hashing.model) {
        struct hash_query query = { host->node, 0, tuple, { ports, count } };
        return hash_model_choose(host->model->hashing.model, &query).port;
    }
    return count ? hash_pick(host->hash_seed, tuple, (struct cw_next_hops){ ports, count }) : 0;
}

static struct ready_list *ready_list(const struct host *host, size_t port, unsigned traffic_class)
{
    return &host->ready[port * host->model->n_classes + traffic_class];
}

void host_add_ready(struct host *host, struct sender *sender, cw_time now)
{
    struct ready_list *list = ready_list(host, sender->nic_port, sender->traffic_class);
    struct port *port = &host->ports[sender->nic_port];
    sender->is_ready = true;
    sender->next_ready = NULL;
    *(list->head ? &list->tail->next_ready : &list->head) = sender;
    list->tail = sender;
    port_note_waiting(port, &port->classes[sender->traffic_class], now);
}

void host_remove_ready(struct host *host, struct sender *sender, cw_time now)
{
    struct ready_list *list = ready_list(host, sender->nic_port, sender->traffic_class);
    struct port *port = &host->ports[sender->nic_port];
    struct sender *before = NULL;
    for (struct sender *other = list->head; other != sender; other = other->next_ready)
        before = other;
    *(before ? &before->next_ready : &list->head) = sender->next_ready;
    if (list->tail == sender)
        list->tail = before;
    sender->is_ready = false;
    port->classes[sender->traffic_class].waiting--;
    port_plan(port, host->model->n_classes, now);
}

static NOT_INLINED void send_probe(struct host *host, struct port *port, struct class_queue *queue,
                                   struct ready_list *list, cw_time now)
{
    struct parcel *parcel = port_pop_data(port, queue, now);
    if (parcel->packet.flags & CW_FLAG_FIRST)
        list->probe_started = now;
    parcel->packet.sent_at = list->probe_started;
    port_transmit(host->worker, port, &parcel->packet, now);
    parcel_release(&host->worker->parcels, parcel);
}

/* Like a queue pair's data, it has waited in the host's memory and counts in no queue. */
static NOT_INLINED void send_fragment(struct host *host, struct port *port,
                                      struct class_queue *queue, cw_time now)
{
    struct parcel *parcel = fifo_pop(&queue->packets);
    queue->waiting--;
    port_transmit(host->worker, port, &parcel->packet, now);
    parcel_release(&host->worker->parcels, parcel);
}

/* Whether the oldest packet of a class goes before its queue pairs. */
static NOT_INLINED bool takes_turn(const struct class_queue *queue, struct ready_list *list)
{
    if (queue->packets.head->packet.kind != CW_PACKET_TINA)
        return true;
    if (list->head && list->turns_owed) {
        list->turns_owed--;
        return false;
    }
    list->turns_owed = 0;
    for (const struct sender *sender = list->head; sender; sender = sender->next_ready)
        list->turns_owed++;
    return true;
}

static ALWAYS_INLINE void depart(struct host *host, struct port *port)
{
    cw_time now = port->next_at;
    unsigned n_classes = host->model->n_classes;
    struct fifo *urgent = port_urgent(port);
    if (urgent) {
        struct parcel *parcel = fifo_pop(urgent);
        port_transmit(host->worker, port, &parcel->packet, now);
        parcel_release(&host->worker->parcels, parcel);
    } else {
        unsigned traffic_class = port_next_class(host->worker, port, n_classes, now);
        struct class_queue *queue = &port->classes[traffic_class];
        struct ready_list *list = ready_list(host, (size_t)(port - host->ports), traffic_class);
        if (UNLIKELY(queue->packets.head) && takes_turn(queue, list)) {
            if (queue->packets.head->packet.kind == CW_PACKET_TINA)
                send_fragment(host, port, queue, now);
            else
                send_probe(host, port, queue, list, now);
        } else {
            struct sender *sender = list->head;
            list->head = sender->next_ready;
            sender->is_ready = false;
            queue->waiting--;
            sender_transmit(host, sender, port, now);
        }
    }
    port_plan(port, n_classes, now);
}

static ALWAYS_INLINE struct port *first_to_send(const struct host *host)
{
    struct port *first = host->ports;
    for (uint32_t i = 1; UNLIKELY(i < host->n_ports); i++)
        if (host->ports[i].next_at < first->next_at)
            first = &host->ports[i];
    return first;
}

static void fire_timer(struct host *host)
{
    struct timer *timer = timers_first(&host->timers);
    cw_time now = host->timers.next;
    if (!(timer->order & RECEIVER_TIMER))
        sender_fire_timer(host, CONTAINER_OF(timer, struct sender, timer), now);
    else if (timer->order == INTAKE_TIMER)
        intake_fire_timer(host, now);
    else if (timer->order == TINA_TIMER)
        tina_fire_timer(host, now);
    else if (timer->order == PINGER_TIMER)
        pinger_fire_timer(host, now);
    else
        receiver_fire_timer(host, CONTAINER_OF(timer, struct receiver, timer), now);
}

static ALWAYS_INLINE void advance(struct host *host, cw_time until)
{
    for (;;) {
        struct port *port = first_to_send(host);
        if (cw_min(host->timers.next, port->next_at) > until)
            return;
        if (host->timers.next <= port->next_at)
            fire_timer(host);
        else
            depart(host, port);
    }
}

static ALWAYS_INLINE void deliver(struct host *host, const struct cw_packet *packet, cw_time now)
{
    if (packet->kind <= CW_PACKET_PROBE)
        receiver_receive(host, packet, now);
    else if (LIKELY(packet->kind >= CW_PACKET_ACK && packet->kind <= CW_PACKET_PROBE_REPLY))
        sender_receive(host, packet, now);
    else if (packet->kind == CW_PACKET_TRIMMED)
        receiver_take_trimmed(host, packet, now);
    else if (packet->kind == CW_PACKET_PING)
        pinger_receive(host, packet, now);
    else if (packet->kind == CW_PACKET_TINA)
        tina_in_host(host, packet, now);
}

void host_handle(struct host *host, const struct cw_packet *packet, cw_time now)
{
    if (is_pause_frame(packet))
        port_obey(host->model, &host->ports[packet->in_port], packet, now);
    else if (packet->dst != host->node)
        drop_unroutable(host->worker, packet);
    else
        deliver(host, packet, now);
}

static ALWAYS_INLINE void receive(struct host *host, const struct cw_packet *packet, cw_time now)
{
    if (LIKELY(!is_pause_frame(packet) && packet->dst == host->plain_dst))
        deliver(host, packet, now);
    else if (!host->intake || !intake_takes(host, packet, now))
        host_handle(host, packet, now);
}

void host_run(struct host *host, const struct parcel *const *arrivals, size_t n_arrivals,
              cw_time until)
{
    for (size_t i = 0;; i++) {
        advance(host, i < n_arrivals ? arrivals[i]->time : until);
        if (i == n_arrivals)
            return;
        receive(host, &arrivals[i]->packet, arrivals[i]->time);
    }
}

cw_time host_next_event(const struct host *host)
{
    return cw_min(host->timers.next, first_to_send(host)->next_at);
}

void host_send_pauses(struct host *host, bool pauses, cw_time now)
{
    for (uint32_t i = 0; i < host->n_ports * host->model->n_classes; i++) {
        struct cw_packet frame = pause_frame(host->worker, pauses, i % host->model->n_classes);
        struct parcel *parcel = parcel_new(&host->worker->parcels, &frame);
        if (parcel)
            port_push_control(&host->ports[i / host->model->n_classes], parcel, now);
    }
}

void host_set_storming(struct host *host, bool is_storming, cw_time now)
{
    if (host->is_storming == is_storming)
        return;
    host->is_storming = is_storming;
    if (!host->intake || !host->intake->buffer.is_pausing)
        host_send_pauses(host, is_storming, now);
    host->worker->driver->wake(host->worker, host->node);
}
