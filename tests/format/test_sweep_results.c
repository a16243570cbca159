/* Paired gains, from figures that are written here. */
#include <math.h>

#include "format/sweep_results.h"
#include "support/check.h"

#define N_SEEDS 3

/* The first N_SEEDS runs are the baseline's. */
struct pair {
    double figures[2 * N_SEEDS];
    enum run_status first_own_status;
};

static struct sweep_cell compare(struct pair pair, size_t combination)
{
    struct cw_error err;
    struct sweep_group groups[2 * N_SEEDS];
    struct sweep_run runs[2 * N_SEEDS];
    struct sweep_results results = { .runs = runs };
    for (; results.n_runs < sizeof runs / sizeof *runs; results.n_runs++) {
        size_t i = results.n_runs;
        groups[i] = (struct sweep_group){ .total = 1, .figures = { pair.figures[i] } };
        runs[i] = (struct sweep_run){ .status = RUN_COMPLETE, .groups = &groups[i] };
    }
    runs[N_SEEDS].status = pair.first_own_status;
    assert_ok(design_vary(&results.design, "lb", "ecmp,hopper", NO_PLACE, &err) &&
              settings_put(&results.design.wishes, "seeds", "3", NO_PLACE, &err) &&
              design_finish(&results.design, &err));
    struct sweep_cell cell = sweep_compare(&results, combination, 0, METRIC_SLOWDOWN_AVG);
    design_free(&results.design);
    return cell;
}

/* Gains of 0.1, 0.12 and 0.14: the margin is 4.302653 x 0.02 / sqrt(3). */
TEST(pairing_finds_a_gain_that_the_spread_of_seeds_would_hide)
{
    struct pair pair = { { 1, 10, 100, 0.9, 8.8, 86 }, RUN_COMPLETE };
    struct sweep_cell own = compare(pair, 1), base = compare(pair, 0);
    assert_near(own.gain.mean, 0.12, 1e-9);
    assert_near(own.gain.low, 0.0703172, 1e-6);
    assert_near(own.gain.high, 0.1696828, 1e-6);
    assert_near(own.value.mean, 31.9, 1e-9);
    assert_true(own.value.high > base.value.mean);
    assert_int_equal(own.verdict, VERDICT_LOWER);
    assert_int_equal(base.verdict, VERDICT_BASELINE);
    assert_true(isnan(base.gain.mean));
}

TEST(only_an_interval_clear_of_zero_is_a_difference)
{
    assert_int_equal(
        compare((struct pair){ { 1, 1, 1, 1.1, 1.12, 1.14 }, RUN_COMPLETE }, 1).verdict,
        VERDICT_HIGHER);
    assert_int_equal(compare((struct pair){ { 1, 1, 1, 0.9, 0.8, 0.7 }, RUN_COMPLETE }, 1).verdict,
                     VERDICT_NOISE);
    assert_int_equal(compare((struct pair){ { 1, 2, 3, 1, 2, 3 }, RUN_COMPLETE }, 1).verdict,
                     VERDICT_NOISE);
    assert_int_equal(compare((struct pair){ { 0, 2, 3, 1, 1, 1 }, RUN_COMPLETE }, 1).verdict,
                     VERDICT_NONE);
}

TEST(a_missing_run_takes_its_pair_along_and_a_failed_one_is_flagged)
{
    for (enum run_status status = RUN_NOT_RUN; status < RUN_COMPLETE; status++) {
        struct sweep_cell cell = compare((struct pair){ { 7, 2, 4, 0.01, 1, 2 }, status }, 1);
        assert_int_equal(cell.pairs, 2);
        assert_near(cell.gain.mean, 0.5, 1e-9);
        assert_near(cell.value.mean, 1.5, 1e-9);
        assert_int_equal(cell.verdict, status == RUN_NOT_RUN ? VERDICT_LOWER : VERDICT_INCOMPLETE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairing_finds_a_gain_that_the_spread_of_seeds_would_hide),
        cmocka_unit_test(only_an_interval_clear_of_zero_is_a_difference),
        cmocka_unit_test(a_missing_run_takes_its_pair_along_and_a_failed_one_is_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
