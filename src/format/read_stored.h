/* Reads folders of results back, for their pages. No input file of the runs is needed. */
#ifndef FORMAT_READ_STORED_H
#define FORMAT_READ_STORED_H

#include <limits.h>

#include "format/read_json.h"

#define SWEEP_MANIFEST "sweep.json"

struct stored_path {
    char text[PATH_MAX];
};

struct stored_path stored_path(const char *folder, const char *name);
bool stored_file_exists(const char *folder, const char *name);

/* Each output is the caller's to free, also after a failure. */

/* One of our JSON files, of a format that this version knows. */
bool read_stored_json(const char *folder, const char *name, json_t **value, struct cw_error *err)
    CW_CHECKED;
/* Of the folder's scenario.yaml. */
bool read_stored_settings(const char *folder, json_t **settings, struct cw_error *err) CW_CHECKED;
/* The names of a comparison's subfolders; NULL if the folder has none. */
bool read_stored_subfolders(const char *folder, json_t **names, struct cw_error *err) CW_CHECKED;
/* Its charts.json. Without that file, the same object with only "summary" and "settings". */
bool read_stored_run(const char *folder, json_t **run, struct cw_error *err) CW_CHECKED;
/* The outline of sweep.json, and the "combinations" of comparison.csv as far as a page needs. */
bool read_stored_sweep(const char *folder, json_t **sweep, struct cw_error *err) CW_CHECKED;

#endif
