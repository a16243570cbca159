#include "base/memory.h"
#include "fabric/fabrics.h"

#define FAR 1000

static bool may_enter(const struct topology *topology, uint32_t node, uint32_t dst)
{
    return node == dst || topology->nodes[node].is_switch;
}

/* Bellman-Ford, straight from the list of links. */
static void relax_all(const struct routes *routes, uint32_t dst, int64_t *distance)
{
    const struct topology *topology = routes->topology;
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        distance[node] = node == dst ? 0 : FAR;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < 2 * topology->n_links; i++) {
            const struct link *link = &topology->links[i / 2];
            uint32_t from = i % 2 ? link->a : link->b, to = i % 2 ? link->b : link->a;
            if (routes->link_down[i / 2] || !may_enter(topology, to, dst) ||
                distance[from] <= distance[to] + 1)
                continue;
            distance[from] = distance[to] + 1;
            changed = true;
        }
    }
}

static void assert_next_ports(const struct routes *routes, uint32_t node, uint32_t dst,
                              const int64_t *distance)
{
    uint16_t ports[MAX_PORTS];
    uint32_t count = routes_next_ports(routes, node, dst, ports), n_expected = 0;
    for (uint32_t port = 0; port < routes->topology->nodes[node].n_ports; port++) {
        const struct link_end *end = topology_port(routes->topology, node, port);
        if (routes->link_down[end->link] || !may_enter(routes->topology, end->peer, dst) ||
            distance[end->peer] + 1 != distance[node])
            continue;
        assert_true(n_expected < count);
        assert_int_equal(ports[n_expected++], port);
    }
    assert_int_equal(count, n_expected);
}

/* Returns whether all hosts reach each other. */
static bool assert_shortest(const struct routes *routes)
{
    const struct topology *topology = routes->topology;
    bool connected = true;
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t dst = topology->hosts[i];
        int64_t distance[MOST_NODES];
        relax_all(routes, dst, distance);
        for (uint32_t node = 0; node < topology->n_nodes; node++) {
            assert_next_ports(routes, node, dst, distance);
            if (may_enter(topology, node, dst))
                continue;
            assert_int_equal(routes_distance(routes, node, dst), distance[node] % FAR);
            connected &= distance[node] != FAR;
        }
    }
    return connected;
}

TEST(random_multigraphs_match_brute_force)
{
    struct cw_random random = { 1 };
    unsigned n_connected = 0, n_with_batches = 0, n_fabrics = 2000;
    for (unsigned i = 0; i < n_fabrics; i++) {
        struct cw_error err;
        struct test_fabric fabric = { 0 };
        struct random_design design = { .n_nodes = i % 50 ? 1 + i % 23 : MOST_NODES,
                                        .max_host_links = 1 + i % 3 };
        fabric_at_random(&fabric, design, &random);
        bool connected = assert_shortest(&fabric.routes);
        assert_int_equal(routes_check_all_pairs(&fabric.routes, fabric.topology.hosts,
                                                fabric.topology.n_hosts, &err),
                         connected);
        n_connected += connected;
        n_with_batches += fabric.routes.n_sets > 64;
        fabric_free(&fabric);
    }
    assert_in_range(n_connected, n_fabrics / 10, n_fabrics - n_fabrics / 10);
    assert_true(n_with_batches > 10);
}

TEST(a_fat_tree_shares_its_groups)
{
    struct test_fabric fabric;
    fabric_from_spec(&fabric, "fat-tree:k=32");
    const uint32_t *first = fabric.routes.first_group;
    assert_int_equal(fabric.routes.n_sets, 512 + 1);
    /* Up; up and each edge switch below; each pod. */
    assert_int_equal(first[1] - first[0], ROUTE_FIRST_GROUP + 1);
    assert_int_equal(first[513] - first[512], ROUTE_FIRST_GROUP + 1 + 16);
    assert_int_equal(first[1025] - first[1024], ROUTE_FIRST_GROUP + 32);
    fabric_free(&fabric);
}

static bool route_chain(uint32_t n_switches, struct cw_error *err)
{
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 2, n_switches);
    for (uint32_t node = 1; node <= n_switches; node++)
        fabric_link(&fabric, node, node + 1);
    fabric_link(&fabric, n_switches + 1, 0);
    bool ok = topology_finish(&fabric.topology, err) &&
              routes_build(&fabric.routes, &fabric.topology, NULL, err);
    if (ok)
        assert_int_equal(routes_distance(&fabric.routes, 0, 1), n_switches + 1);
    fabric_free(&fabric);
    return ok;
}

TEST(the_longest_route_is_at_the_limit)
{
    struct cw_error err;
    assert_ok(route_chain(MAX_ROUTE_DISTANCE + 1, &err));
    assert_refused(route_chain(MAX_ROUTE_DISTANCE + 2, &err), "the limit is 65,000 links");
}

static void assert_unroutable(struct test_fabric *fabric, const char *message)
{
    struct cw_error err;
    assert_ok(topology_finish(&fabric->topology, &err));
    assert_refused(routes_build(&fabric->routes, &fabric->topology, NULL, &err), message);
    fabric_free(fabric);
}

TEST(a_table_beyond_memory_is_refused)
{
    assert_in_range(memory_available(), 1 << 20, INT64_MAX - 1);
    if (memory_available() >= INT64_C(4) * MAX_HOSTS * MAX_SWITCHES)
        skip();
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, MAX_HOSTS, MAX_SWITCHES);
    for (uint32_t host = 0; host < MAX_HOSTS; host++)
        fabric_link(&fabric, host, MAX_HOSTS + host);
    assert_unroutable(&fabric, "the routing table needs 4.4 TB");
}

/* Each host is on its own choice of four switches, so their hub needs a group for each. */
TEST(too_many_groups_are_refused)
{
    struct test_fabric fabric = { 0 };
    struct cw_random random = { 2 };
    uint32_t n_hosts = 72000, n_edges = 128;
    fabric_nodes(&fabric, n_hosts, n_edges + 1);
    for (uint32_t edge = 0; edge < n_edges; edge++)
        fabric_link(&fabric, n_hosts + edge, n_hosts + n_edges);
    for (uint32_t i = 0; i < 4 * n_hosts; i++)
        fabric_link(&fabric, i / 4, n_hosts + cw_random_below(&random, n_edges));
    assert_unroutable(&fabric, "too many next-hop groups at switch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_multigraphs_match_brute_force),
        cmocka_unit_test(a_fat_tree_shares_its_groups),
        cmocka_unit_test(the_longest_route_is_at_the_limit),
        cmocka_unit_test(a_table_beyond_memory_is_refused),
        cmocka_unit_test(too_many_groups_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
