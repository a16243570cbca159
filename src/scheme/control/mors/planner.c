/* Takes the hosts' reports, and once a slot does what is periodic. Without flows it sleeps. */
#include "scheme/control/mors/planner.h"

#include <stdlib.h>

#include "base/hints.h"
#include "scheme/control/mors/state.h"

#define CHECKED_SLOTS_AHEAD 10
#define BURSTS_FOR_A_PERIOD 3

/* ---- Flows ---- */

static struct mors_flow *find_flow(const struct mors_planner *planner,
                                   const struct cw_connection *connection)
{
    struct mors_flow *flow =
        connection->index < planner->n_indexes ? planner->flow_of[connection->index] : NULL;
    return flow && flow->connection.generation == connection->generation ? flow : NULL;
}

static bool make_room_for_flow(struct mors_planner *planner, uint32_t index)
{
    size_t before = planner->n_indexes, count = planner->n_flows + 1;
    if (!ARRAY_RESERVE(planner->flow_of, planner->n_indexes, (size_t)index + 1))
        return false;
    while (before < planner->n_indexes)
        planner->flow_of[before++] = NULL;
    return ARRAY_RESERVE(planner->flows, planner->flow_capacity, count) &&
           ARRAY_RESERVE(planner->due, planner->due_capacity, count) &&
           timers_reserve(&planner->timers, count);
}

static struct mors_flow *add_flow(struct mors_planner *planner,
                                  const struct cw_connection *connection, uint16_t port)
{
    const struct mors_config *config = planner->config;
    struct mors_flow *flow = make_room_for_flow(planner, connection->index)
                                 ? calloc(1, sizeof *flow + (size_t)config->history * sizeof(float))
                                 : NULL;
    if (!flow)
        return NULL;
    if (!planner->n_flows)
        planner->slot = planner->now / config->slot;
    *flow = (struct mors_flow){ .timer.order = connection->generation,
                                .connection = *connection,
                                .place = planner->n_flows,
                                .port = port,
                                .current = MORS_NO_PATH,
                                .first_slot = planner->slot };
    planner->flow_of[connection->index] = planner->flows[planner->n_flows++] = flow;
    return mors_list_paths(planner, flow) ? flow : NULL;
}

static void remove_flow(struct mors_planner *planner, struct mors_flow *flow)
{
    struct mors_flow *last = planner->flows[--planner->n_flows];
    planner->flows[last->place = flow->place] = last;
    planner->flow_of[flow->connection.index] = NULL;
    timers_set(&planner->timers, &flow->timer, CW_NEVER);
    mors_forget_paths(flow);
    free(flow->paths);
    free(flow);
}

/* ---- Reports ---- */

static void count_own_bytes(const struct mors_planner *planner, struct mors_flow *flow,
                            const struct cw_report *report)
{
    const struct mors_config *config = planner->config;
    const struct cw_controller *controller = planner->controller;
    const struct mors_status *status = report->signal.body;
    int64_t slot = status->last_send / config->slot;
    if (!status->fresh)
        return;
    double line_rate = (double)controller->links[controller->first_link[report->node]].rate;
    flow->sent[mors_ring_index(config, slot)] +=
        (float)((double)status->fresh * 8 * CW_SECOND / (line_rate * (double)config->slot));
    size_t path = mors_path_of_port(flow, status->port);
    for (uint32_t i = 0; path != MORS_NO_PATH && i < flow->paths[path].n_links; i++)
        mors_link_count_own(flow->paths[path].links[i], slot, status->fresh);
}

static bool take_status(struct mors_planner *planner, struct mors_flow *flow,
                        const struct cw_report *report)
{
    const struct mors_status *status = report->signal.body;
    if (!flow && !(flow = add_flow(planner, &report->connection, status->port)))
        return false;
    flow->heard_at = planner->now;
    count_own_bytes(planner, flow, report);
    if (status->is_mute && status->port == flow->port && flow->current != MORS_NO_PATH)
        mors_mute_path(planner, flow);
    mors_follow_status(planner, flow, status);
    return true;
}

static bool take_trail(struct mors_planner *planner, struct mors_flow *flow,
                       const struct mors_trail *trail)
{
    if (flow && !mors_learn_path(planner, flow, trail))
        return false;
    for (const struct cw_hop *hop = trail->hops; hop < trail->hops + trail->n_hops; hop++) {
        struct mors_link *link = planner->link_of[hop->link];
        if (!link || !link->n_users)
            continue;
        link->seen_at = planner->now;
        link->probes_lost = 0;
        if (!planner->config->oracle)
            mors_link_measure(link, hop);
    }
    return true;
}

/* ---- Once a slot ---- */

/* For the counters only. */
static void check_forecast(const struct mors_planner *planner, struct mors_link *link)
{
    if (!link->has_record || link->checked_slot >= planner->slot)
        return;
    struct mors_outlook outlook = mors_link_outlook(link, planner->now);
    if (link->checked_slot >= outlook.end)
        return;
    if (link->checked_slot && link->checked_slot >= outlook.first) {
        double bytes = link->capacity * (double)planner->config->slot;
        double load = mors_observed(link, link->checked_slot).share;
        planner->counters[MORS_BACKGROUND_BYTES] += (int64_t)(load * bytes);
        planner->counters[MORS_FORECAST_ERROR_BYTES] +=
            llabs((int64_t)((load - link->checked_load) * bytes));
    }
    link->checked_slot = planner->slot + CHECKED_SLOTS_AHEAD;
    link->checked_load = mors_forecast(&outlook, link->checked_slot).share;
}

static void advance_links(struct mors_planner *planner, bool analyses)
{
    int64_t n_periodic = 0;
    for (size_t i = 0; i < planner->n_links; i++) {
        struct mors_link *link = planner->links[i];
        struct cw_hop record;
        if (!link->n_users)
            continue;
        mors_link_advance(link, planner->slot);
        if (planner->config->oracle && cw_oracle_read(planner->controller, link->number, &record))
            mors_link_measure(link, &record);
        if (analyses)
            mors_link_find_period(link, planner->now, &planner->scratch);
        check_forecast(planner, link);
        n_periodic += link->period != 0;
    }
    planner->counters[MORS_LINK_PERIODS] = cw_max(planner->counters[MORS_LINK_PERIODS], n_periodic);
}

static void find_flow_period(struct mors_planner *planner, struct mors_flow *flow)
{
    const struct mors_config *config = planner->config;
    int64_t first = cw_max(flow->first_slot, planner->slot - config->history + 1);
    int64_t end = mors_settled_slot(config, planner->now);
    for (int64_t slot = first; slot < end; slot++)
        planner->scratch.values[slot - first] = flow->sent[mors_ring_index(config, slot)];
    flow->rhythm.coarse_period =
        config->slot * mors_find_period(&planner->scratch, end - first, config->r_min);
}

static void advance_flow(struct mors_planner *planner, struct mors_flow *flow, bool analyses)
{
    const struct mors_config *config = planner->config;
    if (planner->now - flow->heard_at > config->history * config->slot) {
        remove_flow(planner, flow);
        return;
    }
    if (flow->muted_at && planner->now - flow->muted_at > config->history * config->slot)
        mors_unmute_paths(flow);
    flow->sent[mors_ring_index(config, planner->slot)] = 0;
    bool changed = analyses && config->predict && flow->rhythm.count >= BURSTS_FOR_A_PERIOD;
    if (changed)
        find_flow_period(planner, flow);
    if (flow->is_planned && flow->current != MORS_NO_PATH &&
        mors_path_is_excluded(&flow->paths[flow->current])) {
        flow->is_planned = false;
        changed = true;
    }
    if (changed)
        mors_review(planner, flow);
}

static void begin_slot(struct mors_planner *planner)
{
    bool analyses = ++planner->slot % planner->config->analysis == 0;
    advance_links(planner, analyses);
    mors_send_probes(planner);
    for (size_t i = planner->n_flows; i--;)
        advance_flow(planner, planner->flows[i], analyses);
}

/* ---- Hooks ---- */

static int larger_first(const void *left, const void *right)
{
    const struct mors_flow *a = *(struct mors_flow *const *)left;
    const struct mors_flow *b = *(struct mors_flow *const *)right;
    if (a->next.bytes != b->next.bytes)
        return a->next.bytes > b->next.bytes ? -1 : 1;
    return (a->timer.order > b->timer.order) - (a->timer.order < b->timer.order);
}

static void review_due_flows(struct mors_planner *planner)
{
    size_t count = 0;
    while (planner->timers.next <= planner->now) {
        struct timer *timer = timers_take_first(&planner->timers);
        planner->due[count++] = CONTAINER_OF(timer, struct mors_flow, timer);
    }
    if (count > 1)
        qsort(planner->due, count, sizeof(struct mors_flow *), larger_first);
    for (size_t i = 0; i < count; i++)
        mors_review(planner, planner->due[i]);
}

static cw_time next_slot_start(const struct mors_planner *planner)
{
    return planner->n_flows ? (planner->slot + 1) * planner->config->slot : CW_NEVER;
}

bool mors_planner_fire_timer(const struct cw_self *self, struct cw_controller *controller)
{
    (void)controller;
    struct mors_planner *planner = self->state;
    planner->now = self->now;
    if (self->now >= next_slot_start(planner))
        begin_slot(planner);
    review_due_flows(planner);
    *self->timer = cw_min(next_slot_start(planner), planner->timers.next);
    return true;
}

bool mors_planner_take_report(const struct cw_self *self, struct cw_controller *controller,
                              const struct cw_report *report)
{
    (void)controller;
    struct mors_planner *planner = self->state;
    struct mors_flow *flow = find_flow(planner, &report->connection);
    bool ok = true;
    planner->now = self->now;
    if (report->signal.kind == MORS_STATUS)
        ok = take_status(planner, flow, report);
    else if (report->signal.kind == MORS_TRAIL)
        ok = take_trail(planner, flow, report->signal.body);
    else if (flow)
        remove_flow(planner, flow);
    *self->timer = cw_min(next_slot_start(planner), planner->timers.next);
    return ok;
}

size_t mors_planner_size(const void *config)
{
    (void)config;
    return sizeof(struct mors_planner);
}

bool mors_planner_start(const struct cw_self *self, struct cw_controller *controller)
{
    struct mors_planner *planner = self->state;
    *planner = (struct mors_planner){
        .config = self->config,
        .controller = controller,
        .counters = self->counters,
        .link_of = array_aligned(controller->n_links, sizeof(struct mors_link *)),
        .timers = TIMERS_EMPTY,
    };
    return planner->link_of && mors_series_init(&planner->scratch, planner->config->history);
}

void mors_planner_release(void *state)
{
    struct mors_planner *planner = state;
    for (size_t i = 0; i < planner->n_flows; i++) {
        free(planner->flows[i]->paths);
        free(planner->flows[i]);
    }
    for (size_t i = 0; i < planner->n_links; i++)
        free(planner->links[i]);
    free((void *)planner->link_of);
    free((void *)planner->links);
    free((void *)planner->flow_of);
    free((void *)planner->flows);
    free((void *)planner->due);
    timers_free(&planner->timers);
    mors_series_free(&planner->scratch);
}
