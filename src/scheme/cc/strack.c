/*
 * STrack (Le et al., arXiv:2407.15266). A mark moves packets to another path; only a mark together
 * with a high mean delay cuts the window. Packets are placed in any order, and a hole is lost once
 * more than a window of later ones has arrived.
 *
 * The rules and constants are recalled from the paper, and were not checked against it. The range
 * of the window and the timeout are our own.
 */
#include "scheme/cc/sprayer.h"
#include "scheme/recovery/placement.h"
#include "scheme/recovery/scoreboard.h"

/* The constants are given for this network, and scaled from it. */
#define REFERENCE_BDP 150000.0
#define REFERENCE_RTT (12.0 * CW_US)

#define HIGH_TARGETS 3
#define DELAY_GAIN (1.0 / 8)
#define STARVED_SHARE (1.0 / 8)
#define MIN_PATHS 8
#define MIN_OVERTAKERS 5

struct strack_config {
    struct sprayer_config sprayer;
    struct scoreboard_config board;
    int64_t n_paths;
    double target, alpha, beta, eta, gamma;
};

/* ---- Path choice ---- */

struct strack_paths {
    uint64_t marked[SPRAYER_MAX_PATHS / 64];
    uint32_t n_marked;
    uint32_t cursor;
    uint16_t first_port;
    uint16_t named_port; /* by an unmarked ACK, for the next packet; 0 if none is */
};

enum {
    REUSED,
    SKIPPED
};

static struct psn_set marked_set(struct strack_paths *state)
{
    return (struct psn_set){ state->marked, &state->n_marked, SPRAYER_MAX_PATHS };
}

static void paths_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct strack_config *config = self->config;
    struct strack_paths *state = self->state;
    qp->port = state->first_port = sprayer_first_port(qp, config->n_paths);
}

/* Forgetting the first mark that it skips ends the search, and brings paths back into use. */
static uint32_t next_unmarked(const struct cw_self *self, const struct cw_qp *qp)
{
    const struct strack_config *config = self->config;
    struct strack_paths *state = self->state;
    int64_t two_windows = 2 * qp->window / config->sprayer.network.payload;
    uint32_t n_paths = (uint32_t)cw_min(cw_max(two_windows, MIN_PATHS), config->n_paths);
    for (bool is_first = true;; is_first = false) {
        uint32_t path = state->cursor < n_paths ? state->cursor : 0;
        state->cursor = path + 1;
        if (!psn_set_has(marked_set(state), path))
            return path;
        if (is_first)
            psn_set_remove(marked_set(state), path);
        self->counters[SKIPPED]++;
    }
}

static void paths_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)packet;
    struct strack_paths *state = self->state;
    self->counters[REUSED] += state->named_port != 0;
    qp->port = state->named_port ? state->named_port
                                 : (uint16_t)(state->first_port + next_unmarked(self, qp));
    state->named_port = 0;
}

static void paths_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)qp;
    struct strack_paths *state = self->state;
    uint16_t path = (uint16_t)(ack->port - state->first_port);
    if (ack->flags & CW_FLAG_MARKED) {
        psn_set_add(marked_set(state), path);
    } else {
        psn_set_remove(marked_set(state), path);
        state->named_port = ack->port;
    }
}

static size_t paths_size(const void *config)
{
    (void)config;
    return sizeof(struct strack_paths);
}

static const struct cw_counter paths_counters[] = {
    [REUSED] = { "reused", CW_COUNTER_SUM, "packets sent on the path of an unmarked ACK" },
    [SKIPPED] = { "skipped", CW_COUNTER_SUM, "times that a marked path lost its turn" },
    { 0 },
};

static const struct cw_scheme path_choice = {
    .abi = CW_SCHEME_ABI,
    .name = "strack",
    .role = CW_ROLE_LB,
    .summary = "sprays in turn, skipping marked paths",
    .counters = paths_counters,
    .sender = {
        .state_size = paths_size,
        .on_start = paths_on_start,
        .on_send = paths_on_send,
        .on_ack = paths_on_ack,
    },
};

/* ---- Loss recovery ---- */

struct strack_repair {
    struct scoreboard board;
    uint64_t judged;       /* the holes below were given up, once each */
    uint32_t n_overtakers; /* sacked packets from `judged` on */
    uint64_t words[];
};

enum {
    OVERTAKEN
};

static void repair_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct strack_config *config = self->config;
    struct strack_repair *state = self->state;
    scoreboard_start(&state->board, &config->board, state->words, qp);
}

static void repair_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct strack_config *config = self->config;
    struct strack_repair *state = self->state;
    struct scoreboard *board = &state->board;
    state->n_overtakers += scoreboard_ack(board, qp, ack) && ack->psn >= state->judged;
    if (state->judged <= qp->acked) {
        state->judged = qp->acked;
        state->n_overtakers = board->n_sacked;
    }
    int64_t payload = config->sprayer.network.payload;
    for (; state->n_overtakers > MIN_OVERTAKERS && state->n_overtakers * payload > qp->window;
         state->judged++) {
        state->n_overtakers -= psn_set_has(scoreboard_sacked(board), state->judged);
        self->counters[OVERTAKEN] += scoreboard_lose(board, state->judged);
    }
    scoreboard_decide(board, qp);
}

static struct cw_verdict repair_on_data(const struct cw_self *self, uint64_t *expected,
                                        uint64_t psn)
{
    const struct strack_config *config = self->config;
    return placement_take(self->state, config->board.ring_size, expected, psn);
}

static size_t repair_sender_size(const void *untyped)
{
    const struct strack_config *config = untyped;
    return sizeof(struct strack_repair) + scoreboard_words_size(&config->board);
}

static size_t repair_receiver_size(const void *untyped)
{
    const struct strack_config *config = untyped;
    return placement_size(config->board.ring_size);
}

static const struct cw_counter repair_counters[] = {
    [OVERTAKEN] = { "overtaken", CW_COUNTER_SUM, "holes given up after a window of later packets" },
    { 0 },
};

static const struct cw_scheme repair = {
    .abi = CW_SCHEME_ABI,
    .name = "strack",
    .role = CW_ROLE_RECOVERY,
    .traits = CW_KEEPS_EARLY,
    .summary = "places packets in any order, and resends holes a window behind",
    .counters = repair_counters,
    .sender = {
        .state_size = repair_sender_size,
        .on_start = repair_on_start,
        .on_send = scoreboard_on_send,
        .on_ack = repair_on_ack,
        .on_timeout = scoreboard_on_timeout,
    },
    .receiver = { .state_size = repair_receiver_size, .on_data = repair_on_data },
};

/* ---- The window ---- */

struct strack_sender {
    struct sprayer_window window;
    double scale;      /* of the bandwidth-delay product */
    double mean_delay; /* in base round trips */
    double achieved;   /* packets acknowledged in the last full interval */
    uint32_t n_acks;   /* in this one */
    cw_time interval_end, next_cut, next_eta;
};

enum {
    DELAY_CUTS,
    INCAST_CUTS
};

static void strack_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct strack_config *config = self->config;
    const struct cw_network *network = &config->sprayer.network;
    struct strack_sender *sender = self->state;
    sender->window = sprayer_first_window(&config->sprayer, qp);
    sender->scale = sprayer_bdp(&config->sprayer, qp) *
                    (double)(network->payload + network->header) / REFERENCE_BDP;
    sender->achieved = sender->window.most;
    sender->next_eta = self->now + qp->base_rtt;
    sprayer_apply(&config->sprayer, &sender->window, qp, qp->base_rtt);
}

static void count_ack(const struct cw_self *self, const struct cw_qp *qp)
{
    const struct strack_config *config = self->config;
    struct strack_sender *sender = self->state;
    if (self->now >= sender->interval_end) {
        if (sender->n_acks)
            sender->achieved = sender->n_acks;
        sender->n_acks = 0;
        sender->interval_end = self->now + (cw_time)((1 + config->target) * (double)qp->base_rtt);
    }
    sender->n_acks++;
}

static void consider_cut(const struct cw_self *self, const struct cw_qp *qp, double delay)
{
    const struct strack_config *config = self->config;
    struct strack_sender *sender = self->state;
    double target = config->target, mean = sender->mean_delay;
    if (mean <= target || delay <= target || self->now < sender->next_cut)
        return;
    sender->next_cut = self->now + qp->base_rtt;
    if (delay > HIGH_TARGETS * target && sender->achieved < STARVED_SHARE * sender->window.most) {
        sender->window.packets = sender->achieved;
        self->counters[INCAST_CUTS]++;
    } else {
        sender->window.packets *= sprayer_clamp(1 - config->gamma * (mean - target) / mean, 0.5, 1);
        self->counters[DELAY_CUTS]++;
    }
}

static void strack_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct strack_config *config = self->config;
    struct strack_sender *sender = self->state;
    double *window = &sender->window.packets;
    double delay = (double)sprayer_queueing(qp, ack) / (double)qp->base_rtt;
    sender->mean_delay += (delay - sender->mean_delay) * DELAY_GAIN;
    count_ack(self, qp);

    double share = sender->scale / (*window > 1 ? *window : 1);
    if (ack->flags & CW_FLAG_MARKED)
        consider_cut(self, qp, delay);
    else if (delay > HIGH_TARGETS * config->target) /* the queue that it met has drained */
        *window += config->beta * share;
    else if (delay < config->target)
        *window +=
            config->alpha * (double)qp->base_rtt / REFERENCE_RTT * (config->target - delay) * share;
    if (self->now >= sender->next_eta) {
        *window += config->eta * sender->scale;
        sender->next_eta = self->now + qp->base_rtt;
    }
    sprayer_apply(&config->sprayer, &sender->window, qp, ack->rtt);
}

static size_t strack_sender_size(const void *config)
{
    (void)config;
    return sizeof(struct strack_sender);
}

static bool strack_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct strack_config *config = untyped;
    config->sprayer.network = *network;
    config->board.range = CW_AUTO;
    return scoreboard_configure(&config->board, "strack", network, err);
}

#define FIELD(member) .offset = offsetof(struct strack_config, member)

/* clang-format off */
static const struct cw_param strack_params[] = {
    { "paths", CW_PARAM_COUNT, FIELD(n_paths), .preset = "256", .min = "1", .max = "256",
      .help = "most source ports of a connection; it uses two for each packet of its window" },
    { "target", CW_PARAM_REAL, FIELD(target), .preset = "1", .min = "0.01", .max = "100",
      .help = "queueing delay to aim for, in base round trips" },
    { "alpha", CW_PARAM_REAL, FIELD(alpha), .preset = "4", .min = "0", .max = "1000",
      .help = "packets added per round trip with no queue, at a BDP of 150 KB and 12 us" },
    { "beta", CW_PARAM_REAL, FIELD(beta), .preset = "5", .min = "0", .max = "1000",
      .help = "likewise, for unmarked ACKs with over 3 times the target delay" },
    { "eta", CW_PARAM_REAL, FIELD(eta), .preset = "0.15", .min = "0", .max = "1000",
      .help = "likewise, in every base round trip, for fairness" },
    { "gamma", CW_PARAM_REAL, FIELD(gamma), .preset = "0.8", .min = "0", .max = "1",
      .help = "gain of a cut" },
    SPRAYER_MAX_WINDOW_PARAM(struct strack_config),
    { "timeout", CW_PARAM_TIME, FIELD(board.timeout), .preset = "auto", .min = "1ns",
      .help = SCOREBOARD_TIMEOUT_HELP },
    { 0 },
};
/* clang-format on */

static const struct cw_counter strack_counters[] = {
    [DELAY_CUTS] = { "delay_cuts", CW_COUNTER_SUM, "cuts of the window by the mean delay" },
    [INCAST_CUTS] = { "incast_cuts", CW_COUNTER_SUM, "cuts to what was delivered" },
    { 0 },
};

const struct cw_scheme cc_strack = {
    .abi = CW_SCHEME_ABI,
    .name = "strack",
    .role = CW_ROLE_CC,
    .traits = SPRAYER_TRAITS,
    .summary = "sprays; a mark changes the path, and delay the window",
    .description =
        "Packets take up to 256 source ports in turn, skipping those that were marked. The window "
        "is cut only when a mark comes with a mean delay above the target. After Le et al., "
        "arXiv:2407.15266, with rules and constants as recalled, unchecked against the paper. Our "
        "own: the range of the window, the timeout, and an ACK for every packet.",
    .params = strack_params,
    .config_size = sizeof(struct strack_config),
    .configure = strack_configure,
    .counters = strack_counters,
    .sender = {
        .state_size = strack_sender_size,
        .on_start = strack_on_start,
        .on_ack = strack_on_ack,
    },
    .marking = SPRAYER_MARKING,
    .own_lb = &path_choice,
    .own_recovery = &repair,
};
