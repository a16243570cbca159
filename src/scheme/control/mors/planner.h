/* The planner of MORS, as the hooks of a controller. */
#ifndef SCHEME_CONTROL_MORS_PLANNER_H
#define SCHEME_CONTROL_MORS_PLANNER_H

#include "scheme/lb/mors/protocol.h"

size_t mors_planner_size(const void *config);
bool mors_planner_start(const struct cw_self *self, struct cw_controller *controller);
bool mors_planner_take_report(const struct cw_self *self, struct cw_controller *controller,
                              const struct cw_report *report);
bool mors_planner_fire_timer(const struct cw_self *self, struct cw_controller *controller);
void mors_planner_release(void *state);

#endif
