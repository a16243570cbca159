/*
 * The runtime's state, shared by its parts: ranks.c runs programs; collective.c, lanes.c and
 * exchange.c turn their operations into messages, and transport.c carries those. All of it runs
 * between the simulator's windows, on one thread.
 */
#ifndef WORKLOAD_JOB_STATE_H
#define WORKLOAD_JOB_STATE_H

#include "base/units.h"
#include "workload/job/schedule.h"
#include "workload/job/transport.h"
#include "workload/reduction.h"

/* No run gets there, and the sum of two such times does not overflow. */
#define FAR_FUTURE (3 * TIME_LIMIT)

enum event_kind {
    EVENT_ITERATION,
    EVENT_OP_READY,
    EVENT_TURN,
    EVENT_COMPUTED,
    EVENT_RESUME,
    EVENT_CLOSED_FORM,
    EVENT_ENVELOPE,
    EVENT_NVLINK,
    EVENT_FABRIC,
    EVENT_TREES_READY,
    EVENT_SUMMED,
    EVENT_TREES_DONE,
    EVENT_BACKGROUND,
};

/* Operations of one rank that run one at a time. The first is running. Zero is empty. */
struct op_queue {
    uint32_t first, last; /* plus one */
};

/* A program's dependencies, by the operation that they wait for. */
struct graph {
    uint32_t *n_awaited; /* by operation */
    size_t *first;       /* in `followers`: by operation, of its end and then of its start */
    uint32_t *followers;
    uint32_t n_streams;
};

struct seat {
    struct rank *rank;
    struct op_queue ops;
    struct instance *next_to_join; /* NULL if no other member has started it */
};

struct group {
    struct group_layout layout;
    struct seat *seats; /* by member */
    uint32_t n_members, communicator;
    uint32_t number; /* from 1, among the groups of all jobs */
    bool in_one_server;
    bool has_run_merged, has_met_queues;  /* its rings have, in the fast mode */
    uint32_t first_tree, n_trees;         /* in `reductions`; none unless it sums in the network */
    cw_time fabric_latency, ring_latency; /* with `nic_rate`: as in struct schedule_request */
    int64_t nic_rate;
    struct instance *oldest, *newest; /* the collectives that are under way */
};

struct family_state {
    struct group *groups;
    uint32_t n_groups;
    uint32_t *member_of; /* by rank */
    struct seat *seats;  /* of all its groups */
};

/* In order of arrival. */
struct envelope_list {
    struct envelope *first, *last;
};

struct rank {
    struct job_state *job;
    const struct program *program;
    const struct graph *graph;
    uint32_t number, host;
    /* By operation: how many it waits for, and once it has started, the next in its queue. */
    uint32_t *cells;
    struct op_queue *streams;
    uint32_t iteration, n_ops_left;
    uint32_t n_computing, n_communicating;
    cw_time since, computing, exposed, lag;
    struct envelope_list receives, sends; /* to this rank, not yet matched */
    struct cw_random random;
};

struct job_state {
    const struct job *job;
    uint32_t index;
    uint32_t first_communicator; /* one for each family, then one for the sends */
    bool has_collectives;        /* of several members */
    struct graph *graphs;        /* by program */
    struct family_state *families;
    struct rank *ranks;
    uint32_t *cells;
    struct op_queue *streams;
    uint32_t *n_ended; /* by iteration: ranks */
    struct map rows;   /* of `outcome.collectives`, as size_t */
    size_t row_capacity;
    struct job_outcome outcome;
};

struct background {
    struct workload *workload; /* or NULL */
    cw_time event_at;          /* of the one event that counts */
    bool failed;
    struct cw_error err;
};

struct runtime {
    struct workload base;
    struct job_list jobs;
    struct job_state *states;
    struct wiring wiring;
    struct transport transport;
    struct agenda agenda;
    struct pool envelope_pool, arrival_pool;
    struct reductions reductions;
    struct background background;
};

/* Why a rank does not go on. A later kind says more. */
enum wait_kind {
    WAIT_NONE,
    WAIT_FOR_DATA,
    WAIT_FOR_RECEIVE,
    WAIT_FOR_SEND,
    WAIT_FOR_MEMBER,
    WAIT_IN_OTHER_COLLECTIVE,
};

struct wait {
    enum wait_kind kind;
    uint32_t other; /* a rank, or NO_RANK */
    const struct op *op, *other_op;
};

static inline void note_wait(struct wait *known, struct wait wait)
{
    if (wait.kind > known->kind)
        *known = wait;
}

/* The run stops before its next event. */
static inline void run_out_of_memory(struct runtime *runtime)
{
    runtime->agenda.exhausted = true;
}

static inline void *take(struct runtime *runtime, struct pool *pool, size_t size)
{
    void *object = pool_take(pool, size);
    if (!object)
        run_out_of_memory(runtime);
    return object;
}

static inline cw_time bounded_time(double time)
{
    return time < (double)FAR_FUTURE ? (cw_time)(time + 0.5) : FAR_FUTURE;
}

static inline void add_event(struct runtime *runtime, cw_time delay, enum event_kind kind,
                             void *subject, uint32_t detail)
{
    agenda_add(&runtime->agenda,
               (struct event){ runtime->agenda.now + delay, subject, detail, kind });
}

/* ---- prepare.c ---- */

/* Checks the jobs, places those without hosts, and makes `states` and `wiring`. */
bool prepare_jobs(struct runtime *runtime, struct cw_error *err) CW_CHECKED;
void job_state_free(struct job_state *state);

static inline struct group *group_of(const struct rank *rank, const struct op *op)
{
    uint32_t group = rank->job->job->families[op->family].group_of_rank[rank->number];
    return &rank->job->families[op->family].groups[group];
}

static inline uint32_t member_of(const struct rank *rank, const struct op *op)
{
    return rank->job->families[op->family].member_of[rank->number];
}

/* ---- ranks.c ---- */

void rank_on_iteration(struct runtime *runtime, struct event event);
void rank_on_op_ready(struct runtime *runtime, struct event event);
void rank_on_turn(struct runtime *runtime, struct event event);
void rank_on_computed(struct runtime *runtime, struct event event);
void rank_end_op(struct runtime *runtime, struct rank *rank, uint32_t index);
/* Brings `computing` and `exposed` up to date. */
void rank_account(struct rank *rank, cw_time now);

/* ---- collective.c ---- */

struct schedule collective_schedule(const struct runtime *runtime, const struct group *group,
                                    const struct op *op);
/* Whether its queue pairs are too many to keep open. */
bool collective_is_transient(const struct group *group, const struct op *op);
struct address collective_address(const struct group *group, const struct course *course,
                                  uint32_t peer);
void collective_join(struct runtime *runtime, struct rank *rank, uint32_t index);
void collective_on_closed_form(struct runtime *runtime, struct event event);
/* `waits` is by rank. */
void collective_list_waits(const struct group *group, struct wait *waits);
void collective_free_all(struct group *group);

/* ---- in_network.c ---- */

/* Lists the trees that the job's groups need. */
bool in_network_prepare(struct runtime *runtime, const struct job_state *state,
                        struct cw_error *err) CW_CHECKED;
/* Its last member has joined. */
void in_network_start(struct runtime *runtime, struct instance *instance);
void in_network_on_ready(struct runtime *runtime, struct event event);
void in_network_on_summed(struct runtime *runtime, struct event event);
void in_network_on_done(struct runtime *runtime, struct event event);

/* ---- background.c ---- */

void background_on_due(struct runtime *runtime, struct event event);
void background_finish_flow(struct runtime *runtime, uint64_t own_id, cw_time known_at);

/* ---- exchange.c ---- */

/* NO_RANK for any. */
uint32_t exchange_peer(const struct rank *rank, const struct op *op);
struct address exchange_address(const struct rank *rank, const struct op *op);
int64_t exchange_chunk(const struct nccl_config *nccl);
void exchange_start(struct runtime *runtime, struct rank *rank, uint32_t index);
void exchange_on_envelope(struct runtime *runtime, struct event event);
void exchange_list_waits(const struct rank *rank, struct wait *waits);

/* The sends that no receive has matched, and one of them. */
struct unreceived {
    uint64_t count;
    const struct rank *rank;
    const struct op *op;
};

struct unreceived exchange_count_unreceived(const struct job_state *job);

/* ---- survey.c ---- */

/* Sets the expected bytes and flows, and checks that the fabric joins all who talk. */
bool survey_jobs(struct runtime *runtime, struct cw_error *err) CW_CHECKED;

/* ---- deadlock.c ---- */

struct op_words {
    char text[160];
};

/* The rank, and where the operation stands in its input. */
struct op_words name_op(const struct rank *rank, const struct op *op);
/* Of a job that did not finish. `is_stuck`: it never would have. */
void explain_unfinished(const struct job_state *job, bool is_stuck, struct notes *diagnosis);
/* Of a job that did: an eager send ends without its receive. */
void explain_unreceived(const struct job_state *job, struct notes *diagnosis);

#endif
