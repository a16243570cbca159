#include "format/page_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "format/checksum.h"
#include "format/whole_file.h"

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
    snprintf(expected, sizeof expected, OPENING "%.16s" CLOSING,
             stream_checksum(file, FIRST_LINE_LENGTH).text);
    fclose(file);
    return whole && memcmp(found, expected, sizeof found) == 0;
}

bool page_file_check(const char *path, struct cw_error *err)
{
    struct stat status;
    /* An empty one is what a power cut leaves, and holds nothing to lose. */
    return lstat(path, &status) != 0 || (S_ISREG(status.st_mode) && !status.st_size) ||
           page_file_is_ours(path) ||
           fail_at(err, (struct place){ .file = path },
                   "this is not a page as closwork wrote it, so it will not be replaced; move it, "
                   "or choose another --out");
}

static void fill_page(FILE *file, const void *content)
{
    fprintf(file, OPENING "%*s" CLOSING, CHECKSUM_DIGITS, "");
    for (const char *const *part = content; *part; part++)
        fputs(*part, file);
    struct short_text checksum = stream_checksum(file, FIRST_LINE_LENGTH);
    if (fseek(file, sizeof OPENING - 1, SEEK_SET) == 0)
        fputs(checksum.text, file);
}

bool page_file_write(const char *path, const char *const *parts, struct cw_error *err)
{
    return page_file_check(path, err) && write_whole_file(path, fill_page, parts, err);
}
