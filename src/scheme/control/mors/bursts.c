/*
 * A forecast burst is planned one slot before an order would have to leave. Any other is planned
 * when its sender reports it. Until then it stays booked on its flow's current path.
 */
#include <stdlib.h>

#include "scheme/control/mors/state.h"

#define OVERDUE_PART_OF_PERIOD 4
#define SLOTS_BOOKED_AHEAD 2 /* at least, while a burst lasts: its next status comes within one */

void mors_cancel_bookings(struct mors_flow *flow)
{
    while (flow->n_bookings)
        mors_cancel(&flow->paths[flow->current], flow->bookings[--flow->n_bookings]);
}

static int forecast_bursts(const struct mors_planner *planner, const struct mors_flow *flow,
                           struct mors_burst *bursts)
{
    int count = mors_rhythm_forecast(&flow->rhythm, bursts, MORS_BURSTS_AHEAD);
    cw_time delay = count ? cw_max(planner->now - bursts[0].start, 0) : 0;
    if (delay > flow->rhythm.coarse_period / OVERDUE_PART_OF_PERIOD || (delay && flow->is_sending))
        return 0;
    for (int i = 0; i < count; i++)
        bursts[i].start += delay;
    return count;
}

/* What is left of the present burst, and then those forecast. */
static int coming_bursts(const struct mors_planner *planner, const struct mors_flow *flow,
                         struct mors_burst *bursts)
{
    if (!flow->is_sending)
        return forecast_bursts(planner, flow, bursts);
    int64_t left = mors_rhythm_expected_bytes(&flow->rhythm) - flow->status.sent;
    bursts[0] = (struct mors_burst){ planner->now, cw_max(left, 1) };
    return 1 + forecast_bursts(planner, flow, bursts + 1);
}

static void plan(struct mors_planner *planner, struct mors_flow *flow, struct mors_burst burst)
{
    size_t best = mors_choose(flow->paths, flow->n_paths, flow->current, burst, planner->now);
    flow->is_planned = true;
    if (best == flow->current)
        return;
    flow->current = best;
    flow->port = flow->paths[best].port;
    mors_order(planner, flow, MORS_MOVE, &flow->port, 1);
    planner->counters[MORS_MOVES]++;
}

void mors_review(struct mors_planner *planner, struct mors_flow *flow)
{
    const struct mors_config *config = planner->config;
    struct mors_burst bursts[MORS_BURSTS_AHEAD + 1];
    mors_cancel_bookings(flow);
    int count = flow->current == MORS_NO_PATH ? 0 : coming_bursts(planner, flow, bursts);
    if (!count) {
        flow->is_planned = false;
        timers_set(&planner->timers, &flow->timer, CW_NEVER);
        return;
    }
    cw_time plan_at = bursts[0].start - config->slot - config->order_lag;
    if (!flow->is_planned && plan_at <= planner->now)
        plan(planner, flow, bursts[0]);

    cw_time until = flow->is_sending ? planner->now + SLOTS_BOOKED_AHEAD * config->slot : 0;
    for (int i = 0; i < count; i++)
        flow->bookings[flow->n_bookings++] =
            mors_book(&flow->paths[flow->current], bursts[i], i ? 0 : until, planner->now);
    flow->next = bursts[0];
    cw_time wake = flow->is_planned ? bursts[0].start + config->slot : plan_at;
    timers_set(&planner->timers, &flow->timer, flow->is_sending ? CW_NEVER : wake);
}

static void begin_burst(struct mors_planner *planner, struct mors_flow *flow, cw_time start)
{
    struct mors_burst forecast;
    cw_time period = mors_rhythm_period(&flow->rhythm);
    bool was_forecast = mors_rhythm_forecast(&flow->rhythm, &forecast, 1);
    flow->is_sending = true;
    if (!mors_rhythm_begin(&flow->rhythm, start)) {
        flow->is_planned = false;
        return;
    }
    planner->counters[MORS_BURSTS]++;
    if (was_forecast) {
        planner->counters[MORS_PREDICTED_BURSTS]++;
        planner->counters[MORS_PERIODS] += period;
        planner->counters[MORS_START_ERROR] += llabs(start - forecast.start);
    }
}

void mors_follow_status(struct mors_planner *planner, struct mors_flow *flow,
                        const struct mors_status *status)
{
    if (!status->is_large || (status->is_over && !flow->is_sending))
        return;
    bool begins = !flow->is_sending;
    if (begins)
        begin_burst(planner, flow, status->start);
    flow->status = *status;
    mors_rhythm_extend(&flow->rhythm, status->posted, status->last_send);
    if (status->is_over)
        flow->is_sending = flow->is_planned = false;

    bool runs_out = !flow->n_bookings || flow->bookings[0].end <= planner->slot + 2;
    if (begins || !flow->is_planned || runs_out)
        mors_review(planner, flow);
}
