/* `closwork probe`, as an operator uses it. */
#include "support/program.h"

#define PLAN "closwork probe plan "
#define RAILS "--topology rail:servers=8 "
#define TREE "--topology fat-tree:k=4 "

TEST(a_plan_has_its_files_and_settings)
{
    assert_runs("{ echo host,address; for i in $(seq 0 15); do echo $i,10.0.$i.2; done; } >v4.csv");
    assert_runs(PLAN TREE "--set addresses=v4.csv --set dport=7 --set dscp=26 --out p");
    struct outcome outcome = shell("head -1 p/probes.csv; grep -c '^[0-9,]*,10.0.*,7,26$' "
                                   "p/probes.csv >count");
    assert_string_equal(outcome.out, "id,src,dst,src_ip,dst_ip,sport,dport,dscp\n");
    assert_int_equal(shell("test $(cat count) = %.0f", json_figure("p/plan.json", "probes")).status,
                     0);
    assert_int_equal(json_figure("p/plan.json", "format"), 1);
    assert_int_equal(json_figure("p/plan.json", "links.total"), 48);
    assert_int_equal(json_figure("p/plan.json", "links.covered"), 48);
    assert_int_equal(json_figure("p/plan.json", "lower_bound"), 16);

    assert_runs(PLAN TREE "--set 'exclude=[0-1],5' --set max_per_host=3 --out p");
    assert_int_equal(json_figure("p/plan.json", "links.excluded"), 3);
    assert_int_equal(json_figure("p/plan.json", "most_per_host"), 3);
    assert_exits("cut -d, -f2,3 p/probes.csv | grep -w '[015]'", 1, "");
}

TEST(what_cannot_be_reached_or_told_apart_is_named)
{
    assert_runs(PLAN TREE "--set hash=asic --json >polarised.json");
    assert_int_equal(json_figure("polarised.json", "links.covered"), 40);
    assert_contains(shell(PLAN TREE "--set hash=asic").out, "8, which plan.json names");
    assert_contains(shell(PLAN "--topology leaf-spine:leaves=2,spines=2,hosts=3 --json | "
                               "tr -d ' \n'")
                        .out,
                    "\"indistinguishable\":[[\"6-8\",\"7-8\"],[\"6-9\",\"7-9\"]]");
}

/* An agent would refuse such a probe. */
TEST(no_probe_stays_within_a_server_unless_asked)
{
    const char *within = "awk -F, 'NR > 1 && int($2 / 8) == int($3 / 8)' p/probes.csv | grep .";
    assert_runs(PLAN RAILS "--set within_servers=on --out p");
    assert_runs(within);
    assert_runs(PLAN "--keep p --set within_servers=off --out kept && cp kept/* p");
    assert_exits(within, 1, "");
    assert_runs(PLAN RAILS "--out p");
    assert_exits(within, 1, "");
    assert_int_equal(json_figure("p/plan.json", "links.told_apart"), 128);

    temp_file("pairs.csv", "src,dst,bytes,start_ns,sport\n0,1,10,0,50000\n0,9,10,5,50000\n");
    assert_runs(PLAN RAILS "--flows pairs.csv --out p");
    assert_int_equal(json_figure("p/plan.json", "probes"), 1);
    assert_exits(PLAN "--topology rail:servers=1", 2, "within_servers=on");
}

TEST(most_probes_stay_when_a_cable_goes)
{
    assert_runs("set -e; closwork topo fat-tree:k=8 --write csv >links.csv\n" PLAN
                "--topology links.csv --out old; sed -i '$d' links.csv\n" PLAN
                "--keep old --out new; test $(grep -cxFf old/probes.csv new/probes.csv) -gt 120");
    assert_int_equal(json_figure("new/plan.json", "links.told_apart"), 383);
}

TEST(a_job_gets_its_own_five_tuples)
{
    temp_file("job.csv", "src,dst,bytes,start_ns,sport\n0,9,10,0,50000\n0,9,10,5,50000\n"
                         "3,4,10,5,50001\n");
    assert_string_equal(
        shell(PLAN TREE "--flows job.csv --out job >/dev/null; cut -d, -f2,3,6 job/probes.csv").out,
        "src,dst,sport\n0,9,50000\n3,4,50001\n");
    assert_exits(PLAN TREE "--traffic permutation:size=1MB", 2, "no source port");
    assert_runs(PLAN TREE "--traffic all-reduce:size=1MB --ports auto");
    assert_exits(PLAN TREE "--ports auto", 2, "add its --traffic or --flows");
}

#define LOCATE "closwork probe locate "

/* Probes of the hosts that `lossy` matches lose so many of 1,000 packets. */
static void measure(const char *plan, const char *lossy, int lost)
{
    assert_int_equal(shell("awk -F, 'NR == 1 { print \"probe,sent,lost\"; next } { print $1 "
                           "\",1000,\" ($2 ~ /^(%s)$/ || $3 ~ /^(%s)$/ ? %d : 0) }' %s/probes.csv "
                           ">r.csv",
                           lossy, lossy, lost, plan)
                         .status,
                     0);
}

TEST(a_fault_is_named_in_each_format)
{
    assert_runs(PLAN TREE "--out p");
    measure("p", "none", 0);
    assert_runs(LOCATE "p r.csv");
    measure("p", "5", 1000);
    assert_contains(shell(LOCATE "p r.csv").out, "5-18: 2 probes lost 2,000 of 2,000");
    assert_exits(LOCATE "p r.csv --report s.html", 1, "");
    assert_runs("grep -q '\"5-18\",\"hard\"]' s.html");
    assert_exits(LOCATE "p r.csv --report r.csv", 2, "not be replaced");
    measure("p", "5", 190);
    assert_exits(LOCATE "p r.csv --json >d.json", 1, "");
    assert_near(json_figure("d.json", "suspects.0.loss"), 0.1, 1e-6);
    assert_contains(shell(LOCATE "p r.csv --write prometheus").out,
                    "\ncloswork_probe_link_loss_ratio{link=\"5-18\",fault=\"gray\",confidence="
                    "\"likely\",ambiguous=\"false\"} 0.1\n");
}

TEST(follow_ups_extend_the_plan)
{
    assert_runs(PLAN TREE "--set redundancy=1 --out p");
    measure("p", "1|6|11", 1000);
    assert_exits(LOCATE "p r.csv --follow-ups more --json >d.json", 1, "");
    assert_true(json_figure("d.json", "probes.follow_ups") > 0);
    assert_exits(LOCATE "more r.csv --json >e.json", 1, "");
    assert_int_equal(json_figure("e.json", "probes.missing"),
                     json_figure("d.json", "probes.follow_ups"));
}

TEST(missing_rows_and_stale_plans_are_told)
{
    assert_runs(PLAN TREE "--out p");
    temp_file("r.csv", "\xef\xbb\xbfProbe;Sent;Lost;RTT (us)\r\n0;100;0;12,5\r\n1;0;0;NaN\r\n");
    struct outcome outcome = shell(LOCATE "p r.csv");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "1 with a result");
    assert_contains(outcome.out, "links without any result");
    temp_file("odd.csv", "probe,sent,lost,avg_rtt_us\n0,100,0,12\n");
    assert_exits(LOCATE "p odd.csv", 1, "'avg_rtt_us' is ignored; to use it, name it 'delay'");
    assert_exits(LOCATE "p r.csv --seed 2", 2, "stale: the hashes");
    assert_exits(LOCATE "p r.csv --topology fat-tree:k=6", 2, "stale: the topology");
    assert_exits("sed -i 3d p/probes.csv; " LOCATE "p r.csv", 2, "stale: probes.csv");
}

TEST(a_plan_says_how_to_name_a_topology_that_has_moved)
{
    assert_runs("closwork topo fat-tree:k=4 --write csv >here.csv && " PLAN
                "--topology here.csv --out moved && mv here.csv there.csv");
    temp_file("r.csv", "probe,sent,lost,delay_us\n0,100,0,12\n");
    assert_exits(LOCATE "moved r.csv", 2, "--set topology=FILE");
    assert_contains(shell(LOCATE "moved r.csv --set topology=there.csv").out, "1 with a result");
}

TEST(a_plan_finds_its_topology_by_a_long_path)
{
    assert_runs("deep=$(printf %0200d/%0200d 0 0) && mkdir -p $deep && closwork topo star:hosts=4 "
                "--write csv >$deep/t && "
                "closwork probe plan --topology $deep/t --out deep && "
                "awk -F, 'NR == 1 { print \"probe,sent,lost\" } NR > 1 { print $1 \",100,0\" }' "
                "deep/probes.csv >deep.csv && "
                "closwork probe locate deep deep.csv");
}

TEST(bad_results_name_their_line)
{
    static const char *const cases[][2] = {
        { "probe,sent,lost\n0,5,0\n1,5,6\n", "r.csv:3: probe 1 lost 6" },
        { "probe,sent,lost\n999,5,0\n", "r.csv:2: the plan has no probe 999" },
        { "probe,sent,lost\n0,5,0\n0,5,0\n", "r.csv:3: probe 0 has a row already, at r.csv:2" },
        { "probe,sent,lost,sport\n0,5,0,1\n", "r.csv:2: probe 0 has source port" },
        { "probe,sent,lost,delay\n0,5,0,12\n", "r.csv:2: delay" },
        { "probe,sent,lost,marked\n0,5,1,5\n", "r.csv:2: probe 0 has 5 marked packets" },
        { "probe,sent,lost,delay_us,min_delay_ms\n0,5,0,9,8\n", "r.csv:2: the min_delay" },
        { "probe,sent\n0,5\n", "no column 'lost'" },
    };
    assert_runs(PLAN TREE "--out p");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        temp_file("r.csv", cases[i][0]);
        assert_exits(LOCATE "p r.csv", 2, cases[i][1]);
    }
    assert_exits(LOCATE "p", 2, "needs DIR FILE...");
    assert_exits(LOCATE "r.csv p", 2, "no folder with a plan.json");
}

TEST(trials_score_every_method)
{
    const char *run =
        "closwork probe simulate --topology fat-tree:k=8 --set trials=20 --json --set";
    assert_int_equal(shell("%s hard=3 >hard.json && %s gray=2 >gray.json && %s hard=3 --set "
                           "wrong_hashes=0.2 --set baselines=off >wrong.json",
                           run, run, run)
                         .status,
                     0);
    assert_int_equal(json_figure("hard.json", "baseline.probes"), 32 * 4 * 3 + 32 * 115);
    assert_true(json_figure("hard.json", "methods.followed_up.f1") > 0.98);
    assert_true(json_figure("hard.json", "methods.fairer_voting.f1") > 0.95);
    assert_int_equal(json_figure("hard.json", "methods.planned.mismatches"), 0);
    assert_true(json_figure("gray.json", "methods.planned.f1") > 0.9);
    assert_true(json_figure("gray.json", "methods.voting.f1") < 0.1);
    assert_true(json_figure("wrong.json", "methods.planned.mismatches") >= 10);
    assert_exits("closwork probe simulate " TREE "--set hard=49", 2, "48 links");

    assert_int_equal(shell("%s slow=2 >slow.json", run).status, 0);
    assert_true(json_figure("slow.json", "methods.planned.f1") > 0.95);
    assert_true(json_figure("slow.json", "methods.fairer_voting.f1") > 0.95);
}

#define WITH_PACKETS "closwork probe simulate " TREE "--set trials=2 --set window=1ms --json "

TEST(packets_find_each_kind_of_fault)
{
    assert_runs(WITH_PACKETS "--set level=packet --set hard=1 --set gray=1 --set slow=1 "
                             "--set gray_min=0.1 --set gray_max=0.1 --set packets=200 >idle.json");
    assert_true(json_figure("idle.json", "methods.followed_up.f1") == 1);
    assert_true(json_figure("idle.json", "methods.fairer_voting.recall") == 1);
    assert_true(json_figure("idle.json", "methods.voting.recall") < 0.9);
    assert_exits(WITH_PACKETS "--set faults=rehash", 2, "draws its own");
    assert_exits(WITH_PACKETS "--set level=packet --set window=5us", 2, "give at least");
    assert_exits(WITH_PACKETS "--set level=statistical --traffic barrier", 2, "no traffic");
}

TEST(probes_outlast_traffic_that_a_fault_has_stalled)
{
    assert_runs(WITH_PACKETS "--traffic all-to-all:size=16KB --set hard=4 --set baselines=off "
                             ">whole.json && " WITH_PACKETS
                             "--traffic all-to-all:size=16KB --set hard=4 --set baselines=off "
                             "--set stall_time=20us | cmp - whole.json");
    assert_true(json_figure("whole.json", "methods.planned.recall") > 0);
    assert_int_equal(json_figure("whole.json", "traffic.ended_early"), 2);
}

#define CROWDED                                                                                    \
    WITH_PACKETS "--traffic all-to-all:size=1GB --cc none --set pfc=off --set dscp=26 --set "      \
                 "baselines=off --set packet.payload=4KiB "

TEST(congestion_fools_only_a_basic_agent)
{
    assert_runs(CROWDED "--threads 1 >one.json && " CROWDED "--threads 2 >two.json && " CROWDED
                        "--set agent=basic >basic.json && cmp one.json two.json");
    assert_true(json_figure("one.json", "traffic.buffer_drops") > 100);
    assert_int_equal(json_figure("one.json", "traffic.ended_early"), 0);
    assert_int_equal(json_figure("one.json", "methods.planned.false_alarms"), 0);
    assert_int_equal(json_figure("one.json", "methods.planned.mismatches"), 0);
    assert_int_equal(json_figure("basic.json", "methods.planned.false_alarms"), 2);
}

TEST(marked_loss_is_congestion_unless_the_class_is_lossless)
{
    assert_runs(PLAN TREE "--out p");
    measure("p", "5", 50);
    assert_runs("sed -i '1s/$/,marked/; 2,$s/$/,600/' r.csv");
    assert_runs(LOCATE "p r.csv --json | grep -q '\"status\": \"congested\"'");
    assert_contains(shell(LOCATE "p r.csv --write prometheus").out,
                    "\ncloswork_probe_suspects 0\n");
    assert_exits(LOCATE "p r.csv --set lossless=on", 1, "");
}

TEST(bad_usage_is_refused)
{
    assert_exits("closwork probe plna", 2, "did you mean 'plan'");
    assert_exits(PLAN "--set redundacy=1", 2, "did you mean 'redundancy'");
    assert_exits(PLAN "--set redundancy=0", 2, "redundancy");
    assert_exits(PLAN "--set exclude=128", 2, "is a switch");
    assert_exits(PLAN "--set lb=drill", 2, "does not tell the path");
    assert_exits("mkdir mine; echo x >mine/probes.csv; " PLAN "--out mine", 2, "not be replaced");
}

TEST(describe_knows_the_settings)
{
    assert_contains(shell("closwork describe probe").out, "loss_threshold");
    assert_contains(shell("closwork describe redundancy").out, "closwork probe plan (--set");
    assert_runs("closwork describe settings | grep -q wrong_hashes");
    assert_exits("closwork describe redundancy | grep sigmas", 1, "");
}

TEST(a_method_that_names_no_link_has_no_precision)
{
    assert_string_equal(shell("closwork probe simulate --topology fat-tree:k=4 --set gray=1 "
                              "--set gray_min=0.03 --set gray_max=0.03 --set trials=3 | "
                              "awk '/^  (planned|voting)/ { print $4, $5 }'")
                            .out,
                        "1.000 1.000\n- 0.000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_has_its_files_and_settings),
        cmocka_unit_test(what_cannot_be_reached_or_told_apart_is_named),
        cmocka_unit_test(no_probe_stays_within_a_server_unless_asked),
        cmocka_unit_test(most_probes_stay_when_a_cable_goes),
        cmocka_unit_test(a_job_gets_its_own_five_tuples),
        cmocka_unit_test(a_fault_is_named_in_each_format),
        cmocka_unit_test(follow_ups_extend_the_plan),
        cmocka_unit_test(missing_rows_and_stale_plans_are_told),
        cmocka_unit_test(a_plan_says_how_to_name_a_topology_that_has_moved),
        cmocka_unit_test(a_plan_finds_its_topology_by_a_long_path),
        cmocka_unit_test(bad_results_name_their_line),
        cmocka_unit_test(trials_score_every_method),
        cmocka_unit_test(packets_find_each_kind_of_fault),
        cmocka_unit_test(probes_outlast_traffic_that_a_fault_has_stalled),
        cmocka_unit_test(congestion_fools_only_a_basic_agent),
        cmocka_unit_test(marked_loss_is_congestion_unless_the_class_is_lossless),
        cmocka_unit_test(bad_usage_is_refused),
        cmocka_unit_test(describe_knows_the_settings),
        cmocka_unit_test(a_method_that_names_no_link_has_no_precision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
