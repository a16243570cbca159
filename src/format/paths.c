#include "format/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *folder_of(const char *file)
{
    struct stat status;
    if (!file || stat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return realpath(".", NULL);
    char *path = realpath(file, NULL);
    if (!path)
        return realpath(".", NULL);
    *strrchr(path, '/') = '\0';
    return path;
}

static char *join(const char *folder, const char *path, struct cw_error *err)
{
    char *joined;
    if (asprintf(&joined, "%s%s%s", folder, *path == '/' ? "" : "/", path) >= 0)
        return joined;
    fail_no_memory(err);
    return NULL;
}

char *path_beside(const char *file, const char *path, struct cw_error *err)
{
    const char *home = getenv("HOME");
    if (*path == '/')
        return join("", path, err);
    if (strncmp(path, "~/", 2) == 0 && home)
        return join(home, path + 1, err);
    char *folder = folder_of(file);
    if (!folder) {
        cw_fail(err, "cannot tell where %.200s is: %s; give its full path", path, strerror(errno));
        return NULL;
    }
    char *joined = join(folder, path, err);
    char *tidy = joined ? realpath(joined, NULL) : NULL;
    free(folder);
    if (!tidy)
        return joined;
    free(joined);
    return tidy;
}
