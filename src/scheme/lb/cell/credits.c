/* The egress leaf: each host's port grants credit to the streams that wait for it, in turn. */
#include "base/hints.h"
#include "scheme/lb/cell/state.h"

/* Under a long queue the grants slow down to this share of the port's rate, and then stop. */
#define SLOWEST_PACE 0.125

struct source *credits_source_of(const struct visit *at, const struct cw_packet *packet)
{
    struct cell_switch *state = at->state;
    uint16_t *number = &state->outlet_of[packet->dst];
    if (!*number) {
        state->outlets[state->n_outlets] =
            (struct outlet){ .host = packet->dst, .timer.order = state->n_outlets };
        *number = (uint16_t)++state->n_outlets;
    }
    size_t leaf = (size_t)(*number - 1) * at->config->n_edges + at->sw->edge_of_host[packet->src];
    return &state->sources[leaf * at->config->n_classes + packet->traffic_class];
}

static void account(struct outlet *outlet, struct source *source, int64_t granted, int64_t settled)
{
    outlet->outstanding -= cw_max(source->granted - source->settled, 0);
    source->granted = granted;
    source->settled = cw_max(source->settled, settled);
    outlet->outstanding += cw_max(source->granted - source->settled, 0);
}

static void join_line(struct outlet *outlet, struct source *source)
{
    source->next_waiting = NULL;
    *(outlet->first_waiting ? &outlet->last_waiting->next_waiting : &outlet->first_waiting) =
        source;
    outlet->last_waiting = source;
}

static void tell_total(const struct visit *at, const struct outlet *outlet,
                       const struct source *source)
{
    size_t traffic_class = (size_t)(source - at->state->sources) % at->config->n_classes;
    struct cw_packet address = { .src = outlet->host,
                                 .dst = source->sender,
                                 .traffic_class = (uint8_t)traffic_class };
    cell_tell(at, address, MESSAGE_GRANT, source->granted);
}

static void grant_next(const struct visit *at, struct outlet *outlet)
{
    struct source *source = outlet->first_waiting;
    outlet->first_waiting = source->next_waiting;
    int64_t granted = source->granted + at->config->credit;
    bool crosses_fabric = !is_local(at, source->sender);
    account(outlet, source, granted, crosses_fabric ? 0 : granted);
    if (source->granted < source->asked)
        join_line(outlet, source);
    if (crosses_fabric) {
        struct cw_packet alarm = { .sent_at = granted };
        alarm.tag[TAG_SOURCE] = (uint32_t)(source - at->state->sources);
        hold_for(at, &at->state->credit_alarms, alarm, at->config->credit_timeout);
    }
    at->counters[GRANTS]++;
    tell_total(at, outlet, source);
}

struct port_load {
    double bytes_per_tick;
    int64_t queued;
};

/* Over the host's live links. */
static struct port_load load_of(const struct visit *at, const struct outlet *outlet)
{
    struct port_load load = { .queued = outlet->reassembling };
    struct cw_next_hops hops = cw_switch_next_hops(at->sw, outlet->host);
    for (uint32_t i = 0; i < hops.count; i++) {
        load.bytes_per_tick += (double)at->sw->ports[hops.ports[i]].rate / (8.0 * CW_SECOND);
        load.queued += cw_switch_queued(at->sw, hops.ports[i]);
    }
    return load;
}

/* The bytes that the port sends in a time, but enough to keep it busy with large packets. */
static double allowance(const struct cell_config *config, struct port_load load, cw_time time)
{
    return (double)cw_max((int64_t)((double)time * load.bytes_per_tick),
                          2 * (config->credit + config->full_packet));
}

/* Streams that still wait will ask again, or give up. */
static void dismiss_all(struct outlet *outlet)
{
    for (; outlet->first_waiting; outlet->first_waiting = outlet->first_waiting->next_waiting)
        outlet->first_waiting->asked = outlet->first_waiting->granted;
}

/* Returns when to try again; CW_NEVER if that takes a request, or credit that comes back. */
static cw_time try_grant(const struct visit *at, struct outlet *outlet)
{
    const struct cell_config *config = at->config;
    if (!outlet->first_waiting)
        return CW_NEVER;
    if (at->now < outlet->free_at)
        return outlet->free_at;
    struct port_load load = load_of(at, outlet);
    if (load.bytes_per_tick == 0)
        dismiss_all(outlet);
    if (!outlet->first_waiting ||
        (double)outlet->outstanding >= allowance(config, load, config->window))
        return CW_NEVER;

    double pace = 2 - (double)load.queued / allowance(config, load, config->queue);
    if (pace > 0)
        grant_next(at, outlet);
    pace = pace > 1 ? 1 : pace < SLOWEST_PACE ? SLOWEST_PACE : pace;
    double gap = (double)config->credit / (load.bytes_per_tick * config->speedup * pace);
    outlet->free_at = at->now + cw_max((cw_time)gap, 1);
    return outlet->first_waiting ? outlet->free_at : CW_NEVER;
}

static void serve(const struct visit *at, struct outlet *outlet)
{
    timers_set(&at->state->grant_timers, &outlet->timer, try_grant(at, outlet));
}

void credits_take_request(const struct visit *at, const struct cw_packet *request)
{
    if (!cw_switch_next_hops(at->sw, request->dst).count)
        return;
    struct source *source = credits_source_of(at, request);
    struct outlet *outlet = outlet_of_source(at, source);
    source->sender = request->src;
    if (source->asked == source->granted && wide_tag(request) > source->asked)
        join_line(outlet, source);
    source->asked = cw_max(source->asked, wide_tag(request));
    /* The answer replaces a lost grant, or shows that the stream only has to wait its turn. */
    if (request->tag[TAG_MESSAGE] == MESSAGE_REPEATED_REQUEST)
        tell_total(at, outlet, source);
    serve(at, outlet);
}

static void settle(const struct visit *at, struct source *source, int64_t total)
{
    struct outlet *outlet = outlet_of_source(at, source);
    account(outlet, source, source->granted, total);
    if (!outlet->timer.position)
        serve(at, outlet);
}

/* Takes the alarms that are due, and those whose credit has come back. */
static void expire_credits(const struct visit *at)
{
    struct cw_hold *alarms = &at->state->credit_alarms;
    while (alarms->head) {
        const struct cw_packet *alarm = cw_hold_peek(alarms);
        struct source *source = &at->state->sources[alarm->tag[TAG_SOURCE]];
        int64_t total = alarm->sent_at;
        bool is_open = source->settled < total;
        if (is_open && wide_tag(alarm) > at->now)
            return;
        cw_switch_unhold(at->sw, alarms, false);
        at->counters[EXPIRED_CREDITS] += is_open;
        if (is_open)
            settle(at, source, total);
    }
}

void credits_take_cell(const struct visit *at, struct source *source, const struct cw_packet *cell)
{
    int32_t ahead = (int32_t)(cell->tag[TAG_CREDIT] - (uint32_t)source->settled);
    if (ahead <= 0)
        return;
    settle(at, source, source->settled + ahead);
    expire_credits(at);
}

void credits_on_timer(const struct visit *at)
{
    struct timers *timers = &at->state->grant_timers;
    expire_credits(at);
    while (timers->next <= at->now)
        serve(at, CONTAINER_OF(timers_first(timers), struct outlet, timer));
}
