/* Plug-ins, built against the installed headers alone, in the real program and in the library. */
#include <stdio.h>

#include "base/array.h"
#include "closwork/closwork.h"
#include "support/program.h"

#define EXAMPLE "'" SOURCE_DIR "/examples/plugin/sticky.c'"
#define FROZEN "'" SOURCE_DIR "/tests/stored/plugin-1/roles.c'"
#define BUILD(headers) "'" C_COMPILER "' -std=c11 -shared -fPIC -I " headers " "
#define CC BUILD("usr/include")
#define SMALL "--topology leaf-spine:leaves=4,spines=4,hosts=4 --traffic permutation:size=1MB "

static int install(void **state)
{
    (void)state;
    return shell("DESTDIR= cmake --install '" BUILD_DIR "' --prefix usr && " CC EXAMPLE
                 " -o sticky.so && " CC "'" SOURCE_DIR "/tests/plugins/flawed.c' -o flawed.so")
        .status;
}

TEST(the_example_runs_and_its_scenario_repeats_the_run)
{
    assert_runs("usr/bin/closwork run --set sticky.idle=1ms --plugin sticky.so --plugin flawed.so "
                "--lb ecmp,sticky --out a " SMALL);
    assert_true(json_figure("a/sticky/summary.json", "schemes.lb.counters.placements") > 0);
    assert_true(json_figure("a/sticky/summary.json", "slowdown.avg") <
                json_figure("a/ecmp/summary.json", "slowdown.avg"));
    assert_runs("cd a && closwork run sticky/scenario.yaml --plugin ../sticky.so --out again && "
                "cmp sticky/flows.csv again/flows.csv && "
                "cmp sticky/scenario.yaml again/scenario.yaml");

    temp_folder("sub");
    temp_file("sub/s.yaml", "lb: sticky\ncc: crawler\nplugin: [../sticky.so, ../flawed.so]\n");
    assert_runs("closwork run sub/s.yaml " SMALL);
    assert_contains(shell("closwork list --plugin sticky.so").out, "shortest queue, and stays");
    assert_contains(shell("closwork describe sticky --plugin sticky.so").out, "sticky.idle");
}

TEST(a_result_outlives_the_scenario_that_loaded_its_plug_in)
{
    struct cw_error err;
    struct cw_scenario *scenario = cw_scenario_new();
    assert_refused(cw_scenario_set(scenario, "plugin", "absent.so", &err), "No such file");
    assert_ok(cw_scenario_set(scenario, "plugin", temp_path("sticky.so").text, &err) &&
              cw_scenario_set(scenario, "lb", "sticky", &err) &&
              cw_scenario_set(scenario, "sticky.idle", "1ms", &err) &&
              cw_scenario_set(scenario, "traffic", "permutation:size=10KB", &err));
    struct cw_result *result = cw_run(scenario, &err);
    cw_scenario_free(scenario);
    assert_ok(result && cw_result_write(result, temp_path("embedded").text, &err));
    assert_true(json_figure("embedded/summary.json", "schemes.lb.counters.placements") > 0);
    cw_result_free(result);
}

TEST(the_program_exports_every_function_of_the_headers)
{
    struct outcome missing = shell(
        "nm -D usr/bin/closwork > exported && cd usr/include/closwork && "
        "sed -n '/^static/d; s/^[a-z].*[ *]\\(cw_[a-z_]*\\)(.*/\\1/p' switch.h router.h "
        "controller.h types.h | while read -r name; do grep -q \" T $name$\" ../../../exported && "
        "echo found >&2 || echo $name; done");
    assert_string_equal(missing.out, "");
    assert_contains(missing.err, "found");
}

/* Builds the example as other.so, with headers that sed has changed. */
static void build_for_another_release(const char *edit)
{
    assert_int_equal(
        shell("rm -rf other && cp -r usr/include other && "
              "sed -i '%s' other/closwork/*.h && ! diff -r usr/include other && " BUILD("other")
                  EXAMPLE " -o other.so",
              edit)
            .status,
        0);
}

TEST(an_earlier_release_s_plug_in_loads_and_a_later_one_s_does_not)
{
    build_for_another_release("/(\\*wants_profile)/d; /(\\*added_rtt)/d");
    assert_runs("closwork run --plugin other.so --lb sticky --json " SMALL "> old.json && "
                "closwork run --plugin sticky.so --lb sticky --json " SMALL "| cmp - old.json");
    build_for_another_release("s/.*(\\*wants_profile).*/& void *more;/");
    assert_exits("closwork list --plugin other.so", 2, "headers of a release later");
    build_for_another_release("s/define CW_SCHEME_REVISION .*/& + 1/");
    assert_exits("closwork list --plugin other.so", 2, "headers of a release later");
    build_for_another_release("s/define CW_SCHEME_ABI .*/define CW_SCHEME_ABI 99/");
    assert_exits("closwork list --plugin other.so", 2, "built for version 99");
}

/* Every group of hooks and every table is shorter than now, in the brought tables too. */
TEST(all_tables_of_an_earlier_release_are_read)
{
    build_for_another_release(
        "/(\\*on_notice)/d; /(\\*on_close)(.*reception/d; /(\\*on_enqueue)/,+1d;"
        "/(\\*wants_oracle)/d; /(\\*path)/,+1d; /(\\*on_timer)(.*host)/d;"
        "/(\\*save)/d; /(\\*operating_point)/d");
    assert_runs(BUILD("other") FROZEN
                " -o old.so && " CC FROZEN " -o new.so && "
                "closwork run --plugin old.so --cc x-trio --json " SMALL "> old.json && "
                "closwork run --plugin new.so --cc x-trio --json " SMALL "| cmp - old.json");
    assert_true(json_figure("old.json", "schemes.recovery.counters.placed") == 16000);
}

TEST(a_plug_in_may_be_written_in_c_plus_plus)
{
    if (shell("command -v c++").status)
        skip();
    temp_file("plus.cpp",
              "#include <closwork/plugin.h>\n"
              "static int hashed(const cw_self *, cw_switch *sw, cw_packet *packet,\n"
              "                  const cw_next_hops *hops)\n"
              "{ return cw_switch_hashed_port(sw, packet, hops); }\n"
              "static const cw_scheme plus = { .abi = CW_SCHEME_ABI, .name = \"plus\",\n"
              "    .summary = \"\", .in_switch = { .on_packet = hashed, .kinds = 1 } };\n"
              "CW_PLUGIN(&plus);\n");
    assert_runs("c++ -shared -fPIC -I usr/include plus.cpp -o plus.so && "
                "closwork run --plugin plus.so --lb plus " SMALL);
}

TEST(files_that_are_no_plug_in_are_refused)
{
    temp_file("plain.c", "int plain;\n");
    temp_file("needy.c", "int cw_absent(void);\nint needy(void) { return cw_absent(); }\n");
    assert_runs(CC
                "plain.c -o plain.so && " CC "needy.c -o needy.so && " CC "-c plain.c && "
                "head -c 5000 sticky.so > cut.so && cp sticky.so twin.so && cp sticky.so a,b.so");
    assert_exits("closwork run --plugin absent.so", 2, "absent.so: cannot read the plug-in");
    assert_exits("closwork check --plugin ''", 2, "is empty");
    assert_exits("closwork run --plugin usr", 2, "not a file");
    assert_exits("closwork run --plugin plain.c", 2, "not a shared object");
    assert_exits("closwork run --plugin plain.o", 2, "cc -shared -fPIC");
    assert_exits("closwork run --plugin plain.so", 2, "not a plug-in");
    assert_exits("closwork run --plugin needy.so", 2, "cw_absent");
    assert_exits("closwork run --plugin cut.so", 2, "cut short");
    assert_exits("closwork run --plugin a,b.so", 2, "must not hold a comma");
    assert_exits("closwork run --plugin sticky.so --plugin twin.so", 2, "name is taken");
}

#define PARAMS(...) ".config_size = 16, .params = (struct cw_param[]){ " #__VA_ARGS__ ", { 0 } }"

TEST(malformed_tables_are_refused)
{
    static const char *const tables[][2] = {
        { ".name = \"ecmp\"", "taken by a built-in" },
        { ".name = \"../up\"", "lower-case letter" },
        { ".name = 0", "scheme with no name" },
        { ".abi = 0", "set .abi" },
        { ".role = 7", "its role, 7" },
        { ".traits = 1 << 30", "not one of enum cw_trait" },
        { ".fluid.kind = 99", "not one of enum cw_fluid_kind" },
        { ".fluid.kind = CW_FLUID_PORT_WALK", "needs fluid.n_ports" },
        { ".role = CW_ROLE_TUNER, .tuner.on_interval = HOOK, .sender.on_ack = HOOK",
          "no hooks in senders" },
        { ".role = CW_ROLE_CC, .sender.on_order = HOOK", "takes orders" },
        { ".receiver.on_reply = HOOK", "only a recovery has on_reply" },
        { ".marking = { 1, 2, 1 }", "only a congestion control has a .marking" },
        { ".controller.on_timer = HOOK", "would never run" },
        { ".role = CW_ROLE_RECOVERY", "needs receiver.on_data" },
        { ".counters = (struct cw_counter[]){ C4(\"a\"), C4(\"b\"), C4(\"c\"), C4(\"d\"), "
          "C(\"e\"), { 0 } }",
          "over 16 counters" },
        { PARAMS({ "gap", CW_PARAM_TIME, 0, "5", .help = "" }), "parameter gap: preset" },
        { PARAMS({ "gap", CW_PARAM_TIME, 0, "auto", "soon", .help = "" }), "gap: min" },
        { PARAMS({ "gap", CW_PARAM_TIME, 16, .help = "" }), "outside config_size" },
        { PARAMS({ "way", CW_PARAM_CHOICE, .help = "" }), "no choices" },
        { PARAMS({ "a", .help = "" }, { "b", .help = "" }), "overlaps that of a" },
        { ".role = CW_ROLE_CC, .own_lb = &(struct cw_scheme){ CW_SCHEME_ABI, \"other\", "
          ".summary = \"\" }",
          "bad brings other; list that" },
        { ".name = \"nic\", " PARAMS({ "bdp", .help = "" }), "nic.bdp is taken" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++) {
        char source[1024];
        snprintf(source, sizeof source,
                 "#include <closwork/plugin.h>\n"
                 "#define HOOK ((void *)cw_fail)\n"
                 "#define C(name) { name, CW_COUNTER_SUM, \"\" }\n"
                 "#define C4(x) C(x \"0\"), C(x \"1\"), C(x \"2\"), C(x \"3\")\n"
                 "CW_PLUGIN(&(struct cw_scheme){ CW_SCHEME_ABI, \"bad\", .summary = \"\", %s });\n",
                 tables[i][0]);
        temp_file("bad.c", source);
        assert_exits(CC "-w bad.c -o bad.so && closwork list --plugin bad.so", 2, tables[i][1]);
    }
}

static void assert_checked(const char *name, int status, const char *case_and_outcome,
                           const char *why)
{
    struct outcome outcome = shell("closwork check %s --plugin flawed.so > table; status=$?; "
                                   "tr -s ' \\n' ' ' < table; exit $status",
                                   name);
    assert_contains(outcome.out, case_and_outcome);
    assert_contains(outcome.out, why);
    assert_int_equal(outcome.status, status);
}

TEST(the_conformance_suite_finds_each_flaw)
{
    assert_checked("global", 1, "repeatable FAILED", "none in globals");
    assert_checked("holder", 1, "lone-flow FAILED", "1 of 1 flows did not finish");
    assert_checked("hoarder", 1, "lone-flow FAILED", "1 of 1 flows did not finish");
    assert_checked("indexer", 1, "lone-flow FAILED", "not its index");
    assert_checked("strayer", 1, "lone-flow FAILED", "does not lead to its destination");
    assert_checked("undeclared", 1, "fat-tree FAILED", "CW_SPREADS in its .traits");
    assert_checked("poller", 1, "lone-flow FAILED", "holds it back");
    assert_checked("crawler", 1, "lone-flow FAILED", "times its ideal");
    assert_checked("skipper", 1, "link-loss FAILED", "each byte exactly once");
    assert_checked("stateless", 1, "lone-flow FAILED",
                   "stateless wrote beyond its state; .sender.");
    assert_checked("cramped", 1, "lone-flow FAILED", "cramped wrote beyond its state; .sender.");
    assert_checked("spiller", 1, "lone-flow FAILED", "spiller wrote beyond its state; .receiver.");
    assert_checked("deriver", 1, "settings FAILED", "deriver.gap");
    assert_checked("mute", 1, "no-pfc FAILED", "without a reason");
    assert_checked("refuser", 1, "lone-flow skipped", "nothing ran");
    assert_checked("two-tier ecmp", 0, "fat-tree skipped it needs two tiers", "ecmp 12 passed");
    assert_runs("closwork check --plugin sticky.so | grep 'sticky  *12 passed'");
    assert_exits("closwork check hoper", 2, "did you mean 'hopper'");
    assert_exits("closwork check hopper --set hopper.probes=99", 2, "hopper.probes");
}

TEST(the_fast_mode_follows_no_port_that_leads_elsewhere)
{
    assert_exits("closwork run --mode fast --plugin flawed.so --lb indexer", 2,
                 "indexer, which chose none of the next hops");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_runs_and_its_scenario_repeats_the_run),
        cmocka_unit_test(a_result_outlives_the_scenario_that_loaded_its_plug_in),
        cmocka_unit_test(the_program_exports_every_function_of_the_headers),
        cmocka_unit_test(an_earlier_release_s_plug_in_loads_and_a_later_one_s_does_not),
        cmocka_unit_test(all_tables_of_an_earlier_release_are_read),
        cmocka_unit_test(a_plug_in_may_be_written_in_c_plus_plus),
        cmocka_unit_test(files_that_are_no_plug_in_are_refused),
        cmocka_unit_test(malformed_tables_are_refused),
        cmocka_unit_test(the_conformance_suite_finds_each_flaw),
        cmocka_unit_test(the_fast_mode_follows_no_port_that_leads_elsewhere),
    };
    return cmocka_run_group_tests(tests, install, NULL);
}
