/* The planner's arithmetic, on links of 100 Gb/s and slots of 100 us, which carry 1,250,000 B. */
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "scheme/control/mors/quality.h"
#include "support/check.h"

#define SLOT (100 * CW_US)
#define SLOT_BYTES 1250000
#define HISTORY 128
#define EXACT 1e-6

static const struct mors_config config = {
    .slot = SLOT, .history = HISTORY, .r_min = 0.6, .hysteresis = 0.05
};

static struct mors_link *new_link(const struct mors_config *settings)
{
    struct mors_link *link =
        mors_link_new(settings, 0, &(struct cw_link){ .rate = INT64_C(100000000000) }, 0);
    assert_non_null(link);
    return link;
}

static void record(struct mors_link *link, cw_time time, int64_t bytes, uint32_t queued)
{
    mors_link_advance(link, time / SLOT);
    mors_link_measure(link, &(struct cw_hop){ time, bytes, .queued = queued });
}

/* A link that has carried this pattern of loads for `n_slots`, and has been analysed. */
static struct mors_link *link_after(const struct mors_config *settings, const double *pattern,
                                    int period, int n_slots)
{
    struct mors_link *link = new_link(settings);
    int64_t bytes = 0;
    for (int slot = 0; slot <= n_slots; slot++) {
        record(link, slot * SLOT, bytes, 0);
        bytes += llround(pattern[slot % period] * SLOT_BYTES);
    }
    struct mors_series scratch;
    assert_true(mors_series_init(&scratch, HISTORY));
    mors_link_find_period(link, n_slots * SLOT + 1, &scratch);
    mors_series_free(&scratch);
    return link;
}

TEST(two_records_give_the_load_and_delay_between_them)
{
    struct mors_link *link = new_link(&config);
    record(link, 0, 0, 50000);
    record(link, 200 * CW_US, 1500000, 0);
    for (int slot = 0; slot < 2; slot++) {
        assert_near(mors_observed(link, slot).share, 0.6, EXACT);
        assert_near(mors_observed(link, slot).delay, 4 * CW_US, EXACT);
    }

    record(link, 250 * CW_US, 1500000 + SLOT_BYTES / 2, 100000);
    record(link, 240 * CW_US, 0, 1000000); /* overtaken */
    record(link, 450 * CW_US, 1500000 + SLOT_BYTES, 0);
    assert_near(mors_observed(link, 2).share, 0.5 + 0.125, EXACT);
    assert_near(mors_observed(link, 2).delay, 4 * CW_US, EXACT);
    assert_near(mors_observed(link, 3).share, 0.25, EXACT);
    free(link);
}

TEST(the_planners_own_flows_are_no_background)
{
    struct mors_link *link = new_link(&config);
    record(link, 0, 0, 50000);
    record(link, 200 * CW_US, 1500000, 0);
    mors_link_count_own(link, 0, SLOT_BYTES / 2);
    mors_link_count_own(link, 1, SLOT_BYTES);
    assert_near(mors_observed(link, 0).share, 0.1, 1e-5);
    assert_true(mors_observed(link, 0).delay == 0);
    assert_true(mors_observed(link, 1).share == 0);
    free(link);
}

TEST(two_slots_in_five_have_a_period_of_five)
{
    static const double pattern[] = { 1, 1, 0, 0, 0 };
    static const double expected[] = { 0.2281, -0.6296, -0.7059, 0.0938, 1, 0.25, -0.6154 };
    struct mors_series series;
    assert_true(mors_series_init(&series, 20));
    for (int i = 0; i < 20; i++)
        series.values[i] = (float)pattern[i % 5];
    assert_int_equal(mors_find_period(&series, 20, 0.6), 5);
    for (size_t i = 0; i < ARRAY_COUNT(expected); i++)
        assert_true(fabs(series.correlations[i + 1] - expected[i]) < 6e-5);
    mors_series_free(&series);

    /* The longer history has wrapped around the ring. */
    for (int n_slots = 20; n_slots <= 300; n_slots += 280) {
        struct mors_link *link = link_after(&config, pattern, 5, n_slots);
        struct mors_outlook outlook = mors_link_outlook(link, n_slots * SLOT + 1);
        for (int i = 0; i < 15; i++)
            assert_true(fabs(mors_forecast(&outlook, n_slots + i).share - pattern[i % 5]) < EXACT);
        free(link);
    }
}

TEST(noise_neither_hides_a_period_nor_makes_one)
{
    struct cw_random random = { 1 };
    struct mors_series series;
    assert_true(mors_series_init(&series, 1024));
    for (int round = 0; round < 30; round++) {
        int64_t period = 20 + cw_random_below(&random, 300), n = 1024 - round;
        int64_t width = 2 + cw_random_below(&random, 12);
        for (int64_t i = 0; i < n; i++)
            series.values[i] = (float)((i % period < width) + 0.1 * cw_random_unit(&random));
        assert_int_equal(mors_find_period(&series, n, 0.6), period);
        for (int64_t i = 0; i < n; i++)
            series.values[i] = (float)cw_random_unit(&random);
        assert_int_equal(mors_find_period(&series, n, 0.6), 0);
        for (int64_t i = 0; i < n; i++)
            series.values[i] = i % period < width ? 0.51F : 0.5F;
        assert_int_equal(mors_find_period(&series, n, 0.6), 0);
    }
    mors_series_free(&series);
}

static struct mors_path path_over(struct mors_link *link)
{
    return (struct mors_path){ .n_links = 1, .links = { link } };
}

TEST(the_path_that_is_emptier_now_can_be_the_worse)
{
    static const double a[] = { 0, 0.8, 0.8, 0.8, 0.8, 0.8, 0, 0 };
    static const double b[] = { 0.5, 0, 0, 0, 0, 0, 0, 0.5 };
    struct mors_config snapshot = config;
    snapshot.forecast = MORS_SNAPSHOT;
    const cw_time now = 32 * SLOT + 1;
    const struct mors_burst burst = { 40 * SLOT, 2500000 };

    struct mors_path paths[] = { path_over(link_after(&config, a, 8, 32)),
                                 path_over(link_after(&config, b, 8, 32)) };
    assert_near(mors_ideal_time(paths, 2, burst.bytes), 200 * CW_US, EXACT);
    assert_near(mors_estimate(&paths[0], burst, now).total, 600 * CW_US, EXACT);
    assert_near(mors_estimate(&paths[1], burst, now).total, 250 * CW_US, EXACT);
    assert_int_equal(mors_choose(paths, 2, 0, burst, now), 1);

    paths[0].links[0]->config = paths[1].links[0]->config = &snapshot;
    assert_int_equal(mors_choose(paths, 2, 1, burst, now), 0);
    free(paths[0].links[0]);
    free(paths[1].links[0]);
}

TEST(bookings_part_bursts_that_meet_and_not_those_that_take_turns)
{
    struct mors_path paths[] = { path_over(new_link(&config)), path_over(new_link(&config)) };
    const struct mors_burst burst = { 3 * SLOT, 2500000 }, later = { 5 * SLOT, 2500000 };

    struct mors_booking second = mors_book(&paths[0], burst, 0, 0);
    assert_near(mors_estimate(&paths[0], burst, 0).total, 300 * CW_US, EXACT);
    assert_int_equal(mors_choose(paths, 2, 0, burst, 0), 1);
    struct mors_booking first = mors_book(&paths[1], burst, 0, 0);
    mors_cancel(&paths[0], second);
    assert_int_equal(mors_choose(paths, 2, 0, burst, 0), 0);
    mors_cancel(&paths[1], first);

    second = mors_book(&paths[0], later, 0, 0);
    assert_near(mors_estimate(&paths[0], burst, 0).total, 200 * CW_US, EXACT);
    assert_int_equal(mors_choose(paths, 2, 0, burst, 0), 0);
    mors_book(&paths[0], burst, 0, 0);
    mors_cancel(&paths[0], second);
    assert_near(mors_estimate(&paths[0], later, 0).total, 200 * CW_US, EXACT);
    assert_int_equal(mors_choose(paths, 2, 0, later, 0), 0);
    free(paths[0].links[0]);
    free(paths[1].links[0]);
}

TEST(a_move_needs_the_hysteresis_or_a_dead_link)
{
    struct mors_path paths[] = { path_over(link_after(&config, (double[]){ 0.04 }, 1, 10)),
                                 path_over(link_after(&config, (double[]){ 0.06 }, 1, 10)),
                                 path_over(link_after(&config, (double[]){ 0 }, 1, 10)) };
    const cw_time now = 10 * SLOT + 1;
    const struct mors_burst beyond_forecast = { now, INT64_C(1000) * SLOT_BYTES };
    assert_near(mors_estimate(&paths[0], beyond_forecast, now).total, 1000 * SLOT / 0.96, EXACT);
    assert_int_equal(mors_choose(paths, 3, 0, beyond_forecast, now), 0);
    assert_int_equal(mors_choose(paths, 3, 1, beyond_forecast, now), 2);
    paths[2].links[0]->probes_lost = 3;
    assert_int_equal(mors_choose(paths, 3, 2, beyond_forecast, now), 0);
    for (size_t i = 0; i < ARRAY_COUNT(paths); i++)
        free(paths[i].links[0]);
}

TEST(cancelled_bookings_leave_nothing)
{
    struct cw_random random = { 2 };
    struct mors_path path = path_over(new_link(&config));
    struct mors_booking bookings[5] = { 0 };
    for (cw_time now = 0; now < SLOT * 4 * HISTORY; now += cw_random_below(&random, 3 * SLOT)) {
        struct mors_booking *booking = &bookings[cw_random_below(&random, ARRAY_COUNT(bookings))];
        struct mors_burst burst = { now + SLOT * cw_random_below(&random, 150),
                                    1 + cw_random_below(&random, 100 * SLOT_BYTES) };
        mors_link_advance(path.links[0], now / SLOT);
        mors_cancel(&path, *booking);
        *booking = mors_book(&path, burst, 0, now);
    }
    for (size_t i = 0; i < ARRAY_COUNT(bookings); i++)
        mors_cancel(&path, bookings[i]);
    for (size_t i = 0; i < HISTORY; i++)
        assert_int_equal(path.links[0]->cells[i].booked | path.links[0]->cells[i].n_booked, 0);
    free(path.links[0]);
}

static bool send_burst(struct mors_rhythm *rhythm, cw_time start, int64_t bytes)
{
    bool is_new = mors_rhythm_begin(rhythm, start * CW_US);
    mors_rhythm_extend(rhythm, bytes, (start + 100) * CW_US);
    return is_new;
}

TEST(a_rhythm_is_refined_and_follows_the_latest_start)
{
    struct mors_rhythm rhythm = { .coarse_period = 6000 * CW_US };
    struct mors_burst next[4];
    for (cw_time i = 0; i < 40; i++) {
        send_burst(&rhythm, i * 6030, 7000);
        send_burst(&rhythm, i * 6030 + 2010, 500);
    }
    assert_int_equal(mors_rhythm_forecast(&rhythm, next, 4), 2);
    assert_int_equal(next[0].start, 40 * (6030 * CW_US));
    assert_int_equal(next[0].bytes, 7000);
    assert_int_equal(next[1].start, next[0].start + 2010 * CW_US);
    assert_int_equal(next[1].bytes, 500);

    assert_true(send_burst(&rhythm, 40 * 6030 - 300, 1000));
    assert_int_equal(mors_rhythm_period(&rhythm), 5930 * CW_US);
    assert_int_equal(mors_rhythm_expected_bytes(&rhythm), 7000);
    assert_false(send_burst(&rhythm, 40 * 6030 + 50, 1000));
    assert_int_equal(mors_rhythm_expected_bytes(&rhythm), 6000);
    assert_int_equal(mors_rhythm_forecast(&rhythm, next, 4), 2);
    assert_int_equal(next[1].start, (40 * 6030 - 300 + 5930) * CW_US);

    send_burst(&rhythm, 50 * (cw_time)6030, 7000);
    assert_int_equal(mors_rhythm_forecast(&rhythm, next, 4), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_records_give_the_load_and_delay_between_them),
        cmocka_unit_test(the_planners_own_flows_are_no_background),
        cmocka_unit_test(two_slots_in_five_have_a_period_of_five),
        cmocka_unit_test(noise_neither_hides_a_period_nor_makes_one),
        cmocka_unit_test(the_path_that_is_emptier_now_can_be_the_worse),
        cmocka_unit_test(bookings_part_bursts_that_meet_and_not_those_that_take_turns),
        cmocka_unit_test(a_move_needs_the_hysteresis_or_a_dead_link),
        cmocka_unit_test(cancelled_bookings_leave_nothing),
        cmocka_unit_test(a_rhythm_is_refined_and_follows_the_latest_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
