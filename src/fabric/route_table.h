/* The search that fills a routing table. Only routes_build() needs it. */
#ifndef FABRIC_ROUTE_TABLE_H
#define FABRIC_ROUTE_TABLE_H

#include "base/intern.h"
#include "fabric/routes.h"

/* Makes `table`, `distance` and the groups. `sets` holds each set as an array of switch nodes. */
bool route_table_fill(struct routes *routes, const struct intern_pool *sets, struct cw_error *err)
    CW_CHECKED;

#endif
