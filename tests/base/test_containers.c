/* Each container against a plain array, under random operations. */
#include <string.h>

#include "base/arena.h"
#include "base/bitset.h"
#include "base/error.h"
#include "base/map.h"
#include "base/timers.h"
#include "support/check.h"

TEST(timers_give_the_earliest)
{
    enum {
        N = 50
    };
    struct cw_random random = { 1 };
    struct timers timers = TIMERS_EMPTY;
    struct timer all[N];
    cw_time times[N];
    assert_true(timers_reserve(&timers, N));
    for (uint32_t i = 0; i < N; i++) {
        all[i] = (struct timer){ .order = i };
        times[i] = CW_NEVER;
    }
    for (int step = 0; step < 20000; step++) {
        uint32_t i = cw_random_below(&random, N), first = 0;
        cw_time time = cw_random_below(&random, 3) ? cw_random_below(&random, 40) : CW_NEVER;
        times[i] = step % 2 ? time : cw_min(times[i], time);
        (step % 2 ? timers_set : timers_no_later)(&timers, &all[i], time);
        for (i = 1; i < N; i++)
            first = times[i] < times[first] ? i : first;
        assert_int_equal(timers.next, times[first]);
        if (times[first] != CW_NEVER)
            assert_ptr_equal(timers_first(&timers), &all[first]);
    }
    timers_free(&timers);
}

TEST(a_bitset_finds_the_next_member)
{
    enum {
        N = 3 * 4096
    };
    struct cw_random random = { 2 };
    struct bitset set;
    bool members[N] = { 0 };
    assert_true(bitset_init(&set, N));
    for (int step = 0; step < 4000; step++) {
        uint32_t from = cw_random_below(&random, N + 1), next = from;
        while (next < N && !members[next])
            next++;
        assert_int_equal(bitset_next(&set, from), next < N ? next : BITSET_END);
        uint32_t changed = next < N && step % 4 ? next : from % N;
        members[changed] = !members[changed];
        (members[changed] ? bitset_add : bitset_remove)(&set, changed);
    }
    bitset_free(&set);
}

TEST(a_map_keeps_what_it_was_given)
{
    struct map map = { 0 };
    char values[1000];
    for (uint64_t i = 0; i < sizeof values; i++) {
        assert_null(map_find(&map, i % 7, i / 7));
        assert_true(map_add(&map, i % 7, i / 7, &values[i]));
    }
    for (uint64_t i = 0; i < sizeof values; i++)
        assert_ptr_equal(map_find(&map, i % 7, i / 7), &values[i]);
    map_free(&map, NULL);
}

TEST(pieces_of_an_arena_are_aligned_and_apart)
{
    enum {
        N = 100,
        SIZE = 100001
    };
    struct arena arena = { 0 };
    unsigned char *pieces[N];
    for (int i = 0; i < N; i++) {
        pieces[i] = arena_take(&arena, SIZE);
        assert_int_equal((uintptr_t)pieces[i] % CACHE_LINE, 0);
        memset(pieces[i], i, SIZE);
    }
    for (int i = 0; i < N; i++)
        assert_true(pieces[i][0] == i && pieces[i][SIZE - 1] == i);
    arena_free(&arena);
}

TEST(notes_keep_a_line_once_and_say_where_they_end)
{
    struct notes notes = { 0 };
    for (int i = 0; i < 1000000; i++)
        notes_add(&notes, NO_PLACE, "line %d", i / 2);
    assert_int_equal(notes.count, 4097);
    assert_string_equal(notes.lines[4095], "line 4095");
    assert_contains(notes.lines[4096], "the rest are left out");
    notes_free(&notes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timers_give_the_earliest),
        cmocka_unit_test(notes_keep_a_line_once_and_say_where_they_end),
        cmocka_unit_test(a_bitset_finds_the_next_member),
        cmocka_unit_test(a_map_keeps_what_it_was_given),
        cmocka_unit_test(pieces_of_an_arena_are_aligned_and_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
