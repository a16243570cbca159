/* JSON files, however an editor has saved them. `*value` is NULL after a failure. */
#ifndef FORMAT_READ_JSON_H
#define FORMAT_READ_JSON_H

#include <jansson.h>

#include "base/error.h"

/* `flags` are jansson's. `advice` ends the message if the file is not JSON. */
bool parse_json_file(const char *path, size_t flags, const char *advice, json_t **value,
                     struct cw_error *err) CW_CHECKED;
/* One that closwork has written. */
bool read_json_file(const char *path, json_t **value, struct cw_error *err) CW_CHECKED;
/* Fails unless its "format" is from 1 to `newest`. */
bool check_json_format(const json_t *root, int newest, const char *path, struct cw_error *err)
    CW_CHECKED;

/* A whole number of at least 0, which a script may have saved as 4.0. Anything else gives -1. */
int64_t count_of_json(const json_t *value);

#endif
