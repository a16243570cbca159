/*
 * A folder of results. Its run.json lists the other files with their checksums, and only a file
 * that still matches, or is empty, is ours to replace. New files are written under temporary names;
 * then the old ones go, then run.json is replaced, then the new ones get their names. So wherever
 * the process dies, the folder holds whole files of one run.
 */
#ifndef FORMAT_WRITE_FOLDER_H
#define FORMAT_WRITE_FOLDER_H

#include "base/settings.h"
#include "format/results.h"
#include "format/sweep_results.h"
#include "format/write_trace.h"

struct result_folder;

/*
 * Creates and locks the folder, and checks that results could be written now. The values of
 * `inputs` are the paths of the run's input files, which are never replaced.
 *
 * `subfolders` is NULL for the files of one run. Otherwise the folder only lists those names, up
 * to a NULL, and each is opened as a folder of its own. The caller closes it, also after a failure.
 */
bool result_folder_open(const char *path, const char *const *subfolders,
                        const struct settings *inputs, struct result_folder **folder,
                        struct cw_error *err) CW_CHECKED;
/* Files for a run's trace. They stay the folder's, and get their names with the other results. */
bool result_folder_open_trace(struct result_folder *folder, struct trace_files *files,
                              struct cw_error *err) CW_CHECKED;
const char *result_folder_path(const struct result_folder *folder);
/* Replaces what an earlier run left, in its subfolders too. `results` is NULL for a list. */
bool result_folder_write(struct result_folder *folder, const struct results *results,
                         struct cw_error *err) CW_CHECKED;
/* Leaves out the files with an entry per flow, link or moment. */
void result_folder_keep_brief(struct result_folder *folder);

/* Whether a power cut has emptied one of a run's results. */
bool result_folder_has_empty_file(const char *path);
/* Removes a run's files if its run.json is empty. Only for a folder that the user did not name. */
void result_folder_clear_if_unlisted(const char *path);

/* A sweep's folder is opened as an empty list. Its sweep.json takes the part of run.json. */
bool result_folder_check_sweep(const struct result_folder *folder, struct cw_error *err) CW_CHECKED;
bool result_folder_write_sweep(const struct result_folder *folder,
                               const struct sweep_results *results, struct cw_error *err)
    CW_CHECKED;

/* Removes the folder if it was made for results that never came. */
void result_folder_close(struct result_folder *folder);

#endif
