/*
 * The shell of every HTML page: one offline file with data, styles and scripts.
 *
 * A page has a kind. It holds the files of report/web/shell and of report/web/KIND, whose scripts
 * call section() to draw parts of the data. So no C code writes markup.
 */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include <jansson.h>

#include "base/error.h"

/* Data of this size, by html_data_size(), keeps a page under 3 MB. More is refused. */
#define HTML_MAX_DATA 2200000

/* What a user is told if the build found no chart library, or else NULL. */
const char *html_missing_charts(void);
/* The bytes that a value takes in a page. */
size_t html_data_size(const json_t *value);
/*
 * `data` is borrowed; NULL counts as a lack of memory. The page is
 * written whole or not at all, and replaces only a page of ours.
 */
bool html_write(const char *path, const char *kind, const json_t *data, struct cw_error *err)
    CW_CHECKED;

#endif
