/*
 * What may lie between a NIC's ports and its transport: the delay before it reacts to CNPs and
 * pause frames, and the host model's buffer. A host with neither has no intake.
 */
#ifndef SIM_MODEL_INTAKE_H
#define SIM_MODEL_INTAKE_H

#include "sim/model/nic_buffer.h"

struct blueprint;

struct intake {
    _Alignas(CACHE_LINE) struct timer timer;
    struct timed_queue signals; /* with the time at which each takes effect */
    bool has_buffer;
    struct nic_buffer buffer;
};

/* For the hosts that need one. False without memory. */
bool intakes_build(struct model *model, const struct blueprint *blueprint) CW_CHECKED;
void intakes_free(struct model *model);

/* False if the NIC should handle the packet at once. */
bool intake_takes(struct host *host, const struct cw_packet *packet, cw_time now);
void intake_fire_timer(struct host *host, cw_time now);

#endif
