/*
 * A stage's program is one chain of computations, receives and blocking collectives, in the order
 * of the 1F1B schedule (interleaved, with several chunks). Sends hang off it. With `overlap`, the
 * data-parallel collectives form a second chain, one for each layer.
 *
 * A model that is scaled down merges its layers into fewer blocks before it shrinks their messages,
 * so that a run has fewer of them and latency gains less weight.
 */
#include "workload/job/training.h"

#include <math.h>

#define WEIGHT_BYTES 2
#define BACKWARD_WORK 2 /* in forward passes */
#define NO_OP UINT32_MAX

enum family {
    FAMILY_TP,
    FAMILY_DP,
    FAMILY_EP,
    FAMILY_EXPERT_DP, /* the replicas that hold the same experts */
    N_FAMILIES,
};

struct builder {
    const struct training_model *model;
    struct model_layer layer;
    struct program *program;
    int64_t stage;
    uint32_t main, background; /* the last operation of each chain */
    bool no_memory;
};

/* A micro-batch going through one chunk of layers. */
struct pass {
    bool backward;
    int64_t micro_batch;
    int64_t part; /* its place along the whole pipeline */
    int64_t n_blocks;
    double block; /* layers in each, scaled */
};

static int64_t family_size(const struct training_model *model, enum family family)
{
    const int64_t sizes[] = { model->tp, model->dp, model->ep, model->dp / model->ep };
    return sizes[family];
}

/* A group goes by its lowest rank at first. */
static int64_t lowest_member(const struct training_model *model, enum family family, int64_t rank)
{
    const int64_t strides[] = { 1, model->tp, model->tp, model->tp * model->ep };
    return rank - rank / strides[family] % family_size(model, family) * strides[family];
}

static bool add_family(const struct training_model *model, enum family family, struct job *job)
{
    struct group_family *added = job_add_family(job);
    for (uint32_t rank = 0, n_groups = 0; added && rank < job->n_ranks; rank++) {
        int64_t lowest = lowest_member(model, family, rank);
        added->group_of_rank[rank] = lowest == rank ? n_groups++ : added->group_of_rank[lowest];
    }
    return added;
}

static void depend(struct builder *builder, uint32_t before, uint32_t after)
{
    if (before != NO_OP && after != NO_OP && !builder->no_memory)
        builder->no_memory = !program_add_dependency(
            builder->program, (struct dependency){ .before = before, .after = after });
}

static void extend(struct builder *builder, uint32_t *chain, struct op op)
{
    uint32_t index = (uint32_t)builder->program->n_ops;
    builder->no_memory = builder->no_memory || !program_add_op(builder->program, op);
    depend(builder, *chain, index);
    *chain = index;
}

static void compute(struct builder *builder, double time)
{
    extend(builder, &builder->main, (struct op){ .kind = OP_COMPUTE, .duration = llround(time) });
}

static void collective(struct builder *builder, uint32_t *chain, enum collective_kind kind,
                       enum family family, double bytes)
{
    static const uint8_t purposes[] = { PURPOSE_TP, PURPOSE_DP, PURPOSE_EP, PURPOSE_DP };
    if (family_size(builder->model, family) > 1 && bytes > 0)
        extend(builder, chain,
               (struct op){ .kind = OP_COLLECTIVE,
                            .collective = (uint8_t)kind,
                            .purpose = purposes[family],
                            .family = family,
                            .bytes = llround(bytes) });
}

/* Among the replicas, on the weights or gradients of so many layers. */
static void exchange(struct builder *builder, uint32_t *chain, enum collective_kind kind,
                     double layers)
{
    double each =
        layers * (double)(kind == ALL_GATHER ? WEIGHT_BYTES : builder->model->gradient_bytes);
    collective(builder, chain, kind, FAMILY_DP, each * builder->layer.shared_weights);
    collective(builder, chain, kind, FAMILY_EXPERT_DP, each * builder->layer.expert_weights);
}

static void attention(struct builder *builder, double block, double work)
{
    compute(builder, builder->layer.attention_time * block * work);
    collective(builder, &builder->main, ALL_REDUCE, FAMILY_TP,
               builder->layer.activation_bytes * block);
}

static void mlp(struct builder *builder, double block, double work)
{
    const struct model_layer *layer = &builder->layer;
    collective(builder, &builder->main, ALL_TO_ALL, FAMILY_EP, layer->routed_bytes * block);
    compute(builder, layer->mlp_time * block * work);
    collective(builder, &builder->main, ALL_TO_ALL, FAMILY_EP, layer->routed_bytes * block);
    collective(builder, &builder->main, ALL_REDUCE, FAMILY_TP, layer->activation_bytes * block);
}

static enum collective_kind gradient_collective(const struct training_model *model)
{
    return model->sharding == SHARD_NONE ? ALL_REDUCE : REDUCE_SCATTER;
}

static bool gathers_weights(const struct training_model *model, const struct pass *pass)
{
    return pass->micro_batch == 0 &&
           model->sharding >= (pass->backward ? SHARD_WEIGHTS : SHARD_OPTIMISER);
}

static void add_block(struct builder *builder, const struct pass *pass)
{
    const struct training_model *model = builder->model;
    if (gathers_weights(model, pass))
        exchange(builder, model->overlap ? &builder->background : &builder->main, ALL_GATHER,
                 pass->block);
    uint32_t first = (uint32_t)builder->program->n_ops;
    if (!pass->backward || model->recompute) {
        attention(builder, pass->block, 1);
        mlp(builder, pass->block, 1);
    }
    if (pass->backward) {
        mlp(builder, pass->block, BACKWARD_WORK);
        attention(builder, pass->block, BACKWARD_WORK);
    }
    if (gathers_weights(model, pass))
        depend(builder, builder->background, first);

    if (model->overlap && pass->backward && pass->micro_batch == model->micro_batches - 1) {
        first = (uint32_t)builder->program->n_ops;
        exchange(builder, &builder->background, gradient_collective(model), pass->block);
        if (builder->program->n_ops > first)
            depend(builder, builder->main, first);
    }
}

/* With the part that is `step` further along the pipeline, if there is one. */
static void transfer(struct builder *builder, enum op_kind kind, const struct pass *pass, int step)
{
    const struct training_model *model = builder->model;
    int64_t other = pass->part + step, receiver = kind == OP_SEND ? other : pass->part;
    if (other < 0 || other == model->pp * model->chunks)
        return;
    double bytes = builder->layer.activation_bytes * model->scale;
    uint32_t branch = builder->main;
    extend(builder, kind == OP_SEND ? &branch : &builder->main,
           (struct op){ .kind = (uint8_t)kind,
                        .purpose = PURPOSE_PP,
                        .peer_is_offset = true,
                        .eager = true,
                        .peer = (int32_t)(step * model->tp * model->dp),
                        .tag = 2 * (receiver * model->micro_batches + pass->micro_batch) +
                               pass->backward,
                        .bytes = llround(model->split_pp ? bytes / (double)model->tp : bytes) });
}

/* Layers that do not divide evenly are left out of the ends, which hold the embeddings. */
static int64_t layers_of_part(const struct training_model *model, int64_t part)
{
    int64_t n_parts = model->pp * model->chunks, extra = model->layers % n_parts;
    int64_t first = (n_parts - extra) / 2;
    return model->layers / n_parts + (part >= first && part < first + extra);
}

/* A stage takes `pp` micro-batches through each of its chunks in turn. */
static void add_pass(struct builder *builder, int64_t index, bool backward)
{
    const struct training_model *model = builder->model;
    int64_t pp = model->pp, chunk = index / pp % model->chunks;
    struct pass pass = {
        .backward = backward,
        .micro_batch = index / (pp * model->chunks) * pp + index % pp,
        .part = (backward ? model->chunks - 1 - chunk : chunk) * pp + builder->stage,
    };
    double layers = (double)layers_of_part(model, pass.part) * model->scale;
    pass.n_blocks = (int64_t)ceil(layers);
    pass.block = layers / (double)pass.n_blocks;

    transfer(builder, OP_RECEIVE, &pass, backward ? 1 : -1);
    for (int64_t i = 0; i < pass.n_blocks; i++)
        add_block(builder, &pass);
    transfer(builder, OP_SEND, &pass, backward ? -1 : 1);
}

static void add_stage(struct builder *builder)
{
    const struct training_model *model = builder->model;
    int64_t n_passes = model->micro_batches * model->chunks, later = model->pp - 1 - builder->stage;
    int64_t warm_up = model->chunks == 1 ? later : 2 * later + (model->chunks - 1) * model->pp;
    warm_up = cw_min(warm_up, n_passes);
    for (int64_t i = 0; i < warm_up + n_passes; i++) {
        if (i < n_passes)
            add_pass(builder, i, false);
        if (i >= warm_up)
            add_pass(builder, i - warm_up, true);
    }
    if (model->overlap)
        return;
    int64_t layers = 0;
    for (int64_t chunk = 0; chunk < model->chunks; chunk++)
        layers += layers_of_part(model, chunk * model->pp + builder->stage);
    exchange(builder, &builder->main, gradient_collective(model), (double)layers * model->scale);
}

bool training_build(const struct training_model *model, struct job *job, struct cw_error *err)
{
    for (enum family family = 0; family < N_FAMILIES; family++)
        if (!add_family(model, family, job))
            return fail_no_memory(err);
    for (uint32_t rank = 0; rank < job->n_ranks; rank++)
        job->program_of_rank[rank] = (uint32_t)(rank / (model->tp * model->dp));
    for (int64_t stage = 0; stage < model->pp; stage++) {
        struct builder builder = { .model = model,
                                   .layer = model_layer_of(model),
                                   .program = job_add_program(job),
                                   .stage = stage,
                                   .main = NO_OP,
                                   .background = NO_OP };
        if (builder.program)
            add_stage(&builder);
        if (!builder.program || builder.no_memory)
            return fail_no_memory(err);
    }
    return true;
}
