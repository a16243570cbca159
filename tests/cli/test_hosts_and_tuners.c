/* The host model and ACC's model file, from the command line. */
#include "support/program.h"

#define RHCC                                                                                       \
    "closwork run --topology star:hosts=5 --traffic incast:senders=4,size=2MB --set host=on "      \
    "--set host.cpu=3x --hcc rhcc"
#define ACC                                                                                        \
    "closwork run --topology leaf-spine:leaves=3,spines=2,hosts=6 --traffic phases:phase=500us "   \
    "--tuner acc --set tuner.interval=20us"
#define TRAIN ACC " --set tuner.train=on"

TEST(the_cost_to_the_cpu_is_in_every_result)
{
    struct outcome outcome = shell(RHCC " --out rhcc");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "rhcc cost the CPU 5");
    assert_near(json_figure("rhcc/summary.json", "hosts.cpu_wanted_gbyte_s"), 34.8, 1e-6);
    assert_near(json_figure("rhcc/summary.json", "hosts.cpu_achieved_gbyte_s"),
                34.8 * (1 - json_figure("rhcc/summary.json", "hosts.cpu_lost")), 1e-5);
    assert_runs("grep -q '\"cpu_lost_gbyte_s\":\\[' rhcc/report.html");
    assert_runs(
        "closwork run rhcc/scenario.yaml --out again && cmp rhcc/summary.json again/summary.json");
    assert_runs("closwork sweep rhcc/scenario.yaml --vary hcc=none,rhcc --seeds 1 --out swept &&"
                "grep -q ^rhcc,.*hosts.cpu_lost swept/comparison.csv && grep -q rhcc.throttles "
                "swept/runs.csv");
}

TEST(training_depends_on_the_seed_and_not_on_the_threads)
{
    assert_runs("for kind in table ddqn; do set -- --set acc.learner=$kind;" TRAIN
                " $* --threads 1 --out one &&" TRAIN " $* --threads 3 --out three &&" TRAIN
                " $* --seed 2 --out other &&"
                "cmp one/tuner.json three/tuner.json && cmp one/flows.csv three/flows.csv &&"
                "! cmp -s one/tuner.json other/tuner.json || exit 1; done");
}

TEST(a_model_loads_to_the_bit_however_it_was_saved)
{
    assert_runs(
        TRAIN
        " --set acc.learner=ddqn --out first &&"
        "sed 's/$/\\r/' first/tuner.json | iconv -t UTF-16 > edited.json &&" TRAIN
        " --set acc.learner=ddqn --set acc.learn=off --set tuner.model=edited.json --out second &&"
        "cmp first/tuner.json second/tuner.json");
    assert_true(json_figure("second/summary.json", "schemes.tuner.counters.explorations") <
                json_figure("first/summary.json", "schemes.tuner.counters.explorations") / 10);
    assert_runs("cd second && closwork run scenario.yaml --out ../third && cmp flows.csv "
                "../third/flows.csv");
}

TEST(bad_models_are_refused)
{
    assert_runs(TRAIN " --out good");
    assert_exits(TRAIN, 2, "give --out DIR");
    assert_exits(TRAIN " --tuner none --out none", 2, "needs a tuner that learns");
    assert_exits(ACC " --cc none --set ecn=off", 2, "acc needs switches that mark");
    assert_exits(ACC " --set tuner.model=absent.json", 2, "absent.json");
    assert_exits(ACC " --set tuner.model=good/summary.json", 2, "not a tuner's model");
    assert_exits(ACC " --set tuner.model=good/tuner.json --set acc.learner=ddqn", 2,
                 "kind 'table'");
    assert_exits(ACC " --set tuner.model=good/tuner.json --out good", 2, "replace this input");
#define EDITED(script)                                                                             \
    "sed '" script "' good/tuner.json > bad.json;" ACC " --set tuner.model=bad.json"
    assert_exits(EDITED("1s/: 1,/: 2,/"), 2, "it has format 2");
    assert_exits(EDITED("3d"), 2, "12780 values in place of 12800");
    assert_exits(EDITED("2s/^[^,]*/1e99/"), 2, "value 1 is not a number");
    assert_exits(EDITED("100,$d"), 2, "not valid JSON");
}

TEST(phases_offer_their_load)
{
    assert_runs("closwork run --topology star:hosts=17 --traffic "
                "phases:phase=4ms,load=0.5,size=4001B --out phases");
    struct outcome outcome = shell(
        "awk -F, 'NR > 1 { n[$4 \" \" ($5 >= 4e6)]++ } END {"
        "print n[\"6250000 0\"], (n[\"4001 1\"] * 4001 / 25e6 - 1) ^ 2 < 0.03, n[\"4001 0\"] + 0,"
        "((n[\"4000 0\"] + n[\"4000 1\"]) / 160 - 1) ^ 2 < 0.06 }' phases/flows.csv");
    assert_string_equal(outcome.out, "4 1 0 1\n");
    assert_exits("closwork run --topology star:hosts=5 --traffic phases", 2,
                 "senders: only 4 other hosts");
    assert_exits("closwork run --traffic phases:probe=1ns", 2, "10 million flows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cost_to_the_cpu_is_in_every_result),
        cmocka_unit_test(training_depends_on_the_seed_and_not_on_the_threads),
        cmocka_unit_test(a_model_loads_to_the_bit_however_it_was_saved),
        cmocka_unit_test(bad_models_are_refused),
        cmocka_unit_test(phases_offer_their_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
