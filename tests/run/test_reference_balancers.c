/* CONGA and LetFlow against runs of conweave-ns3 on the same input. */
#include "support/reference.h"

static struct agreement check_case(const char *name)
{
    struct agreement found = reference_compare(name, 1);
    assert_near(found.ours.mean_slowdown, found.theirs.mean_slowdown, 0.07);
    assert_near(found.ours.p99_slowdown, found.theirs.p99_slowdown, 0.15);
    return found;
}

TEST(conga_and_letflow_agree_and_keep_their_order)
{
    struct agreement conga = check_case("ali50_conga_lossless");
    struct agreement letflow = check_case("ali50_letflow_lossless");
    assert_true(conga.ours.mean_slowdown < letflow.ours.mean_slowdown);
    assert_true(conga.ours.p99_slowdown < letflow.ours.p99_slowdown);
}

TEST(letflow_agrees_without_pfc)
{
    check_case("ali50_letflow_irn");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conga_and_letflow_agree_and_keep_their_order),
        cmocka_unit_test(letflow_agrees_without_pfc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
