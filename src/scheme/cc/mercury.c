/*
 * Mercury: hosts spray packets, and treat path choice, the window and reordering together. Only its
 * abstracts were available, so every formula and constant is our reconstruction.
 *
 * This file is the window, which changes once a round. It falls when most paths are slow or the
 * receiver's buffer fills; a few slow paths are left to mercury/paths.c. The receiver is `reorder`.
 */
#include "scheme/cc/mercury/state.h"

#define INCAST_TARGETS 4
#define UNMARKED_TARGETS 2
#define LEAST_FILL_CUT 0.1

struct mercury_sender {
    struct sprayer_window window;
    cw_time round_began; /* CW_NEVER until the first ACK */
    cw_time busy_since;  /* `round_began`, plus the time with nothing to send */
    cw_time last_ack_at;
    cw_time queueing;
    uint32_t n_acks, n_marked, highest_fill;
    bool has_drop;
    bool predates_cut; /* the packets of this round do */
};

enum mercury_rule mercury_judge(const struct mercury_config *config,
                                const struct mercury_round *round, double *window)
{
    double target = config->target, delay = round->delay;
    bool is_marked = round->marked >= config->marked_share;
    if (delay > INCAST_TARGETS * target && is_marked) {
        *window = sprayer_clamp(round->delivered * (1 + target), 0, *window / 2);
        return MERCURY_INCAST;
    }
    if (delay > target && (is_marked || delay > UNMARKED_TARGETS * target)) {
        *window *= sprayer_clamp(1 - config->gamma * (delay - target) / (1 + delay), 0.5, 1);
        return MERCURY_CONGESTED;
    }
    if (round->fill > config->fill_limit || round->has_drop) {
        *window *= 1 - sprayer_clamp(round->fill - config->fill_limit, LEAST_FILL_CUT, 1);
        return MERCURY_FILLING;
    }
    if (delay > target) {
        *window += config->ai;
        return MERCURY_SLOW_PATHS;
    }
    *window +=
        config->ai + config->kappa * *window * (1 - round->marked) * (target - delay) / (1 + delay);
    return MERCURY_SPARE_ROOM;
}

static void begin_round(struct mercury_sender *sender, bool predates_cut, cw_time now)
{
    *sender = (struct mercury_sender){ .window = sender->window,
                                       .round_began = now,
                                       .busy_since = now,
                                       .predates_cut = predates_cut };
}

static void end_round(const struct cw_self *self, const struct cw_qp *qp)
{
    struct mercury_sender *sender = self->state;
    if (sender->predates_cut) {
        begin_round(sender, false, self->now);
        return;
    }
    double n_acks = sender->n_acks, base_rtt = (double)qp->base_rtt;
    struct mercury_round round = {
        .marked = sender->n_marked / n_acks,
        .delay = (double)sender->queueing / n_acks / base_rtt,
        .fill = (double)sender->highest_fill / REORDER_FULL,
        .delivered = n_acks * base_rtt / (double)cw_max(self->now - sender->busy_since, 1),
        .has_drop = sender->has_drop,
    };
    enum mercury_rule rule = mercury_judge(self->config, &round, &sender->window.packets);
    self->counters[rule]++;
    begin_round(sender, rule <= MERCURY_CONGESTED, self->now);
}

static void mercury_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mercury_config *config = self->config;
    struct mercury_sender *sender = self->state;
    sender->window = sprayer_first_window(&config->sprayer, qp);
    sender->round_began = CW_NEVER;
    sprayer_apply(&config->sprayer, &sender->window, qp, qp->base_rtt);
}

static void mercury_on_message(const struct cw_self *self, struct cw_qp *qp, int64_t bytes)
{
    (void)bytes;
    struct mercury_sender *sender = self->state;
    if (qp->acked < qp->sent)
        return;
    sender->busy_since += self->now - sender->last_ack_at;
    sender->last_ack_at = self->now;
}

static void mercury_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct mercury_config *config = self->config;
    struct mercury_sender *sender = self->state;
    if (ack->flags & CW_FLAG_NACK) {
        sender->has_drop |= reorder_is_drop_notice(ack);
        return;
    }
    if (sender->round_began == CW_NEVER)
        begin_round(sender, false, self->now);
    sender->n_acks++;
    sender->n_marked += (ack->flags & CW_FLAG_MARKED) != 0;
    sender->queueing += sprayer_queueing(qp, ack);
    /* A packet in order takes no room. Slowing those would only keep the buffer full for longer. */
    if (ack->flags & CW_FLAG_SELECTIVE)
        sender->highest_fill = (uint32_t)cw_max(sender->highest_fill, ack->tag[REORDER_TAG_FILL]);
    if (ack->sent_at >= sender->round_began)
        end_round(self, qp);
    sender->last_ack_at = self->now;
    sprayer_apply(&config->sprayer, &sender->window, qp, ack->rtt);
}

static void mercury_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mercury_config *config = self->config;
    struct mercury_sender *sender = self->state;
    sender->window.packets /= 2;
    sprayer_apply(&config->sprayer, &sender->window, qp, qp->base_rtt);
}

static size_t mercury_sender_size(const void *config)
{
    (void)config;
    return sizeof(struct mercury_sender);
}

static bool mercury_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    (void)err;
    struct mercury_config *config = untyped;
    config->sprayer.network = *network;
    config->ring_size = scoreboard_default_range(network);
    return true;
}

#define FIELD(member) .offset = offsetof(struct mercury_config, member)

/* clang-format off */
static const struct cw_param mercury_params[] = {
    { "paths", CW_PARAM_COUNT, FIELD(n_paths), .preset = "64", .min = "1", .max = "256",
      .help = "source ports of a connection" },
    { "target", CW_PARAM_REAL, FIELD(target), .preset = "0.5", .min = "0.01", .max = "100",
      .help = "queueing delay to aim for, in base round trips" },
    { "ecn_weight", CW_PARAM_REAL, FIELD(ecn_weight), .preset = "1", .min = "0", .max = "100",
      .help = "cost to a path of a mark; at 0, path choice ignores marks" },
    { "delay_weight", CW_PARAM_REAL, FIELD(delay_weight), .preset = "1", .min = "0", .max = "100",
      .help = "cost of queueing for the target delay" },
    { "late_weight", CW_PARAM_REAL, FIELD(late_weight), .preset = "1", .min = "0", .max = "100",
      .help = "cost of being overtaken by late_ref packets" },
    { "late_ref", CW_PARAM_COUNT, FIELD(late_ref), .preset = "32", .min = "1", .max = "1048576",
      .help = "see late_weight" },
    { "gain", CW_PARAM_REAL, FIELD(gain), .preset = "0.5", .min = "0", .max = "1",
      .help = "weight of the newest ACK in its path's cost" },
    { "margin", CW_PARAM_REAL, FIELD(margin), .preset = "2", .min = "0", .max = "1000",
      .help = "a path is used again if its cost is at most this much above the mean" },
    { "half_life", CW_PARAM_REAL, FIELD(half_life), .preset = "16", .min = "0.01", .max = "1000",
      .help = "base round trips without an ACK in which a path's cost halves" },
    { "marked_share", CW_PARAM_REAL, FIELD(marked_share), .preset = "0.25", .min = "0", .max = "1",
      .help = "share of marked ACKs from which delay above the target cuts the window" },
    { "fill_limit", CW_PARAM_REAL, FIELD(fill_limit), .preset = "0.75", .min = "0", .max = "1",
      .help = "share of the receiver's buffer above which the window is cut" },
    { "gamma", CW_PARAM_REAL, FIELD(gamma), .preset = "0.8", .min = "0", .max = "1",
      .help = "gain of a cut" },
    { "kappa", CW_PARAM_REAL, FIELD(kappa), .preset = "0.5", .min = "0", .max = "10",
      .help = "gain of a rise" },
    { "ai", CW_PARAM_REAL, FIELD(ai), .preset = "0.25", .min = "0", .max = "1000",
      .help = "packets added in each round without a cut" },
    SPRAYER_MAX_WINDOW_PARAM(struct mercury_config),
    { 0 },
};
/* clang-format on */

static const struct cw_counter mercury_counters[] = {
    [MERCURY_INCAST] = { "incast_cuts", CW_COUNTER_SUM,
                         "rounds that cut the window to what was delivered" },
    [MERCURY_CONGESTED] = { "delay_cuts", CW_COUNTER_SUM, "that cut it for delay" },
    [MERCURY_FILLING] = { "buffer_cuts", CW_COUNTER_SUM, "that cut it for the receiver's buffer" },
    [MERCURY_SPARE_ROOM] = { "rises", CW_COUNTER_SUM, "with delay below the target" },
    [MERCURY_SLOW_PATHS] = { "holds", CW_COUNTER_SUM, "that left a few slow paths to path choice" },
    { 0 },
};

const struct cw_scheme cc_mercury = {
    .abi = CW_SCHEME_ABI,
    .name = "mercury",
    .role = CW_ROLE_CC,
    .traits = SPRAYER_TRAITS,
    .summary = "sprays by marks, delay and lateness, into a shared reorder buffer",
    .description =
        "Each ACK prices its source port, and cheap ports get the next packets. Once a round trip "
        "the window follows the marked share, the mean delay and the receiver's buffer. This is our "
        "reconstruction: only two abstracts were available, which name those signals and a buffer "
        "that drops by priority. Every formula and constant is our own.",
    .params = mercury_params,
    .config_size = sizeof(struct mercury_config),
    .configure = mercury_configure,
    .counters = mercury_counters,
    .sender = {
        .state_size = mercury_sender_size,
        .on_start = mercury_on_start,
        .on_message = mercury_on_message,
        .on_ack = mercury_on_ack,
        .on_timeout = mercury_on_timeout,
    },
    .marking = SPRAYER_MARKING,
    .own_lb = &mercury_path_choice,
    .own_recovery = &recovery_reorder,
};
