/* Lone flows against closed forms, and the NIC's part in acknowledging and recovering. */
#include <stdio.h>

#include "sim/runs.h"

#define TWO_LEAVES "leaf-spine:leaves=2,spines=2,hosts=2"

TEST(a_lone_flow_takes_the_time_worked_out_by_hand)
{
    struct trial trial =
        RUN_TO_END(.spec = TWO_LEAVES,
                   FLOWS({ .id = 0, .src = 0, .dst = 2, .bytes = 10000 },
                         { .id = 1, .src = 0, .dst = 1, .bytes = 0, .start = CW_MS },
                         { .id = 2, .src = 0, .dst = 1, .bytes = 1, .start = CW_SECOND }));
    assert_int_equal(trial.records[0].fct, 13 * PACKET_TIME + 4 * ACK_TIME + 8 * CW_US);
    assert_int_equal(trial.records[1].fct, 2 * (82 * 80 + ACK_TIME) + 4 * CW_US);
    assert_int_equal(trial.records[2].fct, 2 * (83 * 80 + ACK_TIME) + 4 * CW_US);
    assert_int_equal(COUNT(trial, DATA_PACKET_HOPS), 10 * 4 + 2 + 2);
    trial_free(&trial);
}

TEST(lone_flows_equal_the_closed_form_exactly)
{
    static const char *const fabrics[] = {
        "fat-tree:k=4", "fat-tree:k=4,rate=56G,uplink_rate=400G,delay=333ns",
        "leaf-spine:leaves=4,spines=2,hosts=4,host_delay=0,uplink_delay=50us",
        "star:hosts=16,delay=0"
    };
    static const char *const settings[] = { "recovery=gbn", "recovery=irn lb=hopper",
                                            "lb=flowbender nic.window=bdp packet.payload=4KiB",
                                            "lb=plb nic.ack_every=8 pfc=off recovery=gbn" };
    struct cw_random random = { 1 };
    struct flow flows[40];
    for (uint32_t i = 0; i < ARRAY_COUNT(flows); i++)
        flows[i] = (struct flow){ .id = i,
                                  .start = i * (CW_MS + 12345),
                                  .bytes = cw_random_below(&random, 2U << i / 2),
                                  .dst = 1 + cw_random_below(&random, 15) };
    flows[0].bytes = 1001;
    for (size_t i = 0; i < ARRAY_COUNT(fabrics) * ARRAY_COUNT(settings); i++) {
        struct trial trial = RUN_TO_END(.spec = fabrics[i / ARRAY_COUNT(settings)],
                                        .settings = settings[i % ARRAY_COUNT(settings)],
                                        .flows = flows, .n_flows = ARRAY_COUNT(flows));
        for (size_t id = 0; id < trial.n_records; id++)
            assert_int_equal(trial.records[id].fct, trial.records[id].ideal);
        trial_free(&trial);
    }
}

TEST(a_flow_may_pass_4_gib)
{
    int64_t bytes = (INT64_C(1) << 32) + (1 << 20), n_packets = bytes / 32768;
    struct trial trial = RUN_TO_END(.spec = "star:hosts=2", .settings = "packet.payload=32KiB",
                                    FLOWS({ .src = 0, .dst = 1, .bytes = bytes }));
    assert_int_equal(trial.records[0].fct,
                     (n_packets + 1) * (32768 + 82) * 80 + 2 * ACK_TIME + 4 * CW_US);
    trial_free(&trial);
}

TEST(queue_pairs_take_turns_and_messages_of_one_follow_each_other)
{
    for (uint32_t shared = 0; shared < 2; shared++) {
        struct trial trial =
            RUN_TO_END(.spec = "star:hosts=2",
                       FLOWS({ .id = 0, .dst = 1, .bytes = 100000, .queue_pair = shared },
                             { .id = 1, .dst = 1, .bytes = 100000, .queue_pair = shared }));
        cw_time alone = trial.records[0].ideal;
        assert_int_equal(trial.records[0].fct, alone + (shared ? 0 : 99) * PACKET_TIME);
        assert_int_equal(trial.records[1].fct, alone + 100 * PACKET_TIME);
        trial_free(&trial);
    }
}

TEST(a_window_bounds_the_rate)
{
    struct trial trial =
        RUN_TO_END(.spec = "star:hosts=2", .settings = "nic.window=bdp nic.bdp=10KB recovery=gbn",
                   FLOWS({ .dst = 1, .bytes = 1000000 }));
    assert_int_equal(trial.records[0].fct, 100 * trial.network.base_rtt + 9 * PACKET_TIME);
    trial_free(&trial);
}

TEST(acks_are_coalesced)
{
    struct trial trial = RUN_TO_END(.spec = "star:hosts=2", .settings = "nic.ack_every=8",
                                    FLOWS({ .dst = 1, .bytes = 20000 }));
    assert_int_equal(trial.result.ports[1].bytes, 3 * 86);
    trial_free(&trial);
}

TEST(coalesced_acks_do_not_slow_a_long_flow)
{
    static const char *const settings[] = { "nic.ack_every=8", "nic.ack_every=32",
                                            "nic.ack_every=1024" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial trial = RUN_TO_END(.spec = "star:hosts=2", .settings = settings[i],
                                        FLOWS({ .dst = 1, .bytes = 1000000 }));
        assert_int_equal(trial.records[0].fct, 1001 * PACKET_TIME + 2 * ACK_TIME + 4 * CW_US);
        trial_free(&trial);
    }
}

TEST(cnps_keep_their_distance)
{
    struct trial trial = RUN_TO_END(.spec = "star:hosts=3", .traffic = "incast:senders=2,size=2MB",
                                    .settings = "ecn.kmin=0 ecn.kmax=0 nic.cnp_interval=50us");
    assert_in_range(COUNT(trial, CNPS), 2, 2 * (trial_longest_fct(&trial) / (50 * CW_US) + 1));
    assert_true(COUNT(trial, ECN_MARKS) > 10 * COUNT(trial, CNPS));
    trial_free(&trial);
}

TEST(every_flow_finishes_with_one_percent_loss)
{
    static const char *const mixes[] = { "recovery=gbn", "recovery=irn", "lb=hopper pfc=off",
                                         "lb=plb nic.ack_every=4", "lb=flowbender recovery=gbn" };
    for (size_t i = 0; i < ARRAY_COUNT(mixes); i++) {
        char settings[100];
        snprintf(settings, sizeof settings, "link.loss=0.01 %s", mixes[i]);
        struct trial trial = RUN_TO_END(.spec = "fat-tree:k=4", .settings = settings,
                                        .traffic = "poisson:sizes=storage,load=0.3,duration=300us");
        assert_true(COUNT(trial, TIMEOUTS) > 0);
        int64_t packets = 0;
        for (size_t port = 0; port < trial.n_ports; port++)
            packets += trial.result.ports[port].drops;
        assert_int_equal(packets, COUNT(trial, DROPS));
        trial_free(&trial);
    }
}

/* The link is dead just while the only packet, and then while its ACK, would cross it. */
TEST(a_timeout_recovers_the_last_packet_or_its_ack)
{
    for (int ack_is_lost = 0; ack_is_lost < 2; ack_is_lost++) {
        char settings[200];
        snprintf(
            settings, sizeof settings,
            "recovery=gbn gbn.timeout=50us faults=link-down:link=1-2,silent=on,for=1us,at=%dus",
            1 + ack_is_lost);
        struct trial trial = RUN_TO_END(.spec = "star:hosts=2", .settings = settings,
                                        FLOWS({ .dst = 1, .bytes = 1000 }));
        assert_int_equal(trial.records[0].fct, 50 * CW_US + trial.records[0].ideal);
        assert_int_equal(COUNT(trial, NEEDLESS_RETRANSMITS), ack_is_lost);
        trial_free(&trial);
    }
}

TEST(a_queue_pair_fails_after_its_retries)
{
    struct trial trial =
        RUN(.spec = "star:hosts=2", .settings = "link.loss=1 nic.retries=2",
            FLOWS({ .id = 0, .dst = 1, .bytes = 10, .queue_pair = 1 },
                  { .id = 1, .dst = 1, .bytes = 10, .queue_pair = 1, .start = CW_SECOND }));
    assert_int_equal(trial.n_records, 2);
    assert_int_equal(trial.n_finished, 0);
    assert_int_equal(trial.records[0].timeouts, 3);
    assert_int_equal(COUNT(trial, FAILED_QPS), 1);
    assert_contains(trial.result.diagnosis.lines[0], "flow 0 (0 to 1) failed");
    trial_free(&trial);
}

TEST(until_lists_the_flows_that_are_left)
{
    struct trial trial = RUN(.spec = "star:hosts=2", .settings = "until=10500ns",
                             FLOWS({ .id = 0, .dst = 1, .bytes = 1000000 },
                                   { .id = 1, .dst = 1, .bytes = 1, .start = CW_MS }));
    assert_int_equal(trial.result.ending, END_UNTIL);
    assert_int_equal(trial.n_records, 2);
    assert_int_equal(trial.n_finished, 0);
    assert_int_equal(trial.result.ports[0].bytes, (10500 * CW_NS / PACKET_TIME + 1) * 1082);
    trial_free(&trial);
}

TEST(a_round_starts_one_signal_delay_after_the_one_before)
{
    struct trial trial = RUN_TO_END(.spec = "star:hosts=2", .traffic = "rounds:size=5KB,rounds=2",
                                    .settings = "signal_delay=7us");
    assert_int_equal(trial.records[1].start, trial.records[0].fct + 7 * CW_US);
    trial_free(&trial);
    REFUSED("give at least 1us", .spec = "star:hosts=2", .traffic = "permutation",
            .settings = "signal_delay=10ns");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_flow_takes_the_time_worked_out_by_hand),
        cmocka_unit_test(lone_flows_equal_the_closed_form_exactly),
        cmocka_unit_test(a_flow_may_pass_4_gib),
        cmocka_unit_test(queue_pairs_take_turns_and_messages_of_one_follow_each_other),
        cmocka_unit_test(a_window_bounds_the_rate),
        cmocka_unit_test(acks_are_coalesced),
        cmocka_unit_test(coalesced_acks_do_not_slow_a_long_flow),
        cmocka_unit_test(cnps_keep_their_distance),
        cmocka_unit_test(every_flow_finishes_with_one_percent_loss),
        cmocka_unit_test(a_timeout_recovers_the_last_packet_or_its_ack),
        cmocka_unit_test(a_queue_pair_fails_after_its_retries),
        cmocka_unit_test(until_lists_the_flows_that_are_left),
        cmocka_unit_test(a_round_starts_one_signal_delay_after_the_one_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
