/* FlowBender and PLB. */
#include "support/rig.h"

/* Sends a packet and answers the oldest, as if it had taken `rtt`. */
static void exchange(struct rig *rig, cw_time rtt, bool marked)
{
    rig_send(rig);
    uint64_t psn = rig->qp.acked;
    rig_ack(rig, (struct cw_ack){ psn, .cumulative = psn + 1, .sent_at = rig->now - rtt,
                                  .port = rig->qp.port, .flags = marked ? CW_FLAG_MARKED : 0 });
}

/* 100 ACKs, of which `n_bad` are marked and slow. Only the last is of a packet sent in the round.
 */
static void play_round(struct rig *rig, int n_bad)
{
    for (int i = 0; i < 99; i++)
        exchange(rig, i < n_bad ? 21 * CW_US : 20 * CW_US, i < n_bad);
    rig_advance(rig, rig->now + 20 * CW_US);
    exchange(rig, 20 * CW_US, false);
}

/* A packet stays in flight throughout, so the flow is never idle. */
static void open_busy(struct rig *rig, const char *settings)
{
    rig_open(rig, settings);
    rig_advance(rig, 100 * CW_US);
    rig_send(rig);
}

static void drain(struct rig *rig)
{
    rig_ack(rig, (struct cw_ack){ .psn = rig->qp.acked, .cumulative = rig->qp.sent });
}

/* Whether the next packet takes a new port after these rounds. A negative count ends them. */
static bool moves_after(const char *settings, const int *n_bad, bool then_idle)
{
    struct rig rig;
    open_busy(&rig, settings);
    for (; *n_bad >= 0; n_bad++) {
        assert_int_equal(rig.qp.port, RIG_FIRST_PORT);
        play_round(&rig, *n_bad);
    }
    if (then_idle)
        drain(&rig);
    bool moved = rig_send(&rig).sport != RIG_FIRST_PORT;
    rig_close(&rig);
    return moved;
}

#define ROUNDS(...) ((const int[]){ __VA_ARGS__, -1 })

TEST(flowbender_moves_above_its_share_of_marks)
{
    assert_false(moves_after("lb=flowbender", ROUNDS(5, 5), false));
    assert_true(moves_after("lb=flowbender", ROUNDS(5, 6), false));
    assert_false(moves_after("lb=flowbender flowbender.rounds=2", ROUNDS(6, 0, 6), false));
    assert_true(moves_after("lb=flowbender flowbender.rounds=2", ROUNDS(6, 6), false));
}

TEST(flowbender_can_read_rtts_as_marks)
{
    assert_false(moves_after("lb=flowbender flowbender.signal=rtt", ROUNDS(50), false));
    assert_true(moves_after("lb=flowbender flowbender.signal=rtt", ROUNDS(51), false));
    assert_false(moves_after("lb=flowbender flowbender.signal=rtt flowbender.base_rtt=9us",
                             ROUNDS(99), false));
}

TEST(a_coalesced_ack_counts_for_all_its_packets)
{
    struct rig rig;
    open_busy(&rig, "lb=flowbender");
    exchange(&rig, CW_US, true);
    for (int i = 0; i < 29; i++)
        rig_send(&rig);
    rig_ack(&rig, (struct cw_ack){ .psn = 30, .cumulative = 31, .sent_at = rig.now });
    assert_int_equal(rig.qp.port, RIG_FIRST_PORT);
    rig_close(&rig);
}

TEST(flowbender_can_ignore_the_path_that_it_left)
{
    for (int skip = 0; skip < 2; skip++) {
        struct rig rig;
        open_busy(&rig, skip ? "lb=flowbender flowbender.skip_old_path=on" : "lb=flowbender");
        play_round(&rig, 99);
        rig_ack(&rig, (struct cw_ack){ .port = RIG_FIRST_PORT, .flags = CW_FLAG_MARKED });
        exchange(&rig, 0, false);
        exchange(&rig, 0, false);
        assert_int_equal(rig_counter(&rig, CW_ROLE_LB, "moves"), skip ? 1 : 2);
        rig_close(&rig);
    }
}

TEST(flowbender_moves_among_profiled_ports_at_timeouts)
{
    struct rig rig;
    open_busy(&rig, "lb=flowbender flowbender.ports=profiled");
    for (int i = 0; i < 50; i++) {
        uint16_t old = rig.qp.port;
        rig_timeout(&rig);
        assert_int_not_equal(rig.qp.port, old);
        assert_in_range(rig.qp.port, rig.qp.profiled_ports[0], rig.qp.profiled_ports[5]);
    }
    rig_close(&rig);
}

TEST(flowbender_judges_a_chunk_by_its_pace)
{
    /* 10 KB take 8.72 us unloaded, so the limit is 21.8 us: 1.533 us a packet. */
    for (int slow = 0; slow < 2; slow++) {
        struct rig rig;
        rig_open(&rig, "lb=flowbender flowbender.signal=rtt flowbender.chunk=51KB");
        while (rig_may_send(&rig))
            rig_send(&rig);
        assert_int_equal(rig.qp.sent, 51);
        rig_advance(&rig, 8 * CW_US + 50 * (slow ? 1540 : 1530) * CW_NS);
        drain(&rig);
        assert_int_equal(rig_send(&rig).sport != RIG_FIRST_PORT, slow);
        rig_close(&rig);
    }
}

TEST(plb_moves_early_only_when_idle)
{
    assert_true(moves_after("lb=plb", ROUNDS(60, 70, 50), true));
    assert_false(moves_after("lb=plb", ROUNDS(60, 70, 50), false));
    assert_false(moves_after("lb=plb", ROUNDS(60, 40, 90), true));
    assert_false(moves_after("lb=plb", ROUNDS(60, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60), false));
    assert_true(
        moves_after("lb=plb", ROUNDS(60, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60), false));
}

TEST(plb_rests_after_a_timeout)
{
    struct rig rig;
    open_busy(&rig, "lb=plb plb.rounds=1");
    rig_timeout(&rig);
    uint16_t port = rig_send(&rig).sport;
    assert_int_not_equal(port, RIG_FIRST_PORT);
    play_round(&rig, 99);
    rig_advance(&rig, 60 * CW_SECOND);
    assert_int_equal(rig_send(&rig).sport, port);
    rig_advance(&rig, 121 * CW_SECOND);
    assert_int_not_equal(rig_send(&rig).sport, port);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flowbender_moves_above_its_share_of_marks),
        cmocka_unit_test(flowbender_can_read_rtts_as_marks),
        cmocka_unit_test(a_coalesced_ack_counts_for_all_its_packets),
        cmocka_unit_test(flowbender_can_ignore_the_path_that_it_left),
        cmocka_unit_test(flowbender_moves_among_profiled_ports_at_timeouts),
        cmocka_unit_test(flowbender_judges_a_chunk_by_its_pace),
        cmocka_unit_test(plb_moves_early_only_when_idle),
        cmocka_unit_test(plb_rests_after_a_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
