/* The switch against queueing arithmetic: sharing, marking, dropping and pausing. */
#include <stdio.h>

#include "fabric/generate.h"
#include "fabric/hash.h"
#include "sim/runs.h"

#define UNBRIDLED "cc=none recovery=gbn "
/* Of a star: its hosts' ports come first. */
#define PORT_TO_HOST_0(trial) ((trial).result.ports[(trial).n_ports >> 1])

TEST(two_into_one_queues_the_excess)
{
    struct trial trial = RUN_TO_END(.spec = "star:hosts=3", .traffic = "incast:senders=2,size=50KB",
                                    .settings = UNBRIDLED);
    assert_int_equal(trial_longest_fct(&trial), trial.records[0].ideal + 50 * PACKET_TIME);
    assert_int_equal(PORT_TO_HOST_0(trial).peak_queue, 50 * 1082);
    /* The k-th pair of packets waits k - 1 and k packet times: 50 x 50 in all. */
    assert_near(PORT_TO_HOST_0(trial).mean_queue * (double)trial.result.end,
                2500.0 * 1082 * PACKET_TIME, 1e-12);
    trial_free(&trial);
}

TEST(marks_follow_the_queue_left_behind)
{
    /* The queue left behind rises to 998 packets and falls again, a packet at a time. */
    struct trial step = RUN_TO_END(.spec = "star:hosts=3", .traffic = "incast:senders=2,size=1MB",
                                   .settings = UNBRIDLED "pfc=off switch.buffer=9MB "
                                                         "ecn.kmin=541000B ecn.kmax=541000B");
    assert_in_range(COUNT(step, ECN_MARKS), 995, 1000);
    struct trial ramp = RUN_TO_END(.spec = "star:hosts=3", .traffic = "incast:senders=2,size=1MB",
                                   .settings = UNBRIDLED "pfc=off switch.buffer=9MB "
                                                         "ecn.by_rate=100G:0:1082KB:0.5");
    assert_near(COUNT(ramp, ECN_MARKS), 2000 * 0.25, 0.15);
    trial_free(&step);
    trial_free(&ramp);
}

TEST(a_lossy_queue_stops_at_its_dynamic_threshold)
{
    for (int alpha = 1; alpha <= 4; alpha += 3) {
        char settings[100];
        snprintf(settings, sizeof settings, "cc=none pfc=off switch.buffer=300KB switch.alpha=%d",
                 alpha);
        struct trial trial = RUN_TO_END(.spec = "star:hosts=9", .settings = settings,
                                        .traffic = "incast:senders=8,size=200KB");
        assert_near(PORT_TO_HOST_0(trial).peak_queue, 300000.0 * alpha / (alpha + 1), 0.01);
        assert_true(COUNT(trial, BUFFER_DROPS) > 0);
        assert_int_equal(COUNT(trial, PFC_PAUSES), 0);
        trial_free(&trial);
    }
}

TEST(pfc_keeps_a_thousand_to_one_incast_lossless_and_the_link_busy)
{
    /* The second buffer is all headroom but for a few packets. */
    static const char *const settings[] = { UNBRIDLED, "switch.buffer=29.7MB" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial trial = RUN_TO_END(.spec = "star:hosts=1001", .settings = settings[i],
                                        .traffic = "incast:senders=1000,size=400KB");
        assert_int_equal(COUNT(trial, DROPS), 0);
        assert_true(COUNT(trial, PFC_PAUSES) >= 1000);
        assert_int_equal(COUNT(trial, PFC_PAUSES), COUNT(trial, PFC_RESUMES));
        assert_near(trial_longest_fct(&trial), 400000 * PACKET_TIME, i ? 0.1 : 0.001);
        trial_free(&trial);
    }
}

TEST(a_buffer_that_is_too_small_is_named_beforehand)
{
    REFUSED("9MiB is too small for switch 1001", .spec = "star:hosts=1001", .traffic = "incast",
            .settings = "switch.buffer=9MiB");
    struct trial trial = RUN(.spec = "star:hosts=9", .traffic = "incast:senders=8,size=200KB",
                             .settings = "cc=none switch.buffer=100KB pfc.headroom=2KB");
    assert_contains(trial.warnings.lines[0], "pfc.headroom is too small");
    assert_true(COUNT(trial, BUFFER_DROPS) > 0);
    trial_free(&trial);
}

TEST(the_run_notices_an_overflow_with_pfc_on)
{
    struct cw_error err;
    struct trial trial;
    struct trial_setup setup = { .spec = "star:hosts=17",
                                 .traffic = "incast:senders=16,size=1MB",
                                 .settings = UNBRIDLED "switch.buffer=1MB compat.pause_lapse=1us" };
    assert_ok(trial_run(&trial, &setup, &err));
    assert_int_equal(trial.result.failed_checks.count, 1);
    assert_contains(trial.result.failed_checks.lines[0], "overflowed a buffer");
    trial_free(&trial);
}

TEST(a_pause_holds_up_a_victim_in_its_own_class_only)
{
    cw_time victim[2];
    for (uint8_t traffic_class = 0; traffic_class < 2; traffic_class++) {
        struct flow flows[9] = { { .src = 1,
                                   .dst = 9,
                                   .bytes = 1000000,
                                   .start = 100 * CW_US,
                                   .traffic_class = traffic_class } };
        for (uint32_t i = 1; i < ARRAY_COUNT(flows); i++)
            flows[i] = (struct flow){ .id = i, .src = i, .dst = 0, .bytes = 3000000 };
        struct trial trial = RUN_TO_END(.spec = "star:hosts=10", .settings = UNBRIDLED,
                                        .flows = flows, .n_flows = ARRAY_COUNT(flows));
        victim[traffic_class] = trial.records[0].fct;
        trial_free(&trial);
    }
    /* Host 1 may send the incast an eighth of the time; the victim has the rest, or as much. */
    assert_near(victim[1], 1000.0 * PACKET_TIME * 8 / 7, 0.1);
    assert_near(victim[0], 1000 * PACKET_TIME * 8, 0.1);
}

TEST(packets_take_the_path_that_the_hash_predicts)
{
    struct cw_error err;
    struct topology topology = { 0 };
    struct routes routes;
    assert_ok(topology_generate("fat-tree:k=6", &topology, &err));
    assert_ok(routes_build(&routes, &topology, NULL, &err));
    for (uint16_t sport = 50000; sport < 50020; sport++) {
        struct trial trial =
            RUN_TO_END(.topology = &topology, FLOWS({ .dst = 53, .bytes = 1000, .sport = sport }));
        uint32_t path[6];
        assert_int_equal(hash_path(&routes, (struct hashing){ HASH_IDEAL, 1, NULL },
                                   (struct five_tuple){ 0, 53, sport, ROCE_PORT }, path, 6),
                         6);
        for (size_t hop = 0; hop < ARRAY_COUNT(path); hop++)
            assert_int_equal(trial.result.ports[path[hop]].bytes, 1082);
        trial_free(&trial);
    }
    routes_free(&routes);
    topology_free(&topology);
}

/* On a ring of five, flows that each go two steps round close a cycle of buffers. */
static struct trial run_on_a_ring(const char *settings, unsigned ranks)
{
    struct cw_error err;
    struct topology ring = { 0 };
    struct flow flows[5];
    for (uint32_t i = 0; i < 10; i++)
        assert_ok(topology_add_node(&ring, NULL, i >= 5, &err));
    for (uint32_t i = 0; i < 5; i++) {
        assert_ok(
            topology_add_link(&ring, (struct link){ i, 5 + i, 400 * GIGABIT, CW_US, 0 }, &err));
        assert_ok(topology_add_link(
            &ring, (struct link){ 5 + i, 5 + (i + 1) % 5, 100 * GIGABIT, CW_US, 0 }, &err));
        flows[i] =
            (struct flow){ .id = i, .src = i, .dst = (i + 2) % 5, .bytes = 200000 * (i + 1) };
    }
    assert_ok(topology_finish(&ring, &err));
    struct trial trial =
        RUN(.topology = &ring, .flows = flows, .n_flows = 5, .settings = settings, .ranks = ranks);
    topology_free(&ring);
    return trial;
}

TEST(a_deadlock_is_named_and_the_watchdog_breaks_it)
{
    struct trial stuck = run_on_a_ring("cc=none pfc.alpha=1/200", 1);
    const struct notes *why = &stuck.result.diagnosis;
    assert_int_equal(stuck.result.ending, END_STALLED);
    assert_contains(why->lines[0], "its NIC is paused by 5");
    assert_contains(why->lines[why->count - 1], "6 > 7 > 8 > 9 > 5 > 6");
    struct trial shared = run_on_a_ring("cc=none pfc.alpha=1/200", 3);
    assert_null(trial_difference(&stuck, &shared));
    trial_free(&shared);
    struct trial freed = run_on_a_ring("cc=none pfc.alpha=1/200 pfc.watchdog=100us", 1);
    assert_int_equal(freed.n_finished, 5);
    assert_true(COUNT(freed, WATCHDOG_TRIPS) > 0);
    trial_free(&stuck);
    trial_free(&freed);
}

TEST(a_livelock_of_go_back_n_is_named)
{
    struct trial trial =
        RUN(.spec = "leaf-spine:leaves=2,spines=1,hosts=7,uplink_rate=3G",
            .traffic = "permutation:size=400KB",
            .settings = "cc=none recovery=gbn pfc=off switch.alpha=1/64 seed=16 stall_time=5ms");
    assert_int_equal(trial.result.ending, END_STALLED);
    assert_contains(trial.result.diagnosis.lines[0], "keeps losing the one that is needed");
    trial_free(&trial);
}

TEST(contradictory_settings_are_refused)
{
    static const char *const cases[][2] = {
        { "ecn.kmin=2MB ecn.kmax=1MB", "above kmax" },
        { "ecn.by_rate=100G:1KB", "RATE:KMIN:KMAX:PMAX" },
        { "ecn=off", "switches that mark" },
        { "pfc.watchdog=1ms compat.pause_lapse=5us", "pauses that hold" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        REFUSED(cases[i][1], .spec = "star:hosts=2", .traffic = "permutation",
                .settings = cases[i][0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_into_one_queues_the_excess),
        cmocka_unit_test(marks_follow_the_queue_left_behind),
        cmocka_unit_test(a_lossy_queue_stops_at_its_dynamic_threshold),
        cmocka_unit_test(pfc_keeps_a_thousand_to_one_incast_lossless_and_the_link_busy),
        cmocka_unit_test(a_buffer_that_is_too_small_is_named_beforehand),
        cmocka_unit_test(the_run_notices_an_overflow_with_pfc_on),
        cmocka_unit_test(a_pause_holds_up_a_victim_in_its_own_class_only),
        cmocka_unit_test(packets_take_the_path_that_the_hash_predicts),
        cmocka_unit_test(a_deadlock_is_named_and_the_watchdog_breaks_it),
        cmocka_unit_test(a_livelock_of_go_back_n_is_named),
        cmocka_unit_test(contradictory_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
