#include "live/slurm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "live/tool.h"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Without what would hide jobs, or make sbatch wait. The caller frees it. NULL without memory. */
static char **environment_for(const char *program)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = calloc(count + 1, sizeof *kept), **end = kept;
    for (size_t i = 0; kept && i < count; i++)
        if (!starts_with(environ[i], "SBATCH_WAIT=") &&
            !(strcmp(program, "squeue") == 0 && starts_with(environ[i], "SQUEUE_")))
            *end++ = environ[i];
    return kept;
}

/* Each line of the answer starts with the number of a job. */
static bool ask(const char *const *argv, struct slurm_queue *jobs, struct cw_error *err)
{
    struct blob answer = { 0 };
    char **environment = environment_for(argv[0]);
    /* Ctrl-C must not end sbatch between the submission and its answer. */
    struct tool_call call = { .argv = argv,
                              .input = "",
                              .remedy =
                                  "run this on a cluster's login node, or install slurm-client",
                              .environment = environment,
                              .survives_interrupt = true,
                              .answer = &answer };
    bool ok = environment ? run_tool(&call, err) : fail_no_memory(err);
    *jobs = (struct slurm_queue){ 0 };
    for (char *rest = answer.bytes; ok && rest;) {
        uint64_t job = strtoull(strsep(&rest, "\n"), NULL, 10);
        jobs->job = job ? job : jobs->job;
        jobs->n_tasks += job != 0;
    }
    free(answer.bytes);
    free(environment);
    return ok;
}

bool slurm_submit(const char *const *arguments, uint64_t *job, struct cw_error *err)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    const char **argv = calloc(count + 3, sizeof *argv);
    if (!argv)
        return fail_no_memory(err);
    argv[0] = "sbatch";
    argv[1] = "--parsable";
    memcpy(argv + 2, arguments, count * sizeof *argv);
    struct slurm_queue answer;
    bool ok = ask(argv, &answer, err);
    free(argv);
    *job = answer.job;
    return ok && (*job || cw_fail(err, "sbatch submitted no job; check the options of --sbatch"));
}

bool slurm_look(const char *name, struct slurm_queue *queue, struct cw_error *err)
{
    const char *argv[] = { "squeue",      "--me",   "--all", "--array", "--noheader",
                           "--format=%F", "--name", name,    NULL };
    return ask(argv, queue, err);
}

bool slurm_own_task(size_t *index, size_t *count, struct cw_error *err)
{
    const char *own = getenv("SLURM_ARRAY_TASK_ID"), *all = getenv("SLURM_ARRAY_TASK_COUNT");
    *index = own ? strtoul(own, NULL, 10) : 0;
    *count = own && all ? strtoul(all, NULL, 10) : 0;
    return *index < *count || cw_fail(err, "this is no task of a job array that is numbered from "
                                           "0; use --slurm, which submits one");
}
