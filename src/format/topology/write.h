/* Writes a topology in any format that the readers take. */
#ifndef FORMAT_TOPOLOGY_WRITE_H
#define FORMAT_TOPOLOGY_WRITE_H

#include <stdio.h>

#include "base/error.h"
#include "fabric/topology.h"

#define TOPOLOGY_FORMATS "csv|ns3|yaml|dot|simai|containerlab|ibnetdiscover|slurm"

/* In the order of TOPOLOGY_FORMATS. */
enum topology_format {
    TOPOLOGY_CSV,
    TOPOLOGY_NS3,
    TOPOLOGY_YAML,
    TOPOLOGY_DOT,
    TOPOLOGY_SIMAI,
    TOPOLOGY_CONTAINERLAB,
    TOPOLOGY_IBNETDISCOVER,
    TOPOLOGY_SLURM,
    N_TOPOLOGY_FORMATS,
};

/* `losses` gets a line for each thing that the format cannot hold. ferror() tells of a failed
 * write. */
bool write_topology(FILE *file, const struct topology *topology, enum topology_format format,
                    struct notes *losses, struct cw_error *err) CW_CHECKED;

/* The same for CSV, without a word of losses. */
void write_topology_csv(FILE *file, const struct topology *topology);

#endif
