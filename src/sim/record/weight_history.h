/* Keeps the routing agents' weights over time, in a size that does not grow with the run's. */
#ifndef SIM_RECORD_WEIGHT_HISTORY_H
#define SIM_RECORD_WEIGHT_HISTORY_H

#include "closwork/router.h"
#include "fabric/topology.h"
#include "sim/recording.h"

/* NULL without memory. It is one block, to be released with free(). */
struct weight_history *weight_history_new(const struct topology *topology);
/* Something may have changed. True if that starts a sample, to which the caller adds all groups. */
bool weight_history_begin(struct weight_history *history, cw_time now, uint64_t n_bucket_moves);
/* `paths` are in the order of `hops`, and `first_port` is the switch's in `topology->ports`. */
void weight_history_add(struct weight_history *history, uint32_t first_port,
                        struct cw_next_hops hops, const struct cw_weighted_path *paths);

#endif
