/* Hash models for tests. */
#ifndef PLAN_MODELS_H
#define PLAN_MODELS_H

#include "closwork/param.h"
#include "fabric/fabrics.h"
#include "fabric/hash_model.h"

static inline struct hash_recipe recipe_of(enum hash_profile profile)
{
    return (struct hash_recipe){ .profile = (int)profile,
                                 .fields = DEFAULT_HASH_FIELDS,
                                 .seed = CW_AUTO };
}

static inline struct hashing model_start(struct hash_model *model, const struct test_fabric *fabric,
                                         struct hash_recipe recipe)
{
    struct cw_error err;
    assert_ok(hash_model_init(model, &fabric->routes, &recipe, 1, NULL, 0, &err));
    return (struct hashing){ HASH_IDEAL, 1, model };
}

/* The model takes over the rule. */
static inline void model_give(struct hash_model *model, uint32_t node, struct hash_rule *rule)
{
    struct cw_error err;
    struct hash_rule *own = hash_model_adopt(model, rule, &err);
    assert_non_null(own);
    hash_model_assign(model, node, own);
}

static inline void model_set(struct hash_model *model, uint32_t node, struct hash_recipe recipe)
{
    struct cw_error err;
    struct hash_rule rule;
    assert_ok(hash_rule_init(&rule, &recipe, &err));
    model_give(model, node, &rule);
}

#endif
