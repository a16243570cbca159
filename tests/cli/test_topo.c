#include "support/program.h"

#define TREE "SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[5-6]\nSwitchName=top Switches=a,b\n"

TEST(shows_tiers_paths_and_asymmetries)
{
    assert_runs(
        "closwork topo leaf-spine:leaves=4,hosts=2,spine_rates=100G/100G/10G --json >t.json");
    assert_near(json_figure("t.json", "by_tier.1.oversubscription.all"), 200.0 / 210, 1e-9);
    assert_int_equal(json_figure("t.json", "by_path_length.1.pairs"), 8 * 6);
    assert_int_equal(json_figure("t.json", "by_path_length.1.paths.min"), 3);
    assert_int_equal(json_figure("t.json", "asymmetries.0.differing"), 4);
    assert_near(json_figure("t.json", "asymmetries.0.example_value"), 10e9, 0);
    assert_string_equal(shell("grep -c '\"nvlink_.*\": null' t.json").out, "2\n");
    assert_contains(shell("closwork topo leaf-spine:spine_rates=100G/100G/10G").out,
                    "8 of 24 uplinks differ: 128-138 has 10 Gb/s");
    assert_contains(shell("closwork topo rail:spines=0").out, "no path  88.2%");
    assert_contains(shell("closwork topo dgx-superpod:servers=4").out, "Assumed");
}

TEST(conversion_warns_on_standard_error)
{
    assert_exits("closwork topo rail:servers=2 --write csv >t.csv", 0, "CSV cannot hold servers");
    assert_runs("set -e; closwork topo rail:servers=2 --json >spec.json\n"
                "for form in yaml dot simai; do closwork topo rail:servers=2 --write $form |\n"
                "  closwork topo /dev/stdin --json | cmp - spec.json; done");
    assert_runs("closwork topo star:hosts=2 --set topology.hosts=5 --json >five.json");
    assert_int_equal(json_figure("five.json", "hosts"), 5);
    assert_exits("closwork topo star --write dot --json", 2, "give one");
    assert_exits("closwork topo star --set import.rate=1G", 0, "import.rate has no effect");
}

TEST(a_run_stores_what_was_filled_in)
{
    temp_file("tree.conf", TREE);
    assert_exits("closwork run --topology tree.conf --traffic permutation:size=20KB "
                 "--set import.rate=25G --set 'import.skip=n1,x*' --out first",
                 0, "no delay for 10 of 10 links");
    assert_runs("closwork run first/scenario.yaml --out second && "
                "cmp first/flows.csv second/flows.csv && grep -q n6 second/flows.csv");
    assert_exits("closwork run --flows tree.conf", 2, "this looks like a topology");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shows_tiers_paths_and_asymmetries),
        cmocka_unit_test(conversion_warns_on_standard_error),
        cmocka_unit_test(a_run_stores_what_was_filled_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
