/* The receiving side of `reorder`: one buffer for the early packets of all flows into a NIC. */
#include "scheme/recovery/reorder/state.h"

/* What the notice of its eviction needs. It takes the path of its ACK, and so comes after it. */
struct stored {
    uint16_t port, bytes;
};

struct flow {
    struct flow *next, **link; /* among those that hold packets */
    uint64_t expected, highest;
    uint32_t n_held, n_resent;
    uint32_t feedback[2];  /* by enum reorder_tag, for the ACK that is about to leave */
    cw_time waiting_since; /* for `expected` */
    cw_time latest_at;
    struct cw_packet latest; /* of its early packets */
    uint64_t
        words[]; /* the held set, those of it that were resent, then a struct stored for each */
};

struct buffer {
    struct flow *holders;
    int64_t n_used;
};

/* A packet that might be dropped. */
struct candidate {
    struct flow *flow; /* NULL for the one that is arriving */
    uint64_t distance;
    bool is_resent;
};

static struct psn_set held_set(const struct reorder_config *config, struct flow *flow)
{
    return (struct psn_set){ flow->words, &flow->n_held, config->board.ring_size };
}

static struct psn_set resent_set(const struct reorder_config *config, struct flow *flow)
{
    uint64_t size = config->board.ring_size;
    return (struct psn_set){ flow->words + size / 64, &flow->n_resent, size };
}

static struct stored *stored_at(const struct reorder_config *config, struct flow *flow,
                                uint64_t psn)
{
    uint64_t size = config->board.ring_size;
    return (struct stored *)(flow->words + 2 * size / 64) + (psn & (size - 1));
}

size_t reorder_flow_size(const void *untyped)
{
    const struct reorder_config *config = untyped;
    uint64_t size = config->board.ring_size;
    return sizeof(struct flow) + 2 * size / 8 +
           (config->drop == DROP_BY_PRIORITY ? size * sizeof(struct stored) : 0);
}

size_t reorder_buffer_size(const void *config)
{
    (void)config;
    return sizeof(struct buffer);
}

static void unlink_flow(struct flow *flow)
{
    *flow->link = flow->next;
    if (flow->next)
        flow->next->link = flow->link;
}

static void store(const struct cw_self *self, struct buffer *buffer, const struct cw_packet *packet,
                  uint64_t psn)
{
    const struct reorder_config *config = self->config;
    struct flow *flow = self->state;
    if (!flow->n_held) {
        flow->next = buffer->holders;
        flow->link = &buffer->holders;
        if (flow->next)
            flow->next->link = &flow->next;
        buffer->holders = flow;
    }
    psn_set_add(held_set(config, flow), psn);
    if (packet->flags & CW_FLAG_RESENT)
        psn_set_add(resent_set(config, flow), psn);
    if (config->drop == DROP_BY_PRIORITY)
        *stored_at(config, flow, psn) = (struct stored){ packet->sport, packet->bytes };
    self->counters[REORDER_EARLY_PACKETS]++;
    self->counters[REORDER_PEAK_BYTES] =
        cw_max(self->counters[REORDER_PEAK_BYTES], ++buffer->n_used * config->payload);
}

/* False if it is not held. */
static bool take_out(const struct reorder_config *config, struct buffer *buffer, struct flow *flow,
                     uint64_t psn)
{
    if (!flow->n_held || !psn_set_remove(held_set(config, flow), psn))
        return false;
    if (flow->n_resent)
        psn_set_remove(resent_set(config, flow), psn);
    if (!flow->n_held)
        unlink_flow(flow);
    buffer->n_used--;
    return true;
}

/* ---- Dropping ---- */

/* Its highest first transmission, or if it holds none, its highest retransmission. */
static struct candidate least_useful_of(const struct reorder_config *config, struct flow *flow)
{
    bool is_resent = flow->n_resent == flow->n_held;
    for (uint64_t top = flow->highest;; top = (top | 63) - 64) {
        uint64_t bits = *psn_word(held_set(config, flow), top);
        if (!is_resent)
            bits &= ~*psn_word(resent_set(config, flow), top);
        bits <<= 63 - top % 64;
        if (bits)
            return (struct candidate){ flow, top - (uint64_t)__builtin_clzll(bits) - flow->expected,
                                       is_resent };
    }
}

static bool is_less_useful(struct candidate a, struct candidate b)
{
    if (a.is_resent != b.is_resent)
        return b.is_resent;
    if (a.distance != b.distance)
        return a.distance > b.distance;
    return b.flow && a.flow->latest_at > b.flow->latest_at;
}

/* A NACK repeats the round trip of the flow's latest early packet, so that it misleads nobody. */
static void send_nack(struct cw_reception *reception, const struct flow *flow, uint64_t psn,
                      enum cw_nack cause, cw_time now)
{
    reception->nack = cause;
    reception->nacked = flow->latest;
    reception->nacked.psn = (uint32_t)psn;
    reception->nacked.sent_at += now - flow->latest_at;
    reception->nacked.flags = 0;
}

/* False if no stored packet is less useful than the one that is arriving. */
static bool evict(const struct cw_self *self, struct cw_reception *reception,
                  struct candidate victim)
{
    const struct reorder_config *config = self->config;
    struct buffer *buffer = reception->host_state;
    for (struct flow *flow = buffer->holders; flow; flow = flow->next) {
        struct candidate other = least_useful_of(config, flow);
        if (is_less_useful(other, victim))
            victim = other;
    }
    if (!victim.flow)
        return false;
    uint64_t psn = victim.flow->expected + victim.distance;
    const struct stored *stored = stored_at(config, victim.flow, psn);
    take_out(config, buffer, victim.flow, psn);
    send_nack(reception, victim.flow, psn, CW_NACK_EVICTED, self->now);
    reception->nacked.sport = stored->port;
    reception->nacked.bytes = stored->bytes;
    self->counters[REORDER_EVICTED]++;
    return true;
}

/* ---- The hooks ---- */

/* Even if all that came early was dropped: the notice of that may have been lost or overtaken. */
static bool has_gap(const struct flow *flow)
{
    return flow->highest && flow->highest >= flow->expected;
}

static struct cw_verdict take_early(const struct cw_self *self, struct cw_reception *reception,
                                    const struct cw_packet *packet, uint64_t psn)
{
    const struct reorder_config *config = self->config;
    struct buffer *buffer = reception->host_state;
    struct flow *flow = self->state;
    struct candidate arriving = { NULL, psn - flow->expected, packet->flags & CW_FLAG_RESENT };
    if (arriving.distance >= (uint64_t)config->board.range) /* no sender of ours is so far ahead */
        return (struct cw_verdict){ .reply = CW_REPLY_NONE };

    if (!has_gap(flow))
        flow->waiting_since = self->now;
    if (*self->timer == CW_NEVER)
        *self->timer = self->now + config->gap_timeout;
    if (psn > flow->highest)
        flow->highest = psn;
    flow->latest = *packet;
    flow->latest_at = self->now;

    bool is_new = !psn_set_has(held_set(config, flow), psn);
    if (is_new && buffer->n_used == config->n_slots &&
        (config->drop == DROP_ARRIVING || !evict(self, reception, arriving))) {
        self->counters[REORDER_REFUSED]++;
        return (struct cw_verdict){ .reply = CW_REPLY_NOW, .flags = CW_FLAG_NACK };
    }
    if (is_new)
        store(self, buffer, packet, psn);
    return (struct cw_verdict){ is_new, !is_new, CW_REPLY_NOW, CW_FLAG_SELECTIVE };
}

static void count_late(const struct cw_self *self, uint64_t late)
{
    self->counters[REORDER_LATE_1 + (late >= 8) + (late >= 32) + (late >= 128)] += late > 0;
}

struct cw_verdict reorder_on_packet(const struct cw_self *self, struct cw_reception *reception,
                                    const struct cw_packet *packet, uint64_t psn)
{
    const struct reorder_config *config = self->config;
    struct buffer *buffer = reception->host_state;
    struct flow *flow = self->state;
    /* It blames the slow path, and not the one that overtook it. */
    uint64_t late = packet->flags & CW_FLAG_RESENT || psn > flow->highest ? 0 : flow->highest - psn;
    count_late(self, late);

    struct cw_verdict verdict = { psn == flow->expected, psn < flow->expected, CW_REPLY_NOW, 0 };
    if (psn > flow->expected) {
        verdict = take_early(self, reception, packet, psn);
    } else if (verdict.accepted) {
        do
            flow->expected++;
        while (take_out(config, buffer, flow, flow->expected));
        reception->expected = flow->expected;
        flow->waiting_since = self->now;
    }
    flow->feedback[REORDER_TAG_LATE] = (uint32_t)late;
    flow->feedback[REORDER_TAG_FILL] =
        buffer->n_used ? (uint32_t)(buffer->n_used * REORDER_FULL / config->n_slots) : 0;
    return verdict;
}

void reorder_on_reply(const struct cw_self *self, uint64_t expected, const struct cw_packet *cause,
                      struct cw_packet *ack)
{
    (void)expected;
    (void)cause;
    const struct reorder_config *config = self->config;
    const struct flow *flow = self->state;
    if (!config->tags_acks)
        return;
    ack->tag[REORDER_TAG_LATE] = flow->feedback[REORDER_TAG_LATE];
    ack->tag[REORDER_TAG_FILL] = flow->feedback[REORDER_TAG_FILL];
}

void reorder_on_gap_timer(const struct cw_self *self, struct cw_reception *reception)
{
    const struct reorder_config *config = self->config;
    struct flow *flow = self->state;
    if (!has_gap(flow))
        return;
    if (self->now - flow->waiting_since >= config->gap_timeout) {
        send_nack(reception, flow, flow->expected, CW_NACK_MISSING, self->now);
        flow->waiting_since = self->now;
        self->counters[REORDER_GAP_NACKS]++;
    }
    *self->timer = flow->waiting_since + config->gap_timeout;
}

void reorder_on_close(const struct cw_self *self, struct cw_reception *reception)
{
    struct buffer *buffer = reception->host_state;
    struct flow *flow = self->state;
    if (flow->n_held)
        unlink_flow(flow);
    buffer->n_used -= flow->n_held;
}
