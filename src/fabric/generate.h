/* Topologies from a SPEC. Hosts are numbered from 0, then the switches, tier by tier. */
#ifndef FABRIC_GENERATE_H
#define FABRIC_GENERATE_H

#include "base/spec.h"
#include "fabric/topology.h"

/* NULL past the last. */
const struct spec_kind *topology_kind(size_t index);
bool topology_is_spec(const char *text);
/* What had to be assumed, if the text is the SPEC of a published fabric; else NULL. */
const char *topology_assumptions(const char *text);

/* Leaves `topology` finished. The caller frees it, also after a failure. */
bool topology_generate(const char *spec, struct topology *topology, struct cw_error *err)
    CW_CHECKED;

#endif
