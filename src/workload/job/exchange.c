/*
 * Sends and receives. A send's envelope goes ahead to the receiver, where it matches the oldest
 * receive that fits. The data follows at once if it is eager, and else when the answer is back.
 */
#include "workload/job/state.h"

/* A send, or a receive that has no send yet. */
struct envelope {
    struct poster poster;
    struct envelope *next;
    struct rank *rank, *receiver;
    const struct op *op;
    const struct op *receive; /* once it is matched */
    cw_time started_at;
    int64_t unposted; /* bytes */
    uint32_t n_open;  /* messages */
    bool all_posted;
};

uint32_t exchange_peer(const struct rank *rank, const struct op *op)
{
    int64_t n = rank->job->job->n_ranks;
    if (op->peer == ANY_RANK)
        return NO_RANK;
    return (uint32_t)(op->peer_is_offset ? (rank->number + op->peer % n + n) % n : op->peer);
}

struct address exchange_address(const struct rank *rank, const struct op *op)
{
    const struct job_state *state = rank->job;
    const uint32_t *hosts = state->job->hosts + op->peer_nic;
    size_t width = (size_t)cw_max(state->job->gpus_per_rank, 1);
    return (struct address){
        .job = state->index,
        .communicator = state->first_communicator + (uint32_t)state->job->n_families,
        .src = hosts[rank->number * width],
        .dst = hosts[exchange_peer(rank, op) * width],
    };
}

int64_t exchange_chunk(const struct nccl_config *nccl)
{
    return nccl->chunk == CW_AUTO ? DIRECT_CHUNK : nccl->chunk;
}

static cw_time notice_of(const struct runtime *runtime, const struct envelope *send)
{
    struct address address = exchange_address(send->rank, send->op);
    return transport_notice(runtime, address.src, address.dst);
}

static void end_op(struct runtime *runtime, struct rank *rank, const struct op *op)
{
    rank_end_op(runtime, rank, (uint32_t)(op - rank->program->ops));
}

static void end_receive_if_due(struct runtime *runtime, struct envelope *send)
{
    if (!send->receive || !send->all_posted || send->n_open)
        return;
    end_op(runtime, send->receiver, send->receive);
    pool_return(&runtime->envelope_pool, send);
}

static void post_data(struct runtime *runtime, struct poster *poster)
{
    struct envelope *send = (struct envelope *)poster;
    while (!send->all_posted) {
        int64_t chunk = exchange_chunk(&runtime->wiring.nccl);
        struct posting posting = { poster, .bytes = cw_min(send->unposted, chunk),
                                   .purpose = send->op->purpose };
        if (runtime->wiring.nccl.merged_rounds && send->unposted / chunk > 1 &&
            conduit_is_plain(runtime, poster->conduit)) {
            posting.n_merged = (uint32_t)cw_min(send->unposted / chunk, UINT32_MAX);
            posting.bytes = posting.n_merged * chunk;
        }
        if (!conduit_post(runtime, posting))
            return;
        send->n_open++;
        send->unposted -= posting.bytes;
        send->all_posted = !send->unposted;
    }
}

static void on_delivered(struct runtime *runtime, const struct posting *posting)
{
    struct envelope *send = (struct envelope *)posting->poster;
    if (--send->n_open || !send->all_posted)
        return;
    end_op(runtime, send->rank, send->op);
    end_receive_if_due(runtime, send);
}

static const struct poster_ops send_ops = { post_data, on_delivered, NULL };

/* ---- Matching ---- */

static void append(struct envelope_list *list, struct envelope *envelope)
{
    *(list->first ? &list->last->next : &list->first) = envelope;
    list->last = envelope;
}

static bool fits(const struct envelope *send, const struct envelope *receive)
{
    uint32_t source = exchange_peer(receive->rank, receive->op);
    return (receive->op->tag == ANY_TAG || receive->op->tag == send->op->tag) &&
           (source == NO_RANK || source == send->rank->number);
}

static struct envelope *take_partner(struct envelope_list *list, const struct envelope *own)
{
    struct envelope *before = NULL, *other = list->first;
    for (; other; before = other, other = other->next)
        if (own->op->kind == OP_SEND ? fits(own, other) : fits(other, own))
            break;
    if (!other)
        return NULL;
    *(before ? &before->next : &list->first) = other->next;
    if (list->last == other)
        list->last = before;
    return other;
}

static void match(struct runtime *runtime, struct envelope *send, struct envelope *receive)
{
    if (!send->rank->job->has_collectives)
        send->rank->lag += cw_max(send->started_at - receive->started_at, 0);
    send->receive = receive->op;
    pool_return(&runtime->envelope_pool, receive);
    if (send->op->eager)
        end_receive_if_due(runtime, send);
    else
        add_event(runtime, notice_of(runtime, send), EVENT_RESUME, send, 0);
}

void exchange_on_envelope(struct runtime *runtime, struct event event)
{
    struct envelope *send = event.subject;
    struct envelope *receive = take_partner(&send->receiver->receives, send);
    if (receive)
        match(runtime, send, receive);
    else
        append(&send->receiver->sends, send);
}

void exchange_start(struct runtime *runtime, struct rank *rank, uint32_t index)
{
    const struct op *op = &rank->program->ops[index];
    struct envelope *own = take(runtime, &runtime->envelope_pool, sizeof *own);
    if (!own)
        return;
    *own = (struct envelope){ .poster.ops = &send_ops,
                              .rank = rank,
                              .op = op,
                              .started_at = runtime->agenda.now,
                              .unposted = op->bytes };
    if (op->kind == OP_RECEIVE) {
        struct envelope *send = take_partner(&rank->sends, own);
        if (send)
            match(runtime, send, own);
        else
            append(&rank->receives, own);
        return;
    }
    own->receiver = &rank->job->ranks[exchange_peer(rank, op)];
    own->poster.conduit = conduit_to(runtime, exchange_address(rank, op));
    add_event(runtime, notice_of(runtime, own), EVENT_ENVELOPE, own, 0);
    if (op->eager && own->poster.conduit)
        post_data(runtime, &own->poster);
}

void exchange_list_waits(const struct rank *rank, struct wait *waits)
{
    const struct envelope *receive = rank->receives.first;
    if (receive)
        note_wait(
            &waits[rank->number],
            (struct wait){ WAIT_FOR_SEND, exchange_peer(rank, receive->op), receive->op, NULL });
    for (const struct envelope *send = rank->sends.first; send; send = send->next)
        if (!send->op->eager)
            note_wait(&waits[send->rank->number],
                      (struct wait){ WAIT_FOR_RECEIVE, rank->number, send->op, NULL });
}

struct unreceived exchange_count_unreceived(const struct job_state *job)
{
    struct unreceived found = { 0 };
    for (const struct rank *rank = job->ranks; rank < job->ranks + job->job->n_ranks; rank++)
        for (const struct envelope *send = rank->sends.first; send; send = send->next)
            if (found.count++ == 0)
                found = (struct unreceived){ 1, send->rank, send->op };
    return found;
}
