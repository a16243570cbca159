/*
 * All ranks share one program. The rows are those of one pipeline stage, so each stage is a block
 * of consecutive ranks with groups of its own. (SimAI's packet mode forms groups as if there were
 * one stage, which makes its data-parallel groups `pp` times too large.)
 */
#include <inttypes.h>

#include "fabric/topology.h"
#include "format/trace/simai.h"

#define NONE UINT32_MAX
#define UPDATE_STREAM 1

struct builder {
    const struct simai_workload *workload;
    struct job *job;
    struct program *program;
    uint32_t families[N_SIMAI_GROUPS];
    uint32_t last;          /* what the next computation waits for */
    uint32_t last_gradient; /* weight gradients are exchanged in the background, one at a time */
};

static uint32_t group_of(const struct builder *builder, enum simai_group group, uint32_t rank)
{
    const struct simai_workload *workload = builder->workload;
    uint32_t tp = (uint32_t)workload->tp, experts = tp * (uint32_t)workload->ep;
    uint32_t stage = rank / (builder->job->n_ranks / (uint32_t)workload->pp);
    switch (group) {
    case SIMAI_TP:
        return rank / tp;
    case SIMAI_DP:
        return stage * tp + rank % tp;
    case SIMAI_EP:
        return rank / experts * tp + rank % tp;
    default:
        return stage * experts + rank % experts;
    }
}

static bool need_family(struct builder *builder, enum simai_group group)
{
    if (builder->families[group] != NONE)
        return true;
    builder->families[group] = (uint32_t)builder->job->n_families;
    struct group_family *family = job_add_family(builder->job);
    for (uint32_t rank = 0; family && rank < builder->job->n_ranks; rank++)
        family->group_of_rank[rank] = group_of(builder, group, rank);
    return family != NULL;
}

/* Makes the newest operation wait for `before`, if there is one. */
static bool follow(struct program *program, uint32_t before)
{
    struct dependency dependency = { .before = before, .after = (uint32_t)program->n_ops - 1 };
    return before == NONE || program_add_dependency(program, dependency);
}

/* After `*last`, which it then becomes. */
static bool append(struct program *program, struct op op, uint32_t *last)
{
    if (!program_add_op(program, op) || !follow(program, *last))
        return false;
    *last = (uint32_t)program->n_ops - 1;
    return true;
}

static bool add_collective(struct builder *builder, const struct simai_row *row,
                           const struct simai_step *step, uint32_t *last)
{
    static const uint8_t purposes[] = { PURPOSE_TP, PURPOSE_DP, PURPOSE_EP, PURPOSE_DP };
    return need_family(builder, step->group) &&
           append(builder->program,
                  (struct op){ .kind = OP_COLLECTIVE,
                               .collective = (uint8_t)step->collective,
                               .purpose = purposes[step->group],
                               .family = builder->families[step->group],
                               .origin = row->line,
                               .bytes = step->bytes },
                  last);
}

static bool add_step(struct builder *builder, const struct simai_row *row, enum simai_phase phase)
{
    const struct simai_step *step = &row->steps[phase];
    struct op compute = { .kind = OP_COMPUTE, .origin = row->line, .duration = step->duration };
    if (step->duration && !append(builder->program, compute, &builder->last))
        return false;
    if (!step->communicates)
        return true;
    if (phase != SIMAI_WEIGHT_GRADIENT)
        return add_collective(builder, row, step, &builder->last);
    struct op update = {
        .kind = OP_COMPUTE, .stream = UPDATE_STREAM, .origin = row->line, .duration = row->update
    };
    if (!add_collective(builder, row, step, &builder->last_gradient) ||
        !follow(builder->program, builder->last))
        return false;
    uint32_t exchange = builder->last_gradient;
    return !row->update || append(builder->program, update, &exchange);
}

/* The forward steps again, from the last checkpoint up to the row before `end`. */
static bool recompute(struct builder *builder, const struct simai_row *end)
{
    const struct simai_row *row = end;
    while (row > builder->workload->rows && !row->is_checkpoint &&
           (row == end || !row->starts_recomputing))
        row--;
    for (; row < end; row++)
        if (!add_step(builder, row, SIMAI_FORWARD))
            return false;
    return true;
}

static bool add_rows(struct builder *builder)
{
    const struct simai_workload *workload = builder->workload;
    enum simai_phase first_pass = workload->is_micro ? SIMAI_WEIGHT_GRADIENT : SIMAI_FORWARD;
    for (size_t i = 0; i < workload->n_rows; i++)
        if (!add_step(builder, &workload->rows[i], first_pass))
            return false;
    for (size_t i = workload->n_rows; !workload->is_micro && i-- > 0;) {
        const struct simai_row *row = &workload->rows[i];
        if ((workload->recomputes && row->starts_recomputing && !recompute(builder, row)) ||
            !add_step(builder, row, SIMAI_INPUT_GRADIENT) ||
            !add_step(builder, row, SIMAI_WEIGHT_GRADIENT))
            return false;
    }
    return true;
}

static bool count_ranks(const struct trace_reader *reader, const struct simai_workload *workload,
                        uint32_t *n_ranks, struct cw_error *err)
{
    int64_t unit = workload->tp * workload->ep * workload->pp;
    if (unit > MAX_HOSTS)
        return fail_at(err, workload->header,
                       "TP x EP x PP is %" PRId64 ", over the limit of %" PRIu32 " GPUs", unit,
                       MAX_HOSTS);
    if (workload->all_gpus % unit)
        return fail_at(err, workload->header,
                       "all_gpus is %" PRId64 ", which is no multiple of TP %" PRId64
                       " x EP %" PRId64 " x PP %" PRId64 "; correct one of them",
                       workload->all_gpus, workload->tp, workload->ep, workload->pp);
    *n_ranks = (uint32_t)(workload->all_gpus ? workload->all_gpus
                                             : cw_max(reader->n_gpus / unit, 1) * unit);
    if (!workload->all_gpus && *n_ranks <= reader->n_gpus)
        notes_add(reader->warnings, workload->header,
                  "the header has no 'all_gpus:', so the workload runs on %" PRIu32
                  " GPUs, as many as fit",
                  *n_ranks);
    if (workload->pp > 1)
        notes_add(reader->warnings, workload->header,
                  "the %" PRId64 " pipeline stages run side by side: the rows do not say when one "
                  "waits for another, so transfers between them and their idle time are left out",
                  workload->pp);
    return true;
}

bool simai_build_job(struct trace_reader *reader, const struct simai_workload *workload,
                     struct cw_error *err)
{
    struct builder builder = { .workload = workload,
                               .families = { NONE, NONE, NONE, NONE },
                               .last = NONE,
                               .last_gradient = NONE };
    uint32_t n_ranks = 0;
    if (!count_ranks(reader, workload, &n_ranks, err) || !trace_start_job(reader, n_ranks, err))
        return false;
    builder.job = reader->job;
    builder.program = trace_add_program(reader, reader->path, "line", err);
    return builder.program && (add_rows(&builder) || fail_no_memory(err)) &&
           program_check(builder.program, NULL, err);
}
