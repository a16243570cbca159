/*
 * MORS: routing by the rhythm of training traffic. These are its hosts; scheme/control/mors/ has
 * the planner.
 *
 * A sender says nothing until one of its bursts reaches `min_bytes`. From then on it reports each
 * burst's start and end and its bytes in each slot, and asks for telemetry now and then. It changes
 * port only on the planner's order, and only with nothing in flight.
 */
#include <string.h>

#include "scheme/control/mors/planner.h"

#define PROBE_BYTES 64
#define TIMEOUTS_OF_A_MUTE_PATH 2

struct mors_sender {
    struct mors_status status;
    int64_t payload; /* of the burst */
    cw_time next_telemetry;
    cw_time draining_since;
    uint32_t probes_asked; /* and not yet made */
    uint32_t timeouts;     /* since the last reply or move */
    uint16_t wanted_port;  /* 0 unless it is draining */
    bool in_burst, is_known;
};

/* A congestion control may ask for telemetry or probes too, so the tag tells ours apart. */
static void ask_for_telemetry(struct cw_packet *packet)
{
    packet->flags |= CW_FLAG_TELEMETRY;
    packet->tag[0] = 1;
}

static void report_status(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mors_config *config = self->config;
    struct mors_sender *sender = self->state;
    struct mors_status *status = &sender->status;
    if (!sender->is_known)
        return;
    status->port = qp->port;
    status->last_send = cw_max(qp->last_send, status->start);
    status->is_over = !sender->in_burst;
    status->is_mute = sender->timeouts >= TIMEOUTS_OF_A_MUTE_PATH;
    cw_sender_report(self, qp,
                     (struct cw_signal){ MORS_STATUS, status, sizeof *status, config->t_report });
    self->counters[MORS_SIGNAL_BYTES] += (int64_t)sizeof *status;
    status->fresh = 0;
    *self->timer = sender->in_burst ? (self->now / config->slot + 1) * config->slot : CW_NEVER;
}

static bool has_fallen_silent(const struct cw_self *self, const struct cw_qp *qp)
{
    const struct mors_config *config = self->config;
    const struct mors_sender *sender = self->state;
    return sender->status.sent == sender->status.posted && qp->acked == qp->sent &&
           self->now - qp->last_send >= config->burst_gap;
}

static void mors_on_message(const struct cw_self *self, struct cw_qp *qp, int64_t bytes)
{
    const struct mors_config *config = self->config;
    struct mors_sender *sender = self->state;
    if (qp->unmanaged)
        return;
    if (sender->in_burst && has_fallen_silent(self, qp)) {
        sender->in_burst = false;
        report_status(self, qp);
    }
    bool is_news = !sender->in_burst;
    if (is_news) {
        sender->status = (struct mors_status){ .start = self->now };
        sender->payload = 0;
        sender->in_burst = true;
    }
    sender->payload += bytes;
    sender->status.posted +=
        bytes + ((cw_max(bytes, 1) - 1) / config->payload + 1) * config->header;
    if (!sender->status.is_large && sender->payload >= config->min_bytes)
        is_news = sender->is_known = sender->status.is_large = true;
    if (is_news)
        report_status(self, qp);
}

static void mors_on_timer(const struct cw_self *self, struct cw_qp *qp)
{
    struct mors_sender *sender = self->state;
    sender->in_burst = !has_fallen_silent(self, qp);
    report_status(self, qp);
}

static void mors_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    const struct mors_config *config = self->config;
    struct mors_sender *sender = self->state;
    bool is_new = !(packet->flags & CW_FLAG_RESENT);
    sender->status.sent += is_new ? packet->bytes : 0;
    if (!sender->is_known)
        return;
    sender->status.fresh += packet->bytes;
    self->counters[MORS_DATA_BYTES] += packet->bytes;
    if (self->now >= sender->next_telemetry) {
        ask_for_telemetry(packet);
        sender->next_telemetry = self->now + config->int_gap;
    }
    if (sender->wanted_port && is_new)
        qp->hold_until = CW_NEVER;
}

/* ---- Moves ---- */

static void finish_move(const struct cw_self *self, struct cw_qp *qp)
{
    struct mors_sender *sender = self->state;
    if (sender->status.fresh)
        report_status(self, qp);
    self->counters[MORS_DRAIN_TIME] += self->now - sender->draining_since;
    qp->port = sender->wanted_port;
    qp->hold_until = 0;
    sender->wanted_port = 0;
    sender->timeouts = 0;
}

/* Lost packets must still be sent again, or the drain would last until the timeout. */
static void drain(const struct cw_self *self, struct cw_qp *qp)
{
    if (qp->acked == qp->sent)
        finish_move(self, qp);
    else
        qp->hold_until = qp->next < qp->sent ? 0 : CW_NEVER;
}

static void begin_move(const struct cw_self *self, struct cw_qp *qp, uint16_t port)
{
    struct mors_sender *sender = self->state;
    if (!sender->wanted_port) {
        sender->draining_since = self->now;
        self->counters[MORS_DRAINS] += qp->acked != qp->sent;
    }
    sender->wanted_port = port;
    drain(self, qp);
}

static void mors_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)ack;
    struct mors_sender *sender = self->state;
    sender->timeouts = 0;
    if (sender->wanted_port)
        drain(self, qp);
}

/* A dead path never drains. */
static void mors_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    struct mors_sender *sender = self->state;
    if (sender->wanted_port)
        finish_move(self, qp);
    else if (++sender->timeouts == TIMEOUTS_OF_A_MUTE_PATH)
        report_status(self, qp);
}

static void mors_on_order(const struct cw_self *self, struct cw_qp *qp,
                          const struct cw_signal *order)
{
    const struct mors_config *config = self->config;
    struct mors_sender *sender = self->state;
    const uint16_t *ports = order->body;
    self->counters[MORS_SIGNAL_BYTES] += (int64_t)order->size;
    if (order->kind == MORS_MOVE) {
        begin_move(self, qp, ports[0]);
        return;
    }
    int64_t bytes = cw_min(PROBE_BYTES, config->payload);
    for (size_t i = 0; i < order->size / sizeof *ports; i++) {
        sender->probes_asked +=
            cw_send_probe(qp, (struct cw_probe){ .bytes = bytes, .port = ports[i] });
        self->counters[MORS_PROBES]++;
        self->counters[MORS_TELEMETRY_BYTES] += bytes + config->header;
    }
}

/* ---- Telemetry, and the end ---- */

static void mors_on_probe(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)qp;
    struct mors_sender *sender = self->state;
    if (!sender->probes_asked)
        return;
    sender->probes_asked--;
    ask_for_telemetry(packet);
    packet->flags &= (uint8_t)~CW_FLAG_ANSWER;
}

static void mors_on_close(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mors_config *config = self->config;
    struct mors_sender *sender = self->state;
    if (!sender->is_known)
        return;
    sender->in_burst = false;
    report_status(self, qp);
    cw_sender_report(self, qp, (struct cw_signal){ MORS_CLOSED, .delay = config->t_report });
}

static void mors_on_telemetry(const struct cw_self *self, const struct cw_arrival *arrival)
{
    const struct mors_config *config = self->config;
    if (!arrival->packet->tag[0])
        return;
    struct mors_trail trail = { .port = arrival->packet->sport, .n_hops = arrival->n_hops };
    memcpy(trail.hops, arrival->hops, trail.n_hops * sizeof *trail.hops);
    size_t size = offsetof(struct mors_trail, hops) + trail.n_hops * sizeof *trail.hops;
    cw_receiver_report(self, arrival,
                       (struct cw_signal){ MORS_TRAIL, &trail, size, config->t_report });
    self->counters[MORS_TELEMETRY_BYTES] += trail.n_hops * config->record_bytes;
    self->counters[MORS_SIGNAL_BYTES] += (int64_t)size;
}

static size_t mors_state_size(const void *config)
{
    (void)config;
    return sizeof(struct mors_sender);
}

static bool mors_wants_oracle(const void *config)
{
    return ((const struct mors_config *)config)->oracle;
}

const struct cw_scheme lb_mors = {
    .abi = CW_SCHEME_ABI,
    .name = "mors",
    .role = CW_ROLE_LB,
    .traits = CW_NEEDS_TELEMETRY | CW_MOVES_FLOWS | CW_RESTORES_ORDER,
    .summary = "a planner forecasts periodic traffic and gives each burst a source port",
    .description =
        "In-band telemetry shows a planner the load and delay of the links. It finds the periods of "
        "links and flows, and gives each burst the path that will deliver it soonest, by setting "
        "the UDP source port. That outline is from the abstract of MORS, the only part that we "
        "had. Our own: every formula, parameter and default, the probes, the booking of planned "
        "bursts, and the rule that a port changes only with nothing in flight.",
    .params = mors_params,
    .config_size = sizeof(struct mors_config),
    .configure = mors_configure,
    .counters = mors_counters,
    .idle_reason = "no managed flow sent a burst of mors.min_bytes in time to be reported",
    .sender = {
        .state_size = mors_state_size,
        .on_message = mors_on_message,
        .on_send = mors_on_send,
        .on_ack = mors_on_ack,
        .on_timeout = mors_on_timeout,
        .on_timer = mors_on_timer,
        .on_probe = mors_on_probe,
        .on_order = mors_on_order,
        .on_close = mors_on_close,
    },
    .receiver.on_telemetry = mors_on_telemetry,
    .controller = {
        .state_size = mors_planner_size,
        .on_start = mors_planner_start,
        .on_report = mors_planner_take_report,
        .on_timer = mors_planner_fire_timer,
        .release = mors_planner_release,
        .wants_oracle = mors_wants_oracle,
    },
};
