/* The cell fabric, on real packets. */
#include <stdio.h>

#include "base/array.h"
#include "support/check.h"
#include "support/trial.h"

#define MB INT64_C(1000000)
#define PACKET_TIME (INT64_C(1082) * 80) /* at 100 Gb/s */

static int64_t count(const struct trial *trial, const char *name)
{
    return trial_counter(trial, CW_ROLE_LB, name);
}

static struct trial run_to_the_end(struct trial_setup setup)
{
    struct cw_error err;
    struct trial trial;
    assert_ok(trial_run(&trial, &setup, &err));
    if (trial.result.failed_checks.count)
        fail_msg("%s: %s", setup.settings, trial.result.failed_checks.lines[0]);
    assert_int_equal(trial.n_finished, trial.n_records);
    return trial;
}

static cw_time longest_fct(struct trial_setup setup)
{
    struct trial trial = run_to_the_end(setup);
    cw_time fct = trial_longest_fct(&trial);
    trial_free(&trial);
    return fct;
}

/* Hosts 0 to 15 send to host 20. The victim goes from their leaf to its leaf, once all is full. */
static double victim_share(const char *settings)
{
    struct flow flows[17] = { { .start = 100 * CW_US, .bytes = 4 * MB, .src = 16, .dst = 21 } };
    for (uint32_t i = 0; i < 16; i++)
        flows[i + 1] = (struct flow){ .id = i + 1, .bytes = MB, .src = i, .dst = 20 };
    struct trial_setup setup = { .spec = "leaf-spine:leaves=2,spines=4,hosts=20",
                                 .flows = flows,
                                 .n_flows = 1,
                                 .settings = settings };
    cw_time alone = longest_fct(setup);
    setup.n_flows = ARRAY_COUNT(flows);
    struct trial trial = run_to_the_end(setup);
    assert_true(trial.result.counters[COUNT_PFC_PAUSES] > 0);
    double share = (double)alone / (double)trial.records[0].fct;
    trial_free(&trial);
    return share;
}

TEST(a_victim_beside_an_incast_keeps_its_rate)
{
    assert_true(victim_share("lb=cell cc=none recovery=gbn") > 0.95);
    assert_true(victim_share("lb=ecmp cc=none recovery=gbn") < 0.7);
}

TEST(a_packet_waits_for_credit_and_for_the_latency)
{
    struct flow flow = { .bytes = 1000, .src = 0, .dst = 2 };
    struct trial_setup setup = { .spec = "leaf-spine:leaves=2,spines=5,hosts=2",
                                 .flows = &flow,
                                 .n_flows = 1,
                                 .settings = "lb=ecmp" };
    cw_time plain = longest_fct(setup);
    setup.settings = "lb=cell";
    /* Request and grant cross two links each. Five cells of up to 217 + 16 B go side by side. */
    cw_time credit = 4 * (CW_US + 16 * 80), saved = 2 * (PACKET_TIME - 233 * 80);
    assert_int_equal(longest_fct(setup), plain + credit + CW_US - saved);

    flow.dst = 1;
    cw_time local = longest_fct(setup);
    setup.settings = "lb=ecmp";
    assert_int_equal(local, longest_fct(setup));
}

TEST(packets_arrive_in_order_through_a_crowded_fabric)
{
    static const char *const specs[] = { "fat-tree:k=4", "leaf-spine:leaves=3,spines=2,hosts=8" };
    for (size_t i = 0; i < ARRAY_COUNT(specs); i++) {
        struct trial trial = run_to_the_end(
            (struct trial_setup){ .spec = specs[i],
                                  .traffic = "poisson:sizes=hadoop,load=0.8,duration=300us",
                                  .settings = "lb=cell recovery=gbn" });
        assert_int_equal(trial.warnings.count, 0);
        assert_int_equal(trial.result.counters[COUNT_OUT_OF_ORDER], 0);
        assert_int_equal(trial.result.counters[COUNT_RETRANSMITS], 0);
        assert_true(count(&trial, "peak_reassembly_bytes") > 1082);
        trial_free(&trial);
    }
}

TEST(a_permutation_keeps_the_fabric_busy)
{
    struct trial_setup setup = { .spec = "leaf-spine:leaves=4,spines=8,hosts=8",
                                 .traffic = "permutation:size=4MB",
                                 .settings = "lb=cell" };
    /* For each packet, a fabric link carries its five cells and an ACK. */
    cw_time cell = longest_fct(setup), busy = INT64_C(4000) * (1082 + 5 * 16 + 86) * 80;
    assert_near(cell, busy, 0.12);
    setup.settings = "lb=ecmp";
    assert_true(longest_fct(setup) > 2 * cell);
}

TEST(a_port_is_shared_by_leaves_and_classes_and_stays_full)
{
    const struct flow flows[] = {
        { .id = 0, .bytes = MB, .src = 1 },
        { .id = 1, .bytes = MB, .src = 4 },
        { .id = 2, .bytes = MB, .src = 8 },
        { .id = 3, .bytes = MB, .src = 9, .traffic_class = 5 },
    };
    struct trial trial =
        run_to_the_end((struct trial_setup){ .spec = "leaf-spine:leaves=3,spines=4,hosts=4",
                                             .flows = flows,
                                             .n_flows = ARRAY_COUNT(flows),
                                             .settings = "lb=cell cc=none" });
    for (size_t i = 0; i < ARRAY_COUNT(flows); i++)
        assert_near(trial.records[i].fct, 4000 * PACKET_TIME, 0.05);
    trial_free(&trial);
}

TEST(the_ingress_queues_mark_packets)
{
    struct trial trial =
        run_to_the_end((struct trial_setup){ .spec = "leaf-spine:leaves=3,spines=4,hosts=8",
                                             .traffic = "incast:senders=16,size=500KB",
                                             .settings = "lb=cell" });
    assert_true(trial.result.counters[COUNT_CNPS] > 0);
    for (size_t i = 0; i < trial.n_ports; i++)
        assert_int_equal(trial.result.ports[i].marks, 0);
    trial_free(&trial);
}

TEST(the_twin_and_threads_agree_and_losses_are_made_good)
{
    static const char *const mixes[] = {
        "",
        "link.loss=0.002",
        "link.loss=0.03 cell.size=600B nic.retries=1000",
        "pfc=off switch.buffer=100KB cc=none",
        "pfc.alpha=1/200 ecn.kmin=5KB cell.credit=256B",
        "packet.payload=4KiB cell.size=1KiB nic.ack_every=4 link.loss=0.002",
    };
    int64_t repeated = 0, expired = 0, incomplete = 0;
    for (size_t i = 0; i < 2 * ARRAY_COUNT(mixes); i++) {
        char settings[200];
        snprintf(settings, sizeof settings, "lb=cell seed=%zu %s", i, mixes[i / 2]);
        struct trial_setup setup = {
            .spec = i % 2 ? "fat-tree:k=4" : "leaf-spine:leaves=3,spines=2,hosts=5",
            .traffic = "poisson:sizes=hadoop,load=0.7,duration=60us",
            .settings = settings,
            .on_twin = true,
        };
        struct trial twin = run_to_the_end(setup);
        setup.on_twin = false;
        for (setup.threads = 1; setup.threads <= 3; setup.threads += 2) {
            struct trial engine = run_to_the_end(setup);
            if (trial_difference(&twin, &engine))
                fail_msg("%s: %s differ", settings, trial_difference(&twin, &engine));
            trial_free(&engine);
        }
        repeated += count(&twin, "repeated_requests");
        expired += count(&twin, "expired_credits");
        incomplete += count(&twin, "incomplete_packets");
        trial_free(&twin);
    }
    assert_true(repeated > 0 && expired > 0 && incomplete > 0);
}

/* Hosts 0 and 1 are on leaf 3, host 2 on leaf 4, and each leaf is linked to spines 5 and 6. */
static struct topology two_paths(double first_loss, double second_loss, bool multi_homed)
{
    struct cw_error err;
    struct topology topology = { 0 };
    const uint32_t ends[][2] = { { 3, 5 }, { 3, 6 }, { 4, 5 }, { 4, 6 },
                                 { 0, 3 }, { 1, 3 }, { 2, 4 }, { 0, 4 } };
    for (uint32_t i = 0; i < 7; i++)
        assert_ok(topology_add_node(&topology, NULL, i >= 3, &err));
    for (size_t i = 0; i < ARRAY_COUNT(ends) - !multi_homed; i++) {
        double loss = i == 0 ? first_loss : i == 1 ? second_loss : 0;
        struct link link = { ends[i][0], ends[i][1], 100000 * MB, CW_US, loss };
        assert_ok(topology_add_link(&topology, link, &err));
    }
    assert_ok(topology_finish(&topology, &err));
    return topology;
}

/* A timer that kept running would take days to reach the last flow. */
TEST(a_dead_fabric_leaves_no_host_paused_and_no_timer_running)
{
    const struct flow flows[] = { { .id = 0, .bytes = MB, .src = 0, .dst = 2 },
                                  { .id = 1, .start = 100000 * CW_SECOND, .bytes = MB, .dst = 1 } };
    for (int second_is_dead = 0; second_is_dead < 2; second_is_dead++) {
        struct cw_error err;
        struct trial trial;
        struct topology topology = two_paths(1, second_is_dead, false);
        struct trial_setup setup = { .topology = &topology,
                                     .flows = flows,
                                     .n_flows = ARRAY_COUNT(flows),
                                     .settings = "lb=cell recovery=gbn nic.retries=2" };
        assert_ok(trial_run(&trial, &setup, &err));
        assert_true(count(&trial, second_is_dead ? "flushed_packets" : "incomplete_packets") > 0);
        assert_int_equal(trial.result.counters[COUNT_SCHEME_DROPS],
                         count(&trial, "flushed_packets") + count(&trial, "incomplete_packets"));
        assert_int_equal(trial.result.counters[COUNT_FAILED_QPS], 1);
        assert_near(trial.records[1].fct, trial.records[1].ideal, 0.01);
        trial_free(&trial);
        topology_free(&topology);
    }
}

TEST(every_flow_outlives_a_fault)
{
    static const char *const faults[] = {
        "link-down:link=9-12,at=20us",
        "link-down:link=9-12,at=20us,for=300us,silent=on",
        "switch-down:switch=9,at=20us,for=1ms",
        "link-down:link=0-9,at=20us,for=1ms",
        "link-slow:link=9-12,rate=5G,at=20us,for=200us",
        "pause-storm:host=0,at=20us,for=500us",
    };
    for (size_t i = 0; i < ARRAY_COUNT(faults); i++) {
        char settings[200];
        snprintf(settings, sizeof settings, "lb=cell faults=%s", faults[i]);
        struct trial_setup setup = { .spec = "leaf-spine:leaves=3,spines=3,hosts=3",
                                     .traffic = i % 2 ? "incast:senders=8,size=500KB"
                                                      : "permutation:size=2MB",
                                     .settings = settings };
        struct trial engine = run_to_the_end(setup);
        setup.on_twin = true;
        struct trial twin = run_to_the_end(setup);
        assert_null(trial_difference(&twin, &engine));
        trial_free(&engine);
        trial_free(&twin);
    }
}

TEST(reassembly_learns_to_wait_for_a_slow_path)
{
    struct trial trial = run_to_the_end((struct trial_setup){
        .spec = "leaf-spine:leaves=2,spines=3,hosts=2",
        .flows = &(struct flow){ .bytes = MB, .dst = 2 },
        .n_flows = 1,
        .settings = "lb=cell cc=none pfc=off faults=link-slow:link=4-6,rate=2G" });
    assert_in_range(count(&trial, "late_cells"), 1, 1000);
    /* A third of all cells must cross the slow link. */
    assert_near(trial.records[0].fct, INT64_C(1000) * 1162 / 3 * 4000, 0.6);
    trial_free(&trial);
}

TEST(what_does_not_fit_is_refused)
{
    struct cw_error err;
    struct trial trial;
    struct topology topology = two_paths(0, 0, true);
    struct trial_setup setup = { .topology = &topology,
                                 .traffic = "incast:senders=2,size=10KB",
                                 .settings = "lb=cell" };
    assert_refused(trial_run(&trial, &setup, &err), "linked to several");
    trial_free(&trial);
    topology_free(&topology);

    setup.spec = "leaf-spine:leaves=1024,spines=2,hosts=16";
    assert_refused(trial_run(&trial, &setup, &err), "limit of 1 GB");
    trial_free(&trial);
    setup.spec = "fat-tree:k=16";
    longest_fct(setup);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_victim_beside_an_incast_keeps_its_rate),
        cmocka_unit_test(a_packet_waits_for_credit_and_for_the_latency),
        cmocka_unit_test(packets_arrive_in_order_through_a_crowded_fabric),
        cmocka_unit_test(a_permutation_keeps_the_fabric_busy),
        cmocka_unit_test(a_port_is_shared_by_leaves_and_classes_and_stays_full),
        cmocka_unit_test(the_ingress_queues_mark_packets),
        cmocka_unit_test(the_twin_and_threads_agree_and_losses_are_made_good),
        cmocka_unit_test(a_dead_fabric_leaves_no_host_paused_and_no_timer_running),
        cmocka_unit_test(every_flow_outlives_a_fault),
        cmocka_unit_test(reassembly_learns_to_wait_for_a_slow_path),
        cmocka_unit_test(what_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
