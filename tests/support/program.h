/* Runs the real program, through the shell, as a user would. */
#ifndef SUPPORT_PROGRAM_H
#define SUPPORT_PROGRAM_H

#include <jansson.h>

#include "support/files.h"

/* Long output is cut. */
struct outcome {
    int status;
    char out[1 << 16], err[1 << 13];
};

/* In the folder of the temporary files, with `closwork` on the path. */
struct outcome shell(const char *format, ...) CW_PRINTF(1, 2);

/* The command exits with the status, and `part` is in its standard error. */
#define assert_exits(command, expected, part)                                                      \
    check_exits((command), (expected), (part), __FILE__, __LINE__)
#define assert_runs(command) assert_exits((command), 0, "")

void check_exits(const char *command, int expected, const char *part, const char *file, int line);

/* A member of a temporary JSON file, by a path such as "flows.total". True is 1. */
double json_figure(const char *name, const char *path);

#endif
