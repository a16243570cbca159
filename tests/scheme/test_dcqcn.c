#include <stdio.h>

#include "support/rig.h"

/* An ACK of nothing lets the scheme catch up. */
static int64_t rate_at(struct rig *rig, cw_time now)
{
    rig_advance(rig, now);
    rig_ack(rig, (struct cw_ack){ 0 });
    return rig->qp.rate;
}

TEST(one_cnp_gives_the_worked_example)
{
    struct rig rig;
    rig_open(&rig, "");
    rig_cnp(&rig);
    assert_int_equal(rate_at(&rig, 4000 * CW_NS), 100 * RIG_GBPS);
    assert_near(rate_at(&rig, 4001 * CW_NS), 50.78e9, 1e-4);
    assert_near(rate_at(&rig, 304000 * CW_NS), 50.78e9, 1e-4);
    assert_near(rate_at(&rig, 304001 * CW_NS), 75.39e9, 1e-4);
    assert_near(rate_at(&rig, 604001 * CW_NS), 87.69e9, 1e-4);
    assert_int_equal(rate_at(&rig, 100000 * CW_SECOND), 100 * RIG_GBPS);
    assert_int_equal(rig_counter(&rig, CW_ROLE_CC, "cuts"), 1);
    rig_close(&rig);
}

/* The rules as they are stated, with a tick for every nanosecond. */
struct naive {
    int alpha_period, cut_period, increase_period, fast_recovery;
    bool clamp;
    double rate, target, alpha;
    int age, since_cut, stage;
    bool started, was_cut, flag_for_alpha, flag_for_cut;
};

static void naive_tick(struct naive *n)
{
    const double g = 1.0 / 256, line = 100e9;
    if (!n->started)
        return;
    n->age++;
    if (n->age % n->alpha_period == 0) {
        n->alpha = (1 - g) * n->alpha + (n->flag_for_alpha ? g : 0);
        n->flag_for_alpha = false;
    }
    if (n->was_cut && ++n->since_cut % n->increase_period == 0) {
        n->target += n->stage < n->fast_recovery ? 0 : n->stage == n->fast_recovery ? 40e6 : 100e6;
        n->target = n->target < line ? n->target : line;
        n->rate = (n->rate + n->target) / 2;
        n->stage++;
    }
    if (n->age > 1 && (n->age - 1) % n->cut_period == 0 && n->flag_for_cut) {
        if (n->stage > 0 || n->clamp)
            n->target = n->rate;
        n->rate *= 1 - n->alpha / 2;
        n->rate = n->rate > 100e6 ? n->rate : 100e6;
        n->stage = n->since_cut = 0;
        n->was_cut = true;
        n->flag_for_cut = false;
    }
}

static void naive_cnp(struct naive *n)
{
    n->flag_for_alpha = n->started;
    n->started = n->flag_for_cut = true;
}

TEST(catching_up_equals_ticking)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct cw_random random = { seed };
        struct naive naive = { .rate = 100e9, .target = 100e9, .alpha = 1, .clamp = seed % 2 };
        naive.alpha_period = 1 + (int)cw_random_below(&random, 6);
        naive.cut_period = 1 + (int)cw_random_below(&random, 12);
        naive.increase_period = 1 + (int)cw_random_below(&random, 100);
        naive.fast_recovery = (int)cw_random_below(&random, 4);
        char settings[256];
        snprintf(settings, sizeof settings,
                 "dcqcn.alpha_period=%dns dcqcn.cut_period=%dns dcqcn.increase_period=%dns "
                 "dcqcn.fast_recovery=%d dcqcn.clamp_target=%d",
                 naive.alpha_period, naive.cut_period, naive.increase_period, naive.fast_recovery,
                 naive.clamp);
        struct rig rig;
        rig_open(&rig, settings);
        uint32_t cnp_gap = 1;
        for (int ns = 0; ns < 30000; ns++) {
            if (ns % 1500 == 0)
                cnp_gap = 1U << cw_random_below(&random, 14);
            naive_tick(&naive);
            if (cw_random_below(&random, cnp_gap) == 0) {
                naive_cnp(&naive);
                rig_advance(&rig, ns * CW_NS);
                rig_cnp(&rig);
            }
            if (cw_random_below(&random, 200) == 0)
                assert_near(rate_at(&rig, ns * CW_NS), naive.rate, 1e-5);
        }
        rig_close(&rig);
    }
}

TEST(a_send_sees_the_cut_that_is_due)
{
    struct rig rig;
    rig_open(&rig, "");
    rig_cnp(&rig);
    rig_advance(&rig, 5 * CW_US);
    rig_send(&rig);
    assert_near(rig.qp.rate, 50.78e9, 1e-4);
    rig_close(&rig);
}

TEST(steps_scale_with_the_line_rate)
{
    struct rig rig;
    struct cw_error err;
    struct cw_network network = rig_network();
    network.line_rate = 400 * RIG_GBPS;
    assert_ok(rig_try_open(&rig, network, "", &err));
    assert_contains(rig_setting(&rig, "dcqcn.ai"), "160M");
    assert_contains(rig_setting(&rig, "dcqcn.hai"), "400M");
    assert_contains(rig_setting(&rig, "dcqcn.min_rate"), "100M");
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_cnp_gives_the_worked_example),
        cmocka_unit_test(catching_up_equals_ticking),
        cmocka_unit_test(a_send_sees_the_cut_that_is_due),
        cmocka_unit_test(steps_scale_with_the_line_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
