/* HPCC, TIMELY, DCTCP and FCC against figures worked out from their rules. */
#include "base/array.h"
#include "support/rig.h"

#define G 1e9

static struct cw_ack send_at(struct rig *rig, cw_time now)
{
    struct cw_ack ack;
    rig_advance(rig, now);
    struct cw_packet packet = rig_send(rig);
    rig_receive(rig, &packet, &ack);
    return ack;
}

/* One packet goes now, and its ACK ends a round. */
static double round_of(struct rig *rig, double rtt_us, bool marked)
{
    struct cw_ack ack = send_at(rig, rig->now);
    ack.flags |= marked ? CW_FLAG_MARKED : 0;
    rig_advance(rig, rig->now + (cw_time)(rtt_us * CW_US));
    rig_ack(rig, ack);
    return (double)rig->qp.rate;
}

TEST(fcc_divides_by_the_gradient_and_skips_a_round)
{
    struct rig rig;
    rig_open(&rig, "cc=fcc");
    assert_int_equal(rig.qp.window, 150000);
    round_of(&rig, 8, false);
    assert_near(round_of(&rig, 16, false), 37.5 * G, 1e-9);
    assert_int_equal(rig.qp.window, 56250);
    assert_near(round_of(&rig, 40, true), 37.5 * G, 1e-9);
    assert_near(round_of(&rig, 4000, true), 37.5 * G / 8, 1e-9);
    assert_int_equal(rig_counter(&rig, CW_ROLE_CC, "unmarked_cuts"), 1);
    rig_close(&rig);
}

TEST(fcc_climbs_along_the_sigmoid)
{
    static const double steps[] = { [1] = 0.0831, [2] = 0.1390, [6] = 2.5250, [10] = 4.9110 };
    struct rig rig;
    rig_open(&rig, "cc=fcc");
    round_of(&rig, 8, false);
    rig_timeout(&rig);
    assert_int_equal(rig.qp.rate, 50 * RIG_GBPS);
    for (size_t k = 1; k <= 15; k++) {
        double before = (double)rig.qp.rate, step = round_of(&rig, 8, false) - before;
        if (k < ARRAY_COUNT(steps) && steps[k] > 0)
            assert_near(step, steps[k] * G, 1e-3);
    }
    assert_near((double)rig.qp.rate, 97.76 * G, 1e-4);
    assert_near(round_of(&rig, 8, false), 100 * G, 0);
    rig_close(&rig);
}

TEST(fcc_holds_while_a_marked_queue_drains)
{
    struct rig rig;
    rig_open(&rig, "cc=fcc");
    rig.qp.rate = 40 * RIG_GBPS;
    round_of(&rig, 12, false);
    assert_near(round_of(&rig, 10, true), 40 * G, 0);
    assert_near(round_of(&rig, 10, true), 36 * G, 1e-9);
    rig_close(&rig);
}

TEST(timely_follows_its_thresholds_and_the_gradient)
{
    struct rig rig;
    rig_open(&rig, "cc=timely timely.t_low=50us timely.t_high=500us timely.min_rtt=20us");
    assert_near(round_of(&rig, 60, false), 100 * G, 0);
    /* D = 0.875 x 8 = 7, so 1 - 0.8 x 7/20. Then D = 0.875, though the RTT stands still. */
    assert_near(round_of(&rig, 68, false), 72 * G, 1e-9);
    assert_near(round_of(&rig, 68, false), 72 * G * 0.965, 1e-9);
    double rate = round_of(&rig, 1000, false);
    assert_near(rate, 72 * G * 0.965 * 0.6, 1e-9);
    assert_near(round_of(&rig, 400, false), rate + 0.1 * G, 1e-9);
    for (int i = 0; i < 4; i++)
        round_of(&rig, 10 + 10 * i, false);
    assert_near(round_of(&rig, 49, false), rate + 5 * 0.1 * G + 0.5 * G, 1e-9);
    assert_near(round_of(&rig, 400, false), 0.1 * G, 0);
    rig_close(&rig);
}

TEST(dctcp_cuts_once_a_round_by_the_share_marked)
{
    struct rig rig;
    struct cw_ack acks[4];
    rig_open(&rig, "cc=dctcp");
    for (size_t i = 0; i < ARRAY_COUNT(acks); i++)
        acks[i] = send_at(&rig, (cw_time)i * CW_US);
    rig_advance(&rig, 8 * CW_US);
    for (size_t i = 0; i < ARRAY_COUNT(acks); i++) {
        acks[i].flags |= i % 2 ? CW_FLAG_MARKED : 0;
        rig_ack(&rig, acks[i]);
    }
    assert_int_equal(rig.qp.rate, 50 * RIG_GBPS);
    assert_int_equal(rig.qp.window, 50000);
    /* Two marks in four packets, and then one in one. */
    assert_near(round_of(&rig, 8, false), 51 * G, 1e-9);
    double alpha = (15.0 / 16 + 0.5 / 16) * 15 / 16 + 1.0 / 16;
    assert_near(round_of(&rig, 8, true), 51 * G * (1 - alpha / 2), 1e-9);
    rig_close(&rig);
}

/* Link 1 is idle. `link` has sent `bytes` by now. */
static double echo(struct rig *rig, struct cw_ack ack, cw_time now, uint32_t link, int64_t bytes,
                   uint32_t queued)
{
    const struct cw_hop hops[] = { { now, 0, 400 * RIG_GBPS, 0, 1 },
                                   { now, bytes, 100 * RIG_GBPS, queued, link } };
    ack.hops = hops;
    ack.n_hops = ARRAY_COUNT(hops);
    rig_advance(rig, now);
    rig_ack(rig, ack);
    return (double)rig->qp.rate;
}

TEST(hpcc_scales_one_reference_a_round)
{
    struct rig rig;
    struct cw_ack acks[3];
    rig_open(&rig, "cc=hpcc");
    for (size_t i = 0; i < ARRAY_COUNT(acks); i++)
        acks[i] = send_at(&rig, (cw_time)i * CW_US);
    assert_near(echo(&rig, acks[0], 8 * CW_US, 2, 0, 100000), 100 * G, 0);
    struct cw_ack later = send_at(&rig, 8 * CW_US);
    /* A busy link with at least a BDP queued has a load of 2. Half an RTT takes U halfway. */
    assert_near(echo(&rig, acks[1], 12 * CW_US, 2, 50000, 300000), 95 * G / 1.5 + 40e6, 1e-9);
    assert_near(echo(&rig, acks[2], 16 * CW_US, 2, 100000, 100000), 95 * G / 1.75 + 40e6, 1e-9);
    double reference = echo(&rig, later, 40 * CW_US, 2, 400000, 100000);
    assert_near(reference, 95 * G / 2 + 40e6, 1e-9);
    assert_int_equal(rig.qp.window, 47540);

    /* The first record of another link says nothing, and its second gives a load of a half. */
    assert_near(echo(&rig, send_at(&rig, rig.now), 48 * CW_US, 3, 7000000, 0), reference, 0);
    assert_near(echo(&rig, send_at(&rig, rig.now), 56 * CW_US, 3, 7050000, 0),
                reference * 1.9 + 40e6, 1e-9);
    rig_close(&rig);
}

TEST(hpcc_adds_for_some_rounds_before_it_multiplies)
{
    struct rig rig;
    rig_open(&rig, "cc=hpcc hpcc.additive_rounds=2");
    echo(&rig, send_at(&rig, 0), 8 * CW_US, 2, 0, 90000);
    double rate = echo(&rig, send_at(&rig, rig.now), 16 * CW_US, 2, 100000, 90000);
    assert_near(rate, 50.04 * G, 1e-9);
    assert_near(echo(&rig, send_at(&rig, rig.now), 24 * CW_US, 2, 150000, 0), 50.08 * G, 1e-9);
    assert_near(echo(&rig, send_at(&rig, rig.now), 32 * CW_US, 2, 200000, 0), 50.12 * G, 1e-9);
    assert_near(echo(&rig, send_at(&rig, rig.now), 40 * CW_US, 2, 250000, 0), 95.268 * G, 1e-9);
    rig_close(&rig);
}

TEST(impossible_mixes_and_values_are_refused)
{
    static const char *const cases[][2] = {
        { "cc=hpcc lb=cell", "hpcc reads the queues of output ports" },
        { "cc=bolt lb=cell", "change --cc or --lb" },
        { "cc=timely timely.t_low=1ms", "is above timely.t_high" },
        { "cc=fcc fcc.s_min=10G", "is above fcc.s_max" },
        { "cc=swift swift.fs_min=256", "must be below swift.fs_max" },
        { "cc=bolt bolt.min_cwnd=101", "is above bolt.max_cwnd (100)" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct rig rig;
        struct cw_error err;
        assert_false(rig_try_open(&rig, rig_network(), cases[i][0], &err));
        assert_contains(err.message, cases[i][1]);
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fcc_divides_by_the_gradient_and_skips_a_round),
        cmocka_unit_test(fcc_climbs_along_the_sigmoid),
        cmocka_unit_test(fcc_holds_while_a_marked_queue_drains),
        cmocka_unit_test(timely_follows_its_thresholds_and_the_gradient),
        cmocka_unit_test(dctcp_cuts_once_a_round_by_the_share_marked),
        cmocka_unit_test(hpcc_scales_one_reference_a_round),
        cmocka_unit_test(hpcc_adds_for_some_rounds_before_it_multiplies),
        cmocka_unit_test(impossible_mixes_and_values_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
