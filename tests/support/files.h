/* Temporary files for tests, in one folder that is removed when the program ends. */
#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include "support/check.h"

/* Only the path. `name` may lead through folders that temp_folder() has made. */
struct path temp_path(const char *name);
/* An empty folder; whatever had the name is removed first. */
struct path temp_folder(const char *name);
/* These replace a file of the same name. */
struct path temp_file(const char *name, const char *text);
struct path temp_binary_file(const char *name, const void *data, size_t size);

struct path path_in(const char *folder, const char *name);
/* The whole file, with a NUL after it. The caller frees it. */
char *file_text(const char *path);

#endif
