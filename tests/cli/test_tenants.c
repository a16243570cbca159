/* Tenants as a user meets them: the file, the figures and the errors. */

#include "base/array.h"
#include "support/program.h"

#define RUN_STAR "closwork run --topology star:hosts=8 --set tenants=t.yaml "
#define TWO_SIDES "--topology leaf-spine:leaves=2,spines=1,hosts=2 --cc none --set tenants=t.yaml "

TEST(interference_follows_the_weights)
{
    temp_file("t.yaml", "tenants:\n"
                        "- {name: '=red', hosts: 0 2, subnets: 10.0.0.0/24, class: 1}\n"
                        "- {name: blue, hosts: 1 3, subnets: 10.0.0.0/24, class: 2}\n");
    temp_file("f.csv", "src,dst,bytes,start_ns\n0,2,3000000,0\n1,3,3000000,0\n0,3,1000,0\n");
    assert_exits("closwork run " TWO_SIDES "--flows f.csv --set qos.weights=1:3 --out weighted", 1,
                 "flow 2 (0 to 3) was denied by its tenant's rules");
    struct outcome figures =
        shell("tr -d ' \\n' <weighted/summary.json | "
              "grep -oE '\"(denied|interference)\":[0-9](\\.[0-9])?' | head -4");
    assert_string_equal(figures.out, "\"denied\":1\n\"interference\":1.3\n"
                                     "\"denied\":0\n\"interference\":1.9\n");
    assert_string_equal(shell("cut -d, -f9,13,14 weighted/flows.csv").out,
                        "class,tenant,denied\n1,\"'=red\",0\n2,blue,0\n1,\"'=red\",1\n");
    assert_exits("closwork run weighted/scenario.yaml --out again", 1, "");
    assert_runs("cmp weighted/summary.json again/summary.json");
}

TEST(generated_traffic_stays_within_each_tenant)
{
    temp_file("t.yaml", "tenants:\n"
                        "- {name: a, hosts: 0-2, subnets: 10.0.0.0/24}\n"
                        "- name: b\n  hosts: 4-7\n  subnets: 10.0.0.0/24\n"
                        "  traffic: rounds:size=10KB,rounds=3\n");
    assert_runs(RUN_STAR "--traffic permutation:size=20KB --json >generated.json");
    assert_int_equal(json_figure("generated.json", "flows.finished"), 3 + 2 * 3);
    assert_int_equal(json_figure("generated.json", "counters.denied"), 0);
    assert_exits(RUN_STAR "--traffic incast:senders=2,to=5", 2, "is not this tenant's");
}

TEST(a_file_of_sizes_lies_beside_the_tenants_and_a_sweep_sees_both_change)
{
    temp_folder("sub");
    temp_file("sub/sizes.txt", "1000 0\n2000 100\n");
    temp_file("sub/t.yaml", "tenants:\n- {name: a, hosts: 0-3, subnets: 10.0.0.0/24,\n"
                            "   traffic: 'poisson:sizes=sizes.txt,duration=5us'}\n");
    static const char *const steps[][2] = {
        { "true", "reused 0" },
        { "true", "reused 1" },
        { "sed -i s/2000/3000/ sub/sizes.txt", "reused 0" },
        { "sed -i s/0-3/0-4/ sub/t.yaml", "reused 0" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(steps); i++)
        assert_contains(shell("%s && closwork sweep --topology star:hosts=8 --seeds 1 "
                              "--set tenants=sub/t.yaml --out swept",
                              steps[i][0])
                            .out,
                        steps[i][1]);
}

static void write_halves(void)
{
    temp_file("t.yaml", "tenants:\n- {name: a, hosts: 0-3, subnets: 10.0.0.0/24}\n"
                        "- {name: b, hosts: 4-7, subnets: 10.0.0.0/24}\n");
}

TEST(background_stays_within_each_tenant)
{
    write_halves();
    assert_runs(RUN_STAR "--traffic all-reduce:size=8KB,hosts=0-3 "
                         "--set background=permutation:size=20KB --json >beside.json");
    assert_int_equal(json_figure("beside.json", "counters.denied"), 0);
    assert_int_equal(json_figure("beside.json", "tenants.1.flows.finished"), 4);
}

TEST(a_job_across_tenants_is_refused_even_within_a_server)
{
    write_halves();
    assert_exits(RUN_STAR "--traffic all-reduce:size=8KB --topology star:hosts=8,gpus_per_server=8",
                 2, "job1: host 0 of tenant a cannot reach host 4 of tenant b");
    assert_exits(RUN_STAR "--traffic all-reduce:size=8KB,algo=tina,hosts=0-3,ps=7", 2,
                 "host 7 of tenant b");
    assert_exits(RUN_STAR "--traffic all-reduce:size=8KB,hosts=7-8 --topology star:hosts=9", 2,
                 "host 8 has no tenant");
    assert_runs(RUN_STAR "--traffic all-reduce:size=8KB,algo=tina,hosts=0-2,ps=3");
}

TEST(what_cannot_honour_an_acl_is_refused)
{
    temp_file("t.yaml", "tenants:\n- {name: a, hosts: 0-7, subnets: 10.0.0.0/24, acl: [\n"
                        "   {action: deny, hosts: 3, dst: 10.0.0.2},\n"
                        "   {action: deny, sport: 60000}, {action: permit}]}\n");
    assert_exits(RUN_STAR "--traffic all-reduce:size=8KB,algo=tina,hosts=0-2,ps=3", 2,
                 "tina cannot sum for host 1");
    assert_exits(RUN_STAR "--traffic permutation --ports auto", 2, "widen its sport");
    assert_exits(RUN_STAR "--mode fast --lb spray", 2, "spray under an ACL on source ports");
}

TEST(commands_that_know_no_tenants_say_so)
{
    write_halves();
    temp_file("sums.yaml", "jobs:\n- {name: a, ps: 0, workers: [1, 4]}\n");
    static const char *const cases[][2] = {
        { "probe simulate", "`closwork probe` does not keep tenants apart" },
        { "aggregate --jobs sums.yaml", "`closwork aggregate` does not" },
        { "lab up /dev/null/lab", "`closwork lab` does not" },
        { "path 0 4", "cannot reach host 4 of tenant b" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct outcome outcome =
            shell("closwork %s --topology star:hosts=8 --set tenants=t.yaml", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
        assert_int_equal(outcome.status, 2);
    }
}

TEST(each_tenant_may_have_its_own_job)
{
    write_halves();
    struct outcome run = shell(RUN_STAR "--set 'jobs=all-reduce:size=1MB,hosts=0-3;"
                                        "all-reduce:size=2MB,hosts=4-7' --json | "
                                        "grep -c '\"interference\": 1.0,\\?$'");
    assert_string_equal(run.out, "2\n");
}

TEST(a_merged_ring_meets_its_own_queues_in_its_run_alone_too)
{
    write_halves();
    assert_runs(RUN_STAR "--mode fast --set faults=link-slow:link=2-8,rate=50G --json --set "
                         "jobs=all-reduce:size=2GB,algo=ring,hosts=0-3 | "
                         "grep '\"interference\": 1.0'");
}

#define CROSSING_RINGS                                                                             \
    "closwork run --topology leaf-spine:leaves=2,spines=1,hosts=4 --set tenants=t.yaml --json "    \
    "--mode fast --set 'jobs=all-reduce:size=2GB,algo=ring,hosts=0-7/2;"                           \
    "all-reduce:size=2GB,algo=ring,hosts=1-7/2' "

TEST(a_ring_that_is_merged_differently_alone_is_told_apart_from_a_failure)
{
    temp_file("t.yaml", "tenants:\n- {name: a, hosts: 0-7/2, subnets: 10.0.0.0/24}\n"
                        "- {name: b, hosts: 1-7/2, subnets: 10.0.0.0/24}\n");
    assert_contains(shell(CROSSING_RINGS ">/dev/null").err, "differently in its run alone");
    assert_runs(CROSSING_RINGS "--set fast.merge=off | grep '\"interference\": 1.[6-9]'");
}

TEST(a_bad_file_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        { "- {name: a, hosts: 0-3}", "t.yaml:2" },
        { "- {name: a, hosts: 0-3, subnet: 10.0.0.0/8}", "subnets" },
        { "- {name: a, hosts: 0-9, subnets: 10.0.0.0/8}", "is not one of the 8 hosts" },
        { "- {name: a, hosts: 0-3, subnets: 10.0.0.0/30}", "2 addresses for 4 hosts" },
        { "- {name: a, hosts: 0-3, subnets: [10.0.0.0/8, 10.1.0.0/16]}", "overlap" },
        { "- {name: a, hosts: 0-3, subnets: 10.0.0.0/8, class: 8}", "from 0 to 7" },
        { "- {name: a, hosts: 0-3, subnets: 10.0.0.0/8, acl: [{dport: 1}]}", "give `action`" },
        { "- {name: a, hosts: 0-3, subnets: 10.0.0.0/8, acl: [{action: permit, sport: 9-3}]}",
          "is no port" },
        { "- {name: a, hosts: 0-3, subnets: 10.0.0.0/8, acl: [{action: deny, hosts: 5}]}",
          "not one of its own" },
        { "- {name: a, hosts: 0-3, subnets: 10.0.0.0/8}\n"
          "- {name: b, hosts: 3-4, subnets: 10.0.0.0/8}",
          "belongs to a already" },
        { "- {name: a, hosts: 0-3, subnets: 10.0.0.0/8}\n"
          "- {name: A, hosts: 4-5, subnets: 10.0.0.0/8}",
          "two tenants are named" },
        { "", "give `tenants`" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        shell("printf 'tenants:\\n%%s\\n' '%s' >t.yaml", cases[i][0]);
        assert_exits(RUN_STAR, 2, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interference_follows_the_weights),
        cmocka_unit_test(generated_traffic_stays_within_each_tenant),
        cmocka_unit_test(a_file_of_sizes_lies_beside_the_tenants_and_a_sweep_sees_both_change),
        cmocka_unit_test(background_stays_within_each_tenant),
        cmocka_unit_test(a_job_across_tenants_is_refused_even_within_a_server),
        cmocka_unit_test(what_cannot_honour_an_acl_is_refused),
        cmocka_unit_test(commands_that_know_no_tenants_say_so),
        cmocka_unit_test(each_tenant_may_have_its_own_job),
        cmocka_unit_test(a_merged_ring_meets_its_own_queues_in_its_run_alone_too),
        cmocka_unit_test(a_ring_that_is_merged_differently_alone_is_told_apart_from_a_failure),
        cmocka_unit_test(a_bad_file_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
