/* ConWeave's destination leaf: it answers the source leaf, and holds what overtook a TAIL. */
#include "scheme/lb/conweave/state.h"

#define CONTROL_BYTES 64

static NOT_INLINED void answer(struct cw_switch *sw, const struct cw_packet *data,
                               enum message message)
{
    struct cw_packet control = {
        .src = data->dst,
        .dst = data->src,
        .sport = data->dport,
        .dport = data->sport,
        .bytes = CONTROL_BYTES,
        .kind = CW_PACKET_SWITCH_CONTROL,
        .traffic_class = data->traffic_class,
        .tag = { data->tag[0], 0, epoch_of(data) + message },
    };
    cw_switch_send(sw, &control, CW_BY_HASH);
}

/* When to stop waiting for the TAIL, whose stamp the held packets carry. */
static void set_deadline(const struct cw_self *self, struct reorder_queue *queue)
{
    const struct conweave_config *config = self->config;
    cw_time due_in = config->wait;
    if (queue->flow->has_transit) {
        uint32_t due = cw_hold_peek(&queue->packets)->tag[1] + queue->flow->transit;
        due_in = (int32_t)(due - stamp_at(self->now)) * CW_NS;
    }
    queue->deadline = self->now + cw_max(due_in + config->flush, 1);
    *self->timer = cw_min(*self->timer, queue->deadline);
}

static NOT_INLINED void open_gate(const struct cw_self *self, struct cw_switch *sw,
                                  struct arrival *flow)
{
    const struct conweave_config *config = self->config;
    struct conweave_leaf *leaf = self->state;
    flow->is_open = true;
    flow->lease.ends_at = self->now + config->expiry;
    if (!flow->queue)
        return;
    struct reorder_queue *queue = &leaf->queues[flow->queue - 1];
    leaf->bytes_held -= queue->packets.bytes;
    while (cw_hold_peek(&queue->packets)) {
        struct cw_packet packet = cw_switch_unhold(sw, &queue->packets, false);
        if (!config->free_holding)
            cw_switch_unreserve(sw, packet.bytes);
        cw_switch_send(sw, &packet, CW_BY_HASH);
    }
    *queue = leaf->queues[--leaf->n_queues_used];
    queue->flow->queue = flow->queue;
    flow->queue = 0;
    if (!leaf->n_queues_used)
        *self->timer = CW_NEVER;
}

static NOT_INLINED int hold(const struct cw_self *self, struct cw_switch *sw, struct arrival *flow,
                            const struct cw_packet *packet)
{
    const struct conweave_config *config = self->config;
    struct conweave_leaf *leaf = self->state;
    /* Charged to its input, it could pause the link by which another flow's TAIL must come. */
    if ((!flow->queue && leaf->n_queues_used == leaf->n_queues) ||
        (!config->free_holding && !cw_switch_reserve(sw, packet->bytes))) {
        self->counters[NO_QUEUE]++;
        open_gate(self, sw, flow);
        return CW_BY_HASH;
    }
    struct reorder_queue *queue =
        &leaf->queues[flow->queue ? flow->queue - 1 : leaf->n_queues_used];
    if (!flow->queue)
        *queue = (struct reorder_queue){ .flow = flow };
    if (!cw_switch_hold(sw, &queue->packets, packet, false))
        return CW_TAKEN;
    if (!flow->queue) {
        flow->queue = ++leaf->n_queues_used;
        flow->lease.ends_at = CW_NEVER;
        set_deadline(self, queue);
    }
    leaf->bytes_held += packet->bytes;
    self->counters[PACKETS_HELD]++;
    self->counters[PEAK_BYTES_HELD] = cw_max(self->counters[PEAK_BYTES_HELD], leaf->bytes_held);
    self->counters[PEAK_QUEUES] = cw_max(self->counters[PEAK_QUEUES], leaf->n_queues_used);
    return CW_TAKEN;
}

/* False if the packet is of an epoch that has ended. */
static bool enter_epoch(const struct cw_self *self, struct cw_switch *sw, struct arrival *flow,
                        uint32_t epoch)
{
    const struct conweave_config *config = self->config;
    bool is_known = flow->lease.ends_at && self->now - flow->lease.ends_at < config->expiry;
    if (is_known && (int32_t)(epoch - flow->epoch) <= 0)
        return epoch == flow->epoch;
    if (UNLIKELY(flow->queue))
        open_gate(self, sw, flow);
    *flow = (struct arrival){ .lease.key = flow->lease.key, .epoch = epoch };
    return true;
}

static int put_in_order(const struct cw_self *self, struct cw_switch *sw, struct arrival *flow,
                        const struct cw_packet *packet)
{
    const struct conweave_config *config = self->config;
    struct conweave_leaf *leaf = self->state;
    /* To lose a closed gate's entry costs only `transit`, so it gives way to any other flow. */
    if (LIKELY(!flow->queue))
        flow->lease.ends_at = self->now + (flow->is_open ? config->expiry : config->flush);
    if (message_of(packet) == REROUTED)
        return flow->is_open ? CW_BY_HASH : hold(self, sw, flow, packet);
    if (UNLIKELY(message_of(packet) == TAIL)) {
        self->counters[TAIL_FLUSHES] += flow->queue != 0;
        cw_switch_send(sw, packet, CW_BY_HASH);
        open_gate(self, sw, flow);
        return CW_TAKEN;
    }
    flow->transit = stamp_at(self->now) - packet->tag[1];
    flow->has_transit = true;
    if (UNLIKELY(flow->queue))
        set_deadline(self, &leaf->queues[flow->queue - 1]);
    return CW_BY_HASH;
}

int conweave_arrive(const struct cw_self *self, struct cw_switch *sw,
                    const struct cw_packet *packet)
{
    const struct conweave_config *config = self->config;
    struct conweave_leaf *leaf = self->state;
    enum message message = message_of(packet);
    if (UNLIKELY(message == UNTRACKED))
        return CW_BY_HASH;
    struct arrival *flow =
        table_claim(&leaf->arrivals, flow_key_of(packet), self->now, config->flush);
    if (flow && !enter_epoch(self, sw, flow, epoch_of(packet)))
        return CW_BY_HASH;

    if (packet->flags & CW_FLAG_MARKED)
        answer(sw, packet, NOTIFY);
    if (message == INIT || message == TAIL)
        answer(sw, packet, message == INIT ? REPLY : CLEAR);
    if (LIKELY(flow))
        return put_in_order(self, sw, flow, packet);
    self->counters[NO_ENTRY]++;
    return CW_BY_HASH;
}

/* Deadlines mostly move away or vanish, so the timer is left to come early, and then looks. */
void conweave_on_timer(const struct cw_self *self, struct cw_switch *sw)
{
    struct conweave_leaf *leaf = self->state;
    for (uint32_t i = leaf->n_queues_used; i-- > 0;) {
        const struct reorder_queue *queue = &leaf->queues[i];
        if (queue->deadline > self->now) {
            *self->timer = cw_min(*self->timer, queue->deadline);
        } else {
            self->counters[TIMER_FLUSHES]++;
            open_gate(self, sw, queue->flow);
        }
    }
}
