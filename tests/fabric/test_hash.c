#include "fabric/fabrics.h"
#include "fabric/hash.h"

TEST(murmur3_gives_the_known_values)
{
    assert_int_equal(murmur3_finish(1, 0), 0x514e28b7);
    assert_int_equal(node_address(16), 0x0b001001);
    assert_int_equal(node_address(300), 0x0b012c01);
    struct hashing ns3 = { HASH_NS3, 99, NULL };
    struct five_tuple first = { 0, 16, 10000, 100 }, second = { 0, 16, 10001, 100 };
    assert_int_equal(hash_tuple(hash_seed_of(ns3, 320), first), 0x0669340b);
    assert_int_equal(hash_tuple(hash_seed_of(ns3, 320), second), 0x42849601);
    assert_int_equal(hash_tuple(hash_seed_of(ns3, 321), first), 0x2cb28f78);
    assert_int_equal(hash_tuple(hash_seed_of(ns3, 321), second), 0x4b41181b);
}

/* Node 320 is the first leaf here, and the known hash 0x0669340b is 3 modulo 8. */
TEST(a_path_follows_the_hash)
{
    struct test_fabric fabric;
    fabric_from_spec(&fabric, "leaf-spine:leaves=20,spines=8,hosts=16");
    struct hashing ns3 = { HASH_NS3, 0, NULL };
    struct five_tuple tuple = { 0, 16, 10000, 100 };
    uint32_t ports[4], short_of_room[2] = { 0, 77 };
    assert_int_equal(hash_path(&fabric.routes, ns3, tuple, ports, 4), 4);
    static const uint32_t nodes[] = { 320, 340 + 3, 321, 16 };
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(fabric.topology.ports[ports[i]].peer, nodes[i]);
    assert_int_equal(hash_path(&fabric.routes, ns3, tuple, short_of_room, 1), 4);
    assert_int_equal(short_of_room[1], 77);
    fabric_free(&fabric);
}

TEST(the_ideal_hash_spreads_over_all_cores_and_follows_the_seed)
{
    struct test_fabric fabric;
    fabric_from_spec(&fabric, "fat-tree:k=8");
    unsigned uses[16] = { 0 }, n_same = 0;
    for (uint16_t sport = 0; sport < 16000; sport++) {
        struct five_tuple tuple = { 0, 127, sport, ROCE_PORT };
        uint32_t ports[6], others[6];
        assert_int_equal(
            hash_path(&fabric.routes, (struct hashing){ HASH_IDEAL, 1, NULL }, tuple, ports, 6), 6);
        hash_path(&fabric.routes, (struct hashing){ HASH_IDEAL, 2, NULL }, tuple, others, 6);
        uses[fabric.topology.ports[ports[2]].peer - (128 + 64)]++;
        n_same += ports[2] == others[2];
    }
    for (size_t core = 0; core < 16; core++)
        assert_near(uses[core], 1000, 0.15);
    assert_near(n_same, 1000, 0.15);
    fabric_free(&fabric);
}

TEST(there_is_no_path_between_parts)
{
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 2, 2);
    fabric_link(&fabric, 0, 2);
    fabric_link(&fabric, 1, 3);
    fabric_finish(&fabric, NULL);
    struct five_tuple tuple = { 0, 1, 1, ROCE_PORT };
    assert_int_equal(
        hash_path(&fabric.routes, (struct hashing){ HASH_IDEAL, 1, NULL }, tuple, NULL, 0), 0);
    fabric_free(&fabric);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(murmur3_gives_the_known_values),
        cmocka_unit_test(a_path_follows_the_hash),
        cmocka_unit_test(the_ideal_hash_spreads_over_all_cores_and_follows_the_seed),
        cmocka_unit_test(there_is_no_path_between_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
