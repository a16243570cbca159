/*
 * What earlier versions wrote, or users wrote for them, still opens and means the same. The files
 * in stored/KIND-VERSION never change; docs/compatibility.md tells how to add a version.
 */
#include <stdio.h>

#include "base/array.h"
#include "closwork/scheme.h"
#include "format/aggregation.h"
#include "format/input.h"
#include "format/netplan/netplan.h"
#include "format/probing.h"
#include "format/results.h"
#include "format/sweep_results.h"
#include "format/tenants.h"
#include "support/program.h"

#define FABRIC " --topology leaf-spine:leaves=2,spines=2,hosts=2"

/* Puts a fresh copy in old/. False after the newest version, which must have one too. */
static bool next_version(const char *kind, int *version, int64_t newest)
{
    if (++*version > newest)
        return false;
    if (shell("rm -rf old new && cp -r '" SOURCE_DIR "/tests/stored/%s-%d' old", kind, *version)
            .status)
        fail_msg("tests/stored/%s-%d is missing; see docs/compatibility.md", kind, *version);
    return true;
}

#define EACH_VERSION(kind, newest) for (int version = 0; next_version((kind), &version, (newest));)

static void assert_has_lines(const char *file, const char *lines_file)
{
    assert_string_equal(shell("grep -vxFf %s %s | grep -v '^#\\|^format:'", file, lines_file).out,
                        "");
}

/* Columns may be added, but none is lost or renamed. */
static void assert_keeps_columns(const char *name)
{
    assert_int_equal(
        shell("{ for d in old new; do head -1 $d/%s | tr , '\\n' >$d.columns; done; }", name)
            .status,
        0);
    assert_runs("test -s old.columns");
    assert_has_lines("new.columns", "old.columns");
}

static void check_keys(json_t *old, const json_t *new)
{
    for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at)) {
        const json_t *value = json_object_get(new, json_object_iter_key(at));
        if (!value)
            fail_msg("the key %s is no longer written", json_object_iter_key(at));
        check_keys(json_object_iter_value(at), value);
    }
    if (json_array_size(old) && json_array_size(new))
        check_keys(json_array_get(old, 0), json_array_get(new, 0));
}

static void assert_keeps_keys(const char *name)
{
    json_t *old = json_load_file(path_in(temp_path("old").text, name).text, 0, NULL);
    json_t *new = json_load_file(path_in(temp_path("new").text, name).text, 0, NULL);
    assert_true(old && new);
    check_keys(old, new);
    json_decref(old);
    json_decref(new);
}

/* Into page.json. */
static void extract_page_data(void)
{
    assert_runs("closwork report old --out page.html && "
                "{ sed -n 's|.*id=\"data\">\\(.*\\)</script>$|\\1|p' page.html >page.json; }");
}

TEST(scenarios_give_the_same_settings)
{
    EACH_VERSION("scenario", SCENARIO_FORMAT)
    {
        assert_runs("closwork run old/scenario.yaml --out new");
        assert_has_lines("new/scenario.yaml", "old/meaning.txt");
    }
}

TEST(results_are_charted_repeated_and_replaced)
{
    EACH_VERSION("results", RESULTS_FORMAT)
    {
        extract_page_data();
        assert_near(json_figure("page.json", "runs.0.summary.fct_ns.max"),
                    json_figure("old/summary.json", "fct_ns.max"), 0);

        assert_runs("closwork run old/scenario.yaml --out new");
        assert_has_lines("new/scenario.yaml", "old/scenario.yaml");
        assert_keeps_columns("flows.csv");
        assert_keeps_columns("links.csv");
        assert_keeps_keys("summary.json");
        assert_keeps_keys("run.json");

        assert_runs("closwork run --flows old/flows.csv --out new" FABRIC " && for d in old new; "
                    "do cut -d, -f1-5 $d/flows.csv >$d.flows; done && cmp old.flows new.flows");
        assert_runs("closwork run --flows new/flows.csv --out old" FABRIC);
    }
}

TEST(sweeps_are_charted_and_continued)
{
    EACH_VERSION("sweep", SWEEP_FORMAT)
    {
        extract_page_data();
        assert_contains(shell("cat page.json").out, shell("tr -d '\\n' <old/meaning.txt").out);
        assert_runs("cp -r old new && closwork sweep --traffic permutation:size=20KB --seeds 1 "
                    "--lb ecmp,rps --out new" FABRIC);
        assert_keeps_columns("runs.csv");
        assert_keeps_columns("comparison.csv");
        assert_keeps_keys("sweep.json");
    }
}

TEST(aggregation_plans_keep_their_trees)
{
    EACH_VERSION("aggregation", cw_max(AGG_PLAN_FORMAT, AGG_JOBS_FORMAT))
    {
        assert_runs(
            "mkdir new && closwork aggregate --jobs old/jobs.yaml --keep old/plan.json" FABRIC
            " --json >new/plan.json && grep '\"change\": \"kept\"' new/plan.json");
        assert_keeps_keys("plan.json");
        assert_runs(
            "for d in old new; do sed -n '/\"tables\"/,/\"links\"/p' $d/plan.json | "
            "grep '\"switch\"\\|_port\"' >$d.tables || exit; done; cmp old.tables new.tables");
        assert_near(json_figure("new/plan.json", "total_gbps.water_filling"),
                    json_figure("old/plan.json", "total_gbps.water_filling"), 1e-9);
    }
}

TEST(probe_plans_blame_the_same_link)
{
    EACH_VERSION("probes", PROBING_FORMAT)
    {
        assert_exits("{ closwork probe locate old old/results.csv --write prometheus >found; }", 1,
                     "");
        assert_runs("grep -Ff old/meaning.txt found && grep -x 'closwork_probe_suspects 1' found");
        assert_runs("closwork probe plan --keep old --out new" FABRIC);
        assert_has_lines("new/probes.csv", "old/probes.csv");
        assert_keeps_keys("plan.json");
    }
}

TEST(tenants_keep_their_hosts_classes_and_traffic)
{
    EACH_VERSION("tenants", TENANTS_FORMAT)
    {
        assert_runs("closwork run --set tenants=old/tenants.yaml --out new" FABRIC " && "
                    "cut -d, -f2-4,9 new/flows.csv | LC_ALL=C sort | cmp - old/meaning.txt");
    }
}

TEST(network_plans_give_the_same_findings)
{
    EACH_VERSION("netplan", NETPLAN_FORMAT)
    {
        assert_runs("closwork netplan check old/plan.yaml | grep -o '^old/plan.yaml:[^:]*:[^:]*' | "
                    "cmp - old/meaning.txt");
    }
}

TEST(plug_ins_built_against_their_own_headers_still_work)
{
    EACH_VERSION("plugin", CW_SCHEME_ABI)
    {
        assert_runs("'" C_COMPILER "' -std=c11 -shared -fPIC -I old old/plugin.c -o old.so");
        assert_runs("closwork check sticky --plugin old.so");
        assert_runs(
            "closwork run --plugin old.so --lb ecmp,sticky --set sticky.idle=1ms --out new "
            "--topology leaf-spine:leaves=4,spines=4,hosts=4 --traffic permutation:size=1MB "
            "&& grep -x 'sticky.idle: 1ms' new/sticky/scenario.yaml");
        assert_true(json_figure("new/sticky/summary.json", "schemes.lb.counters.placements") > 0);
        assert_true(json_figure("new/sticky/summary.json", "slowdown.avg") <
                    json_figure("new/ecmp/summary.json", "slowdown.avg"));
        assert_runs("'" C_COMPILER "' -std=c11 -shared -fPIC -I old old/roles.c -o roles.so && "
                    "closwork check --plugin roles.so");
    }
}

TEST(nothing_that_a_plug_in_may_use_has_moved)
{
    EACH_VERSION("plugin", CW_SCHEME_ABI)
    {
        assert_runs("'" C_COMPILER "' -I old old/layout.c -o then && ./then > then.txt");
        assert_runs("'" C_COMPILER "' -I '" SOURCE_DIR "/include' old/layout.c -o now && ./now");
        assert_string_equal(shell("./now | diff then.txt -").out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenarios_give_the_same_settings),
        cmocka_unit_test(results_are_charted_repeated_and_replaced),
        cmocka_unit_test(sweeps_are_charted_and_continued),
        cmocka_unit_test(aggregation_plans_keep_their_trees),
        cmocka_unit_test(probe_plans_blame_the_same_link),
        cmocka_unit_test(tenants_keep_their_hosts_classes_and_traffic),
        cmocka_unit_test(network_plans_give_the_same_findings),
        cmocka_unit_test(plug_ins_built_against_their_own_headers_still_work),
        cmocka_unit_test(nothing_that_a_plug_in_may_use_has_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
