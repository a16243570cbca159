/*
 * Searches the known hash functions for the one that predicts most rows.
 *
 * The order of the members is unknown, but two rows with one out port must get one index. A few
 * such pairs dismiss nearly every candidate at once, and only the rest are scored on all rows.
 */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "closwork/param.h"
#include "plan/steer/fit.h"

#define N_PAIRS 20
#define N_SEEDS 256
#define N_TUPLE_FIELDS 5
#define N_TUPLE_ORDERS 120

struct hunt {
    const struct lesson *lesson;
    const struct sample *pairs[N_PAIRS][2];
    uint32_t n_pairs;
    uint32_t first_seed, n_seeds;
    uint32_t *votes; /* by index, then member */
    struct hash_rule *best;
    uint32_t best_score;
};

static bool is_done(const struct hunt *hunt)
{
    return hunt->best_score == hunt->lesson->count;
}

static void choose_pairs(struct hunt *hunt)
{
    const struct sample *waiting[MAX_PORTS] = { 0 };
    for (uint32_t i = 0; i < hunt->lesson->count && hunt->n_pairs < N_PAIRS; i++) {
        const struct sample *sample = &hunt->lesson->samples[i], *other = waiting[sample->member];
        waiting[sample->member] = other ? NULL : sample;
        if (other) {
            hunt->pairs[hunt->n_pairs][0] = other;
            hunt->pairs[hunt->n_pairs++][1] = sample;
        }
    }
}

static uint32_t index_of(const struct lesson *lesson, const struct hash_rule *rule,
                         const struct sample *sample)
{
    union hash_key key = hash_rule_view(rule, sample->key);
    uint32_t index = 0;
    hash_rule_place(lesson->model, rule, lesson->node, &key, lesson->group.count, &index);
    return index;
}

/* Each index gets its most frequent port. Unless every port then has one, it scores nothing. */
static void score(struct hunt *hunt, const struct hash_rule *rule)
{
    const struct lesson *lesson = hunt->lesson;
    size_t count = lesson->group.count;
    uint16_t members[MAX_PORTS];
    bool taken[MAX_PORTS] = { 0 };
    uint32_t n_right = 0;
    memset(hunt->votes, 0, count * count * sizeof *hunt->votes);
    for (const struct sample *row = lesson->samples; row < lesson->samples + lesson->count; row++)
        hunt->votes[index_of(lesson, rule, row) * count + row->member]++;
    for (size_t index = 0; index < count; index++) {
        const uint32_t *votes = hunt->votes + index * count;
        size_t most = 0;
        for (size_t member = 1; member < count; member++)
            most = votes[member] > votes[most] ? member : most;
        if (!votes[most] || taken[most])
            return;
        taken[most] = true;
        members[index] = lesson->group.ports[most];
        n_right += votes[most];
    }
    if (n_right <= hunt->best_score)
        return;
    uint16_t *room = memcpy(hunt->best->members, members, count * sizeof *members);
    *hunt->best = *rule;
    hunt->best->members = room;
    hunt->best->n_members = count;
    hunt->best_score = n_right;
}

/* Without what it owns, and with its seed spelt out, so that no other setting changes it. */
static void try_known(struct hunt *hunt, const struct hash_rule *known)
{
    const struct lesson *lesson = hunt->lesson;
    if (!known || known->profile > HASH_LINUX || is_done(hunt))
        return;
    struct hash_rule rule = { .profile = known->profile,
                              .selection = known->selection,
                              .function = known->function,
                              .seed = known->seed,
                              .offset = known->offset,
                              .symmetric = known->symmetric,
                              .reads_in_port = known->reads_in_port,
                              .width = known->width };
    if (rule.seed == CW_AUTO)
        rule.seed =
            rule.profile == HASH_NS3 ? lesson->node : lesson->model->nodes[lesson->node].drawn_seed;
    score(hunt, &rule);
}

static void try_linux(struct hunt *hunt)
{
    const struct lesson *lesson = hunt->lesson;
    struct hash_rule rule = {
        .profile = HASH_LINUX,
        .function = { .fields = { FIELD_SIP, FIELD_DIP, FIELD_PROTO, FIELD_SPORT, FIELD_DPORT } },
        .width = 32,
    };
    for (uint32_t i = 0; i < 2 * hunt->n_seeds && !is_done(hunt); i++) {
        rule.seed = hunt->first_seed + i / 2;
        rule.function.n_fields = i % 2 ? 2 : N_TUPLE_FIELDS;
        uint32_t pair = 0;
        while (pair < hunt->n_pairs && index_of(lesson, &rule, hunt->pairs[pair][0]) ==
                                           index_of(lesson, &rule, hunt->pairs[pair][1]))
            pair++;
        if (rule.seed && pair == hunt->n_pairs)
            score(hunt, &rule);
    }
}

/* The pairs' hashes with a seed of zero, computed as they are needed. */
struct screen {
    uint32_t hashes[N_PAIRS][2], n_hashed;
};

static bool passes(const struct hunt *hunt, const struct hash_rule *rule, struct screen *screen,
                   uint32_t of_seed)
{
    const struct lesson *lesson = hunt->lesson;
    for (uint32_t pair = 0; pair < hunt->n_pairs; pair++) {
        uint32_t *hashes = screen->hashes[pair], indexes[2];
        for (int i = 0; i < 2; i++) {
            if (pair == screen->n_hashed) {
                union hash_key key = hash_rule_view(rule, hunt->pairs[pair][i]->key);
                hashes[i] = asic_hash(&rule->function, 0, &key, lesson->model->address_size);
            }
            indexes[i] = select_member(rule->selection,
                                       rotate_hash(hashes[i] ^ of_seed, rule->width, rule->offset),
                                       rule->width, lesson->group.count);
        }
        screen->n_hashed += pair == screen->n_hashed;
        if (indexes[0] != indexes[1])
            return false;
    }
    return true;
}

static void try_function(struct hunt *hunt, struct hash_rule *rule, const uint32_t *of_seeds,
                         uint32_t n_seeds)
{
    struct screen screen = { .n_hashed = 0 };
    for (uint32_t i = 0; i < n_seeds; i++) {
        rule->seed = hunt->first_seed + i;
        for (rule->selection = 0; rule->selection < N_SELECTIONS; rule->selection++)
            for (rule->offset = 0; rule->offset < rule->width && !is_done(hunt); rule->offset++)
                if (passes(hunt, rule, &screen, of_seeds[i]))
                    score(hunt, rule);
    }
}

/* The usual order is number 0. From N_TUPLE_ORDERS on, in_port comes last, and then first. */
static void order_fields(struct asic_function *function, unsigned number)
{
    uint8_t left[] = { FIELD_SIP, FIELD_DIP, FIELD_PROTO, FIELD_SPORT, FIELD_DPORT };
    unsigned round = number / N_TUPLE_ORDERS;
    memset(function->fields, 0, sizeof function->fields);
    function->n_fields = 0;
    if (round == 2)
        function->fields[function->n_fields++] = FIELD_IN_PORT;
    for (unsigned n_left = N_TUPLE_FIELDS; n_left; number /= n_left--) {
        unsigned pick = number % n_left;
        function->fields[function->n_fields++] = left[pick];
        memmove(left + pick, left + pick + 1, n_left - pick - 1);
    }
    if (round == 1)
        function->fields[function->n_fields++] = FIELD_IN_PORT;
}

/* A seed XORs a constant into the hash, which only renames the members of a power of two. */
static void try_order(struct hunt *hunt, unsigned order)
{
    const union hash_key zero = { 0 };
    size_t address_size = hunt->lesson->model->address_size;
    uint32_t count = hunt->lesson->group.count, of_seeds[N_SEEDS];
    uint32_t n_seeds = count & (count - 1) ? hunt->n_seeds : 1;
    struct hash_rule rule = { .profile = HASH_ASIC, .reads_in_port = order >= N_TUPLE_ORDERS };
    struct asic_function *function = &rule.function;
    order_fields(function, order);
    for (unsigned i = 0; i < N_HASH_ALGORITHMS * N_SEED_POSITIONS && !is_done(hunt); i++) {
        function->algorithm = (uint8_t)(i % N_HASH_ALGORITHMS);
        function->seed_position = (uint8_t)(i / N_HASH_ALGORITHMS);
        rule.width = algorithm_width(function->algorithm);
        uint32_t unseeded = asic_hash(function, 0, &zero, address_size);
        for (uint32_t s = 0; s < n_seeds; s++)
            of_seeds[s] = asic_hash(function, hunt->first_seed + s, &zero, address_size) ^ unseeded;
        for (int symmetric = 0; symmetric < 2; symmetric++) {
            rule.symmetric = symmetric;
            try_function(hunt, &rule, of_seeds, n_seeds);
        }
    }
}

static bool shows_all_members(const struct lesson *lesson)
{
    bool seen[MAX_PORTS] = { 0 };
    for (uint32_t i = 0; i < lesson->count; i++)
        seen[lesson->samples[i].member] = true;
    return !memchr(seen, false, lesson->group.count);
}

bool fit_catalogue(const struct lesson *lesson, struct hash_rule *rule, bool *found)
{
    size_t count = lesson->group.count;
    *found = false;
    if (!shows_all_members(lesson))
        return true;
    struct hunt hunt = { .lesson = lesson,
                         .first_seed = lesson->seed == CW_AUTO ? 0 : (uint32_t)lesson->seed,
                         .n_seeds = lesson->seed == CW_AUTO ? N_SEEDS : 1,
                         .votes = array_aligned(count * count, sizeof *hunt.votes),
                         .best = rule };
    if (!hunt.votes)
        return false;
    choose_pairs(&hunt);
    try_known(&hunt, lesson->model->nodes[lesson->node].usual);
    try_known(&hunt, lesson->hint);
    bool can_screen = hunt.n_pairs == N_PAIRS;
    if (can_screen && lesson->model->address_size == IPV4_SIZE)
        try_linux(&hunt);
    unsigned n_orders = (lesson->in_port_varies ? 3 : 1) * N_TUPLE_ORDERS;
    for (unsigned order = 0; can_screen && order < n_orders && !is_done(&hunt); order++)
        try_order(&hunt, order);
    free(hunt.votes);
    *found = hunt.best_score;
    return true;
}
