/* The runs that a sweep has handed to Slurm, which its tasks share out by their order. */
#ifndef FORMAT_RUN_LIST_H
#define FORMAT_RUN_LIST_H

#include <stdio.h>

#include "base/error.h"

struct listed_run {
    size_t index; /* in the sweep */
    uint64_t id;
};

/* Zero is empty. */
struct run_list {
    struct listed_run *items;
    size_t count, capacity;
};

/* Takes a `const struct run_list *`. */
void write_run_list(FILE *file, const void *content);
/* The caller frees `items`, also after a failure. */
bool read_run_list(const char *path, struct run_list *list, struct cw_error *err) CW_CHECKED;

#endif
