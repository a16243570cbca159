/* A scenario's runs, one for each load balancer that it lists, and the folders of their results. */
#ifndef RUN_COMPARISON_H
#define RUN_COMPARISON_H

#include "format/write_folder.h"
#include "run/run.h"

#define MAX_COMPARED 64

/* Start from zero. The caller frees it, also after a failure. */
struct comparison {
    const struct scenario *scenario;
    size_t count, n_executed;
    const char *names[MAX_COMPARED + 1]; /* up to a NULL */
    struct run *runs[MAX_COMPARED];
    struct notes warnings; /* of all the runs */

    struct result_folder *top; /* holds the others, if there are several */
    struct result_folder *folders[MAX_COMPARED];
    struct trace_files traces[MAX_COMPARED]; /* in the folders, if the runs are traced */
};

/* Whatever would be refused in any of the runs is refused here. `scenario` is borrowed. */
bool comparison_prepare(struct comparison *comparison, const struct scenario *scenario,
                        struct cw_error *err) CW_CHECKED;
/* Likewise for the folder. Several runs get a subfolder each. */
bool comparison_open_folder(struct comparison *comparison, const char *path, struct cw_error *err)
    CW_CHECKED;
bool comparison_execute_next(struct comparison *comparison, const struct run_watcher *watcher,
                             struct cw_error *err) CW_CHECKED;
/* Writes the run that was executed last, if a folder is open. */
bool comparison_write_last(struct comparison *comparison, struct cw_error *err) CW_CHECKED;
void comparison_free(struct comparison *comparison);

#endif
