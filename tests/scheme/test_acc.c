/* ACC's rules and learners, on a port that the test plays. */
#include <stdlib.h>

#include "base/settings.h"
#include "scheme/tuner/acc/learner.h"
#include "support/check.h"

extern const struct cw_scheme tuner_acc;

#define REWARD_SUM 4

struct bench {
    max_align_t config[8], port_state[8];
    int64_t counters[CW_MAX_COUNTERS];
    struct cw_random random;
    struct cw_self self;
    struct cw_tuned_port port;
};

/* The caller frees `self.state`. */
static void open_bench(struct bench *bench, const char *learner, const char *explore,
                       const float *model)
{
    struct cw_error err;
    struct settings settings = { 0 };
    *bench = (struct bench){ .random = { 7 } };
    assert_ok(settings_put(&settings, "acc.learner", learner, NO_PLACE, &err));
    assert_ok(settings_put(&settings, "acc.explore", explore, NO_PLACE, &err));
    assert_ok(settings_apply(&settings, "acc", tuner_acc.params, bench->config, &err));
    assert_ok(tuner_acc.configure(bench->config, &(struct cw_network){ 0 }, &err));
    settings_free(&settings);
    assert_true(tuner_acc.tuner.port_state_size(bench->config) <= sizeof bench->port_state);
    bench->self = (struct cw_self){ .config = bench->config,
                                    .counters = bench->counters,
                                    .state = calloc(1, tuner_acc.tuner.state_size(bench->config)) };
    bench->port = (struct cw_tuned_port){ .rate = INT64_C(100000000000),
                                          .state = bench->port_state,
                                          .random = &bench->random };
    tuner_acc.tuner.on_port_start(&bench->self, &bench->port);
    tuner_acc.tuner.on_start(&bench->self, &bench->random, model);
}

/* Returns the reward, in thousandths. */
static int64_t play(struct bench *bench, double sent, double queue)
{
    int64_t before = bench->counters[REWARD_SUM];
    bench->port.sent_share = sent;
    bench->port.mean_queue = queue;
    tuner_acc.tuner.on_interval(&bench->self, &bench->port);
    return bench->counters[REWARD_SUM] - before;
}

TEST(rewards_match_the_worked_examples)
{
    struct bench bench;
    open_bench(&bench, "table", "0", NULL);
    assert_true(bench.port.kmin == 80000 && bench.port.kmax == 320000 && bench.port.pmax == 0.2);
    assert_int_equal(play(&bench, 1, 0), 0);
    assert_int_equal(play(&bench, 0.9, 50e3), 870);
    assert_int_equal(play(&bench, 1, 700e3), 820);
    assert_int_equal(play(&bench, 0.5, 0), 650);
    assert_int_equal(play(&bench, 1, 1e9), 700);
    assert_int_equal(play(&bench, 0.01, 0), 0);
    assert_int_equal(play(&bench, 1, 0), 0);
    bench.port.rate *= 4;
    assert_int_equal(play(&bench, 0.9, 200e3), 870);
    free(bench.self.state);
}

TEST(a_loaded_table_decides_and_learns_as_worked_by_hand)
{
    size_t count = acc_table.shape.n_values;
    float *model = calloc(count, sizeof *model);
    assert_int_equal(count, 640 * 20);
    for (size_t row = 0; row < count; row += ACC_N_ACTIONS)
        model[row + 6] = model[row + 9] = row / ACC_N_ACTIONS % ACC_N_KMINS == 2 ? 1 : 1.2F;
    struct bench bench;
    open_bench(&bench, "table", "0", model);
    play(&bench, 0.3, 0);
    assert_true(bench.port.kmin == 40000 && bench.port.kmax == 160000 && bench.port.pmax == 0.2);
    play(&bench, 0.9, 50e3);
    tuner_acc.tuner.save(&bench.self, model);
    assert_near(model[2 * ACC_N_ACTIONS + 6], 1.047, 1e-6);
    free(bench.self.state);
    free(model);
}

/* Only a Kmin of 160 KB keeps this port busy; a second life from the saved model knows it at once.
 */
static void learns_the_best_threshold(const char *learner, int n_intervals)
{
    struct bench bench;
    open_bench(&bench, learner, "0.02", NULL);
    for (int i = 0; i < n_intervals; i++)
        play(&bench, bench.port.kmin == 160000 ? 1 : 0.3, 30e3);
    struct cw_model_shape shape;
    tuner_acc.tuner.model_shape(bench.config, &shape);
    float *model = calloc(shape.n_values, sizeof *model);
    tuner_acc.tuner.save(&bench.self, model);
    free(bench.self.state);

    open_bench(&bench, learner, "0", model);
    for (int i = 0; i < 10; i++) {
        play(&bench, bench.port.kmin == 160000 ? 1 : 0.3, 30e3);
        assert_int_equal(bench.port.kmin, 160000);
    }
    free(bench.self.state);
    free(model);
}

TEST(both_learners_find_the_best_threshold)
{
    learns_the_best_threshold("table", 5000);
    learns_the_best_threshold("ddqn", 400);
}

/* With one transition and no discount, an update moves the weights along the gradient of one value.
 */
TEST(the_nets_update_follows_the_numerical_gradient)
{
    struct cw_random random = { 3 };
    size_t count = acc_ddqn.shape.n_values;
    float *weights = calloc(1, acc_ddqn.size), *updated = calloc(1, acc_ddqn.size),
          values[ACC_N_ACTIONS];
    for (size_t i = 0; i < count; i++)
        weights[i] = updated[i] = (float)(cw_random_unit(&random) - 0.5) / 2;
    struct acc_transition transition = {
        .from = { { { 0.9F, 0.2F, 3, 5 }, { 0.4F, 0.7F, 8, 17 }, { 1, 0.5F, 1, 2 } } },
        .to.seen[0].action = 13,
        .reward = 100
    };
    acc_ddqn.learn(updated, &transition, (struct acc_lesson){ 0.01F, 0, &random });
    size_t n_moved = 0;
    for (size_t i = 0; i < count; i++) {
        float weight = weights[i];
        weights[i] = weight + 0.002F;
        acc_ddqn.estimate(weights, &transition.from, values);
        float above = values[13];
        weights[i] = weight - 0.002F;
        acc_ddqn.estimate(weights, &transition.from, values);
        weights[i] = weight;
        assert_float_equal((updated[i] - weight) / 0.01F, (above - values[13]) / 0.004F, 0.002);
        n_moved += updated[i] != weight;
    }
    assert_true(n_moved > 300);
    free(weights);
    free(updated);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rewards_match_the_worked_examples),
        cmocka_unit_test(a_loaded_table_decides_and_learns_as_worked_by_hand),
        cmocka_unit_test(both_learners_find_the_best_threshold),
        cmocka_unit_test(the_nets_update_follows_the_numerical_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
