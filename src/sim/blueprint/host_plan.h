/* The host model's part of the blueprint: which hosts have it, its sizes and the CPU's load. */
#ifndef SIM_BLUEPRINT_HOST_PLAN_H
#define SIM_BLUEPRINT_HOST_PLAN_H

#include "base/error.h"
#include "sim/model/memory_path.h"

struct blueprint;

/* Zero if the model is off. */
struct host_plan {
    bool *is_modelled; /* by ordinal */
    struct memory_path memory;
};

/* Needs the blueprint's network, and adds the hosts' facts to it. */
bool host_plan_derive(struct blueprint *blueprint, struct notes *warnings, struct cw_error *err)
    CW_CHECKED;
void host_plan_free(struct host_plan *plan);

#endif
