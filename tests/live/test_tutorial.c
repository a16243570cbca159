/* The last step of the operator's tutorial. Its losses are random, so its numbers may differ. */
#include <stdio.h>

#include "support/live.h"

#define CHECK                                                                                      \
    "bash '" SOURCE_DIR "/scripts/check_tutorial.sh' '" SOURCE_DIR "/docs/tutorial-operator.md'"

TEST(the_lab_shows_the_lossy_cable)
{
    struct outcome outcome = shell(CHECK " 1 1 && " CHECK " 6 6 --any-numbers");
    fputs(outcome.out, stdout);
    assert_int_equal(outcome.status, 0);
}

int main(void)
{
    need_namespaces();
    const struct CMUnitTest tests[] = { cmocka_unit_test(the_lab_shows_the_lossy_cable) };
    return cmocka_run_group_tests(tests, NULL, stop_lab);
}
