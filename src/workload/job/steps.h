/* What the files that make schedules share. */
#ifndef WORKLOAD_JOB_STEPS_H
#define WORKLOAD_JOB_STEPS_H

#include "workload/job/schedule.h"

#define END ((struct step){ .kind = STEP_END })
#define NONE ((struct step){ .kind = STEP_NONE })

static inline int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline struct even_cut cut_evenly(int64_t bytes, uint64_t n_parts)
{
    return (struct even_cut){ bytes / (int64_t)n_parts, bytes % (int64_t)n_parts };
}

static inline struct range part_of(struct even_cut cut, int64_t offset, uint64_t index)
{
    int64_t i = (int64_t)index;
    return (struct range){ offset + i * cut.bytes + cw_min(i, cut.n_longer),
                           cut.bytes + (i < cut.n_longer) };
}

/* Turns a ring into a merged one, if that saves enough. */
void merge_ring(struct schedule *schedule, int64_t least_rounds,
                const struct schedule_request *request);

#endif
