/* From a sweep's settings to its runs, each named by a hash of all that decides its results. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/map.h"
#include "format/checksum.h"
#include "run/steering.h"
#include "run/sweep.h"
#include "run/tuning.h"
#include "sim/fault_list.h"

#define PROGRAM_FILE "/proc/self/exe"

static bool build_scenario(const struct sweep *sweep, size_t combination, struct scenario *scenario,
                           struct cw_error *err)
{
    const struct sweep_design *design = &sweep->results.design;
    const struct settings *layers[N_SWEEP_LAYERS + MAX_AXES] = { &sweep->layers[LAYER_SCENARIO],
                                                                 &sweep->layers[LAYER_SIZE] };
    size_t count = LAYER_OPTIONS;
    for (size_t i = 0; i < design->n_axes; i++)
        layers[count++] = &design_value(design, combination, i)->settings;
    layers[count++] = &sweep->layers[LAYER_OPTIONS];
    return scenario_set_layers(scenario, layers, count, err) &&
           scenario_set(scenario, "threads", "1", NO_PLACE, err);
}

/* ---- Hashes ---- */

static bool hash_file(uint64_t *hash, const char *path, struct cw_error *err)
{
    struct place place = { .file = path };
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail_at(err, place, "a pipe cannot be read again for each run; save it as a file");
    struct short_text sum = file_checksum(path, 0);
    *hash = text_hash(*hash, sum.text);
    return *sum.text || fail_at(err, place, "cannot read this file, on which the runs depend");
}

static bool hash_files(uint64_t *hash, const struct settings *files, struct cw_error *err)
{
    *hash = 0;
    for (size_t i = 0; i < files->count; i++)
        if (!hash_file(hash, files->items[i].value, err))
            return false;
    return true;
}

/* So a baseline is run once, however many settings of another scheme are tried. */
static bool is_in_force(const char *key, const struct scheme_catalog *catalog,
                        const struct scheme_set *schemes)
{
    struct key_table table;
    if (!key_find(catalog, &(struct suggestion){ .typed = key }, &table) || !table.owner)
        return strcmp(key, "seed") != 0;
    FOR_CHOSEN_ROLES (role, schemes)
        if (strcmp(schemes->schemes[role]->name, table.owner) == 0)
            return true;
    return false;
}

/* A sum, since the order of the settings does not matter. The seed is left out. */
static uint64_t hash_settings(const struct inputs *inputs, const struct scheme_catalog *catalog,
                              const struct scheme_set *schemes)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < inputs->settings.count; i++) {
        const struct setting *given = &inputs->settings.items[i];
        const struct setting *absolute = settings_find(&inputs->sources, given->key);
        if (is_in_force(given->key, catalog, schemes))
            sum += text_hash(text_hash(0, given->key), (absolute ? absolute : given)->value);
    }
    return sum;
}

/* ---- Planning ---- */

static bool note_files(struct settings *all, const struct settings *files, struct cw_error *err)
{
    for (size_t i = 0; i < files->count; i++) {
        size_t known = 0;
        while (known < all->count && strcmp(all->items[known].value, files->items[i].value) != 0)
            known++;
        if (known == all->count && !note_file(all, files->items[i].value, err))
            return false;
    }
    return true;
}

static bool name_runs(struct sweep *sweep, size_t combination, const struct inputs *inputs,
                      uint64_t hash, struct cw_error *err)
{
    struct sweep_results *results = &sweep->results;
    size_t n_seeds = results->design.n_seeds;
    if (inputs->sim.seed > INT64_MAX - (int64_t)n_seeds)
        return fail_at(err, place_of_key(&inputs->settings, "seed"),
                       "there are not %zu seeds from this one on; choose a smaller one", n_seeds);
    if (!hash_files(&sweep->file_sums[combination], &inputs->files, err))
        return false;
    results->first_seed = inputs->sim.seed;
    hash = cw_mix64(hash + sweep->file_sums[combination]);
    for (size_t i = combination * n_seeds; i < (combination + 1) * n_seeds; i++)
        results->runs[i].id = cw_mix64(hash + (uint64_t)sweep_seed(results, i));
    return note_files(&sweep->files, &inputs->files, err);
}

static bool check_faults(const struct inputs *inputs, struct cw_error *err)
{
    struct fault_list faults = { 0 };
    bool ok = fault_list_parse(&faults, inputs->sim.faults, &inputs->topology, err) ||
              fail_within(err, place_of_key(&inputs->settings, "faults"), "faults");
    fault_list_free(&faults);
    return ok;
}

/* No model is built here: one that is refused or too large must not end the other runs. */
static bool plan_combination(struct sweep *sweep, size_t combination, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    struct inputs inputs = { 0 };
    struct scheme_set schemes = { 0 };
    bool ok =
        build_scenario(sweep, combination, &scenario, err) &&
        inputs_load_fabric(&inputs, &scenario, &sweep->warnings, err) &&
        scheme_set_choose(&schemes, &scenario.catalog, &inputs.settings, &sweep->warnings, err) &&
        inputs_load_tuner_model(&inputs, &schemes, err) && inputs_load_workload(&inputs, err) &&
        inputs_use_ports(&inputs, err) && check_faults(&inputs, err) &&
        name_runs(sweep, combination, &inputs,
                  sweep->program_sum + hash_settings(&inputs, &scenario.catalog, &schemes), err);
    if (ok && sweep->results.design.n_seeds > 1)
        inputs_warn_of_other_seeds(&inputs, &sweep->warnings);
    scheme_set_free(&schemes);
    inputs_free(&inputs);
    scenario_free(&scenario);
    return ok;
}

static bool find_originals(struct sweep *sweep, struct cw_error *err)
{
    struct map seen = { 0 };
    struct sweep_run *runs = sweep->results.runs;
    bool ok = true;
    for (size_t i = 0; ok && i < sweep->results.n_runs; i++) {
        const struct sweep_run *first = map_find(&seen, runs[i].id, 0);
        sweep->originals[i] = first ? (size_t)(first - runs) : i;
        ok = first || map_add(&seen, runs[i].id, 0, &runs[i]);
    }
    map_free(&seen, NULL);
    return ok || fail_no_memory(err);
}

/* Its gains of zero would otherwise pass for a finding. */
static void warn_of_idle_axes(struct sweep *sweep)
{
    const struct sweep_results *results = &sweep->results;
    size_t stride = results->design.n_seeds; /* runs from one value of the axis to the next */
    for (size_t i = results->design.n_axes; i-- > 0;) {
        const struct sweep_axis *axis = &results->design.axes[i];
        bool is_idle = axis->count > 1;
        size_t cycle = stride * axis->count;
        for (size_t first = 0; is_idle && first < results->n_runs; first += cycle)
            for (size_t run = first + stride; run < first + cycle; run++)
                is_idle &= results->runs[run].id == results->runs[run - stride].id;
        if (is_idle)
            notes_add(&sweep->warnings, NO_PLACE,
                      "all values of %.80s give the same runs; is its scheme in use?", axis->name);
        stride = cycle;
    }
}

/* A list of load balancers is an axis, unless something later sets `lb`. */
static bool vary_listed_lbs(struct sweep *sweep, struct cw_error *err)
{
    struct sweep_design *design = &sweep->results.design;
    size_t layer = N_SWEEP_LAYERS;
    const struct setting *lb = NULL;
    while (!lb && layer > 0)
        lb = settings_find(&sweep->layers[--layer], "lb");
    if (!lb || !strchr(lb->value, ',') || design_sets(design, "lb"))
        return true;
    bool ok = design_vary(design, "lb", lb->value, setting_place(lb), err);
    settings_remove(&sweep->layers[layer], "lb");
    return ok;
}

bool sweep_settle(struct sweep *sweep, struct cw_error *err)
{
    struct sweep_results *results = &sweep->results;
    const struct sweep_design *design = &results->design;
    if (!vary_listed_lbs(sweep, err) || !design_finish(&results->design, err) ||
        !hash_file(&sweep->program_sum, PROGRAM_FILE, err))
        return false;
    size_t count = design->n_combinations * design->n_seeds;
    results->runs = calloc(count, sizeof *results->runs);
    sweep->originals = calloc(count, sizeof *sweep->originals);
    sweep->file_sums = calloc(design->n_combinations, sizeof *sweep->file_sums);
    if (!results->runs || !sweep->originals || !sweep->file_sums)
        return fail_no_memory(err);
    results->n_runs = count;
    return true;
}

bool sweep_plan_run(struct sweep *sweep, size_t index, struct cw_error *err)
{
    if (index >= sweep->results.n_runs)
        return cw_fail(err, "the sweep no longer has this run; start it again");
    return plan_combination(sweep, index / sweep->results.design.n_seeds, err);
}

bool sweep_plan(struct sweep *sweep, struct cw_error *err)
{
    const struct sweep_design *design = &sweep->results.design;
    if (!sweep_settle(sweep, err))
        return false;
    for (size_t i = 0; i < design->n_combinations; i++)
        if (!plan_combination(sweep, i, err))
            return i && fail_within(err, NO_PLACE, design_name(design, i, MAX_AXES).text);
    warn_of_idle_axes(sweep);
    return find_originals(sweep, err);
}

bool sweep_prepare_run(const struct sweep *sweep, size_t index, struct run **run,
                       struct cw_error *err)
{
    size_t combination = index / sweep->results.design.n_seeds;
    struct short_text seed = format_decimal(sweep_seed(&sweep->results, index), 1);
    struct scenario scenario = { 0 };
    uint64_t files = 0;
    *run = NULL;
    bool ok = build_scenario(sweep, combination, &scenario, err) &&
              scenario_set(&scenario, "seed", seed.text, NO_PLACE, err) &&
              run_prepare(&scenario, run, err) && hash_files(&files, run_input_files(*run), err);
    scenario_free(&scenario);
    return ok && (files == sweep->file_sums[combination] ||
                  cw_fail(err, "an input file has changed since the sweep began; start it again"));
}

void sweep_free(struct sweep *sweep)
{
    result_folder_close(sweep->folder);
    for (size_t i = 0; i < N_SWEEP_LAYERS; i++)
        settings_free(&sweep->layers[i]);
    sweep_results_free(&sweep->results);
    notes_free(&sweep->warnings);
    settings_free(&sweep->files);
    free(sweep->file_sums);
    free(sweep->originals);
}
