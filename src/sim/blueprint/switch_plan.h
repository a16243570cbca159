/* The switches' part of the blueprint: buffers, PFC headroom, ECN thresholds and trimming. */
#ifndef SIM_BLUEPRINT_SWITCH_PLAN_H
#define SIM_BLUEPRINT_SWITCH_PLAN_H

#include "sim/blueprint.h"

/* Needs the blueprint's network. */
bool switch_plan_derive(struct blueprint *blueprint, struct notes *warnings, struct cw_error *err)
    CW_CHECKED;

#endif
