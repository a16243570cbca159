/*
 * FCC (Che et al., APNet 2024), reconstructed from its abstract. That says only that it uses ECN
 * and the RTT, reacts to the RTT's gradient, and raises the rate along a sigmoid. All the rules and
 * values here are ours.
 *
 * While a queue exists, its input is 1 + gradient times its capacity, so dividing the rate by that
 * removes the overload in one step. Increases are small just after a cut, and large once congestion
 * has stayed away. They do not depend on the rate, which evens out the flows.
 */
#include <math.h>

#include "scheme/cc/rate.h"
#include "scheme/cc/round.h"

struct fcc_config {
    cw_time q_low;
    double g_th, gain, beta, min_factor, midpoint, slope, window;
    int64_t s_min, s_max, min_rate;

    cw_time added_rtt;
};

struct fcc {
    struct round round;
    cw_time sent_at, rtt; /* of the packet that ended the last round */
    double gradient;
    int64_t calm_rounds; /* since the last cut */
    bool marked;
    bool skip; /* this round's packets left before the last cut */
};

enum {
    CUTS,
    UNMARKED_CUTS,
    HOLDS
};

static void go_at(const struct fcc_config *config, struct cw_qp *qp, double rate)
{
    set_rate(qp, rate, config->min_rate);
    double base_rtt = (double)(qp->base_rtt + config->added_rtt);
    if (config->window > 0)
        qp->window = (int64_t)(config->window * (double)qp->rate * base_rtt / (8 * CW_SECOND));
}

static void cut(const struct cw_self *self, struct cw_qp *qp, double queued_share)
{
    const struct fcc_config *config = self->config;
    struct fcc *flow = self->state;
    double factor = (1 - config->beta * queued_share) / (1 + fmax(flow->gradient, 0));
    go_at(config, qp, (double)qp->rate * fmax(factor, config->min_factor));
    flow->calm_rounds = 0;
    flow->skip = true;
    self->counters[CUTS]++;
    self->counters[UNMARKED_CUTS] += !flow->marked;
}

static double step_after(const struct fcc_config *config, int64_t calm_rounds)
{
    double sigmoid = 1 / (1 + exp(-config->slope * ((double)calm_rounds - config->midpoint)));
    return (double)config->s_min + (double)(config->s_max - config->s_min) * sigmoid;
}

static void adjust(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct fcc_config *config = self->config;
    struct fcc *flow = self->state;
    cw_time queued = cw_max(ack->rtt - qp->base_rtt - config->added_rtt, 0);
    double gradient = (double)(ack->rtt - flow->rtt) / (double)(ack->sent_at - flow->sent_at);
    flow->gradient += config->gain * (gradient - flow->gradient);
    if (flow->skip) {
        flow->skip = false;
    } else if (flow->marked && flow->gradient < -config->g_th) {
        self->counters[HOLDS]++;
    } else if (flow->marked || (queued > config->q_low && flow->gradient > config->g_th)) {
        cut(self, qp, (double)queued / (double)ack->rtt);
    } else {
        flow->calm_rounds += queued <= config->q_low;
        if (qp->rate < qp->line_rate)
            go_at(config, qp, (double)qp->rate + step_after(config, flow->calm_rounds));
    }
    flow->marked = false;
}

static void fcc_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    struct fcc *flow = self->state;
    flow->marked |= (ack->flags & (CW_FLAG_MARKED | CW_FLAG_TRIMMED)) != 0;
    if (!round_ends(&flow->round, ack))
        return;
    if (round_has_begun(&flow->round))
        adjust(self, qp, ack);
    flow->sent_at = ack->sent_at;
    flow->rtt = ack->rtt;
    round_begin(&flow->round, qp);
}

static void fcc_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    struct fcc *flow = self->state;
    go_at(self->config, qp, (double)qp->rate / 2);
    flow->calm_rounds = 0;
}

static void fcc_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    go_at(self->config, qp, (double)qp->line_rate);
}

static size_t fcc_state_size(const void *config)
{
    (void)config;
    return sizeof(struct fcc);
}

static bool fcc_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct fcc_config *config = untyped;
    derive_time(&config->q_low, network, 1.0 / 8);
    derive_rate(&config->s_min, network, 1.0 / 2000);
    derive_rate(&config->s_max, network, 1.0 / 20);
    derive_rate(&config->min_rate, network, 1.0 / 1000);
    config->added_rtt = network->added_rtt;
    return config->s_min <= config->s_max ||
           cw_fail(err, "fcc.s_min (%g Mb/s) is above fcc.s_max (%g Mb/s); lower it",
                   (double)config->s_min / 1e6, (double)config->s_max / 1e6);
}

#define FIELD(member) .offset = offsetof(struct fcc_config, member)

/* clang-format off */
static const struct cw_param fcc_params[] = {
    { "q_low", CW_PARAM_TIME, FIELD(q_low), .preset = "auto",
      .help = "queueing delay up to which a round is calm; auto: an eighth of a round trip" },
    { "g_th", CW_PARAM_REAL, FIELD(g_th), .preset = "0.05", .min = "0", .max = "1000",
      .help = "gradient of the RTT from which a queue counts as growing or draining" },
    { "gain", CW_PARAM_REAL, FIELD(gain), .preset = "1", .min = "0", .max = "1",
      .help = "weight of the latest gradient; less smooths it, and 0 ignores it" },
    { "beta", CW_PARAM_REAL, FIELD(beta), .preset = "0.5", .min = "0", .max = "1",
      .help = "a cut also takes this times the share of the RTT that was queueing" },
    { "min_factor", CW_PARAM_REAL, FIELD(min_factor), .preset = "1/8", .min = "0", .max = "1",
      .help = "the least that a cut leaves of the rate" },
    { "s_min", CW_PARAM_RATE, FIELD(s_min), .preset = "auto", .max = "100000G",
      .help = "the sigmoid's lowest step per round; auto: 1/2000 of the line rate" },
    { "s_max", CW_PARAM_RATE, FIELD(s_max), .preset = "auto", .max = "100000G",
      .help = "its highest; auto: 1/20 of the line rate" },
    { "midpoint", CW_PARAM_REAL, FIELD(midpoint), .preset = "6", .min = "0", .max = "1000000",
      .help = "calm rounds after which the step is halfway" },
    { "slope", CW_PARAM_REAL, FIELD(slope), .preset = "1", .min = "0", .max = "100",
      .help = "of the sigmoid, per round" },
    { "window", CW_PARAM_REAL, FIELD(window), .preset = "1.5", .min = "0", .max = "1000",
      .help = "cap on the payload in flight, in rate x base RTT; 0: none" },
    { "min_rate", CW_PARAM_RATE, FIELD(min_rate), .preset = "auto", .min = "1bps",
      .max = "100000G", .help = "no cut goes below this; auto: 1/1000 of the line rate" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter fcc_counters[] = {
    [CUTS] = { "cuts", CW_COUNTER_SUM, "rounds that cut a flow's rate" },
    [UNMARKED_CUTS] = { "unmarked_cuts", CW_COUNTER_SUM, "of those, for the gradient alone" },
    [HOLDS] = { "holds", CW_COUNTER_SUM, "marked rounds left alone, since the queue was draining" },
    { 0 },
};

const struct cw_scheme cc_fcc = {
    .abi = CW_SCHEME_ABI,
    .name = "fcc",
    .role = CW_ROLE_CC,
    .traits = CW_NEEDS_ECN | CW_SETS_WINDOW,
    .summary = "cut by the gradient of the RTT, climb along a sigmoid (our reconstruction)",
    .description =
        "Once a round trip, a mark or a growing queue divides the rate by 1 plus the RTT's "
        "gradient; otherwise the rate rises by a step that grows along a sigmoid while the path "
        "stays calm. This is our reconstruction from the abstract of Che et al., APNet 2024, "
        "which names only ECN, the RTT's gradient and the sigmoid. Every rule and value is our "
        "own, so results show what these ideas can do, not what the authors' FCC does. Unless "
        "ecn.* is set, marking rises from none at a quarter of a BDP to all at one BDP.",
    .params = fcc_params,
    .config_size = sizeof(struct fcc_config),
    .configure = fcc_configure,
    .counters = fcc_counters,
    .idle_reason = "no flow saw a mark or a growing queue for a whole round trip",
    .sender = {
        .state_size = fcc_state_size,
        .on_start = fcc_on_start,
        .on_ack = fcc_on_ack,
        .on_timeout = fcc_on_timeout,
    },
    .marking = { .kmin = 0.25, .kmax = 1, .pmax = 1 },
};
