/* The events of each instant come first. Then the pipes and streams that they touched settle. */
#include "sim/fast/fluid.h"

static void fire_switch_timer(struct fluid *fluid, struct switch_node *sw, uint32_t node)
{
    const struct node *facts = &fluid->model->topology->nodes[node];
    for (uint32_t i = 0; i < facts->n_ports; i++)
        counters_publish_port(fluid, &fluid->pipes[facts->first_port + i]);
    switch_fire_timer(sw);
    if (sw->timer_at != CW_NEVER)
        fluid_plan(fluid, sw->timer_at, FLUID_SWITCH, sw, node);
}

static void sound_alarm(struct fluid *fluid, struct pipe *pipe)
{
    if (pipe->alarm != fluid->now)
        return;
    pipe->alarm = CW_NEVER;
    if (pipe->due > fluid->now)
        pipe_set_alarm(fluid, pipe);
    else if (!pipe->is_due)
        pipe_list_due(fluid, pipe);
}

static void start_tick(struct fluid *fluid)
{
    for (; fluid->on_tick; fluid->on_tick = fluid->on_tick->next_on_tick) {
        struct pipe *pipe = fluid->on_tick;
        pipe->is_on_tick = false;
        if (pipe->due > fluid->now) {
            pipe->next_early = fluid->early;
            fluid->early = pipe;
        } else if (!pipe->is_due) {
            pipe_list_due(fluid, pipe);
        }
    }
}

static void handle(struct fluid *fluid, struct event event)
{
    struct stream *stream = event.subject;
    switch ((enum fluid_event)event.kind) {
    case FLUID_PIPE:
        sound_alarm(fluid, event.subject);
        return;
    case FLUID_TICK:
        start_tick(fluid);
        return;
    case FLUID_STORE:
        store_make_stale(fluid, event.subject);
        return;
    case FLUID_SAMPLE:
        sample_go_on(fluid, event.subject, event.detail);
        return;
    case FLUID_MARK:
        if (stream->generation == event.detail && stream->mark_due == event.time)
            stream_look_for_marks(fluid, stream);
        return;
    case FLUID_CNP:
        if (stream->generation == event.detail)
            stream_on_cnp(fluid, stream);
        return;
    case FLUID_TAIL:
        batch_follow_tail(fluid, event.subject);
        return;
    case FLUID_END:
        batch_arrive(fluid, event.subject);
        return;
    case FLUID_SWITCH:
        if (((struct switch_node *)event.subject)->timer_at == event.time)
            fire_switch_timer(fluid, event.subject, event.detail);
        return;
    }
}

static struct pipe *take_due(struct pipe **list)
{
    struct pipe *pipe = *list;
    *list = pipe->next_due;
    pipe->is_due = false;
    pipe->due = CW_NEVER;
    return pipe;
}

/* In this order each steps once, and what the stores see adds up. Returns the steps. */
static int64_t settle(struct fluid *fluid)
{
    for (int64_t count = 0;; count++) {
        if (fluid->due[false]) {
            queue_step(fluid, take_due(&fluid->due[false]));
        } else if (fluid->stale) {
            fluid_review(fluid);
        } else if (fluid->due[true]) {
            nic_step(fluid, take_due(&fluid->due[true]));
        } else if (fluid->stale_stores) {
            for (; fluid->stale_stores; fluid->stale_stores = fluid->stale_stores->next_stale)
                store_review(fluid, fluid->stale_stores);
        } else {
            for (; fluid->early; fluid->early = fluid->early->next_early)
                if (!fluid->early->is_on_tick)
                    pipe_set_alarm(fluid, fluid->early);
            return count;
        }
    }
}

void fluid_run_events(struct fluid *fluid, cw_time until)
{
    int64_t count = settle(fluid);
    for (struct event event; agenda_take(&fluid->agenda, until, &event); count++) {
        fluid_set_time(fluid, event.time);
        handle(fluid, event);
        if (!agenda_has_more_now(&fluid->agenda))
            count += settle(fluid);
    }
    fluid->ledger->work_reported -= count; /* a step is about as much work as a packet-hop */
}
