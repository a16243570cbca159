/*
 * NSCC against values worked out by hand. With a BDP of 150 KB and a round trip of 12 us its gains
 * are the plain ones, the target is 9 us, and the largest window is 225 packets of 1000 B.
 */
#include "support/rig.h"

#define RTT (12 * CW_US)

/* The clock stands still unless a test moves it. Packets sent at 0 are answered in order. */
static void open_nscc(struct rig *rig, const char *settings)
{
    struct cw_error err;
    struct cw_network network = rig_network();
    network.base_rtt = RTT;
    network.bdp = 150000;
    assert_ok(rig_try_open(rig, network, settings, &err));
    rig_post(rig, 1000000);
    while (rig_may_send(rig))
        rig_send(rig);
}

#define NSCC "cc=nscc recovery=sack sack.reorder=never nscc.eta=0"

static void acknowledge(struct rig *rig, int count, cw_time delay, uint8_t flags)
{
    while (count--)
        rig_ack(rig, (struct cw_ack){ .psn = rig->qp.acked,
                                      .cumulative = rig->qp.acked + 1,
                                      .sent_at = rig->now - RTT - delay,
                                      .flags = flags });
}

/* The last packets of the first window. */
static void trim(struct rig *rig, uint64_t count)
{
    for (uint64_t psn = 224 - rig->qp.lost; count--; psn--)
        rig_ack(rig, (struct cw_ack){ .psn = psn, .flags = CW_FLAG_NACK | CW_FLAG_TRIMMED });
}

static int64_t window(const struct rig *rig)
{
    return rig->qp.window / 1000;
}

/* Trims bring the window down to 100 packets, and the mean delay to 12 x (1 - 0.9875^125) us. */
static void open_at_100(struct rig *rig)
{
    open_nscc(rig, NSCC);
    assert_int_equal(window(rig), 225);
    rig_advance(rig, RTT);
    trim(rig, 125);
    assert_int_equal(window(rig), 100);
}

static int64_t window_after(int n_acks, cw_time delay, uint8_t flags)
{
    struct rig rig;
    open_at_100(&rig);
    acknowledge(&rig, n_acks, delay, flags);
    int64_t found = window(&rig);
    rig_close(&rig);
    return found;
}

TEST(mark_and_delay_choose_the_rule)
{
    /* 90 packets at a gain of g packets per window: about sqrt(100^2 + 2 x 90 g). */
    assert_int_equal(window_after(90, 3 * CW_US, 0), 101);  /* g = 4 x 6/12 */
    assert_int_equal(window_after(90, 10 * CW_US, 0), 104); /* g = 5 */
    assert_int_equal(window_after(90, 3 * CW_US, CW_FLAG_MARKED), 100);
}

TEST(a_cut_follows_the_mean_delay_once_per_round_trip)
{
    struct rig rig;
    open_at_100(&rig);
    rig_advance(&rig, RTT + CW_US);
    /* The mean goes from 9.509 to 9.765 us: 1 - 0.8 x 0.765/9.765 is 0.937. */
    acknowledge(&rig, 1, 30 * CW_US, CW_FLAG_MARKED);
    assert_int_equal(window(&rig), 93);
    acknowledge(&rig, 50, 30 * CW_US, CW_FLAG_MARKED);
    assert_int_equal(window(&rig), 93);
    /* Now it is 19.3 us, and the factor 0.572. */
    rig_advance(&rig, 2 * RTT + 2 * CW_US);
    acknowledge(&rig, 1, 30 * CW_US, CW_FLAG_MARKED);
    assert_int_equal(window(&rig), 53);
    rig_close(&rig);
}

TEST(quick_adapt_takes_what_a_period_delivered_and_fast_increase_recovers)
{
    struct rig rig;
    open_at_100(&rig);
    acknowledge(&rig, 9, 3 * CW_US, CW_FLAG_MARKED);
    rig_advance(&rig, 2 * RTT + 10 * CW_US);
    acknowledge(&rig, 1, 3 * CW_US, CW_FLAG_MARKED);
    assert_int_equal(window(&rig), 10);
    /* Trims of what was in flight by then are old news. */
    trim(&rig, 20);
    assert_int_equal(window(&rig), 10);
    /* The first 9 calm ACKs give 2.7 packets; from the 13th on, each gives a quarter. */
    acknowledge(&rig, 52, 0, 0);
    assert_int_equal(rig_counter(&rig, CW_ROLE_CC, "fast_increases"), 40);
    assert_int_equal(window(&rig), 23);
    rig_close(&rig);
}

TEST(a_shorter_round_trip_lowers_the_largest_window)
{
    struct rig rig;
    open_nscc(&rig, NSCC);
    rig_advance(&rig, RTT);
    acknowledge(&rig, 1, -RTT / 2, 0);
    assert_int_equal(window(&rig), 112);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mark_and_delay_choose_the_rule),
        cmocka_unit_test(a_cut_follows_the_mean_delay_once_per_round_trip),
        cmocka_unit_test(quick_adapt_takes_what_a_period_delivered_and_fast_increase_recovers),
        cmocka_unit_test(a_shorter_round_trip_lowers_the_largest_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
