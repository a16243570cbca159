/*
 * The file of an HTML page. A page can be made again at any time and anywhere, so no manifest
 * lists it: its first line holds the checksum of the rest.
 */
#ifndef FORMAT_PAGE_FILE_H
#define FORMAT_PAGE_FILE_H

#include "base/error.h"

#define PAGE_FILE "report.html"

/* We wrote it, and nobody has changed it. */
bool page_file_is_ours(const char *path);
/* Fails if there is any other file at the path. */
bool page_file_check(const char *path, struct cw_error *err) CW_CHECKED;
/* Whole or not at all. `parts` follow the doctype, up to a NULL. */
bool page_file_write(const char *path, const char *const *parts, struct cw_error *err) CW_CHECKED;

#endif
