#include "sim/ledger.h"

#include "sim/ledger/flows.h"
#include "sim/model/telemetry.h"

/* In data packet-hops, a window counting as a few: some milliseconds. */
#define WORK_PER_REPORT 50000
#define WORK_PER_WINDOW 4

/* False if an observer wants the run to stop. Ranks learn that from the next tally. */
static bool note_progress(struct ledger *ledger, const struct tally *tally)
{
    int64_t work = WORK_PER_WINDOW * ++ledger->n_windows + tally->data_packet_hops;
    if (tally->packets_delivered != ledger->packets_delivered)
        ledger->last_progress = ledger->reached;
    ledger->packets_delivered = tally->packets_delivered;

    if (ledger->observer->on_progress && work - ledger->work_reported >= WORK_PER_REPORT) {
        ledger->work_reported = work;
        struct sim_progress progress = { ledger->reached, ledger->n_started - ledger->n_open,
                                         tally->bytes_delivered };
        ledger->wants_stop = !ledger->observer->on_progress(ledger->observer->argument, &progress);
    }
    return !(ledger->model->ranks ? tally->wants_stop : ledger->wants_stop);
}

/* When the run ends unless something changes, and why. */
static cw_time horizon(const struct ledger *ledger, enum sim_ending *ending)
{
    const struct model *model = ledger->model;
    cw_time until = cw_min(model->config.until, 2 * TIME_LIMIT);
    *ending = END_UNTIL;
    if (next_flow_start(ledger) != CW_NEVER || (ledger->n_open && ledger->faults.next != CW_NEVER))
        return until;
    if (!ledger->n_open) {
        *ending = END_WORKLOAD;
        return cw_min(until, ledger->last_end + model->config.signal_delay);
    }
    cw_time stalled = ledger->last_progress + model->config.stall_time;
    stalled = (stalled / model->window + 1) * model->window;
    if (stalled < until)
        *ending = END_STALLED;
    return cw_min(stalled, until);
}

static bool fail(struct ledger *ledger)
{
    ledger->failed = true;
    return false;
}

static bool record_until(struct ledger *ledger, cw_time now)
{
    if (!ledger->n_started && next_flow_start(ledger) < now + ledger->model->window) {
        sampler_start(&ledger->sampler, ledger->model, now);
        tracer_start(ledger->tracer, ledger->model, now);
    }
    sampler_catch_up(&ledger->sampler, ledger->model, now);
    return tracer_catch_up(ledger->tracer, ledger->model, now, ledger->observer, ledger->err);
}

static bool open_window(struct ledger *ledger, struct span span)
{
    struct workload *workload = ledger->workload;
    if (workload->ops->advance &&
        !workload->ops->advance(workload, span.end, &ledger->last_end, ledger->err))
        return false;
    if (!record_until(ledger, span.start))
        return false;
    if (ledger->tuner && !tuner_catch_up(ledger->tuner, span.start, ledger->err))
        return false;
    if (ledger->routing && !routing_catch_up(ledger->routing, span.start, ledger->err))
        return false;
    if (ledger->faults.next <= span.start) {
        ledger->last_progress = cw_max(ledger->last_progress, span.start);
        if (!faults_apply(&ledger->faults, ledger->err) ||
            (ledger->routing && !routing_follow_routes(ledger->routing, span.start, ledger->err)))
            return false;
    }
    if (ledger->model->roles[CW_ROLE_LB].sender.on_report)
        teams_catch_up(&ledger->connections.teams, ledger->model,
                       ledger->connections.blueprint->network.base_rtt, span.start);
    if (ledger->controller &&
        !controller_run(ledger->controller, span.start, span.end, ledger->err))
        return false;
    connections_reclaim(&ledger->connections, span.start);
    return ledger_start_flows(ledger, span);
}

bool ledger_turn(struct ledger *ledger, cw_time next_event, struct span *span)
{
    struct sim_result *result = ledger->result;
    cw_time window = ledger->model->window;
    struct tally tally = { .next_event = next_event,
                           .wants_stop = ledger->wants_stop,
                           .fingerprint = cw_mix64(ledger->n_started) + (uint64_t)ledger->reached };
    if (!tally_window(ledger->model, &tally, &ledger->ended, ledger->err) ||
        !ledger_settle_flows(ledger))
        return fail(ledger);
    next_event = tally.next_event;
    if (ledger->model->trails.pages)
        telemetry_return_trails(ledger->model);
    if (ledger->controller && !controller_collect(ledger->controller, &next_event, ledger->err))
        return fail(ledger);
    bool go_on = note_progress(ledger, &tally);

    result->end = horizon(ledger, &result->ending);
    next_event = cw_min(next_event, ledger->faults.next);
    cw_time next = cw_max(cw_min(next_event, next_flow_start(ledger)), ledger->reached);
    if (next >= result->end)
        return false;
    if (!go_on) {
        result->ending = END_INTERRUPTED;
        result->end = ledger->reached;
        return false;
    }

    span->start = next - next % window;
    ledger->reached = span->start + window;
    span->end = cw_min(ledger->reached, result->end);
    return open_window(ledger, *span) || fail(ledger);
}

void ledger_free(struct ledger *ledger)
{
    ended_messages_free(&ledger->ended, ledger->model);
    sampler_free(&ledger->sampler);
    controller_free(ledger->controller);
    tuner_free(ledger->tuner);
    routing_free(ledger->routing);
    connections_free(&ledger->connections);
    faults_free(&ledger->faults);
}
