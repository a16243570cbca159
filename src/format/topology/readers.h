/*
 * A reader for each format of topology. Each leaves the import's topology unfinished, or fills a
 * draft for the caller to build.
 */
#ifndef FORMAT_TOPOLOGY_READERS_H
#define FORMAT_TOPOLOGY_READERS_H

#include "format/table.h"
#include "format/topology/draft.h"
#include "format/yaml_tree.h"

#define TOPOLOGY_FORMAT 1

/* Of link_columns, and the order of a link that is written as a list. */
enum link_column {
    LINK_A,
    LINK_B,
    LINK_RATE,
    LINK_DELAY,
    LINK_LOSS,
    LINK_A_KIND,
    LINK_B_KIND,
};

/* Whether a line shows a file to be of that format. */
bool starts_dot(const char *line);
bool starts_ibnetdiscover(const char *line);
bool starts_slurm(const char *line);
bool starts_simai_topology(const struct fields *row);

/* These start where open_input() has left the table. */
bool read_csv_topology(struct table *table, struct import *import, struct cw_error *err) CW_CHECKED;
bool read_ns3_topology(struct table *table, struct import *import, struct cw_error *err) CW_CHECKED;
bool read_dot(struct text *text, struct draft *draft, struct cw_error *err) CW_CHECKED;
bool read_ibnetdiscover(struct text *text, struct draft *draft, struct cw_error *err) CW_CHECKED;
bool read_slurm(struct text *text, struct draft *draft, struct cw_error *err) CW_CHECKED;

bool read_yaml_topology(const struct tree_node *root, struct import *import, struct cw_error *err)
    CW_CHECKED;
/* `lab` is the value of the key `topology`. */
bool read_containerlab(const struct tree_node *lab, struct draft *draft, struct cw_error *err)
    CW_CHECKED;

/* The rate, delay and loss of a table's row. */
bool read_link_values(struct table *table, struct link *link, struct cw_error *err) CW_CHECKED;
/* Takes the value if `key` is a name for a link's rate, delay or loss. The message has no place. */
bool read_link_attribute(const char *key, const char *value, struct link *link,
                         struct cw_error *err) CW_CHECKED;

/* Copies SimAI's graph into the import's topology, with a server in place of its NVSwitches. */
bool fold_nvswitches(const struct topology *graph, const bool *is_nvswitch, struct import *import,
                     struct cw_error *err) CW_CHECKED;

#endif
