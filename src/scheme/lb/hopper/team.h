/*
 * hopper.coordinate, of our own design: the queue pairs of a collective between two leaves share
 * what they know of the paths, spread out over them, and move one at a time.
 */
#ifndef SCHEME_LB_HOPPER_TEAM_H
#define SCHEME_LB_HOPPER_TEAM_H

#include "scheme/lb/hopper/state.h"

size_t team_table_size(const void *config);
void team_report(const struct cw_self *self, const struct cw_qp *qp, void *untyped);

/* These are for a queue pair that has a `team_table`. */
void team_choose_first_port(struct cw_qp *qp);
bool team_gives_turn(const struct cw_self *self, const struct cw_qp *qp);
/* Sets `next_port`, `next_rtt` and `next_cost`, unless no other path has a fresh RTT. */
bool team_find_candidate(const struct cw_self *self, const struct cw_qp *qp);

#endif
