/*
 * Bolt (Arslan et al., NSDI 2023), by the rules of its authors' ns-3 code.
 *
 * Sub-RTT control: a switch with a queue tells the sender at once, which takes a packet off its
 * window for each of its own that it reckons to be queued.
 * Proactive ramp-up: a flow's last window leaves tokens at each port, for others to grow by.
 * Supply matching: so does capacity that a port left unused.
 *
 * A packet asks for a token with INC, and keeps the flag only if every hop has one. The paper's AI
 * flag needs no bit here, since the sender can tell when a round has passed.
 */
#include "closwork/switch.h"
#include "scheme/cc/cwnd.h"
#include "scheme/cc/round.h"

#define FLAG_LAST CW_FLAG_CC_A /* the paper's LAST without its FIRST */
#define FLAG_DEC CW_FLAG_CC_B
#define FLAG_INC CW_FLAG_CC_ECHOED

#define MBPS 1000000

struct bolt_config {
    int64_t threshold, pru_max, sm_max;
    struct cwnd_limits limits;
};

struct bolt_port {
    cw_time supplied_until;
    double supply; /* bytes; negative while more has come than the port could send */
    int64_t tokens;
};

struct bolt {
    struct round round;
    double cwnd;
    cw_time rtt, cut_at;
    bool was_cut;
};

enum {
    CUTS,
    NOTICES,
    PRU_GRANTS,
    SM_GRANTS
};

/* ---- In a switch ---- */

static void match_supply(struct bolt_port *port, const struct bolt_config *config, int64_t rate,
                         int64_t demand, cw_time now)
{
    port->supply +=
        (double)rate * (double)(now - port->supplied_until) / (8 * CW_SECOND) - (double)demand;
    if (port->supply > (double)config->sm_max)
        port->supply = (double)config->sm_max;
    port->supplied_until = now;
}

static bool take_token(const struct cw_self *self, struct bolt_port *port)
{
    const struct bolt_config *config = self->config;
    if (port->tokens > 0) {
        port->tokens--;
        self->counters[PRU_GRANTS]++;
        return true;
    }
    if (port->supply < (double)config->limits.packet_bytes)
        return false;
    port->supply -= (double)config->limits.packet_bytes;
    self->counters[SM_GRANTS]++;
    return true;
}

static void bolt_on_enqueue(const struct cw_self *self, struct cw_switch *sw,
                            struct cw_packet *packet, uint32_t index)
{
    const struct bolt_config *config = self->config;
    struct bolt_port *port = (struct bolt_port *)self->state + index;
    int64_t rate = sw->ports[index].rate;
    match_supply(port, config, rate, packet->bytes, self->now);
    if (packet->kind != CW_PACKET_DATA)
        return;

    int64_t queued = cw_switch_queued(sw, index);
    if (queued >= config->threshold) {
        if (!(packet->flags & FLAG_DEC)) {
            self->counters[NOTICES]++;
            cw_switch_notify(sw, packet, (uint32_t)cw_min(queued, UINT32_MAX),
                             (uint32_t)cw_max(rate / MBPS, 1));
        }
        packet->flags = (uint8_t)((packet->flags | FLAG_DEC) & ~FLAG_INC);
    } else if (packet->flags & FLAG_LAST) {
        port->tokens = cw_min(port->tokens + 1, config->pru_max);
    } else if (packet->flags & FLAG_INC && !take_token(self, port)) {
        packet->flags &= (uint8_t)~FLAG_INC;
    }
}

static size_t bolt_switch_size(const void *config, const struct cw_switch *sw)
{
    (void)config;
    return sw->n_ports * sizeof(struct bolt_port);
}

/* ---- In a sender ---- */

static void set_cwnd(const struct cw_self *self, struct cw_qp *qp, double cwnd)
{
    const struct bolt_config *config = self->config;
    struct bolt *flow = self->state;
    flow->cwnd = cwnd_apply(qp, &config->limits, cwnd, flow->rtt);
}

static void bolt_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct bolt_config *config = self->config;
    struct bolt *flow = self->state;
    flow->rtt = qp->base_rtt;
    set_cwnd(self, qp, config->limits.max);
}

/* In its first round a flow holds no share yet that it could hand on. */
static void bolt_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    const struct bolt *flow = self->state;
    if (round_has_begun(&flow->round))
        packet->flags |= (double)(qp->posted - qp->next) <= flow->cwnd ? FLAG_LAST : FLAG_INC;
}

static void bolt_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    struct bolt *flow = self->state;
    bool ends_round = round_ends(&flow->round, ack);
    if (ends_round)
        round_begin(&flow->round, qp);
    if (!(ack->flags & CW_FLAG_TRIMMED))
        flow->rtt = ack->rtt;
    set_cwnd(self, qp, flow->cwnd + ends_round + ((ack->flags & FLAG_INC) != 0));
}

/* The packets in the queue that are this flow's, going by its share of the link's rate. */
static double own_packets(const struct cw_self *self, const struct cw_qp *qp,
                          const struct cw_notice *notice)
{
    const struct bolt_config *config = self->config;
    const struct bolt *flow = self->state;
    double bytes = (double)config->limits.packet_bytes;
    double rate = round_has_begun(&flow->round)
                      ? flow->cwnd * bytes * 8 * CW_SECOND / (double)flow->rtt
                      : (double)qp->line_rate;
    return notice->values[0] / bytes * rate / ((double)notice->values[1] * MBPS);
}

static void bolt_on_notice(const struct cw_self *self, struct cw_qp *qp,
                           const struct cw_notice *notice)
{
    struct bolt *flow = self->state;
    if (flow->cwnd <= 1) {
        set_cwnd(self, qp, flow->cwnd / 2);
        self->counters[CUTS]++;
        return;
    }
    double spacing = (double)(self->now - notice->sent_at) / own_packets(self, qp, notice);
    if (flow->was_cut && (double)(self->now - flow->cut_at) < spacing)
        return;
    flow->cut_at = self->now;
    flow->was_cut = true;
    set_cwnd(self, qp, flow->cwnd - 1);
    self->counters[CUTS]++;
}

static void bolt_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    const struct bolt *flow = self->state;
    set_cwnd(self, qp, flow->cwnd / 2);
    self->counters[CUTS]++;
}

static size_t bolt_state_size(const void *config)
{
    (void)config;
    return sizeof(struct bolt);
}

static bool bolt_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct bolt_config *config = untyped;
    int64_t packet_bytes = network->payload + network->header;
    if (config->threshold == CW_AUTO)
        config->threshold = 2 * packet_bytes;
    if (config->sm_max == CW_AUTO)
        config->sm_max = packet_bytes;
    if (config->limits.max == CW_AUTO)
        config->limits.max = bdp_in_packets(network);
    return cwnd_configure(&config->limits, "bolt", network, err);
}

#define FIELD(member) .offset = offsetof(struct bolt_config, member)

/* clang-format off */
static const struct cw_param bolt_params[] = {
    { "threshold", CW_PARAM_BYTES, FIELD(threshold), .preset = "auto", .min = "1B", .max = "1GB",
      .help = "the queue from which a switch notifies senders; auto: two full packets" },
    { "pru_max", CW_PARAM_COUNT, FIELD(pru_max), .preset = "256", .max = "1000000000",
      .help = "tokens from finishing flows that a port keeps; 0 turns proactive ramp-up off" },
    { "sm_max", CW_PARAM_BYTES, FIELD(sm_max), .preset = "auto", .max = "1GB",
      .help = "unused capacity that a port keeps; auto: one packet; 0 turns supply matching off" },
    { "min_cwnd", CW_PARAM_REAL, FIELD(limits.min), .preset = "0.01", .min = "0.0001",
      .max = "1e12", .help = "the least window; below 1 it sends a packet every RTT / window" },
    { "max_cwnd", CW_PARAM_REAL, FIELD(limits.max), .preset = "auto", .min = "0.0001",
      .max = "1e12", .help = "the first and greatest window, in packets; auto: one BDP" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter bolt_counters[] = {
    [CUTS] = { "cuts", CW_COUNTER_SUM, "times that a flow's window was cut" },
    [NOTICES] = { "notices", CW_COUNTER_SUM, "packets that switches sent to senders" },
    [PRU_GRANTS] = { "pru_grants", CW_COUNTER_SUM,
                     "tokens of finishing flows that ports gave out" },
    [SM_GRANTS] = { "sm_grants", CW_COUNTER_SUM, "tokens for unused capacity that they gave out" },
    { 0 },
};

const struct cw_scheme cc_bolt = {
    .abi = CW_SCHEME_ABI,
    .name = "bolt",
    .role = CW_ROLE_CC,
    .traits = CW_SETS_WINDOW | CW_REPACES | CW_READS_QUEUES,
    .summary = "switches cut and grow windows a packet at a time, within a round trip",
    .description =
        "A switch with a queue notifies the sender directly, which narrows its window by its share "
        "of that queue. Ports hand out the room that finishing flows will leave, and capacity that "
        "went unused, as tokens that widen a window by a packet. From Arslan et al., NSDI 2023, by "
        "the rules of their ns-3 code; the default of sm_max is as we recall the paper. Halving "
        "the window at a timeout is our own.",
    .params = bolt_params,
    .config_size = sizeof(struct bolt_config),
    .configure = bolt_configure,
    .counters = bolt_counters,
    .idle_reason = "no flow was told of a queue",
    .sender = {
        .state_size = bolt_state_size,
        .on_start = bolt_on_start,
        .on_send = bolt_on_send,
        .on_ack = bolt_on_ack,
        .on_timeout = bolt_on_timeout,
        .on_notice = bolt_on_notice,
    },
    .in_switch = { .state_size = bolt_switch_size, .kinds = (1U << CW_PACKET_PAUSE) - 1, .on_enqueue = bolt_on_enqueue },
};
