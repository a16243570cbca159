#include <stdio.h>

#include "fabric/fabrics.h"
#include "fabric/path_census.h"
#include "fabric/servers.h"

static struct topology generated(const char *spec, struct survey *survey)
{
    struct cw_error err;
    struct topology topology;
    assert_ok(topology_generate(spec, &topology, &err));
    assert_ok(survey_topology(&topology, survey, &err));
    return topology;
}

static void assert_tier(const struct survey *survey, uint32_t tier, uint32_t n_nodes, double down,
                        double up)
{
    const struct tier_survey *own = &survey->tiers[tier];
    assert_int_equal(own->n_nodes, n_nodes);
    assert_true(own->ports_down.min == down && own->ports_down.max == down);
    assert_true(own->ports_up.min == up && own->ports_up.max == up);
}

static uint32_t leaf_of(const struct topology *topology, uint32_t host, uint32_t port)
{
    return topology_port(topology, host, port)->peer;
}

TEST(two_tier_designs_follow_their_closed_forms)
{
    static const struct {
        const char *spec;
        uint32_t hosts, nic_ports, leaves, down, up, spines, planes;
        double oversubscription;
    } cases[] = {
        { "rail", 128, 1, 8, 16, 16, 16, 1, 1 },
        { "rail:servers=64,oversubscription=2,cables=4", 512, 1, 16, 32, 16, 4, 1, 2 },
        { "rail:servers=8,leaf_servers=4,rails=2,uplink_rate=800G", 64, 1, 4, 16, 8, 8, 1, 1 },
        { "rail:servers=8,spines=2,oversubscription=2", 64, 1, 8, 8, 2, 2, 1, 2 },
        { "rail:spines=0", 128, 1, 8, 16, 0, 0, 8, 1 },
        { "multi-plane", 128, 2, 8, 32, 32, 64, 2, 1 },
        { "multi-plane:servers=8,planes=4,spines=8", 64, 4, 8, 32, 8, 32, 4, 4 },
        { "multi-plane:servers=8,planes=8,ports=1", 64, 1, 16, 4, 4, 32, 8, 1 },
        { "dual-homed", 128, 2, 8, 32, 32, 32, 1, 1 },
        { "dual-homed:servers=8,rails=8,gpus_per_server=8", 64, 2, 32, 4, 4, 4, 1, 1 },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct survey survey;
        struct topology topology = generated(cases[i].spec, &survey);
        assert_tier(&survey, 0, cases[i].hosts, 0, cases[i].nic_ports);
        assert_tier(&survey, 1, cases[i].leaves, cases[i].down, cases[i].up);
        assert_int_equal(topology.n_switches, cases[i].leaves + cases[i].spines);
        assert_int_equal(survey.n_planes, cases[i].planes);
        assert_int_equal(survey.n_asymmetries, 0);
        assert_near(topology_oversubscription(&topology), cases[i].oversubscription, 1e-12);
        assert_int_equal(servers_regular_size(&topology), 8);
        assert_int_equal(topology.nvlink_rate, 2880 * GBPS);
        topology_free(&topology);
    }
}

TEST(gpus_share_a_leaf_only_on_one_rail_of_one_group)
{
    struct survey survey;
    struct topology topology =
        generated("rail:servers=7,leaf_servers=3,gpus_per_server=4", &survey);
    for (uint32_t a = 0; a < topology.n_hosts; a++) {
        assert_int_equal(topology.nodes[a].server, a / 4 + 1);
        for (uint32_t b = 0; b < a; b++)
            assert_int_equal(leaf_of(&topology, a, 0) == leaf_of(&topology, b, 0),
                             a % 4 == b % 4 && a / 12 == b / 12);
    }
    topology_free(&topology);
}

static double paths_of_longest(const char *spec, uint32_t links)
{
    struct cw_error err;
    struct survey survey;
    struct path_census census;
    struct topology topology = generated(spec, &survey);
    assert_ok(path_census_take(&topology, USUAL_CENSUS_BUDGET, &census, &err));
    assert_int_equal(census.classes[0].n_pairs + census.classes[links + 2].n_pairs, 0);
    assert_true(census.classes[links].paths.min == census.classes[links].paths.max);
    topology_free(&topology);
    return census.classes[links].paths.min;
}

TEST(a_packet_changes_sides_only_under_common_spines)
{
    assert_int_equal(paths_of_longest("multi-plane:servers=8,spines=3", 4), 2 * 3);
    assert_int_equal(paths_of_longest("dual-homed:servers=8,spines=3", 4), 2 * 3 * 2);
}

TEST(meta_has_the_published_counts)
{
    struct survey survey;
    struct topology topology = generated("meta-24k", &survey);
    assert_tier(&survey, 0, 24576, 0, 1);
    assert_tier(&survey, 1, 8 * 192, 16, 16);
    assert_near(survey.tiers[1].oversubscription.max, 1, 1e-12);
    assert_near(survey.tiers[2].oversubscription.max, 7, 0.02);
    assert_near(survey.tiers[0].rate_up, 24576 * 400e9, 1e-12);
    assert_int_equal(leaf_of(&topology, 0, 0), leaf_of(&topology, 15, 0));
    topology_free(&topology);
    topology = generated("meta-24k:pods=2,racks=3", &survey);
    assert_near(topology_oversubscription(&topology), 7, 1e-5);
    topology_free(&topology);
}

TEST(hpn_has_the_published_counts)
{
    struct survey survey;
    struct topology topology = generated("alibaba-hpn", &survey);
    assert_tier(&survey, 0, 15360, 0, 2);
    assert_tier(&survey, 1, 240, 128, 60);
    assert_tier(&survey, 2, 2 * 60, 120, 0);
    assert_int_equal(survey.n_planes, 2);
    assert_near(survey.tiers[0].rate_up, 15360 * 2 * 200e9, 1e-12);
    assert_near(survey.tiers[1].oversubscription.max, 1.067, 1e-3);
    topology_free(&topology);
    topology = generated("alibaba-hpn:pods=2", &survey);
    assert_tier(&survey, 2, 2 * 2 * 60, 120, 8);
    assert_near(survey.tiers[2].oversubscription.max, 15, 1e-12);
    topology_free(&topology);
}

TEST(the_superpod_has_the_published_counts)
{
    static const uint32_t table[][4] = {
        { 512, 16, 8, 0 },      { 1024, 32, 16, 0 },     { 2048, 64, 32, 0 },
        { 4096, 128, 128, 64 }, { 8192, 256, 256, 128 }, { 16384, 512, 512, 256 },
    };
    for (size_t i = 0; i < ARRAY_COUNT(table); i++) {
        char spec[64];
        struct survey survey;
        uint32_t gpus = table[i][0], cores = table[i][3];
        snprintf(spec, sizeof spec, "dgx-superpod:servers=%u", (unsigned)gpus / 8);
        struct topology topology = generated(spec, &survey);
        assert_tier(&survey, 1, table[i][1], 32, 32);
        assert_tier(&survey, 2, table[i][2], cores ? 32 : 64, cores ? 32 : 0);
        assert_tier(&survey, 3, cores, cores ? 64 : 0, 0);
        assert_int_equal(topology.n_links, gpus * (cores ? 3 : 2));
        assert_int_equal(survey.n_asymmetries, 0);
        topology_free(&topology);
    }
}

TEST(a_superpod_of_any_size_is_whole_and_fits_its_switches)
{
    for (unsigned servers = 1; servers <= 64; servers++) {
        char spec[96];
        struct cw_error err;
        struct test_fabric fabric = { 0 };
        snprintf(spec, sizeof spec, "dgx-superpod:servers=%u,leaf_servers=4,gpus_per_server=2",
                 servers);
        fabric_from_spec(&fabric, spec);
        const struct topology *topology = &fabric.topology;
        assert_ok(routes_check_all_pairs(&fabric.routes, topology->hosts, topology->n_hosts, &err));
        assert_near(topology_oversubscription(topology), 1, 1e-12);
        for (uint32_t node = 0; node < topology->n_nodes; node++)
            assert_in_range(topology->nodes[node].n_ports, 1, 8);
        fabric_free(&fabric);
    }
}

TEST(impossible_designs_are_refused)
{
    static const char *const cases[][2] = {
        { "rail:rails=3", "8 GPUs do not spread evenly over 3 rails" },
        { "rail:oversubscription=3", "needs 5.33333 spines" },
        { "rail:spines=0,oversubscription=2", "spines=0 leaves no uplinks" },
        { "rail:spines=4,uplink_rate=400G,oversubscription=2", "oversubscription of 4, not 2" },
        { "rail:servers=1000000", "too many hosts" },
        { "rail:servers=20000", "too many ports on each spine" },
        { "rail:nvlink_rate=1K", "NVLink rate" },
        { "multi-plane:planes=4,ports=3", "ports=3 does not divide planes=4" },
        { "multi-plane:planes=4,ports=1,rails=2", "a multiple of 4" },
        { "dgx-superpod:leaf_servers=24", "a power of two" },
        { "dgx-superpod:servers=9000", "three tiers of such switches cannot" },
        { "star:hosts=6,gpus_per_server=4", "6 hosts do not fill servers of 4" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct topology topology;
        assert_refused(topology_generate(cases[i][0], &topology, &err), cases[i][1]);
        topology_free(&topology);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_tier_designs_follow_their_closed_forms),
        cmocka_unit_test(gpus_share_a_leaf_only_on_one_rail_of_one_group),
        cmocka_unit_test(a_packet_changes_sides_only_under_common_spines),
        cmocka_unit_test(meta_has_the_published_counts),
        cmocka_unit_test(hpn_has_the_published_counts),
        cmocka_unit_test(the_superpod_has_the_published_counts),
        cmocka_unit_test(a_superpod_of_any_size_is_whole_and_fits_its_switches),
        cmocka_unit_test(impossible_designs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
