/* A rank starts each operation of its program when those that it depends on allow it. */
#include "workload/job/state.h"

void rank_account(struct rank *rank, cw_time now)
{
    if (rank->n_computing)
        rank->computing += now - rank->since;
    else if (rank->n_communicating)
        rank->exposed += now - rank->since;
    rank->since = now;
}

static void release_followers(struct runtime *runtime, struct rank *rank, uint32_t op,
                              bool of_start)
{
    const size_t *first = rank->graph->first + 2 * (size_t)op + of_start;
    for (size_t i = first[0]; i < first[1]; i++) {
        uint32_t follower = rank->graph->followers[i];
        if (--rank->cells[follower] == 0)
            add_event(runtime, 0, EVENT_OP_READY, rank, follower);
    }
}

static void end_iteration(struct runtime *runtime, struct rank *rank)
{
    struct job_outcome *outcome = &rank->job->outcome;
    if (++rank->job->n_ended[rank->iteration++] == outcome->n_ranks) {
        outcome->iteration_ends[outcome->iterations_done++] = runtime->agenda.now;
        if (outcome->iterations_done == outcome->iterations)
            outcome->end = runtime->agenda.now;
    }
    if (rank->iteration < outcome->iterations)
        add_event(runtime, 0, EVENT_ITERATION, rank, 0);
}

void rank_on_iteration(struct runtime *runtime, struct event event)
{
    struct rank *rank = event.subject;
    rank->n_ops_left = (uint32_t)rank->program->n_ops;
    for (uint32_t op = 0; op < rank->n_ops_left; op++) {
        rank->cells[op] = rank->graph->n_awaited[op];
        if (!rank->cells[op])
            add_event(runtime, 0, EVENT_OP_READY, rank, op);
    }
    if (!rank->n_ops_left)
        end_iteration(runtime, rank);
}

static cw_time duration_of(struct rank *rank, const struct op *op)
{
    const struct job *job = rank->job->job;
    double factor = job->slowness ? job->slowness[rank->number] : 1;
    if (job->jitter > 0)
        factor *= 1 + job->jitter * (2 * cw_random_unit(&rank->random) - 1);
    return bounded_time((double)op->duration * factor);
}

static void start_op(struct runtime *runtime, struct rank *rank, uint32_t index)
{
    const struct op *op = &rank->program->ops[index];
    rank_account(rank, runtime->agenda.now);
    ++*(op->kind == OP_COMPUTE ? &rank->n_computing : &rank->n_communicating);
    release_followers(runtime, rank, index, true);
    if (op->kind == OP_COMPUTE)
        add_event(runtime, duration_of(rank, op), EVENT_COMPUTED, rank, index);
    else if (op->kind == OP_COLLECTIVE)
        collective_join(runtime, rank, index);
    else
        exchange_start(runtime, rank, index);
}

/* A stream computes one thing at a time, and NCCL runs a communicator's collectives in turn. */
static struct op_queue *queue_of(const struct rank *rank, const struct op *op)
{
    if (op->kind == OP_COMPUTE)
        return &rank->streams[op->stream];
    return op->kind == OP_COLLECTIVE ? &group_of(rank, op)->seats[member_of(rank, op)].ops : NULL;
}

void rank_on_op_ready(struct runtime *runtime, struct event event)
{
    struct rank *rank = event.subject;
    uint32_t op = event.detail;
    struct op_queue *queue = queue_of(rank, &rank->program->ops[op]);
    bool waits = queue && queue->first;
    if (queue) {
        *(waits ? &rank->cells[queue->last - 1] : &queue->first) = op + 1;
        queue->last = op + 1;
    }
    if (!waits)
        start_op(runtime, rank, op);
}

void rank_on_turn(struct runtime *runtime, struct event event)
{
    start_op(runtime, event.subject, event.detail);
}

void rank_end_op(struct runtime *runtime, struct rank *rank, uint32_t index)
{
    const struct op *op = &rank->program->ops[index];
    struct op_queue *queue = queue_of(rank, op);
    rank_account(rank, runtime->agenda.now);
    --*(op->kind == OP_COMPUTE ? &rank->n_computing : &rank->n_communicating);
    if (queue) {
        queue->first = rank->cells[index];
        if (queue->first)
            add_event(runtime, 0, EVENT_TURN, rank, queue->first - 1);
    }
    release_followers(runtime, rank, index, false);
    if (--rank->n_ops_left == 0)
        end_iteration(runtime, rank);
}

void rank_on_computed(struct runtime *runtime, struct event event)
{
    rank_end_op(runtime, event.subject, event.detail);
}
