/* The connections of a workload, and a workload that uses the ports chosen for them. */
#ifndef PLAN_STEER_CONNECTIONS_H
#define PLAN_STEER_CONNECTIONS_H

#include "base/map.h"
#include "plan/steer/steer.h"
#include "workload/workload.h"

bool steered_add(struct steered_list *list, struct steered connection, struct cw_error *err)
    CW_CHECKED;

/*
 * Adds them to an empty list, and stops once that has more than MAX_STEERED. This uses up a
 * workload of flows, but not one of jobs.
 */
bool list_connections(struct workload *workload, struct steered_list *list, struct cw_error *err)
    CW_CHECKED;

/* Rows by connection. One that has neither a flow nor a queue pair serves its whole host pair. */
struct port_table {
    struct steered_list rows;
    struct map index;
    uint32_t *paths; /* by row: a checksum of the planned path, or 0; NULL if there is no file */
};

/* Once all rows are there. `*repeated` is the first that an earlier one contradicts, or NULL. */
bool port_table_index(struct port_table *table, const struct steered **repeated,
                      struct cw_error *err) CW_CHECKED;
/* NULL if no row serves the connection. */
const struct steered *port_table_find(const struct port_table *table,
                                      const struct steered *connection);
void port_table_free(struct port_table *table);

/* Replaces `*workload`, if need be, by one that owns it. It may take over the table's content. */
bool workload_use_ports(struct workload **workload, struct port_table *table, struct cw_error *err)
    CW_CHECKED;

#endif
