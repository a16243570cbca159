/*
 * Spraying that skips congested paths: a mark or a trim gives its source port a penalty, and the
 * walk passes over ports that have one. A draw lowers only the first penalty that it passes, so
 * the more paths are congested, the longer each is avoided.
 */
#include "scheme/lb/entropy.h"

struct bitmap_config {
    int64_t n_paths;
    int64_t mark_penalty, trim_penalty, max_penalty;
};

struct bitmap_sender {
    struct entropy_walk walk;
    uint8_t penalties[];
};

enum {
    PENALTIES,
    SKIPS
};

static void bitmap_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)packet;
    const struct bitmap_config *config = self->config;
    struct bitmap_sender *sender = self->state;
    uint16_t entropy = walk_next(&sender->walk, qp, config->n_paths);
    int64_t n_skipped = 0;
    for (; sender->penalties[entropy] && n_skipped < config->n_paths; n_skipped++) {
        if (n_skipped == 0)
            sender->penalties[entropy]--;
        entropy = walk_next(&sender->walk, qp, config->n_paths);
    }
    self->counters[SKIPS] += n_skipped;
    use_entropy(qp, entropy, config->n_paths);
}

static void bitmap_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)qp;
    const struct bitmap_config *config = self->config;
    struct bitmap_sender *sender = self->state;
    enum path_news news = path_news_of(ack);
    if (news == PATH_CLEAR)
        return;
    uint8_t *penalty = &sender->penalties[entropy_of(ack->port, config->n_paths)];
    int64_t added = news == PATH_TRIMMED ? config->trim_penalty : config->mark_penalty;
    *penalty = (uint8_t)cw_min(*penalty + added, config->max_penalty);
    self->counters[PENALTIES]++;
}

static size_t bitmap_state_size(const void *config)
{
    return sizeof(struct bitmap_sender) + (size_t)((const struct bitmap_config *)config)->n_paths;
}

static bool bitmap_configure(void *config, const struct cw_network *network, struct cw_error *err)
{
    (void)network;
    return check_paths("bitmap", ((const struct bitmap_config *)config)->n_paths, err);
}

#define FIELD(member) .offset = offsetof(struct bitmap_config, member)

/* clang-format off */
static const struct cw_param bitmap_params[] = {
    PATHS_PARAM(struct bitmap_config),
    { "mark_penalty", CW_PARAM_COUNT, FIELD(mark_penalty), .preset = "1", .max = "255",
      .help = "added to a port's penalty by an ECN mark" },
    { "trim_penalty", CW_PARAM_COUNT, FIELD(trim_penalty), .preset = "4", .max = "255",
      .help = "added by a trim before the last hop" },
    { "max_penalty", CW_PARAM_COUNT, FIELD(max_penalty), .preset = "15", .min = "1", .max = "255",
      .help = "most that a port can have" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter bitmap_counters[] = {
    [PENALTIES] = { "penalties", CW_COUNTER_SUM, "replies that told of a mark or a trim" },
    [SKIPS] = { "skips", CW_COUNTER_SUM, "times that a port was passed over" },
    { 0 },
};

const struct cw_scheme lb_bitmap = {
    .abi = CW_SCHEME_ABI,
    .name = "bitmap",
    .role = CW_ROLE_LB,
    .traits = SPRAYING_TRAITS | CW_NEEDS_ECN,
    .summary = "hosts spray, and skip source ports that met congestion",
    .description = "As spray, but a port whose packet was marked or trimmed is skipped for some "
                   "rounds. A packet that vanishes names no port, so a dead path is not avoided. "
                   "The rules and values are those of uet-htsim.",
    .params = bitmap_params,
    .config_size = sizeof(struct bitmap_config),
    .configure = bitmap_configure,
    .counters = bitmap_counters,
    .idle_reason = "no packet was marked or trimmed",
    .sender = { .state_size = bitmap_state_size,
                .on_send = bitmap_on_send,
                .on_ack = bitmap_on_ack },
};
