/* `closwork run`: its report, its exit codes, and runs that must repeat each other. */
#include "report/page.h"
#include "support/program.h"

#define FABRIC "--topology leaf-spine:leaves=2,spines=2,hosts=4"
#define TRAFFIC "poisson:sizes=storage,load=0.7,duration=300us"
#define SMALL "closwork run " FABRIC " --traffic " TRAFFIC

TEST(the_summary_explains_itself)
{
    struct outcome outcome = shell("closwork run --traffic incast:senders=1,size=10KB --lb hopper "
                                   "--preset hpcc --recovery irn --set plb.rounds=2");
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.err, "");
    assert_contains(outcome.out, "leaf-spine:leaves=8,spines=8,hosts=16");
    assert_contains(outcome.out, "1 of 1 finished");
    assert_contains(outcome.out, "Slowdown is");
    assert_contains(outcome.out, "Busiest links");
    assert_contains(outcome.out, "switch.buffer=32MiB");
    assert_contains(outcome.out, "compat.whole_ns=on");
    assert_contains(outcome.out, "hopper        never had cause to act");
    assert_string_equal(shell("{ " SMALL " --preset conweave; " SMALL
                              " --lb ecmp,plb,flowbender,hopper; } | grep '.\\{%d\\}'",
                              PAGE_WIDTH + 1)
                            .out,
                        "");
}

TEST(a_comparison_is_its_single_runs)
{
    temp_file("both.yaml", "lb: [ecmp, hopper]\n");
    assert_runs(SMALL " both.yaml --out both --json >both.json");
    assert_runs(SMALL " --lb hopper --out alone --json >a && cmp a alone/summary.json");
    assert_runs("diff -r -x run.json both/hopper alone");
    assert_near(json_figure("both.json", "0.slowdown.avg"),
                json_figure("both/ecmp/summary.json", "slowdown.avg"), 0);
    assert_near(json_figure("both.json", "1.slowdown.avg"),
                json_figure("alone/summary.json", "slowdown.avg"), 0);
    assert_runs("cut -d, -f1-5 both/ecmp/flows.csv >a && cut -d, -f1-5 alone/flows.csv | cmp - a");
    /* Only the last of the three is impossible. */
    assert_exits(SMALL " --cc none --set ecn=off --lb ecmp,hopper,plb --out never", 2, "plb needs");
    assert_runs("test ! -e never");
}

TEST(the_stored_scenario_repeats_the_run_from_any_folder)
{
    temp_folder("in: #1");
    temp_file("in: #1/sizes.txt", "0 0\n50000 100\n");
    assert_runs(
        "set -e; cd 'in: #1'; closwork topo fat-tree:k=4 --write ns3 >net.txt\n"
        "for more in '--lb hopper' '--preset conweave' '--preset hpcc --set compat=off' \\\n"
        "    '--set pfc=off --set link.loss=1% --seed 7 --lb flowbender'; do\n"
        "  closwork run --topology net.txt --traffic poisson:sizes=sizes.txt,duration=100us"
        " --out first $more\n"
        "  (cd .. && closwork run 'in: #1/first/scenario.yaml' --out second)\n"
        "  diff -r -x run.json first ../second; done");
    assert_string_equal(shell("grep -c '^nic.bdp: [0-9]' second/scenario.yaml").out, "1\n");
}

TEST(written_traffic_gives_the_same_results)
{
    assert_runs(
        "set -e; " SMALL ",class=1 --seed 5 --out spec\n"
        "for form in csv ns3; do\n"
        "  closwork traffic " TRAFFIC ",class=1 " FABRIC " --seed 5 --write $form >flows\n"
        "  closwork run " FABRIC " --flows flows --seed 5 --out file\n"
        "  diff -r -x run.json -x scenario.yaml -x charts.json -x report.html spec file; done\n"
        "closwork traffic " TRAFFIC " " FABRIC " --seed 5 --json >traffic.json");
    assert_near(json_figure("traffic.json", "flows"),
                json_figure("spec/summary.json", "flows.total"), 0);
}

TEST(bad_inputs_name_file_line_and_cause)
{
    temp_file("split.txt", "6 2 4\n4 5\n0 4 100Gbps 1us 0\n1 4 100Gbps 1us 0\n"
                           "2 5 100Gbps 1us 0\n3 5 100Gbps 1us 0\n");
    temp_file("apart.csv", "src,dst,bytes,start_ns\n0,1,5,0\n0,2,5,0\n");
    temp_file("unknown.csv", "src,dst,bytes,start_ns\n0,99,5,0\n");
    temp_file("short.txt", "3\n0 1 3 1000 2.0\n");
    temp_file("lost.yaml", "seed: 1\nflows: absent.csv\n");
    assert_exits("closwork run --topology split.txt --flows apart.csv", 2,
                 "apart.csv:3: host 0 cannot reach host 2");
    assert_exits("closwork run --topology split.txt --flows unknown.csv", 2,
                 "unknown.csv:2: dst: no node '99'");
    assert_exits("closwork run --flows short.txt", 2, "short.txt:");
    assert_exits("closwork run lost.yaml", 2, "lost.yaml:2: ");
    assert_exits("closwork run --traffic apart.csv", 2, "--flows");
    assert_exits("cat apart.csv | closwork run --flows /dev/stdin --lb ecmp,plb", 2, "a pipe");
    assert_contains(shell("closwork topo split.txt").out, "2 hosts cannot be reached");
}

TEST(odd_flows_and_lossy_links_finish)
{
    temp_file("odd.csv", "src,dst,bytes,start_ns\n0,1,0,0\n1,2,1,0\n2,0,4.3GB,0\n");
    assert_runs("closwork run --topology star:hosts=3 --flows odd.csv --set packet.payload=32KiB "
                "--out odd && grep -q '^2,2,0,4300000000,' odd/flows.csv");
    assert_int_equal(json_figure("odd/summary.json", "flows.finished"), 3);
    assert_runs(SMALL " --set link.loss=1% --json >lossy.json");
    assert_true(json_figure("lossy.json", "counters.drops") > 0);
}

TEST(unfinished_flows_exit_with_1)
{
    assert_exits("closwork run --traffic incast:size=10MB --set until=50us --out cut", 1,
                 "16 of 16 flows unfinished");
    assert_false(json_figure("cut/summary.json", "complete"));
    assert_runs("grep -q '^0,[0-9]*,0,10000000,0.000,,[0-9.]*,,' cut/flows.csv");
    assert_exits(SMALL " --set link.loss=100% --json", 1, "PARTIAL RESULTS");
    assert_exits(SMALL " --traffic poisson:duration=1000s --set until=10us --json", 1,
                 "only the first 100,000 are listed");
}

/* The folder appears just before the run starts. */
TEST(an_interruption_keeps_partial_results)
{
    const char *signals[] = { "INT", "TERM" };
    for (size_t i = 0; i < 2; i++) {
        struct outcome outcome =
            shell("closwork run " FABRIC " --traffic poisson:sizes=storage,duration=1000s "
                  "--lb ecmp,plb --out stop%zu &\n"
                  "while [ ! -d stop%zu/plb ] && kill -0 $!; do sleep 0.05; done\n"
                  "sleep 0.3; kill -%s $!; wait $!",
                  i, i, signals[i]);
        assert_int_equal(outcome.status, 130);
        assert_contains(outcome.err, "interrupted");
        assert_contains(outcome.err, "plb was not run");
    }
    assert_runs("grep -q '\"ending\": \"interrupted\"' stop0/ecmp/summary.json");
    assert_runs("test ! -e stop1/plb && test -s stop1/ecmp/flows.csv");
    assert_false(json_figure("stop1/ecmp/summary.json", "complete"));
}

TEST(names_stay_text)
{
    temp_file("named.csv", "a,b,rate,delay,a_kind,b_kind\n=cmd(),\"top, \"\"1\"\"\",100G,1us,host,"
                           "switch\n@b,\"top, \"\"1\"\"\",100G,1us,host,switch\n");
    assert_runs("closwork traffic permutation:size=1KB --topology named.csv >pairs.csv && "
                "closwork run --topology named.csv --flows pairs.csv --out named");
    assert_contains(shell("cat named/flows.csv").out, "0,\"'=cmd()\",\"'@b\",1000,");
    assert_contains(shell("cat named/links.csv").out, ",\"top, \"\"1\"\"\",");
}

TEST(times_that_miss_the_flows_are_pointed_out)
{
#define LATE "closwork run --topology star:hosts=4 --traffic permutation:size=100KB,start=2s --set "
    assert_exits(LATE "until=1ms", 1, "its first flow starts at 2s");
    assert_exits(LATE "faults=link-down:link=0-4,at=1ms,for=5ms", 0,
                 "item 1, at 1ms, had no effect");
    assert_exits(LATE "'faults=rehash; link-down:link=0-4,at=3s'", 0, "item 2, at 3s, had no");
    assert_exits(LATE "faults=link-loss:link=0-4,loss=1,at=2.0000012s,for=1ns", 0, "last longer");
    /* Routes still avoid the link when the flows start. */
    assert_string_equal(shell(LATE "faults=link-down:link=0-4,at=1s,for=999.5ms").err, "");
}

TEST(thresholds_that_no_port_uses_are_pointed_out)
{
#define BY_RATE SMALL " --set ecn.by_rate=100G:10KB:40KB:0.5"
    assert_exits(BY_RATE " --set ecn.kmin=5KB", 0, "have no effect, since ecn.by_rate");
    assert_exits(BY_RATE " --set ecn.pmax=1", 0, "have no effect, since ecn.by_rate");
    assert_string_equal(shell(BY_RATE " --out rules && closwork run rules/scenario.yaml").err, "");
    assert_string_equal(shell(SMALL " --set ecn.by_rate=25G:1KB:4KB:1 --set ecn.kmin=5KB").err, "");
}

TEST(a_comparison_says_when_its_ideals_differ)
{
    assert_contains(shell(SMALL " --lb ecmp,rps,drill").out, "all paths at once for rps, drill,");
    assert_runs(SMALL " --lb rps,drill >both.txt && ! grep 'all paths at once' both.txt");
}

TEST(path_moves_include_those_of_switches)
{
    assert_runs("closwork run --topology leaf-spine:leaves=2,spines=2,hosts=4 --lb ecmp,conga,rps "
                "--traffic permutation:size=1MB --set conga.gap=100ns --out moved >table");
    char row[64];
    double moves = json_figure("moved/conga/summary.json", "schemes.lb.counters.moves");
    assert_in_range(moves, 1,
                    json_figure("moved/conga/summary.json", "schemes.lb.counters.pauses"));
    snprintf(row, sizeof row, "0 %.0f -\n", moves);
    assert_string_equal(shell("sed -n 's/^ *by switches//p' table | tr -d , | xargs").out, row);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_explains_itself),
        cmocka_unit_test(a_comparison_is_its_single_runs),
        cmocka_unit_test(the_stored_scenario_repeats_the_run_from_any_folder),
        cmocka_unit_test(written_traffic_gives_the_same_results),
        cmocka_unit_test(bad_inputs_name_file_line_and_cause),
        cmocka_unit_test(odd_flows_and_lossy_links_finish),
        cmocka_unit_test(unfinished_flows_exit_with_1),
        cmocka_unit_test(an_interruption_keeps_partial_results),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(times_that_miss_the_flows_are_pointed_out),
        cmocka_unit_test(thresholds_that_no_port_uses_are_pointed_out),
        cmocka_unit_test(a_comparison_says_when_its_ideals_differ),
        cmocka_unit_test(path_moves_include_those_of_switches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
