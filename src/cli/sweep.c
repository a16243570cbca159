#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "format/write_json.h"
#include "format/write_sweep.h"
#include "report/grid.h"
#include "report/sweep.h"
#include "run/sweep_slurm.h"

/* clang-format off */
static const struct cli_option
    option_vary = { "--vary", "KEY=A,B,C", "an axis: any key and its values; repeatable", false },
    option_seeds = { "--seeds", "N", "runs per combination (default 5), counted from --seed", false },
    option_baseline = { "--baseline", "KEY=A",
                        "what the others are compared with (default the first of lb, or else of "
                        "the first axis)", false },
    option_size = { "--size", "NAME", "one of the file's sizes (default the first)", false },
    option_jobs = { "--jobs", "N", "runs at once (default one per core)", false },
    option_slurm = { "--slurm", NULL, "submit the runs as a Slurm job array, and wait", false },
    option_sbatch = { "--sbatch", "NAME=VALUE",
                      "an option of sbatch without its dashes, such as time=30; repeatable", false },
    option_tasks = { "--tasks", "N", "the most tasks in that array (default 1000)", false },
    option_task = { "--slurm-task", NULL, "what each task of that array is started with", false },
    option_keep_flows = { "--keep-flows", NULL, "also keep each run's flows, links and charts", false },
    option_dry_run = { "--dry-run", NULL, "only check and list the runs", false };
/* clang-format on */

/* ---- From the options to a design ---- */

static bool read_file(const struct invocation *call, struct sweep *sweep, struct cw_error *err)
{
    struct sweep_design *design = &sweep->results.design;
    const char *size = option_value(call, &option_size);
    const char *path = option_value(call, &option_scenario);
    if (path && (!read_sweep(path, size, design, sweep->layers, &sweep->warnings, err) ||
                 !note_file(&sweep->files, path, err)))
        return false;
    return !size || settings_find(&design->wishes, "size") ||
           cw_fail(err, "--size picks one of the `sizes` of a sweep file, and there are none");
}

static bool add_axis(struct sweep *sweep, const char *pair, struct cw_error *err)
{
    struct place place = { .file = option_vary.name };
    const char *equals = strchr(pair, '=');
    if (!equals)
        return fail_at(err, place, "'%.60s' is not KEY=A,B,C, as in traffic.load=0.5,0.8", pair);
    pair += strspn(pair, " \t");
    char *key = strndup(pair, strcspn(pair, "= \t"));
    if (!key)
        return fail_no_memory(err);
    bool ok = settings_find(&sweep->layers[LAYER_OPTIONS], key)
                  ? fail_at(err, place, "another option sets %.80s too; give only one", key)
                  : design_vary(&sweep->results.design, key, equals + 1, place, err);
    free(key);
    return ok;
}

/* An option takes its key off the file's axes, but a list of load balancers is an axis itself. */
static bool fix_keys(const struct invocation *call, struct sweep *sweep, struct cw_error *err)
{
    struct sweep_design *design = &sweep->results.design;
    struct scenario options = { 0 };
    bool ok = apply_options(call, &options, err);
    for (size_t i = 0; ok && i < options.given.count; i++) {
        const struct setting *option = &options.given.items[i];
        bool is_axis = strcmp(option->key, "lb") == 0 && strchr(option->value, ',');
        ok = is_axis ? design_vary(design, "lb", option->value, setting_place(option), err)
                     : settings_put(&sweep->layers[LAYER_OPTIONS], option->key, option->value,
                                    setting_place(option), err);
        if (!is_axis)
            design_fix(design, option, &sweep->warnings);
        discard_spec_parts(&sweep->layers[LAYER_SCENARIO], option->key);
        discard_spec_parts(&sweep->layers[LAYER_SIZE], option->key);
    }
    scenario_free(&options);
    return ok;
}

static bool load_design(const struct invocation *call, struct sweep *sweep, struct cw_error *err)
{
    bool ok = read_file(call, sweep, err) && fix_keys(call, sweep, err);
    for (const struct given_option *given = call->given; ok && given < call->given + call->n_given;
         given++) {
        const char *name = given->option->name;
        if (given->option == &option_vary)
            ok = add_axis(sweep, given->value, err);
        else if (given->option == &option_seeds || given->option == &option_baseline)
            ok = settings_put(&sweep->results.design.wishes, name + strlen("--"), given->value,
                              (struct place){ .file = name }, err);
    }
    return ok;
}

/* ---- Slurm ---- */

static bool check_sbatch_option(const char *given, struct cw_error *err)
{
    static const char *const ours[] = { "array", "chdir", "job-name", "output",
                                        "error", "wait",  "wrap",     "clusters" };
    const char *name = given + strspn(given, "-");
    size_t length = strcspn(name, "= \t");
    if (!isalpha((unsigned char)*name) || length < 2 || isblank((unsigned char)name[length]))
        return cw_fail(err,
                       "--sbatch: '%.60s' is not one long option, as in partition=cpu or exclusive",
                       given);
    /* sbatch takes any clear abbreviation. */
    for (size_t i = 0; i < ARRAY_COUNT(ours); i++)
        if (strncmp(name, ours[i], length) == 0)
            return cw_fail(err, "--sbatch: the sweep could not follow its job with another %s%s",
                           ours[i], i ? "" : "; use --tasks and --jobs");
    return true;
}

static bool check_slurm_options(const struct invocation *call, struct cw_error *err)
{
    for (const struct given_option *given = call->given; given < call->given + call->n_given;
         given++) {
        if ((given->option == &option_sbatch || given->option == &option_tasks) &&
            !option_value(call, &option_slurm))
            return cw_fail(err, "%s needs --slurm", given->option->name);
        if (given->option == &option_sbatch && !check_sbatch_option(given->value, err))
            return false;
    }
    return true;
}

/* Up to a NULL. The caller frees the list and its words, also after a failure. */
struct words {
    char **items;
    size_t count;
};

static bool add_word(struct words *words, const char *format, ...) CW_PRINTF(2, 3);

static bool add_word(struct words *words, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *word;
    bool ok = vasprintf(&word, format, args) >= 0;
    va_end(args);
    if (ok)
        words->items[words->count++] = word;
    return ok;
}

static void words_free(struct words *words)
{
    while (words->count)
        free(words->items[--words->count]);
    free(words->items);
}

/* A task gets this command's arguments, less those that are for sbatch. */
static bool sort_words(const struct invocation *call, struct words *sbatch, struct words *task)
{
    sbatch->items = calloc(call->n_given + 1, sizeof *sbatch->items);
    task->items = calloc(call->n_given + 3, sizeof *task->items);
    bool ok = sbatch->items && task->items && add_word(task, "sweep") &&
              add_word(task, "%s", option_task.name);
    for (const struct given_option *given = call->given; ok && given < call->given + call->n_given;
         given++) {
        const struct cli_option *option = given->option;
        if (option == &option_sbatch)
            ok = add_word(sbatch, "--%s", given->value + strspn(given->value, "-"));
        else if (option != &option_slurm && option != &option_tasks)
            ok = add_word(task, "%s%s%s", option->name, option->value ? "=" : "", given->value);
    }
    return ok;
}

static void announce_job(uint64_t job, size_t n_runs)
{
    if (n_runs)
        fprintf(stderr, "Submitted %zu run%s as Slurm job %" PRIu64 ".\n", n_runs, plural(n_runs),
                job);
    else
        fprintf(stderr,
                "Waiting for Slurm job %" PRIu64 ", which is still at work in this folder.\n", job);
}

static bool execute_on_slurm(const struct invocation *call, struct sweep *sweep, size_t jobs,
                             const struct sweep_watcher *watcher, uint64_t *left_running,
                             struct cw_error *err)
{
    struct words sbatch = { 0 }, task = { 0 };
    int64_t max_tasks = USUAL_MAX_TASKS;
    bool ok = option_count(call, &option_tasks, "1", "100000", &max_tasks, err) &&
              (sort_words(call, &sbatch, &task) || fail_no_memory(err));
    struct slurm_request request = { .sbatch_options = (const char *const *)sbatch.items,
                                     .task_arguments = (const char *const *)task.items,
                                     .max_tasks = (size_t)max_tasks,
                                     .jobs = jobs,
                                     .on_job = announce_job };
    ok = ok && sweep_submit(sweep, option_value(call, &option_out), &request, watcher, err);
    *left_running = request.left_running;
    words_free(&sbatch);
    words_free(&task);
    return ok;
}

/* Slurm's SIGTERM is not caught, so that its own message ends the task's log. */
static bool do_task(const struct invocation *call, struct sweep *sweep, struct cw_error *err)
{
    const char *folder = option_value(call, &option_out);
    struct progress_line line = progress_start(1);
    return folder ? sweep_do_task(sweep, folder,
                                  &(struct sweep_watcher){ progress_update_sweep, &line }, err)
                  : cw_fail(err, "%s needs --out DIR", option_task.name);
}

/* ---- Output ---- */

/* `folder` may be NULL. */
static void list_runs(struct page *out, const struct sweep *sweep, const char *folder)
{
    const struct sweep_results *results = &sweep->results;
    struct grid grid = { .page = out, .layout = "lrlw" };
    size_t n_distinct = 0, n_stored = 0;
    grid_cells(&grid, "Run|Seed||Combination");
    for (size_t i = 0; i < results->n_runs; i++) {
        bool stored = folder && sweep_is_stored(sweep, folder, i), first = sweep->originals[i] == i;
        grid_cell(&grid, "%s", sweep_run_id(&results->runs[i]).text);
        grid_cell(&grid, "%" PRId64, sweep_seed(results, i));
        grid_cells(&grid, stored ? "stored" : first ? "" : "as above");
        grid_cell(&grid, "%s",
                  design_name(&results->design, i / results->design.n_seeds, MAX_AXES).text);
        n_distinct += first;
        n_stored += first && stored;
    }
    grid_print(&grid);
    page_gap(out);
    page_text(out, 0, "%zu run%s: %zu stored, %zu to simulate.", n_distinct, plural(n_distinct),
              n_stored, n_distinct - n_stored);
}

static enum status print_results(const struct invocation *call, const struct sweep *sweep,
                                 double seconds)
{
    const struct sweep_results *results = &sweep->results;
    size_t counts[RUN_COMPLETE + 1] = { 0 };
    for (size_t i = 0; i < results->n_runs; i++)
        counts[results->runs[i].status]++;

    bool as_json = option_value(call, &option_json);
    if (as_json) {
        print_json(call->out, json_with(json_of_sweep(results), "comparison",
                                        json_of_sweep_comparison(results)));
    } else {
        report_sweep(call->out, results);
        page_gap(call->out);
        page_text(call->out, 0, "Simulated %zu run%s in %.1f s and reused %zu.", sweep->n_executed,
                  plural(sweep->n_executed), seconds, sweep->n_reused);
        print_folder(call->out, result_folder_path(sweep->folder));
    }
    struct page messages = begin_messages(call->out, !as_json);
    report_sweep_problems(&messages, results);
    if (!counts[RUN_NOT_RUN])
        return counts[RUN_COMPLETE] == results->n_runs ? STATUS_DONE : STATUS_INCOMPLETE;
    page_gap(&messages);
    page_text(&messages, 0,
              "Interrupted with %zu of %zu runs left, so the figures have fewer seeds. The same "
              "command resumes.",
              counts[RUN_NOT_RUN], results->n_runs);
    return STATUS_INTERRUPTED;
}

static enum status execute(const struct invocation *call, struct sweep *sweep, size_t jobs,
                           struct cw_error *err)
{
    const char *folder = option_value(call, &option_out);
    if (option_value(call, &option_dry_run)) {
        if (option_value(call, &option_json))
            print_json(call->out, json_of_sweep(&sweep->results));
        else
            list_runs(call->out, sweep, folder);
        return STATUS_DONE;
    }
    if (!folder) {
        cw_fail(err, "a sweep needs a folder for its runs; add --out DIR");
        return STATUS_REFUSED;
    }
    struct warnings_mark printed = mark_warnings(&sweep->warnings);
    struct progress_line line = progress_start(1);
    catch_interruptions();
    struct sweep_watcher watcher = { progress_update_sweep, &line };
    uint64_t job = 0;
    bool ok = option_value(call, &option_slurm)
                  ? execute_on_slurm(call, sweep, jobs, &watcher, &job, err)
                  : sweep_execute(sweep, folder, jobs, &watcher, err);
    progress_clear(&line);
    enum status status =
        ok ? print_results(call, sweep, wall_clock() - line.started) : STATUS_REFUSED;
    if (job)
        fprintf(stderr, "Slurm job %" PRIu64 " goes on; `scancel %" PRIu64 "` ends it.\n", job,
                job);
    print_new_warnings(&sweep->warnings, &printed);
    return status;
}

static enum status run(const struct invocation *call, struct cw_error *err)
{
    struct sweep sweep = { .keep_flows = option_value(call, &option_keep_flows) };
    int64_t jobs = 0;
    bool ok = option_count(call, &option_jobs, "1", "4096", &jobs, err) &&
              check_slurm_options(call, err) && load_design(call, &sweep, err);
    enum status status = STATUS_REFUSED;
    if (option_value(call, &option_task)) {
        status = ok && do_task(call, &sweep, err) ? STATUS_DONE : status;
    } else {
        ok = ok && sweep_plan(&sweep, err);
        print_warnings(&sweep.warnings);
        status = ok ? execute(call, &sweep, (size_t)jobs, err) : status;
    }
    sweep_free(&sweep);
    return status;
}

const struct command command_sweep = {
    .name = "sweep",
    .operands = SCENARIO_OPERAND,
    .summary = "run combinations of settings on several seeds, and compare them",
    .description =
        "Runs every combination of the varied values on each seed, on all cores, and "
        "gives the gain over a baseline with its 95% confidence interval. A SCENARIO may "
        "hold the axes in a `sweep` section. The same command resumes after an "
        "interruption.",
    .examples =
        "closwork sweep --lb ecmp,flowbender,hopper --vary traffic.load=0.5,0.8 --out loads\n"
        "closwork sweep --lb hopper --vary hopper.th_cong=2.5,2,3 --seeds 10 --out threshold\n"
        "closwork sweep studies/hopper/h1.yaml --size full --dry-run\n"
        "closwork sweep studies/hopper/h1.yaml --size full --slurm --sbatch time=60 --out h1",
    .options =
        OPTIONS(&option_vary, &option_seeds, &option_baseline, &option_size, &option_jobs,
                &option_keep_flows, &option_dry_run, FABRIC_OPTIONS, FLOW_OPTIONS, &option_ports,
                SCHEME_OPTIONS, &option_hcc, &option_tuner, &option_mode, &option_out, &option_json,
                &option_slurm, &option_sbatch, &option_tasks, &option_task),
    .run = run,
};
