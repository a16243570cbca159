#include "fabric/fabrics.h"

static void assert_peers_rise(const struct topology *topology)
{
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        assert_int_equal(topology->nodes[node].is_switch, node >= topology->n_hosts);
        for (uint32_t port = 1; port < topology->nodes[node].n_ports; port++)
            assert_true(topology_port(topology, node, port - 1)->peer <=
                        topology_port(topology, node, port)->peer);
    }
}

TEST(counts_follow_the_closed_forms)
{
    static const struct {
        const char *spec;
        uint32_t hosts, switches, links;
        double oversubscription;
    } cases[] = {
        { "star:hosts=5", 5, 1, 5, 1 },
        { "leaf-spine", 128, 16, 128 + 64, 2 },
        { "Leaf-Spine: leaves = 3, spines=2, hosts=4, cables=2,", 12, 5, 12 + 12, 1 },
        { "leaf-spine:oversubscription=4", 128, 8 + 4, 128 + 32, 4 },
        { "leaf-spine:oversubscription=1,uplink_rate=400G,cables=2", 128, 8 + 2, 128 + 32, 1 },
        { "leaf-spine:oversubscription=4,spines=2", 128, 8 + 2, 128 + 16, 4 },
        { "leaf-spine:oversubscription=1.333", 128, 8 + 12, 128 + 96, 4.0 / 3 },
        { "leaf-spine:oversubscription=2,spines=8,uplink_rate=100G", 128, 16, 192, 2 },
        { "leaf-spine:leaves=2,hosts=4,rate=25G,spine_rates=10G/10G/10G/10G/1G/1G", 8, 8, 20,
          100.0 / 42 },
        { "fat-tree:k=2", 2, 5, 6, 1 },
        { "fat-tree:k=16", 16 * 16 * 16 / 4, 5 * 16 * 16 / 4, 3 * 16 * 16 * 16 / 4, 1 },
        { "fat-tree:k=8,oversubscription=2", 256, 80, 256 + 256, 2 },
        { "fat-tree:k=4,uplink_rate=25G", 16, 20, 48, 4 },
        { "fat-tree:k=4,uplink_rate=400G,oversubscription=1", 64, 20, 64 + 32, 1 },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct topology topology;
        assert_true(topology_is_spec(cases[i].spec));
        assert_ok(topology_generate(cases[i].spec, &topology, &err));
        assert_int_equal(topology.n_hosts, cases[i].hosts);
        assert_int_equal(topology.n_switches, cases[i].switches);
        assert_int_equal(topology.n_links, cases[i].links);
        assert_near(topology_oversubscription(&topology), cases[i].oversubscription, 1e-12);
        assert_peers_rise(&topology);
        topology_free(&topology);
    }
}

TEST(each_link_gets_its_own_rate_and_delay)
{
    struct test_fabric fabric;
    fabric_from_spec(&fabric, "leaf-spine:leaves=2,hosts=1,rate=25G,host_delay=5ns,delay=2us,"
                              "cables=2,spine_rates=10Gb/s/1G/40 Gbit/s");
    static const int64_t gbps[] = { 25, 10, 10, 1, 1, 40, 40 };
    assert_int_equal(fabric.topology.nodes[3].n_ports, ARRAY_COUNT(gbps));
    for (uint32_t port = 0; port < ARRAY_COUNT(gbps); port++) {
        struct link link = fabric.topology.links[topology_port(&fabric.topology, 3, port)->link];
        assert_int_equal(link.rate, gbps[port] * GBPS);
        assert_int_equal(link.delay, port ? 2 * CW_US : 5 * CW_NS);
    }
    fabric_free(&fabric);
}

TEST(a_fat_tree_has_k_ports_everywhere_and_three_distances)
{
    struct test_fabric fabric;
    fabric_from_spec(&fabric, "fat-tree:k=6");
    for (uint32_t i = 0; i < fabric.topology.n_switches; i++)
        assert_int_equal(fabric.topology.nodes[fabric.topology.switches[i]].n_ports, 6);
    for (uint32_t a = 0; a < 54; a++)
        for (uint32_t b = 0; b < a; b++)
            assert_int_equal(routes_distance(&fabric.routes, a, b),
                             2 + 2 * (a / 3 != b / 3) + 2 * (a / 9 != b / 9));
    fabric_free(&fabric);
}

TEST(every_example_works)
{
    size_t i = 0;
    for (; topology_kind(i); i++) {
        struct test_fabric fabric;
        fabric_from_spec(&fabric, topology_kind(i)->example);
        fabric_free(&fabric);
    }
    assert_true(i >= 3);
    assert_false(topology_is_spec("star.txt"));
}

TEST(bad_specs_are_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        { "fattree:k=4", "no topology 'fattree' (did you mean 'fat-tree'?)" },
        { "fat-tree:k=5", "fat-tree:k=5: k must be even" },
        { "fat-tree:k=162", "too many hosts: 1,062,882, and the limit is 1,048,576" },
        { "fat-tree:k=4096", "too many hosts" },
        { "fat-tree:k=4,oversubscription=1.2", "needs 2.4 hosts on each edge switch" },
        { "fat-tree:k=2,oversubscription=4096", "too many ports on each edge switch" },
        { "star:hosts=4097", "hosts: 4097 is out of range" },
        { "star:rate=100", "needs a unit" },
        { "leaf-spine:leaves=4096,spines=4000,hosts=1", "too many links" },
        { "leaf-spine:hosts=4090", "too many ports on each leaf: 4,098" },
        { "leaf-spine:leaves=3000,cables=2", "too many ports on each spine" },
        { "leaf-spine:oversubscription=3", "needs 5.33333 spines" },
        { "leaf-spine:oversubscription=3,spines=8,uplink_rate=100G", "of 2, not 3" },
        { "leaf-spine:oversubscription=3,spine_rates=400G/400G", "of 2, not 3" },
        { "leaf-spine:oversubscription=4096,spines=8,rate=1M", "rate of 488bps is out of range" },
        { "leaf-spine:spines=3,spine_rates=1G/1G", "spine_rates lists 2, but spines=3" },
        { "leaf-spine:uplink_rate=1G,spine_rates=1G", "keep one" },
        { "leaf-spine:spine_rates=1G//1G", "spine_rates: '' is not a rate" },
        { "leaf-spine:spine_rates=1G/0", "out of range" },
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
        cmocka_unit_test(counts_follow_the_closed_forms),
        cmocka_unit_test(each_link_gets_its_own_rate_and_delay),
        cmocka_unit_test(a_fat_tree_has_k_ports_everywhere_and_three_distances),
        cmocka_unit_test(every_example_works),
        cmocka_unit_test(bad_specs_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
