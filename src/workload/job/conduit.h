/* Between the files of the transport. */
#ifndef WORKLOAD_JOB_CONDUIT_H
#define WORKLOAD_JOB_CONDUIT_H

#include "base/hints.h"
#include "workload/job/state.h"

/* A message. */
struct chunk {
    struct chunk *next;
    struct conduit *conduit;
    struct posting posting;
    uint32_t n_legs; /* under way: its crossing of NVLink, or its flows */
};

struct queue_pair {
    cw_time last_end, lost;
    uint16_t sport;
    uint8_t n_open; /* flows */
};

/* What every message needs is in its first cache line. */
struct conduit {
    struct chunk *oldest, *newest;
    struct poster *waiting;
    struct job_state *job;
    int64_t open_bytes;
    struct way way;
    uint32_t collective;
    uint16_t turn;
    uint8_t n_open;
    bool for_one;

    struct poster *last_waiting;
    struct poster *served; /* is being resumed */
    struct queue_pair qps[];
};

/* Of a merged message, of one of those that it stands for. */
static inline int64_t bytes_of_each(const struct posting *posting)
{
    return UNLIKELY(posting->n_merged) ? posting->bytes / posting->n_merged : posting->bytes;
}

/* Starts its flows. EVENT_FABRIC comes for each. */
void chunk_enter_fabric(struct runtime *runtime, struct chunk *chunk);

#endif
