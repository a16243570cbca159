/*
 * Selective acknowledgement in the manner of Ultra Ethernet: packets arrive in any order, and a gap
 * alone says nothing. Each packet from `acked` to `sent` is in flight, sacked, or lost and waiting
 * to be resent. It is lost when
 *
 * - a NACK names it, because a switch trimmed it;
 * - a packet sent more than `reorder` after it is acknowledged (as in RACK, RFC 8985); or
 * - nothing has been sent or completed for `timeout`.
 *
 * An ACK names one packet, and its tags hold a bitmap of 64 more. So ACKs can be coalesced although
 * packets come out of order, and a lost ACK is made up for by the next.
 */
#include <inttypes.h>

#include "scheme/recovery/scoreboard.h"
#include "scheme/recovery/timeouts.h"

#define BITMAP_BITS 64
#define RANGE_BDPS 4
#define MAX_RANGE (INT64_C(1) << 22)
#define REORDER_RTTS 4

enum {
    TAG_LOW_BITS,
    TAG_HIGH_BITS,
    TAG_FIRST_PSN
};

struct sack_config {
    struct scoreboard_config board;
    cw_time reorder;

    bool has_bitmap;
};

struct sack_sender {
    struct scoreboard board;
    uint64_t *stamps; /* for each PSN in the ring; they follow the words */
    uint64_t words[];
};

struct sack_receiver {
    uint32_t n_held;
    bool owes_ack;      /* when the last gap closes: the sender asked, and may be waiting */
    uint64_t low, high; /* of the early packets that no ACK has told of; `high` is 0 without any */
    uint64_t held[];
};

enum {
    TRIMMED,
    OVERTAKEN,
    TIMED_OUT,
    EARLY_PACKETS,
    MAX_REORDER
};

/* ---- The sender ---- */

/* Twice the time of its latest transmission, plus 1 if that was not its first. */
static uint64_t *stamp_of(struct sack_sender *sender, uint64_t psn)
{
    return &sender->stamps[psn & (sender->board.config->ring_size - 1)];
}

static cw_time sent_at(struct sack_sender *sender, uint64_t psn)
{
    return (cw_time)(*stamp_of(sender, psn) / 2);
}

/* First transmissions leave in order, so the search ends at the first that is recent enough. */
static void give_up_sent_before(const struct cw_self *self, const struct cw_qp *qp, cw_time time,
                                int cause)
{
    struct sack_sender *sender = self->state;
    struct scoreboard *board = &sender->board;
    for (uint64_t from = qp->acked; from < qp->sent; from += 64) {
        uint64_t in_flight = ~(psn_set_bits(scoreboard_sacked(board), from) |
                               psn_set_bits(scoreboard_lost(board), from));
        for (; in_flight; in_flight &= in_flight - 1) {
            uint64_t psn = from + (uint64_t)__builtin_ctzll(in_flight);
            if (psn >= qp->sent)
                return;
            if (sent_at(sender, psn) < time)
                self->counters[cause] += scoreboard_lose(board, psn);
            else if (*stamp_of(sender, psn) % 2 == 0)
                return;
        }
    }
}

static void note_sacked(struct scoreboard *board, const struct cw_qp *qp, uint64_t psn)
{
    if (psn >= qp->acked)
        scoreboard_sack(board, psn);
}

static void read_bitmap(struct scoreboard *board, const struct cw_qp *qp, const uint32_t *tag)
{
    uint64_t bits = (uint64_t)tag[TAG_HIGH_BITS] << 32 | tag[TAG_LOW_BITS];
    uint64_t first = qp->acked + (uint64_t)(int32_t)(tag[TAG_FIRST_PSN] - (uint32_t)qp->acked);
    for (bits &= ~psn_set_bits(scoreboard_sacked(board), first); bits; bits &= bits - 1)
        note_sacked(board, qp, first + (uint64_t)__builtin_ctzll(bits));
}

static void sack_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct sack_config *config = self->config;
    struct sack_sender *sender = self->state;
    sender->stamps = sender->words + scoreboard_words_size(&config->board) / sizeof *sender->words;
    scoreboard_start(&sender->board, &config->board, sender->words, qp);
}

static void sack_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    *stamp_of(self->state, qp->next) = 2 * (uint64_t)self->now + (qp->next < qp->sent);
    scoreboard_on_send(self, qp, packet);
}

static void sack_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct sack_config *config = self->config;
    struct sack_sender *sender = self->state;
    struct scoreboard *board = &sender->board;
    if (board->n_sacked || board->n_lost)
        scoreboard_forget_acked(board, qp, ack);
    if (ack->flags & CW_FLAG_NACK) {
        if (ack->psn >= qp->acked && sent_at(sender, ack->psn) == ack->sent_at)
            self->counters[TRIMMED] += scoreboard_lose(board, ack->psn);
    } else {
        note_sacked(board, qp, ack->psn);
        if (config->has_bitmap && ack->tag)
            read_bitmap(board, qp, ack->tag);
        if (ack->sent_at > config->reorder)
            give_up_sent_before(self, qp, ack->sent_at - config->reorder, OVERTAKEN);
    }
    scoreboard_decide(board, qp);
}

static void sack_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    give_up_sent_before(self, qp, self->now, TIMED_OUT);
    scoreboard_decide(self->state, qp);
}

/* ---- The receiver ---- */

static struct psn_set held_set(const struct cw_self *self)
{
    const struct sack_config *config = self->config;
    struct sack_receiver *receiver = self->state;
    return (struct psn_set){ receiver->held, &receiver->n_held, config->board.ring_size };
}

/* False if one bitmap could not tell of it and of the others that wait. */
static bool defer(struct sack_receiver *receiver, uint64_t expected, uint64_t psn)
{
    if (receiver->high <= expected)
        receiver->low = receiver->high = psn;
    uint64_t low = psn < receiver->low ? psn : receiver->low;
    uint64_t high = psn > receiver->high ? psn : receiver->high;
    if (high - low >= BITMAP_BITS)
        return false;
    receiver->low = low;
    receiver->high = high;
    return true;
}

static struct cw_verdict take_early(const struct cw_self *self, uint64_t expected, uint64_t psn)
{
    const struct sack_config *config = self->config;
    if (psn - expected >= (uint64_t)config->board.range) /* no sender of ours is this far ahead */
        return (struct cw_verdict){ .reply = CW_REPLY_NONE };
    if (!psn_set_add(held_set(self), psn))
        return (struct cw_verdict){ .duplicate = true, .reply = CW_REPLY_NOW };
    self->counters[EARLY_PACKETS]++;
    self->counters[MAX_REORDER] = cw_max(self->counters[MAX_REORDER], (int64_t)(psn - expected));
    bool may_wait = config->has_bitmap && defer(self->state, expected, psn);
    return (struct cw_verdict){ .accepted = true,
                                .reply = may_wait ? CW_REPLY_LATER : CW_REPLY_NOW };
}

static struct cw_verdict sack_on_data(const struct cw_self *self, uint64_t *expected, uint64_t psn)
{
    const struct sack_receiver *receiver = self->state;
    if (psn > *expected)
        return take_early(self, *expected, psn);
    if (psn < *expected)
        return (struct cw_verdict){ .duplicate = true, .reply = CW_REPLY_NOW };
    *expected = receiver->n_held ? psn_set_remove_run(held_set(self), psn + 1) : psn + 1;
    bool is_awaited = psn == 0 || (receiver->owes_ack && !receiver->n_held);
    return (struct cw_verdict){ .accepted = true,
                                .reply = is_awaited ? CW_REPLY_NOW : CW_REPLY_LATER };
}

static void sack_on_reply(const struct cw_self *self, uint64_t expected,
                          const struct cw_packet *cause, struct cw_packet *ack)
{
    const struct sack_config *config = self->config;
    struct sack_receiver *receiver = self->state;
    int32_t ahead = (int32_t)(ack->psn - (uint32_t)expected);
    uint64_t last = receiver->high > expected ? receiver->high : expected + cw_max(ahead, 0);
    receiver->high = 0;
    receiver->owes_ack =
        receiver->n_held && (receiver->owes_ack || (cause && cause->flags & CW_FLAG_ANSWER));
    if (ahead > 0)
        ack->flags |= CW_FLAG_SELECTIVE;
    if (!receiver->n_held || !config->has_bitmap)
        return;
    uint64_t first = last - expected < BITMAP_BITS ? expected : last - (BITMAP_BITS - 1);
    uint64_t bits = psn_set_bits(held_set(self), first);
    ack->tag[TAG_LOW_BITS] = (uint32_t)bits;
    ack->tag[TAG_HIGH_BITS] = (uint32_t)(bits >> 32);
    ack->tag[TAG_FIRST_PSN] = (uint32_t)first;
}

/* ---- The table ---- */

static size_t sack_sender_size(const void *config)
{
    const struct scoreboard_config *board = &((const struct sack_config *)config)->board;
    return sizeof(struct sack_sender) + board->ring_size * sizeof(uint64_t) +
           scoreboard_words_size(board);
}

static size_t sack_receiver_size(const void *config)
{
    return sizeof(struct sack_receiver) + ((const struct sack_config *)config)->board.ring_size / 8;
}

/* Trimming bounds every queue, so a packet can take no longer than a full one at each hop. */
static cw_time derive_timeout(const struct cw_network *network)
{
    if (!network->trim_queue)
        return default_timeout(network, LOSSY_TIMEOUT_RTTS);
    int64_t rtts = 1 + network->max_links * network->trim_queue / network->bdp;
    return round_trips(network,
                       (int)cw_min(cw_max(rtts, SHORT_TIMEOUT_RTTS), LOSSLESS_TIMEOUT_RTTS));
}

static cw_time derive_reorder(const struct cw_network *network, cw_time timeout)
{
    unsigned reordering = CW_MOVES_FLOWS | CW_SPREADS | CW_STEERS_IN_SWITCHES;
    if (network->lossless)
        return CW_NEVER;
    if (!(network->traits & reordering) || network->traits & CW_RESTORES_ORDER)
        return 0;
    return network->trim_queue ? timeout : round_trips(network, REORDER_RTTS);
}

static bool sack_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct sack_config *config = untyped;
    int64_t bdp = (network->bdp + network->payload - 1) / network->payload;
    if (config->board.range == CW_AUTO && RANGE_BDPS * bdp > MAX_RANGE)
        return cw_fail(err,
                       "sack: a bandwidth-delay product of %" PRId64 " packets is over the limit "
                       "of %" PRId64 "; lower nic.bdp, raise packet.payload or set sack.range",
                       bdp, MAX_RANGE / RANGE_BDPS);
    if (config->board.range == CW_AUTO)
        config->board.range = (int64_t)psn_ring_size((uint64_t)(RANGE_BDPS * bdp));
    config->board.ring_size = psn_ring_size((uint64_t)config->board.range);
    config->has_bitmap = !network->switches_tag_acks;
    if (config->board.timeout == CW_AUTO)
        config->board.timeout = derive_timeout(network);
    if (config->reorder == CW_AUTO)
        config->reorder = derive_reorder(network, config->board.timeout);
    return true;
}

#define FIELD(member) .offset = offsetof(struct sack_config, member)

/* clang-format off */
static const struct cw_param sack_params[] = {
    { "timeout", CW_PARAM_TIME, FIELD(board.timeout), .preset = "auto", .min = "1ns",
      .help = "silence after which all in flight is resent; auto: 38 round trips, 12 with "
              "trimming, or 480 if nothing is lost" },
    { "reorder", CW_PARAM_TIME, FIELD(reorder), .preset = "auto",
      .help = "a packet is lost once one sent this much later is acknowledged; auto: 0 on one path, "
              "else 4 round trips, or the timeout with trimming; never if nothing is lost" },
    { "range", CW_PARAM_COUNT, FIELD(board.range), .preset = "auto", .min = "1", .max = "4194304",
      .help = "packets by which the sender may be ahead of the first gap; auto: 4 BDP, rounded up "
              "to a power of two" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter sack_counters[] = {
    [TRIMMED] = { "trimmed", CW_COUNTER_SUM, "packets found lost by the NACK of a trim" },
    [OVERTAKEN] = { "overtaken", CW_COUNTER_SUM, "by the ACK of a much later one" },
    [TIMED_OUT] = { "timed_out", CW_COUNTER_SUM, "by a timeout" },
    [EARLY_PACKETS] = { "early_packets", CW_COUNTER_SUM, "packets that arrived beyond a gap" },
    [MAX_REORDER] = { "max_reorder", CW_COUNTER_PEAK, "most packets by which one was early" },
    { 0 },
};

const struct cw_scheme recovery_sack = {
    .abi = CW_SCHEME_ABI,
    .name = "sack",
    .role = CW_ROLE_RECOVERY,
    .traits = CW_KEEPS_EARLY | CW_TAKES_TRIMS,
    .summary = "packets arrive in any order, and ACKs carry a bitmap of them",
    .description =
        "The receiver places every packet and reports 64 at a time. The sender resends what a "
        "switch trimmed, lowest first; a gap alone is no loss. After Ultra Ethernet's reliable "
        "unordered delivery, as uet-htsim has it. Our own: other losses are found by time, as in "
        "RACK, instead of by a timer for each packet.",
    .params = sack_params,
    .config_size = sizeof(struct sack_config),
    .configure = sack_configure,
    .counters = sack_counters,
    .sender = {
        .state_size = sack_sender_size,
        .on_start = sack_on_start,
        .on_send = sack_on_send,
        .on_ack = sack_on_ack,
        .on_timeout = sack_on_timeout,
    },
    .receiver = {
        .state_size = sack_receiver_size,
        .on_data = sack_on_data,
        .on_reply = sack_on_reply,
    },
    .fluid = { .kind = CW_FLUID_FIXED_LIMIT },
};
