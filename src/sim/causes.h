/* Tells why a queue is there, from one instant of the whole fabric. The rules are our own. */
#ifndef SIM_CAUSES_H
#define SIM_CAUSES_H

#include "sim/model/model.h"
#include "sim/recording.h"

/* `port` indexes `model->ports` and has a queue. The queue to blame goes to `*root`. */
enum queue_cause cause_of_queue(const struct model *model, uint32_t port, cw_time now,
                                struct culprit *root);

#endif
