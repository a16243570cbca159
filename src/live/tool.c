#include "live/tool.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

#define N_STREAMS 3

static bool fail_with_output(const char *program, int output, struct cw_error *err)
{
    char text[400] = "";
    ssize_t length = pread(output, text, sizeof text - 1, 0);
    while (length > 0 && text[length - 1] == '\n')
        text[--length] = '\0';
    for (char *end = text; (end = strchr(end, '\n'));)
        *end = ' ';
    return cw_fail(err, "%s failed: %s", program, *text ? text : "it did not say why");
}

/* Returns 0 or an errno. */
static int spawn(const struct tool_call *call, const int *streams, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    int code = posix_spawnattr_setflags(&attributes,
                                        call->survives_interrupt ? POSIX_SPAWN_SETSIGMASK : 0);
    for (int fd = 0; fd < N_STREAMS && !code; fd++)
        code = posix_spawn_file_actions_adddup2(
            &actions, streams[fd == STDOUT_FILENO && !call->answer ? STDERR_FILENO : fd], fd);
    if (!code)
        code = posix_spawnp(child, call->argv[0], &actions, &attributes, (char *const *)call->argv,
                            call->environment ? call->environment : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static bool spawn_and_wait(const struct tool_call *call, const int *streams, struct cw_error *err)
{
    const char *program = call->argv[0];
    pid_t child = 0;
    int status = 0, code = spawn(call, streams, &child);
    if (code)
        return cw_fail(err, "cannot start %s: %s; %s", program, strerror(code), call->remedy);
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return cw_fail(err, "lost sight of %s: %s", program, strerror(errno));
    return (WIFEXITED(status) && !WEXITSTATUS(status)) ||
           fail_with_output(program, streams[STDERR_FILENO], err);
}

static bool read_answer(int output, struct blob *answer, struct cw_error *err)
{
    char part[4096];
    for (ssize_t size = 1, at = 0; size > 0; at += size)
        if ((size = pread(output, part, sizeof part, at)) < 0 ||
            !blob_add(answer, part, (size_t)size))
            return fail_no_memory(err);
    return true;
}

/* Files in memory, unlike pipes, cannot fill up while nobody reads them. */
bool run_tool(const struct tool_call *call, struct cw_error *err)
{
    int streams[N_STREAMS];
    size_t size = strlen(call->input);
    bool ok = true;
    for (int fd = 0; fd < N_STREAMS; fd++)
        ok &= (streams[fd] = memfd_create("stream", MFD_CLOEXEC)) >= 0;
    ok = (ok && pwrite(streams[STDIN_FILENO], call->input, size, 0) == (ssize_t)size) ||
         cw_fail(err, "cannot start %s: %s", call->argv[0], strerror(errno));
    ok = ok && spawn_and_wait(call, streams, err) &&
         (!call->answer || read_answer(streams[STDOUT_FILENO], call->answer, err));
    for (int fd = 0; fd < N_STREAMS; fd++)
        if (streams[fd] >= 0)
            close(streams[fd]);
    return ok;
}
