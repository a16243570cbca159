/* Agreement with runs of conweave-ns3. */
#include "base/array.h"
#include "support/reference.h"

#define N_SEEDS 5

TEST(lone_flows)
{
    assert_true(reference_compare("single_dcqcn", 1).worst_flow <= 0.015);
    assert_true(reference_compare("single_dcqcn_irn", 1).worst_flow <= 0.015);
}

TEST(incast)
{
    static const char *const cases[] = { "incast16_dcqcn", "incast16_dcqcn_irn" };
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lone_flows),
        cmocka_unit_test(incast),
        cmocka_unit_test(storage_traffic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
