#include "sim/ledger/flows.h"

#include <stdlib.h>

#include "sim/diagnose.h"
#include "sim/tina/tina.h"

/* Generated traffic may go on for far longer than the run. */
#define MOST_UNSTARTED_FLOWS 100000

static bool record(struct ledger *ledger, const struct flow_record *flow)
{
    return ledger->observer->on_flow(ledger->observer->argument, flow, ledger->err);
}

/* ---- Flows that end ---- */

static void tell_workload(const struct ledger *ledger, const struct message *message)
{
    struct workload *workload = ledger->workload;
    if (workload->ops->weigh && message->connection)
        workload->ops->weigh(workload, &(struct flow_timing){ .id = message->record.id,
                                                              .start = message->record.start,
                                                              .end = message->ended_at,
                                                              .ideal = message->record.ideal,
                                                              .round_trip = message->round_trip,
                                                              .sport = message->sport,
                                                              .dport = message->dport });
    if (workload->ops->finished)
        workload->ops->finished(workload, message->record.id,
                                message->ended_at + ledger->model->config.signal_delay);
}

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
        tell_workload(ledger, message);
    }
    if (!connection)
        return record(ledger, &message->record);
    if (--connection->n_open == 0 && ledger->sampler.meter.result)
        fairness_leave(&ledger->sampler.meter, connection, ledger->reached);
    if (connection->n_open == 0 && !connection->persistent)
        connections_close(&ledger->connections, connection, message->ended_at);
    return record(ledger, &message->record);
}

bool ledger_settle_flows(struct ledger *ledger)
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

static bool start_on_queue_pair(struct ledger *ledger, const struct flow *flow,
                                const struct lone_times *times, struct flow_record unfinished)
{
    const struct model *model = ledger->model;
    struct connection *connection = connections_for(&ledger->connections, flow, times);
    if (!connection)
        return fail_no_memory(ledger->err);
    unfinished.is_barred = model->config.tenants && connection_is_barred(model, connection);
    if (connection->failed) {
        if (model->config.tenants)
            unfinished.is_barred = ranks_any(model->ranks, unfinished.is_barred);
        ledger->n_failed++;
        ledger->last_end = cw_max(ledger->last_end, flow->start);
        return record(ledger, &unfinished);
    }
    if (!connection->n_open && ledger->sampler.meter.result &&
        !fairness_join(&ledger->sampler.meter, connection, flow->id))
        return fail_no_memory(ledger->err);
    struct message message = {
        .fastest = least_possible(ledger, times),
        .traced = ledger->observer->on_trace && tracer_follows(ledger->tracer, flow->id),
        .record = unfinished,
    };
    ledger->n_open++;
    return connection_post(model, connection, &message) || fail_no_memory(ledger->err);
}

static bool start_flow(struct ledger *ledger)
{
    struct flow flow;
    struct lone_times times;
    struct flow_record unfinished;
    if (!take_flow(ledger, &flow, &times, &unfinished))
        return false;
    if (!ledger->n_started++)
        ledger->result->first_start = flow.start;
    ledger->last_progress = cw_max(ledger->last_progress, flow.start);
    if (UNLIKELY(flow.reduction)) {
        ledger->n_open++;
        return tina_post(ledger->model, &flow, &unfinished) || fail_no_memory(ledger->err);
    }
    if (ledger->carrier.start)
        return ledger->carrier.start(ledger->carrier.state, &flow, &times, &unfinished) ||
               fail_no_memory(ledger->err);
    return start_on_queue_pair(ledger, &flow, &times, unfinished);
}

bool ledger_start_flows(struct ledger *ledger, struct span span)
{
    while (next_flow_start(ledger) < span.end)
        if (!start_flow(ledger))
            return false;
    if (ledger->sampler.meter.has_changed)
        fairness_note_changes(&ledger->sampler.meter, span.start);
    return true;
}

/* ---- Flows that are left ---- */

static bool record_open_flows(struct ledger *ledger)
{
    struct blob own = { 0 };
    bool ok = (tina_list_open(ledger->model, &own) &&
               connections_list_open(&ledger->connections, &own)) ||
              fail_no_memory(ledger->err);
    size_t count = own.size / sizeof(struct flow_record);
    const struct flow_record *all =
        ok ? ranks_gather(ledger->model->ranks, own.bytes, &count, sizeof *all) : NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = record(ledger, &all[i]);
    free(own.bytes);
    return ok;
}

static bool record_unstarted_flows(struct ledger *ledger)
{
    for (int n = 0; n < MOST_UNSTARTED_FLOWS && next_flow_start(ledger) != CW_NEVER; n++) {
        struct flow flow;
        struct lone_times times;
        struct flow_record unfinished;
        if (!take_flow(ledger, &flow, &times, &unfinished) || !record(ledger, &unfinished))
            return false;
    }
    if (next_flow_start(ledger) != CW_NEVER)
        notes_add(&ledger->result->diagnosis, NO_PLACE,
                  "of the flows that never started, only the first %s are listed and counted",
                  format_rounded(MOST_UNSTARTED_FLOWS, DIM_COUNT).text);
    return true;
}

/* A workload with events of its own does not know its later flows. */
bool ledger_record_unfinished(struct ledger *ledger)
{
    const struct workload_ops *ops = ledger->workload->ops;
    enum sim_ending ending = ledger->result->ending;
    if (!record_open_flows(ledger))
        return false;
    if (ending == END_INTERRUPTED || ops->advance)
        return true;
    if (ops->abandon)
        ops->abandon(ledger->workload, ledger->result->end);
    return !(ops->abandon || ending == END_UNTIL) || record_unstarted_flows(ledger);
}
