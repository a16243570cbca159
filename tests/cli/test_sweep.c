/* `closwork sweep`, against single runs and against sweeps that nothing disturbed. */
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "support/program.h"

#define FABRIC "--topology leaf-spine:leaves=2,spines=2,hosts=4 "
#define SMALL FABRIC "--traffic poisson:sizes=storage,duration=50us "
#define SWEEP "closwork sweep " SMALL
/* Runs go seed by seed, so a mishap in the third leaves two that have finished. */
#define FRAGILE SWEEP "--plugin ./mishap.so --lb ecmp,hopper,mishap --seeds 2 --jobs 1 "

static int prepare(void **state)
{
    (void)state;
    return shell("'" C_COMPILER "' -std=c11 -shared -fPIC -I '" SOURCE_DIR "/include' '" SOURCE_DIR
                 "/tests/plugins/mishap.c' -o mishap.so && " FRAGILE "--out calm")
        .status;
}

/* Of the first row that matches the pattern. Columns count from 1. */
static double csv_number(const char *file, const char *pattern, int column)
{
    struct outcome found = shell("grep -m1 '%s' %s | cut -d, -f%d", pattern, file, column);
    char *end;
    double number = strtod(found.out, &end);
    assert_ptr_not_equal(end, found.out);
    return number;
}

static void assert_tables_as_if_calm(const char *folder)
{
    assert_int_equal(
        shell("for f in runs.csv comparison.csv sweep.json; do cmp calm/$f %s/$f || exit; done",
              folder)
            .status,
        0);
}

TEST(any_keys_are_varied_and_each_run_equals_a_single_one)
{
    assert_runs(SWEEP "--vary topology.rate=100G,25G --vary traffic.load=0.3,0.9 --vary pfc=on,off "
                      "--seed 7 --seeds 2 --out keys");
    assert_string_equal(
        shell("grep ,all,.*,slowdown_avg, keys/runs.csv | cut -d, -f1-4 | sed -n '1,3p;$p;$='").out,
        "100G,0.3,on,7\n100G,0.3,on,8\n100G,0.3,off,7\n25G,0.9,off,8\n16\n");
    assert_runs("closwork run " SMALL "--set topology.rate=25G --set traffic.load=0.9 "
                "--set pfc=off --seed 8 --out single");
    assert_runs("cmp single/summary.json "
                "keys/runs/$(grep -m1 ^25G,0.9,off,8, keys/runs.csv | cut -d, -f5)/summary.json");
}

TEST(a_seed_gives_every_scheme_the_same_flows)
{
    assert_runs(SWEEP
                "--lb ecmp,hopper,rps --vary cc=dcqcn,none --seeds 2 --keep-flows --out same");
    assert_string_equal(shell("for f in same/runs/*/flows.csv; do cut -d, -f1-5 $f | cksum; done | "
                              "sort | uniq -c | awk '{ print $1 }'")
                            .out,
                        "6\n6\n");
}

TEST(the_tables_are_tidy_and_the_gain_follows_from_the_runs)
{
    assert_runs(SWEEP "--lb rps,ecmp --baseline lb=ecmp --set traffic.load=0.9 --seeds 3 --out t");
    assert_string_equal(
        shell("head -qn1 t/runs.csv t/comparison.csv").out,
        "lb,seed,run,status,group,min_bytes,max_bytes,n_flows,n_finished,metric,value\n"
        "lb,group,min_bytes,max_bytes,n_flows,metric,seeds,mean,mean_low,mean_high,pairs,gain,"
        "gain_low,gain_high,verdict\n");
    assert_runs("awk -F, 'NF != 11 || seen[$1, $2, $5, $10]++ { exit 1 }' t/runs.csv && "
                "awk -F, 'NF != 15 || seen[$1, $2, $6]++ { exit 1 }' t/comparison.csv");

    char *at = NULL;
    struct outcome figures = shell("grep ,all,.*,slowdown_avg, t/runs.csv | cut -d, -f11");
    double values[6], sum = 0, squares = 0;
    for (size_t i = 0; i < ARRAY_COUNT(values); i++)
        values[i] = strtod(at ? at : figures.out, &at);
    for (size_t seed = 0; seed < 3; seed++) {
        double gain = 1 - values[seed] / values[3 + seed];
        sum += gain;
        squares += gain * gain;
    }
    double margin = 4.30265273 * sqrt((squares - sum * sum / 3) / 2 / 3);
    const char *table = "t/comparison.csv", *row = "^rps,all,.*,slowdown_avg,";
    assert_true(margin > 0);
    assert_near(csv_number(table, row, 12), sum / 3, 1e-6);
    assert_near(csv_number(table, row, 14) - csv_number(table, row, 13), 2 * margin, 1e-6);
}

TEST(a_difference_within_noise_is_marked)
{
    assert_contains(shell(FRAGILE "--out calm | grep '^  mishap'").out, "(+0.0% ±0.0) ~");
    assert_runs("grep -q '^mishap,all,.*,slowdown_avg,.*,noise$' calm/comparison.csv");

    /* A lone flow takes four times as long at a quarter of the rate. */
    struct outcome clear = shell("closwork sweep --topology star:hosts=2 --traffic permutation "
                                 "--vary topology.rate=25G,100G --seeds 2 --out clear | grep 100G");
    assert_contains(clear.out, "±0.0)\n");
    assert_near(csv_number("clear/comparison.csv", "^100G,all,.*,fct_avg_ns,.*,lower$", 12), 0.75,
                0.01);
}

/* Only a run that is left alone keeps its run.json, which holds its wall time. */
static void assert_resumes(const char *folder)
{
    assert_int_equal(shell("cksum %s/runs/*/run.json >before", folder).status, 0);
    assert_contains(shell(FRAGILE "--out %s --dry-run", folder).out, "2 stored, 4 to simulate");
    struct outcome resumed = shell(FRAGILE "--out %s", folder);
    assert_int_equal(resumed.status, 0);
    assert_contains(resumed.out, "Simulated 4 runs");
    assert_string_equal(shell("cksum %s/runs/*/run.json | grep -cFf before", folder).out, "2\n");
    assert_tables_as_if_calm(folder);
}

TEST(an_interrupted_sweep_writes_what_it_has_and_resumes)
{
    struct outcome outcome = shell("SIGNAL_SWEEP=%d " FRAGILE "--out stopped", SIGINT);
    assert_int_equal(outcome.status, 130);
    assert_contains(outcome.err, "4 of 6 runs left");
    assert_string_equal(shell("grep -c ,not_run, stopped/runs.csv").out, "4\n");
    assert_near(csv_number("stopped/comparison.csv", "^hopper,all,", 11), 1, 0);
    assert_resumes("stopped");
}

TEST(a_killed_sweep_leaves_no_process_and_resumes)
{
    /* The pipe stays open for as long as a run lives. */
    assert_int_equal(
        shell("SIGNAL_SWEEP=%d " FRAGILE "--out killed | timeout 50 cat", SIGKILL).status, 0);
    assert_runs("test ! -e killed/runs.csv");
    assert_resumes("killed");
}

TEST(runs_that_a_power_cut_left_empty_or_half_written_are_repeated)
{
    assert_runs("cp -r calm cut && set -- cut/runs/* && truncate -s0 $1/* $2/summary.json && "
                "mv $3/summary.json $3/.closwork-new-summary.json");
    assert_contains(shell(FRAGILE "--out cut").out, "Simulated 3 runs");
    assert_tables_as_if_calm("cut");
}

TEST(a_run_is_restored_whichever_of_its_files_a_power_cut_has_emptied)
{
    /* Six files each, so the 63 runs have every choice of them. */
    const char *sweep = "closwork sweep " FABRIC "--traffic permutation:size=2kB --lb ecmp "
                        "--seeds 63 --keep-flows --out emptied";
    assert_runs(sweep);
    assert_runs("cp -r emptied whole && choice=0 && for run in emptied/runs/*; do "
                "choice=$((choice + 1)) bit=1; for file in $run/*; do "
                "[ $((choice & bit)) = 0 ] || : >$file; bit=$((bit * 2)); done; "
                "[ $bit = 64 ] || exit; : >$run/mine; done");
    assert_contains(shell("%s", sweep).out, "Simulated 63 runs");
    assert_runs("diff -r -x run.json -x report.html -x mine whole emptied");
    assert_string_equal(shell("find emptied -empty -name mine | wc -l").out, "63\n");
    assert_contains(shell("%s", sweep).out, "reused 63");
}

TEST(a_run_that_dies_ends_no_other_and_is_tried_again)
{
    struct outcome outcome = shell("SIGNAL_RUN=%d " FRAGILE "--out died", SIGKILL);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "lb=mishap, seeds 1 to 2: its process was ended by signal 9");
    assert_string_equal(shell("grep -c '^mishap,.*,failed,,,,,,,$' died/runs.csv").out, "2\n");
    assert_runs("grep -q '^mishap,all,.*,incomplete$' died/comparison.csv");
    assert_contains(shell(FRAGILE "--out died").out, "Simulated 2 runs");
    assert_tables_as_if_calm("died");
}

TEST(refused_and_unfinished_runs_are_named_and_give_no_gain)
{
    assert_exits(SWEEP "--vary ecn=off,on --seeds 1 --out refused", 1,
                 "ecn=off, seed 1: dcqcn needs switches that mark");
    assert_runs("grep -q '^on,1,.*,complete,' refused/runs.csv");
    assert_exits(SWEEP "--vary until=1s,30us --seeds 2 --out early", 1, "flows are unfinished");
    assert_runs("grep -q '^30us,all,.*,slowdown_avg,0,,,,0,,,,incomplete$' early/comparison.csv");
}

TEST(stored_runs_are_reused_until_what_decides_them_changes)
{
    assert_runs(FRAGILE "--jobs 3 --out wide");
    assert_tables_as_if_calm("wide");
    assert_contains(shell(FRAGILE "--seeds 3 --out wide --dry-run").out, "6 stored, 3 to simulate");
    assert_contains(shell(FRAGILE "--set hopper.delta=0.5 --out wide --dry-run").out, "4 stored");
    assert_contains(shell(FRAGILE "--set pfc=off --out wide --dry-run").out, " 0 stored");

    const char *from_file = "closwork sweep " FABRIC "--flows mine.csv --seeds 1 --out file";
    temp_file("mine.csv", "src,dst,bytes,start_ns\n0,5,1000,0\n");
    assert_runs(from_file);
    assert_contains(shell("%s", from_file).out, "reused 1");
    temp_file("mine.csv", "src,dst,bytes,start_ns\n0,5,2000,0\n");
    assert_contains(shell("%s", from_file).out, "reused 0");
}

TEST(options_override_a_file_and_its_names_stay_text)
{
    temp_file("s.yaml", "sweep:\n"
                        "  vary:\n"
                        "    pfc: [on, off]\n"
                        "    scheme: {plain: {}, '=1+1': {lb: plb}, 'a,b': {lb: hopper}}\n"
                        "  baseline: scheme=plain\n"
                        "  sizes: {quick: {seeds: 1}, full: {seeds: 10}}\n");
    assert_contains(shell(SWEEP "s.yaml --size full --dry-run").out, "60 runs");
    assert_contains(shell(SWEEP "s.yaml --vary scheme=plain --seeds 4 --dry-run").out, "8 runs");
    assert_runs(SWEEP "s.yaml --set pfc=off --out names");
    assert_string_equal(shell("sed 's/,1,.*//' names/runs.csv | uniq | tail -n+2").out,
                        "plain\n\"'=1+1\"\n\"a,b\"\n");
}

TEST(a_spec_in_an_option_discards_the_file_s_parts_but_not_an_axis)
{
    temp_file("parts.yaml", "traffic: poisson:duration=10us\ntraffic.load: 0.8\n"
                            "sweep: {vary: {traffic.duration: [20us]}}\n");
    assert_runs("closwork sweep parts.yaml " FABRIC
                "--traffic poisson:load=0.2 --seeds 1 --out parts");
    assert_string_equal(shell("grep -h ^traffic: parts/runs/*/scenario.yaml").out,
                        "traffic: poisson:load=0.2,duration=20us\n");
    assert_contains(
        shell("closwork sweep " FABRIC "--seeds 1 --dry-run "
              "--vary jobs=all-reduce:size=1KB,ranks=4,all-gather:size=1KB,ranks=2 "
              "--vary background=poisson:load=0.1,duration=9us,poisson:load=0.3,duration=9us")
            .out,
        "4 runs");
}

TEST(an_axis_without_effect_gets_a_warning)
{
    assert_exits(SWEEP "--vary hopper.th_cong=2,3 --vary traffic.load=0.2,0.4 --dry-run", 0,
                 "all values of hopper.th_cong give the same runs");
    assert_string_equal(shell(SWEEP "--vary hopper.th_cong=2,3 --lb ecmp,hopper --dry-run").err,
                        "");
}

TEST(a_damaged_run_is_named_by_its_folder)
{
    assert_runs(SWEEP "--seeds 1 --out torn && echo '{' >$(echo torn/runs/*)/summary.json");
    assert_runs(SWEEP "--seeds 1 --out torn 2>&1 | grep -q \"runs/$(ls torn/runs)\"");
}

TEST(mistakes_are_refused_before_any_run)
{
    const char *const cases[][2] = {
        { "--vary hoper.delta=0.5,0.6", "hopper.delta" },
        { "--lb hopper --vary hopper.delta=0.5,7", "hopper.delta" },
        { "--lb ecmp,ecmp", "listed twice" },
        { "--vary seed=1,2", "--seeds N" },
        { "--vary pfc", "KEY=A,B,C" },
        { "--lb ecmp,plb --baseline lb=hopper", "choose from 'ecmp', 'plb'" },
        { "--lb ecmp,plb --seeds 50001", "at most 100000" },
        { "--vary faults=link-down:link=8-99", "faults: " },
        { "--size full", "there are none" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct outcome outcome = shell(SWEEP "%s --out never", cases[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
    assert_runs("test ! -e never");
    assert_exits("cp -r calm edited && echo >>edited/runs.csv && " FRAGILE "--out edited", 2,
                 "runs.csv: this file has changed");
}

TEST(every_study_plans_at_each_of_its_sizes)
{
    glob_t files;
    assert_int_equal(glob(SOURCE_DIR "/studies/*/*.yaml", 0, NULL, &files), 0);
    for (size_t i = 0; i < 2 * files.gl_pathc; i++) {
        struct outcome outcome = shell("f='%s'; closwork sweep \"$f\" --dry-run "
                                       "$(grep -q '^ *sizes:' \"$f\" && echo --size %s)",
                                       files.gl_pathv[i / 2], i % 2 ? "full" : "quick");
        if (outcome.status != 0)
            fail_msg("%s: %s", files.gl_pathv[i / 2], outcome.err);
    }
    globfree(&files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_keys_are_varied_and_each_run_equals_a_single_one),
        cmocka_unit_test(a_seed_gives_every_scheme_the_same_flows),
        cmocka_unit_test(the_tables_are_tidy_and_the_gain_follows_from_the_runs),
        cmocka_unit_test(a_difference_within_noise_is_marked),
        cmocka_unit_test(an_interrupted_sweep_writes_what_it_has_and_resumes),
        cmocka_unit_test(a_killed_sweep_leaves_no_process_and_resumes),
        cmocka_unit_test(runs_that_a_power_cut_left_empty_or_half_written_are_repeated),
        cmocka_unit_test(a_run_is_restored_whichever_of_its_files_a_power_cut_has_emptied),
        cmocka_unit_test(a_run_that_dies_ends_no_other_and_is_tried_again),
        cmocka_unit_test(refused_and_unfinished_runs_are_named_and_give_no_gain),
        cmocka_unit_test(stored_runs_are_reused_until_what_decides_them_changes),
        cmocka_unit_test(options_override_a_file_and_its_names_stay_text),
        cmocka_unit_test(a_spec_in_an_option_discards_the_file_s_parts_but_not_an_axis),
        cmocka_unit_test(an_axis_without_effect_gets_a_warning),
        cmocka_unit_test(a_damaged_run_is_named_by_its_folder),
        cmocka_unit_test(mistakes_are_refused_before_any_run),
        cmocka_unit_test(every_study_plans_at_each_of_its_sizes),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
