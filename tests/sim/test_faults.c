#include <stdio.h>

#include "sim/runs.h"

/* Hosts 0 to 15, leaves 16 and 17, spines 18 and 19. */
#define FABRIC "leaf-spine:leaves=2,spines=2,hosts=8,uplink_rate=400G"
#define ACROSS "rounds:size=1MB,rounds=1"
#define LEAF_TO_SPINE_18 (16 + 8)

TEST(routes_avoid_a_dead_link_once_they_have_converged)
{
    struct trial open =
        RUN_TO_END(.spec = FABRIC, .traffic = ACROSS,
                   .settings = "faults=link-down:link=16-18,at=10us convergence=2ms");
    assert_in_range(trial_longest_fct(&open), 2 * CW_MS, 6 * CW_MS);
    assert_true(COUNT(open, LINK_LOSSES) > 0);
    struct trial silent = RUN(.spec = FABRIC, .traffic = ACROSS,
                              .settings = "faults=link-down:link=16-18,at=10us,silent=on");
    assert_in_range(COUNT(silent, FAILED_QPS), 1, 7);
    struct trial moving =
        RUN_TO_END(.spec = FABRIC, .traffic = ACROSS,
                   .settings = "faults=switch-down:switch=18,silent=on lb=hopper");
    assert_true(COUNT(moving, PATH_MOVES) > 0);
    trial_free(&open);
    trial_free(&silent);
    trial_free(&moving);
}

TEST(a_repair_is_the_same_as_a_duration)
{
    struct trial timed =
        RUN_TO_END(.spec = FABRIC, .traffic = ACROSS,
                   .settings = "faults=switch-down:switch=18,at=10us,for=300us,silent=on");
    struct trial repaired = RUN_TO_END(
            .spec = FABRIC, .traffic = ACROSS,
            .settings =
                "faults=switch-up:switch=18,at=310us;switch-down:switch=18,at=10us,silent=on");
    assert_null(trial_difference(&timed, &repaired));
    assert_true(trial_longest_fct(&timed) > 310 * CW_US);
    trial_free(&timed);
    trial_free(&repaired);
}

TEST(a_slow_link_sets_the_pace_while_it_lasts)
{
    struct trial trial =
        RUN_TO_END(.spec = "star:hosts=2",
                   .settings = "cc=none faults=link-slow:link=0-2,rate=25G,for=1ms",
                   FLOWS({ .id = 0, .dst = 1, .bytes = 100000 },
                         { .id = 1, .dst = 1, .bytes = 100000, .start = 2 * CW_MS }));
    assert_int_equal(trial.records[0].fct, 401 * PACKET_TIME + 5 * ACK_TIME + 4 * CW_US);
    assert_int_equal(trial.records[1].fct, trial.records[1].ideal);
    trial_free(&trial);
}

TEST(one_of_parallel_cables_can_lose_packets)
{
    struct trial trial = RUN_TO_END(.spec = "leaf-spine:leaves=2,spines=1,hosts=8,cables=2",
                                    .traffic = "rounds:size=4MB,rounds=1",
                                    .settings = "faults=link-loss:link=18:1-16,loss=5%");
    const struct port_record *cables = &trial.result.ports[LEAF_TO_SPINE_18];
    assert_int_equal(cables[0].drops, 0);
    assert_near(cables[1].drops, 0.05 * (double)cables[1].bytes / 1082, 0.15);
    trial_free(&trial);
}

TEST(a_new_hash_seed_moves_flows)
{
    struct trial steady = RUN_TO_END(.spec = FABRIC, .traffic = "rounds:size=1MB,rounds=2");
    struct trial moved = RUN_TO_END(.spec = FABRIC, .traffic = "rounds:size=1MB,rounds=2",
                                    .settings = "faults=rehash:at=50us;rehash:at=130us");
    assert_in_range(steady.result.ports[LEAF_TO_SPINE_18].bytes % (2000 * 1082), 0, 0);
    assert_int_not_equal(moved.result.ports[LEAF_TO_SPINE_18].bytes % (2000 * 1082), 0);
    trial_free(&steady);
    trial_free(&moved);
}

static size_t links_in_use(const char *settings)
{
    struct trial trial = RUN_TO_END(.spec = "fat-tree:k=4", .settings = settings,
                                    .traffic = "poisson:sizes=1KB,load=0.2,duration=20us");
    size_t count = 0;
    for (size_t port = 0; port < trial.n_ports; port++)
        count += trial.result.ports[port].bytes > 0;
    trial_free(&trial);
    return count;
}

/* A CRC is linear, so whatever its seed, an edge switch's choice fixes that of the tier above. */
TEST(a_new_seed_does_not_cure_polarisation)
{
    assert_int_equal(links_in_use("faults=rehash"), 2 * 48);
    assert_int_equal(links_in_use("hash=asic"), 2 * 48 - 16);
    assert_in_range(links_in_use("hash=asic faults=rehash"), 1, 2 * 48 - 8);
}

TEST(a_pause_storm_spreads_until_the_watchdog_ends_it)
{
    static const char *const watchdogs[] = { "never", "200us" };
    for (size_t i = 0; i < ARRAY_COUNT(watchdogs); i++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 "recovery=gbn faults=pause-storm:host=0,for=5ms pfc.watchdog=%s", watchdogs[i]);
        struct trial trial =
            RUN_TO_END(.spec = "star:hosts=3", .settings = settings,
                       FLOWS({ .id = 0, .src = 1, .dst = 0, .bytes = 1000000 },
                             { .id = 1, .src = 1, .dst = 2, .bytes = 1000, .start = 100 * CW_US }));
        assert_true(trial.records[0].fct > 5 * CW_MS);
        assert_near(trial.records[1].fct, i ? 100 * CW_US : 5 * CW_MS, 0.1);
        assert_int_equal(COUNT(trial, WATCHDOG_TRIPS), i);
        assert_near(trial.result.ports[3].paused, 5 * CW_MS, 1e-9);
        trial_free(&trial);
    }
}

TEST(bad_faults_are_refused_by_name)
{
    static const char *const cases[][2] = {
        { "faults=link-dwn:link=16-18", "link-down" },
        { "faults=link-down:at=1ms", "add link=" },
        { "faults=link-down:link=16-17", "no cable joins" },
        { "faults=link-down:link=16-99", "not two nodes" },
        { "faults=link-down:link=16:0-18", "does not join" },
        { "faults=link-down:link=16-18,at=5", "needs a unit" },
        { "faults=link-slow:link=16-18,rate=800G", "faster" },
        { "faults=link-up:link=16-18,at=1ms", "nothing comes back up" },
        { "faults=switch-down:switch=3", "no switch '3'" },
        { "faults=pause-storm:host=3 pfc=off", "needs pfc=on" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        REFUSED(cases[i][1], .spec = FABRIC, .traffic = ACROSS, .settings = cases[i][0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_avoid_a_dead_link_once_they_have_converged),
        cmocka_unit_test(a_repair_is_the_same_as_a_duration),
        cmocka_unit_test(a_slow_link_sets_the_pace_while_it_lasts),
        cmocka_unit_test(one_of_parallel_cables_can_lose_packets),
        cmocka_unit_test(a_new_hash_seed_moves_flows),
        cmocka_unit_test(a_new_seed_does_not_cure_polarisation),
        cmocka_unit_test(a_pause_storm_spreads_until_the_watchdog_ends_it),
        cmocka_unit_test(bad_faults_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
