/* Known values, from an independent implementation and, for Linux, from a running kernel. */
#include <string.h>

#include "base/array.h"
#include "fabric/hash_functions.h"
#include "support/check.h"

static union hash_key key_of(uint16_t sport, bool reply)
{
    const struct address one = { { 10, 0, 0, 1 } }, other = { { 10, 0, 1, 2 } };
    union hash_key key = { 0 };
    key.sip = reply ? other : one;
    key.dip = reply ? one : other;
    key.proto = UDP_PROTOCOL;
    key_put_port(key.sport, sport);
    key_put_port(key.dport, 4791);
    return key;
}

static uint32_t chip_hash(enum hash_algorithm algorithm, enum seed_position position, uint32_t seed,
                          union hash_key key)
{
    struct cw_error err;
    struct asic_function function = { .algorithm = (uint8_t)algorithm,
                                      .seed_position = (uint8_t)position };
    assert_ok(asic_parse_fields(&function, "sip,dip,proto,sport,dport", &err));
    return asic_hash(&function, seed, &key, IPV4_SIZE);
}

TEST(chip_hashes_give_the_known_values)
{
    static const uint32_t known[][5] = {
        { CRC16_ARC, 0xbb3d, 0x98aa, 0x58fb, 0x984e },
        { CRC16_BISYNC, 0xfee8, 0x45a5, 0xc5b2, 0x79c9 },
        { CRC16_CCITT, 0x29b1, 0xb5ee, 0x82de, 0xaae9 },
        { CRC16_XMODEM, 0x31c3, 0x9de2, 0xaad2, 0x82e5 },
        { CRC32, 0xcbf43926, 0xa2446d73, 0xa3860744, 0xa81e70aa },
        { CRC32C, 0xe3069283, 0x43d3f045, 0xe692623b, 0xd00b1a88 },
        { CRC32K, 0x2d3dd0ae, 0x5f12d0a6, 0xdf5588e5, 0x0ea87074 },
        { XOR16, 0x3908, 0xa7d1, 0xa6d1, 0xa7d1 },
    };
    for (size_t i = 0; i < ARRAY_COUNT(known); i++) {
        const uint32_t *row = known[i];
        assert_int_equal(algorithm_hash(row[0], 0, (const uint8_t *)"123456789", 9), row[1]);
        assert_int_equal(chip_hash(row[0], SEED_INIT, 0, key_of(49152, false)), row[2]);
        assert_int_equal(chip_hash(row[0], SEED_INIT, 0, key_of(49153, false)), row[3]);
        assert_int_equal(chip_hash(row[0], SEED_INIT, 0, key_of(49152, true)), row[4]);
    }
    static const uint32_t derived[][2] = { { XOR8, 0x76 },
                                           { CRC32_LO, 0x6d73 },
                                           { CRC32_HI, 0xa244 },
                                           { CRC32_FOLD, 0xcf37 },
                                           { CRC_XOR, 0x4576 } };
    for (size_t i = 0; i < ARRAY_COUNT(derived); i++)
        assert_int_equal(chip_hash(derived[i][0], SEED_INIT, 0, key_of(49152, false)),
                         derived[i][1]);
}

TEST(seeds_and_offsets_give_the_known_values)
{
    static const uint32_t columns[] = { 0x3730, 0x6e60, 0xdcc0, 0xa9a1, 0x4363, 0x86c6, 0x1dad,
                                        0x3b5a, 0x76b4, 0xed68, 0xcaf1, 0x85c3, 0x1ba7, 0x374e };
    assert_int_equal(chip_hash(CRC16_CCITT, SEED_PREFIX, 0, key_of(49152, false)), 0x5a0e);
    assert_int_equal(chip_hash(CRC16_CCITT, SEED_PREFIX, 10, key_of(49152, false)), 0x47a7);
    assert_int_equal(chip_hash(CRC16_CCITT, SEED_PREFIX, 25, key_of(49152, false)), 0x0cf3);
    assert_int_equal(rotate_hash(0x47a7, 16, 10), 0xe9d1);
    /* A start value of ffff, undone, is the XMODEM variant. */
    assert_int_equal(chip_hash(CRC16_CCITT, SEED_INIT, 0xffff, key_of(49152, false)), 0x9de2);
    for (unsigned i = 0; i < ARRAY_COUNT(columns); i++)
        assert_int_equal(
            chip_hash(CRC16_CCITT, SEED_PREFIX, 0, key_of((uint16_t)(49152 | 1U << i), false)),
            0x5a0e ^ columns[i]);
}

TEST(a_symmetric_key_is_that_of_the_mirrored_tuple)
{
    union hash_key key = key_of(49152, false), mirrored = key_of(4791, true);
    key_put_port(mirrored.dport, 49152);
    key_make_symmetric(&key);
    key_make_symmetric(&mirrored);
    assert_memory_equal(&key, &mirrored, sizeof key);
    assert_int_equal(key_get_port(key.sport), 4791);
}

TEST(members_are_selected_as_in_the_examples)
{
    assert_int_equal(select_member(SELECT_MODULO, 0x5a0e, 16, 8), 6);
    assert_int_equal(select_member(SELECT_THRESHOLD, 0x5a0e, 16, 8), 2);
    assert_int_equal(select_member(SELECT_MODULO, 0x5a0e, 16, 3), 2);
    assert_int_equal(select_member(SELECT_THRESHOLD, 0x5a0e, 16, 3), 1);
    static const bool live[] = { true, false, true, true };
    static const uint32_t owners[] = { 0, 0, 2, 3, 0, 2, 2, 3 };
    for (uint32_t bucket = 0; bucket < 8; bucket++)
        assert_int_equal(bucket_owner(bucket, 8, live, 4), owners[bucket]);
}

TEST(linux_chooses_as_the_kernel_did)
{
    union hash_key first = key_of(49152, false), second = key_of(49153, false);
    union hash_key reply = key_of(49152, true);
    assert_int_equal(linux_hash(12345, &first, true), 0x11b1223b);
    assert_int_equal(linux_hash(12345, &second, true), 0x020946b7);
    assert_int_equal(linux_hash(12345, &reply, true), 0x11b1223b);
    assert_int_equal(linux_hash(1, &first, true), 0x4d142464);
    assert_int_equal(linux_hash(1, &first, false), linux_hash(1, &second, false));
    assert_int_equal(linux_select(0x26666665, 10), 2);
    assert_int_equal(linux_select(0x26666666, 10), 3);

    /* A weight repeats its member. */
    static const struct {
        uint32_t seed;
        const char *members, *chosen;
    } cases[] = { { 1, "01234567", "42617332" },
                  { 12345, "01234567", "10761740" },
                  { 12345, "0001111111", "00110110" },
                  { 0xdeadbeef, "01122222", "02210222" } };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        for (uint16_t port = 0; port < 8; port++) {
            union hash_key key = key_of(49152 + port, false);
            uint32_t place = linux_select(linux_hash(cases[i].seed, &key, true),
                                          (uint32_t)strlen(cases[i].members));
            assert_int_equal(cases[i].members[place], cases[i].chosen[port]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chip_hashes_give_the_known_values),
        cmocka_unit_test(seeds_and_offsets_give_the_known_values),
        cmocka_unit_test(a_symmetric_key_is_that_of_the_mirrored_tuple),
        cmocka_unit_test(members_are_selected_as_in_the_examples),
        cmocka_unit_test(linux_chooses_as_the_kernel_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
