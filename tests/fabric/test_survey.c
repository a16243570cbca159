#include "fabric/fabrics.h"
#include "fabric/path_census.h"

/* Walks of exactly so many links, through switches only. The shortest walks are paths. */
static double count_walks(const struct topology *topology, uint32_t node, uint32_t dst,
                          uint32_t links)
{
    double count = 0;
    for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
        uint32_t peer = topology_port(topology, node, port)->peer;
        if (links == 1)
            count += peer == dst;
        else if (topology->nodes[peer].is_switch)
            count += count_walks(topology, peer, dst, links - 1);
    }
    return count;
}

static void check_census(const struct test_fabric *fabric)
{
    const struct topology *topology = &fabric->topology;
    struct cw_error err;
    struct path_census census, expected = { 0 };
    assert_ok(path_census_take(topology, USUAL_CENSUS_BUDGET, &census, &err));
    assert_int_equal(census.n_sources, topology->n_hosts);
    for (uint32_t i = 0; i < topology->n_hosts * topology->n_hosts; i++) {
        uint32_t src = topology->hosts[i / topology->n_hosts];
        uint32_t dst = topology->hosts[i % topology->n_hosts];
        if (src == dst)
            continue;
        uint32_t links = routes_distance(&fabric->routes, src, dst);
        struct path_class *class = &expected.classes[links];
        extent_add(&class->paths, links ? count_walks(topology, src, dst, links) : 0,
                   !class->n_pairs++);
    }
    for (uint32_t links = 0; links <= MAX_CENSUS_LINKS; links++) {
        const struct path_class *class = &census.classes[links];
        assert_int_equal(class->n_pairs, expected.classes[links].n_pairs);
        assert_memory_equal(&class->paths, &expected.classes[links].paths, sizeof class->paths);
        if (links && class->n_pairs)
            assert_true(count_walks(topology, class->src, class->dst, links) == class->paths.min);
    }
}

TEST(path_counts_equal_brute_force)
{
    struct cw_error err;
    struct cw_random random = { 7 };
    for (uint32_t round = 0; round < 300; round++) {
        struct test_fabric fabric = { 0 };
        struct random_design design = { .n_nodes = 3 + round % 14,
                                        .max_host_links = 1 + round % 3 };
        fabric_at_random(&fabric, design, &random);
        routes_free(&fabric.routes);
        assert_ok(routes_build(&fabric.routes, &fabric.topology, NULL, &err));
        check_census(&fabric);
        fabric_free(&fabric);
    }
}

TEST(a_small_budget_takes_a_sample_and_says_so)
{
    struct cw_error err;
    struct topology topology;
    struct path_census census;
    assert_ok(topology_generate("fat-tree:k=8", &topology, &err));
    assert_ok(path_census_take(&topology, 3000, &census, &err));
    assert_in_range(census.n_sources, 4, 32);
    assert_int_equal(census.classes[6].n_pairs, census.n_sources * (128 - 16));
    assert_int_equal(census.classes[6].paths.min, 16);
    topology_free(&topology);
}

static void assert_asymmetry(const struct survey *survey, struct asymmetry expected)
{
    for (uint32_t i = 0; i < survey->n_asymmetries; i++) {
        const struct asymmetry *found = &survey->asymmetries[i];
        if (found->kind == expected.kind && found->tier == expected.tier) {
            assert_memory_equal(found, &expected, sizeof expected);
            return;
        }
    }
    fail_msg("no asymmetry of kind %d in tier %u", expected.kind, (unsigned)expected.tier);
}

/* Hosts 0 to 2, leaves 3 to 5, spines 6 to 8 with two cables each, and a spare switch. */
TEST(planted_faults_are_found_and_named)
{
    struct cw_error err;
    struct survey survey;
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 3, 7);
    for (uint32_t host = 0; host < 3; host++)
        fabric_cable(&fabric, host, 3 + host, host == 2 ? 25 * GBPS : 100 * GBPS, CW_US);
    for (uint32_t i = 0; i < 18; i++)
        if (i != 7)
            fabric_cable(&fabric, 3 + i / 6, 6 + i % 3, 100 * GBPS, i == 0 ? 5 * CW_US : CW_US);
    fabric_link(&fabric, 6, 7);
    fabric_finish(&fabric, NULL);
    assert_ok(survey_topology(&fabric.topology, &survey, &err));

    assert_int_equal(survey.n_tiers, 2);
    assert_int_equal(survey.n_idle_switches, 1);
    assert_int_equal(survey.n_planes, 1);
    assert_int_equal(survey.tiers[2].n_links_across, 1);
    assert_near(survey.tiers[1].oversubscription.min, 25.0 / 600, 1e-12);
    assert_near(survey.tiers[1].oversubscription.max, 100.0 / 500, 1e-12);
    const struct asymmetry expected[] = {
        { ASYMMETRY_UPLINK_RATE, 0, 1, 3, 100 * GBPS, 25 * GBPS, 2, 5 },
        { ASYMMETRY_UPLINKS, 1, 1, 3, 6, 5, 4, NO_NODE },
        { ASYMMETRY_UPLINK_DELAY, 1, 1, 17, CW_US, 5 * CW_US, 3, 6 },
        { ASYMMETRY_CABLES, 1, 1, 9, 2, 1, 4, 7 },
        { ASYMMETRY_DOWNLINKS, 2, 1, 3, 6, 5, 7, NO_NODE },
    };
    assert_int_equal(survey.n_asymmetries, ARRAY_COUNT(expected));
    for (size_t i = 0; i < ARRAY_COUNT(expected); i++)
        assert_asymmetry(&survey, expected[i]);
    fabric_free(&fabric);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(path_counts_equal_brute_force),
        cmocka_unit_test(a_small_budget_takes_a_sample_and_says_so),
        cmocka_unit_test(planted_faults_are_found_and_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
