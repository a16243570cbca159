/* Plans of probes for tests. */
#ifndef PLAN_PROBES_H
#define PLAN_PROBES_H

#include <stdlib.h>

#include "base/param.h"
#include "plan/models.h"
#include "plan/probe/choose.h"
#include "plan/probe/coverage.h"

#define IDEAL ((struct hashing){ HASH_IDEAL, 1, NULL })

/* With default settings, and no probe yet. */
static inline void plan_start(struct probe_plan *plan, const struct test_fabric *fabric,
                              struct hashing hashing, enum probe_mode mode)
{
    struct cw_error err;
    *plan = (struct probe_plan){ 0 };
    assert_ok(params_reset(probe_plan_params, &plan->config, &err));
    assert_ok(params_reset(probe_locate_params, &plan->config, &err));
    assert_ok(params_reset(probe_trial_params, &plan->config, &err));
    plan->config.measure = (int)mode;
    assert_ok(probe_fabric_init(&plan->fabric, &fabric->routes, hashing, mode, &err));
}

static inline void plan_choose(struct probe_plan *plan, int64_t redundancy)
{
    struct cw_error err;
    plan->config.redundancy = redundancy;
    assert_ok(choose_probes(&plan->fabric, &plan->config, &plan->set, &err));
    assert_ok(probe_plan_verify(plan, &err));
}

static inline void plan_add(struct probe_plan *plan, uint32_t src, uint32_t dst, uint16_t sport)
{
    struct cw_error err;
    struct traced_probe traced;
    struct five_tuple tuple = { src, dst, sport, ROCE_PORT };
    assert_true(probe_trace(&plan->fabric, tuple, &traced));
    assert_ok(probe_set_add(&plan->set, &traced, plan->set.next_id, &err));
    assert_ok(probe_plan_verify(plan, &err));
}

/*
 * The worked example: three leaves of two hosts under two spines, all with crc16-ccitt. Edges 0 to
 * 5 are the hosts' cables, and 6 + 2 x leaf + spine are the others.
 */
struct example {
    struct test_fabric fabric;
    struct hash_model model;
    struct probe_plan plan;
};

static inline void example_start(struct example *example)
{
    struct cw_error err;
    *example = (struct example){ 0 };
    struct address *addresses = calloc(11, sizeof *addresses);
    assert_non_null(addresses);
    fabric_nodes(&example->fabric, 6, 5);
    for (uint8_t host = 0; host < 6; host++) {
        fabric_link(&example->fabric, host, 6 + host / 2);
        addresses[host] = (struct address){ { 10, 0, host / 2, (uint8_t)(host % 2 + 1) } };
    }
    for (uint32_t i = 0; i < 6; i++)
        fabric_link(&example->fabric, 6 + i / 2, 9 + i % 2);
    fabric_finish(&example->fabric, NULL);
    struct hash_recipe recipe = recipe_of(HASH_ASIC);
    recipe.seed = 0;
    assert_ok(hash_model_init(&example->model, &example->fabric.routes, &recipe, 1, addresses,
                              IPV4_SIZE, &err));
    plan_start(&example->plan, &example->fabric, (struct hashing){ HASH_IDEAL, 1, &example->model },
               PROBE_ROUND_TRIP);
}

static inline void example_add_five(struct example *example)
{
    static const uint32_t pairs[][2] = { { 0, 2 }, { 0, 3 }, { 0, 4 }, { 1, 4 }, { 2, 5 } };
    for (size_t i = 0; i < ARRAY_COUNT(pairs); i++)
        plan_add(&example->plan, pairs[i][0], pairs[i][1], 49152);
}

static inline void example_free(struct example *example)
{
    probe_plan_free(&example->plan);
    hash_model_free(&example->model);
    fabric_free(&example->fabric);
}

#endif
