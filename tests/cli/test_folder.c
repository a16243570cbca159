/* --out replaces the results of earlier runs, and nothing else. */
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/program.h"

#define RUN "closwork run --topology star:hosts=8 --traffic poisson:sizes=1KB,duration=10us"
/* If this were run, the test would time out. */
#define ENDLESS "closwork run --traffic poisson:duration=1000s"

static void assert_listing(const char *folder, const char *expected)
{
    assert_string_equal(shell("cd %s && find . -type f | LC_ALL=C sort | xargs", folder).out,
                        expected);
}

TEST(an_unusable_folder_is_refused_before_the_run)
{
    temp_file("plain", "mine");
    assert_exits(ENDLESS " --out plain", 2, "plain: cannot use this as a folder");
    assert_exits(ENDLESS " --out plain/below", 2, "plain/below: cannot create");
    assert_exits(ENDLESS " --out ''", 2, "empty");
    assert_runs(RUN " --out deep/er/ && test -f deep/er/summary.json");

    int lock = open(temp_folder("busy").text, O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    assert_exits(ENDLESS " --out busy", 2, "another run");
    close(lock);
}

TEST(foreign_files_are_kept)
{
    const char *names[] = { "flows.csv", "links.csv", "scenario.yaml", "summary.json", "run.json" };
    for (size_t i = 0; i < 5; i++) {
        temp_folder("theirs");
        struct outcome outcome = shell("echo {} >theirs/%s; " ENDLESS " --out theirs", names[i]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, names[i]);
        assert_string_equal(shell("cat theirs/*").out, "{}\n");
    }
    assert_runs(RUN " --out edited && echo '# mine' >>edited/scenario.yaml");
    assert_exits(ENDLESS " --out edited", 2, "scenario.yaml: this file has changed");
    assert_exits("mkdir linked && ln -s ../nowhere linked/flows.csv && " ENDLESS " --out linked", 2,
                 "linked/flows.csv");
}

TEST(inputs_are_kept)
{
    assert_runs(RUN " --out first && " RUN " --lb ecmp,plb --out pair");
    assert_exits("closwork run first/scenario.yaml --seed 2 --out first", 2, "input of the run");
    assert_exits("closwork run --flows first/flows.csv --out ./first", 2, "input of the run");
    assert_exits("closwork run pair/plb/scenario.yaml --out pair", 2, "input of the run");
}

TEST(earlier_results_go_and_other_files_stay)
{
    assert_runs(RUN " --out again && touch again/notes && " RUN " --seed 2 --out again");
    assert_runs(RUN " --lb ecmp,plb,hopper --out again && touch again/plb/notes");
    assert_runs("test ! -e again/flows.csv && " RUN " --lb flowbender,ecmp --out again");
    assert_runs("test ! -e again/hopper && test -e again/ecmp/flows.csv");
    assert_runs(RUN " --out again/own && " RUN " --out again && rm again/own/*.* ");
    assert_listing("again", "./charts.json ./flows.csv ./links.csv ./notes ./plb/notes "
                            "./report.html ./run.json ./scenario.yaml ./summary.json\n");
}

TEST(a_failed_write_leaves_the_earlier_results)
{
    assert_runs(RUN " --out full && cp -r full before");
    struct outcome outcome =
        shell("ulimit -f 16; " RUN " --traffic poisson:sizes=1KB,duration=50us "
              "--out full");
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "full/flows.csv: cannot write");
    assert_contains(outcome.out, "Slowdown");
    assert_runs("diff -r before full");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unusable_folder_is_refused_before_the_run),
        cmocka_unit_test(foreign_files_are_kept),
        cmocka_unit_test(inputs_are_kept),
        cmocka_unit_test(earlier_results_go_and_other_files_stay),
        cmocka_unit_test(a_failed_write_leaves_the_earlier_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
