/* What became of each job of a run: `results.sim.jobs`. */
#ifndef WORKLOAD_JOB_OUTCOME_H
#define WORKLOAD_JOB_OUTCOME_H

#include "workload/job/job.h"

#define NO_RANK UINT32_MAX
#define NO_JOB_PORT UINT32_MAX

/*
 * The finished collectives of one kind, purpose, group size and buffer size. Each lasts from when
 * its last member starts it until its last member ends it.
 */
struct collective_times {
    uint8_t collective, purpose;
    uint32_t n_members;
    int64_t bytes;
    uint64_t count;
    double mean; /* picoseconds */
    cw_time least, most;
};

/*
 * The rank that came last to collectives, summing its lag behind the last but one. In a job without
 * collectives: to its sends, behind their receives.
 */
struct late_rank {
    uint32_t rank, host; /* NO_RANK if none was ever late */
    cw_time lag;
};

/* The queue pair whose messages lost most time against an empty fabric, its own NIC apart. */
struct slow_connection {
    uint32_t src, dst, queue_pair; /* `src` is NO_NODE if the job sent nothing over the fabric */
    cw_time lost;
    uint32_t port; /* in `topology->ports`: the most congested on its path, or NO_JOB_PORT */
    uint16_t sport, dport; /* when it last lost time */
};

struct job_outcome {
    char *name;
    uint32_t n_ranks, n_gpus;
    uint32_t iterations, iterations_done; /* done by every rank */
    cw_time start, end;                   /* `end` is CW_NEVER if it did not finish */
    cw_time *iteration_ends;              /* `iterations_done` of them: by the last rank */

    /*
     * Means over the ranks, for the whole job, in picoseconds. A rank's communication is exposed
     * while it has some under way or waits for some, and computes nothing.
     */
    double computing, exposed;
    /* Payload sent by all ranks. What PXN passes through another GPU counts in both. */
    int64_t nvlink_bytes[N_PURPOSES], fabric_bytes[N_PURPOSES];
    int64_t relayed_bytes[N_PURPOSES]; /* that part of `nvlink_bytes` */

    struct collective_times *collectives; /* in order of first end */
    size_t n_collectives;

    bool merged_in_queues; /* a ring of the fast mode stayed merged although it met them */

    struct late_rank late_rank;
    struct slow_connection slow_connection;
};

/* Zero is empty: the workload had no jobs. */
struct job_outcomes {
    struct job_outcome *items; /* in the order of the job list */
    size_t count;
};

void job_outcome_free(struct job_outcome *outcome);
void job_outcomes_free(struct job_outcomes *outcomes);

static inline cw_time job_iteration_time(const struct job_outcome *job, uint32_t iteration)
{
    return job->iteration_ends[iteration] -
           (iteration ? job->iteration_ends[iteration - 1] : job->start);
}

#endif
