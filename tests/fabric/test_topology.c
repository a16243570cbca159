#include <math.h>
#include <stdio.h>

#include "fabric/fabrics.h"

TEST(ports_pair_up_in_the_order_of_the_links)
{
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 3, 1);
    fabric_link(&fabric, 3, 1);
    fabric_link(&fabric, 0, 3);
    fabric_link(&fabric, 1, 3);
    fabric_finish(&fabric, NULL);
    const struct topology *topology = &fabric.topology;
    assert_int_equal(topology->nodes[2].n_ports, 0);
    for (uint32_t port = 0; port < 3; port++) {
        const struct link_end *end = topology_port(topology, 3, port);
        const struct link_end *back = topology_port(topology, end->peer, end->peer_port);
        assert_int_equal(end->link, port);
        assert_int_equal(back->link, port);
        assert_int_equal(back->peer, 3);
        assert_int_equal(back->peer_port, port);
    }
    fabric_free(&fabric);
}

TEST(nodes_go_by_name_or_else_by_number)
{
    struct cw_error err;
    struct topology topology = { 0 };
    struct short_text scratch;
    char name[32];
    assert_ok(topology_add_node(&topology, NULL, false, &err));
    for (unsigned i = 1; i <= 5000; i++) {
        snprintf(name, sizeof name, "gpu-%u", i);
        assert_ok(topology_add_node(&topology, name, false, &err));
    }
    for (uint32_t i = 0; i <= 5000; i++)
        assert_int_equal(topology_find(&topology, topology_name(&topology, i, &scratch)), i);
    static const char *const unknown[] = { "1", "", "gpu-0", "-0", "0x0", "18446744073709551616" };
    for (size_t i = 0; i < ARRAY_COUNT(unknown); i++)
        assert_int_equal(topology_find(&topology, unknown[i]), NO_NODE);

    assert_refused(topology_add_node(&topology, "gpu-77", true, &err), "called 'gpu-77'");
    assert_refused(topology_add_node(&topology, "0", true, &err), "called '0'");
    assert_refused(topology_add_node(&topology, "", true, &err), "empty");
    assert_ok(topology_add_node(&topology, "5002", true, &err));
    assert_refused(topology_add_node(&topology, NULL, true, &err), "called '5002'");
    topology_free(&topology);
}

TEST(bad_links_are_refused)
{
    static const struct {
        struct link link;
        const char *message;
    } cases[] = {
        { { 0, 2, GBPS, 0, 0 }, "no node 2: there are 2 nodes" },
        { { 1, 1, GBPS, 0, 0 }, "node 1 to itself" },
        { { 0, 1, MIN_LINK_RATE - 1, 0, 0 }, "rate of 999.999K is out of range; give 1M to 100T" },
        { { 0, 1, MAX_LINK_RATE + 1, 0, 0 }, "rate" },
        { { 0, 1, GBPS, -1, 0 }, "delay" },
        { { 0, 1, GBPS, MAX_LINK_DELAY + 1, 0 }, "delay" },
        { { 0, 1, GBPS, 0, 1.5 }, "loss of 1.5" },
        { { 0, 1, GBPS, 0, NAN }, "loss" },
    };
    struct cw_error err;
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 1, 1);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_refused(topology_add_link(&fabric.topology, cases[i].link, &err), cases[i].message);
    assert_int_equal(fabric.topology.n_links, 0);

    for (int i = 0; i < MAX_PORTS; i++)
        fabric_link(&fabric, 0, 1);
    assert_refused(topology_add_link(&fabric.topology, fabric.topology.links[0], &err),
                   "too many ports on node 0: the limit is 4,096");
    fabric_free(&fabric);
}

TEST(the_host_after_the_limit_is_refused)
{
    struct cw_error err;
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, MAX_HOSTS, 1);
    assert_refused(topology_add_node(&fabric.topology, NULL, false, &err), "too many hosts");
    fabric_free(&fabric);
}

/* Switches 8 and 9 have four hosts each, and 10 to 12 have none. */
static double oversubscription_with(const uint32_t (*links)[2], size_t n_links)
{
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 8, 5);
    for (uint32_t host = 0; host < 8; host++)
        fabric_link(&fabric, host, 8 + host / 4);
    for (size_t i = 0; i < n_links; i++)
        fabric_link(&fabric, links[i][0], links[i][1]);
    fabric_finish(&fabric, NULL);
    double ratio = topology_oversubscription(&fabric.topology);
    fabric_free(&fabric);
    return ratio;
}

TEST(a_dumbbell_is_oversubscribed_by_its_middle_link)
{
    static const uint32_t links[][2] = { { 8, 9 } };
    assert_near(oversubscription_with(links, ARRAY_COUNT(links)), 4, 0);
}

TEST(an_empty_leaf_is_no_tier)
{
    static const uint32_t links[][2] = { { 8, 11 }, { 8, 12 },  { 9, 11 },
                                         { 9, 12 }, { 10, 11 }, { 10, 12 } };
    assert_near(oversubscription_with(links, ARRAY_COUNT(links)), 2, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ports_pair_up_in_the_order_of_the_links),
        cmocka_unit_test(nodes_go_by_name_or_else_by_number),
        cmocka_unit_test(bad_links_are_refused),
        cmocka_unit_test(the_host_after_the_limit_is_refused),
        cmocka_unit_test(a_dumbbell_is_oversubscribed_by_its_middle_link),
        cmocka_unit_test(an_empty_leaf_is_no_tier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
