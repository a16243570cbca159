/* `closwork report`, and the data that it puts on a page. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/charts.h"
#include "support/program.h"

#define SMALL                                                                                      \
    " --topology leaf-spine:leaves=2,spines=2,hosts=2 --traffic poisson:sizes=20KB,duration=200us"

/* Leaves it in data.json. */
static void take_data(const char *page)
{
    assert_int_equal(
        shell("sed -n 's|^<script.* id=\"data\">\\(.*\\)</script>$|\\1|p' %s >data.json", page)
            .status,
        0);
}

static double number_from(const char *command)
{
    char *end;
    struct outcome outcome = shell("%s", command);
    double number = strtod(outcome.out, &end);
    assert_string_equal(end, "\n");
    return number;
}

TEST(the_command_repeats_the_page_that_came_with_the_results)
{
    assert_runs("closwork run" SMALL " --lb ecmp,plb --out pair &&"
                "closwork sweep" SMALL " --lb ecmp,plb --seeds 2 --out sweep");
    assert_runs("for f in pair pair/plb sweep; do mv $f/report.html first.html &&"
                "  closwork report $f && cmp first.html $f/report.html || exit 1; done");
    assert_runs("closwork report pair/plb sweep/runs/* --out both.html");
    take_data("both.html");
    assert_near(json_figure("data.json", "runs.0.summary.slowdown.avg"),
                json_figure("pair/plb/summary.json", "slowdown.avg"), 1e-12);
    assert_true(json_figure("data.json", "runs.4.summary.complete"));

    /* As a spreadsheet might save it: sorted by metric, with CRLF. */
    assert_runs(
        "cd sweep && { head -1 comparison.csv; tail -n +2 comparison.csv | sort -s -t, -k6,6; } |"
        "sed 's/$/\\r/' >sorted && mv sorted comparison.csv && closwork report .");
    take_data("sweep/report.html");
    assert_near(json_figure("data.json", "combinations.1.groups.all.metrics.slowdown_avg.1"),
                number_from("awk -F, '$1 == \"plb\" && /,all,.*,slowdown_avg,/ { s += $NF; n++ }"
                            "  END { print s / n }' sweep/runs.csv"),
                1e-4);
}

TEST(the_last_line_names_the_page)
{
    assert_contains(shell("closwork run" SMALL " --out one/ | tail -1").out, " one/report.html\n");
    assert_contains(
        shell("closwork sweep" SMALL " --lb ecmp,plb --seeds 1 --out all | tail -1").out,
        " all/report.html\n");
}

TEST(the_charts_agree_with_the_tables)
{
    assert_runs("closwork run" SMALL " --out one");
    take_data("one/report.html");
    assert_near(json_figure("data.json", "runs.0.fct_ns.values.0"),
                number_from("tail -n +2 one/flows.csv | cut -d, -f6 | sort -n | head -1"), 1e-3);
    /* Layer 0 is from the hosts, which are the nodes 0 to 3. */
    assert_near(
        json_figure("data.json", "runs.0.tiers.0.quartiles.4"),
        number_from("awk -F, 'NR > 1 && $2 < 4 { print $7 }' one/links.csv | sort | tail -1"),
        0.01);

    json_t *charts = json_load_file(temp_path("one/charts.json").text, 0, NULL);
    const json_t *timeline = json_object_get(charts, "timeline");
    const json_t *ends = json_object_get(timeline, "end_ns");
    double bits = 0, start = 0;
    for (size_t i = 0; i < json_array_size(ends); i++) {
        double end = json_number_value(json_array_get(ends, i));
        bits += (end - start) *
                json_number_value(json_array_get(json_object_get(timeline, "goodput_gbps"), i));
        start = end;
    }
    json_decref(charts);
    assert_near(bits / 8, 20000 * json_figure("one/summary.json", "flows.total"), 1e-3);
}

TEST(a_measure_has_four_digits)
{
    for (int i = 0; i < 600; i++) {
        char digits[32];
        double value = (i % 2 ? 1e-9 : -1e-9) * pow(1.1371, i);
        snprintf(digits, sizeof digits, "%.3e", value);
        json_t *measure = json_of_measure(value);
        assert_near(fabs(json_number_value(measure)), fabs(strtod(digits, NULL)), 1e-14);
        assert_int_equal(json_number_value(measure) < 0, value < 0);
        json_decref(measure);
    }
}

TEST(a_page_of_many_runs_stays_under_3_mb)
{
    /* A name of 48 '<' takes the most room, and this is the largest fabric that is drawn. */
    assert_runs(
        "{ echo a,b,rate,delay,a_kind,b_kind; for i in $(seq 223); do"
        "  echo \"$i<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<,s,100G,1us,host,switch\";"
        "done; } >wide.csv &&"
        "closwork run --topology wide.csv --traffic permutation:size=1KB --out wide &&"
        "for i in $(seq 40); do mkdir w$i && cp wide/*.json w$i; done &&"
        "closwork report w[0-9]* --out many.html");
    assert_true(number_from("cat w[0-9]*/charts.json | sed 's/</123456/g' | wc -c") > 3e6);
    assert_in_range(number_from("wc -c <many.html"), 2000000, 3000000 - 1);
    take_data("many.html");
    assert_true(json_figure("data.json", "runs.39.summary.complete"));
    assert_true(json_figure("data.json", "runs.0.detail.drawing.nodes.1.1") == 1);
    assert_exits("closwork report $(seq 65)", 2, "at most 64 runs");
}

TEST(bad_folders_are_refused)
{
    assert_runs("closwork run" SMALL " --out good && mkdir empty &&"
                "closwork sweep" SMALL " --seeds 1 --out seeds");
    assert_exits("closwork report", 2, "DIR");
    assert_exits("closwork report nowhere", 2, "nowhere: cannot open");
    assert_exits("closwork report empty", 2, "no results here");
    assert_exits("closwork report good/flows.csv", 2, "this is a file");
    assert_exits("closwork report good ./good/", 2, "given twice");
    assert_exits("closwork report good seeds", 2, "give this folder alone");
    assert_exits("closwork report good --out good/flows.csv", 2, "will not be replaced");
    assert_exits("closwork report good --out nowhere/page.html", 2, "cannot write");

    assert_runs("cp -r good bad && head -c 500 good/charts.json >bad/charts.json");
    assert_exits("closwork report bad", 2, "bad/charts.json:1: this is not valid JSON");
    assert_exits("echo '{\"format\":99}' >bad/charts.json && closwork report bad", 2, "format 99");
    assert_exits("echo '{\"format\":1}' >bad/charts.json && closwork report bad", 2,
                 "not the results of");
    assert_runs("cmp good/report.html bad/report.html");
    assert_exits("echo a,b >seeds/comparison.csv && closwork report seeds", 2, "not the columns");
    assert_exits("echo mine >>good/report.html && closwork report good", 2, "will not be replaced");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_command_repeats_the_page_that_came_with_the_results),
        cmocka_unit_test(the_last_line_names_the_page),
        cmocka_unit_test(the_charts_agree_with_the_tables),
        cmocka_unit_test(a_measure_has_four_digits),
        cmocka_unit_test(a_page_of_many_runs_stays_under_3_mb),
        cmocka_unit_test(bad_folders_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
