/* Training jobs against closed forms: as programs at full size, and simulated at a small one. */
#include <stdio.h>

#include "fabric/generate.h"
#include "support/program.h"
#include "workload/job/job_spec.h"

struct volumes {
    double bytes[N_PURPOSES];
};

/* What one rank sends in an iteration, if collectives send the least that they can. */
static struct volumes volumes_of(const char *spec, uint32_t rank)
{
    struct topology topology = { 0 };
    struct routes routes = { 0 };
    struct job_list jobs = { 0 };
    struct cw_error err;
    assert_ok(topology_generate("star:hosts=1024", &topology, &err));
    assert_ok(routes_build(&routes, &topology, NULL, &err));
    assert_ok(job_list_parse(&jobs, spec, &(struct job_context){ .routes = &routes }, &err));

    const struct job *job = jobs.items;
    const struct program *program = &job->programs[job->program_of_rank[rank]];
    double members[4] = { 0 };
    for (size_t family = 0; family < 4; family++)
        for (uint32_t other = 0; other < job->n_ranks; other++)
            members[family] += job->families[family].group_of_rank[other] ==
                               job->families[family].group_of_rank[rank];
    struct volumes volumes = { 0 };
    for (const struct op *op = program->ops; op < program->ops + program->n_ops; op++) {
        double n = members[op->family], passes = op->collective == ALL_REDUCE ? 2 : 1;
        if (op->kind == OP_SEND)
            volumes.bytes[op->purpose] += (double)op->bytes;
        if (op->kind == OP_COLLECTIVE)
            volumes.bytes[op->purpose] += passes * (double)op->bytes * (n - 1) / n;
    }
    job_list_free(&jobs);
    routes_free(&routes);
    topology_free(&topology);
    return volumes;
}

#define INNER_RANK 500

TEST(the_presets_send_the_worked_figures)
{
    struct volumes gpt = volumes_of("training:model=gpt3", INNER_RANK);
    assert_near(gpt.bytes[PURPOSE_TP], 405874409472, 0);
    assert_near(gpt.bytes[PURPOSE_DP], 10192158720, 0);
    assert_near(gpt.bytes[PURPOSE_PP], 1207959552, 0);
    assert_near(volumes_of("training:model=gpt3", 0).bytes[PURPOSE_PP], 1207959552.0 / 2, 0);
    assert_near(volumes_of("training:model=moe", 0).bytes[PURPOSE_EP], 60129542144, 0);
    /* 8 of the 126 layers, in 4 + 2 bytes for each weight, over 8 replicas. */
    assert_near(volumes_of("training:model=llama", INNER_RANK).bytes[PURPOSE_DP],
                6 * 405e9 * 8 / 126 / 8 * 7 / 8, 1e-9);
}

TEST(each_option_changes_its_own_volume)
{
    struct volumes plain = volumes_of("training", INNER_RANK);
    struct volumes other =
        volumes_of("training:recompute=on,chunks=3,sharding=weights", INNER_RANK);
    assert_near(other.bytes[PURPOSE_TP], plain.bytes[PURPOSE_TP] * 6 / 4, 0);
    assert_near(other.bytes[PURPOSE_PP], plain.bytes[PURPOSE_PP] * 3, 0);
    assert_near(other.bytes[PURPOSE_DP], plain.bytes[PURPOSE_DP] * (2 + 4) / (2 * 2), 0);
    other = volumes_of("training:split_pp=off,overlap=off,gradient_bytes=4", INNER_RANK);
    assert_near(other.bytes[PURPOSE_PP], plain.bytes[PURPOSE_PP] * 8, 0);
    assert_near(other.bytes[PURPOSE_DP], plain.bytes[PURPOSE_DP] * 2, 0);
    other = volumes_of("training:scale=0.003", INNER_RANK);
    for (enum purpose purpose = PURPOSE_TP; purpose <= PURPOSE_PP; purpose++)
        assert_near(other.bytes[purpose], plain.bytes[purpose] * 0.003, 1e-4);
}

/* Each byte once, although PXN carries some over both. */
static double sent(const char *purpose)
{
    const char *const ways[] = { "nvlink", "fabric", "relayed" };
    double bytes[3];
    for (size_t i = 0; i < 3; i++) {
        char path[64];
        snprintf(path, sizeof path, "jobs.0.bytes.%s.%s", purpose, ways[i]);
        bytes[i] = json_figure("run.json", path);
    }
    return bytes[0] + bytes[1] - bytes[2];
}

TEST(simulated_bytes_equal_the_closed_forms)
{
    const double layers = 4, h = 64, s = 32, m = 4, t = 2, p = 2, d = 8, e = 4, k = 2, experts = 8;
    const double gpus = t * p * d, a = 2 * s * h, per_gpu = layers * h * h / (t * p);
    const char *const cases[] = {
        "rail:servers=8,gpus_per_server=4 --set nccl.algorithm=ring",
        "rail:servers=4 --set nccl.algorithm=tree --set jobs.placement=random",
        "star:hosts=32 --set jobs.overlap=off --set jobs.sharding=optimiser",
    };
    for (size_t i = 0; i < 3; i++) {
        struct outcome outcome =
            shell("closwork run --threads 1 --traffic training:model=moe,layers=4,hidden=64,"
                  "sequence=32,micro_batches=4,tp=2,pp=2,dp=8,ep=4 --topology %s --json >run.json",
                  cases[i]);
        assert_int_equal(outcome.status, 0);
        assert_near(sent("tp"), gpus * 4 * m * (layers / p) * 2 * a * (t - 1) / t, 0);
        assert_near(sent("pp"), gpus * m * a / t, 0); /* both stages are ends */
        assert_near(sent("ep"), gpus * 4 * m * (layers / p) * (k * a / t) * (e - 1) / e, 0);
        assert_near(sent("dp"),
                    gpus * 2 * 2 * per_gpu * (4 * (d - 1) / d + 8 * experts / e * (1 - e / d)), 0);
        assert_int_equal(json_figure("run.json", "jobs.0.bytes.tp.fabric") > 0, i == 2);
    }
}

/* Communication is negligible beside layers of 1 ms forward and 2 ms backward. */
#define PIPELINE                                                                                   \
    "closwork run --topology star:hosts=4 --json >run.json --traffic training:layers=8,hidden=8,"  \
    "sequence=8,forward=1ms,tp=1,pp=4,dp=1,micro_batches=8"

TEST(the_bubble_is_that_of_1f1b)
{
    const double busy = 8 * 2 * 3e6;
    assert_runs(PIPELINE);
    assert_near(json_figure("run.json", "jobs.0.compute_ns"), busy, 1e-6);
    assert_near(json_figure("run.json", "jobs.0.iteration_ns"), busy * (1 + 3.0 / 8), 0.003);
    assert_runs(PIPELINE ",chunks=2");
    assert_near(json_figure("run.json", "jobs.0.iteration_ns"), busy * (1 + 3.0 / 16), 0.003);
}

TEST(impossible_models_are_explained)
{
    assert_exits("closwork run --traffic training:model=llama,dp=2", 2, "needs 256 GPUs");
    assert_exits("closwork run --traffic training:ranks=100", 2, "but the job is given 100");
    assert_exits("closwork run --traffic training:model=moe,dp=12", 2, "ep=8 must divide dp=12");
    assert_exits("closwork run --traffic training:layers=4", 2, "cannot fill");
    assert_exits("closwork run --traffic training:batch=3", 2, "multiple of micro_batch x dp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_presets_send_the_worked_figures),
        cmocka_unit_test(each_option_changes_its_own_volume),
        cmocka_unit_test(simulated_bytes_equal_the_closed_forms),
        cmocka_unit_test(the_bubble_is_that_of_1f1b),
        cmocka_unit_test(impossible_models_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
