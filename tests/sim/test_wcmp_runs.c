/* wcmp, wcmp-static, alb and wcmp-alb in whole fabrics. */
#include <stdio.h>

#include "sim/runs.h"

/* Hosts 0 to 7, leaves 8 and 9, spines 10 and 11. */
#define TWO_SPINES "leaf-spine:leaves=2,spines=2,hosts=4"
#define TO_FIRST_SPINE (8 + 4)
/* Hosts 0 to 15, leaves 16 and 17, spines 18 to 21. */
#define FOUR_SPINES "leaf-spine:leaves=2,spines=4,hosts=8,uplink_rate=400G"
#define FLUID "fast.transients=off "
#define LB(trial, name) trial_counter(&(trial), CW_ROLE_LB, name)

static const struct weight_history *history_of(const struct trial *trial)
{
    return trial->result.timeline->weights;
}

/* Over an even share, as a mean over the destinations. */
static double weight_at(const struct trial *trial, size_t sample, size_t port)
{
    const struct weight_history *history = history_of(trial);
    const struct port_weights *weights = &history->ports[sample * history->n_ports + port];
    return weights->share / (float)weights->n_paths;
}

static double last_weight(const struct trial *trial, size_t port)
{
    return weight_at(trial, history_of(trial)->count - 1, port);
}

static cw_time last_move(const struct trial *trial)
{
    const struct weight_history *history = history_of(trial);
    size_t i = history->count - 1;
    while (i && history->samples[i - 1].n_bucket_moves == history->samples[i].n_bucket_moves)
        i--;
    return history->samples[i].time;
}

TEST(equal_weights_take_the_paths_of_ecmp)
{
    static const char *const hashes[] = { "", "hash=asic" };
    for (size_t i = 0; i < ARRAY_COUNT(hashes); i++) {
        char settings[64];
        snprintf(settings, sizeof settings, "lb=wcmp %s", hashes[i]);
        struct trial weighted = RUN_TO_END(.spec = "fat-tree:k=4", .settings = settings,
                                           .traffic = "permutation:size=200KB");
        struct trial plain = RUN_TO_END(.spec = "fat-tree:k=4", .settings = hashes[i],
                                        .traffic = "permutation:size=200KB");
        assert_memory_equal(weighted.result.ports, plain.result.ports,
                            plain.n_ports * sizeof *plain.result.ports);
        trial_free(&weighted);
        trial_free(&plain);
    }
}

TEST(static_weights_split_the_flows_by_capacity)
{
    struct trial trial = RUN_TO_END(.spec = TWO_SPINES ",spine_rates=120G/280G", .records = true,
                                    .traffic = "poisson:sizes=1KB,load=0.2,duration=1ms",
                                    .settings = "lb=wcmp-static");
    const struct port_record *uplinks = &trial.result.ports[TO_FIRST_SPINE];
    assert_near(weight_at(&trial, 0, TO_FIRST_SPINE), 2 * 0.3, 1e-6);
    assert_near(uplinks[0].bytes, 0.3 * (double)(uplinks[0].bytes + uplinks[1].bytes), 0.06);
    trial_free(&trial);
}

/* Hosts 0 to 15, edges 16 to 23, aggregation 24 to 31. The news crosses three links to edge 16. */
TEST(news_takes_a_link_and_the_processing_at_each_hop)
{
    struct trial trial = RUN_TO_END(
            .spec = "fat-tree:k=4", .records = true, FLOWS({ .dst = 1, .bytes = 2000000 }),
            .settings =
                "lb=wcmp-static wcmp-static.period=100us wcmp-static.processing=7us "
                "wcmp-static.sees_slowdowns=on faults=link-slow:link=23-30,rate=25G,at=15us");
    size_t sample = 0, uplink = 16 + 2;
    while (sample + 1 < history_of(&trial)->count && weight_at(&trial, sample, uplink) == 1)
        sample++;
    assert_int_equal(history_of(&trial)->samples[sample].time, (100 + 3 * (7 + 1)) * CW_US);
    trial_free(&trial);
}

TEST(quality_accumulates_over_three_tiers)
{
    struct trial trial =
        RUN_TO_END(.spec = "fat-tree:k=4", .records = true, FLOWS({ .dst = 1, .bytes = 1 }),
                   .settings = "lb=wcmp wcmp.uplink=100 wcmp.spine=10");
    /* One edge is in the same pod, and six are two links of spines further. */
    const struct port_weights *uplink = &history_of(&trial)->ports[16 + 2];
    assert_int_equal(uplink->n_paths, 7);
    assert_near(uplink->quality, 12.5 * (111 + 6 * 131), 1e-6);
    trial_free(&trial);
}

/* Its counters show a tenth of the load that it is built for. */
TEST(only_captured_delays_give_away_a_silently_slow_link)
{
    for (int i = 0; i < 4; i++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 FLUID "lb=wcmp wcmp.period=200us wcmp.capture=%s wcmp.remove_below=0 until=500us "
                       "switch.buffer=100MB faults=link-slow:link=8-10,rate=10G",
                 i % 2 ? "1s" : "10us");
        struct trial trial =
            RUN(.spec = TWO_SPINES, .records = true, .settings = settings, .fast = i / 2,
                .traffic = "poisson:sizes=50KB,load=0.5,duration=500us");
        assert_int_equal(weight_at(&trial, 1, TO_FIRST_SPINE) < 1 ||
                             last_weight(&trial, TO_FIRST_SPINE) < 1,
                         i % 2 == 0);
        trial_free(&trial);
    }
}

TEST(wcmp_ends_a_job_sooner_than_ecmp_beside_a_slow_spine)
{
    static const char *const schemes[] = { "lb=ecmp", "lb=wcmp wcmp.period=1ms",
                                           "lb=wcmp wcmp.period=1ms wcmp.combine=min" };
    cw_time ends[ARRAY_COUNT(schemes)] = { 0 };
    for (size_t i = 0; i < 4 * ARRAY_COUNT(schemes); i++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 FLUID "%s seed=%zu faults=switch-slow:switch=18,rate=25G", schemes[i / 4],
                 i % 4 + 1);
        struct trial trial =
            RUN_TO_END(.spec = "leaf-spine:leaves=2,spines=4,hosts=8", .fast = true,
                       .traffic = "rounds:size=2MB,rounds=60,pairs=4,reuse=off",
                       .settings = settings);
        ends[i / 4] += trial.result.end;
        trial_free(&trial);
    }
    assert_true((double)ends[1] < 0.95 * (double)ends[0]);
    assert_true((double)ends[2] < 0.95 * (double)ends[0]);
}

/* 128 flows that never end share 400G of hosts, and one of four spines is slow. */
TEST(under_steady_load_weights_settle_and_stay)
{
    struct flow flows[128];
    for (uint32_t i = 0; i < ARRAY_COUNT(flows); i++)
        flows[i] =
            (struct flow){ .id = i, .src = i % 8, .dst = 8 + i % 8, .bytes = 1000 * GIGABIT };
    for (int seed = 1; seed <= 3; seed++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 FLUID "lb=wcmp wcmp.sees_slowdowns=on until=100s stall_time=200s seed=%d "
                       "faults=switch-slow:switch=18,rate=200G,at=500ms",
                 seed);
        struct trial trial =
            RUN(.spec = FOUR_SPINES, .fast = true, .flows = flows, .n_flows = ARRAY_COUNT(flows),
                .settings = settings, .records = true);
        assert_int_equal(trial.result.end, 100 * CW_SECOND);
        assert_in_range(last_move(&trial), CW_SECOND, 10 * CW_SECOND);
        assert_true(last_weight(&trial, 16 + 8) < 0.8);
        trial_free(&trial);
    }
}

TEST(large_flows_keep_the_weights_moving_unless_they_calm)
{
    for (int calm = 0; calm < 2; calm++) {
        char settings[200];
        snprintf(settings, sizeof settings, FLUID "lb=wcmp wcmp.period=500us until=75ms %s",
                 calm ? "" : "wcmp.calm=off");
        struct trial trial =
            RUN(.spec = "leaf-spine:leaves=4,spines=8,hosts=8", .records = true, .fast = true,
                .traffic = "permutation:size=10GB", .settings = settings);
        assert_in_range(last_move(&trial), calm ? CW_MS : 70 * CW_MS, (calm ? 30 : 75) * CW_MS);
        trial_free(&trial);
    }
}

/* Spine 36 is slow from the 80th period to the 140th. */
TEST(settled_weights_follow_a_slow_spine_within_five_periods_and_back)
{
    static const char *const ends[] = { "39.9ms", "42.5ms", "72.5ms" };
    double weights[ARRAY_COUNT(ends)] = { 0 };
    for (size_t i = 0; i < ARRAY_COUNT(ends); i++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 FLUID "lb=wcmp wcmp.period=500us wcmp.sees_slowdowns=on until=%s "
                       "faults=switch-slow:switch=36,rate=25G,at=40ms,for=30ms",
                 ends[i]);
        struct trial trial =
            RUN(.spec = "leaf-spine:leaves=4,spines=8,hosts=8", .records = true, .fast = true,
                .traffic = "permutation:size=10GB", .settings = settings);
        for (size_t leaf = 0; leaf < 4; leaf++)
            weights[i] += last_weight(&trial, 32 + 16 * leaf + 8) / 4;
        trial_free(&trial);
    }
    assert_true(weights[1] < 0.5 * weights[0] && weights[2] > 0.8 * weights[0]);
}

TEST(a_long_rest_is_skipped_and_leaves_even_weights)
{
    struct trial trial =
        RUN_TO_END(.spec = TWO_SPINES, .records = true,
                   .settings = "lb=wcmp wcmp.period=10us wcmp.deadband=0",
                   FLOWS({ .id = 0, .dst = 4, .bytes = 500000 },
                         { .id = 1, .dst = 4, .bytes = 1, .start = 100000 * CW_SECOND }));
    assert_true(LB(trial, "reweightings") > 0);
    assert_near(last_weight(&trial, TO_FIRST_SPINE), 1, 0);
    trial_free(&trial);
}

/* ---- alb ---- */

#define ONE_BY_ONE(i)                                                                              \
    {                                                                                              \
        .id = (i), .src = (i), .dst = 4 + (i), .bytes = 2000000, .start = 20 * CW_US * (i)         \
    }

TEST(alb_gives_each_new_flow_an_idle_port)
{
    for (int seed = 1; seed <= 8; seed++) {
        char settings[32];
        snprintf(settings, sizeof settings, "lb=alb seed=%d", seed);
        struct trial trial =
            RUN_TO_END(.spec = "leaf-spine:leaves=2,spines=4,hosts=4", .settings = settings,
                       FLOWS(ONE_BY_ONE(0), ONE_BY_ONE(1), ONE_BY_ONE(2), ONE_BY_ONE(3)));
        assert_near(trial_longest_fct(&trial), trial.records[0].ideal, 0.01);
        assert_int_equal(LB(trial, "flowlets"), 4);
        trial_free(&trial);
    }
}

TEST(alb_leaves_a_failed_cable_at_once_but_not_a_silent_one)
{
    for (int silent = 0; silent < 2; silent++) {
        char settings[100];
        snprintf(settings, sizeof settings,
                 "lb=alb faults=link-down:link=8:4-10,at=50us,for=500us,silent=%s",
                 silent ? "on" : "off");
        struct trial trial = RUN_TO_END(.spec = "leaf-spine:leaves=2,spines=1,hosts=4,cables=2",
                                        .settings = settings, FLOWS(ONE_BY_ONE(0), ONE_BY_ONE(1)));
        assert_int_equal(LB(trial, "failovers"), !silent);
        assert_int_equal(COUNT(trial, LINK_LOSSES) > 10, silent);
        trial_free(&trial);
    }
}

TEST(alb_closes_a_port_that_is_full_and_has_a_queue)
{
    static const char *const traffic[] = { "rounds:size=1MB,rounds=1,pairs=1",
                                           "rounds:size=1MB,rounds=1,pairs=4" };
    for (size_t i = 0; i < ARRAY_COUNT(traffic); i++) {
        struct trial trial =
            RUN_TO_END(.spec = TWO_SPINES, .traffic = traffic[i], .settings = "lb=alb");
        assert_int_equal(LB(trial, "overloads") > 0, i);
        trial_free(&trial);
    }
}

/* The slow link is at the far leaf, so the near one's own ports look alike. */
TEST(with_wcmp_alb_avoids_what_it_cannot_see)
{
    static const char *const schemes[] = {
        "lb=alb", "lb=wcmp-alb wcmp-alb.period=20us wcmp-alb.combine=min wcmp-alb.sees_slowdowns=on"
    };
    for (size_t i = 0; i < ARRAY_COUNT(schemes); i++) {
        char settings[200];
        snprintf(settings, sizeof settings, "%s faults=link-slow:link=9-10,rate=10G", schemes[i]);
        struct trial trial = RUN_TO_END(.spec = TWO_SPINES, .settings = settings,
                                        .traffic = "rounds:size=20KB,rounds=100,pairs=1,reuse=off");
        const struct port_record *uplinks = &trial.result.ports[TO_FIRST_SPINE];
        assert_int_equal(uplinks[0].bytes < uplinks[1].bytes / 10, i);
        trial_free(&trial);
    }
}

TEST(settings_that_contradict_each_other_are_refused)
{
    static const char *const cases[][2] = {
        { "lb=wcmp wcmp.sample=2s", "wcmp.sample (2s) is longer than wcmp.period" },
        { "lb=wcmp-alb wcmp-alb.restore_above=0.1", "wcmp-alb.restore_above is under" },
        { "lb=wcmp wcmp.max_wait=2", "wcmp.max_wait is under" },
        { "lb=alb alb.recovered=7", "alb.recovered must be a lower grade" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        REFUSED(cases[i][1], .spec = TWO_SPINES, .traffic = "permutation", .settings = cases[i][0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_weights_take_the_paths_of_ecmp),
        cmocka_unit_test(static_weights_split_the_flows_by_capacity),
        cmocka_unit_test(news_takes_a_link_and_the_processing_at_each_hop),
        cmocka_unit_test(quality_accumulates_over_three_tiers),
        cmocka_unit_test(only_captured_delays_give_away_a_silently_slow_link),
        cmocka_unit_test(wcmp_ends_a_job_sooner_than_ecmp_beside_a_slow_spine),
        cmocka_unit_test(under_steady_load_weights_settle_and_stay),
        cmocka_unit_test(large_flows_keep_the_weights_moving_unless_they_calm),
        cmocka_unit_test(settled_weights_follow_a_slow_spine_within_five_periods_and_back),
        cmocka_unit_test(a_long_rest_is_skipped_and_leaves_even_weights),
        cmocka_unit_test(alb_gives_each_new_flow_an_idle_port),
        cmocka_unit_test(alb_leaves_a_failed_cable_at_once_but_not_a_silent_one),
        cmocka_unit_test(alb_closes_a_port_that_is_full_and_has_a_queue),
        cmocka_unit_test(with_wcmp_alb_avoids_what_it_cannot_see),
        cmocka_unit_test(settings_that_contradict_each_other_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
