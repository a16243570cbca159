#include "workload/triggers.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/timers.h"

#define NO_FLOW UINT32_MAX

struct trigger_state {
    struct trigger rule;
    uint64_t activations;
    uint32_t first_waiting;
};

struct triggered {
    struct workload base;
    struct triggered_flow *flows;
    uint32_t *next_waiting; /* by flow, like `starts` */
    struct timer *starts;
    struct trigger_state *triggers;
    uint32_t n_flows, n_triggers;
    struct timers due;
};

static cw_time triggered_next_start(const struct workload *workload)
{
    return ((const struct triggered *)workload)->due.next;
}

static uint32_t pop_due(struct triggered *all)
{
    struct timer *first = timers_first(&all->due);
    timers_set(&all->due, first, CW_NEVER);
    return first->order;
}

static bool triggered_take(struct workload *workload, struct flow *flow, struct cw_error *err)
{
    struct triggered *all = (struct triggered *)workload;
    cw_time start = all->due.next;
    if (start == CW_NEVER)
        return workload_fail_empty(err);
    *flow = all->flows[pop_due(all)].flow;
    flow->start = start;
    return true;
}

static void release(struct triggered *all, struct trigger_state *trigger, uint32_t most,
                    cw_time start)
{
    for (; most && trigger->first_waiting != NO_FLOW; most--) {
        timers_set(&all->due, &all->starts[trigger->first_waiting], start);
        trigger->first_waiting = all->next_waiting[trigger->first_waiting];
    }
}

static void triggered_finished(struct workload *workload, uint64_t id, cw_time known_at)
{
    struct triggered *all = (struct triggered *)workload;
    for (int i = 0; i < MAX_ACTIVATIONS; i++) {
        if (all->flows[id].activates[i] == NO_TRIGGER)
            continue;
        struct trigger_state *trigger = &all->triggers[all->flows[id].activates[i]];
        if (trigger->rule.one_by_one)
            release(all, trigger, 1, known_at);
        else if (++trigger->activations == trigger->rule.count)
            release(all, trigger, all->n_flows, known_at);
    }
}

static void triggered_abandon(struct workload *workload, cw_time now)
{
    struct triggered *all = (struct triggered *)workload;
    for (uint32_t i = 0; i < all->n_triggers; i++)
        release(all, &all->triggers[i], all->n_flows, now);
}

static void triggered_free(struct workload *workload)
{
    struct triggered *all = (struct triggered *)workload;
    timers_free(&all->due);
    free(all->flows);
    free(all->next_waiting);
    free(all->starts);
    free(all->triggers);
    free(all);
}

static const struct workload_ops triggered_ops = {
    .next_start = triggered_next_start,
    .take = triggered_take,
    .finished = triggered_finished,
    .free = triggered_free,
    .abandon = triggered_abandon,
};

/* No flow is due when it is called. */
static void begin(struct triggered *all, const struct trigger *rules)
{
    for (uint32_t i = 0; i < all->n_triggers; i++)
        all->triggers[i] = (struct trigger_state){ .rule = rules[i], .first_waiting = NO_FLOW };
    for (uint32_t i = all->n_flows; i-- > 0;) {
        const struct triggered_flow *item = &all->flows[i];
        all->starts[i].order = i;
        if (item->waits_for == NO_TRIGGER) {
            timers_set(&all->due, &all->starts[i], item->flow.start);
        } else {
            all->next_waiting[i] = all->triggers[item->waits_for].first_waiting;
            all->triggers[item->waits_for].first_waiting = i;
        }
    }
}

/* Which flows start does not depend on when others finish, so a run in no time finds out. */
static uint32_t first_stuck(struct triggered *all)
{
    uint32_t stuck = all->n_flows;
    while (all->due.next != CW_NEVER)
        triggered_finished(&all->base, pop_due(all), 0);
    for (uint32_t i = 0; i < all->n_triggers; i++)
        if (all->triggers[i].first_waiting < stuck)
            stuck = all->triggers[i].first_waiting;
    return stuck;
}

bool workload_with_triggers(struct triggered_flow *flows, uint32_t n_flows,
                            const struct trigger *triggers, uint32_t n_triggers,
                            struct workload **workload, uint32_t *stuck, struct cw_error *err)
{
    *workload = NULL;
    struct triggered *all = malloc(sizeof *all);
    if (!all) {
        free(flows);
        return fail_no_memory(err);
    }
    *all = (struct triggered){ .base = { .ops = &triggered_ops, .n_flows = n_flows },
                               .flows = flows,
                               .next_waiting = calloc((size_t)n_flows + 1, sizeof(uint32_t)),
                               .starts = calloc((size_t)n_flows + 1, sizeof(struct timer)),
                               .triggers =
                                   calloc((size_t)n_triggers + 1, sizeof(struct trigger_state)),
                               .n_flows = n_flows,
                               .n_triggers = n_triggers,
                               .due = TIMERS_EMPTY };
    if (!all->next_waiting || !all->starts || !all->triggers ||
        !timers_reserve(&all->due, n_flows)) {
        triggered_free(&all->base);
        return fail_no_memory(err);
    }
    for (uint32_t i = 0; i < n_flows; i++) {
        all->base.classes |= (uint8_t)(1U << flows[i].flow.traffic_class);
        all->base.bytes += (double)flows[i].flow.bytes;
    }
    begin(all, triggers);
    *stuck = first_stuck(all);
    begin(all, triggers);
    *workload = &all->base;
    return true;
}
