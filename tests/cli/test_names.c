/* A name that looks like a formula or markup stays text in what every command writes. */
#include "base/array.h"
#include "support/program.h"

#define FABRIC " --topology links.csv"

static int write_outputs(void **state)
{
    static const char *const commands[] = {
        "topo links.csv --write csv >out/links.csv",
        "topo links.csv --write dot >out/links.dot",
        "traffic permutation:size=1KB" FABRIC " >out/flows.csv",
        "steer --flows flows.csv" FABRIC " >out/ports.csv",
        "hash import sysctls.txt >out/imported.csv",
        "hash calibrate seen.csv --set addresses=addresses.csv" FABRIC " >out/calibrated.csv",
        "run --flows flows.csv --set trace.links=gpu1-@leaf0 --out out/flows" FABRIC,
        "run --set tenants=tenants.yaml --out out/tenants" FABRIC,
        "run --traffic all-reduce:size=20KB,name==job --lb ecmp,wcmp --out out/job" FABRIC,
        "sweep sweep.yaml --out out/sweep",
        "probe plan --out out/plan" FABRIC,
        "probe locate out/plan results.csv --write prometheus --report out/probes.html "
        ">out/metrics",
        "aggregate --jobs jobs.csv --report out/trees.html" FABRIC,
        "netplan check netplan.yaml --report out/netplan.html",
        "netplan dot netplan.yaml >out/netplan.dot",
    };
    (void)state;
    temp_file("rename", "s/gpu\\[0-2\\]/gpu1/; s/gpu0/=gpu0/; s/leaf0/@leaf0/; s/^llm/=llm/\n"
                        "s/leaf1/\"=l\"\"<\\/script><img>\\\\1\"/\n"
                        "s/research/\"=<img>\"/; s/\\bfront\\b/'=f\"<\\/script><img>'/g\n");
    assert_runs("cp '" SOURCE_DIR "'/tests/format/kinds/* . && mkdir out && "
                "sed -i -f rename *.csv sysctls.txt tenants.yaml netplan.yaml");
    temp_file("sweep.yaml", "topology: star:hosts=2\ntraffic: permutation:size=1KB\nsweep:\n"
                            "  seeds: 1\n  vary: {'=axis': {'=<img>': {lb: ecmp}}}\n");
    for (size_t i = 0; i < ARRAY_COUNT(commands); i++) {
        struct outcome outcome = shell("{ closwork %s; }", commands[i]);
        if (outcome.status > 1)
            fail_msg("`closwork %s`: %s", commands[i], outcome.err);
    }
    return 0;
}

TEST(no_cell_is_a_formula)
{
    assert_string_equal(shell("grep -rE --include=*.csv '(^|,)\"?[=@]' out").out, "");
    assert_string_equal(shell("grep -L \"'[=@]\" out/*.csv out/*/flows.csv out/*/trace.csv "
                              "out/job/*/jobs.csv out/plan/*.csv out/sweep/*.csv")
                            .out,
                        "");
    assert_runs("closwork run --topology out/links.csv --flows out/flows/flows.csv "
                "--ports out/ports.csv --set hash.switches=out/imported.csv");
    assert_runs("closwork run --flows flows.csv --ports out/ports.csv" FABRIC
                " 2>warnings && ! grep 'will not take the path' warnings");
}

TEST(no_page_gains_markup)
{
    assert_string_equal(shell("grep -rl --include=*.html '<img>' out").out, "");
    assert_string_equal(shell("grep -L 'u003cimg' out/*.html out/[fjst]*/report.html").out, "");
}

TEST(quotes_are_escaped_for_graphviz_and_prometheus)
{
    assert_contains(shell("cat out/links.dot").out, "\"=l\\\"</script><img>\\\\1\" [kind=switch");
    assert_contains(shell("cat out/netplan.dot").out, "\\n=f\\\"</script><img> ");
    assert_contains(shell("cat out/metrics").out, "{link=\"gpu3-=l\\\"</script><img>\\\\1\",");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_cell_is_a_formula),
        cmocka_unit_test(no_page_gains_markup),
        cmocka_unit_test(quotes_are_escaped_for_graphviz_and_prometheus),
    };
    return cmocka_run_group_tests(tests, write_outputs, NULL);
}
