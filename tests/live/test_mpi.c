/* The real mpirun, over shared memory. tests/sim has the many cases, with threads as ranks. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/program.h"

#define SKIPPED 77
#define MPIRUN "timeout 120 mpirun --quiet "
#define FABRIC "closwork run --topology fat-tree:k=4 "
#define ENDLESS FABRIC "--traffic permutation:size=1000GB"
/* A rank catches SIGUSR1, whose bit is 0x200, once its run has begun. */
#define AWAIT_RANKS                                                                                \
    "for i in $(seq 600); do ranks=$(pgrep -x -P $! closwork); n=0; for rank in $ranks; do "       \
    "grep -q '^SigCgt.*[2367abef]..$' /proc/$rank/status && n=$((n + 1)); done; "                  \
    "[ $n = 2 ] && break; sleep 0.05; done; "

static void assert_said_once(const struct outcome *outcome, const char *part)
{
    assert_contains(outcome->err, part);
    assert_null(strstr(strstr(outcome->err, part) + 1, part));
}

static void assert_same_on(unsigned ranks, const char *options)
{
    assert_int_equal(
        shell("{ rm -rf one many; " FABRIC "%s --json --out one >one.json; }", options).status, 0);
    struct outcome many =
        shell("{ " MPIRUN "-n %u " FABRIC "%s --json --out many >many.json; }", ranks, options);
    if (many.status)
        fail_msg("%s", many.err);
    assert_string_equal(shell("diff -rq -x run.json one many").out, "");
    assert_runs("cmp one.json many.json");
}

TEST(two_ranks_write_the_files_of_one_process)
{
    assert_same_on(2, "--lb ecmp,conweave --traffic poisson:sizes=hadoop,load=0.6,duration=40us "
                      "--set trace.flows=0-9 --set faults=switch-down:switch=35,at=9us,for=9us "
                      "--set convergence=1us");
    assert_true(json_figure("many/ecmp/run.json", "ranks.1.sent_bytes") > 0);
}

TEST(so_do_three_with_threads_jobs_and_telemetry)
{
    assert_same_on(3, "--threads 2 --cc hpcc --traffic "
                      "'all-reduce:size=40KB,ranks=8;all-to-all:size=40KB,ranks=8'");
    assert_true(json_figure("many/run.json", "ranks.2.sent_bytes") > 0);
}

TEST(an_error_on_any_rank_is_told_once)
{
    temp_folder("here");
    temp_folder("there");
    temp_file("here/flows.csv", "src,dst,bytes,start_ns\n0,9,1000,0\n");
    struct outcome outcome =
        shell(MPIRUN "-n 1 -wdir here " FABRIC "--flows flows.csv : -n 1 -wdir there " FABRIC
                     "--flows flows.csv");
    assert_int_equal(outcome.status, 2);
    assert_said_once(&outcome, "closwork: ");
    assert_contains(outcome.err, "rank 1: ");

    temp_file("there/flows.csv", "src,dst,bytes,start_ns\n0,8,1000,0\n");
    outcome = shell(MPIRUN "-n 1 -wdir here " FABRIC "--flows flows.csv : -n 1 -wdir there " FABRIC
                           "--flows flows.csv");
    assert_said_once(&outcome, "flows.csv: rank 1 finds other contents");
    outcome = shell(MPIRUN "-n 2 " ENDLESS " --out here/flows.csv/results");
    assert_int_equal(outcome.status, 2);
    assert_said_once(&outcome, "closwork: ");
}

TEST(a_named_pipe_is_refused_before_a_rank_waits_for_it)
{
    assert_runs("mkfifo pipe");
    assert_exits(MPIRUN "-n 2 " FABRIC "--flows pipe", 2, "pipe: a pipe cannot be read");
    assert_exits(MPIRUN "-n 2 " FABRIC "--traffic poisson:sizes=./pipe", 2, "pipe: a pipe cannot");
    assert_exits(MPIRUN "-n 2 " FABRIC "--traffic trace:file=pipe", 2, "pipe: a pipe cannot");
    assert_exits(MPIRUN "-n 2 " FABRIC "pipe", 2, "pipe: a pipe cannot be read");
}

TEST(plug_ins_must_be_alike)
{
    assert_runs("{ mkdir old new && '" C_COMPILER "' -shared -fPIC -I'" SOURCE_DIR
                "/include' '" SOURCE_DIR
                "/examples/plugin/sticky.c' -o old/p.so && cp old/p.so new && echo >>new/p.so; }");
    assert_exits(MPIRUN "-n 1 -wdir old " FABRIC "--plugin p.so : -n 1 -wdir new " FABRIC
                        "--plugin p.so",
                 2, "p.so: rank 1 finds other contents");
}

TEST(an_interruption_of_one_rank_stops_all_and_keeps_the_results)
{
    struct outcome outcome = shell("{ mpirun --quiet -n 2 " ENDLESS " --out cut & " AWAIT_RANKS
                                   "kill -TERM $rank; wait $!; }");
    assert_int_equal(outcome.status, 130);
    assert_said_once(&outcome, "PARTIAL RESULTS");
    assert_int_equal(json_figure("cut/summary.json", "flows.total"), 16);
}

TEST(a_dead_rank_ends_the_job)
{
    struct outcome outcome =
        shell("{ mpirun -n 2 " ENDLESS " --out dead & " AWAIT_RANKS "kill -KILL $rank; wait $!; }");
    assert_int_equal(outcome.status, 137);
    assert_said_once(&outcome, "exited on signal 9");
    assert_runs("[ ! -e dead/summary.json ]");
}

TEST(the_program_alone_needs_no_mpi_and_runs_no_copies)
{
    temp_folder("bare");
    assert_runs("{ cp " CLOSWORK_PROGRAM " bare && ! ldd bare/closwork | grep libmpi; }");
    struct outcome outcome = shell(MPIRUN "-n 3 bare/closwork run");
    assert_int_equal(outcome.status, 2);
    assert_said_once(&outcome, "install libopenmpi-dev");
    assert_string_equal(outcome.out, "");
}

/* mpirun listens on every address whatever it is told, so it is given only loopback if may be. */
static void confine_mpi(void)
{
    static const char *const settings[][2] = {
        { "OMPI_ALLOW_RUN_AS_ROOT", "1" },
        { "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1" },
        { "OMPI_MCA_rmaps_base_oversubscribe", "1" },
        { "OMPI_MCA_hwloc_base_binding_policy", "none" },
        { "OMPI_MCA_plm", "isolated" },
        { "OMPI_MCA_pml", "ob1" },
        { "OMPI_MCA_btl", "self,vader" },
        { "OMPI_MCA_osc", "sm" },
        { "OMPI_MCA_oob_tcp_if_include", "lo" },
        { "OMPI_MCA_odls_base_sigkill_timeout", "0" },
        { "LSAN_OPTIONS", "detect_leaks=0" }, /* Open MPI has its own */
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i][0], settings[i][1], 1);
    if (unshare(CLONE_NEWNET) == 0)
        assert_runs("PATH=$PATH:/usr/sbin:/sbin ip link set lo up");
}

int main(void)
{
    if (access(BUILD_DIR "/closwork-mpi.so", F_OK) != 0 || shell("command -v mpirun").status) {
        puts("Skipped: this needs libopenmpi-dev and openmpi-bin");
        return SKIPPED;
    }
    confine_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_ranks_write_the_files_of_one_process),
        cmocka_unit_test(so_do_three_with_threads_jobs_and_telemetry),
        cmocka_unit_test(an_error_on_any_rank_is_told_once),
        cmocka_unit_test(a_named_pipe_is_refused_before_a_rank_waits_for_it),
        cmocka_unit_test(plug_ins_must_be_alike),
        cmocka_unit_test(an_interruption_of_one_rank_stops_all_and_keeps_the_results),
        cmocka_unit_test(a_dead_rank_ends_the_job),
        cmocka_unit_test(the_program_alone_needs_no_mpi_and_runs_no_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
