/* The fast mode says in everything that it writes that it is approximate. */
#include <string.h>

#include "base/array.h"
#include "support/check.h"
#include "support/program.h"

#define FAST "--mode fast --topology leaf-spine:leaves=2,spines=2,hosts=4 "

TEST(every_file_of_a_run_is_marked_and_its_scenario_repeats_it)
{
    struct outcome run = shell("closwork run " FAST "--traffic all-reduce:size=16MB --out a");
    assert_int_equal(run.status, 0);
    assert_non_null(strstr(run.out, "approximate"));
    assert_string_equal(run.err, "");
    assert_runs("for f in a/*.csv a/*.json a/*.html; do grep -q approximate $f || exit 1; done");
    assert_true(json_figure("a/summary.json", "approximate") == 1);
    assert_runs("closwork run a/scenario.yaml --out b && cmp a/flows.csv b/flows.csv");
    assert_runs("closwork run --traffic incast:size=1KB --out c && ! grep -q approximate c/*.csv");
    assert_true(json_figure("c/summary.json", "approximate") == 0);
}

TEST(sweeps_and_tables_are_marked)
{
    struct outcome sweep = shell("closwork sweep " FAST "--traffic permutation:size=16MB --vary "
                                 "lb=ecmp,rps --seeds 2 --out s");
    assert_int_equal(sweep.status, 0);
    assert_non_null(strstr(sweep.out, "approximate"));
    assert_runs("for f in s/*.csv s/sweep.json; do grep -q approximate $f || exit 1; done");
    struct outcome table = shell("closwork collective all-gather " FAST "-b 1M -e 16M -f 4");
    assert_int_equal(table.status, 0);
    assert_non_null(strstr(table.out, "# Approximate"));
    assert_non_null(strstr(table.err, "under 16 MB"));
}

/* A fluid at rest needs no windows but those of its 160 samples, so their count tells. */
TEST(fair_shares_come_to_rest_behind_a_slow_spine)
{
    assert_runs("(echo src,dst,bytes,start_ns; for h in $(seq 0 255); do [ $((h % 32)) -ge 16 ] || "
                "yes $h,$(((h + 32) % 256)),10000000000000,0 | head -n 8; done) >endless.csv");
    assert_exits("closwork run --topology leaf-spine:leaves=8,spines=8,cables=4,hosts=32,rate=400G "
                 "--flows endless.csv --mode fast --recovery gbn --lb wcmp --set until=540ms "
                 "--set packet.payload=4KiB --set fast.transients=off --out rest "
                 "--set wcmp.sees_slowdowns=on "
                 "--set faults=switch-slow:switch=264,rate=100G,at=500ms",
                 1, "");
    assert_in_range(json_figure("rest/run.json", "windows"), 100, 2000);
}

TEST(a_run_warns_outside_the_checked_range)
{
    assert_exits("closwork run " FAST "--traffic permutation:size=1MB", 0, "under 16 MB");
    assert_exits(
        "closwork run --mode fast --topology leaf-spine:leaves=4,spines=4,hosts=8 --lb "
        "adaptive --traffic all-to-all:size=16MB --set faults=link-slow:link=32-36,rate=40G",
        0, "turn packets away");
    assert_exits("closwork run --mode fast --topology leaf-spine:leaves=2,hosts=4,"
                 "spine_rates=100G/25G --lb reps --traffic permutation:size=16MB",
                 0, "knows the slow paths");
    assert_exits("closwork run --mode fast --topology star:hosts=4 --set fast.merge=on --traffic "
                 "all-reduce:size=1GB,algo=ring --set faults=link-slow:link=0-4,rate=50G",
                 0, "merged rings met queues");
    assert_exits(
        "closwork run --mode fast --topology star:delay=1ms --traffic incast:size=16MB,senders=2",
        0, "delay is over");
    assert_exits("closwork run " FAST "--traffic incast:senders=7,size=16MB --cc none "
                 "--recovery gbn --set pfc=off",
                 0, "outgrew its buffer");
    assert_exits("closwork run " FAST "--traffic incast:senders=7,size=16MB --cc none "
                 "--recovery sack --set pfc=off --set trim=on",
                 0, "outgrew trim.queue");
}

TEST(flows_that_an_acl_denies_fail_as_with_packets)
{
    temp_file("t.yaml", "tenants:\n- {name: a, hosts: 0-7, subnets: 10.0.0.0/24,\n"
                        "   acl: [{action: deny, hosts: 3}, {action: permit}]}\n");
    /* Host 3's data is denied, and so are its ACKs. */
    temp_file("f.csv", "src,dst,bytes,start_ns\n3,4,100000,0\n5,3,100000,0\n0,7,100000,0\n");
    assert_exits("closwork run " FAST "--flows f.csv --set tenants=t.yaml --out denied", 1,
                 "denied by its tenant's rules");
    assert_exits("closwork run denied/scenario.yaml --mode packet --out exact", 1, "denied");
    const char *const figures[] = { "flows.finished", "counters.failed_qps", "counters.timeouts",
                                    "tenants.0.denied" };
    for (size_t i = 0; i < ARRAY_COUNT(figures); i++) {
        double exact = json_figure("exact/summary.json", figures[i]);
        assert_true(exact > 0);
        assert_true(json_figure("denied/summary.json", figures[i]) == exact);
    }
}

TEST(background_flows_slow_a_job_as_with_packets)
{
    assert_runs("closwork run " FAST "--traffic all-reduce:size=4MB --cc none --json >alone.json");
    assert_runs("closwork run " FAST "--traffic all-reduce:size=4MB --cc none "
                "--set background=permutation:size=2MB --out beside");
    assert_runs("closwork run beside/scenario.yaml --mode packet --json >exact.json");
    const char *figure = "jobs.0.iteration_ns";
    double beside = json_figure("beside/summary.json", figure);
    assert_true(beside > 1.1 * json_figure("alone.json", figure));
    assert_near(beside, json_figure("exact.json", figure), 0.05);
}

TEST(only_what_the_user_set_is_shown_as_changed)
{
    const char *command = "closwork run " FAST "--traffic all-reduce:size=16MB";
    assert_null(strstr(shell("%s", command).out, "Changed"));
    assert_non_null(strstr(shell("%s --set fast.rounds=40", command).out, " fast.rounds=40\n"));
}

TEST(a_scheme_that_it_stands_in_for_is_not_called_idle)
{
    struct outcome run = shell("closwork run " FAST "--traffic permutation:size=16MB --lb rps");
    assert_int_equal(run.status, 0);
    assert_null(strstr(run.out, "never had cause"));
    assert_null(strstr(run.out, "choices=0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_file_of_a_run_is_marked_and_its_scenario_repeats_it),
        cmocka_unit_test(sweeps_and_tables_are_marked),
        cmocka_unit_test(fair_shares_come_to_rest_behind_a_slow_spine),
        cmocka_unit_test(a_run_warns_outside_the_checked_range),
        cmocka_unit_test(flows_that_an_acl_denies_fail_as_with_packets),
        cmocka_unit_test(background_flows_slow_a_job_as_with_packets),
        cmocka_unit_test(only_what_the_user_set_is_shown_as_changed),
        cmocka_unit_test(a_scheme_that_it_stands_in_for_is_not_called_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
