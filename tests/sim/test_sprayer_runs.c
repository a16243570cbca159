/* Mercury, STrack and MP-RDMA on fabrics, against the capacity of those fabrics. */
#include "sim/runs.h"

#define UNEVEN "leaf-spine:leaves=2,hosts=4,spine_rates=100G/100G/100G/25G"
#define ACROSS(size)                                                                               \
    FLOWS({ .id = 0, .bytes = (size), .src = 0, .dst = 4 },                                        \
          { .id = 1, .bytes = (size), .src = 1, .dst = 5 },                                        \
          { .id = 2, .bytes = (size), .src = 2, .dst = 6 },                                        \
          { .id = 3, .bytes = (size), .src = 3, .dst = 7 })

static const char *const sprayers[] = { "cc=mercury", "cc=strack", "cc=mprdma" };

/* Spraying evenly would take 13 / 4 times as long as the uplinks' capacity allows. */
TEST(they_move_load_off_a_slow_spine)
{
    cw_time least = PACKET_TIME * 4 * 4000 * 100 / 325;
    for (size_t i = 0; i < ARRAY_COUNT(sprayers); i++) {
        struct trial trial = RUN_TO_END(.spec = UNEVEN, ACROSS(4000000), .settings = sprayers[i]);
        assert_in_range(trial_longest_fct(&trial), least, least * 8 / 5);
        trial_free(&trial);
    }
}

TEST(an_incast_keeps_its_link_busy)
{
    cw_time least = PACKET_TIME * 16 * 1000;
    for (size_t i = 0; i < ARRAY_COUNT(sprayers); i++) {
        struct trial trial =
            RUN_TO_END(.spec = "leaf-spine:leaves=4,spines=4,hosts=8",
                       .traffic = "incast:senders=16,size=1MB", .settings = sprayers[i]);
        assert_in_range(trial_longest_fct(&trial), least, least * 23 / 20);
        trial_free(&trial);
    }
}

TEST(each_drop_at_the_receiver_costs_one_retransmission)
{
    struct trial trial =
        RUN_TO_END(.spec = UNEVEN, ACROSS(1000500),
                   .settings = "cc=mercury reorder.buffer=16KB reorder.gap_timeout=1s");
    int64_t evicted = trial_counter(&trial, CW_ROLE_RECOVERY, "evicted");
    assert_true(evicted > 0);
    assert_int_equal(COUNT(trial, RETRANSMITS),
                     evicted + trial_counter(&trial, CW_ROLE_RECOVERY, "refused"));
    assert_int_equal(COUNT(trial, NEEDLESS_RETRANSMITS) + COUNT(trial, TIMEOUTS), 0);
    assert_int_equal(trial_counter(&trial, CW_ROLE_RECOVERY, "peak_bytes"), 16000);
    assert_true(trial_counter(&trial, CW_ROLE_CC, "buffer_cuts") > 0);
    trial_free(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_move_load_off_a_slow_spine),
        cmocka_unit_test(an_incast_keeps_its_link_busy),
        cmocka_unit_test(each_drop_at_the_receiver_costs_one_retransmission),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
