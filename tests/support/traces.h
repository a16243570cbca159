/* What the tests of recorded workloads share. */
#ifndef SUPPORT_TRACES_H
#define SUPPORT_TRACES_H

#include <sys/types.h>

#include "format/trace/trace.h"
#include "support/files.h"

/* Start from zero. */
struct reading {
    struct job_list jobs;
    struct trace_facts facts;
    struct notes warnings;
};

/* Replaces what it held. */
bool reading_load(struct reading *reading, const char *path, uint32_t n_gpus, struct cw_error *err);
void reading_free(struct reading *reading);

const struct program *reading_program(const struct reading *reading, uint32_t rank);
struct trace_count reading_count(const struct reading *reading, const char *name);
/* A bit for each rank that takes part in this rank's collective. */
unsigned reading_peers(const struct reading *reading, uint32_t rank, const struct op *op);

struct path temp_gzip_file(const char *name, const void *data, size_t size);
off_t file_size(const char *path);

#endif
