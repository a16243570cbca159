/* What `cmake --install` and the Debian package put in place, used from outside the checkout. */
#include <stdio.h>
#include <unistd.h>

#include "support/program.h"

#define DOC "usr/share/doc/closwork"
#define PYTHON "/usr/bin/python3"
#define PKG_CONFIG "PKG_CONFIG_PATH=$(dirname $(find $PWD/usr -name closwork.pc)) pkg-config"
#define UNIT "lib/systemd/system/closwork-probe-agent.service"
#define SMALL "topology: leaf-spine:leaves=2,spines=2,hosts=4\ntraffic: permutation:size=300KB\n"

static int install(void **state)
{
    (void)state;
    temp_file("small.yaml", SMALL);
    return shell("chmod 755 . && DESTDIR= cmake --install '" BUILD_DIR "' --prefix $PWD/usr")
        .status;
}

static void need(const char *check, const char *what)
{
    if (shell("%s", check).status == 0)
        return;
    printf("Skipped for want of %s.\n", what);
    skip();
}

static void need_plain_build(void)
{
    need("test -z '" SANITIZERS "'", "a build without sanitizers");
}

static void run_main_job_unprivileged(const char *prefix)
{
    const char *user = geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups";
    struct outcome run =
        shell("rm -rf home && mkdir -m 777 home && cd home && %s env -i "
              "../%s/bin/closwork run ../%s/share/doc/closwork/examples/compare.yaml"
              " --set traffic.duration=200us --out results",
              user, prefix, prefix);
    assert_int_equal(run.status, 0);
    assert_true(json_figure("home/results/hopper/summary.json", "flows.finished") > 100);
}

TEST(the_installed_program_runs_for_any_user)
{
    run_main_job_unprivileged("usr");
    assert_runs("grep -F \"ExecStart=\\\"$PWD/usr/bin/closwork\\\" \" usr/" UNIT);
}

TEST(the_debian_package_runs_for_any_user)
{
    need_plain_build();
    need("command -v dpkg-shlibdeps && command -v file", "dpkg-dev and file");
    assert_runs("cpack --config '" BUILD_DIR "/CPackConfig.cmake' -B debs && "
                "dpkg-deb --extract debs/closwork_*.deb unpacked");
    run_main_job_unprivileged("unpacked/usr");
    assert_runs("grep -F 'ExecStart=\"/usr/bin/closwork\" ' unpacked/usr/" UNIT);
    assert_runs("dpkg-deb --field debs/closwork_*.deb Depends | grep libyaml | grep -v mpi");
    assert_runs("dpkg-deb --info debs/closwork_*.deb shlibs | grep '^libcloswork 0 closwork' && "
                "grep MIT unpacked/" DOC "/copyright && "
                "gzip --test unpacked/usr/share/man/man1/closwork-run.1.gz");
}

TEST(the_libraries_export_only_the_api)
{
    need_plain_build();
    struct outcome names =
        shell("{ nm -D --defined-only $(find usr -name libcloswork.so) && "
              "nm -g --defined-only $(find usr -name libcloswork.a); } | "
              "awk 'NF == 3 && ($3 !~ /^cw_/ || $3 == \"cw_run\") { print $3 }'");
    assert_string_equal(names.out, "cw_run\ncw_run\n");
}

TEST(the_embedding_example_builds_every_way_and_agrees_with_the_program)
{
    need_plain_build();
    assert_runs("closwork run small.yaml --lb hopper --out small && "
                "'" C_COMPILER "' " DOC "/examples/embed/compare.c -o compare "
                "$(" PKG_CONFIG " --cflags --libs closwork) "
                "-Wl,-rpath,$(" PKG_CONFIG " --variable=libdir closwork) && "
                "cmake -S " DOC "/examples/embed -B embed -DCMAKE_PREFIX_PATH=$PWD/usr && "
                "cmake --build embed");
    assert_runs("'" C_COMPILER "' " DOC "/examples/embed/compare.c -o compare_static "
                "$(" PKG_CONFIG " --static --cflags --libs closwork | "
                "sed s/-lcloswork/-l:libcloswork.a/)");
    double p99 = json_figure("small/summary.json", "slowdown.p99");
    struct outcome found = shell("for program in ./compare* embed/compare*; do "
                                 "$program small.yaml; done | grep -cx 'hopper: p99 slowdown %.2f'",
                                 p99);
    assert_string_equal(found.out, "4\n");

    temp_file("plugged.yaml", SMALL "plugin: sticky.so\n");
    assert_runs("'" C_COMPILER "' -shared -fPIC -I usr/include " DOC "/examples/plugin/sticky.c "
                "-o sticky.so && embed/compare plugged.yaml && embed/compare_static plugged.yaml");
}

TEST(a_library_that_is_opened_at_run_time_takes_plug_ins)
{
    need_plain_build();
    need("test -x " PYTHON, "Python");
    temp_file("late.py", "import ctypes, sys\n"
                         "library = ctypes.CDLL(sys.argv[1])\n"
                         "library.cw_scenario_new.restype = ctypes.c_void_p\n"
                         "library.cw_scenario_set.restype = ctypes.c_bool\n"
                         "scenario = ctypes.c_void_p(library.cw_scenario_new())\n"
                         "err = ctypes.create_string_buffer(1024)\n"
                         "if not library.cw_scenario_set(scenario, b'plugin', b'late.so', err):\n"
                         "    sys.exit(err.value)\n");
    assert_runs("'" C_COMPILER "' -shared -fPIC -I usr/include " DOC "/examples/plugin/sticky.c "
                "-o late.so && " PYTHON " late.py $(find $PWD/usr -name libcloswork.so)");
}

TEST(the_pandas_example_agrees_with_the_summary)
{
    need(PYTHON " -c 'import pandas'", "python3-pandas");
    assert_runs("closwork run small.yaml --out loaded");
    struct outcome table = shell(PYTHON " " DOC "/examples/load_results.py loaded | "
                                        "awk '$1 == \"loaded\" { printf \"%%d %%.2f\", $3, $4 }'");
    char expected[32];
    snprintf(expected, sizeof expected, "8 %.2f",
             json_figure("loaded/summary.json", "slowdown.avg"));
    assert_string_equal(table.out, expected);
}

TEST(the_schema_takes_real_scenarios_and_finds_slips)
{
    need(PYTHON " -c 'import jsonschema, yaml'", "python3-jsonschema and python3-yaml");
    temp_file("nested.yaml", "pfc: {alpha: 1/8}\nhopper: {delta: 0.7}\nnic.ack_every: 2\n"
                             "topology: {kind: star, hosts: 4}\ntraffic.size: 1MB\necn: off\n");
    temp_file("key.yaml", "hopper: {detla: 0.7}\n");
    temp_file("unit.yaml", "switch.buffer: 1000\n");
    temp_file("choice.yaml", "mode: quick\n");
    assert_runs("closwork run small.yaml --lb hopper --out stored");
    struct outcome rejected =
        shell(PYTHON " '" SOURCE_DIR "/tests/package/check_schema.py' "
                     "usr/share/closwork/scenario.schema.json stored/scenario.yaml nested.yaml " DOC
                     "/examples/compare.yaml " DOC "/examples/training.yaml " DOC
                     "/studies/hopper/*.yaml key.yaml unit.yaml choice.yaml");
    assert_string_equal(rejected.err, "");
    assert_string_equal(rejected.out, "key.yaml\nunit.yaml\nchoice.yaml\n");
}

TEST(the_manual_pages_format_cleanly)
{
    need("command -v groff", "groff-base");
    struct outcome warnings = shell("for page in usr/share/man/man1/*; do "
                                    "groff -man -ww -z -Tutf8 $page; done");
    assert_string_equal(warnings.err, "");
    assert_runs("groff -man -Tascii -P-cbou usr/share/man/man1/closwork-sweep.1 | grep -e --vary");
}

TEST(the_reference_in_the_manual_is_current)
{
    if (shell("closwork generate reference | cmp - " DOC "/docs/reference.md").status != 0)
        fail_msg("run `build/closwork generate reference >docs/reference.md`");
}

static void check_completion(const char *words, const char *expected)
{
    struct outcome offered = shell(
        "bash -c '. usr/share/bash-completion/completions/closwork; COMP_WORDS=(closwork %s); "
        "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
        "_closwork closwork \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
        "printf %%s \"${COMPREPLY[*]}\"'",
        words);
    assert_string_equal(offered.out, expected);
}

TEST(bash_completes_commands_options_and_values)
{
    check_completion("swe", "sweep");
    check_completion("run --topo", "--topology");
    check_completion("run --lb hop", "hopper");
    check_completion("run --cc hop", "");
    check_completion("sweep --vary pfc.al", "pfc.alpha=");
    check_completion("probe loc", "locate");
    check_completion("probe locate plan --fo", "--follow-ups");
    check_completion("probe plan --fo", "");
    check_completion("describe leaf", "leaf-spine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_installed_program_runs_for_any_user),
        cmocka_unit_test(the_debian_package_runs_for_any_user),
        cmocka_unit_test(the_libraries_export_only_the_api),
        cmocka_unit_test(the_embedding_example_builds_every_way_and_agrees_with_the_program),
        cmocka_unit_test(a_library_that_is_opened_at_run_time_takes_plug_ins),
        cmocka_unit_test(the_pandas_example_agrees_with_the_summary),
        cmocka_unit_test(the_schema_takes_real_scenarios_and_finds_slips),
        cmocka_unit_test(the_manual_pages_format_cleanly),
        cmocka_unit_test(the_reference_in_the_manual_is_current),
        cmocka_unit_test(bash_completes_commands_options_and_values),
    };
    return cmocka_run_group_tests(tests, install, NULL);
}
