/* A result file is written under a temporary name, and gets its own when all are whole. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "format/checksum.h"
#include "format/folder_parts.h"
#include "format/whole_file.h"
#include "format/write_json.h"

struct file_path folder_file(const char *folder, const char *prefix, const char *name)
{
    struct file_path path;
    snprintf(path.text, sizeof path.text, "%.3800s/%.16s%.255s", folder, prefix, name);
    return path;
}

static struct file_path staged_path(const struct result_folder *folder, const char *name)
{
    return folder_file(folder->path, ".closwork-new-", name);
}

bool fail_folder_file(const char *path, const char *action, int code, struct cw_error *err)
{
    bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    return fail_at(err, (struct place){ .file = path }, "cannot %s: %s; %s", action, strerror(code),
                   full ? "free some space, or choose another folder for the results"
                        : "choose another folder for the results");
}

FILE *stage_open(const struct result_folder *folder, const char *name, struct cw_error *err)
{
    struct file_path path = staged_path(folder, name);
    unlink(path.text); /* A killed run may have left one. */
    FILE *file = fopen(path.text, "wbxe");
    if (!file)
        fail_folder_file(folder->path, "write in this folder", errno, err);
    return file;
}

bool stage_close(const struct result_folder *folder, const char *name, FILE *file, bool written,
                 struct cw_error *err)
{
    /* Runs come by the thousand and can be repeated. What lists them must outlast a power cut. */
    bool flushed = folder->subfolders && written ? flush_to_disk(file) : fflush(file) == 0;
    int code = !flushed || ferror(file) ? errno : 0;
    if (fclose(file) != 0 && !code)
        code = errno;
    return written && (!code || fail_folder_file(folder_file(folder->path, "", name).text, "write",
                                                 code, err));
}

json_t *with_checksum(json_t *checksums, const struct result_folder *folder, const char *name)
{
    struct short_text sum = file_checksum(staged_path(folder, name).text, 0);
    return json_with(checksums, name, *sum.text ? json_string(sum.text) : NULL);
}

bool stage_publish(const struct result_folder *folder, const char *name, struct cw_error *err)
{
    struct file_path path = folder_file(folder->path, "", name);
    return rename(staged_path(folder, name).text, path.text) == 0 ||
           fail_folder_file(path.text, "write", errno, err);
}

void stage_remove(const struct result_folder *folder, const char *name)
{
    unlink(staged_path(folder, name).text);
}
