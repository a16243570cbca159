/*
 * High-delay capture: a switch port counts the packets that waited in it for longer than a
 * threshold.
 */
#ifndef SIM_MODEL_CAPTURE_H
#define SIM_MODEL_CAPTURE_H

#include "closwork/router.h"

/* Since the port's last sample. */
struct capture {
    double count, delay;
};

/* The packet starts to leave its queue. */
static inline void capture_check(struct capture *capture, cw_time threshold,
                                 const struct cw_packet *packet, cw_time now)
{
    if (packet->kind != CW_PACKET_DATA)
        return;
    cw_time delay = (uint32_t)(cw_arrival_stamp(now) - packet->tag[CW_STAMP_TAG]) * CW_NS;
    if (delay > threshold) {
        capture->count++;
        capture->delay += (double)delay;
    }
}

#endif
