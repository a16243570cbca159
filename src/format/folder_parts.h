/* The inside of a result folder, for the files that implement write_folder.h. */
#ifndef FORMAT_FOLDER_PARTS_H
#define FORMAT_FOLDER_PARTS_H

#include <limits.h>
#include <sys/types.h>

#include "format/write_folder.h"
#include "format/write_json.h"

#define RUN_MANIFEST "run.json"
#define N_TRACE_FILES 2

struct result_folder {
    char *path;
    int lock;
    bool created, traced, brief;
    json_t *subfolders; /* NULL for the files of one run */
    struct settings inputs;
    FILE *traces[N_TRACE_FILES]; /* while they are open */
};

/* The folder's own path leaves room for a subfolder and a name. */
struct file_path {
    char text[PATH_MAX];
};

/* ---- Files under temporary names: folder_staging.c ---- */

struct file_path folder_file(const char *folder, const char *prefix, const char *name);
bool fail_folder_file(const char *path, const char *action, int code, struct cw_error *err);

FILE *stage_open(const struct result_folder *folder, const char *name, struct cw_error *err);
/* `written` is the writer's own verdict. */
bool stage_close(const struct result_folder *folder, const char *name, FILE *file, bool written,
                 struct cw_error *err) CW_CHECKED;
/* Adds that of a staged file, as json_with() does. */
json_t *with_checksum(json_t *checksums, const struct result_folder *folder, const char *name);
bool stage_publish(const struct result_folder *folder, const char *name, struct cw_error *err)
    CW_CHECKED;
void stage_remove(const struct result_folder *folder, const char *name);

/* ---- What earlier runs left: folder_ownership.c ---- */

enum visit {
    VISIT_TO_CHECK,
    VISIT_TO_REMOVE,
};

bool path_has_type(const char *path, mode_t type);
/* No result is empty, unless a power cut has left its name without its content. */
bool is_empty_file(const char *folder, const char *name);
/* NULL unless there is one of ours. */
json_t *read_manifest(const char *folder, const char *name);
/* Nothing has that name, or a file that is ours and no input. `manifest` may be NULL. */
bool check_replaceable(const struct result_folder *folder, const json_t *manifest, const char *name,
                       struct cw_error *err) CW_CHECKED;
/* Those that the manifest lists, and the page. */
bool visit_files(const struct result_folder *folder, const char *path, json_t *manifest,
                 enum visit visit, struct cw_error *err) CW_CHECKED;
bool visit_subfolders(const struct result_folder *folder, const json_t *names, enum visit visit,
                      struct cw_error *err) CW_CHECKED;

#endif
