/* A collective that is under way. */
#ifndef WORKLOAD_JOB_INSTANCE_H
#define WORKLOAD_JOB_INSTANCE_H

#include "workload/job/state.h"

struct member {
    struct instance *instance;
    struct lane *lanes;
    struct rank *rank;
    const struct op *op; /* NULL until it starts */
    cw_time started_at;
    cw_time booked; /* in a closed form: what of its GPU's `booked` has been allowed for */
    struct poster *waiting, *last_waiting; /* others' lanes, for its start */
    uint32_t n_lanes_left;
    bool has_ended;
};

/* One round of one channel of a merged ring. */
struct round_gate {
    struct poster *waiting; /* lanes that are as far ahead of it as a real ring allows */
    uint32_t n_delivered;
};

struct instance {
    struct instance *next;
    struct group *group;
    struct schedule schedule;
    const struct member *opener;
    uint8_t purpose;
    bool is_transient, may_be_closed;
    uint32_t n_started, n_ended;
    uint32_t n_merged_begun; /* rounds, by the lane that is furthest */
    uint32_t n_summing;      /* flows on its trees */
    cw_time last_start;
    cw_time known_at;         /* when every member knows that all have started */
    struct round_gate *gates; /* by channel, then round; they follow the members */
    struct member members[];
};

void member_start_lanes(struct runtime *runtime, struct member *member);
/* Its last lane has ended. This frees the lanes and, if it is the last member, the instance. */
void member_end(struct runtime *runtime, struct member *member);

#endif
