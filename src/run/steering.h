/* Source ports for a scenario's workload: planned, or read from the file that it names. */
#ifndef RUN_STEERING_H
#define RUN_STEERING_H

#include "plan/steer/steer.h"
#include "run/inputs.h"

/* Uses up the workload, unless it is jobs. The caller frees the list, also after a failure. */
bool inputs_steer(struct inputs *inputs, struct steered_list *connections,
                  struct steer_outcome *outcome, struct cw_error *err) CW_CHECKED;
/* Makes the loaded workload use the ports of the key `ports`, if it is set. */
bool inputs_use_ports(struct inputs *inputs, struct cw_error *err) CW_CHECKED;
/* For a command that runs several seeds, if it has a file of ports. */
void inputs_warn_of_other_seeds(const struct inputs *inputs, struct notes *warnings);

#endif
