#include "support/program.h"

#define STUDIES SOURCE_DIR "/studies/aggregation/placements/"
#define FAT_TREE                                                                                   \
    "closwork aggregate " STUDIES                                                                  \
    "fat-tree.yaml --topology fat-tree:k=4,oversubscription=4,rate=200G"
/* Hosts 0 to 11, leaves 12 to 14, spines 15 and 16. */
#define SMALL "closwork aggregate --topology leaf-spine:leaves=3,spines=2,hosts=4 "

TEST(the_published_instances_are_solved)
{
    assert_runs("closwork aggregate " STUDIES "leaf-spine.yaml --method opt --json --topology "
                "leaf-spine:leaves=8,spines=8,hosts=8,rate=200G > plan.json");
    assert_near(json_figure("plan.json", "total_gbps.equal_share"), 900, 1e-9);
    assert_true(json_figure("plan.json", "optimal") == 1);
    assert_runs(FAT_TREE " --method opt --set time_limit=1ms --json > plan.json");
    assert_true(json_figure("plan.json", "total_gbps.equal_share") > 466.6);
    assert_true(json_figure("plan.json", "optimal") == 0);
}

TEST(yaml_and_csv_give_the_same_plan)
{
    temp_file("jobs.yaml", "jobs:\n- {name: a, ps: 8, workers: [0, 1, 4, 5], size: 2GB}\n"
                           "switches:\n- {switch: [12, 13], capacity: 40G}\n");
    temp_file("jobs.csv", "\xef\xbb\xbfJob;PS;Workers;Size (MB)\r\na;8;[0-1] 4, 5;2000\r\n");
    temp_file("adders.csv", "switch,capacity_gbps\n12,40\n13,40\n");
    assert_runs(SMALL "jobs.yaml --json > one.json && " SMALL
                      "jobs.csv --switches adders.csv --json | cmp - one.json");
    assert_near(json_figure("one.json", "mean_completion_ns"), 4e8, 1e-9);
    assert_contains(shell(SMALL "jobs.yaml --json | tr -d ' \\n'").out,
                    "\"in_port\":1,\"action\":\"add\",\"out_port\":4");
    assert_contains(shell(SMALL "jobs.yaml --write-lp").out, "Maximize\n total: + 1 r0_0\n");
    assert_runs(SMALL "jobs.yaml --report plan.html && grep -q treeChart plan.html");
}

TEST(errors_name_the_job_host_or_switch)
{
    static const char *const cases[][2] = {
        { "ps,workers\n8,0 99\n", "bad:2: job 0: workers: no node '99'" },
        { "ps,workers\n8,0 12\n", "job 0: 12 is a switch" },
        { "ps,workers\n8,0 0\n", "0 is a worker twice" },
        { "jobs:\n- {name: x, ps: 8, workers: [8]}\n", "job x: 8 is both" },
        { "jobs:\n- {ps: 8, worker: [1]}\n", "did you mean 'workers'" },
        { "jobs:\n- {ps: 8}\n", "job 0: workers: give a node" },
        { "ps,workers\n", "no rows" },
        { "src,dst\n1,2\n", "the columns ps and workers" },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        temp_file("bad", cases[i][0]);
        assert_exits(SMALL "bad", 2, cases[i][1]);
    }
    temp_file("jobs.csv", "ps,workers\n8,0 1\n");
    assert_exits(SMALL "jobs.csv --fail 0-12", 2, "from worker 0 to PS 8");
    assert_exits(SMALL "jobs.csv --set switch_memory=0", 0, "switch 12 has no memory left");
    assert_exits(SMALL "jobs.csv --set switch_capacity=0 --method opt", 2,
                 "switch 12, which has no adder");
    assert_exits(SMALL "jobs.csv --from jobs.csv", 2, "not a plan");
    assert_exits(SMALL "random:jobs=9", 2, "needs 72 hosts");
}

TEST(replanning_moves_only_what_it_must)
{
    temp_file("two.csv", "name,ps,workers\na,8,0\nb,9,1\n");
    temp_file("next.csv", "name,ps,workers\nb,9,1\nc,10,2\n");
    assert_runs(SMALL "two.csv --json > plan.json");
    assert_contains(shell(SMALL "two.csv --from plan.json").out, "2 kept, 0 new, 0 moved");
    assert_contains(shell(SMALL "next.csv --from plan.json").out, "1 kept, 1 new, 0 moved");
    assert_contains(shell(SMALL "two.csv --from plan.json --fail 12-15").out,
                    "1 kept, 0 new, 1 moved: a");
    assert_runs(SMALL "two.csv --fail 12-15 --json > plan.json");
    assert_contains(shell(SMALL "two.csv --from plan.json").out, "100 Gb/s by equal");
    struct outcome freed = shell(SMALL "two.csv --from plan.json --set max_moves=2");
    assert_contains(freed.out, "200 Gb/s by equal");
    assert_contains(freed.out, "1 kept, 0 new, 1 moved");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_published_instances_are_solved),
        cmocka_unit_test(yaml_and_csv_give_the_same_plan),
        cmocka_unit_test(errors_name_the_job_host_or_switch),
        cmocka_unit_test(replanning_moves_only_what_it_must),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
