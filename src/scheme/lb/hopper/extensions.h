/*
 * Four extensions of Hopper, all of our own design. They act by changing a flow's thresholds, its
 * number of probes and the ports that it draws. Each function does nothing for those that are off.
 */
#ifndef SCHEME_LB_HOPPER_EXTENSIONS_H
#define SCHEME_LB_HOPPER_EXTENSIONS_H

#include "scheme/lb/hopper/state.h"

size_t extensions_peer_size(const void *untyped);

/* After `avg` has taken in a sample, and before it is compared with the thresholds. */
void extensions_on_sample(const struct cw_self *self, struct cw_qp *qp);
void extensions_on_epoch_end(const struct cw_self *self);
void extensions_before_probing(const struct cw_self *self, struct cw_qp *qp);
uint16_t extensions_draw_port(const struct cw_self *self, struct cw_qp *qp);
/* After the result is cached. `asked_at` is common to the probes of one trigger. */
void extensions_on_reply(const struct cw_self *self, const struct cw_probe_reply *reply,
                         cw_time asked_at);
void extensions_on_refusal(const struct cw_self *self);
void extensions_on_move(const struct cw_self *self);

#endif
