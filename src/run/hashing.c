#include "run/hashing.h"

bool inputs_load_hashing(struct inputs *inputs, struct cw_error *err)
{
    if (hash_recipe_is_plain(&inputs->sim.hash))
        return true;
    inputs->sim.hash_model = &inputs->hash_model;
    return hash_model_init(&inputs->hash_model, &inputs->routes, &inputs->sim.hash,
                           (uint64_t)inputs->sim.seed, NULL, 0, err);
}
