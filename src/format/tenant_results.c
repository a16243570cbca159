#include <math.h>

#include "format/job_results.h"
#include "format/tenants.h"
#include "format/write_json.h"
#include "format/write_results.h"

double tenant_interference(const struct tenant_figures *figures)
{
    return figures->flows.finished ? figures->flows.fct.avg / figures->fct_alone : NAN;
}

json_t *json_of_tenants(const struct results *results)
{
    json_t *array = json_array();
    for (size_t i = 0; results->tenants && i < results->tenants->count; i++) {
        const struct tenant *tenant = &results->tenants->items[i];
        const struct tenant_figures *figures = &results->tenant_figures[i];
        json_t *object = json_pack("{so sI}", "name", json_of_text(tenant->name), "hosts",
                                   (json_int_t)tenant->n_hosts);
        object = json_with_flows(object, &figures->flows);
        object = json_with(object, "denied", json_integer((json_int_t)figures->denied));
        object = json_with(object, "delivered_bytes", json_integer(figures->delivered));
        object = json_with(object, "fct_alone_ns", json_of_figure(figures->fct_alone / CW_NS));
        object = json_with(object, "interference", json_of_figure(tenant_interference(figures)));
        array = json_with_item(array, object);
    }
    return array;
}
