#include "workload/job/runtime.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/param.h"
#include "workload/job/state.h"

/* The lanes and conduits of so many stay in cache. */
#define CACHED_HOSTS 128

static cw_time runtime_next_start(const struct workload *workload)
{
    const struct runtime *runtime = (const struct runtime *)workload;
    const struct transport *transport = &runtime->transport;
    if (runtime->agenda.exhausted)
        return runtime->agenda.now; /* so that advance() is called, and fails */
    return transport->n_due ? transport->due[transport->n_taken].start
                            : agenda_next(&runtime->agenda);
}

static bool runtime_take(struct workload *workload, struct flow *flow, struct cw_error *err)
{
    struct transport *transport = &((struct runtime *)workload)->transport;
    if (!transport->n_due)
        return workload_fail_empty(err);
    *flow = transport->due[transport->n_taken++];
    if (transport->n_taken == transport->n_due)
        transport->n_taken = transport->n_due = 0;
    return true;
}

static void runtime_finished(struct workload *workload, uint64_t id, cw_time known_at)
{
    transport_finish_flow((struct runtime *)workload, id, known_at);
}

static void on_resume(struct runtime *runtime, struct event event)
{
    struct poster *poster = event.subject;
    poster->ops->resume(runtime, poster);
}

static bool runtime_advance(struct workload *workload, cw_time until, cw_time *last,
                            struct cw_error *err)
{
    static void (*const handlers[])(struct runtime *, struct event) = {
        [EVENT_ITERATION] = rank_on_iteration,
        [EVENT_OP_READY] = rank_on_op_ready,
        [EVENT_TURN] = rank_on_turn,
        [EVENT_COMPUTED] = rank_on_computed,
        [EVENT_RESUME] = on_resume,
        [EVENT_CLOSED_FORM] = collective_on_closed_form,
        [EVENT_ENVELOPE] = exchange_on_envelope,
        [EVENT_NVLINK] = transport_on_nvlink,
        [EVENT_FABRIC] = transport_on_fabric,
        [EVENT_TREES_READY] = in_network_on_ready,
        [EVENT_SUMMED] = in_network_on_summed,
        [EVENT_TREES_DONE] = in_network_on_done,
        [EVENT_BACKGROUND] = background_on_due,
    };
    struct runtime *runtime = (struct runtime *)workload;
    size_t n_fetched = runtime->wiring.routes->topology->n_hosts > CACHED_HOSTS ? 0 : SIZE_MAX;
    for (struct event event; agenda_take(&runtime->agenda, until, &event);) {
        handlers[event.kind](runtime, event);
        n_fetched = n_fetched > 1 ? n_fetched - 1 : transport_prefetch(&runtime->agenda);
    }
    *last = cw_max(*last, runtime->agenda.now);
    if (runtime->background.failed)
        return cw_fail(err, "%s", runtime->background.err.message);
    return !runtime->agenda.exhausted || fail_no_memory(err);
}

static void runtime_free(struct workload *workload)
{
    struct runtime *runtime = (struct runtime *)workload;
    for (size_t i = 0; runtime->states && i < runtime->jobs.count; i++)
        job_state_free(&runtime->states[i]);
    free(runtime->states);
    job_list_free(&runtime->jobs);
    wiring_free(&runtime->wiring);
    transport_free(&runtime->transport);
    agenda_free(&runtime->agenda);
    arena_free(&runtime->envelope_pool.arena);
    arena_free(&runtime->arrival_pool.arena);
    arena_free(&runtime->reductions.arena);
    workload_free(runtime->background.workload);
    free(runtime);
}

static void weigh(struct workload *workload, const struct flow_timing *timing)
{
    transport_weigh_flow((struct runtime *)workload, timing);
}

static const struct workload_ops runtime_ops = {
    .next_start = runtime_next_start,
    .take = runtime_take,
    .finished = runtime_finished,
    .free = runtime_free,
    .advance = runtime_advance,
    .weigh = weigh,
    .close = job_workload_close,
};

static void describe(struct runtime *runtime)
{
    const struct job *job = runtime->jobs.items;
    char *summary = runtime->base.summary;
    int64_t n_gpus = 0;
    for (size_t i = 0; i < runtime->jobs.count; i++) {
        n_gpus += (int64_t)job_gpus(&job[i]);
        runtime->base.classes |= (uint8_t)(1U << job[i].traffic_class);
    }
    int used = runtime->jobs.count > 1 ? snprintf(summary, sizeof runtime->base.summary, "%zu jobs",
                                                  runtime->jobs.count)
                                       : snprintf(summary, sizeof runtime->base.summary, "%.159s",
                                                  *job->description ? job->description : job->name);
    snprintf(summary + used, sizeof runtime->base.summary - (size_t)used, " on %.12s GPU%s",
             format_rounded(n_gpus, DIM_COUNT).text, n_gpus == 1 ? "" : "s");
}

static bool plan_starts(struct runtime *runtime)
{
    for (struct job_state *job = runtime->states; job < runtime->states + runtime->jobs.count;
         job++)
        for (uint32_t i = 0; i < job->job->n_ranks; i++)
            add_event(runtime, job->outcome.start, EVENT_ITERATION, &job->ranks[i], 0);
    return !runtime->agenda.exhausted;
}

bool workload_from_jobs(struct job_list *jobs, const struct nccl_config *nccl,
                        const struct routes *routes, uint64_t seed, struct workload **workload,
                        struct cw_error *err)
{
    struct runtime *runtime = calloc(1, sizeof *runtime);
    *workload = NULL;
    if (!runtime) {
        job_list_free(jobs);
        return fail_no_memory(err);
    }
    runtime->base.ops = &runtime_ops;
    runtime->jobs = *jobs;
    *jobs = (struct job_list){ 0 };
    runtime->wiring = (struct wiring){ .routes = routes, .seed = seed };
    if (nccl)
        runtime->wiring.nccl = *nccl;
    if ((nccl || params_reset(nccl_params, &runtime->wiring.nccl, err)) &&
        prepare_jobs(runtime, err) && survey_jobs(runtime, err) &&
        ((transport_init(&runtime->transport, routes->topology) && plan_starts(runtime)) ||
         fail_no_memory(err))) {
        describe(runtime);
        *workload = &runtime->base;
        return true;
    }
    runtime_free(&runtime->base);
    return false;
}

bool workload_has_jobs(const struct workload *workload)
{
    return workload->ops == &runtime_ops;
}

bool job_workload_set_port(struct workload *workload, uint32_t src, uint32_t dst,
                           uint32_t queue_pair, uint16_t sport, struct cw_error *err)
{
    if (!workload_has_jobs(workload))
        return cw_fail(err, "the workload has no jobs");
    if (!sport)
        return cw_fail(err, "a source port cannot be 0");
    return wiring_set_port(&((struct runtime *)workload)->wiring, src, dst, queue_pair, sport) ||
           fail_no_memory(err);
}

static void sum_up_ranks(struct job_state *job, cw_time end)
{
    struct job_outcome *outcome = &job->outcome;
    for (struct rank *rank = job->ranks; rank < job->ranks + outcome->n_ranks; rank++) {
        rank_account(rank, cw_max(end, rank->since));
        outcome->computing += (double)rank->computing;
        outcome->exposed += (double)rank->exposed;
        if (rank->lag > outcome->late_rank.lag)
            outcome->late_rank = (struct late_rank){ rank->number, rank->host, rank->lag };
    }
    outcome->computing /= outcome->n_ranks;
    outcome->exposed /= outcome->n_ranks;
}

bool job_workload_close(struct workload *workload, cw_time end, bool is_stuck,
                        struct job_outcomes *outcomes, struct notes *diagnosis,
                        struct cw_error *err)
{
    struct runtime *runtime = (struct runtime *)workload;
    outcomes->items = array_aligned(runtime->jobs.count, sizeof *outcomes->items);
    if (!outcomes->items)
        return fail_no_memory(err);
    for (; outcomes->count < runtime->jobs.count; outcomes->count++) {
        struct job_state *job = &runtime->states[outcomes->count];
        if (job->outcome.end == CW_NEVER)
            explain_unfinished(job, is_stuck, diagnosis);
        sum_up_ranks(job, end);
        outcomes->items[outcomes->count] = job->outcome;
        job->outcome = (struct job_outcome){ 0 };
    }
    /* These come last, since a sweep gives the first line as the cause of a failure. */
    for (size_t i = 0; i < outcomes->count; i++)
        if (outcomes->items[i].end != CW_NEVER)
            explain_unreceived(&runtime->states[i], diagnosis);
    return true;
}
