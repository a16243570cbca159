/*
 * The runs of a sweep, each in a child process that writes its own folder. summary.json is the last
 * file to appear there, so the folders alone say what is done, however the sweep has ended.
 */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/cores.h"
#include "report/folder_page.h"
#include "run/sweep.h"

#define POLL_NANOSECONDS 3000000

/* In memory that is shared with the child, which writes the last two members. */
struct worker {
    pid_t pid; /* 0 while it is idle */
    size_t run;
    _Atomic double share;
    struct cw_error err;
};

struct pool {
    struct sweep *sweep;
    const char *folder;
    const size_t *queue; /* of the runs to execute */
    size_t count, n_started, n_ended;
    struct worker *workers;
    size_t n_workers;
};

static struct run_path run_folder(const char *folder, const struct sweep_run *run)
{
    struct run_path path;
    snprintf(path.text, sizeof path.text, "%.3800s/runs/%s", folder, sweep_run_id(run).text);
    return path;
}

static bool has_file(const char *folder, const struct sweep_run *run, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.3900s/%s", run_folder(folder, run).text, name);
    return access(path, F_OK) == 0;
}

bool sweep_is_stored(const struct sweep *sweep, const char *folder, size_t index)
{
    const struct sweep_run *run = &sweep->results.runs[index];
    return has_file(folder, run, "summary.json") &&
           (!sweep->keep_flows || has_file(folder, run, "flows.csv")) &&
           !result_folder_has_empty_file(run_folder(folder, run).text);
}

/* ---- The child ---- */

static bool share_progress(void *argument, double share, const struct sim_progress *progress)
{
    struct worker *worker = argument;
    (void)progress;
    worker->share = share;
    return true;
}

static bool execute_run(const struct pool *pool, struct worker *worker, struct cw_error *err)
{
    const struct sweep *sweep = pool->sweep;
    struct run_path path = run_folder(pool->folder, &sweep->results.runs[worker->run]);
    struct run *run;
    struct result_folder *folder = NULL;
    struct trace_files traces;
    result_folder_clear_if_unlisted(path.text);
    bool ok = sweep_prepare_run(sweep, worker->run, &run, err) &&
              result_folder_open(path.text, NULL, run_input_files(run), &folder, err);
    if (ok && run_wants_trace(run))
        ok = result_folder_open_trace(folder, &traces, err) && run_trace_into(run, traces, err);
    if (ok && !sweep->keep_flows)
        result_folder_keep_brief(folder);
    ok = ok && run_execute(run, &(struct run_watcher){ share_progress, worker }, err) &&
         result_folder_write(folder, run_results(run), err);
    result_folder_close(folder);
    run_free(run);
    return ok;
}

/* It dies with the sweep, and leaves both Ctrl-C and the folder's lock to it. */
static _Noreturn void work(const struct pool *pool, struct worker *worker, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    result_folder_close(pool->sweep->folder);
    _exit(getppid() == parent && execute_run(pool, worker, &worker->err) ? 0 : 1);
}

/* ---- The parent ---- */

bool sweep_mark_failed(struct sweep_run *run, const char *cause, struct cw_error *err)
{
    run->status = RUN_FAILED;
    run->cause = strdup(cause);
    return run->cause || fail_no_memory(err);
}

static bool finish(struct pool *pool, struct worker *worker, int status, struct cw_error *err)
{
    struct sweep_run *run = &pool->sweep->results.runs[worker->run];
    worker->pid = 0;
    pool->n_ended++;
    if (sweep_is_stored(pool->sweep, pool->folder, worker->run)) {
        pool->sweep->n_executed++;
        return true;
    }
    rmdir(run_folder(pool->folder, run).text);
    if (WIFSIGNALED(status))
        cw_fail(&worker->err, "its process was ended by signal %d (%s)%s", WTERMSIG(status),
                strsignal(WTERMSIG(status)),
                WTERMSIG(status) == SIGKILL ? "; if memory ran out, lower --jobs" : "");
    else if (!*worker->err.message)
        cw_fail(&worker->err, "its process ended with status %d, and without results",
                WEXITSTATUS(status));
    return sweep_mark_failed(run, worker->err.message, err);
}

static bool start(struct pool *pool, struct worker *worker, struct cw_error *err)
{
    *worker = (struct worker){ .run = pool->queue[pool->n_started++] };
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        work(pool, worker, parent);
    if (child > 0) {
        worker->pid = child;
        return true;
    }
    cw_fail(&worker->err, "cannot start a process: %s; lower --jobs", strerror(errno));
    return finish(pool, worker, 0, err);
}

static bool report_progress(const struct pool *pool, const struct sweep_watcher *watcher)
{
    double done = (double)pool->n_ended;
    for (size_t i = 0; i < pool->n_workers; i++)
        done += pool->workers[i].pid ? pool->workers[i].share : 0;
    return watcher->on_progress(watcher->argument, done / (double)pool->count, pool->n_ended,
                                pool->count);
}

static void stop_workers(const struct pool *pool)
{
    for (const struct worker *worker = pool->workers; worker < pool->workers + pool->n_workers;
         worker++) {
        if (!worker->pid)
            continue;
        kill(worker->pid, SIGKILL);
        waitpid(worker->pid, NULL, 0);
        pool->sweep->n_executed += sweep_is_stored(pool->sweep, pool->folder, worker->run);
        rmdir(run_folder(pool->folder, &pool->sweep->results.runs[worker->run]).text);
    }
}

static bool drain(struct pool *pool, const struct sweep_watcher *watcher, struct cw_error *err)
{
    while (pool->n_ended < pool->count && report_progress(pool, watcher)) {
        for (struct worker *worker = pool->workers; worker < pool->workers + pool->n_workers;
             worker++) {
            int status = 0;
            if (worker->pid && waitpid(worker->pid, &status, WNOHANG) != 0) {
                /* A signal to the whole group is an interruption, not this run's failure. */
                if (!report_progress(pool, watcher)) {
                    worker->pid = 0;
                    return true;
                }
                if (!finish(pool, worker, status, err))
                    return false;
            }
            if (!worker->pid && pool->n_started < pool->count && !start(pool, worker, err))
                return false;
        }
        nanosleep(&(struct timespec){ .tv_nsec = POLL_NANOSECONDS }, NULL);
    }
    return true;
}

/* Seed by seed, so that an interrupted sweep has whole pairs to compare. */
size_t *sweep_list_missing(struct sweep *sweep, const char *folder, size_t *count)
{
    size_t n_seeds = sweep->results.design.n_seeds;
    size_t *runs = calloc(sweep->results.n_runs, sizeof *runs);
    *count = 0;
    for (size_t seed = 0; runs && seed < n_seeds; seed++)
        for (size_t i = seed; i < sweep->results.n_runs; i += n_seeds) {
            if (sweep->originals[i] != i)
                continue;
            if (sweep_is_stored(sweep, folder, i))
                sweep->n_reused++;
            else
                runs[(*count)++] = i;
        }
    return runs;
}

bool sweep_execute_runs(struct sweep *sweep, const char *folder, const size_t *runs, size_t count,
                        size_t jobs, const struct sweep_watcher *watcher, struct cw_error *err)
{
    struct pool pool = { .sweep = sweep,
                         .folder = folder,
                         .queue = runs,
                         .count = count,
                         .n_workers = jobs ? jobs : cores_allowed() };
    size_t size = pool.n_workers * sizeof *pool.workers;
    pool.workers = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pool.workers == MAP_FAILED)
        return fail_no_memory(err);
    fflush(NULL);
    bool ok = drain(&pool, watcher, err);
    stop_workers(&pool);
    munmap(pool.workers, size);
    return ok;
}

/* In the order of the runs, so that the tables do not depend on which ended first. */
static bool load_results(struct sweep *sweep, const char *folder, struct cw_error *err)
{
    struct sweep_results *results = &sweep->results;
    bool ok = true;
    for (size_t i = 0; ok && i < results->n_runs; i++) {
        struct sweep_run *run = &results->runs[i];
        const struct sweep_run *original = &results->runs[sweep->originals[i]];
        if (original->status == RUN_FAILED)
            ok = run == original || sweep_mark_failed(run, original->cause, err);
        else if (sweep_is_stored(sweep, folder, i))
            ok = sweep_results_load(results, run, run_folder(folder, run).text, &sweep->warnings,
                                    err);
    }
    return ok;
}

bool sweep_open_folder(struct sweep *sweep, const char *folder, struct cw_error *err)
{
    const char *const no_subfolders[] = { NULL };
    if (!result_folder_open(folder, no_subfolders, &sweep->files, &sweep->folder, err) ||
        !result_folder_check_sweep(sweep->folder, err))
        return false;
    char runs[PATH_MAX];
    snprintf(runs, sizeof runs, "%s/runs/.", folder);
    if (access(runs, W_OK) == 0)
        return true;
    runs[strlen(runs) - strlen("/.")] = '\0';
    return mkdir(runs, 0777) == 0 ||
           fail_at(err, (struct place){ .file = runs },
                   "cannot create this folder: %s; choose another for the results",
                   strerror(errno));
}

bool sweep_collect(struct sweep *sweep, const char *folder, struct cw_error *err)
{
    return load_results(sweep, folder, err) &&
           result_folder_write_sweep(sweep->folder, &sweep->results, err) &&
           write_folder_page(folder, err);
}

bool sweep_execute(struct sweep *sweep, const char *folder, size_t jobs,
                   const struct sweep_watcher *watcher, struct cw_error *err)
{
    if (!sweep_open_folder(sweep, folder, err))
        return false;
    size_t count, *runs = sweep_list_missing(sweep, folder, &count);
    bool ok = runs ? sweep_execute_runs(sweep, folder, runs, count, jobs, watcher, err)
                   : fail_no_memory(err);
    free(runs);
    return ok && sweep_collect(sweep, folder, err);
}
