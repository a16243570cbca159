/* The conventions of docs/running.md, over every command and action that the help names. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "support/program.h"

#define FABRIC " --topology leaf-spine:leaves=2,spines=2,hosts=2,cables=2"
#define FLOWS FABRIC " --traffic permutation:size=100KB"

/* `commands` gets a line for each, and help/COMMAND its help. */
static int gather_help(void **state)
{
    (void)state;
    return shell("listed() { closwork $1 --help | sed -n \"/^$2/,/^$/s/^  \\([a-z]*\\) "
                 ".*/$3\\1/p\"; }\n"
                 "for name in $(listed '' Commands); do\n"
                 "  listed $name Actions \"$name \" | grep . || echo $name; done >commands\n"
                 "mkdir help && while read -r name; do\n"
                 "  closwork $name --help >\"help/$name\" || exit; done <commands\n"
                 "grep -x run commands && grep -x 'probe locate' commands")
        .status;
}

/* The script has $name and $help, and prints what is wrong. */
static void assert_for_each(const char *script)
{
    struct outcome outcome =
        shell("while read -r name; do help=help/$name; { %s\n} </dev/null | sed \"s|^|$name: |\"; "
              "done <commands",
              script);
    assert_string_equal(outcome.err, "");
    assert_string_equal(outcome.out, "");
}

TEST(each_has_examples_and_a_row_in_the_manual)
{
    assert_for_each("grep -q \"^Usage: closwork $name\" \"$help\" || echo no usage");
    assert_for_each("grep -q \"^  .*closwork $name\" \"$help\" || echo no example");
    assert_for_each("sed '/^Examples/q' \"$help\" | grep '.\\{101\\}'");
    assert_for_each(
        "for option in $(grep \"^  closwork $name \" \"$help\" | sed 's/ -- .*//' | "
        "grep -o ' --[a-z-]*'); do grep -q \"^  $option \" \"$help\" || echo $option; done");
    assert_for_each(
        "grep -q \"\\`closwork ${name% *}[^\\`]*${name#* }\\|\\`closwork $name\" '" SOURCE_DIR
        "/docs/running.md' || echo not in the manual");
}

TEST(each_refuses_a_mistake_in_one_line_and_prints_no_result)
{
    assert_for_each("closwork $name --no-such 2>err; test $? = 2 || echo status; "
                    "grep -v \"^closwork: $name has no option '--no-such'\" err");
    assert_for_each(
        "grep -q '^Usage.*[A-Z]]\\?\\.\\.\\. \\|PROGRAM\\|FILE\\.\\.\\.$' \"$help\" || { "
        "closwork $name a b c 2>err; test $? = 2 || echo status; "
        "grep -v \"^closwork: '.' is one argument too many\" err; }");
}

TEST(all_that_build_a_fabric_take_the_same_options)
{
    assert_for_each(
        "grep -q '^  --topology' \"$help\" && for option in scenario preset seed set; do "
        "grep -q \"^  --$option \" \"$help\" || echo no $option; done");
    temp_file("small.yaml", "topology: star:hosts=3\ntraffic: permutation:size=1KB\n");
    assert_runs(
        "closwork run small.yaml --json >one && closwork run --scenario small.yaml --json | "
        "cmp - one");
    assert_runs("closwork topo --scenario small.yaml --json >t.json && "
                "closwork traffic --scenario small.yaml --set traffic.size=2KB --json >f.json");
    assert_int_equal(json_figure("t.json", "hosts"), 3);
    assert_int_equal(json_figure("f.json", "bytes"), 6000);
    assert_exits("closwork run small.yaml --scenario small.yaml", 2, "one scenario too many");
    assert_exits("closwork topo star --topology star", 2, "give one");
}

TEST(an_option_takes_the_same_kind_of_value_everywhere)
{
    struct outcome differing =
        shell("sed -n 's/^  \\(--[a-z-]*\\( [^ ]\\+\\)\\?\\)  .*/\\1/p' help/* | "
              "LC_ALL=C sort -u | cut -d' ' -f1 | uniq -d | xargs");
    /* These name a thing of their own command, such as its plan or its formats. */
    assert_string_equal(differing.out,
                        "--fail --jobs --keep --lb --listen --out --ports --write\n");
}

TEST(no_key_of_a_command_is_a_key_of_scenarios_too)
{
    assert_runs("grep -l '^Its own keys' help/aggregate");
    assert_for_each("for key in $(sed -n '/^Its own keys/,/^$/s/^  //p' \"$help\" | tr , ' '); do "
                    "closwork describe $key | grep -q '^Settings' && echo $key; done");
}

static void check_keys(const char *command, json_t *value)
{
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        const char *key = json_object_iter_key(at);
        if (key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_.-")])
            fail_msg("%s has the key %s", command, key);
        check_keys(command, json_object_iter_value(at));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        check_keys(command, json_array_get(value, i));
}

TEST(json_has_a_format_and_plain_keys)
{
    static const char *const commands[] = {
        "run" FLOWS,
        "sweep --seeds 1 --lb ecmp,rps --out sweep" FLOWS,
        "collective all-reduce -b 8K -e 8K --seeds 1" FABRIC,
        "topo" FABRIC,
        "traffic" FLOWS,
        "path 0 3" FABRIC,
        "steer" FLOWS,
        "hash check" FABRIC,
        "probe plan" FABRIC,
        "probe simulate --set trials=1" FABRIC,
        "aggregate --jobs random:jobs=1,workers=2" FABRIC,
        "netplan check '" SOURCE_DIR "/examples/netplan.yaml'",
        "check ecmp",
        "list",
    };
    for (size_t i = 0; i < ARRAY_COUNT(commands); i++) {
        assert_int_equal(shell("closwork %s --json >out.json", commands[i]).status, 0);
        json_t *value = json_load_file(temp_path("out.json").text, 0, NULL);
        assert_true(json_is_integer(json_object_get(value, "format")));
        check_keys(commands[i], value);
        json_decref(value);
    }
}

TEST(a_printed_link_is_taken_wherever_one_is_named)
{
    assert_runs("closwork path 0 3 --sport 50000 --json" FABRIC " >path.json && "
                "grep -o '\"4:[2-5]-[67]\"' path.json | tr -d '\"' >link && test -s link");
    assert_runs("link=$(cat link) && closwork run" FLOWS " --set trace.links=$link "
                "--set faults=link-slow:link=$link,rate=1G --lb rps --out traced >summary && "
                "grep -q \"link $link\" traced/trace.json && grep -q \"link $link \" summary && "
                "grep -q \",$(tr :- ,, <link),\" traced/links.csv && "
                "closwork aggregate --jobs random:jobs=1,workers=3 --fail $link" FABRIC);
    assert_exits("closwork run --set faults=link-down:link=4:0-6" FLOWS, 2, "give one of 2, 3");
}

static double first_gain(const char *command)
{
    struct outcome outcome = shell("closwork %s --lb ecmp,rps --topology leaf-spine:leaves=4,"
                                   "spines=4,hosts=4 --traffic permutation:size=1MB | "
                                   "grep -o '([-+][0-9.]*%%'",
                                   command);
    assert_int_equal(outcome.status, 0);
    return strtod(outcome.out + 1, NULL);
}

TEST(a_gain_has_one_sign)
{
    double gain = first_gain("run");
    assert_true(gain > 5);
    assert_near(first_gain("sweep --seeds 1 --out gains"), gain, 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_has_examples_and_a_row_in_the_manual),
        cmocka_unit_test(each_refuses_a_mistake_in_one_line_and_prints_no_result),
        cmocka_unit_test(all_that_build_a_fabric_take_the_same_options),
        cmocka_unit_test(an_option_takes_the_same_kind_of_value_everywhere),
        cmocka_unit_test(no_key_of_a_command_is_a_key_of_scenarios_too),
        cmocka_unit_test(json_has_a_format_and_plain_keys),
        cmocka_unit_test(a_printed_link_is_taken_wherever_one_is_named),
        cmocka_unit_test(a_gain_has_one_sign),
    };
    return cmocka_run_group_tests(tests, gather_help, NULL);
}
