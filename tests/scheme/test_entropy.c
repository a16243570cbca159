/* The source ports that spray, reps and bitmap choose. */
#include "support/rig.h"

#define COMMON " cc=none recovery=sack sack.range=100000 sack.reorder=never"

static void tell(struct rig *rig, uint16_t port, uint8_t flags)
{
    rig_ack(rig, (struct cw_ack){ .sent_at = -1, .port = port, .flags = flags });
}

/* Of the next packets, those that take the port. */
static int uses(struct rig *rig, uint16_t port, int n_packets)
{
    int count = 0;
    while (n_packets--)
        count += rig_send(rig).sport == port;
    return count;
}

TEST(spray_takes_each_port_once_a_round_in_changing_order)
{
    struct rig rig;
    rig_open(&rig, "lb=spray spray.paths=16" COMMON);
    unsigned firsts = 0;
    for (int round = 0; round < 20; round++) {
        unsigned seen = 0;
        for (int i = 0; i < 16; i++) {
            uint16_t port = rig_send(&rig).sport;
            assert_in_range(port, RIG_FIRST_PORT, RIG_FIRST_PORT + 15);
            seen |= 1U << port % 16;
            firsts |= i ? 0 : seen;
        }
        assert_int_equal(seen, 0xffff);
    }
    assert_true(__builtin_popcount(firsts) > 5);
    rig_close(&rig);
}

TEST(bitmap_skips_a_port_for_as_many_rounds_as_its_penalty)
{
    static const struct {
        uint8_t flags;
        int times, rounds;
    } cases[] = {
        { 0, 1, 0 },
        { CW_FLAG_MARKED, 1, 1 },
        { CW_FLAG_NACK | CW_FLAG_TRIMMED, 1, 4 },
        { CW_FLAG_NACK | CW_FLAG_TRIMMED, 5, 15 },
        { CW_FLAG_NACK | CW_FLAG_TRIMMED | CW_FLAG_LAST_HOP, 1, 0 },
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct rig rig;
        rig_open(&rig, "lb=bitmap bitmap.paths=8" COMMON);
        for (int n = 0; n < cases[i].times; n++)
            tell(&rig, RIG_FIRST_PORT + 3, cases[i].flags);
        assert_int_equal(uses(&rig, RIG_FIRST_PORT + 3, 7 * cases[i].rounds), 0);
        assert_int_equal(uses(&rig, RIG_FIRST_PORT + 3, 8), 1);
        rig_close(&rig);
    }
}

TEST(reps_reuses_the_last_eight_clear_ports_once_each)
{
    struct rig rig;
    rig_open(&rig, "lb=reps" COMMON);
    rig_send(&rig);
    for (uint16_t i = 0; i < 10; i++) {
        tell(&rig, RIG_FIRST_PORT + i, 0);
        tell(&rig, RIG_FIRST_PORT + 20, i % 2 ? CW_FLAG_MARKED : CW_FLAG_NACK | CW_FLAG_TRIMMED);
    }
    for (uint16_t i = 2; i < 10; i++)
        assert_int_equal(rig_send(&rig).sport, RIG_FIRST_PORT + i);
    rig_send(&rig);
    assert_int_equal(rig_counter(&rig, CW_ROLE_LB, "recycled"), 8);
    assert_int_equal(rig_counter(&rig, CW_ROLE_LB, "drawn"), 2);
    rig_close(&rig);
}

TEST(reps_keeps_to_its_ring_from_a_timeout_until_the_freeze_ends)
{
    struct rig rig;
    rig_open(&rig, "lb=reps" COMMON);
    rig_send(&rig);
    tell(&rig, RIG_FIRST_PORT + 1, 0);
    tell(&rig, RIG_FIRST_PORT + 2, 0);
    rig_timeout(&rig);
    assert_int_equal(uses(&rig, RIG_FIRST_PORT + 1, 100), 50);
    rig_advance(&rig, 11 * CW_MS);
    tell(&rig, RIG_FIRST_PORT + 5, 0);
    uses(&rig, 0, 16);
    assert_int_equal(rig_counter(&rig, CW_ROLE_LB, "drawn"), 1 + 16);
    assert_int_equal(rig_send(&rig).sport, RIG_FIRST_PORT + 5);
    rig_close(&rig);
}

TEST(what_cannot_work_is_refused)
{
    static const char *const cases[][2] = { { "lb=reps reps.paths=100", "give 64 or 128" },
                                            { "lb=spray recovery=gbn", "irn or sack" } };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct rig rig;
        struct cw_error err;
        assert_refused(rig_try_open(&rig, rig_network(), cases[i][0], &err), cases[i][1]);
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spray_takes_each_port_once_a_round_in_changing_order),
        cmocka_unit_test(bitmap_skips_a_port_for_as_many_rounds_as_its_penalty),
        cmocka_unit_test(reps_reuses_the_last_eight_clear_ports_once_each),
        cmocka_unit_test(reps_keeps_to_its_ring_from_a_timeout_until_the_freeze_ends),
        cmocka_unit_test(what_cannot_work_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
