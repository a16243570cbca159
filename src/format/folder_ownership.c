/* Which files of a folder are results of ours, and so may be replaced or removed. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/checksum.h"
#include "format/folder_parts.h"
#include "format/page_file.h"
#include "format/read_json.h"

bool path_has_type(const char *path, mode_t type)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

bool is_empty_file(const char *folder, const char *name)
{
    struct stat status;
    return lstat(folder_file(folder, "", name).text, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size == 0;
}

static bool is_plain_name(const char *name)
{
    return name && *name && *name != '.' && !strchr(name, '/');
}

json_t *read_manifest(const char *folder, const char *name)
{
    struct file_path path = folder_file(folder, "", name);
    struct cw_error ignored;
    json_t *manifest = NULL;
    if (!path_has_type(path.text, S_IFREG) || !read_json_file(path.text, &manifest, &ignored))
        return NULL;
    const char *program = json_string_value(json_object_get(manifest, "program"));
    if (program && strcmp(program, "closwork") == 0)
        return manifest;
    json_decref(manifest);
    return NULL;
}

static bool is_ours(const char *folder, const json_t *manifest, const char *name)
{
    struct file_path path = folder_file(folder, "", name);
    const char *sum = json_string_value(json_object_get(json_object_get(manifest, "files"), name));
    return sum && is_plain_name(name) && path_has_type(path.text, S_IFREG) &&
           (is_empty_file(folder, name) || strcmp(sum, file_checksum(path.text, 0).text) == 0);
}

static bool check_not_input(const struct result_folder *folder, const char *path,
                            struct cw_error *err)
{
    struct stat status, input;
    if (stat(path, &status) != 0)
        return true;
    for (size_t i = 0; i < folder->inputs.count; i++)
        if (stat(folder->inputs.items[i].value, &input) == 0 && input.st_dev == status.st_dev &&
            input.st_ino == status.st_ino)
            return fail_at(err, (struct place){ .file = path },
                           "the results would replace this input of the run; choose another "
                           "folder for them");
    return true;
}

bool check_replaceable(const struct result_folder *folder, const json_t *manifest, const char *name,
                       struct cw_error *err)
{
    struct file_path path = folder_file(folder->path, "", name);
    struct stat status;
    if (!check_not_input(folder, path.text, err))
        return false;
    bool is_manifest = strcmp(name, RUN_MANIFEST) == 0 || strcmp(name, SWEEP_MANIFEST) == 0;
    bool ours = is_manifest ? manifest != NULL : is_ours(folder->path, manifest, name);
    if (ours || lstat(path.text, &status) != 0)
        return true;
    bool listed = json_object_get(json_object_get(manifest, "files"), name);
    return fail_at(err, (struct place){ .file = path.text },
                   "%s, so it will not be replaced; move it, or choose another folder for the "
                   "results",
                   listed ? "this file has changed since closwork wrote it"
                          : "this is not a result of an earlier run into this folder");
}

bool visit_files(const struct result_folder *folder, const char *path, json_t *manifest,
                 enum visit visit, struct cw_error *err)
{
    json_t *files = json_object_get(manifest, "files");
    for (void *at = json_object_iter(files); at; at = json_object_iter_next(files, at)) {
        const char *name = json_object_iter_key(at);
        struct file_path file = folder_file(path, "", name);
        if (!check_not_input(folder, file.text, err))
            return false;
        if (visit == VISIT_TO_REMOVE && is_ours(path, manifest, name) && unlink(file.text) != 0)
            return fail_folder_file(file.text, "remove this earlier result", errno, err);
    }
    struct file_path page = folder_file(path, "", PAGE_FILE);
    if (manifest && visit == VISIT_TO_REMOVE && page_file_is_ours(page.text) &&
        unlink(page.text) != 0)
        return fail_folder_file(page.text, "remove this earlier result", errno, err);
    return true;
}

static bool has_name(const json_t *names, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_equal(json_array_get(names, i), name))
            return true;
    return false;
}

bool visit_subfolders(const struct result_folder *folder, const json_t *names, enum visit visit,
                      struct cw_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(names); i++) {
        const json_t *name = json_array_get(names, i);
        if (!is_plain_name(json_string_value(name)))
            continue;
        struct file_path path = folder_file(folder->path, "", json_string_value(name));
        json_t *manifest =
            path_has_type(path.text, S_IFDIR) ? read_manifest(path.text, RUN_MANIFEST) : NULL;
        ok = visit_files(folder, path.text, manifest, visit, err);
        if (ok && manifest && visit == VISIT_TO_REMOVE) {
            unlink(folder_file(path.text, "", RUN_MANIFEST).text);
            if (!has_name(folder->subfolders, name))
                rmdir(path.text); /* It stays if the user has put something there. */
        }
        json_decref(manifest);
    }
    return ok;
}
