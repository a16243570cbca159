/* Schemes from shared objects. Their code stays loaded until the process ends. */
#ifndef RUN_PLUGIN_H
#define RUN_PLUGIN_H

#include "scheme/registry.h"

/* Adds all of the file's schemes, or none. `path` has a slash. */
bool plugin_load(struct scheme_catalog *catalog, const char *path, struct cw_error *err) CW_CHECKED;

/* A catalog that is filled here owns its tables. The caller frees `copy`, also after a failure. */
bool catalog_copy(struct scheme_catalog *copy, const struct scheme_catalog *catalog,
                  struct cw_error *err) CW_CHECKED;
void catalog_free(struct scheme_catalog *catalog);

#endif
