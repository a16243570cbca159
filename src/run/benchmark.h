/* One collective at several sizes and seeds, as nccl-tests times it on a cluster. */
#ifndef RUN_BENCHMARK_H
#define RUN_BENCHMARK_H

#include "format/nccl_tests.h"
#include "run/run.h"

#define ELEMENT_BYTES 4 /* a float */

/* Times are picoseconds: over the seeds, each of which has the mean of its iterations. */
struct benchmark_row {
    int64_t bytes, count;
    double mean, least, most;
    const struct nccl_row *measured; /* or NULL */
};

/* Start from zero and set the first group. The caller frees it, also after a failure. */
struct benchmark {
    struct scenario scenario;
    const char *spec;            /* of the collective, without its size */
    int64_t first, last, factor; /* the sizes; with a log, they limit its own */
    int64_t seeds, warm_up, iterations;
    const char *log; /* of nccl-tests, or NULL */

    enum collective_kind kind;
    uint32_t n_ranks;
    int64_t first_seed, root; /* -1 if it has no root */
    struct nccl_table measured;
    struct benchmark_row *rows;
    size_t n_rows, n_done, capacity;
    struct run *run; /* the latest; there is one once it is planned */
    struct notes warnings;
};

/* Whatever would be refused in a run is refused here. */
bool benchmark_plan(struct benchmark *benchmark, struct cw_error *err) CW_CHECKED;
/* Times the next row. If a run is incomplete, `n_done` stays as it is and `run` says why. */
bool benchmark_execute_next(struct benchmark *benchmark, const struct run_watcher *watcher,
                            struct cw_error *err) CW_CHECKED;
void benchmark_free(struct benchmark *benchmark);

#endif
