/* Receivers that share state within their host, and have timers: a recovery with on_packet(). */
#ifndef SIM_MODEL_RECEPTION_H
#define SIM_MODEL_RECEPTION_H

#include "sim/model/model.h"

/* In place of on_data(). */
struct cw_verdict reception_place(struct host *host, struct receiver *receiver,
                                  const struct cw_packet *packet, cw_time now);
/* The receiver's timer has left the queue. */
void reception_fire_timer(struct host *host, struct receiver *receiver, cw_time now);
/* Between windows, before its memory is used again. */
void reception_close(struct host *host, struct receiver *receiver);

#endif
