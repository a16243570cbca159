/*
 * Task t of n executes every nth run of a list. The job's name comes from the folder, so Slurm
 * itself tells whether a job is at work there, and nothing is submitted twice.
 *
 * In runs/slurm/ are the list, the script, a log for each task, and a file for each failed run.
 */
#include "run/sweep_slurm.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "format/checksum.h"
#include "format/run_list.h"
#include "format/whole_file.h"
#include "live/slurm.h"

#define LIST_FILE "runs.txt"
#define SCRIPT_FILE "task.sh"
#define TICK_SECONDS 0.05
/* The controller is asked after a tenth of the time waited so far, within these bounds. */
#define SHORTEST_POLL 0.25
#define LONGEST_POLL 30
#define SILENCE_SECONDS 300 /* for which the controller may fail to answer */

struct submission {
    struct sweep *sweep;
    const char *folder;
    char real_folder[PATH_MAX], name[32];
    struct slurm_request *request;
    const struct sweep_watcher *watcher;
    size_t *runs, count;
    uint64_t job;
};

static struct run_path own_path(const char *folder, const char *name, const char *suffix)
{
    struct run_path path;
    snprintf(path.text, sizeof path.text, "%.3800s/runs/slurm/%.100s%.20s", folder, name, suffix);
    return path;
}

static struct run_path failure_path(const char *folder, const struct sweep_run *run)
{
    return own_path(folder, sweep_run_id(run).text, ".failed");
}

static void put_text(FILE *file, const void *text)
{
    fputs(text, file);
}

/* ---- Submitting ---- */

static bool write_list(const struct submission *submission, struct cw_error *err)
{
    const struct sweep_run *runs = submission->sweep->results.runs;
    struct run_list list = { array_aligned(submission->count, sizeof *list.items),
                             .count = submission->count };
    if (!list.items)
        return fail_no_memory(err);
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = (struct listed_run){ submission->runs[i], runs[submission->runs[i]].id };
    bool ok = write_whole_file(own_path(submission->folder, LIST_FILE, "").text, write_run_list,
                               &list, err);
    free(list.items);
    return ok;
}

static bool write_files(const struct submission *submission, struct cw_error *err)
{
    const char *folder = submission->folder;
    struct run_path own = own_path(folder, "", "");
    if (mkdir(own.text, 0777) != 0 && errno != EEXIST)
        return fail_at(err, (struct place){ .file = own.text }, "cannot create this folder: %s",
                       strerror(errno));
    for (size_t i = 0; i < submission->count; i++)
        unlink(failure_path(folder, &submission->sweep->results.runs[submission->runs[i]]).text);
    return write_list(submission, err) &&
           write_whole_file(own_path(folder, SCRIPT_FILE, "").text, put_text,
                            "#!/bin/sh\ncd \"$1\" && shift && exec \"$@\"\n", err);
}

static size_t count_words(const char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static const char **add_words(const char **end, const char *const *words)
{
    while (*words)
        *end++ = *words++;
    return end;
}

/* In Slurm's patterns, %% is a percent sign. */
static void name_logs(const char *folder, char *option)
{
    option = stpcpy(option, "--output=");
    for (; *folder; folder++)
        option = *folder == '%' ? stpcpy(option, "%%") : mempcpy(option, folder, 1);
    stpcpy(option, "/runs/slurm/%A_%a.log");
}

/* The user's options may change our first ones, but not the last. */
static bool submit(struct submission *submission, struct cw_error *err)
{
    const struct slurm_request *request = submission->request;
    char program[PATH_MAX], here[PATH_MAX], array[64], logs[2 * PATH_MAX + 64];
    if (!realpath("/proc/self/exe", program) || !getcwd(here, sizeof here))
        return cw_fail(err, "cannot tell where this program is or runs: %s", strerror(errno));
    size_t n_tasks = (size_t)cw_min(submission->count, request->max_tasks);
    snprintf(array, sizeof array, "--array=0-%zu%%%zu", n_tasks - 1,
             request->jobs ? request->jobs : n_tasks);
    name_logs(submission->real_folder, logs);
    struct run_path script = own_path(submission->real_folder, SCRIPT_FILE, "");
    const char *first[] = { array, "--ntasks=1", NULL };
    const char *last[] = { logs,        "--job-name", submission->name, "--chdir=/",
                           script.text, here,         program,          NULL };
    const char **words = calloc(ARRAY_COUNT(first) + count_words(request->sbatch_options) +
                                    ARRAY_COUNT(last) + count_words(request->task_arguments),
                                sizeof *words);
    if (!words)
        return fail_no_memory(err);
    add_words(add_words(add_words(add_words(words, first), request->sbatch_options), last),
              request->task_arguments);
    bool ok = write_files(submission, err) && slurm_submit(words, &submission->job, err);
    free(words);
    if (ok)
        request->on_job(submission->job, submission->count);
    return ok;
}

/* ---- Waiting and collecting ---- */

/* Sets `left_running` if the user does not wait for the end. */
static bool await(struct submission *submission, struct slurm_queue queue, struct cw_error *err)
{
    const struct sweep_watcher *watcher = submission->watcher;
    double start = wall_clock(), answered = start, next = start;
    size_t most = 0;
    while (queue.n_tasks) {
        double now = wall_clock();
        struct slurm_queue seen;
        if (now >= next) {
            next = now + fmin(fmax((now - start) / 10, SHORTEST_POLL), LONGEST_POLL);
            if (slurm_look(submission->name, &seen, err)) {
                queue = seen;
                answered = now;
                most = (size_t)cw_max(most, queue.n_tasks);
                continue;
            }
            if (now - answered > SILENCE_SECONDS)
                return fail_within(err, NO_PLACE,
                                   "the job may still run, and the same command collects it");
        }
        double share = most ? 1 - (double)queue.n_tasks / (double)most : 0;
        size_t count = submission->count ? submission->count : most;
        if (!watcher->on_progress(watcher->argument, share, (size_t)(share * (double)count),
                                  count)) {
            submission->request->left_running = queue.job;
            break;
        }
        nanosleep(&(struct timespec){ .tv_nsec = (long)(TICK_SECONDS * 1e9) }, NULL);
    }
    return true;
}

static bool read_last_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && fgets(line, size, file))
        found = true;
    if (file)
        fclose(file);
    if (found)
        line[strcspn(line, "\n")] = '\0';
    return found;
}

/* The run's own word or, if its task was ended from outside, Slurm's. */
static bool explain_missing(const struct submission *submission, size_t place, struct cw_error *err)
{
    struct sweep_run *run = &submission->sweep->results.runs[submission->runs[place]];
    struct cw_error cause;
    char task[64], line[400];
    if (read_last_line(failure_path(submission->folder, run).text, cause.message,
                       sizeof cause.message))
        return sweep_mark_failed(run, cause.message, err);
    if (submission->request->left_running)
        return true;
    snprintf(task, sizeof task, "%" PRIu64 "_%zu", submission->job,
             place % submission->request->max_tasks);
    if (read_last_line(own_path(submission->folder, task, ".log").text, line, sizeof line))
        cw_fail(&cause, "Slurm's task %s ended without it: %s", task, line);
    else
        cw_fail(&cause,
                "Slurm's job %" PRIu64
                " ended without it; it was cancelled, or its machine does not share this folder",
                submission->job);
    return sweep_mark_failed(run, cause.message, err);
}

static bool execute_missing(struct submission *submission, struct cw_error *err)
{
    struct sweep *sweep = submission->sweep;
    struct slurm_queue earlier;
    if (!slurm_look(submission->name, &earlier, err))
        return false;
    if (earlier.n_tasks)
        submission->request->on_job(earlier.job, 0);
    if (!await(submission, earlier, err))
        return false;
    submission->runs = sweep_list_missing(sweep, submission->folder, &submission->count);
    if (!submission->runs)
        return fail_no_memory(err);
    if (!submission->count || submission->request->left_running)
        return true;
    bool ok = submit(submission, err) &&
              await(submission, (struct slurm_queue){ submission->job, 1 }, err);
    for (size_t i = 0; ok && i < submission->count; i++) {
        if (sweep_is_stored(sweep, submission->folder, submission->runs[i]))
            sweep->n_executed++;
        else
            ok = explain_missing(submission, i, err);
    }
    return ok;
}

bool sweep_submit(struct sweep *sweep, const char *folder, struct slurm_request *request,
                  const struct sweep_watcher *watcher, struct cw_error *err)
{
    struct submission submission = { sweep, folder, .request = request, .watcher = watcher };
    struct place place = { .file = folder };
    if (!sweep_open_folder(sweep, folder, err))
        return false;
    if (!realpath(folder, submission.real_folder))
        return fail_at(err, place, "cannot find this folder: %s", strerror(errno));
    if (strchr(submission.real_folder, '\\'))
        return fail_at(err, place, "Slurm cannot write to a path with a backslash; choose another");
    snprintf(submission.name, sizeof submission.name, "closwork-%016" PRIx64,
             text_hash(0, submission.real_folder));
    bool ok = execute_missing(&submission, err) && sweep_collect(sweep, folder, err);
    free(submission.runs);
    return ok;
}

/* ---- A task ---- */

static bool do_run(struct sweep *sweep, const char *folder, struct listed_run listed,
                   const struct sweep_watcher *watcher, struct cw_error *err)
{
    size_t index = listed.index;
    struct sweep_run submitted = { .id = listed.id };
    struct cw_error cause;
    bool ok = sweep_plan_run(sweep, index, &cause) &&
              (sweep->results.runs[index].id == submitted.id ||
               cw_fail(&cause, "the program or an input file is not as it was at the submission; "
                               "start the sweep again")) &&
              (sweep_is_stored(sweep, folder, index) ||
               sweep_execute_runs(sweep, folder, &index, 1, 1, watcher, &cause));
    const char *failure = ok ? sweep->results.runs[index].cause : cause.message;
    return !failure ||
           write_whole_file(failure_path(folder, &submitted).text, put_text, failure, err);
}

bool sweep_do_task(struct sweep *sweep, const char *folder, const struct sweep_watcher *watcher,
                   struct cw_error *err)
{
    size_t task, n_tasks;
    if (!slurm_own_task(&task, &n_tasks, err) || !sweep_settle(sweep, err))
        return false;
    struct run_list list = { 0 };
    bool ok = read_run_list(own_path(folder, LIST_FILE, "").text, &list, err);
    for (size_t i = task; ok && i < list.count; i += n_tasks)
        ok = do_run(sweep, folder, list.items[i], watcher, err);
    free(list.items);
    return ok;
}
