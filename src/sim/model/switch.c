/*
 * Packets arrive, are routed and join a queue. switch/ has the rest.
 *
 * Why lazy is exact: while no input is paused, a departure only lowers counters, so departures
 * commute and stale counters are upper bounds. An arrival therefore needs only its own output port
 * brought up to date, unless the stale counters put it near a threshold. While an input is paused,
 * any departure may send a resume on another port, so all are taken in order of time.
 */
#include "sim/model/switch.h"

#include "fabric/hash.h"
#include "sim/model/switch/parts.h"
#include "sim/model/telemetry.h"
#include "sim/model/trim.h"
#include "sim/model/watchdog.h"
#include "sim/tina/tina.h"

#define LOOKUP_RUN 256
#define NO_PORT UINT16_MAX

static inline struct five_tuple tuple_of(const struct cw_packet *packet)
{
    return (struct five_tuple){ packet->src, packet->dst, packet->sport, packet->dport };
}

/* ---- Queueing ---- */

/* The plain way: the packet is counted and queued, even if it leaves at once. */
static NOT_INLINED void enqueue(struct switch_node *sw, const struct cw_packet *packet,
                                struct port *port, cw_time now)
{
    bool is_data = is_data_class(packet);
    struct class_queue *queue = &port->classes[packet->traffic_class];
    if (is_data && queue->given_up) {
        watchdog_count_drop(sw, port);
        telemetry_discard(sw->worker, packet);
        return;
    }
    struct cw_packet header;
    if (is_data && sw->worker->model->config.trim && !trim_has_room(sw, port, packet)) {
        if (!trim_one(sw, port, packet, &header, now))
            return;
        packet = &header;
        is_data = false;
    }
    if (is_data && !switch_admit(sw, packet, queue_stored(queue, cell_size(sw)), now)) {
        port->drops++;
        telemetry_discard(sw->worker, packet);
        return;
    }
    struct parcel *parcel = parcel_new(&sw->worker->parcels, packet);
    if (!parcel)
        return;
    if (is_data && cell_size(sw) > 1)
        queue->cells += (uint32_t)cells_for(packet->bytes, cell_size(sw));
    if (is_data)
        port_push_data(port, parcel, now);
    else
        port_push_control(port, parcel, now);
    if (port->next_at <= now)
        switch_depart(sw, port);
    port->peak_queue = cw_max(port->peak_queue, port->queued);
    note_backlog(sw, port);
}

static ALWAYS_INLINE void enqueue_lazily(struct switch_node *sw, const struct cw_packet *packet,
                                         struct port *port, cw_time now)
{
    if (UNLIKELY(sw->n_pausing))
        switch_settle_all(sw, now);
    else if (port->next_at <= now)
        switch_drain(sw, port, now);

    if (!is_data_class(packet)) {
        if (port->free_at <= now) {
            port_transmit(sw->worker, port, packet, now);
            port->next_at = cw_max(port->next_at, port->free_at);
            return;
        }
        struct parcel *parcel = parcel_new(&sw->worker->parcels, packet);
        if (LIKELY(parcel))
            fifo_push(&port->control, parcel);
        port->next_at = parcel ? port->free_at : port->next_at;
        note_backlog(sw, port);
        return;
    }

    struct ingress *ingress = ingress_of(sw, packet);
    if (UNLIKELY(!buffer_is_roomy(&sw->buffer, ingress, port->queued, packet->bytes) ||
                 ingress->pausing_until || port->paused_until > now)) {
        switch_settle_all(sw, now);
        enqueue(sw, packet, port, now);
    } else if (port->free_at <= now) {
        port->last_class = packet->traffic_class;
        port_transmit(sw->worker, port, packet, now);
    } else {
        if (UNLIKELY(port->queued + packet->bytes > port->peak_queue)) {
            /* Only a queue longer than ever before can need trimming. */
            if (sw->worker->model->config.trim) {
                enqueue(sw, packet, port, now);
                return;
            }
            port->peak_queue = port->queued + packet->bytes;
        }
        struct parcel *parcel = parcel_new(&sw->worker->parcels, packet);
        if (UNLIKELY(!parcel))
            return;
        sw->buffer.free -= packet->bytes;
        ingress->bytes += packet->bytes;
        port_push_data(port, parcel, now);
        note_backlog(sw, port);
    }
}

/* ---- Routing ---- */

static NOT_INLINED uint16_t pick_by_model(const struct switch_node *sw,
                                          const struct cw_packet *packet, struct cw_next_hops hops)
{
    struct hash_query query = { sw->routes.node, packet->in_port, tuple_of(packet), hops };
    return hash_model_choose(sw->hash_model, &query).port;
}

static ALWAYS_INLINE struct port *
port_by_hash(struct switch_node *sw, const struct cw_packet *packet, struct cw_next_hops hops)
{
    if (UNLIKELY(sw->hash_model))
        return &sw->ports[pick_by_model(sw, packet, hops)];
    return &sw->ports[hash_pick(sw->hash_seed, tuple_of(packet), hops)];
}

static NOT_INLINED void obey_pause_frame(struct switch_node *sw, const struct cw_packet *frame,
                                         cw_time now)
{
    struct port *port = &sw->ports[frame->in_port];
    switch_settle_port(sw, port, now);
    port_obey(sw->worker->model, port, frame, now);
    if (frame->kind == CW_PACKET_PAUSE)
        watchdog_arm(sw, now);
    if (port->next_at <= now)
        switch_depart(sw, port);
    note_backlog(sw, port);
}

struct cw_self switch_scheme_self(struct switch_node *sw, cw_time now)
{
    sw->now = now;
    return (struct cw_self){ .config = sw->worker->model->roles[CW_ROLE_LB].config,
                             .state = sw->scheme_state,
                             .counters = sw->worker->scheme_counters[CW_ROLE_LB],
                             .timer = &sw->timer_at,
                             .now = now };
}

struct cw_self switch_cc_self(struct switch_node *sw, cw_time now)
{
    sw->now = now;
    return (struct cw_self){ .config = sw->worker->model->roles[CW_ROLE_CC].config,
                             .state = sw->cc_state,
                             .counters = sw->worker->scheme_counters[CW_ROLE_CC],
                             .now = now };
}

static NOT_INLINED void show_to_cc(struct switch_node *sw, struct cw_packet *packet,
                                   const struct port *port, cw_time now)
{
    struct cw_self self = switch_cc_self(sw, now);
    sw->worker->model->cc_in_switch.on_enqueue(&self, &sw->view, packet,
                                               (uint32_t)(port - sw->ports));
}

/* Hosts carry no transit traffic, so what comes from one is its own. Also counts it. */
static NOT_INLINED bool is_denied(struct switch_node *sw, const struct cw_packet *packet)
{
    if (!sw->view.ports[packet->in_port].faces_host ||
        tenants_admit(sw->worker->model->config.tenants, tuple_of(packet)))
        return false;
    sw->worker->counters[COUNT_DENIED]++;
    telemetry_discard(sw->worker, packet);
    return true;
}

/* Returns the output port, or NULL if the packet ends here. A scheme edits it in `copy`. */
static ALWAYS_INLINE struct port *route(struct switch_node *sw, const struct cw_packet **packet,
                                        struct cw_packet *copy, cw_time now)
{
    if (UNLIKELY(is_pause_frame(*packet))) {
        obey_pause_frame(sw, *packet, now);
        return NULL;
    }
    if (UNLIKELY((*packet)->kind == CW_PACKET_TINA)) {
        if (!sw->worker->model->config.tenants || !is_denied(sw, *packet))
            tina_in_switch(sw, *packet, now);
        return NULL;
    }
    struct cw_next_hops hops = routes_lookup(&sw->routes, (*packet)->dst);
    if (UNLIKELY(!hops.count)) {
        drop_unroutable(sw->worker, *packet);
        return NULL;
    }
    if (UNLIKELY((*packet)->kind == CW_PACKET_TRIMMED)) {
        struct port *port = port_by_hash(sw, *packet, hops);
        return trim_admits_header(sw, port, now) ? port : NULL;
    }
    if (LIKELY(!(sw->scheme_kinds >> (*packet)->kind & 1)))
        return port_by_hash(sw, *packet, hops);

    if (UNLIKELY(sw->worker->model->config.tenants) && is_denied(sw, *packet))
        return NULL;
    *copy = **packet;
    *packet = copy;
    int choice = CW_BY_HASH;
    if (sw->lb_kinds >> copy->kind & 1) {
        struct cw_self self = switch_scheme_self(sw, now);
        struct cw_next_hops offered = hops;
        choice = sw->worker->model->in_switch.on_packet(&self, &sw->view, copy, &offered);
    }
    if (UNLIKELY((uint32_t)choice + 1 > sw->view.n_ports)) {
        if (choice != CW_TAKEN)
            drop_unroutable(sw->worker, copy);
        return NULL;
    }
    struct port *port = choice == CW_BY_HASH ? port_by_hash(sw, copy, hops) : &sw->ports[choice];
    if (UNLIKELY(sw->cc_kinds >> copy->kind & 1))
        show_to_cc(sw, copy, port, now);
    return port;
}

void switch_receive(struct switch_node *sw, const struct cw_packet *packet, cw_time now)
{
    struct cw_packet copy;
    struct port *port = route(sw, &packet, &copy, now);
    if (port)
        enqueue(sw, packet, port, now);
}

void switch_fire_timer(struct switch_node *sw)
{
    if (sw->adder_at < cw_min(sw->watchdog_at, sw->timer_at)) {
        tina_fire_adder(sw);
        return;
    }
    if (sw->watchdog_at <= sw->timer_at) {
        switch_settle_all(sw, sw->watchdog_at);
        watchdog_fire(sw);
        return;
    }
    /* The hook that set the timer may have given a time that had passed. */
    struct cw_self self = switch_scheme_self(sw, cw_max(sw->timer_at, sw->now));
    sw->timer_at = CW_NEVER;
    if (sw->worker->model->in_switch.on_timer)
        sw->worker->model->in_switch.on_timer(&self, &sw->view);
}

/* ---- A window ---- */

/*
 * Looks up the output ports of a run of arrivals, or NO_PORT where route() must decide. Done apart
 * and without branches, the lookups and hashes overlap, and each mispredicted branch in the loop
 * that follows no longer waits for one.
 */
static void look_up_ports(const struct switch_node *sw, const struct parcel *const *arrivals,
                          size_t count, uint16_t *ports)
{
    struct {
        struct route_group group;
        uint32_t arrival;
    } choices[LOOKUP_RUN];
    const struct switch_routes routes = sw->routes;
    unsigned special_kinds = sw->scheme_kinds | ~0U << CW_PACKET_TRIMMED;
    size_t n_choices = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct cw_packet *packet = &arrivals[i]->packet;
        struct route_target target = routes.targets[packet->dst];
        uint16_t entry = routes.table[target.set];
        unsigned is_plain = ~special_kinds >> packet->kind & 1;
        unsigned is_last_hop = is_plain & (entry == ROUTE_LAST_HOP) & (target.n_links == 1);
        ports[i] = (uint16_t)(target.last_port | (is_last_hop - 1));
        choices[n_choices].group = routes.groups[entry];
        choices[n_choices].arrival = i;
        n_choices += is_plain & (entry >= ROUTE_FIRST_GROUP);
    }
    if (UNLIKELY(sw->hash_model))
        return;
    for (size_t i = 0; i < n_choices; i++) {
        struct route_group group = choices[i].group;
        uint32_t member = 0;
        if (group.count > 1)
            member = hash_tuple(sw->hash_seed, tuple_of(&arrivals[choices[i].arrival]->packet)) %
                     group.count;
        ports[choices[i].arrival] = routes.members[group.first + member];
    }
}

static NOT_INLINED void fire_timers(struct switch_node *sw, cw_time until)
{
    while (switch_next_timer(sw) <= until)
        switch_fire_timer(sw);
}

static NOT_INLINED void receive_special(struct switch_node *sw, const struct cw_packet *packet,
                                        cw_time now)
{
    struct cw_packet copy;
    struct port *port = route(sw, &packet, &copy, now);
    if (port)
        enqueue_lazily(sw, packet, port, now);
}

void switch_run(struct switch_node *sw, const struct parcel *const *arrivals, size_t n_arrivals,
                cw_time until)
{
    uint16_t ports[LOOKUP_RUN];
    cw_time timer_at = switch_next_timer(sw);
    for (size_t count; n_arrivals; arrivals += count, n_arrivals -= count) {
        count = n_arrivals < LOOKUP_RUN ? n_arrivals : LOOKUP_RUN;
        look_up_ports(sw, arrivals, count, ports);
        for (size_t i = 0; i < count; i++) {
            const struct parcel *parcel = arrivals[i];
            if (LIKELY(ports[i] != NO_PORT && timer_at > parcel->time)) {
                enqueue_lazily(sw, &parcel->packet, &sw->ports[ports[i]], parcel->time);
                continue;
            }
            if (timer_at <= parcel->time)
                fire_timers(sw, parcel->time);
            receive_special(sw, &parcel->packet, parcel->time);
            timer_at = switch_next_timer(sw);
        }
    }
    if (timer_at <= until)
        fire_timers(sw, until);
    switch_settle_all(sw, until);
}

/* ---- On behalf of a scheme ---- */

void switch_forward(struct switch_node *sw, const struct cw_packet *packet, int port, cw_time now)
{
    if ((uint32_t)port < sw->view.n_ports) {
        struct cw_packet copy;
        if (UNLIKELY(sw->cc_kinds >> packet->kind & 1)) {
            copy = *packet;
            packet = &copy;
            show_to_cc(sw, &copy, &sw->ports[port], now);
        }
        enqueue_lazily(sw, packet, &sw->ports[port], now);
        return;
    }
    struct cw_next_hops hops = routes_lookup(&sw->routes, packet->dst);
    if (hops.count && port == CW_BY_HASH)
        switch_forward(sw, packet, (int)(port_by_hash(sw, packet, hops) - sw->ports), now);
    else
        drop_unroutable(sw->worker, packet);
}
