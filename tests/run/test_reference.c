/* Agreement with runs of conweave-ns3. */
#include "base/array.h"
#include "run/run.h"
#include "support/files.h"
#include "support/reference.h"

#define N_SEEDS 5

TEST(lone_flows)
{
    assert_true(reference_compare("single_dcqcn", 1).worst_flow <= 0.015);
    assert_true(reference_compare("single_dcqcn_irn", 1).worst_flow <= 0.015);
    assert_true(reference_compare("single_dctcp", 1).worst_flow <= 0.015);
    assert_true(reference_compare("single_timely", 1).worst_flow <= 0.015);
    assert_true(reference_compare("single_hpcc", 1).worst_flow <= 0.015);
}

TEST(incast)
{
    static const char *const cases[] = { "incast16_dcqcn", "incast16_dcqcn_irn", "incast16_dctcp",
                                         "incast16_hpcc" };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct agreement found = reference_compare(cases[i], N_SEEDS);
        assert_near(found.ours.mean_fct_ns, found.theirs.mean_fct_ns, 0.10);
        assert_near(found.ours.last_fct_ns, found.theirs.last_fct_ns, 0.10);
        assert_int_equal(found.drops, 0);
    }
}

TEST(storage_traffic)
{
    static const char *const cases[] = { "ali50_ecmp_lossless", "ali50_ecmp_irn" };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct agreement found = reference_compare(cases[i], N_SEEDS);
        assert_near(found.ours.mean_slowdown, found.theirs.mean_slowdown, 0.07);
        assert_near(found.ours.p99_slowdown, found.theirs.p99_slowdown, 0.15);
        assert_int_equal(found.drops, 0);
    }
}

/* Two flows of 200 MB share one 100 Gb/s link, which HPCC keeps at 95% with no queue. */
TEST(the_sample_of_hpcc_runs_unchanged)
{
    struct cw_error err;
    struct scenario scenario = { 0 };
    struct run *run;
    assert_ok(scenario_load(&scenario, shared_path("samples/ns3/hpcc/config.txt").text, &err));
    assert_ok(run_prepare(&scenario, &run, &err));
    assert_ok(run_execute(run, NULL, &err));
    const struct results *results = run_results(run);
    assert_true(results_complete(results));
    assert_near((double)results->statistics.all.fct.max, 400e3 * 1090 * 80 / 0.95, 0.03);
    assert_true(results->congestion.mean_wait < 0.2 * CW_US);
    run_free(run);
    scenario_free(&scenario);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lone_flows),
        cmocka_unit_test(incast),
        cmocka_unit_test(storage_traffic),
        cmocka_unit_test(the_sample_of_hpcc_runs_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
