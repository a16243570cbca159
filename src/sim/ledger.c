#include "sim/ledger.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sim/diagnose.h"
#include "sim/job_results.h"
#include "sim/model/telemetry.h"
#include "sim/tina/tina.h"
#include "workload/job/runtime.h"

/* In data packet-hops, a window counting as a few: some milliseconds. */
#define WORK_PER_REPORT 50000
#define WORK_PER_WINDOW 4

#define PATH_MIXING_TRAITS (CW_MOVES_FLOWS | CW_SPREADS | CW_STEERS_IN_SWITCHES)

static bool record(struct ledger *ledger, const struct flow_record *flow)
{
    return ledger->observer->on_flow(ledger->observer->argument, flow, ledger->err);
}

/* ---- Flows that end ---- */

static bool settle_message(struct ledger *ledger, const struct message *message)
{
    const struct model *model = ledger->model;
    struct connection *connection = message->connection;
    ledger->n_open--;
    ledger->last_end = cw_max(ledger->last_end, message->ended_at);
    if (message->record.fct == CW_NEVER) {
        connection->failed = true;
        diagnose_failed_flow(model, message, ledger->n_failed++, &ledger->result->diagnosis);
    } else {
        ledger->n_too_fast += message->record.fct < message->fastest;
        if (connection && workload_has_jobs(ledger->workload))
            job_results_weigh(ledger->workload, message);
        if (ledger->workload->ops->finished)
            ledger->workload->ops->finished(ledger->workload, message->record.id,
                                            message->ended_at + model->config.signal_delay);
    }
    if (!connection)
        return record(ledger, &message->record);
    if (--connection->n_open == 0 && ledger->sampler.meter.result)
        fairness_leave(&ledger->sampler.meter, connection, ledger->reached);
    if (connection->n_open == 0 && !connection->persistent)
        connections_close(&ledger->connections, connection, message->ended_at);
    return record(ledger, &message->record);
}

static bool settle_ended(struct ledger *ledger)
{
    bool ok = true;
    for (size_t i = 0; ok && i < ledger->ended.count; i++)
        ok = settle_message(ledger, ledger->ended.sorted[i]);
    if (ledger->sampler.meter.has_changed)
        fairness_note_changes(&ledger->sampler.meter, ledger->reached);
    return ok;
}

/* ---- Flows that start ---- */

static bool take_flow(struct ledger *ledger, struct flow *flow, struct lone_times *times,
                      struct flow_record *unfinished)
{
    if (!ledger->workload->ops->take(ledger->workload, flow, ledger->err) ||
        !lone_flow(ledger->lone, flow->src, flow->dst, flow->bytes, times, ledger->err))
        return false;
    flow->traffic_class =
        tenants_class(ledger->model->config.tenants, flow->src, flow->traffic_class);
    bool spreads = ledger->model->traits & CW_SPREADS;
    *unfinished = (struct flow_record){ .id = flow->id,
                                        .bytes = flow->bytes,
                                        .start = flow->start,
                                        .fct = CW_NEVER,
                                        .ideal = spreads ? times->all_paths : times->one_path,
                                        .src = flow->src,
                                        .dst = flow->dst,
                                        .traffic_class = flow->traffic_class };
    return true;
}

/* After a fault a path of more hops may be faster, and cells can beat store-and-forward. */
static cw_time least_possible(const struct ledger *ledger, const struct lone_times *times)
{
    if (ledger->faults.blueprint->faults.count || (ledger->model->traits & CW_CUTS_PACKETS))
        return 0;
    return ledger->model->traits & PATH_MIXING_TRAITS ? times->all_paths : times->one_path;
}

/* True if the run is of another tenant alone. What waits for the flow goes on. */
static bool skip_if_foreign(struct ledger *ledger, const struct flow *flow)
{
    const struct sim_config *config = &ledger->model->config;
    if (!config->only_tenant ||
        config->tenants->of_node[flow->src].tenant == config->only_tenant - config->tenants->items)
        return false;
    ledger->last_end = cw_max(ledger->last_end, flow->start);
    if (ledger->workload->ops->finished)
        ledger->workload->ops->finished(ledger->workload, flow->id,
                                        flow->start + config->signal_delay);
    return true;
}

static bool is_barred(const struct model *model, struct connection *connection)
{
    const struct sender *sender = sender_of(&model->connections, connection);
    struct five_tuple data = { connection->src, connection->dst, sender->qp.port, sender->dport };
    struct five_tuple ack = { data.dst, data.src, data.sport, data.dport };
    if (model->config.ns3_ports)
        ack = (struct five_tuple){ data.dst, data.src, data.dport, data.sport };
    return !tenants_admit(model->config.tenants, data) ||
           !tenants_admit(model->config.tenants, ack);
}

static bool start_reduction(struct ledger *ledger, const struct flow *flow,
                            const struct flow_record *unfinished)
{
    ledger->n_open++;
    if (!model_holds(ledger->model, flow->src))
        return true;
    struct message *message = malloc(sizeof *message);
    if (!message)
        return fail_no_memory(ledger->err);
    *message = (struct message){ .slot = NO_SLOT, .record = *unfinished };
    tina_start(ledger->model, flow->reduction - 1U, message);
    return true;
}

static bool start_flow(struct ledger *ledger)
{
    const struct model *model = ledger->model;
    const struct wire_format *wire = &model->config.wire;
    struct flow flow;
    struct lone_times times;
    struct flow_record unfinished;
    if (!take_flow(ledger, &flow, &times, &unfinished))
        return false;
    if (skip_if_foreign(ledger, &flow))
        return true;
    if (!ledger->n_started++)
        ledger->result->first_start = flow.start;
    ledger->last_progress = cw_max(ledger->last_progress, flow.start);
    if (UNLIKELY(flow.reduction))
        return start_reduction(ledger, &flow, &unfinished);
    if (ledger->carrier.start)
        return ledger->carrier.start(ledger->carrier.state, &flow, &times, &unfinished) ||
               fail_no_memory(ledger->err);

    struct connection *connection = connections_for(&ledger->connections, &flow, &times);
    if (!connection)
        return fail_no_memory(ledger->err);
    unfinished.is_barred =
        model->config.tenants && model_holds(model, flow.src) && is_barred(model, connection);
    if (connection->failed) {
        if (model->config.tenants)
            unfinished.is_barred = ranks_any(model->ranks, unfinished.is_barred);
        ledger->n_failed++;
        ledger->last_end = cw_max(ledger->last_end, flow.start);
        return record(ledger, &unfinished);
    }
    if (!connection->n_open && ledger->sampler.meter.result &&
        !fairness_join(&ledger->sampler.meter, connection, flow.id))
        return fail_no_memory(ledger->err);
    uint64_t n_packets = wire_packets(wire, flow.bytes);
    connection->packets += n_packets;
    connection->bytes += flow.bytes;
    connection->n_open++;
    ledger->n_open++;
    if (!model_holds(model, flow.src))
        return true;

    struct message *message = malloc(sizeof *message);
    if (!message)
        return fail_no_memory(ledger->err);
    *message = (struct message){
        .first_psn = connection->packets - n_packets,
        .end_psn = connection->packets,
        .last_payload = (uint32_t)(flow.bytes - (int64_t)(n_packets - 1) * wire->payload),
        .connection = connection,
        .fastest = least_possible(ledger, &times),
        .traced = ledger->observer->on_trace && tracer_follows(ledger->tracer, flow.id),
        .record = unfinished,
    };
    struct host *host = model_host(model, flow.src);
    sender_add_message(host, sender_of(&model->connections, connection), message);
    host->worker->driver->wake(host->worker, flow.src);
    return true;
}

static cw_time next_flow_start(const struct ledger *ledger)
{
    return ledger->workload->ops->next_start(ledger->workload);
}

/* ---- Windows ---- */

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
    sampler_catch_up(&ledger->sampler, ledger->model, now, (int64_t)ledger->n_open);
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
    while (next_flow_start(ledger) < span.end)
        if (!start_flow(ledger))
            return false;
    if (ledger->sampler.meter.has_changed)
        fairness_note_changes(&ledger->sampler.meter, span.start);
    return true;
}

bool ledger_turn(struct ledger *ledger, cw_time next_event, struct span *span)
{
    struct sim_result *result = ledger->result;
    cw_time window = ledger->model->window;
    struct tally tally = { .next_event = next_event,
                           .wants_stop = ledger->wants_stop,
                           .fingerprint = cw_mix64(ledger->n_started) + (uint64_t)ledger->reached };
    if (!tally_window(ledger->model, &tally, &ledger->ended, ledger->err) || !settle_ended(ledger))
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

/* ---- The end ---- */

static bool record_open_flows(struct ledger *ledger)
{
    struct flow_record *own = NULL;
    size_t count = 0, capacity = 0;
    for (const struct message *part = tina_list_unfinished(ledger->model); part;
         part = part->next) {
        if (!ARRAY_RESERVE(own, capacity, count + 1)) {
            free(own);
            return fail_no_memory(ledger->err);
        }
        own[count++] = part->record;
    }
    for (uint32_t slot = 0; slot < ledger->connections.n_slots; slot++) {
        const struct sender *sender = connections_sender(&ledger->connections, slot);
        for (struct message *message = sender ? sender->oldest : NULL; message;
             message = message->next) {
            if (message == sender->oldest) {
                message->record.retransmits = sender->retransmits;
                message->record.timeouts = sender->timeouts;
                message->record.path_moves = sender->path_moves;
            }
            if (!ARRAY_RESERVE(own, capacity, count + 1)) {
                free(own);
                return fail_no_memory(ledger->err);
            }
            own[count++] = message->record;
        }
    }
    const struct flow_record *all = ranks_gather(ledger->model->ranks, own, &count, sizeof *own);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = record(ledger, &all[i]);
    free(own);
    return ok;
}

static bool record_unstarted_flows(struct ledger *ledger)
{
    const struct sim_observer *observer = ledger->observer;
    struct sim_progress progress = { .now = ledger->result->end };
    for (uint64_t n = 1; next_flow_start(ledger) != CW_NEVER; n++) {
        struct flow flow;
        struct lone_times times;
        struct flow_record unfinished;
        if (!take_flow(ledger, &flow, &times, &unfinished) || !record(ledger, &unfinished))
            return false;
        if (n % WORK_PER_REPORT == 0 && observer->on_progress &&
            ranks_any(ledger->model->ranks,
                      !observer->on_progress(observer->argument, &progress))) {
            ledger->result->ending = END_INTERRUPTED;
            break;
        }
    }
    return true;
}

static void check_run(struct ledger *ledger)
{
    const struct model *model = ledger->model;
    struct notes *failed = &ledger->result->failed_checks;
    connections_audit(&ledger->connections);
    if (ledger->connections.misdelivered)
        notes_add(failed, NO_PLACE, "%" PRId64 " connections did not get each byte exactly once",
                  ledger->connections.misdelivered);
    if (ledger->n_too_fast)
        notes_add(failed, NO_PLACE, "%" PRIu64 " flows finished faster than the links allow%s",
                  ledger->n_too_fast,
                  model->traits & PATH_MIXING_TRAITS
                      ? ""
                      : " on one path; a scheme that uses more needs CW_MOVES_FLOWS, "
                        "CW_STEERS_IN_SWITCHES or CW_SPREADS in its .traits");

    int64_t drops = 0, wrong_sums = 0;
    for (unsigned i = 0; i < model->n_workers; i++) {
        drops += model->workers[i]->lossless_drops;
        wrong_sums += model->workers[i]->counters[COUNT_WRONG_SUMS];
    }
    ranks_sum(model->ranks, &drops);
    ranks_sum(model->ranks, &wrong_sums);
    if (wrong_sums)
        notes_add(failed, NO_PLACE, "%" PRId64 " results were not the exact sum", wrong_sums);
    /* No headroom covers the copies that a switch makes of a result. */
    if (drops && !model->tina && !ledger->connections.blueprint->headroom_is_short)
        notes_add(
            failed, NO_PLACE, "%" PRId64 " packets overflowed a buffer although PFC is on%s", drops,
            model->config.pause_lapse ? ": compat.pause_lapse lets paused links send; set it to 0"
                                      : "");
}

bool ledger_close(struct ledger *ledger)
{
    struct sim_result *result = ledger->result;
    result->last_progress = ledger->last_progress;
    if (result->ending != END_INTERRUPTED)
        diagnose_open_flows(&ledger->connections, result->end, &result->diagnosis);
    bool has_jobs = workload_has_jobs(ledger->workload);
    if (has_jobs && !job_results_close(ledger->model, ledger->workload, result, ledger->err))
        return false;
    bool abandons = result->ending != END_INTERRUPTED && ledger->workload->ops->abandon;
    if (abandons)
        ledger->workload->ops->abandon(ledger->workload, result->end);
    bool has_unstarted = abandons || (result->ending == END_UNTIL && !has_jobs);
    if (ledger->tuner && !tuner_finish(ledger->tuner, result, ledger->err))
        return false;
    if (ledger->routing && !routing_catch_up(ledger->routing, result->end - 1, ledger->err))
        return false;
    check_run(ledger);
    sampler_finish(&ledger->sampler, ledger->model, result->end, (int64_t)ledger->n_open);
    return tracer_catch_up(ledger->tracer, ledger->model, result->end, ledger->observer,
                           ledger->err) &&
           record_open_flows(ledger) && (!has_unstarted || record_unstarted_flows(ledger));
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
