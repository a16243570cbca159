/* Tells why a queue is there, from one instant of the whole fabric. The rules are our own. */
#ifndef SIM_RECORD_CAUSES_H
#define SIM_RECORD_CAUSES_H

#include "sim/model/model.h"
#include "sim/recording.h"

/* A port that has a queue or is paused. */
struct busy_port {
    int64_t queued;
    uint32_t index, rank;
    uint32_t src, dst; /* of its first packet */
    bool has_packet, is_held_back;
};

/* Start from zero, and set `model`. */
struct snapshot {
    const struct model *model;
    cw_time now;
    struct busy_port *own;
    size_t capacity;
    const struct busy_port *all; /* by rank, then index; they last until the ranks' next call */
    size_t count;
};

/* Fetches the other ranks' ports; a rank's own are read in place. False without memory. */
bool snapshot_take(struct snapshot *snapshot, cw_time now) CW_CHECKED;
void snapshot_free(struct snapshot *snapshot);

/* `port` indexes `model->ports` and has a queue. The queue to blame goes to `*root`. */
enum queue_cause cause_of_queue(const struct snapshot *snapshot, uint32_t port,
                                struct culprit *root);

#endif
