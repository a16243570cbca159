/* Polarisation, and the port for a path. */
#include <stdlib.h>

#include "fabric/hash_ports.h"
#include "plan/models.h"
#include "plan/steer/reach.h"

/* Host 0 (10.0.0.1), three switches in a row with parallel cables, and host 1 (10.0.1.2). */
static struct hashing two_choices(struct test_fabric *fabric, struct hash_model *model,
                                  uint32_t n_second, int64_t seed, int64_t offset)
{
    *fabric = (struct test_fabric){ 0 };
    fabric_nodes(fabric, 2, 3);
    for (uint32_t i = 0; i < 8; i++)
        fabric_link(fabric, 2, 3);
    for (uint32_t i = 0; i < n_second; i++)
        fabric_link(fabric, 3, 4);
    fabric_link(fabric, 0, 2);
    fabric_link(fabric, 1, 4);
    fabric_finish(fabric, NULL);
    struct hash_recipe recipe = recipe_of(HASH_ASIC);
    struct hashing hashing = model_start(model, fabric, recipe);
    model->addresses[0] = (struct address){ { 10, 0, 0, 1 } };
    model->addresses[1] = (struct address){ { 10, 0, 1, 2 } };
    recipe.seed = seed;
    recipe.offset = offset;
    model_set(model, 3, recipe);
    return hashing;
}

static const struct five_tuple pair = { 0, 1, 0, ROCE_PORT };

TEST(a_seed_does_not_cure_polarisation_but_an_offset_does)
{
    static const struct {
        uint32_t n_second, seed, offset, n_reached, fewest_ports, most_ports;
    } cases[] = { { 8, 0, 0, 8, 2048, 2048 },   { 8, 10, 0, 8, 2048, 2048 },
                  { 8, 10, 1, 16, 1024, 1024 }, { 8, 10, 3, 64, 256, 256 },
                  { 8, 10, 10, 64, 256, 256 },  { 7, 10, 0, 56, 277, 305 } };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct test_fabric fabric;
        struct hash_model model;
        struct pair_reach reach = { 0 };
        struct polarisation found;
        struct hashing hashing =
            two_choices(&fabric, &model, cases[i].n_second, cases[i].seed, cases[i].offset);
        assert_ok(reach_of_pair(&fabric.routes, hashing, pair, &reach, &err));
        assert_int_equal(reach.count, cases[i].n_reached);
        assert_int_equal(reach.n_existing, 8 * cases[i].n_second);
        for (size_t k = 0; k < reach.count; k++)
            assert_in_range(reach.paths[k].n_ports, cases[i].fewest_ports, cases[i].most_ports);
        assert_ok(check_polarisation(&fabric.routes, hashing, 8, &found, &err));
        assert_int_equal(found.n_pairs, 2);
        assert_int_equal(found.n_polarised, cases[i].n_reached < 56 ? 2 : 0);
        free(found.unreached);
        free(reach.paths);
        hash_model_free(&model);
        fabric_free(&fabric);
    }
}

static struct fabric_path path_by(const struct topology *topology, uint32_t first, uint32_t second)
{
    const struct node *nodes = topology->nodes;
    return (struct fabric_path){ .n_links = 4,
                                 .ports = { nodes[0].first_port, nodes[2].first_port + first,
                                            nodes[3].first_port + 8 + second,
                                            nodes[4].first_port + nodes[4].n_ports - 1 } };
}

TEST(solving_gives_the_known_ports)
{
    static const uint16_t lowest[] = { 49184, 49192, 49208, 49200, 49176, 49168, 49152, 49160 };
    struct test_fabric fabric;
    struct hash_model model;
    struct hashing hashing = two_choices(&fabric, &model, 1, 0, 0);
    for (uint32_t member = 0; member < 8; member++) {
        struct fabric_path path = path_by(&fabric.topology, member, 0);
        assert_int_equal(port_for_path(&fabric.routes, hashing, pair, &path).port, lowest[member]);
    }
    hash_model_free(&model);
    fabric_free(&fabric);

    hashing = two_choices(&fabric, &model, 8, 10, 10);
    struct fabric_path path = path_by(&fabric.topology, 5, 2);
    assert_int_equal(port_for_path(&fabric.routes, hashing, pair, &path).port, 49170);
    hash_model_free(&model);
    fabric_free(&fabric);
}

TEST(solving_agrees_with_trying_every_port)
{
    struct cw_random random = { 5 };
    for (int trial = 0; trial < 2 * N_HASH_ALGORITHMS; trial++) {
        struct cw_error err;
        struct test_fabric fabric;
        struct hash_model model;
        struct pair_reach reach = { 0 };
        uint32_t n_second = trial % 5 ? 4 : 3, n_solved = 0;
        struct hashing hashing = two_choices(&fabric, &model, n_second, 0, 0);
        struct hash_recipe recipe = recipe_of(HASH_ASIC);
        recipe.algorithm = trial % N_HASH_ALGORITHMS;
        recipe.selection = (int)cw_random_below(&random, N_SELECTIONS);
        recipe.seed_position = (int)cw_random_below(&random, N_SEED_POSITIONS);
        recipe.offset = cw_random_below(&random, 3);
        recipe.fields = trial % 2 ? "in_port,sport,dip" : DEFAULT_HASH_FIELDS;
        model_set(&model, 3, recipe);
        assert_ok(reach_of_pair(&fabric.routes, hashing, pair, &reach, &err));
        for (uint32_t i = 0; i < 8 * n_second; i++) {
            struct fabric_path path = path_by(&fabric.topology, i % 8, i / 8);
            struct port_solution solution = port_for_path(&fabric.routes, hashing, pair, &path);
            assert_int_equal(solution.is_solved, n_second == 4);
            for (size_t k = 0; k < reach.count; k++)
                n_solved += reach.paths[k].lowest_port == solution.port &&
                            (!solution.is_solved || solution.count == reach.paths[k].n_ports);
        }
        assert_int_equal(n_solved, reach.count);
        free(reach.paths);
        hash_model_free(&model);
        fabric_free(&fabric);
    }
}

TEST(the_share_of_flows_that_a_lost_member_moves_is_as_in_theory)
{
    static const double shares[N_SELECTIONS] = { 3.0 / 4, 1.0 / 3, 1.0 / 4 };
    static const uint16_t all[] = { 0, 1, 2, 3 }, rest[] = { 0, 2, 3 };
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 2, 2);
    for (int i = 0; i < 4; i++)
        fabric_link(&fabric, 2, 3);
    fabric_link(&fabric, 0, 2);
    fabric_link(&fabric, 1, 3);
    fabric_finish(&fabric, NULL);
    for (int selection = 0; selection < N_SELECTIONS; selection++) {
        struct hash_model model;
        struct hash_recipe recipe = recipe_of(HASH_ASIC);
        recipe.selection = selection;
        model_start(&model, &fabric, recipe);
        unsigned n_moved = 0;
        for (uint16_t sport = FIRST_SPORT; sport; sport++) {
            struct hash_query before = { 2, 4, { 0, 1, sport, ROCE_PORT }, { all, 4 } },
                              after = before;
            after.hops = (struct cw_next_hops){ rest, 3 };
            n_moved +=
                hash_model_choose(&model, &before).port != hash_model_choose(&model, &after).port;
        }
        assert_near(n_moved, shares[selection] * N_SPORTS, 0.02);
        hash_model_free(&model);
    }
    fabric_free(&fabric);
}

/* Drivers fold a label's upper 6 bits into its lower 14, and take 0 to mean that none is set. */
TEST(each_flow_label_yields_its_port)
{
    for (uint16_t port = FIRST_SPORT; port; port++) {
        uint32_t label = flow_label_of_port(port);
        assert_in_range(label, 1, 0xfffff);
        assert_int_equal(0xc000 + (label % 16384 ^ label / 16384), port);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_does_not_cure_polarisation_but_an_offset_does),
        cmocka_unit_test(solving_gives_the_known_ports),
        cmocka_unit_test(solving_agrees_with_trying_every_port),
        cmocka_unit_test(the_share_of_flows_that_a_lost_member_moves_is_as_in_theory),
        cmocka_unit_test(each_flow_label_yields_its_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
