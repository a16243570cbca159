/* Too little memory, a full disk or a kill leaves each file as it was or complete. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "support/program.h"

#define FABRIC " --topology links.csv"
#define FEW_ALLOCATIONS 1000 /* a command with fewer is cheap to try often */
#define N_KILLS_TRIED 4
#define KILLED (128 + 9)

/* Each writes into out/, and writes something else with `other` added. */
static const struct job {
    const char *command, *other;
    bool records_failures; /* so its tables may rightly differ until it is run again */
} jobs[] = {
    { "run --flows flows.csv --out out" FABRIC, "--cc none", false },
    { "probe plan --out out" FABRIC, "--seed 2", false },
    { "aggregate --jobs jobs.yaml --report out/page.html" FABRIC, "--method none", false },
    { "sweep scenario.yaml --seeds 1 --jobs 1 --out out", NULL, true },
};

struct steps {
    long allocations, file_steps;
};

static int copy_inputs(void **state)
{
    (void)state;
    return shell("cp '" SOURCE_DIR "'/tests/format/kinds/* .").status;
}

/* A sanitizer must be loaded first, and reserves terabytes of addresses. */
static void skip_if_sanitized(void)
{
    if (*SANITIZERS) {
        print_message("skipped: this build has a sanitizer\n");
        skip();
    }
}

/* Starts from the earlier results in old/. `setting` is shell text before the command. */
static struct outcome attempt(const struct job *job, const char *setting)
{
    return shell("{ rm -rf out && cp -r old out && (%s LD_PRELOAD='" FAILING_SYSTEM
                 "' closwork %s; exit $?); }",
                 setting, job->command);
}

/* Leaves the earlier results in old/ and the right ones in new/. */
static struct steps prepare(const struct job *job)
{
    assert_runs("rm -rf old new out && mkdir out");
    if (job->other)
        assert_int_equal(shell("closwork %s %s", job->command, job->other).status, 0);
    assert_runs("mv out old");
    assert_int_equal(attempt(job, "COUNT_STEPS=steps").status, 0);
    assert_runs("mv out new");
    char *text = file_text(temp_path("steps").text), *rest;
    struct steps steps = { .allocations = strtol(text, &rest, 10) };
    steps.file_steps = strtol(rest, NULL, 10);
    free(text);
    assert_true(steps.allocations > 0 && steps.file_steps > 0);
    return steps;
}

/* run.json holds timings. */
#define IS_RIGHT "diff -r -x run.json -x '.closwork-new-*' new out >&2"
#define IS_WHOLE                                                                                   \
    "for f in $(ls out | grep -vx 'run.json\\|runs'); do cmp -s out/$f new/$f || "                 \
    "cmp -s out/$f old/$f || exit 1; done"

static void check_aftermath(const struct job *job, const char *setting, int failing_status)
{
    struct outcome outcome = attempt(job, setting);
    bool recorded = job->records_failures && outcome.status;
    if (outcome.status && outcome.status != failing_status && !(recorded && outcome.status <= 2))
        fail_msg("`%s closwork %s` gave %d: %s", setting, job->command, outcome.status,
                 outcome.err);
    struct outcome check = shell("%s", !outcome.status ? IS_RIGHT : recorded ? "true" : IS_WHOLE);
    if (!check.status && (recorded || outcome.status == KILLED))
        check = shell("closwork %s && " IS_RIGHT, job->command);
    if (check.status)
        fail_msg("`%s closwork %s` gave %d and left wrong files: %s", setting, job->command,
                 outcome.status, check.err);
}

/* The last allocations are those of the writers, so they are tried more densely. */
static void fail_allocations(const struct job *job, long count)
{
    for (long back = 0; back < count; back += 1 + (count < FEW_ALLOCATIONS ? back / 4 : back * 5)) {
        char setting[64];
        snprintf(setting, sizeof setting, "FAIL_ALLOCATION=%ld", count - back);
        check_aftermath(job, setting, 2);
    }
}

TEST(no_mishap_leaves_a_wrong_file)
{
    skip_if_sanitized();
    for (const struct job *job = jobs; job < jobs + ARRAY_COUNT(jobs); job++) {
        struct steps steps = prepare(job);
        fail_allocations(job, steps.allocations);
        assert_int_equal(attempt(job, "FAIL_ALLOCATION=1").status, 2);

        check_aftermath(job, "ulimit -f 1;", 2); /* stands for a full disk */

        for (long step = steps.file_steps; step > 0; step -= 1 + steps.file_steps / N_KILLS_TRIED) {
            char setting[64];
            snprintf(setting, sizeof setting, "KILL_AT_FILE_STEP=%ld", step);
            check_aftermath(job, setting, KILLED);
        }
        assert_int_equal(attempt(job, "KILL_AT_FILE_STEP=1").status, KILLED);
    }
}

TEST(limits_are_refused_within_a_gigabyte)
{
    static const struct {
        const char *source, *command, *cause;
    } cases[] = {
        { "true", "topo fat-tree:k=162", "the limit is 1,048,576" },
        { "true", "topo leaf-spine:leaves=4000,spines=4000,hosts=1", "the limit is 8,388,608" },
        { "true", "run --topology fat-tree:k=100", "use a smaller fabric, or raise" },
        { "true", "traffic permutation --topology fat-tree:k=160", "this process may use" },
        { "echo 'SwitchName=a Nodes=n[1-5000]'", "topo file", "the limit is 4096" },
        { "printf '1000000 1 8000000\\n2\\n'", "topo file", "declares 8000000 links" },
        { "printf '4000000000\\n0 1 3 100 2.0\\n'", "run --flows file", "declares 4000000000" },
        { "echo num_ranks 2000000", "workload file", "from 1 to 1048576" },
        { "head -c 17000000 /dev/zero | tr '\\0' a", "aggregate --jobs file", "limit of 16 MiB" },
        { "printf 'lb: %065d' 0 | tr 0 [", "run file", "limit of 64" },
        { "printf '{\"a\": %064d%s}' 0 $(printf %064d 0 | tr 0 ]) | tr 0 [", "hash import file",
          "limit of 64" },
        { "printf '{\"a\": %09999d' 0 | tr 0 [", "hash import file", "limit of 64" },
        { "echo 'a0: &a0 x'; for i in $(seq 40); do echo \"a$i: &a$i [*a$((i-1)), *a$((i-1))]\"; "
          "done",
          "netplan check file", "limit of 1,000-fold" },
        { "head -c 20000000 /dev/zero | tr '\\0' '\\n' | gzip", "topo file",
          "limit of 1,000-fold" },
    };
    skip_if_sanitized();
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct outcome outcome = shell("{ (%s) >file && ulimit -v 1000000 && closwork %s; }",
                                       cases[i].source, cases[i].command);
        assert_contains(outcome.err, cases[i].cause);
        assert_int_equal(outcome.status, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mishap_leaves_a_wrong_file),
        cmocka_unit_test(limits_are_refused_within_a_gigabyte),
    };
    return cmocka_run_group_tests(tests, copy_inputs, NULL);
}
