/* The pages, drawn by headless Chromium. It starts once; probe.js says what it saw. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "report/html.h"
#include "support/program.h"

#define FIND_BROWSER                                                                               \
    "command -v chromium || command -v chromium-browser || command -v google-chrome"

#define HOST "</script><b>x"
#define SWITCH "<img src=x>&lt;"
#define BUNDLE "<!--<b>'{y}\""

static const char fabric[] = "hosts: ['" HOST "', h1, h2, h3]\n"
                             "switches: ['" SWITCH "']\n"
                             "links:\n"
                             "  - ['" HOST "', '" SWITCH "']\n"
                             "  - [h1, '" SWITCH "']\n"
                             "  - [h2, '" SWITCH "']\n"
                             "  - [h3, '" SWITCH "']\n";

static const char sweep[] = "topology: leaf-spine:leaves=2,spines=2,hosts=2\n"
                            "traffic: poisson:sizes=20KB,duration=50us\n"
                            "sweep:\n"
                            "  seeds: 2\n"
                            "  vary:\n"
                            "    <b>scheme: {plain: {lb: ecmp}, '<!--<b>''{y}\"': {lb: plb}}\n"
                            "    traffic.load: [0.3, 0.4, 0.8]\n";

static const char frames[] = "<meta charset=utf-8><pre id=seen></pre>\n"
                             "<script src='probe.js'></script>\n"
                             "<iframe id=pair src=pair/report.html></iframe>\n"
                             "<iframe id=sweep src=sweep/report.html></iframe>\n"
                             "<iframe id=job_sweep src=job-sweep/report.html></iframe>\n"
                             "<iframe id=large src=large/report.html></iframe>\n"
                             "<iframe id=jobs src=jobs/report.html></iframe>\n"
                             "<iframe id=tenants src=tenants/report.html></iframe>\n"
                             "<iframe id=suspects src=suspects.html></iframe>\n"
                             "<iframe id=weights src=weights/report.html></iframe>\n"
                             "<iframe id=plan src=plan.html></iframe>\n"
                             "<iframe id=trees src=trees.html></iframe>\n"
                             "<iframe id=cut src=cut/report.html></iframe>\n";

static void write_pages(void)
{
    temp_file("fabric.yaml", fabric);
    temp_file("sweep.yaml", sweep);
    assert_runs("closwork run --topology fabric.yaml --traffic incast:senders=3,size=2MB --cc none "
                "--recovery gbn --set switch.buffer=500KB --lb ecmp,plb --out pair");
    assert_runs("closwork run --topology fabric.yaml --out jobs --traffic 'all-reduce:name=<b>a,"
                "size=8KB,ranks=2,iterations=2,compute=5us,stragglers=0; all-to-all:size=8KB'");
    assert_exits(
        "closwork probe plan --topology fabric.yaml --out probes && awk -F, 'NR == 1 { print "
        "\"probe,sent,lost\"; next } { print $1 \",100,\" 100 * /script/ }' probes/probes.csv "
        ">lost.csv && closwork probe locate probes lost.csv --report suspects.html",
        1, "");
    assert_runs("closwork run --topology leaf-spine:leaves=2,spines=2,hosts=4,spine_rates=100G/10G "
                "--traffic rounds:size=500KB,rounds=1 --lb wcmp --set wcmp.period=20us "
                "--set wcmp.combine=min --out weights");
    assert_exits("sed 's/transit-eu/<b>eu/g; s/latency: 3ms/latency: 1ms/' '" SOURCE_DIR
                 "/examples/netplan.yaml' | closwork netplan check /dev/stdin --report plan.html",
                 1, "");
    temp_file("tenants.yaml", "tenants:\n- {name: <b>a, hosts: 0-1, subnets: 10.0.0.0/24}\n"
                              "- {name: b, hosts: 2-3, subnets: 10.0.0.0/24}\n");
    temp_file("flows.csv", "src,dst,bytes,start_ns\n0,1,9000,0\n0,2,9000,0\n2,3,9000,0\n");
    assert_exits("closwork run --topology star:hosts=4 --flows flows.csv --set nic.retries=0 "
                 "--set tenants=tenants.yaml --out tenants",
                 1, "");
    temp_file("sums.yaml", "jobs:\n- {name: <b>a, ps: '" HOST "', workers: [h1, h2, h3]}\n");
    assert_runs(
        "closwork aggregate --jobs sums.yaml --topology fabric.yaml --set switch_capacity=40G "
        "--simulate --duration 200us --report trees.html");
    assert_runs("closwork sweep sweep.yaml --out sweep");
    assert_runs("closwork sweep --topology star:hosts=2 --traffic all-reduce:size=8KB --seeds 1 "
                "--out job-sweep");
    assert_runs("closwork run --topology fat-tree:k=12 --traffic permutation:size=8KB --out large");
    assert_exits("closwork run --topology star:hosts=2 --traffic permutation:size=1MB "
                 "--set until=10us --out cut",
                 1, "");
}

/* The state stays NULL where there is nothing to draw with. */
static int open_pages(void **state)
{
    if (html_missing_charts() || shell(FIND_BROWSER).status != 0) {
        print_message(
            "The pages are not drawn: that needs the packages libjs-vega and chromium.\n");
        return 0;
    }
    write_pages();
    temp_file("frames.html", frames);
    assert_runs("cp '" SOURCE_DIR "/tests/report/probe.js' .");
    struct outcome outcome =
        shell("HOME=$PWD DBUS_SYSTEM_BUS_ADDRESS=disabled: DBUS_SESSION_BUS_ADDRESS=disabled: "
              "\"$(" FIND_BROWSER ")\" --headless --disable-gpu --disable-quic --no-first-run "
              "--disable-background-networking --disable-component-update --disable-sync %s "
              "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=\"$PWD/profile\" "
              "--allow-file-access-from-files --dump-dom \"file://$PWD/frames.html\" |"
              "sed -n 's|.*<pre id=\"seen\">\\(.*\\)</pre>.*|\\1|p' >seen.json",
              geteuid() == 0 ? "--no-sandbox" : "");
    *state = json_load_file(temp_path("seen.json").text, 0, NULL);
    if (!*state)
        fail_msg("the browser gave no answer: %s", outcome.err);
    return 0;
}

static int close_pages(void **state)
{
    json_decref(*state);
    return 0;
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    assert_non_null(text);
    return text;
}

/* What every page must pass, also after each of its menus has been changed. */
static const json_t *drawn_page(void **state, const char *name)
{
    if (!*state)
        skip();
    const json_t *page = json_object_get(*state, name);
    const json_t *failure = json_array_get(json_object_get(page, "failures"), 0);
    if (failure)
        fail_msg("%s: %s", name, json_string_value(failure));
    assert_true(json_is_integer(json_object_get(page, "injected")));
    assert_int_equal(json_integer_value(json_object_get(page, "injected")), 0);
    assert_true(json_is_true(json_object_get(json_object_get(page, "saved"), "valid")));
    return page;
}

/* And its charts have axes with units. */
static const json_t *sound_page(void **state, const char *name)
{
    const json_t *page = drawn_page(state, name), *axes = json_object_get(page, "axes");
    assert_true(json_array_size(axes) > 0);
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const char *title = json_string_value(json_array_get(axes, i));
        if (strcmp(title, "traffic.load") != 0)
            assert_contains(title, " (");
    }
    return page;
}

TEST(a_comparison_has_every_section_and_keeps_names_as_text)
{
    const json_t *page = sound_page(state, "pair");
    assert_string_equal(text_of(page, "sections"),
                        "Summary|Slowdown by size|Distributions|Link load|Timelines|"
                        "Rates and fairness|Incast or imbalance|Collisions|Counters|Settings");
    assert_contains(text_of(page, "text"), "|" SWITCH "-" HOST "|last hop|");
    assert_contains(text_of(page, "text"), "|ecmp|incast|3|");
    assert_contains(text_of(page, "text"), "paused by PFC");
    assert_contains(text_of(page, "text"), "ecmp: payload delivered by each flow");
    /* Hiding a run takes away its map of the links. */
    assert_int_equal(json_figure("seen.json", "pair.charts_after_hiding"),
                     json_figure("seen.json", "pair.charts") - 1);
}

TEST(a_point_stands_where_the_axis_says)
{
    sound_page(state, "pair");
    assert_near(json_figure("seen.json", "pair.first_slowdown"),
                json_figure("pair/ecmp/summary.json", "slowdown.avg"), 0.01);
}

TEST(a_chart_is_saved_as_svg)
{
    const json_t *saved = json_object_get(sound_page(state, "pair"), "saved");
    assert_string_equal(text_of(saved, "name"), "link-load-ecmp.svg");
    assert_contains(text_of(saved, "text"), "|" SWITCH "|");
    assert_contains(text_of(saved, "text"), "Utilisation (%)");
}

TEST(a_sweep_has_its_means_and_gains)
{
    const json_t *page = sound_page(state, "sweep");
    assert_string_equal(text_of(page, "sections"), "Summary|Means|Gains|Slowdown by size|Settings");
    assert_int_equal(json_figure("seen.json", "sweep.charts"), 6);
    assert_contains(text_of(page, "text"), "A sweep of <b>scheme × traffic.load");
    assert_contains(text_of(page, "text"), "|" BUNDLE "|0.8|2|");
    assert_contains(text_of(json_object_get(page, "saved"), "text"), BUNDLE);
    /* Only an iteration time has that unit. */
    assert_null(strstr(text_of(page, "text"), " µs|"));
    assert_contains(text_of(sound_page(state, "job_sweep"), "text"), " µs|");
}

TEST(a_large_fabric_is_shown_by_layer)
{
    const json_t *page = sound_page(state, "large");
    assert_contains(text_of(json_object_get(page, "saved"), "text"), "tier 2 → tier 3");
    assert_contains(text_of(page, "text"), "Set trace.links=");
}

TEST(jobs_have_a_section)
{
    const json_t *page = sound_page(state, "jobs");
    assert_contains(text_of(page, "sections"), "Summary|Jobs|");
    assert_contains(text_of(page, "text"), "|<b>a|2|2 of 2|");
    assert_contains(text_of(page, "text"), "rank 0 on host " HOST);
}

TEST(tenants_have_a_section)
{
    const json_t *page = sound_page(state, "tenants");
    assert_contains(text_of(page, "sections"), "|Tenants|");
    assert_contains(text_of(page, "text"), "|<b>a|ecmp|2|2|1|1|");
    assert_contains(text_of(page, "text"), "|b|ecmp|2|1|1|0|");
}

TEST(weights_have_a_section)
{
    const json_t *page = sound_page(state, "weights");
    assert_contains(text_of(page, "sections"), "|Path weights|");
    assert_contains(text_of(page, "text"), ": the weight of each port");
    assert_contains(text_of(page, "text"), "the destinations for which a port was removed");
}

TEST(an_unfinished_run_says_so)
{
    assert_contains(text_of(sound_page(state, "cut"), "text"),
                    "reached its time limit: 0 of 2 flows finished");
}

TEST(a_suspect_is_listed_and_drawn)
{
    const json_t *page = drawn_page(state, "suspects");
    assert_string_equal(text_of(page, "sections"), "Suspects|Topology");
    assert_contains(text_of(page, "text"), "|" HOST "-" SWITCH "|hard|certain|100%|");
    assert_string_equal(text_of(json_object_get(page, "saved"), "name"), "suspects.svg");
}

TEST(a_network_plan_has_its_findings_and_a_diagram)
{
    const json_t *page = drawn_page(state, "plan");
    assert_string_equal(text_of(page, "sections"), "Findings|Diagram|Demands|Load");
    assert_contains(text_of(page, "text"), "|capacity/latency|gradients takes");
    assert_contains(text_of(json_object_get(page, "saved"), "text"), "|<b>eu|");
}

TEST(an_aggregation_tree_is_drawn)
{
    const json_t *page = drawn_page(state, "trees");
    assert_string_equal(text_of(page, "sections"), "Jobs|On packets|Trees|Load");
    assert_contains(text_of(page, "text"), "|<b>a|" HOST "|adder of " SWITCH "|40 Gb/s|");
    assert_contains(text_of(page, "text"), "|<b>a|40 Gb/s|40 Gb/s|40 Gb/s|");
    assert_contains(text_of(json_object_get(page, "saved"), "text"), HOST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_comparison_has_every_section_and_keeps_names_as_text),
        cmocka_unit_test(a_point_stands_where_the_axis_says),
        cmocka_unit_test(a_chart_is_saved_as_svg),
        cmocka_unit_test(a_sweep_has_its_means_and_gains),
        cmocka_unit_test(a_large_fabric_is_shown_by_layer),
        cmocka_unit_test(jobs_have_a_section),
        cmocka_unit_test(tenants_have_a_section),
        cmocka_unit_test(weights_have_a_section),
        cmocka_unit_test(an_unfinished_run_says_so),
        cmocka_unit_test(a_suspect_is_listed_and_drawn),
        cmocka_unit_test(a_network_plan_has_its_findings_and_a_diagram),
        cmocka_unit_test(an_aggregation_tree_is_drawn),
    };
    return cmocka_run_group_tests(tests, open_pages, close_pages);
}
