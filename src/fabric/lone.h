/* Closed forms for a flow that has the fabric to itself. */
#ifndef FABRIC_LONE_H
#define FABRIC_LONE_H

#include "fabric/routes.h"
#include "fabric/wire.h"

/* It remembers the paths that it has looked at, so it serves one thread. */
struct lone_model;

/* `acks_coalesced`: only the last packet's ACK counts, so it never waits behind another. */
struct lone_model *lone_model_new(const struct routes *routes, struct wire_format format,
                                  bool acks_coalesced);
void lone_model_free(struct lone_model *model);

/*
 * Each runs from the first bit sent until the sender holds the last ACK. Where over 64 paths differ
 * and none of them beats another on every link, the best link of each hop stands for the best path.
 */
struct lone_times {
    cw_time rtt;       /* of one full packet, on the best path each way */
    cw_time one_path;  /* exact: the message at line rate, on the best path each way */
    cw_time all_paths; /* a bound that no use of several shortest paths can beat */
    int64_t path_rate; /* of the slowest link on the path where that is fastest */
};

/* Fails if the hosts cannot reach each other or the time would pass TIME_LIMIT. */
bool lone_flow(struct lone_model *model, uint32_t src, uint32_t dst, int64_t bytes,
               struct lone_times *times, struct cw_error *err) CW_CHECKED;

/* Never too low. They may be too high if hosts have several links. */
struct lone_extremes {
    cw_time rtt;        /* the largest lone_times.rtt of any two hosts that reach each other */
    uint32_t max_links; /* on a shortest path */
};

bool lone_extremes(struct lone_model *model, struct lone_extremes *extremes, struct cw_error *err)
    CW_CHECKED;

#endif
