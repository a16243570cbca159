/* Every call is two swaps: envelopes between all pairs of ranks, then the contents. */
#include "base/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"

/* An envelope's topic is one of these, or else the size of the items that are gathered. */
#define TOPIC_FAILURE UINT64_MAX
#define TOPIC_AGREEMENT (UINT64_MAX - 1)
#define TOPIC_LETTERS (UINT64_MAX - 2)
#define TOPIC_MERGE (UINT64_MAX - 3)

struct envelope {
    uint64_t topic, size;
};

struct ranks {
    struct transport transport;
    struct envelope *sent, *received; /* these four by rank */
    struct iovec *out, *in;
    struct blob gathered, to_merge;
    struct ranks_cost cost;
    bool has_failed;
    struct cw_error err;
};

struct ranks *ranks_new(const struct transport *transport)
{
    struct ranks *ranks = malloc(sizeof *ranks);
    if (!ranks)
        return NULL;
    *ranks = (struct ranks){ .transport = *transport,
                             .sent = calloc(transport->count, sizeof *ranks->sent),
                             .received = calloc(transport->count, sizeof *ranks->received),
                             .out = calloc(transport->count, sizeof *ranks->out),
                             .in = calloc(transport->count, sizeof *ranks->in) };
    if (ranks->sent && ranks->received && ranks->out && ranks->in)
        return ranks;
    ranks_free(ranks);
    return NULL;
}

void ranks_free(struct ranks *ranks)
{
    if (!ranks)
        return;
    free(ranks->sent);
    free(ranks->received);
    free(ranks->out);
    free(ranks->in);
    free(ranks->gathered.bytes);
    free(ranks->to_merge.bytes);
    free(ranks);
}

unsigned ranks_count(const struct ranks *ranks)
{
    return ranks ? ranks->transport.count : 1;
}

unsigned ranks_own(const struct ranks *ranks)
{
    return ranks ? ranks->transport.rank : 0;
}

struct ranks_cost ranks_cost(const struct ranks *ranks)
{
    return ranks ? ranks->cost : (struct ranks_cost){ 0 };
}

bool ranks_are_well(const struct ranks *ranks, struct cw_error *err)
{
    if (ranks && ranks->has_failed)
        *err = ranks->err;
    return !ranks || !ranks->has_failed;
}

/* ---- The two swaps ---- */

static bool is_alone(const struct ranks *ranks)
{
    return !ranks || ranks->has_failed;
}

static void swap(struct ranks *ranks)
{
    double start = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    ranks->transport.swap(ranks->transport.state, ranks->out, ranks->in);
    ranks->cost.cpu += clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
    for (unsigned r = 0; r < ranks_count(ranks); r++)
        ranks->cost.bytes_sent += r == ranks_own(ranks) ? 0 : (int64_t)ranks->out[r].iov_len;
}

static void learn_error(struct ranks *ranks, unsigned source)
{
    struct iovec message = { ranks->err.message, sizeof ranks->err.message }, none = { 0 };
    for (unsigned r = 0; r < ranks_count(ranks); r++) {
        ranks->out[r] = source == ranks_own(ranks) ? message : none;
        ranks->in[r] = r == source ? message : none;
    }
    swap(ranks);
    char context[32];
    snprintf(context, sizeof context, "rank %u", source);
    if (source)
        fail_within(&ranks->err, NO_PLACE, context);
}

/* The sizes in `sent` are set. All ranks see all topics, so they come to the same verdict. */
static bool swap_envelopes(struct ranks *ranks, uint64_t topic)
{
    unsigned count = ranks_count(ranks);
    for (unsigned r = 0; r < count; r++) {
        ranks->sent[r].topic = topic;
        ranks->out[r] = (struct iovec){ &ranks->sent[r], sizeof *ranks->sent };
        ranks->in[r] = (struct iovec){ &ranks->received[r], sizeof *ranks->received };
    }
    ranks->received[ranks_own(ranks)] = ranks->sent[ranks_own(ranks)];
    swap(ranks);
    for (unsigned r = 0; r < count; r++) {
        if (ranks->received[r].topic == TOPIC_FAILURE) {
            ranks->has_failed = true;
            learn_error(ranks, r);
            return false;
        }
        ranks->has_failed |= ranks->received[r].topic != topic;
    }
    return !ranks->has_failed ||
           cw_fail(&ranks->err, "the ranks are out of step; a plug-in must decide alike on each");
}

static void make_room(const struct ranks *ranks, struct blob *letter, size_t size)
{
    if (!ARRAY_RESERVE(letter->bytes, letter->capacity, size + 1))
        ranks->transport.abort(ranks->transport.state, "out of memory");
    letter->size = size;
}

bool ranks_agree(struct ranks *ranks, bool ok, struct cw_error *err)
{
    if (!is_alone(ranks)) {
        if (!ok)
            ranks->err = *err;
        swap_envelopes(ranks, ok ? TOPIC_AGREEMENT : TOPIC_FAILURE);
    }
    return ranks_are_well(ranks, err) && ok;
}

void ranks_fail_no_memory(struct ranks *ranks)
{
    if (is_alone(ranks))
        return;
    fail_no_memory(&ranks->err);
    swap_envelopes(ranks, TOPIC_FAILURE);
}

void ranks_exchange(struct ranks *ranks, const struct blob *out, struct blob *in)
{
    for (unsigned r = 0; r < ranks_count(ranks); r++) {
        ranks->sent[r].size = r == ranks_own(ranks) ? 0 : out[r].size;
        in[r].size = 0;
    }
    if (ranks->has_failed || !swap_envelopes(ranks, TOPIC_LETTERS))
        return;
    for (unsigned r = 0; r < ranks_count(ranks); r++) {
        make_room(ranks, &in[r], ranks->received[r].size);
        ranks->out[r] = (struct iovec){ out[r].bytes, ranks->sent[r].size };
        ranks->in[r] = (struct iovec){ in[r].bytes, in[r].size };
    }
    swap(ranks);
}

/* Into `gathered`, on the ranks below `n_takers`. */
static bool gather(struct ranks *ranks, uint64_t topic, struct iovec own, unsigned n_takers)
{
    for (unsigned r = 0; r < ranks_count(ranks); r++)
        ranks->sent[r].size = r < n_takers ? own.iov_len : 0;
    if (!swap_envelopes(ranks, topic))
        return false;
    size_t total = 0;
    for (unsigned r = 0; r < ranks_count(ranks); r++)
        total += ranks->received[r].size;
    make_room(ranks, &ranks->gathered, total);
    char *place = ranks->gathered.bytes;
    for (unsigned r = 0; r < ranks_count(ranks); place += ranks->received[r++].size) {
        ranks->out[r] = (struct iovec){ own.iov_base, ranks->sent[r].size };
        ranks->in[r] = (struct iovec){ place, ranks->received[r].size };
        if (r == ranks_own(ranks) && own.iov_len && r < n_takers)
            memcpy(place, own.iov_base, own.iov_len);
    }
    swap(ranks);
    return true;
}

/* ---- What is built on them ---- */

void *ranks_gather(struct ranks *ranks, void *items, size_t *count, size_t item_size)
{
    if (is_alone(ranks) ||
        !gather(ranks, item_size, (struct iovec){ items, *count * item_size }, ranks_count(ranks)))
        return items;
    *count = ranks->gathered.size / item_size;
    return ranks->gathered.bytes;
}

unsigned ranks_find_other(struct ranks *ranks, uint64_t value)
{
    size_t count = 1;
    const uint64_t *all = ranks_gather(ranks, &value, &count, sizeof value);
    for (unsigned r = 1; r < count; r++)
        if (all[r] != all[0])
            return r;
    return 0;
}

void ranks_sum(struct ranks *ranks, int64_t *value)
{
    size_t count = 1;
    const int64_t *all = ranks_gather(ranks, value, &count, sizeof *value);
    int64_t sum = 0;
    for (size_t r = 0; r < count; r++)
        sum += all[r];
    *value = sum;
}

bool ranks_any(struct ranks *ranks, bool value)
{
    int64_t count = value;
    ranks_sum(ranks, &count);
    return count;
}

static bool is_zero(const char *bytes, size_t size)
{
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* Only items that are not zero travel, each after its index. OR is harmless to stray padding. */
static void merge(struct ranks *ranks, char *items, size_t count, size_t size, unsigned n_takers)
{
    if (is_alone(ranks))
        return;
    struct blob *own = &ranks->to_merge;
    own->size = 0;
    for (size_t i = 0; (n_takers > 1 || !ranks_is_first(ranks)) && i < count; i++)
        if (!is_zero(items + i * size, size) &&
            (!blob_add(own, &i, sizeof i) || !blob_add(own, items + i * size, size))) {
            ranks_fail_no_memory(ranks);
            return;
        }
    if (!gather(ranks, TOPIC_MERGE - size, (struct iovec){ own->bytes, own->size }, n_takers))
        return;
    for (size_t at = 0, index; at < ranks->gathered.size; at += sizeof index + size) {
        const char *entry = ranks->gathered.bytes + at;
        memcpy(&index, entry, sizeof index);
        for (size_t i = 0; index < count && i < size; i++)
            items[index * size + i] = (char)(items[index * size + i] | entry[sizeof index + i]);
    }
}

void ranks_merge(struct ranks *ranks, void *items, size_t count, size_t item_size)
{
    merge(ranks, items, count, item_size, ranks_count(ranks));
}

void ranks_merge_at_first(struct ranks *ranks, void *items, size_t count, size_t item_size)
{
    merge(ranks, items, count, item_size, 1);
}
