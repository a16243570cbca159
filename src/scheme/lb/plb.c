/*
 * PLB (Qureshi et al., SIGCOMM 2022), by the rules of Linux TCP.
 *
 * A flow counts the round trips in a row that were congested. It moves after a few if it has
 * nothing in flight, which cannot reorder, and after many in any case.
 */
#include "closwork/scheme.h"
#include "scheme/lb/host.h"

struct plb_config {
    double threshold;
    int64_t rounds, idle_rounds;
    cw_time suspend;
};

struct plb {
    struct round round;
    int64_t n_congested;
    cw_time suspended_until;
};

enum {
    CONGESTED_ROUNDS,
    IDLE_MOVES,
    FORCED_MOVES,
    TIMEOUT_MOVES
};

static void move(const struct cw_self *self, struct cw_qp *qp, int counter)
{
    struct plb *flow = self->state;
    move_at_random(qp);
    flow->n_congested = 0;
    self->counters[counter]++;
}

static void plb_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)packet;
    const struct plb_config *config = self->config;
    const struct plb *flow = self->state;
    if (flow->n_congested == 0 || self->now < flow->suspended_until)
        return;
    if (flow->n_congested >= config->idle_rounds && qp->acked == qp->sent)
        move(self, qp, IDLE_MOVES);
    else if (flow->n_congested >= config->rounds)
        move(self, qp, FORCED_MOVES);
}

static void plb_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)qp;
    const struct plb_config *config = self->config;
    struct plb *flow = self->state;
    round_count_marks(&flow->round, ack);
    if (!round_is_over(&flow->round, ack, self->now))
        return;
    bool congested = round_close(&flow->round, self->now) >= config->threshold;
    flow->n_congested = congested ? cw_min(flow->n_congested + 1, config->rounds) : 0;
    self->counters[CONGESTED_ROUNDS] += congested;
}

/* The old path may be dead, so congestion must not bring the flow back to it soon. */
static void plb_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    const struct plb_config *config = self->config;
    struct plb *flow = self->state;
    move(self, qp, TIMEOUT_MOVES);
    flow->suspended_until =
        self->now + scale_time(1 + cw_random_unit(&qp->random), config->suspend);
}

static size_t plb_state_size(const void *config)
{
    (void)config;
    return sizeof(struct plb);
}

#define FIELD(member) .offset = offsetof(struct plb_config, member)

/* clang-format off */
static const struct cw_param plb_params[] = {
    { "threshold", CW_PARAM_REAL, FIELD(threshold), .preset = "0.5", .min = "0", .max = "1",
      .help = "a round trip is congested if at least this share of its packets is marked" },
    { "rounds", CW_PARAM_COUNT, FIELD(rounds), .preset = "12", .min = "1",
      .help = "congested round trips in a row after which a flow moves" },
    { "idle_rounds", CW_PARAM_COUNT, FIELD(idle_rounds), .preset = "3", .min = "1",
      .help = "those after which it moves if it has nothing in flight" },
    { "suspend", CW_PARAM_TIME, FIELD(suspend), .preset = "60s", .max = "100000s",
      .help = "after a timeout, congestion moves no flow for one to two times this" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter plb_counters[] = {
    [CONGESTED_ROUNDS] = { "congested_rounds", CW_COUNTER_SUM, "round trips with enough marks" },
    [IDLE_MOVES] = { "idle_moves", CW_COUNTER_SUM, "moves with nothing in flight" },
    [FORCED_MOVES] = { "forced_moves", CW_COUNTER_SUM, "moves with packets in flight" },
    [TIMEOUT_MOVES] = { "timeout_moves", CW_COUNTER_SUM, "moves after a timeout" },
    { 0 },
};

const struct cw_scheme lb_plb = {
    .abi = CW_SCHEME_ABI,
    .name = "plb",
    .role = CW_ROLE_LB,
    .traits = CW_NEEDS_ECN | CW_MOVES_FLOWS,
    .summary = "a random new path after lasting ECN marks, when idle if possible",
    .description =
        "The sender counts round trips in a row in which enough packets were marked. It draws a new "
        "path after a few if nothing is in flight, after many in any case, and at a timeout. From "
        "Qureshi et al., SIGCOMM 2022, by the rules of Linux TCP. Our own: the UDP source port "
        "stands in for the IPv6 flow label, and the count lasts across a connection's messages.",
    .params = plb_params,
    .config_size = sizeof(struct plb_config),
    .counters = plb_counters,
    .idle_reason = "in no round trip did the share of marked packets reach plb.threshold",
    .sender = {
        .state_size = plb_state_size,
        .on_send = plb_on_send,
        .on_ack = plb_on_ack,
        .on_timeout = plb_on_timeout,
    },
};
