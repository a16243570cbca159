/* The senders of Mercury, STrack and MP-RDMA, on worked examples. */
#include "scheme/cc/mercury/state.h"
#include "support/rig.h"

struct answer {
    uint64_t psn, cumulative;
    uint16_t port;
    double rtt_us;
    uint8_t flags;
    uint32_t late, fill;
};

static void answer(struct rig *rig, struct answer facts)
{
    uint32_t tag[3] = { [REORDER_TAG_LATE] = facts.late, [REORDER_TAG_FILL] = facts.fill };
    rig_ack(rig, (struct cw_ack){ .psn = facts.psn,
                                  .cumulative = facts.cumulative,
                                  .sent_at = rig->now - (cw_time)(facts.rtt_us * CW_US),
                                  .port = facts.port,
                                  .flags = facts.flags,
                                  .tag = tag });
}

#define ANSWER(rig, ...) answer(rig, (struct answer){ __VA_ARGS__ })

static int send_all(struct rig *rig)
{
    int count = 0;
    for (; rig_may_send(rig); count++)
        rig_send(rig);
    return count;
}

/* ---- Mercury: B = 8 us, T = 4 us, 100 packets in flight ---- */

static struct mercury_paths *open_mercury(struct rig *rig)
{
    rig_open(rig, "cc=mercury mercury.margin=0.25 mercury.half_life=4");
    struct mercury_paths *paths = rig->states[CW_ROLE_LB];
    for (int i = 0; i < 100; i++)
        assert_int_equal(rig_send(rig).sport, paths->first_port + i % 64);
    assert_false(rig_may_send(rig));
    rig_advance(rig, 16 * CW_US);
    return paths;
}

TEST(a_cheap_path_earns_the_next_packet)
{
    struct rig rig;
    struct mercury_paths *paths = open_mercury(&rig);
    paths->paths[5] = (struct mercury_path){ 0.5, rig.now };
    paths->mean_cost = 0.5;
    ANSWER(&rig, .psn = 5, .port = paths->first_port + 5, .rtt_us = 10, .late = 8,
           .flags = CW_FLAG_SELECTIVE);
    assert_near(paths->paths[5].cost, 0.625, 1e-9);
    assert_near(paths->mean_cost, 0.515625, 1e-9);
    assert_int_equal(rig_send(&rig).sport, paths->first_port + 5);
    rig_close(&rig);
}

TEST(a_dear_path_is_shunned_until_its_cost_fades)
{
    struct rig rig;
    struct mercury_paths *paths = open_mercury(&rig);
    paths->paths[36] = (struct mercury_path){ 0.5, rig.now };
    ANSWER(&rig, .psn = 36, .port = paths->first_port + 36, .rtt_us = 16, .late = 64,
           .flags = CW_FLAG_SELECTIVE | CW_FLAG_MARKED);
    assert_near(paths->paths[36].cost, 2.75, 1e-9);
    assert_near(mercury_aged_cost(paths, 36, rig.now + 70 * CW_US), 0.6875, 1e-9);
    assert_int_equal(rig_send(&rig).sport, paths->first_port + 37);
    rig_close(&rig);
}

TEST(a_lost_packet_blames_its_path_and_takes_the_newest_good_one)
{
    struct rig rig;
    struct mercury_paths *paths = open_mercury(&rig);
    for (uint16_t psn = 1; psn <= 3; psn++)
        ANSWER(&rig, .psn = psn, .port = paths->first_port + psn, .rtt_us = 8.5,
               .flags = CW_FLAG_SELECTIVE);
    ANSWER(&rig, .psn = 0, .port = paths->first_port + 3, .flags = CW_FLAG_NACK);
    assert_near(paths->paths[0].cost, 8, 1e-9);
    struct cw_packet resent = rig_send(&rig);
    assert_int_equal(resent.psn, 0);
    assert_int_equal(resent.sport, paths->first_port + 3);
    assert_int_equal(rig_send(&rig).sport, paths->first_port + 1);
    rig_close(&rig);
}

TEST(each_rule_of_the_window)
{
    static const struct {
        struct mercury_round round;
        double window;
    } examples[] = {
        { { .delay = 2.0 / 8 }, 110.25 },
        { { .marked = 0.5, .delay = 8.0 / 8 }, 80 },
        { { .marked = 0.1, .delay = 6.0 / 8 }, 100.25 },
        { { .delay = 2.0 / 8, .fill = 0.95 }, 80 },
        { { .delay = 2.0 / 8, .has_drop = true }, 90 },
        { { .marked = 1, .delay = 24.0 / 8, .delivered = 10 }, 15 },
    };
    struct rig rig;
    rig_open(&rig, "cc=mercury");
    for (size_t i = 0; i < sizeof examples / sizeof examples[0]; i++) {
        double window = 100;
        mercury_judge(rig.set.configs[CW_ROLE_CC], &examples[i].round, &window);
        assert_near(window, examples[i].window, 1e-9);
    }
    rig_close(&rig);
}

TEST(the_round_after_a_cut_changes_nothing)
{
    static const int64_t windows[] = { 100000, 80000, 80000, 64000 };
    struct rig rig;
    uint16_t port = open_mercury(&rig)->first_port;
    for (uint64_t psn = 0; psn < 4; psn++, rig_advance(&rig, rig.now + 16 * CW_US)) {
        ANSWER(&rig, .psn = psn, .cumulative = psn + 1, .port = port, .rtt_us = 16,
               .flags = CW_FLAG_MARKED);
        assert_int_equal(rig.qp.window, windows[psn]);
    }
    rig_close(&rig);
}

TEST(a_full_buffer_slows_only_a_flow_that_needs_room)
{
    for (int is_early = 0; is_early < 2; is_early++) {
        struct rig rig;
        uint16_t port = open_mercury(&rig)->first_port;
        ANSWER(&rig, .cumulative = 1, .port = port, .rtt_us = 10);
        rig_advance(&rig, rig.now + 10 * CW_US);
        ANSWER(&rig, .psn = 1 + is_early, .cumulative = 2 - is_early, .port = port, .rtt_us = 10,
               .flags = is_early ? CW_FLAG_SELECTIVE : 0, .fill = REORDER_FULL);
        assert_int_equal(rig.qp.window, is_early ? 75000 : 110250);
        rig_close(&rig);
    }
}

TEST(a_window_below_one_packet_paces)
{
    struct rig rig;
    open_mercury(&rig);
    for (int i = 0; i < 8; i++)
        rig_timeout(&rig);
    assert_int_equal(rig.qp.hold_until, rig.qp.last_send + 8 * CW_US * 256 / 100);
    rig_close(&rig);
}

/* Packet 3 was stored, and then evicted. */
TEST(a_dropped_packet_waits_for_progress_or_a_round_trip)
{
    for (int has_progress = 0; has_progress < 2; has_progress++) {
        struct rig rig;
        uint16_t port = open_mercury(&rig)->first_port;
        ANSWER(&rig, .psn = 3, .port = port, .rtt_us = 9, .flags = CW_FLAG_SELECTIVE);
        ANSWER(&rig, .psn = 3, .port = port, .flags = CW_FLAG_NACK);
        rig_advance(&rig, rig.now + 7 * CW_US);
        assert_false(rig_may_send(&rig));
        if (has_progress)
            ANSWER(&rig, .psn = 0, .cumulative = 1, .port = port, .rtt_us = 9);
        else
            rig_advance(&rig, rig.now + CW_US);
        assert_int_equal(rig_send(&rig).psn, 3);
        rig_close(&rig);
    }
}

/* ---- STrack: 150 KB in flight, B = 12 us ---- */

/* The window leads its state. Returns the first port. */
static uint16_t open_strack(struct rig *rig, double window)
{
    struct cw_error err;
    struct cw_network network = rig_network();
    network.base_rtt = 12 * CW_US;
    network.bdp = 150000;
    assert_ok(rig_try_open(rig, network, "cc=strack strack.eta=0", &err));
    rig_post(rig, 1000);
    uint16_t port = rig->qp.port;
    assert_int_equal(send_all(rig), 150);
    ((struct sprayer_window *)rig->states[CW_ROLE_CC])->packets = window;
    rig_advance(rig, 300 * CW_US);
    return port;
}

static int64_t strack_window_after(double queueing_us, uint8_t flags)
{
    struct rig rig;
    uint16_t port = open_strack(&rig, 20);
    ANSWER(&rig, .cumulative = 1, .port = port, .rtt_us = 12 + queueing_us, .flags = flags);
    int64_t window = rig.qp.window;
    rig_close(&rig);
    return window;
}

TEST(strack_cuts_only_for_a_mark_with_delay)
{
    assert_int_equal(strack_window_after(6, 0), 20100);
    assert_int_equal(strack_window_after(40, 0), 20250);
    assert_int_equal(strack_window_after(24, 0), 20000);
    assert_int_equal(strack_window_after(6, CW_FLAG_MARKED), 20000);
    assert_int_equal(strack_window_after(8 * 24, CW_FLAG_MARKED), 12000); /* a mean of 24 us */
}

TEST(strack_skips_a_marked_path_and_repeats_an_unmarked_one)
{
    struct rig rig;
    uint16_t port = open_strack(&rig, 150);
    ANSWER(&rig, .cumulative = 3, .port = port + 150, .rtt_us = 12, .flags = CW_FLAG_MARKED);
    ANSWER(&rig, .cumulative = 4, .port = port + 7, .rtt_us = 12);
    assert_int_equal(rig_send(&rig).sport, port + 7);
    assert_int_equal(rig_send(&rig).sport, port + 151);
    rig_close(&rig);
}

TEST(strack_gives_up_a_hole_after_a_window_of_later_packets)
{
    struct rig rig;
    uint16_t port = open_strack(&rig, 20);
    for (uint64_t psn = 1; psn <= 21; psn++) {
        assert_int_equal(rig.qp.next, 150);
        ANSWER(&rig, .psn = psn, .port = port, .rtt_us = 36, .flags = CW_FLAG_SELECTIVE);
    }
    assert_int_equal(rig.qp.next, 0);
    rig_close(&rig);
}

/* ---- MP-RDMA ---- */

static double *open_mprdma(struct rig *rig)
{
    rig_open(rig, "cc=mprdma mprdma.bitmap=64 mprdma.probe=0");
    assert_int_equal(send_all(rig), 100);
    return &((struct sprayer_window *)rig->states[CW_ROLE_CC])->packets;
}

TEST(mprdma_follows_marks_and_prunes_late_paths)
{
    static const struct {
        uint64_t psn;
        uint8_t flags;
        double window;
    } examples[] = { { 99, 0, 10.1 },
                     { 98, CW_FLAG_MARKED, 9.5 },
                     { 68, 0, 10.1 },
                     { 67, 0, 9.1 },
                     { 66, CW_FLAG_RESENT, 10.1 } };
    struct rig rig;
    double *window = open_mprdma(&rig);
    for (size_t i = 0; i < sizeof examples / sizeof examples[0]; i++) {
        *window = 10;
        ANSWER(&rig, .psn = examples[i].psn, .flags = examples[i].flags | CW_FLAG_SELECTIVE);
        assert_near(*window, examples[i].window, 1e-9);
    }
    assert_int_equal(rig_counter(&rig, CW_ROLE_CC, "pruned"), 1);
    rig_close(&rig);
}

TEST(an_ack_releases_two_packets_on_its_port_and_the_timer_the_rest)
{
    struct rig rig;
    open_mprdma(&rig);
    ANSWER(&rig, .psn = 4, .cumulative = 5, .port = 1234);
    assert_int_equal(rig_send(&rig).sport, 1234);
    assert_int_equal(rig_send(&rig).sport, 1234);
    assert_false(rig_may_send(&rig));
    rig_advance(&rig, 4 * CW_US);
    assert_true(rig_send(&rig).sport >= CW_FIRST_PORT);
    assert_int_equal(send_all(&rig), 2);
    rig_close(&rig);
}

TEST(mprdma_recovers_from_a_packet_beyond_its_bitmap)
{
    struct rig rig;
    struct cw_ack ack;
    open_mprdma(&rig);
    assert_true(rig_receive(&rig, &(struct cw_packet){ .psn = 63 }, &ack).accepted);
    rig_ack(&rig, ack);
    assert_false(rig_receive(&rig, &(struct cw_packet){ .psn = 64 }, &ack).accepted);
    rig_ack(&rig, ack);
    rig_advance(&rig, 4 * CW_US);
    assert_int_equal(rig.qp.next, 0);
    assert_int_equal(send_all(&rig), 63);
    rig_close(&rig);
}

/* ---- Mixes ---- */

static void assert_not_mixed(const char *settings, const char *message)
{
    struct rig rig;
    struct cw_error err;
    assert_refused(rig_try_open(&rig, rig_network(), settings, &err), message);
    rig_close(&rig);
}

TEST(they_fill_the_other_roles_and_refuse_rivals)
{
    assert_not_mixed("cc=mercury lb=hopper", "mercury chooses paths itself");
    assert_not_mixed("cc=mercury recovery=gbn", "give --recovery reorder");
    assert_not_mixed("cc=strack lb=mprdma", "give --lb strack");
    assert_not_mixed("lb=mercury", "choose it with --cc");

    struct rig rig;
    rig_open(&rig, "cc=mercury lb=ecmp");
    assert_string_equal(rig_setting(&rig, "lb"), "mercury");
    assert_string_equal(rig_setting(&rig, "recovery"), "reorder");
    rig_close(&rig);
    rig_open(&rig, "cc=strack lb=strack recovery=strack");
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cheap_path_earns_the_next_packet),
        cmocka_unit_test(a_dear_path_is_shunned_until_its_cost_fades),
        cmocka_unit_test(a_lost_packet_blames_its_path_and_takes_the_newest_good_one),
        cmocka_unit_test(each_rule_of_the_window),
        cmocka_unit_test(the_round_after_a_cut_changes_nothing),
        cmocka_unit_test(a_full_buffer_slows_only_a_flow_that_needs_room),
        cmocka_unit_test(a_window_below_one_packet_paces),
        cmocka_unit_test(a_dropped_packet_waits_for_progress_or_a_round_trip),
        cmocka_unit_test(strack_cuts_only_for_a_mark_with_delay),
        cmocka_unit_test(strack_skips_a_marked_path_and_repeats_an_unmarked_one),
        cmocka_unit_test(strack_gives_up_a_hole_after_a_window_of_later_packets),
        cmocka_unit_test(mprdma_follows_marks_and_prunes_late_paths),
        cmocka_unit_test(an_ack_releases_two_packets_on_its_port_and_the_timer_the_rest),
        cmocka_unit_test(mprdma_recovers_from_a_packet_beyond_its_bitmap),
        cmocka_unit_test(they_fill_the_other_roles_and_refuse_rivals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
