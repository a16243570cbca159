/* Every built-in scheme passes the conformance suite. cli/plugin shows that the suite can fail. */
#include "run/conformance.h"
#include "support/check.h"

TEST(every_built_in_scheme_conforms)
{
    const struct cw_scheme *scheme;
    size_t n_failed = 0;
    for (size_t i = 0; (scheme = scheme_builtin(i)); i++) {
        struct cw_error err;
        struct conformance report;
        assert_ok(conformance_check(&(struct scenario){ 0 }, scheme, &report, &err));
        for (size_t j = 0; j < N_CONFORMANCE_CASES; j++)
            if (report.cases[j].outcome == CASE_FAILED)
                print_error("%s, %s: %s\n", scheme->name, report.cases[j].name,
                            report.cases[j].why.message);
        n_failed += !conformance_passed(&report);
    }
    assert_int_equal(n_failed, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(every_built_in_scheme_conforms) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
