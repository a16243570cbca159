/*
 * Hopper (Nosrati and Ghaderi, arXiv:2506.08132): measure before moving, and time the move.
 *
 *   RTT above th_probe   probe a few other source ports
 *   RTT above th_cong    move to the best of them, if it is clearly better
 *   before the move      pause, so that the new path's first packet trails the old path's last
 *
 * A flow probes and decides at most once in an epoch of one round trip. It needs no timer to move:
 * it does so at the first event after its pause.
 *
 * In chunk mode an epoch is a chunk, and nothing is in flight at a move. Probe results would expire
 * during the next chunk, so a congested flow waits for them before it sends that.
 */
#include "closwork/scheme.h"
#include "scheme/lb/hopper/extensions.h"
#include "scheme/lb/hopper/state.h"
#include "scheme/lb/hopper/team.h"

/* A short profile may have no port left that was not probed lately. */
#define DRAWS_PER_PROBE 32

static void begin_epoch(struct hopper *flow, cw_time now)
{
    flow->epoch_start = now;
    flow->may_probe = flow->may_switch = true;
    flow->trend = (struct trend){ 0 };
}

static void send_probes(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    flow->may_probe = false;
    extensions_before_probing(self, qp);
    int n_sent = 0;
    for (int i = 0; i < DRAWS_PER_PROBE * flow->n_probes && n_sent < flow->n_probes; i++) {
        uint16_t port = extensions_draw_port(self, qp);
        if (port == qp->port || cache_knows(&flow->cache, port, self->now - flow->ttl))
            continue;
        if (!cw_send_probe(qp, (struct cw_probe){ config->qp_setup, config->probe_bytes, port }))
            break;
        cache_put(&flow->cache, port, ENTRY_PENDING, self->now + config->qp_setup, 0);
        n_sent++;
    }
    self->counters[PROBES] += n_sent;
}

/* ---- Moving ---- */

static void adopt(const struct cw_self *self, struct cw_qp *qp, uint16_t port, cw_time rtt,
                  cw_time when)
{
    struct hopper *flow = self->state;
    cache_drop(&flow->cache, port);
    qp->port = port;
    flow->avg = flow->last_rtt = rtt;
    flow->phase = PHASE_SENDING;
    begin_epoch(flow, when);
    extensions_on_move(self);
}

static void move(const struct cw_self *self, struct cw_qp *qp, cw_time when)
{
    struct hopper *flow = self->state;
    cache_put(&flow->cache, qp->port, ENTRY_MEASURED, when, flow->last_rtt);
    adopt(self, qp, flow->next_port, flow->next_rtt, when);
    self->counters[MOVES]++;
}

static inline void move_if_due(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper *flow = self->state;
    if (flow->phase != PHASE_HOLDING || self->now < qp->hold_until)
        return;
    self->counters[HOLD_TIME] += qp->hold_until - flow->held_since;
    move(self, qp, qp->hold_until);
}

/* Finds the best fresh result, if there is one, for `next_port` and `next_rtt`. */
static bool find_candidate(const struct cw_self *self, const struct cw_qp *qp)
{
    struct hopper *flow = self->state;
    if (qp->team_table)
        return team_find_candidate(self, qp);
    int best = cache_best(&flow->cache, self->now - flow->ttl);
    if (best == NO_ENTRY)
        return false;
    flow->next_port = flow->cache.ports[best];
    flow->next_rtt = flow->cache.rtts[best];
    return true;
}

static bool is_worth_moving(const struct cw_self *self, const struct cw_qp *qp)
{
    const struct hopper_config *config = self->config;
    const struct hopper *flow = self->state;
    cw_time cost = qp->team_table ? flow->extra->next_cost : flow->next_rtt;
    return cost < scale_time(config->delta, flow->avg);
}

static bool has_turn(const struct cw_self *self, const struct cw_qp *qp)
{
    return !qp->team_table || team_gives_turn(self, qp);
}

static void refuse(const struct cw_self *self)
{
    self->counters[REFUSED_MOVES]++;
    extensions_on_refusal(self);
}

/* hold_until = t_last + hold_gain x (predicted RTT of the last old packet - the new path's RTT) */
static void hold(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    flow->phase = PHASE_HOLDING;
    flow->held_since = qp->hold_until = self->now;
    if (qp->acked == qp->sent)
        return;
    double line = trend_at(&flow->trend, qp->last_send, flow->last_rtt);
    cw_time most = 2 * flow->last_rtt;
    cw_time predicted = line <= 0 ? 0 : line < (double)most ? (cw_time)(line + 0.5) : most;
    flow->predicted_rtt = cw_max(predicted, flow->base_rtt);
    flow->predicted_for = qp->last_send;
    cw_time gap = cw_max(flow->predicted_rtt - flow->next_rtt, 0);
    qp->hold_until = cw_max(self->now, qp->last_send + scale_time(config->hold_gain, gap));
}

static void try_to_move(const struct cw_self *self, struct cw_qp *qp)
{
    struct hopper *flow = self->state;
    if (!has_turn(self, qp) || !find_candidate(self, qp))
        return;
    flow->may_switch = false;
    if (is_worth_moving(self, qp)) {
        hold(self, qp);
        move_if_due(self, qp);
    } else {
        refuse(self);
    }
}

static void check_prediction(const struct cw_self *self, cw_time rtt)
{
    struct hopper *flow = self->state;
    cw_time error = rtt - flow->predicted_rtt;
    self->counters[PREDICTIONS]++;
    self->counters[PREDICTION_ERROR] += cw_max(error, -error);
    self->counters[LOW_PREDICTIONS] += error > 0;
    flow->predicted_for = CW_NEVER;
}

static inline void take_sample(const struct cw_self *self, struct cw_qp *qp, cw_time rtt)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    flow->last_rtt = measured_rtt(qp, rtt, config->rtt_noise);
    flow->avg += (cw_time)(config->alpha * (double)(flow->last_rtt - flow->avg));
    if (config->extended)
        extensions_on_sample(self, qp);
}

/* ---- Chunk mode ---- */

static void stop_awaiting(const struct cw_self *self, struct cw_qp *qp)
{
    struct hopper *flow = self->state;
    flow->phase = PHASE_SENDING;
    qp->hold_until = flow->extra->chunk_ready_at;
    *self->timer = CW_NEVER;
    self->counters[HOLD_TIME] += cw_max(self->now - qp->hold_until, 0);
}

/* Takes the first path that is good enough: a later reply has a longer RTT. */
static void decide_between_chunks(const struct cw_self *self, struct cw_qp *qp, bool may_wait)
{
    struct hopper *flow = self->state;
    bool found = has_turn(self, qp) && find_candidate(self, qp);
    if (found && is_worth_moving(self, qp))
        move(self, qp, self->now);
    else if (may_wait && cache_awaits_reply(&flow->cache, self->now - flow->ttl))
        return;
    else if (found)
        refuse(self);
    stop_awaiting(self, qp);
}

static void on_chunk_end(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    extensions_on_epoch_end(self);
    take_sample(self, qp, chunk_rtt(&flow->extra->chunk, &config->chunk, self->now, qp));
    if (flow->avg > flow->th_probe)
        send_probes(self, qp);
    if (flow->avg <= flow->th_cong)
        return;
    flow->phase = PHASE_AWAITING_PROBES;
    flow->extra->chunk_ready_at = qp->hold_until;
    qp->hold_until = CW_NEVER;
    *self->timer = self->now + config->qp_setup + flow->ttl;
    decide_between_chunks(self, qp, true);
}

static void hopper_on_timer(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper *flow = self->state;
    if (flow->phase == PHASE_AWAITING_PROBES)
        decide_between_chunks(self, qp, false);
    else
        chunk_on_timer(&flow->extra->chunk, qp);
}

/* ---- The other hooks ---- */

static void hopper_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    flow->base_rtt = chosen_base_rtt(config->base_rtt, &config->chunk, qp);
    flow->avg = flow->last_rtt = flow->base_rtt;
    flow->th_probe = scale_time(config->th_probe, flow->base_rtt);
    flow->th_cong = scale_time(config->th_cong, flow->base_rtt);
    flow->ttl = scale_time(config->ttl_probe, flow->base_rtt);
    flow->n_probes = (uint8_t)config->probes;
    flow->predicted_for = CW_NEVER;
    begin_epoch(flow, self->now);
    if (qp->team_table)
        team_choose_first_port(qp);
}

static void hopper_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    if (config->chunk.bytes)
        chunk_on_send(&flow->extra->chunk, &config->chunk, self, qp, packet);
    else
        move_if_due(self, qp);
}

static void hopper_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    move_if_due(self, qp);
    if (ack->sent_at == flow->predicted_for)
        check_prediction(self, ack->rtt);
    bool is_sample = ack->port == qp->port && !(ack->flags & CW_FLAG_RESENT);
    if (config->ecn_fusion && is_sample)
        round_count_marks(&flow->extra->marks, ack);
    if (config->chunk.bytes) {
        if (chunk_on_ack(&flow->extra->chunk, &config->chunk, self->now, qp, ack))
            on_chunk_end(self, qp);
        return;
    }
    if (!is_sample)
        return;

    take_sample(self, qp, ack->rtt);
    trend_add(&flow->trend, ack->sent_at, flow->last_rtt);
    if (flow->phase == PHASE_HOLDING)
        return;
    if (flow->avg > flow->th_probe && flow->may_probe)
        send_probes(self, qp);
    if (flow->avg > flow->th_cong && flow->may_switch)
        try_to_move(self, qp);
    if (ack->sent_at >= flow->epoch_start) {
        begin_epoch(flow, self->now);
        if (config->extended)
            extensions_on_epoch_end(self);
    }
}

static void hopper_on_probe_reply(const struct cw_self *self, struct cw_qp *qp,
                                  const struct cw_probe_reply *reply)
{
    const struct hopper_config *config = self->config;
    struct hopper *flow = self->state;
    move_if_due(self, qp);
    self->counters[PROBE_REPLIES]++;
    int entry = cache_find(&flow->cache, reply->port);
    if (entry == NO_ENTRY)
        return;
    struct cw_probe_reply result = *reply;
    result.rtt = measured_rtt(qp, reply->rtt, config->rtt_noise);
    cw_time asked_at = flow->cache.times[entry];
    cache_put(&flow->cache, result.port, ENTRY_MEASURED, self->now, result.rtt);
    extensions_on_reply(self, &result, asked_at);

    if (flow->phase == PHASE_AWAITING_PROBES)
        decide_between_chunks(self, qp, true);
    else if (!config->chunk.bytes && flow->phase == PHASE_SENDING && flow->avg > flow->th_cong &&
             flow->may_switch)
        try_to_move(self, qp);
}

/* The path may be dead, so there is nothing to wait for, and its last RTT means nothing. */
static void hopper_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    struct hopper *flow = self->state;
    if (flow->phase == PHASE_HOLDING)
        self->counters[HOLD_TIME] += cw_min(self->now, qp->hold_until) - flow->held_since;
    qp->hold_until = 0;
    cache_put(&flow->cache, qp->port, ENTRY_UNUSABLE, self->now, 0);
    if (find_candidate(self, qp)) {
        adopt(self, qp, flow->next_port, flow->next_rtt, self->now);
    } else {
        uint16_t port = qp->port;
        while (port == qp->port)
            port = extensions_draw_port(self, qp);
        adopt(self, qp, port, flow->base_rtt, self->now);
    }
    self->counters[TIMEOUT_MOVES]++;
}

static size_t hopper_state_size(const void *untyped)
{
    const struct hopper_config *config = untyped;
    bool has_extra = config->extended || config->chunk.bytes;
    return sizeof(struct hopper) + (has_extra ? sizeof(struct hopper_extra) : 0);
}

static bool hopper_wants_profile(const void *config)
{
    return ((const struct hopper_config *)config)->ports == PORTS_PROFILED;
}

const struct cw_scheme lb_hopper = {
    .abi = CW_SCHEME_ABI,
    .name = "hopper",
    .role = CW_ROLE_LB,
    .traits = CW_MOVES_FLOWS,
    .summary = "probe other paths when the RTT rises; move to a better one without reordering",
    .description =
        "When its RTT rises, a sender probes other UDP source ports. When it rises further, the "
        "sender moves to the best of them if that is clearly better, after a pause that lets the "
        "old path drain. From Nosrati and Ghaderi, arXiv:2506.08132, by its abstract and public "
        "summaries, which give the thresholds, delta and the number of probes. Our own: the exact "
        "pause, the bounds of an epoch, the probe's size, what a timeout does, the details of chunk "
        "mode, and the five extensions, which are off by default.",
    .params = hopper_params,
    .config_size = sizeof(struct hopper_config),
    .configure = hopper_configure,
    .counters = hopper_counters,
    .idle_reason = "no flow's RTT rose above hopper.th_probe",
    .sender = {
        .state_size = hopper_state_size,
        .on_start = hopper_on_start,
        .on_send = hopper_on_send,
        .on_ack = hopper_on_ack,
        .on_probe_reply = hopper_on_probe_reply,
        .on_timeout = hopper_on_timeout,
        .on_timer = hopper_on_timer,
        .peer_state_size = extensions_peer_size,
        .wants_profile = hopper_wants_profile,
        .team_table_size = team_table_size,
        .on_report = team_report,
    },
};
