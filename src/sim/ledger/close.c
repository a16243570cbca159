/* The end of a run: what is left, and whether it has contradicted itself. */
#include <inttypes.h>

#include "sim/diagnose.h"
#include "sim/ledger/flows.h"

/* Pauses push a queue back towards the senders, so a port counts for the time that it was free. */
static uint32_t most_congested_port(const struct model *model, const struct slow_connection *slow,
                                    const struct sim_result *result)
{
    if (slow->src == NO_NODE || model->traits & (CW_SPREADS | CW_STEERS_IN_SWITCHES))
        return NO_JOB_PORT;
    uint32_t path[MAX_PATH_LINKS], worst = NO_JOB_PORT;
    struct five_tuple tuple = { slow->src, slow->dst, slow->sport, slow->dport };
    uint32_t n_links = hash_path(model->routes, model->hashing, tuple, path, MAX_PATH_LINKS);
    double span = (double)cw_max(result->end - result->first_start, 1), most = 0;
    double queues[MAX_PATH_LINKS] = { 0 };
    n_links = (uint32_t)cw_min(n_links, MAX_PATH_LINKS);
    for (uint32_t i = 0; i < n_links; i++) {
        if (!model_holds_port(model, path[i]))
            continue;
        const struct port *port = &model->ports[path[i]];
        double paused = (double)port_time_paused(port, model->n_classes, result->end) / span;
        queues[i] = port_queue_area(port, result->end) / span * (1 - paused);
    }
    ranks_merge(model->ranks, queues, n_links, sizeof *queues);
    for (uint32_t i = 0; i < n_links; i++) {
        if (queues[i] > most && queues[i] > (double)model->config.wire.payload) {
            most = queues[i];
            worst = path[i];
        }
    }
    return worst;
}

/* A job that is left when nothing more can happen makes the run a stalled one. */
static bool close_jobs(const struct model *model, struct workload *workload,
                       struct sim_result *result, struct cw_error *err)
{
    bool is_stuck = result->ending == END_WORKLOAD || result->ending == END_STALLED;
    if (!workload->ops->close(workload, result->end, is_stuck, &result->jobs, &result->diagnosis,
                              err))
        return false;
    for (size_t i = 0; i < result->jobs.count; i++) {
        struct job_outcome *job = &result->jobs.items[i];
        job->slow_connection.port = most_congested_port(model, &job->slow_connection, result);
        if (job->end == CW_NEVER && is_stuck)
            result->ending = END_STALLED;
    }
    return true;
}

static void check_run(struct ledger *ledger)
{
    const struct model *model = ledger->model;
    struct notes *failed = &ledger->result->failed_checks;
    const struct connections *connections = &ledger->connections;
    connections_audit(&ledger->connections);
    for (int role = 0; role < CW_N_ROLES; role++)
        if (connections->sender_overran[role] || connections->receiver_overran[role])
            notes_add(failed, NO_PLACE,
                      "%s wrote beyond its state; .%s.state_size must give the size of all that it "
                      "keeps in self->state",
                      connections->blueprint->schemes->schemes[role]->name,
                      connections->sender_overran[role] ? "sender" : "receiver");
    if (connections->misdelivered)
        notes_add(failed, NO_PLACE, "%" PRId64 " connections did not get each byte exactly once",
                  connections->misdelivered);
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
    if (drops && !connections->blueprint->headroom_is_short)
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
    if (ledger->workload->ops->close &&
        !close_jobs(ledger->model, ledger->workload, result, ledger->err))
        return false;
    if (ledger->tuner && !tuner_finish(ledger->tuner, result, ledger->err))
        return false;
    if (ledger->routing && !routing_catch_up(ledger->routing, result->end - 1, ledger->err))
        return false;
    check_run(ledger);
    sampler_finish(&ledger->sampler, ledger->model, result->end);
    return tracer_catch_up(ledger->tracer, ledger->model, result->end, ledger->observer,
                           ledger->err) &&
           ledger_record_unfinished(ledger);
}
