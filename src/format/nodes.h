/* Nodes as input files name them. */
#ifndef FORMAT_NODES_H
#define FORMAT_NODES_H

#include "fabric/node_list.h"
#include "format/table.h"

/* The message has no place: add it with fail_within(). */
bool find_node(const struct topology *topology, const char *name, uint32_t *node,
               struct cw_error *err) CW_CHECKED;

/*
 * If all nodes of an unfinished topology are named, and the names are 0 to n - 1, they take those
 * numbers, on which hashes and traffic depend.
 */
bool number_by_names(struct topology *topology, struct cw_error *err) CW_CHECKED;

/* The host, or the switch, that a cell names. */
bool table_node(const struct table *table, size_t column, const struct topology *topology,
                bool is_switch, uint32_t *node, struct cw_error *err) CW_CHECKED;

#endif
