/*
 * Joins the members of each collective, and ends it.
 *
 * A ring or an all-to-all inside one server loads all its GPUs alike, so it takes a closed form.
 * Other chunks that leave those GPUs meanwhile go first, and put off its end by their own time.
 */
#include <stdlib.h>

#include "workload/job/instance.h"

/* A job's all-to-alls keep their queue pairs if there are at most so many pairs of members. */
#define MAX_KEPT_PAIRS (UINT64_C(1) << 17)
#define MAX_CLOSED_FORM_MEMBERS 4096

static uint32_t root_of(const struct op *op)
{
    return collective_has_root(op->collective) ? (uint32_t)op->peer : 0;
}

bool collective_is_transient(const struct group *group, const struct op *op)
{
    uint64_t n_ranks = group->seats->rank->job->job->n_ranks;
    return op->collective == ALL_TO_ALL && n_ranks * group->n_members > MAX_KEPT_PAIRS;
}

struct schedule collective_schedule(const struct runtime *runtime, const struct group *group,
                                    const struct op *op)
{
    const struct rank *first = group->seats->rank;
    struct nccl_config nccl = runtime->wiring.nccl;
    if (first->job->job->algorithm != ALGORITHM_AUTO)
        nccl.algorithm = first->job->job->algorithm;
    if (nccl.algorithm == ALGORITHM_TINA && !group->n_trees)
        nccl.algorithm = ALGORITHM_AUTO;
    struct schedule_request request = {
        .collective = op->collective,
        .bytes = op->bytes,
        .root = root_of(op),
        .unchunked = collective_is_transient(group, op),
        .fabric_latency = group->fabric_latency,
        .ring_latency = group->ring_latency,
        .nvlink_latency = runtime->wiring.routes->topology->nvlink_delay,
        .nic_rate = group->nic_rate,
        .keeps_hops = nccl.merges_calm_rings && group->has_met_queues,
        .starts_on_trial = nccl.merges_calm_rings && !group->has_run_merged,
    };
    return schedule_of(&group->layout, &nccl, &request);
}

struct address collective_address(const struct group *group, const struct course *course,
                                  uint32_t peer)
{
    const struct rank *rank = group->seats[course->member].rank;
    return (struct address){ rank->job->index, group->communicator,           course->channel,
                             rank->host,       group->seats[peer].rank->host, group->number };
}

/* ---- Ending ---- */

static struct collective_times *row_of(struct job_state *job, const struct instance *instance)
{
    struct job_outcome *outcome = &job->outcome;
    struct collective_times empty = { .collective = (uint8_t)instance->schedule.collective,
                                      .purpose = instance->purpose,
                                      .n_members = instance->group->n_members,
                                      .bytes = instance->schedule.bytes,
                                      .least = CW_NEVER };
    uint64_t key =
        (uint64_t)empty.n_members << 16 | (uint64_t)empty.purpose << 8 | empty.collective;
    size_t *row = map_find(&job->rows, key, (uint64_t)empty.bytes);
    if (row)
        return &outcome->collectives[*row];
    row = malloc(sizeof *row);
    if (!row ||
        !ARRAY_RESERVE(outcome->collectives, job->row_capacity, outcome->n_collectives + 1) ||
        !map_add(&job->rows, key, (uint64_t)empty.bytes, row)) {
        free(row);
        return NULL;
    }
    *row = outcome->n_collectives++;
    outcome->collectives[*row] = empty;
    return &outcome->collectives[*row];
}

static void end_instance(struct runtime *runtime, struct instance *instance)
{
    struct collective_times *row = row_of(instance->opener->rank->job, instance);
    cw_time time = runtime->agenda.now - instance->last_start;
    if (row) {
        row->mean += ((double)time - row->mean) / (double)++row->count;
        row->least = cw_min(row->least, time);
        row->most = cw_max(row->most, time);
    } else {
        run_out_of_memory(runtime);
    }
    instance->group->has_run_merged |= instance->schedule.merging.n_planned > 0;
    /* Members take part in turn, so this is the oldest. */
    instance->group->oldest = instance->next;
    free(instance);
}

static void end_op_of(struct runtime *runtime, struct member *member)
{
    member->has_ended = true;
    rank_end_op(runtime, member->rank, (uint32_t)(member->op - member->rank->program->ops));
}

void member_end(struct runtime *runtime, struct member *member)
{
    struct instance *instance = member->instance;
    free(member->lanes);
    member->lanes = NULL;
    end_op_of(runtime, member);
    if (++instance->n_ended == instance->group->n_members)
        end_instance(runtime, instance);
}

/* ---- The closed form ---- */

static struct gpu *gpu_of(const struct runtime *runtime, const struct member *member)
{
    return &runtime->transport.gpus[member->rank->host];
}

/* Either the links are busy throughout, or each hop waits for the one before. */
static void start_closed_form(struct runtime *runtime, struct instance *instance)
{
    const struct transport *transport = &runtime->transport;
    uint32_t n = instance->group->n_members;
    for (struct member *member = instance->members; member < instance->members + n; member++) {
        struct gpu *gpu = gpu_of(runtime, member);
        gpu->in_closed_form = true;
        member->booked = gpu->booked - cw_max(gpu->sends_until - runtime->agenda.now, 0);
    }
    struct even_load load = schedule_even_load(&instance->schedule);
    int64_t *total = &instance->opener->rank->job->outcome.nvlink_bytes[instance->purpose];
    *total = cw_min(*total + load.bytes, INT64_C(1) << 62);
    double delay = (double)transport->nvlink_delay;
    cw_time busy = bounded_time((double)load.bytes / n * transport->nvlink_byte_time + delay);
    cw_time chained = bounded_time((double)load.n_hops *
                                   ((double)load.message * transport->nvlink_byte_time + delay));
    add_event(runtime, transport->nvlink_delay + cw_max(busy, chained), EVENT_CLOSED_FORM, instance,
              0);
}

void collective_on_closed_form(struct runtime *runtime, struct event event)
{
    struct instance *instance = event.subject;
    uint32_t n = instance->group->n_members;
    cw_time taken = 0;
    for (struct member *member = instance->members; member < instance->members + n; member++) {
        taken = cw_max(taken, gpu_of(runtime, member)->booked - member->booked);
        member->booked = gpu_of(runtime, member)->booked;
    }
    if (taken) {
        add_event(runtime, taken, EVENT_CLOSED_FORM, instance, 0);
        return;
    }
    for (struct member *member = instance->members; member < instance->members + n; member++) {
        gpu_of(runtime, member)->in_closed_form = false;
        end_op_of(runtime, member);
    }
    end_instance(runtime, instance);
}

/* ---- Starting ---- */

/* It came with another collective than the first member, and so waits for ever. */
static bool is_dissenter(const struct member *member)
{
    const struct schedule *schedule = &member->instance->schedule;
    return member->op->collective != schedule->collective || root_of(member->op) != schedule->root;
}

static struct instance *open_instance(struct runtime *runtime, struct group *group,
                                      const struct op *op, uint32_t opener)
{
    struct schedule schedule = collective_schedule(runtime, group, op);
    size_t n_gates = (size_t)schedule.n_channels * schedule.merging.n_planned;
    struct instance *instance =
        calloc(1, sizeof *instance + group->n_members * sizeof(struct member) +
                      n_gates * sizeof(struct round_gate));
    if (!instance)
        return NULL;
    instance->group = group;
    instance->schedule = schedule;
    instance->gates = (void *)(instance->members + group->n_members);
    instance->opener = &instance->members[opener];
    instance->purpose = op->purpose;
    instance->is_transient = collective_is_transient(group, op);
    instance->may_be_closed = runtime->wiring.nccl.closed_form && group->in_one_server &&
                              group->n_members <= MAX_CLOSED_FORM_MEMBERS &&
                              schedule_even_load(&instance->schedule).n_hops;
    instance->known_at = CW_NEVER;
    *(group->oldest ? &group->newest->next : &group->oldest) = instance;
    group->newest = instance;
    for (uint32_t i = 0; i < group->n_members; i++)
        if (!group->seats[i].next_to_join)
            group->seats[i].next_to_join = instance;
    return instance;
}

static void start_together(struct runtime *runtime, struct instance *instance)
{
    uint32_t n = instance->group->n_members;
    bool is_contended = false;
    for (uint32_t i = 0; i < n; i++)
        is_contended |= gpu_of(runtime, &instance->members[i])->in_closed_form;
    if (!is_contended)
        start_closed_form(runtime, instance);
    for (uint32_t i = 0; is_contended && i < n; i++)
        member_start_lanes(runtime, &instance->members[i]);
}

void collective_join(struct runtime *runtime, struct rank *rank, uint32_t index)
{
    const struct op *op = &rank->program->ops[index];
    struct group *group = group_of(rank, op);
    uint32_t number = member_of(rank, op);
    struct seat *seat = &group->seats[number];
    struct instance *instance =
        seat->next_to_join ? seat->next_to_join : open_instance(runtime, group, op, number);
    if (!instance) {
        run_out_of_memory(runtime);
        return;
    }
    cw_time now = runtime->agenda.now;
    struct member *member = &instance->members[number];
    seat->next_to_join = instance->next;
    member->instance = instance;
    member->rank = rank;
    member->op = op;
    member->started_at = now;
    if (is_dissenter(member))
        return;

    bool is_last = ++instance->n_started == group->n_members;
    if (is_last && group->n_members > 1)
        rank->lag += now - instance->last_start;
    instance->last_start = now;
    if (is_last)
        instance->known_at =
            now + cw_max(runtime->base.signal_delay, runtime->transport.nvlink_delay);
    bool in_network = group->n_trees && op->collective == ALL_REDUCE;
    if (!in_network && !instance->may_be_closed)
        member_start_lanes(runtime, member);
    else if (is_last && in_network)
        in_network_start(runtime, instance);
    else if (is_last)
        start_together(runtime, instance);
}

void collective_list_waits(const struct group *group, struct wait *waits)
{
    for (const struct instance *instance = group->oldest; instance; instance = instance->next) {
        uint32_t n = group->n_members, absent = 0;
        while (absent < n && instance->members[absent].op &&
               !is_dissenter(&instance->members[absent]))
            absent++;
        for (const struct member *member = instance->members; member < instance->members + n;
             member++) {
            struct wait wait = { WAIT_FOR_DATA, NO_RANK, member->op, instance->opener->op };
            if (!member->op || member->has_ended)
                continue;
            if (is_dissenter(member)) {
                wait.kind = WAIT_IN_OTHER_COLLECTIVE;
                wait.other = instance->opener->rank->number;
            } else if (absent < n) {
                wait.kind = WAIT_FOR_MEMBER;
                wait.other = group->seats[absent].rank->number;
            }
            note_wait(&waits[member->rank->number], wait);
        }
    }
}

void collective_free_all(struct group *group)
{
    while (group->oldest) {
        struct instance *instance = group->oldest;
        group->oldest = instance->next;
        for (uint32_t i = 0; i < group->n_members; i++)
            free(instance->members[i].lanes);
        free(instance);
    }
}
