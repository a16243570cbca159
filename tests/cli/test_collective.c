/* `closwork collective`, and its reader of nccl-tests logs. The logs' figures are made up. */
#include <stdlib.h>

#include "format/nccl_tests.h"
#include "support/program.h"

#define ON_STAR "closwork collective --topology star:hosts=4 --set packet.payload=4KiB "
#define HEADER                                                                                     \
    "#  size  count  type  redop  root  time  algbw  busbw #wrong  time algbw busbw #wrong\n"
#define FOOTER "# Avg bus bandwidth    : 1\n"
#define LOG                                                                                        \
    "#  Rank  0 Group  0 Pid 7 on a device  0 [0x0f] GPU\n"                                        \
    "#  Rank  1 Group  0 Pid 7 on b device  0 [0x0f] GPU\n"                                        \
    "#  Rank  2 Group  0 Pid 7 on c device  0 [0x0f] GPU\n" HEADER                                 \
    "    1000    250  float  sum  -1   20.00  0.05  0.07  0   1.0 1.0 1.0 0\n"                     \
    " 1200000 300000  float  sum  -1   400.0  3.00  4.00  0   1.0 1.0 1.0 0\n" FOOTER

#define figure(path) json_figure("table.json", path)

TEST(large_sizes_reach_the_line_rate)
{
    const char *const kinds[] = { "all-reduce", "all-gather", "reduce-scatter", "send-receive" };
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(
            shell(ON_STAR "%s -b 4M -e 4M --seeds 1 --json >table.json", kinds[i]).status, 0);
        assert_near(figure("sizes.0.bytes"), 4 << 20, 0);
        double share = figure("sizes.0.busbw_gbyte_s") / 12.5; /* headers and steps take the rest */
        assert_true(share > 0.92 && share < 1);
    }
}

TEST(the_table_reads_as_one_of_nccl_tests)
{
    assert_runs(ON_STAR "all-gather -b 10 -e 100K -f 10 -w 1 -n 2 >table.txt");
    assert_string_equal(shell("awk '!/^#/ { printf \"%%s/%%s \", $1, $2 }' table.txt").out,
                        "0/0 64/4 960/60 9984/624 99968/6248 ");
    assert_runs(ON_STAR "all-gather -w 1 -n 2 --compare table.txt --json >table.json");
    assert_near(1 + figure("sizes.3.difference"), 1, 0.001);
}

TEST(seeds_show_the_spread_of_collisions)
{
#define SHIFT "--topology leaf-spine:leaves=2,spines=2,hosts=2 --json"
    assert_runs("closwork collective send-receive:placement=spread -b 256K -e 256K --seeds 8 " SHIFT
                " --set nccl.channels=1 >table.json");
    assert_true(figure("sizes.0.busbw_max_gbyte_s") > 1.5 * figure("sizes.0.busbw_min_gbyte_s"));
    assert_runs("closwork collective all-reduce -b 64K -e 64K --seeds 1 --seed 5 " SHIFT
                " >table.json && closwork run --traffic all-reduce:size=64KiB --seed 5 " SHIFT
                " >run.json");
    assert_near(figure("sizes.0.time_ns"), json_figure("run.json", "jobs.0.iteration_ns"), 0);
}

TEST(a_log_gives_the_sizes_and_the_ranks)
{
    temp_file("nccl.log", LOG);
    struct outcome outcome = shell(ON_STAR "all-reduce --compare nccl.log --json >table.json");
    assert_string_equal(outcome.err, "");
    assert_near(figure("ranks"), 3, 0);
    assert_near(figure("sizes.1.measured_time_ns"), 400e3, 0);
    assert_near(1 + figure("sizes.1.difference"), figure("sizes.1.busbw_gbyte_s") / 4, 1e-5);
    assert_exits(ON_STAR "all-gather --compare nccl.log -e 1K", 0, "is it from another test?");
    assert_exits(ON_STAR "all-reduce:ranks=4 --compare nccl.log -e 1K", 0, "measured on 3 GPUs");
    assert_exits(ON_STAR "all-reduce --compare nccl.log -b 1G", 2, "no size between");
}

static bool read_log(const char *text, struct nccl_table *table, struct notes *warnings,
                     struct cw_error *err)
{
    free(table->rows);
    *table = (struct nccl_table){ 0 };
    return read_nccl_tests(temp_file("nccl.log", text).text, table, warnings, err);
}

TEST(logs_come_in_many_forms)
{
    struct nccl_table table = { 0 };
    struct notes warnings = { 0 };
    struct cw_error err;
    assert_ok(read_log("[1,0]<stdout>:" HEADER "[1,0]<stdout>:  8  2  float  sum  -1a:1:1 [0] NCCL "
                       "INFO Launch mode Parallel\n  30.0  0.00  0.00  0\n"
                       " 0: 4000 1000 float sum -1 2.0 2.00 3.00 N/A\n"
                       " 0: 4000 2000 half  sum -1 4.0 1.00 1.50 N/A\n" FOOTER,
                       &table, &warnings, &err));
    assert_true(table.count == 1 && table.rows->microseconds == 3);
    assert_int_equal(warnings.count, 1);
    assert_contains(warnings.lines[0], ":2: the row of 8 bytes");
    assert_ok(read_log("# size count type redop time algbw busbw error\n"
                       "4000 250 float 2.0 2.00 1.50 0e+00\n",
                       &table, &warnings, &err));
    assert_near(table.rows->busbw, 1.5, 0);
    assert_contains(warnings.lines[1], "is it cut short?");

    assert_refused(read_log(LOG LOG, &table, NULL, &err), ":11: a second table");
    assert_refused(read_log(HEADER "4000 1000 float sum -1 2.0 9.00 9.00 0\n", &table, NULL, &err),
                   ":2: 4000 bytes in 2 us is not the 9 GB/s");
    assert_refused(read_log(HEADER, &table, NULL, &err), "no whole row");
    assert_refused(read_log("hello\n", &table, NULL, &err), "not the output of nccl-tests");
    free(table.rows);
    notes_free(&warnings);
}

TEST(mistakes_are_refused_and_a_broken_run_ends_the_table)
{
    assert_exits(ON_STAR "allreduce", 2, "did you mean 'all-reduce'");
    assert_exits(ON_STAR "all-reduce:size=1MB", 2, "the size comes from -b and -e");
    assert_exits(ON_STAR "all-reduce --set jobs.ranks=2", 2, "as in all-reduce:ranks=16");
    assert_exits(ON_STAR "all-reduce -b 1K -e 1K --set faults=link-down:link=0-4,at=1s", 0,
                 "had no effect");
    assert_exits(ON_STAR "all-reduce -b 2M -e 1M", 2, "larger than the last");
    assert_exits(ON_STAR "all-reduce -b 0", 2, "-b: give a size");
    assert_exits(ON_STAR "all-reduce -f 1", 2, "-f");
    assert_exits(ON_STAR "all-reduce:ranks=1", 2, "two GPUs");
    assert_exits(ON_STAR "all-reduce -b 1K -e 1M -f 1024 --set until=50us", 1,
                 "The table ends before the size 1048576");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_sizes_reach_the_line_rate),
        cmocka_unit_test(the_table_reads_as_one_of_nccl_tests),
        cmocka_unit_test(seeds_show_the_spread_of_collisions),
        cmocka_unit_test(a_log_gives_the_sizes_and_the_ranks),
        cmocka_unit_test(logs_come_in_many_forms),
        cmocka_unit_test(mistakes_are_refused_and_a_broken_run_ends_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
