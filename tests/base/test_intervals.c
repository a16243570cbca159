#include <math.h>

#include "base/array.h"
#include "base/intervals.h"
#include "closwork/scheme.h"
#include "support/check.h"

static struct interval interval_from(const double *values, size_t count, double offset)
{
    struct moments moments = { 0 };
    for (size_t i = 0; i < count; i++)
        moments_add(&moments, offset + values[i]);
    return interval_of(&moments);
}

TEST(t_matches_its_closed_forms_and_the_printed_table)
{
    assert_near(student_t95(1), tan(0.475 * M_PI), 1e-10);
    assert_near(student_t95(2), 0.95 * sqrt(2 / (1 - 0.95 * 0.95)), 1e-10);
    const struct {
        uint64_t degrees;
        double t;
    } table[] = { { 3, 3.182446 },   { 4, 2.776445 },    { 9, 2.262157 },
                  { 19, 2.093024 },  { 30, 2.042272 },   { 100, 1.983972 },
                  { 200, 1.971896 }, { 1000, 1.962339 }, { UINT64_MAX, 1.959964 } };
    for (size_t i = 0; i < ARRAY_COUNT(table); i++)
        assert_near(student_t95(table[i].degrees), table[i].t, 1e-6);
}

TEST(t_falls_smoothly_where_its_method_changes)
{
    for (uint64_t degrees = 190; degrees < 210; degrees++) {
        double before = student_t95(degrees - 1), at = student_t95(degrees);
        assert_near(at - student_t95(degrees + 1), before - at, 0.011);
    }
}

/* The mean is 5 and the squares sum to 32, so the margin is 2.364624 x sqrt(32 / 7 / 8). */
TEST(a_worked_interval_holds_far_from_zero_too)
{
    const double values[] = { 2, 4, 4, 4, 5, 5, 7, 9 }, offsets[] = { 0, 1e9 };
    for (size_t i = 0; i < ARRAY_COUNT(offsets); i++) {
        struct interval found = interval_from(values, ARRAY_COUNT(values), offsets[i]);
        assert_near(found.mean - offsets[i], 5, 1e-6);
        assert_near(found.low - offsets[i], 3.212512, 1e-6);
        assert_near(found.high - offsets[i], 6.787488, 1e-6);
    }
}

TEST(an_interval_needs_two_values)
{
    const double values[] = { 3, 3 };
    assert_true(isnan(interval_from(values, 0, 0).mean));
    struct interval one = interval_from(values, 1, 0), two = interval_from(values, 2, 0);
    assert_true(one.mean == 3 && isnan(one.low) && isnan(one.high));
    assert_true(two.low == 3 && two.high == 3);
}

/* With the normal quantile in place of t, only 88% would. */
TEST(intervals_of_five_normal_values_cover_the_true_mean_95_times_in_100)
{
    enum {
        N_TRIALS = 10000
    };
    struct cw_random random = { 1 };
    int n_covering = 0;
    for (int trial = 0; trial < N_TRIALS; trial++) {
        double values[5];
        for (size_t i = 0; i < ARRAY_COUNT(values); i++) {
            double radius = sqrt(-2 * log(1 - cw_random_unit(&random)));
            values[i] = radius * cos(2 * M_PI * cw_random_unit(&random));
        }
        struct interval found = interval_from(values, ARRAY_COUNT(values), 0);
        n_covering += found.low < 0 && found.high > 0;
    }
    assert_near(n_covering, 0.95 * N_TRIALS, 0.007);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_matches_its_closed_forms_and_the_printed_table),
        cmocka_unit_test(t_falls_smoothly_where_its_method_changes),
        cmocka_unit_test(a_worked_interval_holds_far_from_zero_too),
        cmocka_unit_test(an_interval_needs_two_values),
        cmocka_unit_test(intervals_of_five_normal_values_cover_the_true_mean_95_times_in_100),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
