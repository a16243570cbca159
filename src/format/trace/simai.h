/* A workload of SimAI and AICB: simai.c reads it, and simai_job.c puts its rows in order. */
#ifndef FORMAT_TRACE_SIMAI_H
#define FORMAT_TRACE_SIMAI_H

#include "format/trace/reader.h"

enum simai_phase {
    SIMAI_FORWARD,
    SIMAI_INPUT_GRADIENT,
    SIMAI_WEIGHT_GRADIENT,
    N_SIMAI_PHASES,
};

enum simai_group {
    SIMAI_TP,
    SIMAI_DP,
    SIMAI_EP,
    SIMAI_DP_EP,
    N_SIMAI_GROUPS,
};

/* A computation, then perhaps a collective. */
struct simai_step {
    cw_time duration;
    int64_t bytes;
    bool communicates;
    enum collective_kind collective;
    enum simai_group group;
};

struct simai_row {
    struct simai_step steps[N_SIMAI_PHASES];
    cw_time update;
    uint64_t line;
    bool is_checkpoint, starts_recomputing;
};

struct simai_workload {
    bool is_micro, recomputes;
    int64_t tp, ep, pp, all_gpus; /* all_gpus is 0 if it is not given */
    struct place header;
    struct simai_row *rows;
    size_t n_rows, row_capacity;
};

bool simai_build_job(struct trace_reader *reader, const struct simai_workload *workload,
                     struct cw_error *err) CW_CHECKED;

#endif
