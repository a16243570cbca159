/* trace.csv and trace.json, against the other results of the same run. */
#include <string.h>

#include "support/program.h"

/* Hopper moves flows here, and the drops cause retransmissions. */
#define MOVING                                                                                     \
    "closwork run --topology leaf-spine:leaves=2,spines=2,hosts=4 --lb hopper "                    \
    "--traffic permutation:size=2MB --set pfc=off --set switch.buffer=100KB"
#define TRACED " --set trace.flows=0-7 --set 'trace.links=8-10 , 8-11'"

/* Both commands print the same, and it has a digit other than 0. */
static void assert_agree(const char *first, const char *second)
{
    struct outcome outcome = shell("%s", first);
    assert_non_null(strpbrk(outcome.out, "123456789"));
    assert_string_equal(outcome.out, shell("%s", second).out);
}

TEST(a_trace_changes_nothing_and_is_the_same_on_any_threads)
{
    assert_runs(MOVING " --out plain && test ! -e plain/trace.csv &&" MOVING TRACED
                       " --threads 1 --out one &&" MOVING TRACED " --threads 3 --out three");
    assert_runs("cmp plain/flows.csv one/flows.csv && cmp plain/summary.json one/summary.json &&"
                "cmp one/trace.csv three/trace.csv && cmp one/trace.json three/trace.json");
    assert_runs(MOVING " --out three && test ! -e three/trace.csv -a ! -e three/trace.json");
}

TEST(the_rows_agree_with_the_flows_and_links)
{
    assert_runs(MOVING TRACED " --out rows && tail -n +2 rows/trace.csv | sort -c -s -t, -k1,1n");
    assert_agree("awk -F, '$6 == \"finished\" { print $2, $1 }' rows/trace.csv | sort",
                 "awk -F, 'NR > 1 { print $1, $6 }' rows/flows.csv");
    assert_agree("grep -c ,retransmit, rows/trace.csv",
                 "awk -F, '{ n += $10 } END { print n }' rows/flows.csv");
    assert_agree("grep -c ,path_move, rows/trace.csv",
                 "awk -F, '{ n += $12 } END { print n }' rows/flows.csv");
    /* A rate is that of the 2 us before its row, and repeats until the next one. */
    assert_agree("awk -F, '$4 == 8 && $5 == 10 && $6 == \"rate\" {"
                 "  bits += rate * ($1 - last - 2000) + $7 * 2000; rate = $7; last = $1 }"
                 "END { printf \"%.0f\", bits / 8e9 / 1e4 }' rows/trace.csv",
                 "awk -F, '$2 == 8 && $4 == 10 { printf \"%.0f\", $6 / 1e4 }' rows/links.csv");
}

static bool has(const json_t *event, const char *key, const char *text)
{
    const char *found = json_string_value(json_object_get(event, key));
    return found && strcmp(found, text) == 0;
}

TEST(the_json_has_named_tracks_and_closed_slices)
{
    temp_file("star.yaml", "hosts: ['=a\"\\', b, c]\nswitches: [s]\n"
                           "links: [['=a\"\\', s], [b, s], [c, s]]\n");
    temp_file("two.csv", "src,dst,bytes,start_us\n\"=a\"\"\\\",c,1000000,0\nb,c,1000000,0\n");
    /* It ends in mid-flow. */
    assert_exits("closwork run --topology star.yaml --flows two.csv --cc none --recovery gbn "
                 "--set switch.buffer=300KB --set until=100us --set trace.flows=1 "
                 "--set 'trace.links==a\"\\-s' --out json",
                 1, "");
    assert_contains(shell("tail -1 json/trace.csv").out, ",1,,,,finished,0,boolean\n");
    assert_contains(shell("grep paused json/trace.csv").out, ",\"'=a\"\"\\\",s,paused,1,boolean\n");

    json_t *trace = json_load_file(temp_path("json/trace.json").text, 0, NULL);
    const json_t *events = json_object_get(trace, "traceEvents");
    int depth[16] = { 0 }, n_slices = 0, n_rtts = 0;
    bool named[16] = { false }, has_link = false;
    double time = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        json_int_t pid = json_integer_value(json_object_get(event, "pid"));
        assert_in_range(pid, 1, 15);
        named[pid] |= has(event, "name", "process_name");
        assert_true(named[pid]);
        has_link |= has(json_object_get(event, "args"), "name", "link =a\"\\-s");
        assert_true(json_number_value(json_object_get(event, "ts")) >= time);
        time = json_number_value(json_object_get(event, "ts"));
        depth[pid] += has(event, "ph", "B") - has(event, "ph", "E");
        assert_in_range(depth[pid], 0, 1);
        n_slices += has(event, "ph", "B");
        n_rtts += has(event, "ph", "C") && has(event, "name", "RTT (us)");
    }
    json_decref(trace);
    assert_true(has_link && n_slices > 2);
    assert_near(time, 100, 0.02);
    assert_memory_equal(depth, (int[16]){ 0 }, sizeof depth);
    assert_int_equal(shell("test $(grep -c ,rtt, json/trace.csv) = %d", n_rtts).status, 0);
}

TEST(a_choice_that_traces_nothing_is_named)
{
    assert_exits(MOVING " --set trace.flows=1", 2, "needs a folder");
    assert_exits(MOVING " --set trace.links=0-1 --out none", 2, "no cable joins");
    assert_exits(MOVING " --set trace.flows=first --out none", 2, "trace.flows");
    assert_exits(MOVING " --set trace.flows=99 --out none", 0, "no flow has the id 99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_changes_nothing_and_is_the_same_on_any_threads),
        cmocka_unit_test(the_rows_agree_with_the_flows_and_links),
        cmocka_unit_test(the_json_has_named_tracks_and_closed_slices),
        cmocka_unit_test(a_choice_that_traces_nothing_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
