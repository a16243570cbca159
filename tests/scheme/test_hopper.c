/* The base RTT is 8 us, so Hopper probes above 12 us, moves above 20, and a result lasts 32. */
#include "support/rig.h"

#define START (1000 * CW_US)

static cw_time us(double microseconds)
{
    return (cw_time)(microseconds * CW_US);
}

static int64_t counter(const struct rig *rig, const char *name)
{
    return rig_counter(rig, CW_ROLE_LB, name);
}

/* An ACK comes now for a packet of the present port. */
static void sample(struct rig *rig, double rtt, uint8_t flags)
{
    rig_ack(rig,
            (struct cw_ack){ .sent_at = rig->now - us(rtt), .port = rig->qp.port, .flags = flags });
}

/* A sample that ends the epoch, one RTT from now. */
static void last_sample(struct rig *rig, double rtt, uint8_t flags)
{
    rig_advance(rig, rig->now + us(rtt));
    sample(rig, rtt, flags);
}

/* An epoch begins at START, and samples taken then do not end it. */
static void open_hopper(struct rig *rig, const char *settings)
{
    rig_open(rig, settings);
    rig_advance(rig, START);
    sample(rig, 8, 0);
}

static uint16_t probed(const struct rig *rig, int index)
{
    return rig->probes.items[index].port;
}

/* Answers the probes asked for, and returns how many they were. */
static uint32_t answer_probes(struct rig *rig, double rtt)
{
    struct cw_probe_list probes = rig->probes;
    rig->probes.count = 0;
    for (uint32_t i = 0; i < probes.count; i++)
        rig_probe_reply(rig, probes.items[i].port, us(rtt), false);
    return probes.count;
}

TEST(it_probes_once_an_epoch_and_moves_only_for_a_clear_gain)
{
    for (int better = 0; better < 2; better++) {
        struct rig rig;
        open_hopper(&rig, "lb=hopper hopper.alpha=0.5");
        sample(&rig, 12, 0); /* the average is 10 */
        assert_int_equal(rig.probes.count, 0);
        sample(&rig, 16, 0); /* 13 */
        assert_int_equal(rig.probes.count, 2);
        assert_int_equal(rig.probes.items[0].bytes, 64);
        rig_probe_reply(&rig, probed(&rig, 0), us(18), false);
        rig_probe_reply(&rig, probed(&rig, 1), us(better ? 16 : 17.5), false);
        sample(&rig, 24, 0); /* 18.5 */
        assert_int_equal(counter(&rig, "moves") + counter(&rig, "refused_moves"), 0);
        sample(&rig, 24, 0); /* 21.25, so the limit is 17 */
        assert_int_equal(rig.qp.port, better ? probed(&rig, 1) : RIG_FIRST_PORT);
        assert_int_equal(rig.probes.count, 2);
        if (!better)
            sample(&rig, 100, 0);
        assert_int_equal(counter(&rig, "refused_moves"), !better);
        assert_int_equal(counter(&rig, "moves"), better);
        rig_close(&rig);
    }
}

TEST(it_ignores_retransmissions_and_other_ports)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper");
    sample(&rig, 50, CW_FLAG_RESENT);
    rig_ack(&rig, (struct cw_ack){ .port = RIG_FIRST_PORT + 1 });
    assert_int_equal(rig.probes.count, 0);
    rig_close(&rig);
}

/* Packets sent 0, 2, 4 and 6 us after `zero` take `rtts`. The last leaves at 26; a probe took 9. */
static cw_time decide_on_trend(struct rig *rig, const char *settings, const double rtts[4])
{
    cw_time zero = START - us(7);
    open_hopper(rig, settings);
    for (int i = 0; i < 4; i++) {
        if (i == 3) {
            rig_advance(rig, zero + us(26));
            rig_send(rig);
        }
        rig_advance(rig, zero + us(2 * i + rtts[i]));
        sample(rig, rtts[i], 0);
    }
    rig_probe_reply(rig, probed(rig, 0), us(9), false);
    return zero;
}

TEST(it_holds_until_the_old_path_will_have_drained)
{
    struct rig rig;
    cw_time zero = decide_on_trend(&rig, "lb=hopper", (double[]){ 18, 19, 20, 21 });
    assert_int_equal(rig.now, zero + us(27));
    assert_int_equal(rig.qp.hold_until, zero + us(48)); /* 26 + 31 - 9 */
    assert_int_equal(rig.qp.port, RIG_FIRST_PORT);
    rig_advance(&rig, zero + us(48));
    assert_int_equal(rig_send(&rig).sport, probed(&rig, 0));
    assert_int_equal(counter(&rig, "hold_time"), us(21));

    rig_advance(&rig, zero + us(59));
    rig_ack(&rig, (struct cw_ack){ .sent_at = zero + us(26), .port = RIG_FIRST_PORT });
    assert_int_equal(counter(&rig, "predictions"), 1);
    assert_int_equal(counter(&rig, "low_predictions"), 1);
    assert_int_equal(counter(&rig, "prediction_error"), us(2));
    rig_close(&rig);
}

TEST(the_hold_is_scaled_and_bounded)
{
    struct rig rig;
    const double gentle[] = { 18, 19, 20, 21 }, steep[] = { 9, 13, 17, 21 };
    cw_time zero = decide_on_trend(&rig, "lb=hopper hopper.hold_gain=0.5", gentle);
    assert_int_equal(rig.qp.hold_until, zero + us(37));
    rig_close(&rig);
    decide_on_trend(&rig, "lb=hopper hopper.hold_gain=0", gentle);
    assert_int_equal(rig_send(&rig).sport, probed(&rig, 0));
    rig_close(&rig);
    decide_on_trend(&rig, "lb=hopper", steep);
    assert_int_equal(rig.qp.hold_until, zero + us(26 + 2 * 21 - 9));
    rig_timeout(&rig);
    assert_int_equal(rig_send(&rig).sport, probed(&rig, 0));
    rig_close(&rig);
}

TEST(a_result_is_fresh_for_its_ttl)
{
    for (int age = 31; age <= 33; age += 2) {
        struct rig rig;
        open_hopper(&rig, "lb=hopper");
        sample(&rig, 13, 0);
        rig_advance(&rig, START + us(10));
        answer_probes(&rig, 10);
        rig_advance(&rig, rig.now + us(age));
        sample(&rig, 60, 0);
        assert_int_equal(counter(&rig, "moves"), age == 31);
        rig_close(&rig);
    }
}

TEST(a_port_is_not_probed_twice_within_the_ttl)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper hopper.ports=profiled hopper.ttl_probe=8 hopper.qp_setup=1us");
    for (int epoch = 0; epoch < 5; epoch++)
        last_sample(&rig, 13, 0);
    assert_int_equal(rig.probes.count, 6);
    assert_int_equal(rig.probes.items[0].delay, us(1));
    unsigned seen = 0;
    for (int i = 0; i < 6; i++)
        seen |= 1U << (probed(&rig, i) - rig.qp.profiled_ports[0]);
    assert_int_equal(seen, 077);
    rig_advance(&rig, rig.now + us(64));
    sample(&rig, 13, 0);
    assert_int_equal(rig.probes.count, 8);
    rig_close(&rig);
}

TEST(a_timeout_moves_at_random_if_no_probe_came_back)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper");
    rig_send(&rig);
    sample(&rig, 30, 0);
    rig_timeout(&rig);
    uint16_t port = rig_send(&rig).sport;
    assert_true(port != RIG_FIRST_PORT && port != probed(&rig, 0) && port != probed(&rig, 1));
    rig_close(&rig);
}

/* Whether a sample makes the flow probe. It leaves a new epoch and no fresh result. */
static bool probes_at(struct rig *rig, double rtt)
{
    rig->probes.count = 0;
    last_sample(rig, rtt, 0);
    rig_advance(rig, rig->now + us(100));
    return rig->probes.count > 0;
}

TEST(a_fixed_base_rtt_freezes_the_thresholds)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper hopper.base_rtt=16us");
    assert_false(probes_at(&rig, 24));
    assert_true(probes_at(&rig, 24.5));
    rig_close(&rig);
}

TEST(noise_errs_both_ways_within_its_bound)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper hopper.rtt_noise=1us");
    int n_triggers = 0;
    for (int i = 0; i < 400; i++) {
        assert_false(probes_at(&rig, 11));
        n_triggers += probes_at(&rig, 12.5);
    }
    assert_near(n_triggers, 300, 0.1);
    rig_close(&rig);
}

/* Sends a chunk of 51 packets, whose ACKs come `gap` apart. */
static void play_chunk(struct rig *rig, double gap)
{
    struct cw_packet last = { 0 };
    uint64_t first = rig->qp.sent;
    while (rig_may_send(rig))
        last = rig_send(rig);
    assert_int_equal(rig->qp.sent - first, 51);
    assert_true(last.flags & CW_FLAG_ANSWER);
    rig_advance(rig, rig->now + us(8 + 50 * gap));
    rig_ack(rig, (struct cw_ack){ .psn = last.psn, .cumulative = last.psn + 1 });
}

TEST(chunks_move_only_in_between)
{
    struct rig rig;
    rig_open(&rig, "lb=hopper hopper.chunk=51KB hopper.chunk_overhead=2us");
    play_chunk(&rig, 0.08);
    assert_int_equal(rig.probes.count, 0);
    assert_int_equal(rig.qp.hold_until, rig.now + us(2));
    rig_advance(&rig, rig.qp.hold_until);

    play_chunk(&rig, 2); /* a probe would have taken 26 us, against 8.72 */
    assert_int_equal(rig.probes.items[0].bytes, 10000);
    rig_advance(&rig, rig.now + us(20));
    assert_false(rig_may_send(&rig));
    rig_probe_reply(&rig, probed(&rig, 1), us(20), false);
    assert_int_equal(rig.qp.port, probed(&rig, 1));
    assert_int_equal(counter(&rig, "hold_time"), us(18));

    play_chunk(&rig, 2); /* its probes are lost */
    rig_advance(&rig, rig.now + us(4 * 8.72) - CW_NS);
    assert_false(rig_may_send(&rig));
    rig_advance(&rig, rig.now + 2 * CW_NS);
    assert_int_equal(rig_send(&rig).sport, probed(&rig, 1));
    rig_close(&rig);
}

TEST(thresholds_adapt_to_what_probes_find)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper hopper.adaptive_thresholds=on");
    assert_false(probes_at(&rig, 10));
    assert_true(probes_at(&rig, 10.1));
    for (int i = 0; i < 100; i++) {
        rig.probes.count = 0;
        last_sample(&rig, 21, 0);
        rig_probe_reply(&rig, probed(&rig, 0), us(20), false);
        rig_probe_reply(&rig, probed(&rig, 1), us(90), false);
    }
    assert_false(probes_at(&rig, 17.4));
    last_sample(&rig, 17.6, 0);
    assert_int_equal(answer_probes(&rig, 20), 2);
    sample(&rig, 26.9, 0);
    assert_int_equal(counter(&rig, "moves"), 0);
    sample(&rig, 27.1, 0);
    assert_int_equal(counter(&rig, "moves"), 1);
    rig_close(&rig);
}

TEST(probes_double_after_refusals_and_pause_in_an_incast)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper hopper.more_probes=on");
    static const uint32_t n_probes[] = { 2, 4, 8, 0, 8 };
    for (int i = 0; i < 5; i++) {
        last_sample(&rig, 40, 0);
        assert_int_equal(answer_probes(&rig, 40), n_probes[i]);
    }
    rig_close(&rig);
}

TEST(marks_can_stand_in_for_a_long_rtt)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper hopper.ecn_fusion=on");
    last_sample(&rig, 11, CW_FLAG_MARKED);
    assert_int_equal(rig.probes.count, 0);
    last_sample(&rig, 11, CW_FLAG_MARKED);
    assert_int_equal(rig.probes.count, 2);
    rig_probe_reply(&rig, probed(&rig, 0), us(8), true);
    rig_probe_reply(&rig, probed(&rig, 1), us(8.5), false);
    sample(&rig, 11, 0);
    assert_int_equal(rig.qp.port, probed(&rig, 1));
    assert_int_equal(counter(&rig, "marked_probes"), 1);
    rig_close(&rig);
}

TEST(a_port_that_loses_probes_leaves_the_map)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper hopper.ports=profiled hopper.map_repair=on");
    int n_dead = 0, n_unmapped = 0;
    for (int epoch = 0; epoch < 200; epoch++) {
        assert_true(probes_at(&rig, 13));
        for (int i = 0; i < 2; i++) {
            bool dead = probed(&rig, i) == rig.qp.profiled_ports[0];
            n_dead += dead;
            n_unmapped += probed(&rig, i) / 10 != rig.qp.profiled_ports[0] / 10;
            if (!dead)
                rig_probe_reply(&rig, probed(&rig, i), us(13), false);
        }
        rig_advance(&rig, rig.now + us(100));
    }
    assert_int_equal(n_dead, 2);
    assert_int_equal(counter(&rig, "repaired_ports"), 1);
    assert_near(n_unmapped, 400 * (1.0 / 8 + 7.0 / 8 / 6), 0.3);
    rig_close(&rig);
}

/* Moves 100 times to ports whose probes were fast, and finds this RTT there. */
static int64_t repairs_after_moves(double rtt)
{
    struct rig rig;
    open_hopper(&rig, "lb=hopper hopper.ports=profiled hopper.map_repair=on");
    for (int i = 0; i < 100; i++) {
        rig_advance(&rig, rig.now + us(100));
        sample(&rig, 30, 0);
        answer_probes(&rig, 9);
        rig_advance(&rig, rig.now + us(100));
        for (int epoch = 0; epoch < 3; epoch++) {
            last_sample(&rig, epoch == 1 ? rtt : 9, 0);
            answer_probes(&rig, 100);
        }
    }
    assert_int_equal(counter(&rig, "moves"), 100);
    int64_t repairs = counter(&rig, "repaired_ports");
    rig_close(&rig);
    return repairs;
}

TEST(a_port_that_keeps_disappointing_leaves_the_map)
{
    assert_int_equal(repairs_after_moves(19), 0);
    assert_in_range(repairs_after_moves(21), 20, 33);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_probes_once_an_epoch_and_moves_only_for_a_clear_gain),
        cmocka_unit_test(it_ignores_retransmissions_and_other_ports),
        cmocka_unit_test(it_holds_until_the_old_path_will_have_drained),
        cmocka_unit_test(the_hold_is_scaled_and_bounded),
        cmocka_unit_test(a_result_is_fresh_for_its_ttl),
        cmocka_unit_test(a_port_is_not_probed_twice_within_the_ttl),
        cmocka_unit_test(a_timeout_moves_at_random_if_no_probe_came_back),
        cmocka_unit_test(a_fixed_base_rtt_freezes_the_thresholds),
        cmocka_unit_test(noise_errs_both_ways_within_its_bound),
        cmocka_unit_test(chunks_move_only_in_between),
        cmocka_unit_test(thresholds_adapt_to_what_probes_find),
        cmocka_unit_test(probes_double_after_refusals_and_pause_in_an_incast),
        cmocka_unit_test(marks_can_stand_in_for_a_long_rtt),
        cmocka_unit_test(a_port_that_loses_probes_leaves_the_map),
        cmocka_unit_test(a_port_that_keeps_disappointing_leaves_the_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
