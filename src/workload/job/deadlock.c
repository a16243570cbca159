/* Says why a job did not finish, by following who waits for whom from its first stuck rank. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "workload/job/job_spec.h"
#include "workload/job/state.h"

#define RANKS_NAMED 8

struct op_words name_op(const struct rank *rank, const struct op *op)
{
    struct op_words words;
    const struct program *program = rank->program;
    int used = snprintf(words.text, sizeof words.text, "rank %" PRIu32, rank->number);
    if (program->file && program->origin_word) {
        const char *slash = strrchr(program->file, '/');
        snprintf(words.text + used, sizeof words.text - (size_t)used, " (%.80s, %.10s %" PRIu64 ")",
                 slash ? slash + 1 : program->file, program->origin_word, op->origin);
    }
    return words;
}

static struct op_words describe_op(const struct op *op)
{
    struct op_words words;
    struct short_text bytes = format_rounded(op->bytes, DIM_BYTES);
    const char *kind = op->kind == OP_COLLECTIVE ? job_kind(op->collective)->name : "message";
    if (op->kind == OP_COLLECTIVE && collective_has_root(op->collective))
        snprintf(words.text, sizeof words.text, "%s of %s with root %" PRId32, kind, bytes.text,
                 op->peer);
    else if (op->kind != OP_COLLECTIVE && op->tag != ANY_TAG)
        snprintf(words.text, sizeof words.text, "%s of %s with tag %" PRId64, kind, bytes.text,
                 op->tag);
    else
        snprintf(words.text, sizeof words.text, "%s of %s", kind, bytes.text);
    return words;
}

static void explain_wait(const struct rank *rank, const struct wait *wait, struct notes *diagnosis)
{
    static const char *const verbs[] = { [WAIT_FOR_RECEIVE] = "receive its",
                                         [WAIT_FOR_SEND] = "send a",
                                         [WAIT_FOR_MEMBER] = "join its" };
    const char *job = rank->job->job->name;
    char other[32] = "any rank";
    if (wait->other != NO_RANK)
        snprintf(other, sizeof other, "rank %" PRIu32, wait->other);
    if (wait->kind == WAIT_NONE)
        notes_add(diagnosis, NO_PLACE, "%s: rank %" PRIu32 " %s", job, rank->number,
                  !rank->n_ops_left       ? "has ended its program"
                  : rank->n_communicating ? "waits for a message that the fabric did not deliver"
                                          : "has operations that wait for each other");
    else if (wait->kind == WAIT_FOR_DATA)
        notes_add(diagnosis, NO_PLACE,
                  "%s: %s waits in its %s for data that the fabric did not deliver", job,
                  name_op(rank, wait->op).text, describe_op(wait->op).text);
    else if (wait->kind == WAIT_IN_OTHER_COLLECTIVE)
        notes_add(diagnosis, NO_PLACE, "%s: %s started its %s where %s started its %s", job,
                  name_op(rank, wait->op).text, describe_op(wait->op).text, other,
                  describe_op(wait->other_op).text);
    else
        notes_add(diagnosis, NO_PLACE, "%s: %s waits for %s to %s %s", job,
                  name_op(rank, wait->op).text, other, verbs[wait->kind],
                  describe_op(wait->op).text);
}

static void list_waits(const struct job_state *job, struct wait *waits)
{
    for (uint32_t i = 0; i < job->job->n_ranks; i++)
        waits[i] = (struct wait){ .other = NO_RANK };
    for (uint32_t i = 0; i < job->job->n_ranks; i++)
        exchange_list_waits(&job->ranks[i], waits);
    for (size_t i = 0; i < job->job->n_families; i++)
        for (uint32_t k = 0; k < job->families[i].n_groups; k++)
            collective_list_waits(&job->families[i].groups[k], waits);
}

/* A chain ends at the cause, so a long one loses its middle. */
static void follow_waits(const struct job_state *job, uint32_t first, struct notes *diagnosis)
{
    uint32_t n = job->job->n_ranks, length = 0;
    struct wait *waits = array_aligned(n, sizeof *waits);
    bool *seen = array_aligned(n, sizeof *seen);
    if (waits && seen) {
        list_waits(job, waits);
        for (uint32_t rank = first; rank != NO_RANK && !seen[rank]; rank = waits[rank].other) {
            seen[rank] = true;
            length++;
        }
    }
    for (uint32_t i = 0, rank = first; i < length; i++, rank = waits[rank].other) {
        if (i < RANKS_NAMED / 2 || length - i <= RANKS_NAMED / 2)
            explain_wait(&job->ranks[rank], &waits[rank], diagnosis);
        else if (i == RANKS_NAMED / 2)
            notes_add(diagnosis, NO_PLACE, "%s: %" PRIu32 " more, each waiting for the next",
                      job->job->name, length - RANKS_NAMED);
    }
    free(waits);
    free(seen);
}

void explain_unfinished(const struct job_state *job, bool is_stuck, struct notes *diagnosis)
{
    const struct job_outcome *outcome = &job->outcome;
    uint32_t done = outcome->iterations_done, first = 0;
    notes_add(diagnosis, NO_PLACE,
              "%s %s: %" PRIu32 " of its %" PRIu32 " ranks have not ended iteration %" PRIu32
              " of %" PRIu32,
              job->job->name, is_stuck ? "is stuck" : "did not finish",
              outcome->n_ranks - job->n_ended[done], outcome->n_ranks, done + 1,
              outcome->iterations);
    while (job->ranks[first].iteration > done)
        first++;
    if (is_stuck)
        follow_waits(job, first, diagnosis);
}

void explain_unreceived(const struct job_state *job, struct notes *diagnosis)
{
    struct unreceived sends = exchange_count_unreceived(job);
    if (sends.count)
        notes_add(diagnosis, NO_PLACE,
                  "%s: %" PRIu64 " send%s no receive: %s sent a %s to rank %" PRIu32
                  "; check the peers and tags",
                  job->job->name, sends.count, sends.count == 1 ? " has" : "s have",
                  name_op(sends.rank, sends.op).text, describe_op(sends.op).text,
                  exchange_peer(sends.rank, sends.op));
}
