/* The page of stored results: of runs and comparisons side by side, or of one sweep. */
#ifndef REPORT_FOLDER_PAGE_H
#define REPORT_FOLDER_PAGE_H

#include "base/error.h"

#define MAX_RUNS_ON_PAGE 64

bool write_page_of_folders(const char *const *folders, size_t count, const char *path,
                           struct cw_error *err) CW_CHECKED;
/* The report.html of one folder, from the other files in it. */
bool write_folder_page(const char *folder, struct cw_error *err) CW_CHECKED;

#endif
