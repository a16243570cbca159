/* Which queue each traffic class takes, and its share of a busy port. */
#ifndef SIM_BLUEPRINT_CLASSES_H
#define SIM_BLUEPRINT_CLASSES_H

#include "sim/blueprint.h"

#define MAX_CLASS_WEIGHT 255

/* `used` has a bit for each class of the traffic. */
bool classes_derive(struct blueprint *blueprint, uint8_t used, struct notes *warnings,
                    struct cw_error *err) CW_CHECKED;

#endif
