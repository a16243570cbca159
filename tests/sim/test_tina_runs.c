#include <stdio.h>
#include <stdlib.h>

#include "sim/runs.h"

#define STAR "star:hosts=9"
#define TINA "all-reduce:algo=tina,"

static cw_time duration_of(const struct trial *trial, size_t job)
{
    const struct job_outcome *outcome = &trial->result.jobs.items[job];
    assert_true(outcome->end != CW_NEVER);
    return outcome->end - outcome->start;
}

/* A signal to start, the packets in a row, four links, and a signal to end. */
TEST(a_lone_job_runs_at_line_rate)
{
    struct trial trial = RUN_TO_END(.spec = STAR, .jobs = TINA "size=1MB,hosts=0-7,ps=8");
    assert_int_equal(duration_of(&trial, 0), (1000 + 3) * PACKET_TIME + 6 * CW_US);
    assert_int_equal(COUNT(trial, SWITCH_SUMS), 1000);
    assert_int_equal(COUNT(trial, DATA_PACKET_HOPS), 2 * 9 * 1000);
    assert_int_equal(COUNT(trial, RETRANSMITS) + COUNT(trial, SLOT_COLLISIONS), 0);
    trial_free(&trial);
}

/* A ring sends 2 (n - 1) / n of the buffer. */
TEST(it_halves_the_time_of_a_ring)
{
    struct trial ring = RUN_TO_END(.spec = STAR, .jobs = "all-reduce:algo=ring,size=8MB");
    struct trial tina =
        RUN_TO_END(.spec = STAR, .jobs = "all-reduce:size=8MB", .settings = "nccl.algorithm=tina");
    assert_near(duration_of(&tina, 0), 8000 * PACKET_TIME, 0.01);
    assert_near(duration_of(&ring, 0), 16.0 / 9 * (double)duration_of(&tina, 0), 0.1);
    trial_free(&ring);
    trial_free(&tina);
}

TEST(the_slowest_part_sets_the_rate)
{
    static const struct {
        const char *settings;
        double slowdown;
    } cases[] = { { "switch_capacity=25G", 4 },
                  { "ps_capacity=50G", 2 },
                  { "switch_capacity=25G tina.signal=ecn", 4 },
                  { "tina.slots=0", 4 },
                  { "switch_capacity=0", 4 } };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct trial trial = RUN_TO_END(.spec = STAR, .jobs = TINA "size=2MB,hosts=0-3,ps=8",
                                        .settings = cases[i].settings);
        assert_near(duration_of(&trial, 0), cases[i].slowdown * 2000 * PACKET_TIME, 0.03);
        trial_free(&trial);
    }
}

TEST(jobs_take_turns_at_an_adder)
{
    struct trial trial = RUN_TO_END(.spec = STAR, .jobs = TINA "size=1MB,hosts=0-1,ps=2;" TINA
                                                               "size=2MB,hosts=3-7,ps=8");
    assert_near(duration_of(&trial, 0), 2000 * PACKET_TIME, 0.05);
    assert_near(duration_of(&trial, 1), 3000 * PACKET_TIME, 0.05);
    trial_free(&trial);
}

TEST(a_worker_shares_its_nic_with_a_plain_flow)
{
    struct trial trial = RUN_TO_END(.spec = STAR, .jobs = TINA "size=2MB,hosts=0-1,ps=2",
                                    FLOWS({ .src = 0,
                                            .dst = 5,
                                            .bytes = 1000000,
                                            .traffic_class = DEFAULT_TRAFFIC_CLASS }));
    assert_near(trial.records[0].fct, 2000 * PACKET_TIME, 0.05);
    assert_near(duration_of(&trial, 0), 3000 * PACKET_TIME, 0.05);
    trial_free(&trial);
}

/* Each of the 8 GPUs of a server sums an eighth on its own rail. */
TEST(servers_use_all_their_nics)
{
    struct trial trial = RUN_TO_END(.spec = "rail:servers=2", .jobs = TINA "size=8MB");
    assert_int_equal(trial.n_records, 8);
    assert_int_equal(trial.records[7].bytes, 1000000);
    assert_int_equal(trial.result.jobs.items->nvlink_bytes[PURPOSE_OTHER], 16 * 14000000);
    trial_free(&trial);
}

/* One spine, and then the other, fails for good. */
TEST(a_broken_tree_gives_way_to_ordinary_routes)
{
    int64_t timeouts = 0;
    for (int spine = 6; spine <= 7; spine++) {
        char settings[80];
        snprintf(settings, sizeof settings, "convergence=50us faults=switch-down:switch=%d,at=20us",
                 spine);
        struct trial trial = RUN_TO_END(.spec = "leaf-spine:leaves=2,spines=2,hosts=2",
                                        .jobs = TINA "size=1MB", .settings = settings);
        timeouts += COUNT(trial, TIMEOUTS);
        trial_free(&trial);
    }
    assert_true(timeouts > 0);
}

/* Every value is carried, and each worker checks each result. The trees have up to three levels. */
TEST(sums_are_exact_under_loss_and_few_slots)
{
    int64_t counters[N_SIM_COUNTERS] = { 0 };
    for (unsigned seed = 0; seed < 24; seed++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 "seed=%u packet.payload=64B tina.values=all tina.overflow=0.05 tina.window=16 "
                 "tina.slots=%u tina.pool=%s link.loss=0.0%u",
                 seed, seed * seed / 8, seed % 2 ? "shared" : "reserved", seed % 3);
        struct trial trial =
            RUN_TO_END(.spec = "fat-tree:k=4", .settings = settings,
                       .jobs = TINA "size=3001B,iterations=2,ranks=9,placement=random;" TINA
                                    "size=5KB,ranks=6");
        assert_int_equal(trial.n_records, 2 * 8 + 5);
        for (int i = 0; i < N_SIM_COUNTERS; i++)
            counters[i] += trial.result.counters[i];
        trial_free(&trial);
    }
    assert_int_equal(counters[COUNT_WRONG_SUMS], 0);
    assert_true(counters[COUNT_SWITCH_SUMS] && counters[COUNT_SLOT_COLLISIONS] &&
                counters[COUNT_SUM_OVERFLOWS] && counters[COUNT_LINK_LOSSES]);
}

/* The switch has room for two of the eight packets that the workers resend together. */
TEST(resends_do_not_stay_in_step)
{
    struct trial trial = RUN_TO_END(.spec = STAR, .jobs = TINA "size=1KB",
                                    .settings = "tina.slots=0 pfc=off switch.buffer=3KB");
    assert_true(COUNT(trial, BUFFER_DROPS) > 0);
    trial_free(&trial);
}

/* Pauses that lapse overflow every input, but only those of the tree have an excuse. */
TEST(the_check_of_lossless_buffers_spares_only_a_tree_s_inputs)
{
    struct flow incast[12];
    for (uint32_t i = 0; i < ARRAY_COUNT(incast); i++)
        incast[i] = (struct flow){ .id = i,
                                   .bytes = 1000000,
                                   .src = i + 1,
                                   .dst = 15,
                                   .traffic_class = DEFAULT_TRAFFIC_CLASS };
    struct trial_setup setup = {
        .spec = "star:hosts=16",
        .jobs = TINA "size=1MB,hosts=0-3",
        .flows = incast,
        .n_flows = ARRAY_COUNT(incast),
        .settings = "cc=none compat.pause_lapse=1us switch.buffer=600KB until=1ms"
    };
    struct cw_error err;
    struct trial trial;
    assert_ok(trial_run(&trial, &setup, &err));
    assert_int_equal(trial.result.failed_checks.count, 1);
    assert_in_range(strtol(trial.result.failed_checks.lines[0], NULL, 10), 1,
                    COUNT(trial, BUFFER_DROPS) - 1);
    trial_free(&trial);
}

TEST(what_cannot_work_is_refused)
{
    REFUSED("only algo=tina has a ps", .spec = STAR, .jobs = "all-reduce:ps=0");
    REFUSED("is both a worker and the PS", .spec = STAR, .jobs = TINA "hosts=0-3,ps=0");
    REFUSED("give one host", .spec = STAR, .jobs = TINA "ps=0-1");
    REFUSED("at least 4B", .spec = STAR, .jobs = TINA "size=8B", .settings = "packet.payload=3B");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_job_runs_at_line_rate),
        cmocka_unit_test(it_halves_the_time_of_a_ring),
        cmocka_unit_test(the_slowest_part_sets_the_rate),
        cmocka_unit_test(jobs_take_turns_at_an_adder),
        cmocka_unit_test(a_worker_shares_its_nic_with_a_plain_flow),
        cmocka_unit_test(servers_use_all_their_nics),
        cmocka_unit_test(a_broken_tree_gives_way_to_ordinary_routes),
        cmocka_unit_test(sums_are_exact_under_loss_and_few_slots),
        cmocka_unit_test(resends_do_not_stay_in_step),
        cmocka_unit_test(the_check_of_lossless_buffers_spares_only_a_tree_s_inputs),
        cmocka_unit_test(what_cannot_work_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
