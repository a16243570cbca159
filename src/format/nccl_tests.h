/* The table that the programs of nccl-tests print, as a cluster's log has it. */
#ifndef FORMAT_NCCL_TESTS_H
#define FORMAT_NCCL_TESTS_H

#include "base/error.h"

#define MAX_NCCL_SIZES 4096

/* Out of place. A size that is repeated has the means of its rows. */
struct nccl_row {
    int64_t bytes;
    double microseconds, algbw, busbw;
    uint32_t repeats;
};

/* Start from zero, and free `rows`. */
struct nccl_table {
    struct nccl_row *rows; /* in the file's order, without those of size 0 */
    size_t count, capacity;
    uint32_t n_ranks, ranks_per_server; /* 0 if the log does not list its devices */
};

bool read_nccl_tests(const char *path, struct nccl_table *table, struct notes *warnings,
                     struct cw_error *err) CW_CHECKED;

#endif
