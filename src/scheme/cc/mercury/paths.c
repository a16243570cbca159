/*
 * Mercury's path choice. Each ACK prices its path from the mark, the queueing delay and how far
 * the packet was overtaken. A path that is no dearer than the mean earns the next packet; when none
 * has, the cheaper of the next two in turn takes it. Costs fade, so a shunned path is tried again.
 */
#include "scheme/cc/mercury/state.h"

#define MAX_DELAY_COST 4
#define MAX_LATE_COST 2
#define LOSS_COST 8
#define MEAN_GAIN (1.0 / 16)

enum {
    REUSED,
    EXPLORED,
    BLAMED
};

static uint8_t *path_taken(const struct cw_self *self, uint64_t psn)
{
    const struct mercury_config *config = self->config;
    struct mercury_paths *state = self->state;
    return (uint8_t *)&state->paths[config->n_paths] + (psn & (config->ring_size - 1));
}

double mercury_aged_cost(const struct mercury_paths *state, uint32_t path, cw_time now)
{
    const struct mercury_path *facts = &state->paths[path];
    if (now - facts->sampled_at < state->half_life)
        return facts->cost;
    int64_t halvings = (now - facts->sampled_at) / state->half_life;
    return halvings < 63 ? facts->cost / (double)(INT64_C(1) << halvings) : 0;
}

static uint8_t take_oldest(struct mercury_paths *state)
{
    uint8_t path = state->ready[state->oldest];
    state->oldest = (uint8_t)((state->oldest + 1) % MERCURY_READY);
    state->n_ready--;
    return path;
}

static uint8_t take_newest(struct mercury_paths *state)
{
    return state->ready[(state->oldest + --state->n_ready) % MERCURY_READY];
}

static void add_ready(struct mercury_paths *state, uint32_t path)
{
    if (state->n_ready == MERCURY_READY)
        take_oldest(state);
    state->ready[(state->oldest + state->n_ready++) % MERCURY_READY] = (uint8_t)path;
}

static uint32_t next_in_turn(const struct mercury_config *config, struct mercury_paths *state)
{
    uint32_t path = state->cursor;
    state->cursor = path + 1 == config->n_paths ? 0 : path + 1;
    return path;
}

static uint32_t explore(const struct cw_self *self)
{
    struct mercury_paths *state = self->state;
    uint32_t first = next_in_turn(self->config, state);
    if (!state->has_sample)
        return first;
    uint32_t second = next_in_turn(self->config, state);
    return mercury_aged_cost(state, second, self->now) < mercury_aged_cost(state, first, self->now)
               ? second
               : first;
}

static void paths_on_start(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mercury_config *config = self->config;
    struct mercury_paths *state = self->state;
    state->half_life = cw_max((cw_time)(config->half_life * (double)qp->base_rtt), 1);
    qp->port = state->first_port = sprayer_first_port(qp, config->n_paths);
}

static void paths_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    struct mercury_paths *state = self->state;
    self->counters[state->n_ready ? REUSED : EXPLORED]++;
    uint32_t path = !state->n_ready                  ? explore(self)
                    : packet->flags & CW_FLAG_RESENT ? take_newest(state)
                                                     : take_oldest(state);
    *path_taken(self, qp->next) = (uint8_t)path;
    qp->port = (uint16_t)(state->first_port + path);
}

/* For the loss of the oldest packet. */
static void blame(const struct cw_self *self, struct cw_qp *qp)
{
    const struct mercury_config *config = self->config;
    struct mercury_paths *state = self->state;
    if (qp->sent - qp->acked > config->ring_size)
        return;
    state->paths[*path_taken(self, qp->acked)] = (struct mercury_path){ LOSS_COST, self->now };
    self->counters[BLAMED]++;
}

/* s = w_e ecn + w_d min(q / T, 4) + w_o min(late / L_ref, 2) */
static double cost_of(const struct mercury_config *config, const struct cw_qp *qp,
                      const struct cw_ack *ack)
{
    double delay = (double)sprayer_queueing(qp, ack) / (config->target * (double)qp->base_rtt);
    double late = ack->tag[REORDER_TAG_LATE] / (double)config->late_ref;
    return (ack->flags & CW_FLAG_MARKED ? config->ecn_weight : 0) +
           config->delay_weight * sprayer_clamp(delay, 0, MAX_DELAY_COST) +
           config->late_weight * sprayer_clamp(late, 0, MAX_LATE_COST);
}

static void paths_on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    const struct mercury_config *config = self->config;
    struct mercury_paths *state = self->state;
    if (ack->flags & CW_FLAG_NACK) {
        if (reorder_is_gap_notice(qp, ack))
            blame(self, qp);
        return;
    }
    uint32_t path = (uint16_t)(ack->port - state->first_port);
    double sample = cost_of(config, qp, ack);
    double cost =
        (1 - config->gain) * mercury_aged_cost(state, path, self->now) + config->gain * sample;
    state->paths[path] = (struct mercury_path){ cost, self->now };
    state->has_sample = true;
    bool is_marked = ack->flags & CW_FLAG_MARKED && config->ecn_weight > 0;
    if (!is_marked && cost <= state->mean_cost + config->margin)
        add_ready(state, path);
    state->mean_cost += (sample - state->mean_cost) * MEAN_GAIN;
}

static size_t paths_size(const void *untyped)
{
    const struct mercury_config *config = untyped;
    return sizeof(struct mercury_paths) + (size_t)config->n_paths * sizeof(struct mercury_path) +
           config->ring_size;
}

static const struct cw_counter paths_counters[] = {
    [REUSED] = { "reused", CW_COUNTER_SUM, "packets sent on a path that an ACK had found good" },
    [EXPLORED] = { "explored", CW_COUNTER_SUM, "packets sent when no such path was ready" },
    [BLAMED] = { "blamed", CW_COUNTER_SUM, "times that a path was shunned for a loss" },
    { 0 },
};

const struct cw_scheme mercury_path_choice = {
    .abi = CW_SCHEME_ABI,
    .name = "mercury",
    .role = CW_ROLE_LB,
    .summary = "sprays over the paths with the least marks, delay and lateness",
    .counters = paths_counters,
    .sender = {
        .state_size = paths_size,
        .on_start = paths_on_start,
        .on_send = paths_on_send,
        .on_ack = paths_on_ack,
        .on_timeout = blame,
    },
};
