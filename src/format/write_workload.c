#include "format/write_workload.h"

#include <inttypes.h>

#include "format/write_csv.h"

static bool has_more(FILE *file, const struct workload *workload)
{
    return workload->ops->next_start(workload) != CW_NEVER && !ferror(file);
}

bool write_workload_ns3(FILE *file, struct workload *workload, uint64_t n_flows,
                        struct cw_error *err)
{
    fprintf(file, "%" PRIu64 "\n", n_flows);
    while (has_more(file, workload)) {
        struct flow flow;
        if (!workload->ops->take(workload, &flow, err))
            return false;
        fprintf(file, "%" PRIu32 " %" PRIu32 " %u %" PRId64 " %s\n", flow.src, flow.dst,
                flow.traffic_class, flow.bytes, format_decimal(flow.start, CW_SECOND).text);
    }
    return true;
}

bool write_workload_csv(FILE *file, struct workload *workload, const struct topology *topology,
                        struct cw_error *err)
{
    struct csv_writer csv = { .file = file };
    bool with_class = workload->classes != 1 << DEFAULT_TRAFFIC_CLASS;
    fprintf(file, "src,dst,bytes,start_ns%s\n", with_class ? ",class" : "");
    while (has_more(file, workload)) {
        struct flow flow;
        if (!workload->ops->take(workload, &flow, err))
            return false;
        csv_put_node(&csv, topology, flow.src);
        csv_put_node(&csv, topology, flow.dst);
        csv_put_count(&csv, (uint64_t)flow.bytes);
        csv_put_ns(&csv, flow.start);
        if (with_class)
            csv_put_count(&csv, flow.traffic_class);
        csv_end_row(&csv);
    }
    csv_flush(&csv);
    return true;
}
