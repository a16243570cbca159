/* The forms that have a file of their own, for the readers of input.h to choose from. */
#ifndef FORMAT_FORMS_H
#define FORMAT_FORMS_H

#include "base/settings.h"
#include "format/yaml_tree.h"

/* A map of scenario keys from the file at `path`. A key that `settings` has already is refused. */
bool read_yaml_settings(const char *path, const struct tree_node *map, struct settings *settings,
                        struct notes *warnings, struct cw_error *err) CW_CHECKED;

bool read_ns3_config(struct text *text, struct settings *settings, struct notes *warnings,
                     struct cw_error *err) CW_CHECKED;

#endif
