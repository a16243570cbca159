/* Paths that one file gives for another. Results are the caller's to free, and NULL on failure. */
#ifndef FORMAT_PATHS_H
#define FORMAT_PATHS_H

#include "base/error.h"

/*
 * `path` made absolute from the folder of `file`; from the working directory if `file` is NULL or a
 * pipe. It need not exist. `~/` is the user's home.
 */
char *path_beside(const char *file, const char *path, struct cw_error *err);

#endif
