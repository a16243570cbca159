/* The load balancers in switches, each against what its mechanism promises. */
#include <stdio.h>

#include "base/array.h"
#include "fabric/generate.h"
#include "support/check.h"
#include "support/trial.h"

#define STORAGE "poisson:sizes=storage,load=0.5,duration=1ms"
#define BUSY_FABRIC "leaf-spine:leaves=4,spines=4,hosts=8"
/* Hosts 0 to 15, leaves 16 and 17, then the spines. */
#define TWO_LEAVES "leaf-spine:leaves=2,hosts=8,"
#define FOUR_PATHS TWO_LEAVES "spines=4"
#define FIRST_SPINE 18

static const char *const schemes[] = { "letflow", "conga", "conweave", "drill", "rps", "adaptive" };

static struct trial run(struct trial_setup setup)
{
    struct cw_error err;
    struct trial trial;
    assert_ok(trial_run(&trial, &setup, &err));
    assert_int_equal(trial.result.failed_checks.count, 0);
    assert_true(trial.n_records > 0);
    assert_int_equal(trial.n_finished, trial.n_records);
    return trial;
}

static struct trial run_traffic(const char *spec, const char *traffic, const char *settings)
{
    return run((struct trial_setup){ .spec = spec, .traffic = traffic, .settings = settings });
}

static struct trial run_one_flow(const char *spec, int64_t bytes, const char *settings)
{
    const struct flow flow = { .bytes = bytes, .src = 0, .dst = 8 };
    return run(
        (struct trial_setup){ .spec = spec, .flows = &flow, .n_flows = 1, .settings = settings });
}

static int64_t count(const struct trial *trial, const char *name)
{
    int64_t value = trial_counter(trial, CW_ROLE_LB, name);
    assert_true(value >= 0);
    return value;
}

/* Frees the trial. */
static double mean_fct(struct trial trial)
{
    double sum = 0;
    for (size_t i = 0; i < trial.n_records; i++)
        sum += (double)trial.records[i].fct;
    trial_free(&trial);
    return sum / (double)trial.n_records;
}

static int64_t bytes_between(const struct trial *trial, const char *spec, uint32_t from,
                             uint32_t to)
{
    struct cw_error err;
    struct topology topology = { 0 };
    assert_ok(topology_generate(spec, &topology, &err));
    int64_t bytes = 0;
    for (uint32_t i = 0; i < topology.nodes[from].n_ports; i++)
        if (topology_port(&topology, from, i)->peer == to)
            bytes += trial->result.ports[topology.nodes[from].first_port + i].bytes;
    topology_free(&topology);
    return bytes;
}

/* ---- All of them ---- */

TEST(finer_units_fill_the_fabric_better)
{
    static const char *const falling[] = { "lb=rps", "lb=letflow letflow.gap=1us", "lb=ecmp" };
    double previous = 0;
    for (size_t i = 0; i < ARRAY_COUNT(falling); i++) {
        double sum = 0;
        for (int seed = 1; seed <= 3; seed++) {
            char settings[128];
            snprintf(settings, sizeof settings, "%s irn.ooo_limit=1000 seed=%d", falling[i], seed);
            sum += mean_fct(run_traffic("leaf-spine:leaves=4,spines=8,hosts=8",
                                        "permutation:size=10MB", settings));
        }
        assert_true(sum > 1.03 * previous);
        previous = sum;
    }
}

TEST(flows_outlive_loss_and_failures)
{
    static const char *const fabrics[][2] = {
        { TWO_LEAVES "spines=3,cables=2", "link-down:link=17:8-18,at=50us,for=200us;"
                                          "switch-down:switch=19,at=100us" },
        { "fat-tree:k=4",
          "switch-down:switch=32,at=50us,for=200us;switch-down:switch=25,at=100us" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(schemes) * ARRAY_COUNT(fabrics); i++) {
        char settings[256];
        snprintf(settings, sizeof settings, "lb=%s link.loss=0.002 convergence=20us faults=%s",
                 schemes[i / 2], fabrics[i % 2][1]);
        struct trial trial = run_traffic(fabrics[i % 2][0], STORAGE, settings);
        assert_true(trial.result.counters[COUNT_LINK_LOSSES] > 0);
        trial_free(&trial);
    }
}

TEST(those_that_measure_avoid_a_slow_spine)
{
    const char *spec = TWO_LEAVES "spine_rates=100G/100G/100G/10G";
    double blind = mean_fct(run_traffic(spec, STORAGE, "lb=ecmp"));
    static const char *const measuring[] = { "lb=conga", "lb=conweave", "lb=drill", "lb=adaptive",
                                             "lb=rps rps.pick=least-queue" };
    for (size_t i = 0; i < ARRAY_COUNT(measuring); i++)
        assert_true(mean_fct(run_traffic(spec, STORAGE, measuring[i])) < blind / 2);
}

/* ---- Packets ---- */

TEST(spraying_spreads_one_flow_evenly)
{
    static const struct {
        const char *settings;
        double tolerance;
    } cases[] = { { "lb=rps", 0.1 }, { "lb=adaptive", 0.1 }, { "lb=rps rps.pick=round-robin", 0 } };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct trial trial = run_one_flow(FOUR_PATHS, 4000000, cases[i].settings);
        for (uint32_t spine = FIRST_SPINE; spine < FIRST_SPINE + 4; spine++)
            assert_near(bytes_between(&trial, FOUR_PATHS, 16, spine), 1082000, cases[i].tolerance);
        trial_free(&trial);
    }
}

TEST(drill_stays_until_a_queue_forms)
{
    struct trial trial = run_one_flow(FOUR_PATHS, 4000000, "lb=drill");
    assert_int_equal(count(&trial, "choices"), 4000);
    assert_int_equal(count(&trial, "changes"), 0);
    trial_free(&trial);

    /* Three uplinks together are just faster than the NIC: 4,000 packets of 86.56 ns. */
    double fct = mean_fct(run_one_flow(TWO_LEAVES "spines=3,uplink_rate=40G", 4000000,
                                       "lb=drill irn.ooo_limit=1000 nic.bdp=200KB"));
    assert_near(fct, 4000 * 86560 + 9 * CW_US, 0.01);
}

TEST(adaptive_takes_no_reordering_for_loss)
{
    struct trial trial = run_traffic(BUSY_FABRIC, STORAGE, "lb=adaptive");
    assert_true(trial.result.counters[COUNT_OUT_OF_ORDER] > 1000);
    assert_int_equal(trial.result.counters[COUNT_RETRANSMITS], 0);
    trial_free(&trial);
}

/* ---- Flowlets ---- */

TEST(only_a_pause_starts_a_flowlet)
{
    struct flow messages[40];
    for (size_t i = 0; i < ARRAY_COUNT(messages); i++)
        messages[i] = (struct flow){
            .id = i, .start = (cw_time)i * 50 * CW_US, .bytes = 5000, .dst = 8, .queue_pair = 1
        };
    static const char *const settings[] = { "lb=letflow letflow.gap=50us",
                                            "lb=conga conga.gap=50us",
                                            "lb=letflow letflow.gap=49us",
                                            "lb=conga conga.gap=49us" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial trial = run((struct trial_setup){
            .spec = FOUR_PATHS, .flows = messages, .n_flows = 40, .settings = settings[i] });
        assert_int_equal(count(&trial, "flowlets"), i < 2 ? 1 : 40);
        int n_used = 0;
        for (uint32_t spine = FIRST_SPINE; spine < FIRST_SPINE + 4; spine++)
            n_used += bytes_between(&trial, FOUR_PATHS, 16, spine) > 0;
        assert_int_equal(n_used, i < 2 ? 1 : 4);
        trial_free(&trial);
    }
}

TEST(flows_that_share_a_slot_stay_in_order)
{
    static const char *const settings[] = { "lb=letflow letflow.slots=1",
                                            "lb=conga conga.slots=1" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial trial = run_traffic("fat-tree:k=4", STORAGE, settings[i]);
        assert_true(count(&trial, "collisions") > 0);
        assert_int_equal(trial.result.counters[COUNT_OUT_OF_ORDER], 0);
        trial_free(&trial);
    }
}

/* Leaf 7's long flow loads one spine's link to leaf 8, which leaf 6 cannot see for itself. */
TEST(conga_learns_of_load_beyond_its_uplinks)
{
    const char *spec = "leaf-spine:leaves=3,spines=2,hosts=2";
    struct flow flows[101] = { { .bytes = 20000000, .src = 2, .dst = 4 } };
    for (size_t i = 1; i < ARRAY_COUNT(flows); i++)
        flows[i] = (struct flow){
            .id = i, .start = (cw_time)(200 + 12 * i) * CW_US, .bytes = 2000, .dst = 5
        };
    struct trial trial = run((struct trial_setup){
        .spec = spec, .flows = flows, .n_flows = ARRAY_COUNT(flows), .settings = "lb=conga" });
    uint32_t loaded = bytes_between(&trial, spec, 7, 9) > 0 ? 9 : 10;
    /* It tries that path again each time that it has forgotten its level. */
    assert_in_range(bytes_between(&trial, spec, 6, loaded) / 2164, 1, 5);
    trial_free(&trial);
}

/* ---- ConWeave ---- */

TEST(conweave_reroutes_and_delivers_in_order)
{
    static const char *const specs[] = { BUSY_FABRIC, "fat-tree:k=4,oversubscription=2",
                                         "leaf-spine:leaves=4,spines=2,cables=2,hosts=8" };
    for (size_t i = 0; i < ARRAY_COUNT(specs); i++) {
        struct trial trial = run_traffic(specs[i], STORAGE, "lb=conweave");
        assert_true(count(&trial, "moves") > 50 && count(&trial, "packets_held") > 500);
        assert_int_equal(trial.result.counters[COUNT_OUT_OF_ORDER], 0);
        trial_free(&trial);

        trial = run_traffic(specs[i], STORAGE, "lb=conweave conweave.queues=0");
        assert_true(count(&trial, "no_queue") > 0);
        assert_true(trial.result.counters[COUNT_OUT_OF_ORDER] > 0);
        trial_free(&trial);
    }
}

/* With no timer to end the wait, a pause caused by held packets would be a deadlock. */
TEST(conweave_holds_packets_without_blocking_their_tails)
{
    struct trial trial =
        run_traffic("fat-tree:k=4", "poisson:sizes=storage,load=0.9,duration=1ms",
                    "lb=conweave recovery=gbn conweave.flush=10s conweave.wait=10s");
    assert_true(trial.result.counters[COUNT_PFC_PAUSES] > 100 && count(&trial, "packets_held") > 0);
    assert_int_equal(trial.result.counters[COUNT_OUT_OF_ORDER], 0);
    trial_free(&trial);
}

TEST(conweave_holds_no_more_than_half_the_pool)
{
    struct trial trial = run_traffic(BUSY_FABRIC, "permutation:size=1MB",
                                     "lb=conweave pfc=off switch.buffer=300KB conweave.reply=0");
    assert_true(count(&trial, "no_queue") > 0);
    assert_in_range(count(&trial, "peak_bytes_held"), 100000, 150000);
    trial_free(&trial);
}

TEST(conweave_leaves_a_lone_flow_alone)
{
    struct trial trial = run_one_flow("fat-tree:k=4", 1000000, "lb=conweave");
    assert_int_equal(trial.records[0].fct, trial.records[0].ideal);
    assert_int_equal(count(&trial, "moves"), 0);
    /* One each 8.4 us, the round trip between the leaves, for 86.56 us. */
    assert_int_equal(count(&trial, "epochs"), 11);
    trial_free(&trial);
}

TEST(conweave_without_entries_still_finishes)
{
    struct trial trial = run_traffic(BUSY_FABRIC, STORAGE, "lb=conweave conweave.slots=1");
    assert_true(count(&trial, "no_entry") > 0);
    trial_free(&trial);
}

TEST(conweave_outlives_lost_tails_and_clears)
{
    struct trial trial = run_traffic(BUSY_FABRIC, "permutation:size=3MB",
                                     "lb=conweave link.loss=0.01 pfc=off conweave.reply=0 "
                                     "conweave.expiry=50us");
    assert_true(count(&trial, "timer_flushes") > 0 && count(&trial, "lost_clears") > 0);
    trial_free(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finer_units_fill_the_fabric_better),
        cmocka_unit_test(flows_outlive_loss_and_failures),
        cmocka_unit_test(those_that_measure_avoid_a_slow_spine),
        cmocka_unit_test(spraying_spreads_one_flow_evenly),
        cmocka_unit_test(drill_stays_until_a_queue_forms),
        cmocka_unit_test(adaptive_takes_no_reordering_for_loss),
        cmocka_unit_test(only_a_pause_starts_a_flowlet),
        cmocka_unit_test(flows_that_share_a_slot_stay_in_order),
        cmocka_unit_test(conga_learns_of_load_beyond_its_uplinks),
        cmocka_unit_test(conweave_reroutes_and_delivers_in_order),
        cmocka_unit_test(conweave_holds_packets_without_blocking_their_tails),
        cmocka_unit_test(conweave_holds_no_more_than_half_the_pool),
        cmocka_unit_test(conweave_leaves_a_lone_flow_alone),
        cmocka_unit_test(conweave_without_entries_still_finishes),
        cmocka_unit_test(conweave_outlives_lost_tails_and_clears),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
