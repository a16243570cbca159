/*
 * FlowBender (Kabbani et al., CoNEXT 2014).
 *
 * A flow that sees too many marks in a round trip draws a new source port, at once and blindly.
 * Where ECN is out of reach, as on Hopper's testbed, a long RTT stands in for a mark.
 */
#include "closwork/scheme.h"
#include "scheme/lb/chunks.h"
#include "scheme/lb/host.h"

enum {
    SIGNAL_ECN,
    SIGNAL_RTT
};

struct flowbender_config {
    int signal, ports;
    double threshold, th_cong;
    int64_t rounds;
    bool skip_old_path;
    cw_time base_rtt, rtt_noise;
    struct chunk_config chunk;
};

struct flowbender {
    struct round round;
    int64_t n_congested;
    cw_time th_cong;
    struct chunk chunk;
};

enum {
    CONGESTED_ROUNDS,
    MOVES,
    TIMEOUT_MOVES
};

static void move(const struct cw_self *self, struct cw_qp *qp, int counter)
{
    const struct flowbender_config *config = self->config;
    struct flowbender *flow = self->state;
    move_at_random(qp);
    flow->n_congested = 0;
    if (config->skip_old_path)
        round_close(&flow->round, 0);
    self->counters[counter]++;
}

static void judge(const struct cw_self *self, struct cw_qp *qp, double marked_share)
{
    const struct flowbender_config *config = self->config;
    struct flowbender *flow = self->state;
    if (marked_share <= config->threshold) {
        flow->n_congested = 0;
        return;
    }
    self->counters[CONGESTED_ROUNDS]++;
    if (++flow->n_congested >= config->rounds)
        move(self, qp, MOVES);
}

static bool is_slow(const struct cw_self *self, struct cw_qp *qp, cw_time rtt)
{
    const struct flowbender_config *config = self->config;
    const struct flowbender *flow = self->state;
    return measured_rtt(qp, rtt, config->rtt_noise) > flow->th_cong;
}

/* A chunk is a round. By RTT it is one sample, the same that Hopper takes. */
static void on_ack_in_chunks(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct flowbender_config *config = self->config;
    struct flowbender *flow = self->state;
    round_count_marks(&flow->round, ack);
    if (!chunk_on_ack(&flow->chunk, &config->chunk, self->now, qp, ack))
        return;
    double share = round_close(&flow->round, self->now);
    if (config->signal == SIGNAL_RTT)
        share = is_slow(self, qp, chunk_rtt(&flow->chunk, &config->chunk, self->now, qp));
    judge(self, qp, share);
}

static void flowbender_on_ack(const struct cw_self *self, struct cw_qp *qp,
                              const struct cw_ack *ack)
{
    const struct flowbender_config *config = self->config;
    struct flowbender *flow = self->state;
    if (config->chunk.bytes) {
        on_ack_in_chunks(self, qp, ack);
        return;
    }
    if (config->skip_old_path && ack->port != qp->port)
        return;
    if (config->signal == SIGNAL_ECN) {
        round_count_marks(&flow->round, ack);
    } else {
        uint32_t n_packets = round_count(&flow->round, ack);
        flow->round.n_marked += is_slow(self, qp, ack->rtt) ? n_packets : 0;
    }
    if (round_is_over(&flow->round, ack, self->now))
        judge(self, qp, round_close(&flow->round, self->now));
}

static void flowbender_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct flowbender_config *config = self->config;
    struct flowbender *flow = self->state;
    flow->th_cong =
        scale_time(config->th_cong, chosen_base_rtt(config->base_rtt, &config->chunk, qp));
}

static void flowbender_on_send(const struct cw_self *self, struct cw_qp *qp,
                               struct cw_packet *packet)
{
    const struct flowbender_config *config = self->config;
    struct flowbender *flow = self->state;
    if (config->chunk.bytes)
        chunk_on_send(&flow->chunk, &config->chunk, self, qp, packet);
}

static void flowbender_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    move(self, qp, TIMEOUT_MOVES);
    chunk_on_timeout(qp);
}

static void flowbender_on_timer(const struct cw_self *self, struct cw_qp *qp)
{
    const struct flowbender *flow = self->state;
    chunk_on_timer(&flow->chunk, qp);
}

static size_t flowbender_state_size(const void *config)
{
    (void)config;
    return sizeof(struct flowbender);
}

static bool flowbender_wants_profile(const void *config)
{
    return ((const struct flowbender_config *)config)->ports == PORTS_PROFILED;
}

static bool flowbender_configure(void *untyped, const struct cw_network *network,
                                 struct cw_error *err)
{
    struct flowbender_config *config = untyped;
    if (config->signal == SIGNAL_ECN && !network->ecn)
        return cw_fail(err, "flowbender needs switches that mark packets; set ecn=on or "
                            "flowbender.signal=rtt");
    if (config->threshold == CW_AUTO)
        config->threshold = config->signal == SIGNAL_ECN ? 0.05 : 0.5;
    chunks_configure(&config->chunk, CHUNK_PROBE_BYTES, network);
    return true;
}

#define FIELD(member) .offset = offsetof(struct flowbender_config, member)

/* clang-format off */
static const struct cw_param flowbender_params[] = {
    { "signal", CW_PARAM_CHOICE, FIELD(signal), .preset = "ecn", .choices = "ecn|rtt",
      .help = "what counts as a mark: ECN, or an RTT above th_cong" },
    { "threshold", CW_PARAM_REAL, FIELD(threshold), .preset = "auto", .min = "0", .max = "1",
      .help = "a round trip is congested above this marked share; auto: 0.05, or 0.5 by RTT" },
    { "rounds", CW_PARAM_COUNT, FIELD(rounds), .preset = "1", .min = "1",
      .help = "congested round trips in a row after which a flow moves" },
    { "th_cong", CW_PARAM_REAL, FIELD(th_cong), .preset = "2.5", .min = "1", .max = "1000",
      .help = "with signal=rtt, the RTT that counts as a mark, in base RTTs" },
    { "skip_old_path", CW_PARAM_BOOL, FIELD(skip_old_path), .preset = "off",
      .help = "after a move, ignore the ACKs of packets that took the old path" },
    HOST_PARAMS(FIELD),
    { 0 },
};
/* clang-format on */

static const struct cw_counter flowbender_counters[] = {
    [CONGESTED_ROUNDS] = { "congested_rounds", CW_COUNTER_SUM, "round trips with too many marks" },
    [MOVES] = { "moves", CW_COUNTER_SUM, "moves away from congestion" },
    [TIMEOUT_MOVES] = { "timeout_moves", CW_COUNTER_SUM, "moves after a timeout" },
    { 0 },
};

const struct cw_scheme lb_flowbender = {
    .abi = CW_SCHEME_ABI,
    .name = "flowbender",
    .role = CW_ROLE_LB,
    .traits = CW_MOVES_FLOWS,
    .summary = "a random new path after a congested round trip",
    .description =
        "Each round trip the sender finds the share of its packets that were marked. If it is too "
        "high, or at a timeout, it draws a new UDP source port at once. From Kabbani et al., CoNEXT "
        "2014; Hopper's testbed used RTTs in place of marks. Our own: the thresholds of that "
        "variant, skip_old_path, and chunks and profiled ports, which work as Hopper's do.",
    .params = flowbender_params,
    .config_size = sizeof(struct flowbender_config),
    .configure = flowbender_configure,
    .counters = flowbender_counters,
    .idle_reason = "in no round trip did the share of marked packets pass flowbender.threshold",
    .sender = {
        .state_size = flowbender_state_size,
        .on_start = flowbender_on_start,
        .on_send = flowbender_on_send,
        .on_ack = flowbender_on_ack,
        .on_timeout = flowbender_on_timeout,
        .on_timer = flowbender_on_timer,
        .wants_profile = flowbender_wants_profile,
    },
};
