/* `closwork probe`, as an operator uses it. */
#include "support/program.h"

#define PLAN "closwork probe plan "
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_has_its_files_and_settings),
        cmocka_unit_test(what_cannot_be_reached_or_told_apart_is_named),
        cmocka_unit_test(most_probes_stay_when_a_cable_goes),
        cmocka_unit_test(a_job_gets_its_own_five_tuples),
        cmocka_unit_test(bad_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
