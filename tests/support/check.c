#include "support/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_ok(bool ok, const struct cw_error *err, const char *file, int line)
{
    if (ok)
        return;
    print_error("unexpected failure: %s\n", err->message);
    _fail(file, line);
}

void check_refused(bool ok, const struct cw_error *err, const char *text, const char *file,
                   int line)
{
    if (ok) {
        print_error("succeeded, but should have failed with '%s'\n", text);
        _fail(file, line);
    }
    check_contains(err->message, text, file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("'%s' is not in: %s\n", part, text);
    _fail(file, line);
}

void check_near(double value, double expected, double share, const char *file, int line)
{
    if (fabs(value - expected) <= fabs(expected) * share)
        return;
    print_error("%.9g is not within %g%% of %.9g\n", value, 100 * share, expected);
    _fail(file, line);
}

struct path shared_path(const char *name)
{
    struct path path;
    const char *folder = getenv("CLOSWORK_PUBLIC_FILES");
    snprintf(path.text, sizeof path.text, "%s/%s",
             folder && *folder ? folder : SOURCE_DIR "/../shared", name);
    if (access(path.text, R_OK) != 0) {
        print_message("skipped: no public file %s; CLOSWORK_PUBLIC_FILES names their folder\n",
                      path.text);
        skip();
    }
    return path;
}
