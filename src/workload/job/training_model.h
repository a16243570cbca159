/* A transformer and the way it is trained: what a training job is made from. */
#ifndef WORKLOAD_JOB_TRAINING_MODEL_H
#define WORKLOAD_JOB_TRAINING_MODEL_H

#include "base/error.h"

#define MODEL_NAMES "gpt3|llama|moe"

enum sharding {
    SHARD_AUTO,
    SHARD_NONE,
    SHARD_OPTIMISER,
    SHARD_WEIGHTS,
};

#define SHARDING_NAMES "auto|none|optimiser|weights"

/* The keys of a `training` SPEC. What is CW_AUTO comes from the preset. */
struct training_model {
    int preset; /* in MODEL_NAMES */
    int64_t layers, hidden, sequence, parameters, experts, top_k;
    int64_t tp, pp, dp, ep, chunks;
    int64_t micro_batch, micro_batches, batch, gradient_bytes;
    int sharding; /* enum sharding */
    bool recompute, overlap, split_pp;
    double tflops, scale;
    cw_time forward;
};

/* One layer on one GPU, for one micro-batch, before `scale`. */
struct model_layer {
    double attention_time, mlp_time; /* forward */
    double activation_bytes, routed_bytes;
    double shared_weights, expert_weights; /* counts */
};

/*
 * Replaces every CW_AUTO but `forward`, and checks that the degrees fit together. Without `dp`, the
 * job gets `ranks` GPUs or, if that is CW_AUTO too, no more than `room`.
 */
bool model_settle(struct training_model *model, int64_t ranks, int64_t room, struct cw_error *err)
    CW_CHECKED;

/* These take a settled model. */
struct model_layer model_layer_of(const struct training_model *model);
void model_describe(const struct training_model *model, char *text, size_t size);

static inline int64_t model_ranks(const struct training_model *model)
{
    return model->tp * model->dp * model->pp;
}

#endif
