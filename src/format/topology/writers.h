/* A writer for each format of topology, for write_topology() to choose from. */
#ifndef FORMAT_TOPOLOGY_WRITERS_H
#define FORMAT_TOPOLOGY_WRITERS_H

#include <stdio.h>

#include "fabric/tiers.h"

struct export
{
    FILE *file;
    const struct topology *topology;
    bool with_names; /* else every node goes by its number */
    const struct tiers *tiers;
    uint32_t *marks; /* scratch space, zeroed: two for each node */
};

static inline const char *export_name(const struct export *out, uint32_t node,
                                      struct short_text *scratch)
{
    if (out->with_names)
        return topology_name(out->topology, node, scratch);
    *scratch = format_decimal(node, 1);
    return scratch->text;
}

void write_ns3_topology(const struct export *out);
void write_yaml_topology(const struct export *out);
void write_dot(const struct export *out);
void write_simai_topology(const struct export *out);
void write_containerlab(const struct export *out);
void write_ibnetdiscover(const struct export *out);
void write_slurm(const struct export *out);

#endif
