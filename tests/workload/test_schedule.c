/* Plays each schedule on symbols: a byte's value says whose bytes, from where, were summed into it.
 */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "support/check.h"
#include "workload/job/schedule.h"

#define MAX_MEMBERS 13

/* Of a byte of the buffer: how often each member's own is in it, four bits each. */
typedef uint64_t symbol;

struct letter {
    struct letter *next;
    uint32_t from;
    struct range range;
    symbol heard_of;
    symbol symbols[];
};

struct player {
    struct course course;
    uint64_t index;
    bool ended;
    struct letter *letters;
};

struct play {
    struct schedule schedule;
    uint32_t n;
    int64_t grain; /* bytes that a symbol stands for */
    size_t length; /* of a buffer, in symbols */
    symbol *buffers;
    struct player *players;
    int64_t sent[MAX_MEMBERS], left_server[MAX_MEMBERS];
    symbol heard_of[MAX_MEMBERS];
};

static symbol own(uint32_t member)
{
    return UINT64_C(1) << 4 * member;
}

static symbol *buffer_at(const struct play *play, uint32_t member, int64_t offset)
{
    assert_int_equal(offset % play->grain, 0);
    return play->buffers + member * play->length + offset / play->grain;
}

static struct range block_of(const struct play *play, uint32_t member)
{
    int64_t n = cw_max(play->n, 1), share = play->schedule.bytes / n,
            longer = play->schedule.bytes % n;
    return (struct range){ member * share + cw_min(member, longer), share + (member < longer) };
}

static void send_letter(struct play *play, uint32_t member, struct step step)
{
    assert_true(step.peer < play->n && step.peer != member);
    assert_true(step.peer_lane < play->schedule.n_lanes);
    assert_in_range(step.range.offset + step.range.bytes, step.range.offset, play->schedule.bytes);
    assert_true(step.range.bytes <= play->schedule.chunk);
    size_t size = (size_t)(step.range.bytes / play->grain) * sizeof(symbol);
    struct letter *letter = malloc(sizeof *letter + size);
    *letter = (struct letter){ NULL, member, step.range, play->heard_of[member] };
    memcpy(letter->symbols, buffer_at(play, member, step.range.offset), size);
    struct letter **end =
        &play->players[step.peer * play->schedule.n_lanes + step.peer_lane].letters;
    while (*end)
        end = &(*end)->next;
    *end = letter;
    const uint32_t *server_of = play->schedule.layout->server_of;
    play->sent[member] += step.range.bytes;
    if (server_of[member] != server_of[step.peer])
        play->left_server[server_of[member]] += step.range.bytes;
}

static bool take_letter(struct play *play, struct player *player, struct step step)
{
    uint32_t member = player->course.member;
    struct letter **place = &player->letters;
    while (*place && (*place)->from != step.peer)
        place = &(*place)->next;
    struct letter *letter = *place;
    if (!letter)
        return false;
    *place = letter->next;
    assert_memory_equal(&letter->range, &step.range, sizeof step.range);
    symbol *into = buffer_at(play, member, step.range.offset);
    enum collective_kind kind = play->schedule.collective;
    /* These two do not work in place, so their arrivals are summed to tell them apart. */
    bool adds = step.kind == STEP_ADD || kind == ALL_TO_ALL || kind == SEND_RECEIVE;
    for (int64_t i = 0; i < step.range.bytes / play->grain; i++)
        into[i] = letter->symbols[i] + (adds ? into[i] : 0);
    play->heard_of[member] |= letter->heard_of;
    free(letter);
    return true;
}

static bool take_step(struct play *play, struct player *player)
{
    struct step step = schedule_step(&play->schedule, &player->course, player->index);
    if (step.kind == STEP_SEND)
        send_letter(play, player->course.member, step);
    else if (step.kind == STEP_END)
        player->ended = true;
    else if (step.kind != STEP_NONE && !take_letter(play, player, step))
        return false;
    player->index++;
    return true;
}

/* Lanes move at uneven speeds, so that a missing dependency shows. */
static void play_out(struct play *play, struct cw_random *random)
{
    uint32_t n_lanes = play->schedule.n_lanes, count = play->n * n_lanes;
    for (uint32_t i = 0; i < count; i++)
        play->players[i].course = schedule_course(&play->schedule, i / n_lanes, i % n_lanes);
    for (bool moved = true; moved;) {
        moved = false;
        for (struct player *player = play->players; player < play->players + count; player++)
            for (uint32_t n = 1 + cw_random_below(random, 8);
                 n && !player->ended && take_step(play, player); n--)
                moved = true;
    }
    for (uint32_t i = 0; i < count; i++) {
        assert_true(play->players[i].ended);
        assert_null(play->players[i].letters);
    }
}

static void expect(const struct play *play, uint32_t member, struct range range, symbol value)
{
    const symbol *symbols = buffer_at(play, member, range.offset);
    for (int64_t i = 0; i < range.bytes / play->grain; i++)
        if (symbols[i] != value)
            fail_msg("collective %d, algorithm %d, %u members, %lld bytes: member %u has %llx",
                     play->schedule.collective, play->schedule.algorithm, play->n,
                     (long long)play->schedule.bytes, member, (unsigned long long)symbols[i]);
}

static void check_member(const struct play *play, uint32_t member)
{
    enum collective_kind kind = play->schedule.collective;
    uint32_t n = play->n, root = play->schedule.root;
    struct range whole = { 0, play->schedule.bytes };
    symbol sum = (own(n) - 1) / 15;
    if (kind == ALL_REDUCE || (kind == REDUCE && member == root))
        expect(play, member, whole, sum);
    if (kind == REDUCE_SCATTER || kind == ALL_TO_ALL)
        expect(play, member, block_of(play, member), sum);
    if (kind == BROADCAST)
        expect(play, member, whole, own(root));
    if (kind == SCATTER)
        expect(play, member, block_of(play, member), own(root));
    if (kind == SEND_RECEIVE && n > 1)
        expect(play, member, whole, own(member) + own((member + n - 1) % n));
    for (uint32_t i = 0; i < n && (kind == ALL_GATHER || (kind == GATHER && member == root)); i++)
        expect(play, member, block_of(play, i), own(i));
    if (kind == BARRIER)
        assert_int_equal(play->heard_of[member], sum);
}

static void check_bytes(const struct play *play)
{
    int64_t n = play->n, size = play->schedule.bytes, total = 0;
    for (uint32_t i = 0; i < n; i++)
        total += play->sent[i];
    int64_t to_root = size - block_of(play, play->schedule.root).bytes;
    const int64_t totals[] = {
        [ALL_REDUCE] = 2 * (n - 1) * size,
        [ALL_GATHER] = (n - 1) * size,
        [REDUCE_SCATTER] = (n - 1) * size,
        [ALL_TO_ALL] = (n - 1) * size,
        [BROADCAST] = (n - 1) * size,
        [SEND_RECEIVE] = n > 1 ? n * size : 0,
        [REDUCE] = (n - 1) * size,
        [GATHER] = to_root,
        [SCATTER] = to_root,
        [BARRIER] = 0,
    };
    assert_int_equal(total, totals[play->schedule.collective]);
}

static void check_ring_load(const struct schedule *schedule, const struct course *course)
{
    struct lane_load load, sum = { 0 };
    if (!schedule_ring_load(schedule, course, &load))
        return;
    struct step step;
    for (uint64_t i = 0; (step = schedule_step(schedule, course, i)).kind != STEP_END; i++) {
        if (step.kind == STEP_SEND)
            sum = (struct lane_load){ sum.bytes + step.range.bytes, sum.n_messages + 1,
                                      cw_max(sum.largest, step.range.bytes) };
    }
    assert_int_equal(load.bytes, sum.bytes);
    assert_int_equal(load.n_messages, sum.n_messages);
    assert_in_range(load.largest, sum.largest, sum.largest + 1);
}

static struct play play_and_check(const uint32_t *servers, uint32_t n, struct nccl_config nccl,
                                  struct schedule_request request, int64_t grain)
{
    struct group_layout layout;
    assert_true(layout_of_group(&layout, servers, n));
    struct play play = { .schedule = schedule_of(&layout, &nccl, &request),
                         .n = n,
                         .grain = grain,
                         .length = (size_t)(request.bytes / grain) };
    play.buffers = array_aligned(n * play.length, sizeof *play.buffers);
    play.players = array_aligned((size_t)n * play.schedule.n_lanes, sizeof *play.players);
    for (uint32_t member = 0; member < n; member++) {
        play.heard_of[member] = own(member);
        for (size_t i = 0; i < play.length; i++)
            play.buffers[member * play.length + i] = own(member);
    }
    play_out(&play, &(struct cw_random){ (uint64_t)request.bytes });
    for (uint32_t member = 0; member < n; member++)
        check_member(&play, member);
    check_bytes(&play);
    for (size_t i = 0; i < (size_t)n * play.schedule.n_lanes; i++)
        check_ring_load(&play.schedule, &play.players[i].course);
    free(play.buffers);
    free(play.players);
    group_layout_free(&layout);
    return play;
}

TEST(every_member_ends_with_the_right_data)
{
    struct cw_random random = { 1 };
    for (uint32_t round = 0; round < 600; round++) {
        uint32_t n = 1 + cw_random_below(&random, MAX_MEMBERS), servers[MAX_MEMBERS];
        uint32_t n_servers = 1 + cw_random_below(&random, 8);
        for (uint32_t i = 0; i < n; i++)
            servers[i] = cw_random_below(&random, n_servers);
        /* Only the largest of these gets several channels. */
        const int64_t sizes[] = { 0, 1, 4, cw_random_below(&random, 3000),
                                  70000 + cw_random_below(&random, 70000) };
        struct schedule_request request = {
            .collective = round % 12 < N_COLLECTIVE_KINDS ? round % 12 : ALL_REDUCE,
            .bytes = sizes[round % 25 ? cw_random_below(&random, 4) : 4],
            .root = cw_random_below(&random, n),
            .unchunked = round % 7 == 0,
        };
        struct nccl_config nccl = {
            .algorithm = round % 12 == 0    ? ALGORITHM_RING
                         : round % 12 == 10 ? ALGORITHM_TREE
                                            : ALGORITHM_HALVING_DOUBLING,
            .channels = round % 5 == 1 ? CW_AUTO : 1 + (int64_t)cw_random_below(&random, 5),
            .chunk = request.bytes / 40 + 16 + cw_random_below(&random, 200),
        };
        play_and_check(servers, n, nccl, request, 1);
    }
}

static void check_sends_left(const struct schedule *schedule, const struct course *course)
{
    struct step first;
    for (uint64_t i = 0; (first = schedule_step(schedule, course, i)).kind != STEP_END; i++) {
        uint64_t end = i;
        for (struct step step = first; step.kind == STEP_SEND && step.peer == first.peer;)
            step = schedule_step(schedule, course, ++end);
        if (end > i)
            assert_int_equal(schedule_sends_left(schedule, course, i), end - i);
    }
}

TEST(the_sends_in_a_row_are_those_that_stepping_finds)
{
    static const enum collective_kind kinds[] = { ALL_REDUCE, ALL_TO_ALL, GATHER, SCATTER,
                                                  SEND_RECEIVE };
    const uint32_t servers[MAX_MEMBERS] = { 0 };
    struct nccl_config nccl = {
        .algorithm = ALGORITHM_HALVING_DOUBLING, .channels = 2, .chunk = 1000, .merged_rounds = 32
    };
    for (uint32_t n = 2; n <= MAX_MEMBERS; n++) {
        struct group_layout layout;
        assert_true(layout_of_group(&layout, servers, n));
        for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
            struct schedule_request request = { .collective = kinds[i], .bytes = 70001 };
            struct schedule schedule = schedule_of(&layout, &nccl, &request);
            assert_true(schedule.merges_sends);
            for (uint32_t lane = 0; lane < n * schedule.n_lanes; lane++) {
                struct course course = schedule_course(&schedule, lane % n, lane / n);
                check_sends_left(&schedule, &course);
            }
        }
        group_layout_free(&layout);
    }
}

#define SIZE (INT64_C(9) << 24)

static struct play all_reduce_on(uint32_t n_servers, uint32_t gpus, int algorithm)
{
    uint32_t servers[MAX_MEMBERS];
    for (uint32_t i = 0; i < n_servers * gpus; i++)
        servers[i] = 1 + i / gpus;
    return play_and_check(
        servers, n_servers * gpus,
        (struct nccl_config){ .algorithm = algorithm, .channels = CW_AUTO, .chunk = 1 << 19 },
        (struct schedule_request){ .collective = ALL_REDUCE, .bytes = SIZE }, 1 << 15);
}

TEST(a_server_sends_what_the_closed_forms_say)
{
    struct play ring = all_reduce_on(3, 4, ALGORITHM_RING);
    for (int i = 0; i < 12; i++)
        assert_int_equal(ring.sent[i], 2 * SIZE * 11 / 12);
    for (int i = 0; i < 3; i++)
        assert_int_equal(ring.left_server[i], 2 * SIZE * 11 / 12);

    assert_int_equal(all_reduce_on(2, 4, ALGORITHM_TREE).left_server[0], SIZE);
    for (uint32_t n_servers = 3; n_servers <= MAX_MEMBERS; n_servers++) {
        struct play tree = all_reduce_on(n_servers, 1, ALGORITHM_TREE);
        for (uint32_t i = 0; i < n_servers; i++)
            assert_in_range(tree.left_server[i], SIZE, 2 * SIZE);
    }
    assert_int_equal(all_reduce_on(8, 1, ALGORITHM_HALVING_DOUBLING).sent[5], 2 * SIZE * 7 / 8);
}

TEST(trees_serve_small_sizes_and_rings_large_ones)
{
    uint32_t servers[256];
    for (uint32_t i = 0; i < ARRAY_COUNT(servers); i++)
        servers[i] = 1 + i / 8;
    struct group_layout layout;
    assert_true(layout_of_group(&layout, servers, ARRAY_COUNT(servers)));
    struct nccl_config nccl = { .channels = CW_AUTO, .chunk = CW_AUTO };
    struct schedule_request request = { .collective = ALL_REDUCE,
                                        .bytes = 1 << 20,
                                        .fabric_latency = 5 * CW_US,
                                        .ring_latency = 5 * CW_US,
                                        .nic_rate = INT64_C(400000000000) };
    assert_int_equal(schedule_of(&layout, &nccl, &request).algorithm, ALGORITHM_TREE);
    request.bytes <<= 10;
    assert_int_equal(schedule_of(&layout, &nccl, &request).algorithm, ALGORITHM_RING);
    group_layout_free(&layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_ends_with_the_right_data),
        cmocka_unit_test(the_sends_in_a_row_are_those_that_stepping_finds),
        cmocka_unit_test(a_server_sends_what_the_closed_forms_say),
        cmocka_unit_test(trees_serve_small_sizes_and_rings_large_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
