/* The files that closwork writes and reads back. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "closwork/tuner.h"
#include "format/agent_files.h"
#include "format/lab_folder.h"
#include "format/page_file.h"
#include "format/probing.h"
#include "format/read_stored.h"
#include "format/run_list.h"
#include "format/tuner_model.h"
#include "format/whole_file.h"
#include "format/write_folder.h"
#include "fuzz/fuzz.h"

static bool run_page(const struct fuzz_input *input, struct cw_error *err)
{
    json_t *run = NULL;
    bool ok = read_stored_run(input->folder, &run, err);
    json_decref(run);
    return ok;
}

static bool sweep_page(const struct fuzz_input *input, struct cw_error *err)
{
    json_t *sweep = NULL;
    bool ok = read_stored_sweep(input->folder, &sweep, err);
    json_decref(sweep);
    struct result_folder *folder = NULL;
    struct cw_error ignored = { 0 };
    if (result_folder_open(input->folder, (const char *[]){ NULL }, &(struct settings){ 0 },
                           &folder, &ignored))
        REQUIRE(result_folder_check_sweep(folder, &ignored) || ignored.message[0]);
    result_folder_close(folder);
    return ok;
}

static bool run_of_sweep(const struct fuzz_input *input, struct cw_error *err)
{
    struct sweep_results results = { .runs = calloc(1, sizeof *results.runs), .n_runs = 1 };
    REQUIRE(results.runs);
    results.design.n_combinations = results.design.n_seeds = 1;
    bool ok = sweep_results_load(&results, results.runs, input->folder, input->warnings, err);
    for (size_t group = 0; ok && group < N_SWEEP_GROUPS; group++)
        for (size_t metric = 0; metric < sweep_metric_count(&results, group); metric++)
            sweep_compare(&results, 0, group, metric);
    ok = ok && (results.runs->status != RUN_FAILED || cw_fail(err, "%s", results.runs->cause));
    sweep_results_free(&results);
    return ok;
}

/* What a run reads before it replaces an earlier one. */
static bool manifest(const struct fuzz_input *input, struct cw_error *err)
{
    struct result_folder *folder = NULL;
    json_t *names = NULL;
    bool ok = read_stored_subfolders(input->folder, &names, err) &&
              result_folder_open(input->folder, NULL, &(struct settings){ 0 }, &folder, err) &&
              page_file_check(stored_path(input->folder, PAGE_FILE).text, err);
    result_folder_close(folder);
    json_decref(names);
    return ok;
}

static bool probe_plan(const struct fuzz_input *input, struct cw_error *err)
{
    struct stored_plan stored = { 0 };
    struct probe_config config;
    bool ok = read_stored_plan(input->folder, &stored, err) &&
              settings_apply(&stored.probe_settings, NULL, probe_plan_params, &config, err) &&
              check_settings(&stored.fabric_settings, input->warnings, err);
    stored_plan_free(&stored);
    return ok;
}

static bool probe_results(const struct fuzz_input *input, struct cw_error *err)
{
    struct stored_path path = stored_path(input->folder, "results.csv");
    struct probe_fabric fabric = { 0 };
    struct probe_set set = { 0 };
    struct probe_readings readings = { 0 };
    bool ok = probe_fabric_init(&fabric, &input->fabric->routes, sim_hashing(&input->fabric->sim),
                                (enum probe_mode)0, err) &&
              read_probes(input->folder, &fabric, &set, input->warnings, err) &&
              read_probe_results(path.text, &set, &readings, input->warnings, err);
    for (uint32_t i = 0; ok && i < set.count; i++) {
        const struct probe_result *result = &readings.results[i];
        REQUIRE(result->lost >= 0 && result->lost + result->marked <= result->sent);
    }
    probe_readings_free(&readings);
    probe_set_free(&set);
    probe_fabric_free(&fabric);
    return ok;
}

static bool probe_share(const struct fuzz_input *input, struct cw_error *err)
{
    struct endpoint own = endpoint_at((struct address){ .bytes = { 11, 0, 0, 1 } }, IPV4_SIZE, 0);
    struct share share = { 0 };
    bool ok = read_share(input->folder, &(struct local_addresses){ &own, 1, 1 }, &share,
                         input->warnings, err);
    for (size_t i = 0; ok && i < share.count; i++) {
        const struct assignment *task = &share.items[i];
        REQUIRE(endpoint_same_host(&task->own, &own) && !endpoint_same_host(&task->peer, &own));
        REQUIRE(!i || task[-1].id < task->id);
    }
    free(share.items);
    return ok;
}

static bool lab(const struct fuzz_input *input, struct cw_error *err)
{
    struct lab read = { 0 };
    if (!read_lab_file(input->folder, &read, err))
        return false;
    /* Whatever begins with the prefix is removed with the lab. */
    REQUIRE(strlen(read.prefix.text) == strlen("closwork-0123456789ab-"));
    REQUIRE(read.mtu > 0 && (read.queue > 0 || read.queue == CW_AUTO));
    return true;
}

static bool run_list(const struct fuzz_input *input, struct cw_error *err)
{
    struct run_list list = { 0 }, again = { 0 };
    bool ok = read_run_list(input->path, &list, err);
    if (ok) {
        REQUIRE(write_whole_file(input->path, write_run_list, &list, err));
        REQUIRE(read_run_list(input->path, &again, err) && again.count == list.count);
        REQUIRE(!list.count ||
                memcmp(again.items, list.items, list.count * sizeof *list.items) == 0);
    }
    free(list.items);
    free(again.items);
    return ok;
}

/* A real tuner's model has thousands, too many to mutate. */
#define N_MODEL_VALUES 3

static void small_shape(const void *config, struct cw_model_shape *shape)
{
    (void)config;
    *shape = (struct cw_model_shape){ .kind = "small", .n_values = N_MODEL_VALUES };
}

static bool tuner_model(const struct fuzz_input *input, struct cw_error *err)
{
    const struct cw_scheme tuner = { .name = "acc", .tuner.model_shape = small_shape };
    const struct scheme_set schemes = { .schemes[CW_ROLE_TUNER] = &tuner };
    float *values = NULL;
    bool ok = read_tuner_model(input->path, &schemes, &values, err);
    for (size_t i = 0; ok && i < N_MODEL_VALUES; i++)
        REQUIRE(isfinite(values[i]));
    free(values);
    return ok;
}

const struct fuzz_target stored_targets[] = {
    { "stored-run", run_page, { "summary.json", "scenario.yaml", "charts.json" } },
    { "stored-sweep", sweep_page, { SWEEP_MANIFEST, "comparison.csv" } },
    { "stored-summary", run_of_sweep, { "summary.json" } },
    { "stored-manifest", manifest, { "run.json", "flows.csv", PAGE_FILE } },
    { "probe-plan", probe_plan, { PLAN_FILE } },
    { "probe-results", probe_results, { PROBES_FILE, "results.csv" } },
    { "probe-share", probe_share, { PROBES_FILE, PLAN_FILE } },
    { "lab", lab, { LAB_FILE } },
    { "slurm-runs", run_list, { "runs.txt" } },
    { "tuner-model", tuner_model, { TUNER_MODEL_FILE } },
    { 0 },
};
