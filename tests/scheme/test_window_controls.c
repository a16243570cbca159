/* Swift and Bolt's sender against figures worked out from their rules. */
#include <stdio.h>

#include "base/array.h"
#include "support/rig.h"

static int64_t whole_packets(const struct rig *rig)
{
    return rig->qp.window / rig_network().payload;
}

/* Of `n` packets, over four switches. */
static void ack_with_delay(struct rig *rig, double delay_us, uint64_t n, uint8_t flags)
{
    rig->qp.sent = rig->qp.next = rig->qp.acked + n;
    rig_ack(rig, (struct cw_ack){ .cumulative = rig->qp.acked + n,
                                  .sent_at = rig->now - (cw_time)(delay_us * CW_US),
                                  .flags = flags,
                                  .n_links = 5 });
}

static void open_swift(struct rig *rig, double cwnd)
{
    char settings[80];
    snprintf(settings, sizeof settings, "cc=swift recovery=gbn swift.first_cwnd=%g", cwnd);
    rig_open(rig, settings);
    rig_advance(rig, CW_MS);
}

TEST(swift_raises_the_target_of_small_windows)
{
    static const double targets[][2] = {
        { 0.05, 114 }, { 0.1, 114 }, { 16, 20.0488 }, { 64, 16.0163 }, { 256, 14 }
    };
    for (size_t i = 0; i < ARRAY_COUNT(targets); i++) {
        for (int above = 0; above <= 1; above++) {
            struct rig rig;
            open_swift(&rig, targets[i][0]);
            ack_with_delay(&rig, targets[i][1] + (above ? 1e-4 : -1e-4), 1, 0);
            assert_int_equal(rig_counter(&rig, CW_ROLE_CC, "cuts"), above);
            rig_close(&rig);
        }
    }
}

TEST(swift_adds_a_packet_a_window_and_cuts_once_a_round_trip)
{
    struct rig rig;
    open_swift(&rig, 16);
    ack_with_delay(&rig, 15, 15, 0);
    assert_int_equal(whole_packets(&rig), 16);
    ack_with_delay(&rig, 15, 2, 0);
    assert_int_equal(whole_packets(&rig), 17);
    rig_close(&rig);

    open_swift(&rig, 16);
    ack_with_delay(&rig, 30, 1, 0);
    assert_int_equal(whole_packets(&rig), 11);
    rig_advance(&rig, rig.now + 5 * CW_US);
    ack_with_delay(&rig, 30, 1, 0);
    assert_int_equal(whole_packets(&rig), 11);
    /* Four halvings bring 11.7542 below a packet, where the rate shows it exactly. */
    for (int i = 0; i < 4; i++) {
        rig_advance(&rig, rig.now + 200 * CW_US);
        ack_with_delay(&rig, 200, 1, 0);
    }
    assert_near((double)rig.qp.rate, 11.7542 / 16 * 8000 / 200e-6, 1e-5);
    rig_close(&rig);
}

TEST(swift_paces_a_fraction_of_a_packet_and_resets_after_timeouts)
{
    struct rig rig;
    open_swift(&rig, 1);
    ack_with_delay(&rig, 40, 0, CW_FLAG_NACK);
    assert_near((double)rig.qp.rate, 8000 / 80e-6, 1e-7);
    for (int i = 1; i <= 5; i++) {
        rig_advance(&rig, rig.now + CW_MS);
        rig_timeout(&rig);
        assert_near((double)rig.qp.rate, 8000 / 40e-6 * (i < 5 ? 0.5 / (1 << i) : 0.01), 1e-6);
    }
    ack_with_delay(&rig, 40, 1, 0);
    assert_int_equal(rig.qp.rate, rig.qp.line_rate);
    rig_close(&rig);
}

static int64_t notice_at(struct rig *rig, cw_time now)
{
    rig_advance(rig, now);
    rig_notice(rig, (struct cw_notice){ now - 4 * CW_US, { 20000, 100000 } });
    return whole_packets(rig);
}

TEST(bolt_spaces_its_cuts_by_its_share_of_the_queue)
{
    struct rig rig;
    rig_open(&rig, "cc=bolt recovery=gbn bolt.max_cwnd=50");
    rig_send(&rig);
    rig_advance(&rig, 8 * CW_US);
    rig_ack(&rig, (struct cw_ack){ .cumulative = 1 });
    assert_int_equal(notice_at(&rig, 10000 * CW_NS), 49);
    assert_int_equal(notice_at(&rig, 10200 * CW_NS), 49);
    assert_int_equal(notice_at(&rig, 10450 * CW_NS), 48);
    assert_int_equal(notice_at(&rig, 10866 * CW_NS), 48);
    assert_int_equal(notice_at(&rig, 10900 * CW_NS), 47);

    /* One packet for the round, and one for each token. */
    struct cw_ack ack = { .sent_at = rig_send(&rig).sent_at, .flags = CW_FLAG_CC_ECHOED };
    rig_ack(&rig, ack);
    assert_int_equal(whole_packets(&rig), 49);
    ack.flags = 0;
    rig_ack(&rig, ack);
    assert_int_equal(whole_packets(&rig), 49);
    rig_close(&rig);
}

TEST(bolt_asks_after_the_first_ack_and_gives_in_its_last_window)
{
    struct rig rig;
    struct cw_error err;
    assert_ok(rig_try_open(&rig, rig_network(), "cc=bolt recovery=gbn bolt.max_cwnd=3", &err));
    rig_post(&rig, 5);
    assert_int_equal(rig_send(&rig).flags, 0);
    rig_advance(&rig, 8 * CW_US);
    rig_ack(&rig, (struct cw_ack){ .cumulative = 1 });
    assert_int_equal(rig_send(&rig).flags, CW_FLAG_CC_ECHOED);
    assert_int_equal(rig_send(&rig).flags, CW_FLAG_CC_A);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(swift_raises_the_target_of_small_windows),
        cmocka_unit_test(swift_adds_a_packet_a_window_and_cuts_once_a_round_trip),
        cmocka_unit_test(swift_paces_a_fraction_of_a_packet_and_resets_after_timeouts),
        cmocka_unit_test(bolt_spaces_its_cuts_by_its_share_of_the_queue),
        cmocka_unit_test(bolt_asks_after_the_first_ack_and_gives_in_its_last_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
