/*
 * In-order delivery from a reorder buffer that all flows into a NIC share: Mercury's receiver,
 * usable under any load balancer. Only that it exists and drops by priority is published.
 *
 * The receiver tells the sender of each packet that it drops, and of a gap that has stood for
 * `gap_timeout`. Reordering alone causes no NACK. This file is the sender; see reorder/buffer.c.
 */
#include "scheme/recovery/reorder/state.h"
#include "scheme/recovery/timeouts.h"

#define GAP_TIMEOUT_RTTS 6

struct reorder_sender {
    struct scoreboard board;
    uint64_t words[];
};

static void reorder_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct reorder_config *config = self->config;
    struct reorder_sender *sender = self->state;
    scoreboard_start(&sender->board, &config->board, sender->words, qp);
}

/* A dropped packet goes again once the buffer has had cause or time to drain. */
static void reorder_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    struct scoreboard *board = self->state;
    scoreboard_ack(board, qp, ack);
    if (ack->newly_acked && board->n_refused)
        scoreboard_release(board, qp);
    if (reorder_is_gap_notice(qp, ack))
        scoreboard_lose_below(board, qp, board->highest_sacked);
    else if (reorder_is_drop_notice(ack) && ack->psn >= qp->acked)
        scoreboard_refuse(board, ack->psn);
    *self->timer = board->n_refused ? cw_min(*self->timer, self->now + qp->base_rtt) : CW_NEVER;
    scoreboard_decide(board, qp);
}

static void reorder_on_timer(const struct cw_self *self, struct cw_qp *qp)
{
    scoreboard_release(self->state, qp);
    scoreboard_decide(self->state, qp);
}

static size_t reorder_sender_size(const void *untyped)
{
    const struct reorder_config *config = untyped;
    return sizeof(struct reorder_sender) + scoreboard_words_size(&config->board);
}

static bool reorder_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct reorder_config *config = untyped;
    config->payload = network->payload;
    config->n_slots = config->buffer / network->payload;
    config->tags_acks = !network->switches_tag_acks;
    if (config->gap_timeout == CW_AUTO)
        config->gap_timeout = round_trips(network, GAP_TIMEOUT_RTTS);
    return scoreboard_configure(&config->board, "reorder", network, err);
}

#define FIELD(member) .offset = offsetof(struct reorder_config, member)

/* clang-format off */
static const struct cw_param reorder_params[] = {
    { "buffer", CW_PARAM_BYTES, FIELD(buffer), .preset = "256KB", .max = "100GB",
      .help = "for the early packets of all flows into a host, in slots of a full payload" },
    { "drop", CW_PARAM_CHOICE, FIELD(drop), .preset = "priority", .choices = "priority|arriving",
      .help = "what a full buffer drops: the least useful packet, or the one that comes" },
    { "gap_timeout", CW_PARAM_TIME, FIELD(gap_timeout), .preset = "auto", .min = "1ns",
      .max = "100000s", .help = "a gap that stands for this long is a loss; auto: 6 round trips" },
    { "timeout", CW_PARAM_TIME, FIELD(board.timeout), .preset = "auto", .min = "1ns",
      .help = SCOREBOARD_TIMEOUT_HELP },
    { "range", CW_PARAM_COUNT, FIELD(board.range), .preset = "auto", .min = "1",
      .max = SCOREBOARD_MAX_RANGE,
      .help = "packets by which the sender may be ahead of the first gap; auto: 4 BDP, rounded up "
              "to a power of two" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter reorder_counters[] = {
    [REORDER_EARLY_PACKETS] = { "early_packets", CW_COUNTER_SUM, "packets stored beyond a gap" },
    [REORDER_PEAK_BYTES] = { "peak_bytes", CW_COUNTER_PEAK, "the most that one buffer held" },
    [REORDER_EVICTED] = { "evicted", CW_COUNTER_SUM, "stored packets dropped for a better one" },
    [REORDER_REFUSED] = { "refused", CW_COUNTER_SUM, "packets dropped as they came" },
    [REORDER_GAP_NACKS] = { "gap_nacks", CW_COUNTER_SUM, "gaps reported as losses" },
    [REORDER_LATE_1] = { "late_1", CW_COUNTER_SUM, "packets overtaken by 1 to 7 places" },
    [REORDER_LATE_8] = { "late_8", CW_COUNTER_SUM, "by 8 to 31" },
    [REORDER_LATE_32] = { "late_32", CW_COUNTER_SUM, "by 32 to 127" },
    [REORDER_LATE_128] = { "late_128", CW_COUNTER_SUM, "by more" },
    { 0 },
};

const struct cw_scheme recovery_reorder = {
    .abi = CW_SCHEME_ABI,
    .name = "reorder",
    .role = CW_ROLE_RECOVERY,
    .traits = CW_KEEPS_EARLY,
    .summary = "early packets wait in a buffer that a host's flows share",
    .description =
        "Mercury's receiver. A full buffer drops the least useful packet of any flow: a first "
        "transmission before a retransmission, then the one furthest ahead. The sender is told, and "
        "resends it. Every packet is answered, whatever nic.ack_every says. This is our "
        "reconstruction: the abstracts say only that there is a buffer which drops by priority.",
    .params = reorder_params,
    .config_size = sizeof(struct reorder_config),
    .configure = reorder_configure,
    .counters = reorder_counters,
    .sender = {
        .state_size = reorder_sender_size,
        .on_start = reorder_on_start,
        .on_send = scoreboard_on_send,
        .on_ack = reorder_on_ack,
        .on_timeout = scoreboard_on_timeout,
        .on_timer = reorder_on_timer,
    },
    .receiver = {
        .state_size = reorder_flow_size,
        .on_reply = reorder_on_reply,
        .host_state_size = reorder_buffer_size,
        .on_packet = reorder_on_packet,
        .on_timer = reorder_on_gap_timer,
        .on_close = reorder_on_close,
    },
};
