/* Jobs through `closwork run` and `sweep`: what is reported of them, and recorded workloads. */
#include <stdio.h>

#include "base/array.h"
#include "support/program.h"

/* Both jobs cross the one spine, in both directions. */
#define TWO_JOBS                                                                                   \
    "topology: leaf-spine:leaves=2,spines=1,hosts=2\n"                                             \
    "cc: none\n"                                                                                   \
    "jobs:\n"                                                                                      \
    "  - {kind: send-receive, name: a, size: 1MB, hosts: [0, 2], iterations: 2}\n"                 \
    "  - {kind: send-receive, name: =b, size: 1MB, hosts: [1, 3], iterations: 2}\n"

#define figure(path) json_figure("run.json", "jobs." path)

TEST(slowdown_is_against_the_job_alone)
{
    temp_file("two.yaml", TWO_JOBS);
    assert_runs("closwork run two.yaml --json >run.json");
    assert_near(figure("0.slowdown"), 2, 0.1);
    assert_runs("closwork run two.yaml --json --traffic send-receive:size=1MB,hosts=0+2,"
                "iterations=2 >alone.json");
    assert_near(figure("0.alone_ns"), json_figure("alone.json", "jobs.0.iteration_ns"), 0);
    assert_near(json_figure("alone.json", "jobs.0.busbw_gbyte_s"), 1e6 / figure("0.alone_ns"),
                1e-3);

    assert_runs("closwork run two.yaml --json --set jobs.a.start=1ms >run.json");
    assert_near(figure("0.start_ns"), 1e6, 0);
    assert_near(figure("0.slowdown"), 1, 0);
    assert_near(figure("1.slowdown"), 1, 0);
    /* The second job is in no row of these ports. */
    assert_runs("closwork steer two.yaml --traffic send-receive:hosts=0+2 >ports.csv && "
                "closwork run two.yaml --ports ports.csv --set jobs.size=10KB");
    assert_contains(shell("closwork run two.yaml --json --set alone=off").out,
                    "\"alone_ns\": null");
    assert_exits("closwork run two.yaml --set jobs.c.size=1B", 2, "no job is named 'c'");
    assert_exits("closwork run two.yaml --set jobs.sise=1B", 2, "did you mean 'size'");
    assert_exits("closwork run --set jobs.size=1B", 2, "the scenario has none");
    assert_runs("closwork run two.yaml --json --set jobs.start=1ms --set jobs.a.start=2ms "
                "--set jobs.start=3ms >run.json");
    assert_near(figure("0.start_ns"), 3e6, 0);
}

TEST(every_output_has_the_jobs)
{
    temp_file("two.yaml", TWO_JOBS);
    struct outcome outcome =
        shell("closwork run two.yaml --lb ecmp,rps --set nccl.chunk=64KB --out both");
    assert_contains(outcome.out, "Job  Balancer");
    assert_string_equal(
        shell("cut -d, -f1,2,4,17 both/ecmp/jobs.csv").out,
        "name,gpus,iterations_done,fabric_bytes\na,2,2,4000000\n\"'=b\",2,2,4000000\n");
    assert_runs("closwork run both/rps/scenario.yaml --threads 2 --out again && "
                "cmp again/jobs.csv both/rps/jobs.csv && grep 'chunk: 64KB' again/scenario.yaml");
    assert_runs("closwork run --traffic incast:senders=1,size=1B --out again && "
                "test ! -e again/jobs.csv");

    outcome = shell("closwork sweep two.yaml --vary jobs.size=10KB,20KB --seeds 1 --out sizes");
    assert_contains(outcome.out, "Iteration");
    assert_runs("grep -q ',jobs.fabric_bytes,1,80000' sizes/*.csv && "
                "grep -q jobs.a.iteration_ns sizes/*.csv");
}

#define LOOP                                                                                       \
    "closwork run --topology leaf-spine:leaves=2,spines=2,hosts=2 "                                \
    "--traffic all-reduce:size=200KB,compute=100us,iterations=4"

TEST(a_straggler_and_a_slow_link_are_named)
{
    assert_runs(LOOP " --json >healthy.json");
    double healthy = json_figure("healthy.json", "jobs.0.iteration_ns");
    assert_runs(LOOP ",stragglers=2,slowness=3 --json >run.json");
    assert_near(figure("0.iteration_ns"), healthy + 200e3, 0.03);
    assert_near(figure("0.late_rank.rank"), 2, 0);
    assert_near(figure("0.late_rank.lag_ns"), 4 * 200e3, 0.05);
    assert_near(figure("0.compute_ns"), 150e3, 0);
    assert_near(figure("0.exposed_ns"), figure("0.iteration_ns") - 150e3, 0.03);

    const char *fault = " --set faults=link-slow:link=3-5,rate=10G,at=300us";
    assert_int_equal(shell(LOOP "%s --json >run.json", fault).status, 0);
    assert_near(figure("0.each_iteration_ns.0"),
                json_figure("healthy.json", "jobs.0.each_iteration_ns.0"), 0);
    assert_true(figure("0.each_iteration_ns.3") > 300e3 * 8 / 10); /* its bytes at 10 Gb/s */
    assert_contains(shell(LOOP "%s", fault).out, "Slowest path  host 2 to host 3");
}

TEST(a_trace_runs_from_any_folder)
{
    assert_runs("mkdir -p in && gzip <'" SOURCE_DIR "/examples/pipeline.goal' >in/p.gz");
    assert_exits("cd in && closwork run --topology star:hosts=4 --flows p.gz --out ../first", 0,
                 "1 of the 4 hosts stay idle");
    assert_runs(
        "closwork run first/scenario.yaml --json >run.json && cmp run.json first/summary.json");
    /* Four computations and two transfers lie on the longest path. */
    assert_near(figure("0.iteration_ns"), 4 * 100e3 + 2 * 1e6 * 8 / 100, 0.05);
    assert_runs("closwork run --traffic trace:file=in/p.gz,scale=0.01 --json >run.json");
    assert_near(figure("0.fabric_bytes"), 40000, 0);
    assert_near(figure("0.compute_ns"), 2000, 0);
    assert_exits("closwork run --topology star:hosts=2 --flows in/p.gz", 2,
                 "needs 3 GPUs, but there are only 2");
    assert_contains(shell("closwork workload in/p.gz --json").out, "\"sends\": 4000000");
}

TEST(a_rank_with_several_nics_gets_a_server_to_itself)
{
    temp_file("nics.goal", "num_ranks 2\nrank 0 {\n send 8000b to 1 nic 3\n}\n"
                           "rank 1 {\n recv 8000b from 0 nic 3\n}\n");
    assert_runs("closwork run --topology rail:servers=2 --flows nics.goal --json >run.json");
    assert_near(figure("0.fabric_bytes"), 8000, 0);
    assert_exits("closwork run --topology rail:servers=1 --flows nics.goal", 2,
                 "each of its 2 ranks is a server");
    assert_runs("closwork run --topology rail:servers=1 --traffic trace:file=nics.goal,hosts=0-7 "
                "--json >run.json");
    assert_near(figure("0.nvlink_bytes"), 8000, 0);
}

TEST(slow_hosts_favour_the_tree)
{
    assert_runs(
        "for algo in auto tree; do closwork run --topology star:hosts=16 --json "
        "--set signal_delay=100us --traffic all-reduce:size=2MB,algo=$algo >$algo.json; done");
    assert_near(json_figure("auto.json", "jobs.0.iteration_ns"),
                json_figure("tree.json", "jobs.0.iteration_ns"), 0);
}

TEST(a_deadlock_says_who_waits_for_what)
{
    temp_file("stuck.goal",
              "num_ranks 2\n"
              "rank 0 {\na: recv 1b from 1 tag 7\nb: send 1b to 1\nb requires a\n}\n"
              "rank 1 {\na: recv 1b from 0\nb: send 1b to 0 tag 7\nb requires a\n}\n");
    struct outcome outcome = shell("closwork run --topology star:hosts=2 --flows stuck.goal");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "stalled with 1 of 1 job unfinished");
    assert_contains(outcome.err, "rank 0 (stuck.goal, line 3) waits for rank 1 to send");
    assert_contains(outcome.err, "rank 1 (stuck.goal, line 8) waits for rank 0 to send");
}

TEST(the_public_samples_run)
{
    static const struct {
        const char *file;
        double bytes; /* on the fabric, or 0 if that has no simple form */
    } samples[] = {
        { "goal/binary_tree_32.goal", 31 },
        { "goal/Financial_1.goal", 6167331 },
        { "goal/perm.goal,scale=0.001", 320000 },
        { "goal/testing_comp.goal,scale=0.001", 40000 },
        { "chakra/all_reduce_4npus_1MB", 2 * 3 * 1048576 },
        { "chakra/ring_sendrecv_8npus_1MB", 8 * 14 * 131072 },
        { "chakra/pytorch_chakra.0.et.gz,ranks=2,scale=0.001", 0 },
        { "simai-workload/microAllReduce.txt,scale=0.001", 0 },
        { "simai-workload/all_to_all.txt,ranks=4,scale=0.0001", 0 },
        { "simai-workload/G175B-M1-C03_GPT175B_megatron_tp8_pp1_mbs1_A100.txt,ranks=8,scale=1e-5",
          0 },
    };
    struct path folder = shared_path("samples/workloads");
    for (size_t i = 0; i < ARRAY_COUNT(samples); i++) {
        struct outcome outcome = shell("closwork run --threads 1 --topology star:hosts=77 "
                                       "--traffic 'trace:file=%s/%s' --json >run.json",
                                       folder.text, samples[i].file);
        assert_int_equal(outcome.status, 0);
        assert_true(figure("0.fabric_bytes") > 0);
        if (samples[i].bytes > 0)
            assert_near(figure("0.fabric_bytes"), samples[i].bytes, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slowdown_is_against_the_job_alone),
        cmocka_unit_test(every_output_has_the_jobs),
        cmocka_unit_test(a_straggler_and_a_slow_link_are_named),
        cmocka_unit_test(a_trace_runs_from_any_folder),
        cmocka_unit_test(a_rank_with_several_nics_gets_a_server_to_itself),
        cmocka_unit_test(slow_hosts_favour_the_tree),
        cmocka_unit_test(a_deadlock_says_who_waits_for_what),
        cmocka_unit_test(the_public_samples_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
