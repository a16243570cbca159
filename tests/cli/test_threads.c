#include "support/program.h"

TEST(only_run_json_depends_on_the_threads)
{
    assert_runs("set -e; for n in 1 2 5; do\n"
                "  closwork run --topology fat-tree:k=4 --lb hopper --threads $n --out on$n "
                "--traffic poisson:sizes=storage,load=0.8,duration=200us\n"
                "  diff -r -x run.json on1 on$n; done");
    assert_int_equal(json_figure("on1/run.json", "threads"), 1);
    assert_int_equal(json_figure("on5/run.json", "threads"), 5);
    assert_true(json_figure("on5/run.json", "cpu_s") > 0);
    assert_true(json_figure("on5/run.json", "peak_memory_bytes") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(only_run_json_depends_on_the_threads) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
