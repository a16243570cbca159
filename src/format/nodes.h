/* Nodes as input files name them. */
#ifndef FORMAT_NODES_H
#define FORMAT_NODES_H

#include "fabric/topology.h"

/* Without the apostrophe that keeps a spreadsheet from taking a name like `=a` for a formula. */
const char *unguarded_name(const char *cell);

/* The message has no place: add it with fail_within(). */
bool find_node(const struct topology *topology, const char *name, uint32_t *node,
               struct cw_error *err) CW_CHECKED;

/*
 * If all nodes of an unfinished topology are named, and the names are 0 to n - 1, they take those
 * numbers, on which hashes and traffic depend.
 */
bool number_by_names(struct topology *topology, struct cw_error *err) CW_CHECKED;

#endif
