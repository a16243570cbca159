/* The figures of a run's jobs, and their places in summary.json and jobs.csv. */
#ifndef FORMAT_JOB_RESULTS_H
#define FORMAT_JOB_RESULTS_H

#include "format/results.h"
#include "format/write_json.h"

extern const char *const purpose_names[N_PURPOSES];

/* Times are picoseconds for each iteration, and rates GB/s. What a job does not have is NaN. */
struct job_figures {
    double iteration, fastest, slowest; /* of the iterations that were done */
    double computing, exposed;          /* of a job that finished */
    double alone, slowdown;
    double algbw, busbw;                /* of a job that is one collective on all its ranks */
    int64_t nvlink_bytes, fabric_bytes; /* of all iterations */
};

struct job_figures job_figures_of(const struct results *results, size_t index);
/* NaN if none was done. */
double job_mean_iteration(const struct job_outcome *job);

/* What nccl-tests multiplies the algorithm's bandwidth by. */
double bus_factor(enum collective_kind kind, uint32_t n_ranks);

static inline double gigabytes_per_second(int64_t bytes, double picoseconds)
{
    return picoseconds > 0 ? (double)bytes / picoseconds * 1000 : 0;
}

/* NULL without memory. */
json_t *json_of_jobs(const struct results *results);
bool write_jobs_csv(FILE *file, const struct results *results, struct cw_error *err) CW_CHECKED;

#endif
