#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "format/input.h"
#include "support/program.h"

#define TIER(n, rest) "Tier " #n "\nDownlink_speed_Gbps 100\nDownlink_Latency_ns 1000\n" rest "\n"
#define LEAVES TIER(0, "Radix_Down 2\nRadix_Up 2")
#define TWO_TIERS "Nodes 4\nTiers 2\nPodsize 4\n" LEAVES TIER(1, "Radix_Down 2")
#define HEAD(connections, triggers)                                                                \
    "Nodes 4\nConnections " #connections "\nTriggers " #triggers "\n"

struct loaded {
    struct topology topology;
    struct routes routes;
    struct workload *workload;
};

static bool load(const char *topology, const char *flows, struct loaded *loaded,
                 struct cw_error *err)
{
    *loaded = (struct loaded){ 0 };
    return read_topology(topology, &loaded->topology, NULL, err) &&
           (!flows || (routes_build(&loaded->routes, &loaded->topology, NULL, err) &&
                       read_flows(flows, &loaded->routes, &loaded->workload, NULL, err)));
}

static bool load_text(const char *topology, const char *flows, struct loaded *loaded,
                      struct cw_error *err)
{
    return load(temp_file("t", topology).text, flows ? temp_file("f", flows).text : NULL, loaded,
                err);
}

static void unload(struct loaded *loaded)
{
    workload_free(loaded->workload);
    routes_free(&loaded->routes);
    topology_free(&loaded->topology);
}

TEST(three_tiers_are_wired_pod_by_pod)
{
    struct cw_error err;
    struct loaded loaded;
    assert_ok(load_text("# a comment\r\nnodes 4\r\nTIERS\t3\r\nPodsize 2\r\n" LEAVES TIER(
                            1, "Radix_Down 1\nRadix_Up 4\nSwitch_Latency_ns 200")
                            TIER(2, "Radix_Down 4\nBundle 2\nSwitch_Latency_ns 400"),
                        NULL, &loaded, &err));
    char text[512] = "";
    for (size_t i = 0, used = 0; i < loaded.topology.n_links; i++) {
        const struct link *link = &loaded.topology.links[i];
        used += (size_t)snprintf(text + used, sizeof text - used, "%" PRIu32 "-%" PRIu32 " ",
                                 link->a, link->b);
        assert_int_equal(link->delay, (i < 4 ? 1000 : i < 8 ? 1100 : 1300) * CW_NS);
    }
    assert_string_equal(text,
                        "0-4 1-4 2-5 3-5 4-6 4-7 5-8 5-9 6-10 6-10 6-12 6-12 7-11 7-11 7-13 7-13 "
                        "8-10 8-10 8-12 8-12 9-11 9-11 9-13 9-13 ");
    unload(&loaded);
}

/* Each flow takes 10 us. `expected` has "id@start/queue pair" for each, in order. */
static void check_starts(const char *flows, const char *expected)
{
    struct cw_error err;
    struct loaded loaded;
    char text[256] = "";
    assert_ok(load_text(TWO_TIERS, flows, &loaded, &err));
    const struct workload_ops *ops = loaded.workload->ops;
    for (size_t used = 0; ops->next_start(loaded.workload) != CW_NEVER;) {
        struct flow flow;
        assert_ok(ops->take(loaded.workload, &flow, &err));
        used += (size_t)snprintf(text + used, sizeof text - used, "%" PRIu64 "@%g/%" PRIu32 " ",
                                 flow.id, (double)flow.start / CW_US, flow.queue_pair);
        if (ops->finished)
            ops->finished(loaded.workload, flow.id, flow.start + 10 * CW_US);
    }
    assert_string_equal(text, expected);
    unload(&loaded);
}

TEST(connections_start_by_time_or_by_trigger)
{
    check_starts(HEAD(3, 0) "0->1 start 2.5 size 9\n0->1 id 7 msg start 0 size 9\n"
                            "0->1 size 9 id 7 msg 2 start 0",
                 "1@0/7 2@0/7 0@2.5/0 ");
    check_starts(HEAD(3, 1) "0->1 start 1 size 9 send_done_trigger 5\n1->2 trigger 5 size 9\n"
                            "1->3 trigger 5 size 9\ntrigger id 5 oneshot\n",
                 "0@1/0 1@11/0 2@11/0 ");
    check_starts(HEAD(3, 1) "trigger id 5 multishot\n0->1 start 1 size 9 send_done_trigger 5\n"
                            "1->2 trigger 5 size 9 recv_done_trigger 5\n1->3 trigger 5 size 9\n",
                 "0@1/0 1@11/0 2@21/0 ");
    check_starts(
        HEAD(3, 1) "1->3 trigger 5 size 9\n0->1 start 1 size 9 send_done_trigger 5\n"
                   "1->2 start 4 size 9 send_done_trigger 5\ntrigger id 5 barrier count 2\n",
        "1@1/0 2@4/0 0@14/0 ");
}

TEST(mistakes_are_named)
{
    static const char *const cases[][3] = {
        { TWO_TIERS "Radix_Dwn 2\n", NULL,
          "t:13: 'Radix_Dwn' is no key of a .topo file (did you mean 'Radix_Down'?)" },
        { TWO_TIERS "Radix_Down 2\n", NULL, "t:13: Radix_Down is given twice" },
        { TWO_TIERS "Bundle 0\n", NULL, "t:13: Bundle: 0 is out of range" },
        { TWO_TIERS "Bundle 2\n", NULL, "t:12: Radix_Down is 2, but 2 ToRs in a pod" },
        { TWO_TIERS "Tier 2\n", NULL, "t:13: the file declares 2 tiers" },
        { "Nodes 4\nTiers 2\nPodsize 4\n" LEAVES, NULL,
          "t:2: there are 2 tiers, but no block 'Tier 1'" },
        { "Nodes 5\nTiers 2\nPodsize 5\n" LEAVES TIER(1, "Radix_Down 2"), NULL,
          "t:3: Podsize 5 is no multiple" },
        { "Nodes 4\nTiers 2\nRadix_Down 2\n", NULL, "t:3: Radix_Down belongs to a tier" },
        { HEAD(1, 0), NULL, "looks like a flow file" },
        { TWO_TIERS, TWO_TIERS, "looks like a topology" },
        { TWO_TIERS, "Nodes 5\nConnections 1\n", "f:1: the file is for 5 nodes" },
        { TWO_TIERS, HEAD(2, 0) "0->1 start 0 size 9",
          "f:2: the file declares 2 Connections, but has 1" },
        { TWO_TIERS, HEAD(1, 0) "0->4 start 0 size 9", "f:4: no host 4" },
        { TWO_TIERS, HEAD(1, 0) "0 -> 1 start 0 size 9", "without blanks" },
        { TWO_TIERS, HEAD(1, 0) "0->1 start 0", "f:4: the connection has no size" },
        { TWO_TIERS, HEAD(1, 0) "0->1 start 0 size", "f:4: size has no value" },
        { TWO_TIERS, HEAD(1, 0) "0->1 size 9", "either 'start" },
        { TWO_TIERS, HEAD(1, 0) "0->1 size 9 trigger 1", "f:4: the file declares no Triggers" },
        { TWO_TIERS, HEAD(1, 1) "0->1 size 9 trigger 1\ntrigger id 2 oneshot",
          "f:4: trigger 1 is not defined" },
        { TWO_TIERS, HEAD(1, 1) "0->1 size 9 trigger 1\ntrigger id 1 barrier",
          "f:5: write a trigger as" },
        { TWO_TIERS, HEAD(1, 1) "0->1 size 9 trigger 1 send_done_trigger 1\ntrigger id 1 oneshot",
          "f:5: trigger 1 is not activated often enough" },
        { TWO_TIERS, HEAD(1, 0) "failure switch_type AGG switch_id 0 link_id 0",
          "faults=link-down" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct loaded loaded;
        assert_refused(load_text(cases[i][0], cases[i][1], &loaded, &err), cases[i][2]);
        unload(&loaded);
    }
}

TEST(a_run_cut_short_counts_the_flows_that_still_wait)
{
    temp_file("t", TWO_TIERS);
    temp_file("f", HEAD(2, 1) "0->3 start 0 size 1000000 send_done_trigger 1\n"
                              "3->0 trigger 1 size 9\ntrigger id 1 oneshot\n");
    assert_runs("closwork run --preset uet --topology ./t --flows ./f");
    assert_exits("closwork run --topology ./t --flows ./f --set until=20us --json > short", 1, "");
    assert_near(json_figure("short", "flows.total"), 2, 0);
}

static struct path sample(const char *name)
{
    return shared_path(path_in("samples/htsim", name).text);
}

TEST(public_samples_load)
{
    static const struct {
        const char *topology, *flows;
        uint32_t n_switches, n_links, n_flows;
    } cases[] = {
        { "fat_tree_1024_1os.topo", "perm_1024n_1024c_0u_2000000b.cm", 320, 3072, 1024 },
        { "fat_tree_128_4os.topo", "outcast_incast.cm", 68, 288, 21 },
        { "fat_tree_8192_8os.topo", "gen_random_incast_8192n_32c_16us_2Ms.cm", 672, 11264, 32 },
        { "leaf_spine_8192_400g_4_to_1.topo", "incast.cm", 144, 10240, 15 },
        { "leaf_spine_tiny.topo", "perm_32n_32c_2MB.cm", 6, 40, 32 },
        { "leaf_spine_tiny.topo", "alltoall_serial_16n.cm", 6, 40, 240 },
        { "leaf_spine_tiny.topo", "one.cm", 6, 40, 1 },
        { "test.topo", "test_cr_1f10m10p.cm", 12, 32, 10 },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct loaded loaded;
        assert_ok(load(sample(cases[i].topology).text, sample(cases[i].flows).text, &loaded, &err));
        assert_int_equal(loaded.topology.n_switches, cases[i].n_switches);
        assert_int_equal(loaded.topology.n_links, cases[i].n_links);
        assert_near(loaded.workload->n_flows, cases[i].n_flows, 0);
        unload(&loaded);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_tiers_are_wired_pod_by_pod),
        cmocka_unit_test(connections_start_by_time_or_by_trigger),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_run_cut_short_counts_the_flows_that_still_wait),
        cmocka_unit_test(public_samples_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
