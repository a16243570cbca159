/*
 * MP-RDMA (Lu et al., NSDI 2018): one window for all paths, and no state for any. Each ACK releases
 * packets on its own source port, so a path's share follows its ACKs. One that falls `delta`
 * packets behind releases none, and dies out. The receiver tracks a bitmap, and drops what lies
 * beyond.
 *
 * The paper's delta of 32 and bitmap of 64 were chosen for 40 Gb/s. Scaling them with the
 * bandwidth-delay product is our own, as are the cap on the window and halving it at a timeout.
 */
#include "scheme/cc/sprayer.h"
#include "scheme/recovery/placement.h"
#include "scheme/recovery/scoreboard.h"

#define PAPER_BITMAP 64
#define MAX_BURST 2

struct mprdma_config {
    struct sprayer_config sprayer;
    struct scoreboard_config board;
    int64_t delta, bitmap;
    double probe;

    uint64_t n_released; /* room in the ring of that name */
};

/* ---- Loss recovery ---- */

struct mprdma_repair {
    struct scoreboard board;
    uint64_t recovery_end; /* a recovery lasts until this is acknowledged */
    uint64_t words[];
};

enum {
    RECOVERIES,
    BEYOND_BITMAP
};

static void repair_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mprdma_config *config = self->config;
    struct mprdma_repair *state = self->state;
    scoreboard_start(&state->board, &config->board, state->words, qp);
}

/* In a recovery nothing goes that the receiver would drop again. */
static void keep_within_bitmap(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mprdma_config *config = self->config;
    const struct mprdma_repair *state = self->state;
    if (qp->acked < state->recovery_end && config->bitmap < config->board.range)
        qp->limit = qp->acked + (uint64_t)config->bitmap;
}

static void repair_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    scoreboard_on_send(self, qp, packet);
    keep_within_bitmap(self, qp);
}

static void begin_recovery(const struct cw_self *self, struct cw_qp *qp)
{
    struct mprdma_repair *state = self->state;
    state->recovery_end = qp->sent;
    scoreboard_on_timeout(self, qp);
    keep_within_bitmap(self, qp);
    self->counters[RECOVERIES]++;
}

static void repair_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    struct mprdma_repair *state = self->state;
    scoreboard_ack(&state->board, qp, ack);
    scoreboard_decide(&state->board, qp);
    keep_within_bitmap(self, qp);
    if ((ack->flags & CW_FLAG_NACK) && ack->psn >= qp->acked && qp->acked >= state->recovery_end)
        begin_recovery(self, qp);
}

static struct cw_verdict repair_on_data(const struct cw_self *self, uint64_t *expected,
                                        uint64_t psn)
{
    const struct mprdma_config *config = self->config;
    if (psn < *expected + (uint64_t)config->bitmap)
        return placement_take(self->state, config->board.ring_size, expected, psn);
    self->counters[BEYOND_BITMAP]++;
    return (struct cw_verdict){ .reply = CW_REPLY_NOW, .flags = CW_FLAG_NACK };
}

static size_t repair_sender_size(const void *untyped)
{
    const struct mprdma_config *config = untyped;
    return sizeof(struct mprdma_repair) + scoreboard_words_size(&config->board);
}

static size_t repair_receiver_size(const void *untyped)
{
    const struct mprdma_config *config = untyped;
    return placement_size(config->board.ring_size);
}

static const struct cw_counter repair_counters[] = {
    [RECOVERIES] = { "recoveries", CW_COUNTER_SUM, "begun by a NACK or a timeout" },
    [BEYOND_BITMAP] = { "beyond_bitmap", CW_COUNTER_SUM, "packets dropped for coming too early" },
    { 0 },
};

static const struct cw_scheme repair = {
    .abi = CW_SCHEME_ABI,
    .name = "mprdma",
    .role = CW_ROLE_RECOVERY,
    .traits = CW_KEEPS_EARLY,
    .summary = "places packets within a bitmap, and resends all holes after a NACK",
    .counters = repair_counters,
    .sender = {
        .state_size = repair_sender_size,
        .on_start = repair_on_start,
        .on_send = repair_on_send,
        .on_ack = repair_on_ack,
        .on_timeout = begin_recovery,
    },
    .receiver = { .state_size = repair_receiver_size, .on_data = repair_on_data },
};

/* ---- The window, whose ACK clock is also the path choice ---- */

struct mprdma_sender {
    struct sprayer_window window;
    uint64_t top; /* the highest PSN acknowledged */
    cw_time next_probe;
    uint32_t oldest, n_waiting;
    uint16_t released[]; /* a ring with the port of each packet that may go; 0 for a random one */
};

enum {
    PRUNED,
    PROBES,
    UNCLOCKED
};

static int64_t unused_window(const struct mprdma_sender *sender, const struct cw_qp *qp)
{
    return (int64_t)sender->window.packets - qp->in_flight - sender->n_waiting;
}

static void release(const struct cw_self *self, uint16_t port, int64_t count)
{
    const struct mprdma_config *config = self->config;
    struct mprdma_sender *sender = self->state;
    for (; count > 0 && sender->n_waiting < config->n_released; count--)
        sender->released[(sender->oldest + sender->n_waiting++) & (config->n_released - 1)] = port;
}

/* Only released packets may go. Window that stays unused sets the timer. */
static void open_window(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mprdma_config *config = self->config;
    const struct mprdma_sender *sender = self->state;
    int64_t unused = unused_window(sender, qp);
    int64_t packets = (int64_t)sender->window.packets - cw_max(unused, 0);
    qp->window = cw_max(packets, 1) * config->sprayer.network.payload;
    *self->timer = unused > 0 ? cw_min(*self->timer, self->now + qp->base_rtt / 2) : CW_NEVER;
}

static void spend_on_random_ports(const struct cw_self *self, struct cw_qp *qp)
{
    release(self, 0, unused_window(self->state, qp));
    open_window(self, qp);
    *self->timer = CW_NEVER;
}

static void mprdma_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mprdma_config *config = self->config;
    struct mprdma_sender *sender = self->state;
    sender->window = sprayer_first_window(&config->sprayer, qp);
    sender->next_probe = self->now + qp->base_rtt;
    spend_on_random_ports(self, qp);
}

static void mprdma_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)packet;
    const struct mprdma_config *config = self->config;
    struct mprdma_sender *sender = self->state;
    uint16_t port = 0;
    if (sender->n_waiting) {
        port = sender->released[sender->oldest++ & (config->n_released - 1)];
        sender->n_waiting--;
    }
    self->counters[UNCLOCKED] += !port;
    if (port && self->now >= sender->next_probe) {
        sender->next_probe = self->now + qp->base_rtt;
        if (cw_random_unit(&qp->random) < config->probe) {
            port = 0;
            self->counters[PROBES]++;
        }
    }
    qp->port = port ? port : cw_random_port(&qp->random);
}

static void mprdma_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct mprdma_config *config = self->config;
    struct mprdma_sender *sender = self->state;
    double window = sender->window.packets;
    window += ack->flags & CW_FLAG_MARKED ? -0.5 : 1 / window;
    if (!(ack->flags & CW_FLAG_NACK) && ack->psn > sender->top)
        sender->top = ack->psn;
    bool is_pruned =
        !(ack->flags & CW_FLAG_RESENT) && ack->psn + (uint64_t)config->delta <= sender->top;
    self->counters[PRUNED] += is_pruned;
    sender->window.packets = sprayer_clamp(window - is_pruned, 1, sender->window.most);
    if (!is_pruned)
        release(self, ack->port, cw_min(unused_window(sender, qp), MAX_BURST));
    open_window(self, qp);
}

static void mprdma_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    struct mprdma_sender *sender = self->state;
    sender->window.packets = sprayer_clamp(sender->window.packets / 2, 1, sender->window.most);
    sender->n_waiting = 0;
    spend_on_random_ports(self, qp);
}

static size_t mprdma_sender_size(const void *untyped)
{
    const struct mprdma_config *config = untyped;
    return sizeof(struct mprdma_sender) + config->n_released * sizeof(uint16_t);
}

static bool mprdma_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct mprdma_config *config = untyped;
    config->sprayer.network = *network;
    config->board.range = CW_AUTO;
    if (!scoreboard_configure(&config->board, "mprdma", network, err))
        return false;
    int64_t bdp = network->bdp / (network->payload + network->header);
    config->n_released = psn_ring_size((uint64_t)(config->sprayer.max_window * (double)(bdp + 1)));
    if (config->bitmap == CW_AUTO)
        config->bitmap = cw_max(PAPER_BITMAP, bdp);
    if (config->delta == CW_AUTO)
        config->delta = (config->bitmap + 1) / 2;
    return true;
}

#define FIELD(member) .offset = offsetof(struct mprdma_config, member)

/* clang-format off */
static const struct cw_param mprdma_params[] = {
    { "bitmap", CW_PARAM_COUNT, FIELD(bitmap), .preset = "auto", .min = "1",
      .max = SCOREBOARD_MAX_RANGE,
      .help = "packets that the receiver tracks; auto: one BDP, and at least the paper's 64" },
    { "delta", CW_PARAM_COUNT, FIELD(delta), .preset = "auto", .min = "1",
      .max = SCOREBOARD_MAX_RANGE,
      .help = "a path is pruned when its packet is this far behind; auto: half the bitmap" },
    { "probe", CW_PARAM_REAL, FIELD(probe), .preset = "0.01", .min = "0", .max = "1",
      .help = "chance in each base round trip that a packet tries a new port" },
    SPRAYER_MAX_WINDOW_PARAM(struct mprdma_config),
    { "timeout", CW_PARAM_TIME, FIELD(board.timeout), .preset = "auto", .min = "1ns",
      .help = SCOREBOARD_TIMEOUT_HELP },
    { 0 },
};
/* clang-format on */

static const struct cw_counter mprdma_counters[] = {
    [PRUNED] = { "pruned", CW_COUNTER_SUM, "ACKs that came too late to release a packet" },
    [PROBES] = { "probes", CW_COUNTER_SUM, "packets that tried a new port" },
    [UNCLOCKED] = { "unclocked", CW_COUNTER_SUM, "packets on random ports, released by no ACK" },
    { 0 },
};

static const struct cw_scheme path_choice = {
    .abi = CW_SCHEME_ABI,
    .name = "mprdma",
    .role = CW_ROLE_LB,
    .summary = "each packet takes the port of the ACK that released it",
};

const struct cw_scheme cc_mprdma = {
    .abi = CW_SCHEME_ABI,
    .name = "mprdma",
    .role = CW_ROLE_CC,
    .traits = SPRAYER_TRAITS,
    .summary = "one window over many paths, each clocked by its own ACKs",
    .description =
        "An unmarked ACK adds 1/window and a marked one takes half a packet. Each releases up to "
        "two packets on its own source port, unless it is far behind. After Lu et al., NSDI 2018, "
        "from a third party's ns-3 code and as recalled, unchecked against the paper. Our own: "
        "scaling the bitmap with the bandwidth-delay product, the cap on the window, and the "
        "timeout.",
    .params = mprdma_params,
    .config_size = sizeof(struct mprdma_config),
    .configure = mprdma_configure,
    .counters = mprdma_counters,
    .sender = {
        .state_size = mprdma_sender_size,
        .on_start = mprdma_on_start,
        .on_send = mprdma_on_send,
        .on_ack = mprdma_on_ack,
        .on_timeout = mprdma_on_timeout,
        .on_timer = spend_on_random_ports,
    },
    .marking = SPRAYER_MARKING,
    .own_lb = &path_choice,
    .own_recovery = &repair,
};
