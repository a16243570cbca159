#include "support/program.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void take_text(const char *name, char *text, size_t size)
{
    char *whole = file_text(temp_path(name).text);
    snprintf(text, size, "%s", whole);
    free(whole);
}

struct outcome shell(const char *format, ...)
{
    char command[4096];
    va_list args;
    va_start(args, format);
    assert_in_range(vsnprintf(command, sizeof command, format, args), 0, sizeof command - 1);
    va_end(args);

    char script[] = "cd \"$1\" && PATH=\"${2%/*}:$PATH\" && eval \"$3\" >.out 2>.err </dev/null";
    struct path folder = temp_path(".");
    char *argv[] = { "sh", "-c", script, "sh", folder.text, CLOSWORK_PROGRAM, command, NULL };
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, argv, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);

    struct outcome outcome = { .status = WIFEXITED(status) ? WEXITSTATUS(status) : -1 };
    take_text(".out", outcome.out, sizeof outcome.out);
    take_text(".err", outcome.err, sizeof outcome.err);
    return outcome;
}

void check_exits(const char *command, int expected, const char *part, const char *file, int line)
{
    struct outcome outcome = shell("%s", command);
    if (outcome.status != expected) {
        print_error("`%s` gave %d, not %d: %s\n", command, outcome.status, expected, outcome.err);
        _fail(file, line);
    }
    check_contains(outcome.err, part, file, line);
}

double json_figure(const char *name, const char *path)
{
    json_t *root = json_load_file(temp_path(name).text, 0, NULL);
    const json_t *found = root;
    char parts[256];
    snprintf(parts, sizeof parts, "%s", path);
    for (char *rest = parts; rest;) {
        const char *part = strsep(&rest, ".");
        found = json_is_array(found) ? json_array_get(found, strtoul(part, NULL, 10))
                                     : json_object_get(found, part);
    }
    if (!json_is_number(found) && !json_is_boolean(found))
        fail_msg("%s has no figure %s", name, path);
    double value = json_is_true(found) ? 1 : json_number_value(found);
    json_decref(root);
    return value;
}
