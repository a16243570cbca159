/* Naming faults: the worked examples, and faults whose answer is known. */
#include <math.h>
#include <stdio.h>

#include "plan/probe/regress.h"
#include "plan/probe/trials.h"
#include "plan/probes.h"

#define MOST_PROBES 256
#define MOST_EDGES 384

struct truth {
    double loss[MOST_EDGES];
    cw_time delay[MOST_EDGES];
    struct probe_result results[MOST_PROBES];
};

/* Without noise. NICs add 7 us, and each hop 300 ns. */
static void measure(const struct probe_plan *plan, struct truth *truth)
{
    assert_true(plan->set.count <= MOST_PROBES);
    for (uint32_t probe = 0; probe < plan->set.count; probe++) {
        struct crossings row = probe_row(&plan->set, probe);
        double pass = 1;
        cw_time delay = 7 * CW_US;
        for (const struct crossing *at = row.items; at < row.items + row.count; at++) {
            pass *= pow(1 - truth->loss[at->index], at->times);
            delay += at->times * (1300 * CW_NS + truth->delay[at->index]);
        }
        truth->results[probe] = (struct probe_result){ .sent = 1000,
                                                       .lost = llround(1000 * (1 - pass)),
                                                       .delay = delay };
    }
}

/* Each suspect's edge, then c, l or m for a hard one's confidence, g for gray or s for slow. */
static void assert_suspects(const struct probe_plan *plan, const struct truth *truth,
                            struct diagnosis *diagnosis, const char *expected)
{
    struct cw_error err;
    char text[1024] = "";
    size_t length = 0;
    diagnosis_free(diagnosis);
    assert_ok(probe_locate(plan, truth->results, diagnosis, &err));
    for (size_t i = 0; i < diagnosis->n_suspects && i < 100; i++) {
        const struct suspect *suspect = &diagnosis->suspects[i];
        length += (size_t)snprintf(
            text + length, sizeof text - length, "%s%u%c", i ? " " : "", suspect->edge,
            suspect->fault == PROBE_HARD ? "clm"[suspect->confidence] : " gs"[suspect->fault]);
    }
    assert_string_equal(text, expected);
}

TEST(the_worked_hard_faults)
{
    struct cw_error err;
    struct example example;
    struct diagnosis diagnosis = { 0 };
    example_start(&example);
    example_add_five(&example);
    struct truth truth = { .loss = { [7] = 1 } };
    measure(&example.plan, &truth);
    assert_suspects(&example.plan, &truth, &diagnosis, "7l 1m 3m");

    truth = (struct truth){ .loss = { [2] = 1, [4] = 1 } };
    measure(&example.plan, &truth);
    assert_suspects(&example.plan, &truth, &diagnosis, "2c 4l 1m 5m 10m 11m");
    assert_int_equal(diagnosis.n_switches, 0);

    truth = (struct truth){ .loss = { [1] = 1, [3] = 1 } };
    measure(&example.plan, &truth);
    assert_suspects(&example.plan, &truth, &diagnosis, "7l 1m 3m");
    assert_ok(add_follow_ups(&example.plan, &diagnosis, &err));
    measure(&example.plan, &truth);
    assert_suspects(&example.plan, &truth, &diagnosis, "1c 3c");
    diagnosis_free(&diagnosis);
    example_free(&example);
}

TEST(the_worked_gray_fault)
{
    struct example example;
    struct diagnosis diagnosis = { 0 };
    struct regression fit;
    example_start(&example);
    example_add_five(&example);
    assert_true(regression_init(&fit, &example.plan.set, &example.plan.columns, 12));
    for (int probe = 0; probe < 5; probe++) {
        fit.residuals[probe] = probe % 3 == 1 ? 0.020203 : 0;
        fit.weights[probe] = probe % 3 == 1 ? 46666.7 : 1e6;
    }
    regression_select(&fit, 3);
    for (int edge = 0; edge < 12; edge++)
        assert_true(fabs(fit.values[edge] - (edge == 9 ? 0.010383 : 0)) < 1e-6);
    regression_free(&fit);

    struct truth truth = { .loss = { [9] = 0.02 } };
    measure(&example.plan, &truth);
    assert_suspects(&example.plan, &truth, &diagnosis, "9g");
    assert_near(diagnosis.suspects[0].loss, 0.02, 1e-5);
    assert_near(diagnosis.visible_loss, 1 - pow(0.01, 1 / 2000.0), 1e-9);
    diagnosis_free(&diagnosis);
    example_free(&example);
}

/* Edge 0 is on four probes and edge 1 on two of them: its evidence is a two-sample z-score. */
TEST(noise_on_a_faulty_edges_probes_convicts_no_neighbour)
{
    struct cw_error err;
    struct probe_set set = { 0 };
    struct probe_columns columns = { 0 };
    for (uint32_t probe = 0; probe < 4; probe++) {
        struct traced_probe traced = { .count = probe < 2 ? 2 : 1,
                                       .edges = { { 0, 1 }, { 1, 1 } } };
        assert_ok(probe_set_add(&set, &traced, probe, &err));
    }
    assert_ok(probe_columns_build(&columns, &set, 2, NULL, &err));
    for (int tenths = 25; tenths <= 45; tenths += 20) {
        struct regression fit;
        double excess = tenths / 10.0;
        assert_true(regression_init(&fit, &set, &columns, 2));
        for (int probe = 0; probe < 4; probe++) {
            fit.residuals[probe] = probe < 2 ? 10 + excess : 10;
            fit.weights[probe] = 1;
        }
        regression_select(&fit, 3);
        assert_true(fit.values[1] > 0);
        regression_refit(&fit, 3);
        assert_true(fabs(fit.sigmas[1] - (excess > 3 ? excess : 0)) < 1e-3);
        assert_near(fit.values[0], excess > 3 ? 10 : 10 + excess / 2, 1e-6);
        regression_free(&fit);
    }
    probe_columns_free(&columns);
    probe_set_free(&set);
}

TEST(faults_of_each_kind_on_a_fat_tree)
{
    struct cw_error err;
    struct test_fabric fabric = { 0 };
    struct probe_plan plan;
    struct diagnosis diagnosis = { 0 };
    fabric_from_spec(&fabric, "fat-tree:k=8");
    plan_start(&plan, &fabric, IDEAL, PROBE_ROUND_TRIP);
    plan_choose(&plan, 2);
    struct truth truth = { .loss = { [3] = 1, [200] = 0.03 }, .delay = { [300] = 20 * CW_US } };
    measure(&plan, &truth);
    assert_suspects(&plan, &truth, &diagnosis, "3c 200g 300s");
    assert_near(diagnosis.suspects[1].loss, 0.03, 0.02);
    assert_near(diagnosis.suspects[2].delay, 20 * CW_US, 0.02);

    /* One probe in a queue is no slow link, and one dead probe fits no link. */
    truth = (struct truth){ 0 };
    measure(&plan, &truth);
    truth.results[5].delay += 500 * CW_US;
    truth.results[9].lost = 1000;
    assert_suspects(&plan, &truth, &diagnosis, "");
    assert_int_equal(diagnosis.n_unexplained, 1);

    /* A missing row clears nothing. */
    struct crossings column = probe_column(&plan.columns, 3);
    measure(&plan, &truth);
    for (uint32_t i = 0; i < column.count; i++)
        truth.results[column.items[i].index] = (struct probe_result){ 0 };
    assert_suspects(&plan, &truth, &diagnosis, "");
    assert_true(edge_is_unknown(&plan, &diagnosis, 3));

    uint32_t core = fabric.topology.n_nodes - 1;
    for (uint32_t port = 0; port < fabric.topology.nodes[core].n_ports; port++)
        truth.loss[topology_port(&fabric.topology, core, port)->link] = 1;
    measure(&plan, &truth);
    diagnosis_free(&diagnosis);
    assert_ok(probe_locate(&plan, truth.results, &diagnosis, &err));
    assert_int_equal(diagnosis.n_switches, 1);
    assert_int_equal(diagnosis.switches[0], core);
    diagnosis_free(&diagnosis);
    probe_plan_free(&plan);
    fabric_free(&fabric);
}

TEST(a_slow_link_on_most_probes_is_named_and_no_other)
{
    struct test_fabric fabric = { 0 };
    struct probe_plan plan;
    struct diagnosis diagnosis = { 0 };
    fabric_from_spec(&fabric, "leaf-spine:leaves=3,spines=2,hosts=8");
    plan_start(&plan, &fabric, IDEAL, PROBE_ROUND_TRIP);
    plan_choose(&plan, 2);
    for (uint32_t edge = 0; edge < plan.fabric.n_edges; edge++) {
        struct truth truth = { 0 };
        char expected[16];
        truth.delay[edge] = 100 * CW_US;
        measure(&plan, &truth);
        snprintf(expected, sizeof expected, "%us", edge);
        assert_suspects(&plan, &truth, &diagnosis, expected);
    }
    diagnosis_free(&diagnosis);
    probe_plan_free(&plan);
    fabric_free(&fabric);
}

TEST(a_queue_is_no_slow_link)
{
    struct example example;
    struct diagnosis diagnosis = { 0 };
    example_start(&example);
    example_add_five(&example);
    struct truth truth = { .delay = { [9] = 30 * CW_US } };
    struct probe_result *late[] = { &truth.results[1], &truth.results[4] };
    measure(&example.plan, &truth);
    assert_suspects(&example.plan, &truth, &diagnosis, "9s");
    assert_int_equal(diagnosis.n_faults, 1);

    /* One that never empties swings, or is marked. */
    late[0]->least_delay = late[0]->delay;
    late[0]->delay += 20 * CW_US;
    assert_suspects(&example.plan, &truth, &diagnosis, "9s");
    assert_int_equal(diagnosis.n_faults, 1);
    late[1]->marked = 900;
    assert_suspects(&example.plan, &truth, &diagnosis, "9s");
    assert_int_equal(diagnosis.suspects[0].confidence, PROBE_CONGESTED);

    /* One that empties now and then does not show at all. */
    late[0]->least_delay -= 30 * CW_US;
    late[1]->least_delay = late[1]->delay - 30 * CW_US;
    assert_suspects(&example.plan, &truth, &diagnosis, "");
    diagnosis_free(&diagnosis);
    example_free(&example);
}

TEST(the_baseline_and_the_score_have_their_closed_forms)
{
    static const uint32_t tuples[][2] = {
        { 1, 1 },    { 2, 8 },    { 4, 21 },     { 8, 51 },
        { 16, 115 }, { 64, 557 }, { 256, 2593 }, { 1024, 11803 }
    };
    for (size_t i = 0; i < ARRAY_COUNT(tuples); i++)
        assert_int_equal(tuples_to_cover(tuples[i][0]), tuples[i][1]);
    const bool faulty[] = { 1, 1, 1, 0, 0 }, blamed[] = { 1, 1, 0, 1, 1 };
    struct accuracy accuracy = accuracy_of(faulty, blamed, 5);
    assert_near(accuracy.precision, 1 / 2.0, 1e-12);
    assert_near(accuracy.recall, 2 / 3.0, 1e-12);
    assert_near(accuracy.f1, 4 / 7.0, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_hard_faults),
        cmocka_unit_test(the_worked_gray_fault),
        cmocka_unit_test(noise_on_a_faulty_edges_probes_convicts_no_neighbour),
        cmocka_unit_test(faults_of_each_kind_on_a_fat_tree),
        cmocka_unit_test(a_slow_link_on_most_probes_is_named_and_no_other),
        cmocka_unit_test(a_queue_is_no_slow_link),
        cmocka_unit_test(the_baseline_and_the_score_have_their_closed_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
