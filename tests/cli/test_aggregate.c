#include <string.h>

#include "support/program.h"

#define STUDIES SOURCE_DIR "/studies/aggregation/placements/"
#define FAT_TREE                                                                                   \
    "closwork aggregate --jobs " STUDIES                                                           \
    "fat-tree.yaml --topology fat-tree:k=4,oversubscription=4,rate=200G"
/* Hosts 0 to 11, leaves 12 to 14, spines 15 and 16. */
#define SMALL "closwork aggregate --topology leaf-spine:leaves=3,spines=2,hosts=4 --jobs "

TEST(the_published_instances_are_solved)
{
    assert_runs("closwork aggregate --jobs " STUDIES
                "leaf-spine.yaml --method opt --json --topology "
                "leaf-spine:leaves=8,spines=8,hosts=8,rate=200G > plan.json");
    assert_near(json_figure("plan.json", "total_gbps.equal_share"), 900, 1e-9);
    assert_true(json_figure("plan.json", "optimal") == 1);
    assert_runs(FAT_TREE " --method opt --set time_limit=1ms --json > plan.json");
    assert_true(json_figure("plan.json", "total_gbps.equal_share") > 466.6);
    assert_true(json_figure("plan.json", "optimal") == 0);
    struct outcome proof = shell(FAT_TREE " --method opt --set solver=cbc --json > plan.json");
    if (strstr(proof.err, "coinor-libcbc-dev"))
        skip();
    assert_near(json_figure("plan.json", "bound_gbps"), 1400.0 / 3, 1e-9);
    assert_true(json_figure("plan.json", "optimal") == 1);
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
    assert_contains(shell(SMALL "jobs.yaml --write lp").out, "Maximize\n total: + 1 r0_0\n");
    assert_runs(SMALL "jobs.yaml --report plan.html && grep -q treeChart plan.html");
}

TEST(errors_name_the_job_host_or_switch)
{
    static const char *const cases[][2] = {
        { "ps,workers\n8,0 99\n", "bad:2: job 0: workers: '99' is not one of the" },
        { "ps,workers\n8,0 12\n", "job 0: workers: 12 is a switch" },
        { "ps,workers\n8,0 0\n", "repeats a host" },
        { "jobs:\n- {name: x, ps: 8, workers: [8]}\n", "job x: 8 is both" },
        { "jobs:\n- {ps: 8, worker: [1]}\n", "did you mean 'workers'" },
        { "jobs:\n- {ps: 8}\n", "job 0: workers: give a node" },
        { "ps,workers\n", "no rows" },
        { "src,dst\n1,2\n", "CSV header 'ps,workers'" },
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
    assert_exits(SMALL "jobs.csv --keep jobs.csv", 2, "give a plan from");
    temp_file("twice.csv", "switch,capacity,memory\n12,10G,\n12,,1MB\n\"13,12\",20G,\n");
    assert_exits(SMALL "jobs.csv --switches twice.csv", 2, "twice.csv:4: switch 12 has been given");
    assert_exits(SMALL "random:jobs=9", 2, "needs 72 hosts");
}

TEST(replanning_moves_only_what_it_must)
{
    temp_file("two.csv", "name,ps,workers\na,8,0\nb,9,1\n");
    temp_file("next.csv", "name,ps,workers\nb,9,1\nc,10,2\n");
    assert_runs(SMALL "two.csv --json > plan.json");
    assert_contains(shell(SMALL "two.csv --keep plan.json").out, "2 kept, 0 new, 0 moved");
    assert_contains(shell(SMALL "next.csv --keep plan.json").out, "1 kept, 1 new, 0 moved");
    assert_contains(shell(SMALL "two.csv --keep plan.json --fail 12-15").out,
                    "1 kept, 0 new, 1 moved: a");
    assert_runs(SMALL "two.csv --fail 12-15 --json > plan.json");
    assert_contains(shell(SMALL "two.csv --keep plan.json").out, "100 Gb/s by equal");
    struct outcome freed = shell(SMALL "two.csv --keep plan.json --set max_moves=2");
    assert_contains(freed.out, "200 Gb/s by equal");
    assert_contains(freed.out, "1 kept, 0 new, 1 moved");
}

/* The bytes of hosts 1 and 256, side by side, hold those of host 0. */
TEST(a_running_job_is_known_by_its_very_workers)
{
    temp_file("old.csv", "name,ps,workers\na,8,0 256\n");
    temp_file("new.csv", "name,ps,workers\nb,8,1 256\na,8,0 256\n");
    assert_contains(
        shell("closwork aggregate --jobs old.csv --topology star:hosts=257 --json > plan.json "
              "&& closwork aggregate --jobs new.csv --topology star:hosts=257 --keep plan.json")
            .out,
        "1 kept, 1 new, 0 moved");
}

static void expect_rates(const char *model, double share)
{
    json_t *plan = json_load_file(temp_path("plan.json").text, 0, NULL);
    const json_t *jobs = json_object_get(json_object_get(plan, "simulation"), "jobs");
    assert_true(json_array_size(jobs) > 1);
    for (size_t j = 0; j < json_array_size(jobs); j++)
        assert_near(json_real_value(json_object_get(json_array_get(jobs, j), "gbps")),
                    json_real_value(json_object_get(json_array_get(jobs, j), model)), share);
    json_decref(plan);
}

TEST(packets_meet_the_water_filling_rates)
{
    assert_runs(
        "closwork aggregate --jobs random:jobs=6,workers=4 --set charge_results=on --simulate "
        "--duration 2ms --topology fat-tree:k=4,oversubscription=2 --json > plan.json");
    expect_rates("planned_gbps", 0.1);
    /* Each job's result returns by the link that the other's gradient takes. */
    temp_file("opposed.csv", "ps,workers\n0,4\n5,1\n");
    assert_runs(SMALL "opposed.csv --fail 12-16 --simulate --duration 1ms --json > plan.json");
    assert_near(json_figure("plan.json", "total_gbps.water_filling"), 200, 1e-9);
    assert_near(json_figure("plan.json", "simulation.total_gbps"), 100, 0.01);
    expect_rates("with_results_gbps", 0.05);
    assert_near(json_figure("plan.json", "total_gbps.with_results"), 100, 1e-9);
    assert_contains(shell(SMALL "opposed.csv --fail 12-16").out, "expect 100 Gb/s");
    assert_contains(shell(SMALL "opposed.csv --fail 12-16 --simulate --duration 1ms").out,
                    "2 of 2 jobs within");
    assert_contains(shell(SMALL "opposed.csv --simulate --duration 10us").out,
                    "0 of 2 jobs within");
    assert_exits(SMALL "opposed.csv --simulate --method switchml", 2, "needs them at the PS");
    assert_exits(SMALL "opposed.csv --simulate --set traffic=incast", 2, "use background");
    assert_exits(SMALL "opposed.csv --duration 1ms", 2, "give both");
}

#define RUN_SMALL                                                                                  \
    "closwork run --topology leaf-spine:leaves=3,spines=2,hosts=4 "                                \
    "--traffic all-reduce:algo=tina,hosts=0+4,ps=8,size=100KB "

TEST(a_run_keeps_a_stored_tree_beside_plain_flows)
{
    temp_file("one.csv", "ps,workers\n8,0 4\n");
    for (int spine = 15; spine <= 16; spine++) {
        assert_int_equal(
            shell(SMALL
                  "one.csv --fail 12-%d --fail 13-%d --json > plan.json && rm -rf out && " RUN_SMALL
                  "--set tina.plan=plan.json --out out && grep -q '^[0-9]*,%d,[0-9]*,14,.*108200' "
                  "out/links.csv",
                  spine, spine, 31 - spine)
                .status,
            0);
    }
    temp_file("flows.csv", "src,dst,bytes,start_ns\n1,9,5000,0\n2,10,5000,900000\n");
    assert_runs(RUN_SMALL "--set tina.plan=plan.json --set background=flows.csv --out both && "
                          "cd out && closwork run ../both/scenario.yaml --out ../again && "
                          "cmp ../both/flows.csv ../again/flows.csv");
    assert_int_equal(json_figure("again/summary.json", "flows.finished"), 4);
    assert_runs(RUN_SMALL "--set background=permutation:size=1KB --json > run.json");
    assert_int_equal(json_figure("run.json", "flows.finished"), 14);
    assert_runs("closwork run --topology star:hosts=2 --traffic all-reduce:algo=tina,size=1MB "
                "--set background=permutation:size=2MB --json > run.json");
    json_t *run = json_load_file(temp_path("run.json").text, 0, NULL);
    const json_t *job = json_array_get(json_object_get(run, "jobs"), 0);
    assert_near(json_real_value(json_object_get(job, "slowdown")), 2, 0.1);
    json_decref(run);
    assert_exits("closwork run --set background=flows.csv", 2, "there are none");
    assert_exits(RUN_SMALL "--set traffic.ps=9 --set tina.plan=plan.json", 0, "gets a new tree");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_published_instances_are_solved),
        cmocka_unit_test(yaml_and_csv_give_the_same_plan),
        cmocka_unit_test(errors_name_the_job_host_or_switch),
        cmocka_unit_test(replanning_moves_only_what_it_must),
        cmocka_unit_test(a_running_job_is_known_by_its_very_workers),
        cmocka_unit_test(packets_meet_the_water_filling_rates),
        cmocka_unit_test(a_run_keeps_a_stored_tree_beside_plain_flows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
