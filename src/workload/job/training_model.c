#include "workload/job/training_model.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "closwork/param.h"
#include "fabric/topology.h"

#define ACTIVATION_BYTES 2
#define MAX_LAYER_PASSES 1e6 /* layers x micro-batches; it bounds the size of the programs */

/* Weights of a layer, in units of the hidden size squared. */
#define ATTENTION_WEIGHTS 4
#define MLP_WEIGHTS 8

/* clang-format off */
static const struct preset {
    const char *name;
    int64_t layers, hidden, sequence, experts, top_k, tp, pp, dp, ep, micro_batches, gradient_bytes;
    enum sharding sharding;
    double parameters; /* 0: as the weights above give */
} presets[] = {
    { "gpt3",   96, 12288, 2048, 1, 1, 8,  8, 16, 1, 96, 2, SHARD_NONE,      0 },
    { "llama", 126, 16384, 8192, 1, 1, 8, 16, 64, 1, 32, 4, SHARD_OPTIMISER, 405e9 },
    { "moe",    32,  4096, 4096, 8, 2, 1,  1, 64, 8,  8, 2, SHARD_NONE,      0 },
};
/* clang-format on */

static void default_to(int64_t *field, int64_t value)
{
    if (*field == CW_AUTO)
        *field = value;
}

static double plain_weights(int64_t layers, int64_t hidden, int64_t experts)
{
    return (double)layers * (double)hidden * (double)hidden *
           (double)(ATTENTION_WEIGHTS + MLP_WEIGHTS * experts);
}

static void take_preset(struct training_model *model, const struct preset *preset)
{
    default_to(&model->layers, preset->layers);
    default_to(&model->hidden, preset->hidden);
    default_to(&model->sequence, preset->sequence);
    default_to(&model->experts, preset->experts);
    default_to(&model->top_k, cw_min(preset->top_k, model->experts));
    default_to(&model->tp, preset->tp);
    default_to(&model->pp, preset->pp);
    default_to(&model->ep, cw_min(preset->ep, model->experts));
    default_to(&model->gradient_bytes, preset->gradient_bytes);
    if (model->sharding == SHARD_AUTO)
        model->sharding = (int)preset->sharding;

    double weights = plain_weights(model->layers, model->hidden, model->experts);
    if (preset->parameters > 0)
        weights *= preset->parameters / plain_weights(preset->layers, preset->hidden, 1);
    default_to(&model->parameters, llround(fmin(weights, 0x1p62)));
}

static bool settle_replicas(struct training_model *model, int64_t ranks, int64_t room,
                            struct cw_error *err)
{
    int64_t replica = model->tp * model->pp;
    if (ranks == CW_AUTO) {
        int64_t most = cw_min(presets[model->preset].dp, room / replica);
        default_to(&model->dp, cw_max(most / model->ep, 1) * model->ep);
    }
    default_to(&model->dp, cw_max(ranks / replica, 1));
    if (model_ranks(model) > MAX_HOSTS)
        return cw_fail(err, "tp x pp x dp is over the limit of %" PRIu32 " GPUs", MAX_HOSTS);
    if (ranks != CW_AUTO && ranks != model_ranks(model))
        return cw_fail(err,
                       "tp=%" PRId64 " x pp=%" PRId64 " x dp=%" PRId64 " is %" PRId64
                       " GPUs, but the job is given %" PRId64 "; make them agree",
                       model->tp, model->pp, model->dp, model_ranks(model), ranks);
    if (model->experts % model->ep)
        return cw_fail(err, "ep=%" PRId64 " must divide experts=%" PRId64, model->ep,
                       model->experts);
    return model->dp % model->ep == 0 || cw_fail(err,
                                                 "ep=%" PRId64 " must divide dp=%" PRId64
                                                 ", since the replicas share the experts",
                                                 model->ep, model->dp);
}

static bool settle_batch(struct training_model *model, struct cw_error *err)
{
    int64_t round = model->micro_batch * model->dp;
    if (model->batch != CW_AUTO && model->micro_batches != CW_AUTO)
        return cw_fail(err, "batch and micro_batches follow from each other; give one");
    if (model->batch != CW_AUTO && model->batch % round)
        return cw_fail(err, "batch=%" PRId64 " must be a multiple of micro_batch x dp, %" PRId64,
                       model->batch, round);
    default_to(&model->micro_batches, model->batch == CW_AUTO ? presets[model->preset].micro_batches
                                                              : model->batch / round);
    model->batch = model->micro_batches * round;
    return (double)model->micro_batches * (double)model->layers <= MAX_LAYER_PASSES ||
           cw_fail(err, "layers x micro-batches is over the limit of %.0f", MAX_LAYER_PASSES);
}

static bool check_pipeline(const struct training_model *model, struct cw_error *err)
{
    if (model->layers < model->pp * model->chunks)
        return cw_fail(err,
                       "layers=%" PRId64 " cannot fill pp x chunks, %" PRId64
                       " parts of the pipeline; lower pp or chunks",
                       model->layers, model->pp * model->chunks);
    if (model->chunks > 1 && model->pp == 1)
        return cw_fail(err, "chunks interleaves a pipeline, so it needs pp=2 or more");
    return model->chunks == 1 || model->micro_batches % model->pp == 0 ||
           cw_fail(err,
                   "with chunks, the micro-batches (%" PRId64 ") must be a multiple of pp=%" PRId64,
                   model->micro_batches, model->pp);
}

/* One GPU's whole work bounds every size and time in its program. */
static bool check_magnitude(const struct training_model *model, struct cw_error *err)
{
    struct model_layer layer = model_layer_of(model);
    double layers = (double)model->layers * model->scale;
    double time = 4 * (layer.attention_time + layer.mlp_time) * (double)model->micro_batches;
    double bytes = layer.activation_bytes + layer.routed_bytes +
                   (layer.shared_weights + layer.expert_weights) * (double)model->gradient_bytes;
    return (time * layers < (double)TIME_LIMIT && bytes * layers < 1e15) ||
           cw_fail(err, "the model is too large to simulate; check its sizes, or lower scale");
}

bool model_settle(struct training_model *model, int64_t ranks, int64_t room, struct cw_error *err)
{
    take_preset(model, &presets[model->preset]);
    if (model->top_k > model->experts)
        return cw_fail(err, "top_k=%" PRId64 " is more than experts=%" PRId64, model->top_k,
                       model->experts);
    return settle_replicas(model, ranks, room, err) && settle_batch(model, err) &&
           check_pipeline(model, err) && check_magnitude(model, err);
}

/* A token costs two operations for each weight that it meets, and 4sh more in attention. */
struct model_layer model_layer_of(const struct training_model *model)
{
    double tp = (double)model->tp, tokens = (double)(model->micro_batch * model->sequence);
    double unit = (double)model->parameters / plain_weights(model->layers, 1, model->experts) / tp;
    double attention =
        2 * ATTENTION_WEIGHTS * unit + 4 * (double)(model->sequence * model->hidden) / tp;
    double mlp = 2 * MLP_WEIGHTS * unit * (double)model->top_k;
    double time_per_flop = model->forward == CW_AUTO ? tokens / model->tflops
                                                     : (double)model->forward / (attention + mlp);
    double activation = ACTIVATION_BYTES * tokens * (double)model->hidden;
    double mlp_weights = MLP_WEIGHTS * unit * (double)model->experts / (double)model->ep;
    bool apart = model->ep > 1;
    return (struct model_layer){ .attention_time = attention * time_per_flop,
                                 .mlp_time = mlp * time_per_flop,
                                 .activation_bytes = activation,
                                 .routed_bytes = activation * (double)model->top_k / tp,
                                 .shared_weights =
                                     ATTENTION_WEIGHTS * unit + (apart ? 0 : mlp_weights),
                                 .expert_weights = apart ? mlp_weights : 0 };
}

void model_describe(const struct training_model *model, char *text, size_t size)
{
    struct short_text experts = { "" };
    if (model->ep > 1)
        snprintf(experts.text, sizeof experts.text, ", EP %" PRId64, model->ep);
    snprintf(text, size,
             "%s, %.3gB weights, TP %" PRId64 " x PP %" PRId64 " x DP %" PRId64 "%s, %" PRId64
             " micro-batch%s, scale %g",
             presets[model->preset].name, (double)model->parameters / 1e9, model->tp, model->pp,
             model->dp, experts.text, model->micro_batches, model->micro_batches == 1 ? "" : "es",
             model->scale);
}
