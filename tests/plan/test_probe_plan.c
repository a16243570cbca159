/* Plans of probes, against worked examples, brute force and simulated packets. */
#include <string.h>

#include "plan/probes.h"
#include "sim/runs.h"

TEST(the_worked_example_has_its_signatures)
{
    static const char *const signatures[] = { "012",  "3",  "04",  "1",  "23",  "4",
                                              "0123", "13", "014", "14", "234", "34" };
    struct example example;
    example_start(&example);
    example_add_five(&example);
    for (uint32_t edge = 0; edge < 12; edge++) {
        struct crossings column = probe_column(&example.plan.columns, edge);
        char digits[6] = "";
        for (uint32_t i = 0; i < column.count; i++)
            digits[i] = (char)('0' + column.items[i].index);
        assert_string_equal(digits, signatures[edge]);
    }
    assert_int_equal(example.plan.coverage.n_distinct, 12);
    assert_int_equal(example.plan.coverage.to_identify, 4);
    example_free(&example);

    example_start(&example);
    plan_add(&example.plan, 0, 2, 49152);
    plan_add(&example.plan, 1, 4, 49152);
    plan_add(&example.plan, 3, 5, 49160);
    assert_int_equal(example.plan.coverage.n_covered, 12);
    assert_true(example.plan.coverage.n_distinct < 12);
    probe_set_free(&example.plan.set);
    plan_choose(&example.plan, 1);
    assert_int_equal(example.plan.coverage.n_distinct, 12);
    assert_in_range(example.plan.set.count, 5, 7);
    example_free(&example);
}

TEST(fat_trees_are_covered_near_the_bound)
{
    static const struct {
        const char *spec;
        uint32_t to_cover, to_identify;
    } cases[] = { { "fat-tree:k=4", 8, 11 }, { "fat-tree:k=8", 64, 86 } };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct test_fabric fabric = { 0 };
        struct probe_plan plan;
        fabric_from_spec(&fabric, cases[i].spec);
        plan_start(&plan, &fabric, IDEAL, PROBE_ROUND_TRIP);
        plan_choose(&plan, 1);
        assert_int_equal(plan.coverage.n_distinct, fabric.topology.n_links);
        assert_int_equal(plan.coverage.to_cover, cases[i].to_cover);
        assert_int_equal(plan.coverage.to_identify, cases[i].to_identify);
        assert_in_range(plan.set.count, cases[i].to_identify, 1.3 * cases[i].to_identify);
        probe_plan_free(&plan);
        fabric_free(&fabric);
    }
}

static bool are_alike(const struct probe_set *set, uint32_t a, uint32_t b)
{
    for (uint32_t i = 0; i < set->count; i++)
        if (row_crosses(probe_row(set, i), a) != row_crosses(probe_row(set, i), b))
            return false;
    return true;
}

static uint32_t count_missed(const struct probe_plan *plan, uint32_t *n_crossed)
{
    const struct topology *topology = plan->fabric.topology;
    uint32_t n_missed = 0, n_hosts = topology->n_hosts;
    for (uint32_t i = 0; i < 4 * n_hosts * n_hosts; i++) {
        struct five_tuple tuple = { topology->hosts[i % n_hosts],
                                    topology->hosts[i / n_hosts % n_hosts], (uint16_t)(50000 + i),
                                    ROCE_PORT };
        struct traced_probe traced;
        if (!probe_trace(&plan->fabric, tuple, &traced))
            continue;
        *n_crossed += traced.count;
        for (uint32_t j = 0; j < traced.count; j++)
            n_missed += !probe_column(&plan->columns, traced.edges[j].index).count;
    }
    return n_missed;
}

TEST(random_fabrics_agree_with_brute_force)
{
    struct cw_random random = { 7 };
    uint32_t n_missed = 0, n_crossed = 0;
    for (int round = 0; round < 30; round++) {
        struct test_fabric fabric = { 0 };
        struct probe_plan plan;
        struct random_design design = { .n_nodes = 16, .max_host_links = 1 + round % 2 };
        fabric_at_random(&fabric, design, &random);
        routes_free(&fabric.routes);
        struct cw_error err;
        assert_ok(routes_build(&fabric.routes, &fabric.topology, NULL, &err));
        plan_start(&plan, &fabric, IDEAL, (enum probe_mode)(round % 3));
        plan_choose(&plan, 1 + round / 15);
        assert_true(plan.set.count >= plan.coverage.to_cover);
        assert_true(plan.set.count >= plan.coverage.to_identify);
        for (uint32_t a = 0; a < plan.fabric.n_edges; a++)
            for (uint32_t b = 0; b < a; b++)
                assert_int_equal(plan.columns.leader[a] == plan.columns.leader[b],
                                 are_alike(&plan.set, a, b));
        n_missed += count_missed(&plan, &n_crossed);
        probe_plan_free(&plan);
        fabric_free(&fabric);
    }
    /* The search is no proof, but it should seldom miss a link that traffic uses. */
    assert_true(n_crossed > 10000);
    assert_in_range(n_missed, 0, n_crossed / 1000);
}

static void check_packets(const struct probe_plan *plan, uint32_t probe)
{
    const struct topology *topology = plan->fabric.topology;
    struct five_tuple tuple = plan->set.probes[probe].tuple;
    struct trial trial = RUN_TO_END(.topology = topology, FLOWS({ .src = tuple.src,
                                                                  .dst = tuple.dst,
                                                                  .bytes = 1000,
                                                                  .sport = tuple.sport }));
    uint8_t seen[256] = { 0 }, predicted[256] = { 0 };
    assert_true(plan->fabric.n_edges <= sizeof seen);
    for (uint32_t port = 0; port < 2 * topology->n_links; port++)
        if ((int64_t)trial.result.ports[port].bytes >
            (plan->fabric.mode == PROBE_ROUND_TRIP ? 0 : 1000))
            seen[edge_of_port(&plan->fabric, port)]++;
    struct crossings row = probe_row(&plan->set, probe);
    for (uint32_t i = 0; i < row.count; i++)
        predicted[row.items[i].index] = row.items[i].times;
    assert_memory_equal(seen, predicted, sizeof seen);
    trial_free(&trial);
}

TEST(packets_and_their_replies_take_the_predicted_paths)
{
    static const char *const specs[] = { "fat-tree:k=4",
                                         "leaf-spine:leaves=3,spines=2,hosts=2,cables=2" };
    for (int i = 0; i < 6; i++) {
        struct test_fabric fabric = { 0 };
        struct probe_plan plan;
        fabric_from_spec(&fabric, specs[i / 3]);
        plan_start(&plan, &fabric, IDEAL, (enum probe_mode)(i % 3));
        plan_choose(&plan, 1);
        assert_int_equal(plan.coverage.n_covered, plan.fabric.n_edges);
        for (uint32_t probe = 0; probe < plan.set.count; probe++)
            check_packets(&plan, probe);
        probe_plan_free(&plan);
        fabric_free(&fabric);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_example_has_its_signatures),
        cmocka_unit_test(fat_trees_are_covered_near_the_bound),
        cmocka_unit_test(random_fabrics_agree_with_brute_force),
        cmocka_unit_test(packets_and_their_replies_take_the_predicted_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
