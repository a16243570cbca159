#include "format/page_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/checksum.h"

#define OPENING "<!DOCTYPE html><!-- closwork "
#define CLOSING " -->\n"
#define FIRST_LINE_LENGTH (sizeof OPENING CLOSING - 1 + CHECKSUM_DIGITS)

bool page_file_is_ours(const char *path)
{
    struct stat status;
    FILE *file = lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char found[FIRST_LINE_LENGTH], expected[FIRST_LINE_LENGTH + 1] = "";
    bool whole = fread(found, sizeof found, 1, file) == 1;
    fclose(file);
    snprintf(expected, sizeof expected, OPENING "%.16s" CLOSING,
             file_checksum(path, FIRST_LINE_LENGTH).text);
    return whole && memcmp(found, expected, sizeof found) == 0;
}

bool page_file_check(const char *path, struct cw_error *err)
{
    struct stat status;
    return lstat(path, &status) != 0 || page_file_is_ours(path) ||
           fail_at(err, (struct place){ .file = path },
                   "this is not a page as closwork wrote it, so it will not be replaced; move it, "
                   "or choose another --out");
}

/* Returns 0, or the cause of the failure. */
static int write_staged(const char *path, const char *const *parts)
{
    unlink(path); /* A killed process may have left one. */
    FILE *file = fopen(path, "wbxe");
    if (!file)
        return errno;
    fprintf(file, OPENING "%*s" CLOSING, CHECKSUM_DIGITS, "");
    for (; *parts; parts++)
        fputs(*parts, file);
    bool ok = fflush(file) == 0 && !ferror(file) &&
              fseek(file, sizeof OPENING - 1, SEEK_SET) == 0 &&
              fputs(file_checksum(path, FIRST_LINE_LENGTH).text, file) >= 0;
    int code = ok ? 0 : errno;
    return fclose(file) != 0 && !code ? errno : code;
}

bool page_file_write(const char *path, const char *const *parts, struct cw_error *err)
{
    if (!page_file_check(path, err))
        return false;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *staged;
    if (asprintf(&staged, "%.*s.closwork-new-%.200s", (int)(name - path), path, name) < 0)
        return fail_no_memory(err);
    int code = write_staged(staged, parts);
    if (!code && rename(staged, path) != 0)
        code = errno;
    if (code)
        unlink(staged);
    free(staged);
    return !code || fail_at(err, (struct place){ .file = path },
                            "cannot write: %s; `closwork report --out FILE` can put the page "
                            "elsewhere",
                            strerror(code));
}
