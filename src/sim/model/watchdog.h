/* The PFC watchdog: a queue that stays paused is given up, so that the pause cannot spread. */
#ifndef SIM_MODEL_WATCHDOG_H
#define SIM_MODEL_WATCHDOG_H

#include "sim/model/switch.h"

/* A queue has just been paused. */
void watchdog_arm(struct switch_node *sw, cw_time now);
/* `watchdog_at` has come, and all departures until then are done. */
void watchdog_fire(struct switch_node *sw);
void watchdog_count_drop(struct switch_node *sw, struct port *port);

#endif
