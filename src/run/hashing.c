#include "run/hashing.h"

#include <stdlib.h>

#include "format/steering.h"

bool inputs_need_hash_model(struct inputs *inputs, struct cw_error *err)
{
    const char *of_hosts = inputs->run.addresses, *of_switches = inputs->run.hash_switches;
    struct address *addresses = NULL;
    size_t size = 0;
    if (inputs->sim.hash_model)
        return true;
    if (*of_hosts &&
        !read_addresses(of_hosts, &inputs->topology, &addresses, &size, inputs->warnings, err)) {
        free(addresses);
        return fail_reading(inputs, "addresses", of_hosts, err);
    }
    inputs->sim.hash_model = &inputs->hash_model;
    if (!hash_model_init(&inputs->hash_model, &inputs->routes, &inputs->sim.hash,
                         (uint64_t)inputs->sim.seed, addresses, size, err))
        return fail_within(err, NO_PLACE, "the hash.* settings");
    if (*of_switches && !read_hash_rules(of_switches, &inputs->sim.hash, &inputs->hash_model,
                                         inputs->warnings, err))
        return fail_reading(inputs, "hash.switches", of_switches, err);
    return (!*of_hosts || note_source_file(inputs, "addresses", of_hosts, err)) &&
           (!*of_switches || note_source_file(inputs, "hash.switches", of_switches, err));
}

bool inputs_load_hashing(struct inputs *inputs, struct cw_error *err)
{
    return (hash_recipe_is_plain(&inputs->sim.hash) && !*inputs->run.addresses &&
            !*inputs->run.hash_switches) ||
           inputs_need_hash_model(inputs, err);
}
