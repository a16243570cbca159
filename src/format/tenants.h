/* The file of tenants, and their figures in summary.json. */
#ifndef FORMAT_TENANTS_H
#define FORMAT_TENANTS_H

#include "format/results.h"
#include "format/write_json.h"

#define TENANTS_FORMAT 1

/* `path` outlives the tenants. The caller frees them, also after a failure. */
bool read_tenants(const char *path, const struct topology *topology, struct tenants *tenants,
                  struct cw_error *err) CW_CHECKED;

/* Its mean completion time over that without the other tenants; NaN if unknown. */
double tenant_interference(const struct tenant_figures *figures);
/* An empty array without tenants, and NULL without memory. */
json_t *json_of_tenants(const struct results *results);

#endif
