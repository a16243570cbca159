#include <stdio.h>
#include <string.h>

#include "support/rig.h"

#define SACK (CW_FLAG_NACK | CW_FLAG_SELECTIVE)

/* Opens a connection with one message, all of it sent. */
static void open_and_send(struct rig *rig, const char *settings, uint64_t n_packets)
{
    struct cw_error err;
    assert_ok(rig_try_open(rig, rig_network(), settings, &err));
    rig_post(rig, n_packets);
    while (rig_may_send(rig))
        rig_send(rig);
}

static struct cw_verdict arrive(struct rig *rig, uint32_t psn)
{
    struct cw_ack ack;
    return rig_receive(rig, &(struct cw_packet){ .psn = psn }, &ack);
}

/* Packets `first` to `last` arrive, and so do the replies. */
static void deliver(struct rig *rig, uint32_t first, uint32_t last, cw_time sent_at)
{
    for (uint32_t psn = first; psn <= last; psn++) {
        struct cw_ack ack;
        struct cw_packet packet = { .psn = psn, .sent_at = sent_at };
        if (rig_receive(rig, &packet, &ack).reply != CW_REPLY_NONE)
            rig_ack(rig, ack);
    }
}

static void assert_sends(struct rig *rig, const char *psns)
{
    char sent[256] = "";
    for (size_t length = 0; rig_may_send(rig) && length < 200; length = strlen(sent))
        snprintf(sent + length, sizeof sent - length, "%s%u", length ? " " : "", rig_send(rig).psn);
    assert_string_equal(sent, psns);
}

TEST(gbn_goes_back_to_the_gap)
{
    struct rig rig;
    open_and_send(&rig, "recovery=gbn", 6);
    deliver(&rig, 0, 1, 0);
    deliver(&rig, 3, 5, 0);
    assert_int_equal(rig.qp.in_flight, 0);
    assert_sends(&rig, "2 3 4 5");
    deliver(&rig, 2, 3, 0);
    rig_ack(&rig, (struct cw_ack){ .psn = 4, .cumulative = 2, .flags = CW_FLAG_NACK });
    assert_sends(&rig, "");
    rig_timeout(&rig);
    assert_sends(&rig, "4 5");
    assert_int_equal(rig_counter(&rig, CW_ROLE_RECOVERY, "discarded"), 3);
    rig_close(&rig);
}

TEST(gbn_asks_for_a_gap_once_per_interval)
{
    struct rig rig;
    rig_open(&rig, "recovery=gbn gbn.nack_interval=4us");
    assert_int_equal(arrive(&rig, 1).flags, CW_FLAG_NACK);
    rig_advance(&rig, 4 * CW_US - 1);
    assert_int_equal(arrive(&rig, 2).reply, CW_REPLY_NONE);
    rig_advance(&rig, 4 * CW_US);
    assert_int_equal(arrive(&rig, 3).flags, CW_FLAG_NACK);
    assert_true(arrive(&rig, 0).accepted);
    assert_int_equal(arrive(&rig, 4).flags, CW_FLAG_NACK);
    assert_int_equal(arrive(&rig, 0).reply, CW_REPLY_NOW);
    rig_close(&rig);
}

TEST(irn_resends_only_holes_and_each_once)
{
    struct rig rig;
    open_and_send(&rig, "", 10);
    deliver(&rig, 0, 1, 0);
    deliver(&rig, 4, 4, 0);
    assert_int_equal(rig.qp.in_flight, 5);
    assert_sends(&rig, "2 3");
    deliver(&rig, 5, 5, 0);
    assert_sends(&rig, "");
    deliver(&rig, 7, 7, 0);
    assert_sends(&rig, "6");
    assert_int_equal(rig.qp.in_flight, 5); /* 2, 3, 6, 8 and 9 */
    assert_int_equal(rig_counter(&rig, CW_ROLE_RECOVERY, "recoveries"), 1);
    rig_close(&rig);
}

TEST(irn_recovers_a_lost_tail_with_one_timeout)
{
    struct rig rig;
    open_and_send(&rig, "", 6);
    deliver(&rig, 0, 1, 0);
    assert_int_equal(rig.qp.timeout, 304 * CW_US);
    rig_advance(&rig, rig.qp.timeout);
    rig_timeout(&rig);
    assert_sends(&rig, "2");
    deliver(&rig, 2, 2, rig.now);
    assert_sends(&rig, "3 4 5");
    assert_int_equal(rig.qp.timeout, 96 * CW_US);
    rig_close(&rig);
}

TEST(a_false_timeout_costs_irn_one_packet)
{
    struct rig rig;
    open_and_send(&rig, "", 6);
    rig_advance(&rig, rig.qp.timeout);
    rig_timeout(&rig);
    assert_sends(&rig, "0");
    for (uint32_t psn = 0; psn < 6; psn++) {
        deliver(&rig, psn, psn, 0);
        assert_sends(&rig, "");
    }
    rig_close(&rig);
}

TEST(irn_keeps_one_bdp_in_flight)
{
    struct rig rig;
    struct cw_error err;
    struct cw_network network = rig_network();
    network.bdp = 2001;
    assert_ok(rig_try_open(&rig, network, "", &err));
    rig_post(&rig, 10);
    assert_sends(&rig, "0 1 2");
    deliver(&rig, 0, 0, 0);
    assert_sends(&rig, "3");
    rig_close(&rig);

    network.bdp = 100000000000;
    assert_refused(rig_try_open(&rig, network, "", &err), "lower nic.bdp");
    rig_close(&rig);
}

TEST(irn_allows_reordering_when_flows_move)
{
    struct rig rig;
    rig_open(&rig, "lb=hopper");
    rig.expected = 100;
    assert_int_equal(arrive(&rig, 130).flags, CW_FLAG_SELECTIVE);
    assert_int_equal(arrive(&rig, 131).flags, SACK);
    assert_int_equal(rig_counter(&rig, CW_ROLE_RECOVERY, "max_reorder"), 31);
    rig_close(&rig);

    open_and_send(&rig, "lb=hopper", 40);
    deliver(&rig, 1, 30, 0);
    assert_sends(&rig, "");
    deliver(&rig, 31, 31, 0);
    assert_sends(&rig, "0");
    rig_close(&rig);
}

TEST(ns3_irn_skips_only_the_lowest_range_it_reaches)
{
    struct rig rig;
    open_and_send(&rig, "compat.irn_resend_all=on", 10);
    deliver(&rig, 0, 1, 0);
    deliver(&rig, 3, 4, 0);
    assert_sends(&rig, "2 5 6 7 8 9");
    deliver(&rig, 6, 6, 0);
    deliver(&rig, 2, 2, 0);
    assert_sends(&rig, "");
    rig_timeout(&rig);
    assert_sends(&rig, "5 7 8 9");
    rig_close(&rig);
}

TEST(ns3_irn_reports_every_packet_while_it_holds_any)
{
    struct rig rig;
    rig_open(&rig, "compat.irn_resend_all=on");
    assert_int_equal(arrive(&rig, 2).flags, SACK);
    assert_int_equal(arrive(&rig, 2).reply, CW_REPLY_NONE);
    rig_advance(&rig, 4 * CW_US);
    assert_int_equal(arrive(&rig, 2).flags, SACK);
    assert_int_equal(arrive(&rig, 0).flags, SACK);
    assert_int_equal(arrive(&rig, 1).flags, 0);
    rig_close(&rig);
}

TEST(reordering_can_count_as_a_mark)
{
    struct cw_network network = rig_network();
    network.reordering_marks = true;
    for (int i = 0; i < 2; i++) {
        struct rig rig;
        struct cw_error err;
        assert_ok(rig_try_open(&rig, network, i ? "recovery=gbn" : "recovery=irn", &err));
        assert_true(arrive(&rig, 2).flags & CW_FLAG_MARKED);
        assert_false(arrive(&rig, 0).flags & CW_FLAG_MARKED);
        rig_close(&rig);
    }
}

static void assert_derived(struct cw_network network, const char *settings, const char *key,
                           const char *value)
{
    struct rig rig;
    struct cw_error err;
    assert_ok(rig_try_open(&rig, network, settings, &err));
    assert_string_equal(rig_setting(&rig, key), value);
    rig_close(&rig);
}

TEST(defaults_follow_the_network)
{
    struct cw_network network = rig_network();
    assert_derived(network, "recovery=gbn", "gbn.timeout", "304us");
    assert_derived(network, "", "irn.ooo_limit", "0");
    network.lossless = true;
    assert_derived(network, "recovery=gbn", "gbn.timeout", "3.84ms");
    assert_derived(network, "", "irn.timeout_low", "3.84ms");
    assert_derived(network, "compat.irn_resend_all=on", "irn.timeout_high", "never");
    network.traits = CW_NEEDS_ANY_ORDER;
    assert_derived(network, "", "irn.ooo_limit", "100");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gbn_goes_back_to_the_gap),
        cmocka_unit_test(gbn_asks_for_a_gap_once_per_interval),
        cmocka_unit_test(irn_resends_only_holes_and_each_once),
        cmocka_unit_test(irn_recovers_a_lost_tail_with_one_timeout),
        cmocka_unit_test(a_false_timeout_costs_irn_one_packet),
        cmocka_unit_test(irn_keeps_one_bdp_in_flight),
        cmocka_unit_test(irn_allows_reordering_when_flows_move),
        cmocka_unit_test(ns3_irn_skips_only_the_lowest_range_it_reaches),
        cmocka_unit_test(ns3_irn_reports_every_packet_while_it_holds_any),
        cmocka_unit_test(reordering_can_count_as_a_mark),
        cmocka_unit_test(defaults_follow_the_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
