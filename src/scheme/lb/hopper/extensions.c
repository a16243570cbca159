#include "scheme/lb/hopper/extensions.h"

#define MARKED_SHARE 0.05
#define MAP_SIZE 64
#define LOSSES_TO_REPAIR 2
#define BAD_MOVES_TO_REPAIR 3
#define RANDOM_PROBE_EVERY 8
#define TRIAL_EPOCHS 2

struct mapped_port {
    uint16_t port;
    uint8_t n_lost, n_bad_moves; /* in a row */
};

/* What a host has learnt of the paths to one edge switch. */
struct peer {
    cw_time least_rtt;  /* 0 before any sample */
    cw_time best_probe; /* a moving average; 0 before any */
    cw_time th_cong;
    uint32_t n_mapped;
    struct mapped_port map[];
};

size_t extensions_peer_size(const void *untyped)
{
    const struct hopper_config *config = untyped;
    if (config->map_repair)
        return sizeof(struct peer) + MAP_SIZE * sizeof(struct mapped_port);
    return config->adaptive_thresholds ? sizeof(struct peer) : 0;
}

/* ---- adaptive_thresholds: a path is congested if the usual best probe would justify a move ----
 */

static void adapt_threshold(struct peer *peer, double delta)
{
    cw_time base = peer->least_rtt;
    cw_time wanted = scale_time(1 / delta, peer->best_probe ? peer->best_probe : base) + base / 4;
    peer->th_cong = cw_min(cw_max(wanted, base + base / 2), 4 * base);
}

static void learn_base_rtt(const struct cw_self *self)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    struct peer *peer = self->peer_state;
    if (peer->least_rtt == 0 || flow->last_rtt < peer->least_rtt) {
        peer->least_rtt = flow->last_rtt;
        adapt_threshold(peer, config->delta);
    }
    flow->base_rtt = peer->least_rtt;
    flow->ttl = scale_time(config->ttl_probe, flow->base_rtt);
    flow->th_cong = peer->th_cong;
    flow->th_probe = (flow->base_rtt + flow->th_cong) / 2;
}

/* The probes of a trigger leave together, so the first to return is the best. */
static void learn_from_probe(const struct cw_self *self, cw_time rtt, cw_time asked_at)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    struct peer *peer = self->peer_state;
    if (asked_at <= flow->extra->last_trigger)
        return;
    flow->extra->last_trigger = asked_at;
    cw_time old = peer->best_probe ? peer->best_probe : peer->least_rtt;
    peer->best_probe = old + (rtt - old) / 8;
    adapt_threshold(peer, config->delta);
}

/* ---- more_probes ---- */

/* Then the bottleneck is on every path, as in an incast, and no move can help. */
static bool all_paths_alike(const struct hopper *flow, cw_time now)
{
    int n_alike = 0;
    for (int i = 0; i < CACHE_SIZE; i++) {
        if (!cache_is(&flow->cache, i, ENTRY_MEASURED, now - flow->ttl))
            continue;
        cw_time gap = flow->cache.rtts[i] - flow->avg;
        if (cw_max(gap, -gap) > flow->avg / 10)
            return false;
        n_alike++;
    }
    return n_alike >= CW_MAX_PROBES;
}

static void pause_if_futile(const struct cw_self *self)
{
    struct hopper *flow = self->state;
    if (self->now < flow->extra->quiet_until || !all_paths_alike(flow, self->now))
        return;
    flow->extra->quiet_until = self->now + 2 * flow->ttl;
    self->counters[PROBE_PAUSES]++;
}

void extensions_on_refusal(const struct cw_self *self)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    if (config->more_probes)
        flow->n_probes = (uint8_t)cw_min(2 * (int64_t)flow->n_probes, CW_MAX_PROBES);
}

/* ---- map_repair: the host's own copy of the profile, which it corrects ---- */

static struct mapped_port *find_mapped(const struct cw_self *self, uint16_t port)
{
    struct peer *peer = self->peer_state;
    for (uint32_t i = 0; i < peer->n_mapped; i++)
        if (peer->map[i].port == port)
            return &peer->map[i];
    return NULL;
}

/* Of a profile too long for the map, hosts take different stretches. */
static void copy_profile(struct peer *peer, struct cw_qp *qp)
{
    uint32_t first = cw_random_below(&qp->random, qp->n_profiled_ports);
    peer->n_mapped = (uint32_t)cw_min(qp->n_profiled_ports, MAP_SIZE);
    for (uint32_t i = 0; i < peer->n_mapped; i++)
        peer->map[i].port = qp->profiled_ports[(first + i) % qp->n_profiled_ports];
}

static void repair(const struct cw_self *self, struct cw_qp *qp, struct mapped_port *mapped)
{
    *mapped = (struct mapped_port){ .port = cw_random_port(&qp->random) };
    self->counters[REPAIRED_PORTS]++;
}

static void count_lost_probes(const struct cw_self *self, struct cw_qp *qp)
{
    struct hopper *flow = self->state;
    struct probe_cache *cache = &flow->cache;
    for (int i = 0; i < CACHE_SIZE; i++) {
        if (cache->states[i] != ENTRY_PENDING || cache->times[i] >= self->now - flow->ttl)
            continue;
        cache->states[i] = ENTRY_OVERDUE;
        struct mapped_port *mapped = find_mapped(self, cache->ports[i]);
        if (mapped && ++mapped->n_lost == LOSSES_TO_REPAIR)
            repair(self, qp, mapped);
    }
}

static void judge_move(const struct cw_self *self, struct cw_qp *qp)
{
    struct hopper *flow = self->state;
    bool bad = flow->last_rtt > flow->th_cong;
    if (!bad && flow->extra->trial_epochs > 1)
        return;
    flow->extra->trial_epochs = 0;
    struct mapped_port *mapped = find_mapped(self, qp->port);
    if (!mapped)
        return;
    if (!bad)
        mapped->n_bad_moves = 0;
    else if (++mapped->n_bad_moves == BAD_MOVES_TO_REPAIR)
        repair(self, qp, mapped);
}

uint16_t extensions_draw_port(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper_config *config = self->config;
    struct peer *peer = self->peer_state;
    if (!config->map_repair || qp->n_profiled_ports < 2)
        return draw_port(qp);
    if (peer->n_mapped == 0)
        copy_profile(peer, qp);
    if (cw_random_below(&qp->random, RANDOM_PROBE_EVERY) == 0)
        return cw_random_port(&qp->random);
    return peer->map[cw_random_below(&qp->random, peer->n_mapped)].port;
}

/* ---- Events that several extensions share ---- */

void extensions_on_sample(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    struct hopper_extra *extra = flow->extra;
    extra->sampled_at = self->now;
    if (config->adaptive_thresholds) {
        learn_base_rtt(self);
    } else {
        flow->th_probe = scale_time(config->th_probe, flow->base_rtt);
        flow->th_cong = scale_time(config->th_cong, flow->base_rtt);
    }
    if (extra->trial_epochs > 0)
        judge_move(self, qp);
    if (extra->n_marked_epochs >= 1)
        flow->th_probe = 0;
    if (extra->n_marked_epochs >= 2)
        flow->th_cong = 0;
    if (self->now < extra->quiet_until)
        flow->th_probe = CW_NEVER;
}

void extensions_on_epoch_end(const struct cw_self *self)
{
    const struct hopper_config *config = self->config;
    struct hopper_extra *extra = ((struct hopper *)self->state)->extra;
    if (config->ecn_fusion) {
        bool marked = round_close(&extra->marks, self->now) > MARKED_SHARE;
        extra->n_marked_epochs = marked ? (uint8_t)cw_min(extra->n_marked_epochs + 1, 2) : 0;
    }
    if (extra->trial_epochs > 1)
        extra->trial_epochs--;
}

void extensions_before_probing(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper_config *config = self->config;
    if (config->map_repair)
        count_lost_probes(self, qp);
}

void extensions_on_reply(const struct cw_self *self, const struct cw_probe_reply *reply,
                         cw_time asked_at)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    if (config->adaptive_thresholds)
        learn_from_probe(self, reply->rtt, asked_at);
    if (config->more_probes && flow->n_probes == CW_MAX_PROBES)
        pause_if_futile(self);
    if (config->ecn_fusion && reply->marked) {
        cache_put(&flow->cache, reply->port, ENTRY_UNUSABLE, self->now, 0);
        self->counters[MARKED_PROBES]++;
    }
    struct mapped_port *mapped = config->map_repair ? find_mapped(self, reply->port) : NULL;
    if (mapped)
        mapped->n_lost = 0;
}

void extensions_on_move(const struct cw_self *self)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    if (!config->extended)
        return;
    flow->n_probes = (uint8_t)config->probes;
    round_close(&flow->extra->marks, self->now);
    flow->extra->n_marked_epochs = 0;
    flow->extra->moved_at = self->now;
    flow->extra->sampled_at = 0;
    /* The trial ends with the first sample after its epochs. */
    flow->extra->trial_epochs = config->map_repair ? TRIAL_EPOCHS + 1 : 0;
}
