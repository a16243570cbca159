/* The forms that have a file of their own, for the readers of input.h to choose from. */
#ifndef FORMAT_FORMS_H
#define FORMAT_FORMS_H

#include "base/settings.h"
#include "fabric/topology.h"
#include "format/text.h"

/* Leaves `topology` unfinished. */
bool read_yaml_topology(struct text *text, struct topology *topology, struct cw_error *err)
    CW_CHECKED;

bool read_ns3_config(struct text *text, struct settings *settings, struct notes *warnings,
                     struct cw_error *err) CW_CHECKED;

#endif
