#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "plan/models.h"
#include "plan/steer/connections.h"
#include "plan/steer/reach.h"

#define MOST_HOSTS 512

static const struct hashing ideal = { HASH_IDEAL, 1, NULL };

static void add(struct steered_list *list, uint32_t src, uint32_t dst, double bytes)
{
    struct cw_error err;
    struct steered connection = { src, dst, 0, 0, ROCE_PORT, list->count, bytes, false };
    assert_ok(steered_add(list, connection, &err));
}

static void add_permutation(struct steered_list *list, const struct topology *topology,
                            struct cw_random *random)
{
    uint32_t to[MOST_HOSTS] = { 0 };
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t other = cw_random_below(random, i + 1);
        to[i] = to[other];
        to[other] = topology->hosts[i];
    }
    for (uint32_t i = 0; i < topology->n_hosts; i++)
        if (to[i] != topology->hosts[i])
            add(list, topology->hosts[i], to[i], 1e6);
}

/* In seconds, from the ports alone. */
static double busiest(const struct routes *routes, struct hashing hashing,
                      const struct steered_list *list)
{
    const struct topology *topology = routes->topology;
    double *loads = calloc(2 * (size_t)topology->n_links, sizeof *loads), most = 0;
    for (size_t i = 0; loads && i < list->count; i++) {
        uint32_t path[MAX_PATH_LINKS];
        uint32_t length =
            hash_path(routes, hashing, steered_tuple(&list->items[i]), path, MAX_PATH_LINKS);
        for (uint32_t *link = path; link < path + length; link++) {
            loads[*link] += 8 * list->items[i].bytes /
                            (double)topology->links[topology->ports[*link].link].rate;
            most = fmax(most, loads[*link]);
        }
    }
    free(loads);
    return most;
}

static void check_permutations(const struct test_fabric *fabric, struct hashing hashing,
                               int n_at_once, struct cw_random *random)
{
    struct cw_error err;
    struct steered_list list = { 0 };
    struct steer_outcome outcome;
    for (int i = 0; i < n_at_once; i++)
        add_permutation(&list, &fabric->topology, random);
    assert_ok(steer(&fabric->routes, hashing, &list, &outcome, &err));
    double load = busiest(&fabric->routes, hashing, &list);
    assert_true(load < n_at_once * 80e-6 * 1.000001);
    assert_near(outcome.busiest[ALL_LINKS].load, load, 1e-9);
    assert_near(outcome.busiest[ALL_LINKS].bound, load, 1e-9);
    free(list.items);
}

TEST(no_permutation_collides_on_a_leaf_spine_of_full_bandwidth)
{
    struct cw_random random = { 1 };
    for (int trial = 0; trial < 100; trial++) {
        char spec[100];
        uint32_t spines = 1 + cw_random_below(&random, 8), cables = 1 + cw_random_below(&random, 3);
        snprintf(spec, sizeof spec, "leaf-spine:leaves=%u,spines=%u,cables=%u,hosts=%u",
                 2 + cw_random_below(&random, 19), spines, cables, spines * cables);
        struct test_fabric fabric = { 0 };
        struct hash_model model;
        fabric_from_spec(&fabric, spec);
        /* Equal hashes in two tiers would tie the second choice to the first. */
        enum hash_profile profile = cables == 1 ? trial % 4 : trial % 2 * HASH_LINUX;
        check_permutations(&fabric, model_start(&model, &fabric, recipe_of(profile)), 1, &random);
        hash_model_free(&model);
        fabric_free(&fabric);
    }
}

/* The same fabric, with its switches numbered and its cables listed at random. */
static void shuffle_fabric(const struct topology *topology, struct test_fabric *shuffled,
                           struct cw_random *random)
{
    uint32_t nodes[MOST_NODES] = { 0 }, links[8 * MOST_NODES] = { 0 };
    for (uint32_t i = 0, first = topology->n_hosts; i < topology->n_nodes; i++) {
        uint32_t other = i < first ? i : first + cw_random_below(random, i - first + 1);
        nodes[i] = nodes[other];
        nodes[other] = i;
    }
    for (uint32_t i = 0; i < topology->n_links; i++) {
        uint32_t other = cw_random_below(random, i + 1);
        links[i] = links[other];
        links[other] = i;
    }
    fabric_nodes(shuffled, topology->n_hosts, topology->n_switches);
    for (uint32_t i = 0; i < topology->n_links; i++) {
        const struct link *link = &topology->links[links[i]];
        fabric_cable(shuffled, nodes[link->a], nodes[link->b], link->rate, link->delay);
    }
    fabric_finish(shuffled, NULL);
}

TEST(three_tiers_unequal_rates_and_any_order_of_cables_reach_the_bound)
{
    static const char *const specs[] = {
        "fat-tree:k=4", "fat-tree:k=6", "fat-tree:k=8",
        "leaf-spine:leaves=16,hosts=8,spine_rates=400G/200G/100G/100G"
    };
    struct cw_random random = { 2 };
    for (size_t trial = 0; trial < 24; trial++) {
        struct test_fabric fabric = { 0 }, shuffled = { 0 };
        fabric_from_spec(&fabric, specs[trial % ARRAY_COUNT(specs)]);
        shuffle_fabric(&fabric.topology, &shuffled, &random);
        check_permutations(&shuffled, ideal, 1 + (int)trial % 3, &random);
        fabric_free(&fabric);
        fabric_free(&shuffled);
    }
}

static double best_of_all(const struct routes *routes, struct steered_list *list,
                          const struct pair_reach *reaches, size_t next)
{
    if (next == list->count)
        return busiest(routes, ideal, list);
    double best = INFINITY;
    for (size_t i = 0; i < reaches[next].count; i++) {
        list->items[next].sport = reaches[next].paths[i].lowest_port;
        best = fmin(best, best_of_all(routes, list, reaches, next + 1));
    }
    return best;
}

TEST(on_random_fabrics_brute_force_lies_between_the_bound_and_the_plan)
{
    struct cw_random random = { 3 };
    unsigned n_trials = 0, n_optimal = 0, n_gained = 0;
    while (n_trials < 30) {
        struct cw_error err;
        struct test_fabric fabric = { 0 };
        struct steered_list list = { 0 };
        struct pair_reach reaches[6] = { 0 };
        fabric_at_random(&fabric, (struct random_design){ 14, 3, true, true }, &random);
        const struct topology *topology = &fabric.topology;
        size_t n_choices = 1;
        for (size_t i = 0; topology->n_hosts && i < ARRAY_COUNT(reaches) && n_choices < 500; i++) {
            uint32_t src = topology->hosts[cw_random_below(&random, topology->n_hosts)];
            uint32_t dst = topology->hosts[cw_random_below(&random, topology->n_hosts)];
            if (src == dst || !routes_distance(&fabric.routes, src, dst))
                continue;
            struct pair_reach *reach = &reaches[list.count];
            add(&list, src, dst, 1e5 * (1 + cw_random_below(&random, 9)));
            assert_ok(reach_of_pair(&fabric.routes, ideal,
                                    (struct five_tuple){ src, dst, 0, ROCE_PORT }, reach, &err));
            n_choices *= reach->count;
        }
        if (n_choices > 3) {
            struct steer_outcome outcome;
            assert_ok(steer(&fabric.routes, ideal, &list, &outcome, &err));
            const struct busiest_link *plan = &outcome.busiest[ALL_LINKS];
            double best = best_of_all(&fabric.routes, &list, reaches, 0);
            assert_true(plan->bound <= best * 1.000001 && best <= plan->load * 1.000001);
            n_optimal += plan->load <= best * 1.001;
            n_gained += plan->load < plan->unsteered * 0.99;
            n_trials++;
        }
        for (size_t i = 0; i < list.count; i++)
            free(reaches[i].paths);
        free(list.items);
        fabric_free(&fabric);
    }
    assert_int_equal(n_optimal, n_trials);
    assert_true(n_gained > n_trials / 3);
}

TEST(unequal_sizes_are_packed_and_pinned_connections_avoided)
{
    /* Largest first onto the emptier link gives 7 and 5; the best is 6 and 6. */
    static const double sizes[] = { 3e6, 3e6, 2e6, 2e6, 2e6 };
    struct cw_error err;
    struct test_fabric fabric = { 0 };
    struct steered_list list = { 0 };
    struct steer_outcome outcome;
    fabric_from_spec(&fabric, "leaf-spine:leaves=2,spines=2,hosts=5");
    for (uint32_t i = 0; i < 5; i++)
        add(&list, i, 5 + i, sizes[i]);
    for (uint16_t sport = 1000; sport < 1008; sport++) {
        list.items[0].sport = sport;
        list.items[0].pinned = sport > 1000;
        assert_ok(steer(&fabric.routes, ideal, &list, &outcome, &err));
        assert_near(busiest(&fabric.routes, ideal, &list), 6 * 80e-6, 1e-9);
        assert_int_equal(list.items[0].sport == sport, list.items[0].pinned);
    }
    free(list.items);
    fabric_free(&fabric);
}

TEST(a_host_pair_keeps_one_port_unless_parting_is_better)
{
    for (uint32_t n_pairs = 3; n_pairs <= 4; n_pairs++) {
        struct cw_error err;
        struct test_fabric fabric = { 0 };
        struct steered_list list = { 0 };
        struct steer_outcome outcome;
        fabric_from_spec(&fabric, "leaf-spine:leaves=2,spines=2,hosts=4");
        for (uint32_t i = 0; i < 2 * n_pairs; i++)
            add(&list, i / 2, 4 + i / 2, 1e6);
        assert_ok(steer(&fabric.routes, ideal, &list, &outcome, &err));
        assert_near(busiest(&fabric.routes, ideal, &list), n_pairs * 80e-6, 1e-9);
        for (uint32_t i = 0; n_pairs == 4 && i < 8; i++)
            assert_int_equal(list.items[i].sport, list.items[i ^ 1].sport);
        free(list.items);
        fabric_free(&fabric);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_permutation_collides_on_a_leaf_spine_of_full_bandwidth),
        cmocka_unit_test(three_tiers_unequal_rates_and_any_order_of_cables_reach_the_bound),
        cmocka_unit_test(on_random_fabrics_brute_force_lies_between_the_bound_and_the_plan),
        cmocka_unit_test(unequal_sizes_are_packed_and_pinned_connections_avoided),
        cmocka_unit_test(a_host_pair_keeps_one_port_unless_parting_is_better),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
