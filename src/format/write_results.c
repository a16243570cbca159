#include "format/write_results.h"

#include <math.h>

#include "format/input.h"
#include "format/write_csv.h"
#include "format/write_text.h"

static void end_header(FILE *file, const struct results *results)
{
    fputs(results->sim.is_approximate ? ",approximate\n" : "\n", file);
}

static void put_flow(struct csv_writer *csv, const struct results *results,
                     const struct flow_record *flow)
{
    const struct topology *topology = results->topology;
    bool finished = flow->fct != CW_NEVER;
    csv_put_count(csv, flow->id);
    csv_put_node(csv, topology, flow->src);
    csv_put_node(csv, topology, flow->dst);
    csv_put_count(csv, (uint64_t)flow->bytes);
    csv_put_ns(csv, flow->start);
    if (finished)
        csv_put_ns(csv, flow->fct);
    else
        csv_put_text(csv, "");
    csv_put_ns(csv, flow->ideal);
    if (finished)
        csv_put_fixed(csv, (uint64_t)flow_slowdown(flow), 6);
    else
        csv_put_text(csv, "");
    csv_put_count(csv, flow->traffic_class);
    csv_put_count(csv, flow->retransmits);
    csv_put_count(csv, flow->timeouts);
    csv_put_count(csv, flow->path_moves);
    if (results->tenants) {
        uint32_t tenant = results->tenants->of_node[flow->src].tenant;
        csv_put_text(csv, tenant == NO_TENANT ? "" : results->tenants->items[tenant].name);
        csv_put_count(csv, flow_was_denied(flow));
    }
    if (results->sim.is_approximate)
        csv_put_count(csv, 1);
    csv_end_row(csv);
}

bool write_flows_csv(FILE *file, const struct results *results, struct cw_error *err)
{
    struct csv_writer csv = { .file = file };
    fputs("id,src,dst,bytes,start_ns,fct_ns,ideal_ns,slowdown,class,retransmits,timeouts,"
          "path_moves",
          file);
    fputs(results->tenants ? ",tenant,denied" : "", file);
    end_header(file, results);
    if (!spill_rewind(results->flows, err))
        return false;
    for (uint64_t left = spill_count(results->flows); left; left--) {
        const void *flow;
        if (!spill_next(results->flows, &flow, err))
            return false;
        put_flow(&csv, results, flow);
    }
    csv_flush(&csv);
    return true;
}

static void put_link(struct csv_writer *csv, const struct results *results, uint32_t node,
                     uint32_t port)
{
    const struct topology *topology = results->topology;
    size_t index = topology->nodes[node].first_port + port;
    const struct link_end *end = &topology->ports[index];
    const struct port_record *record = &results->sim.ports[index];
    csv_put_count(csv, end->link);
    csv_put_node(csv, topology, node);
    csv_put_count(csv, port);
    csv_put_node(csv, topology, end->peer);
    csv_put_count(csv, (uint64_t)topology->links[end->link].rate);
    csv_put_count(csv, (uint64_t)record->bytes);
    csv_put_fixed(csv, (uint64_t)llround(results_utilisation(results, index) * 1e6), 6);
    csv_put_count(csv, (uint64_t)record->peak_queue);
    csv_put_fixed(csv, (uint64_t)llround(record->mean_queue * 10), 1);
    csv_put_count(csv, (uint64_t)record->marks);
    csv_put_count(csv, (uint64_t)record->drops);
    csv_put_ns(csv, record->paused);
    if (results->sim.is_approximate)
        csv_put_count(csv, 1);
    csv_end_row(csv);
}

bool write_links_csv(FILE *file, const struct results *results, struct cw_error *err)
{
    (void)err;
    struct csv_writer csv = { .file = file };
    fputs("link,from,port,to,rate_bps,bytes,utilisation,peak_queue_bytes,mean_queue_bytes,marks,"
          "drops,paused_ns",
          file);
    end_header(file, results);
    for (uint32_t node = 0; node < results->topology->n_nodes; node++)
        for (uint32_t port = 0; port < results->topology->nodes[node].n_ports; port++)
            put_link(&csv, results, node, port);
    csv_flush(&csv);
    return true;
}

bool write_scenario_yaml(FILE *file, const struct results *results, struct cw_error *err)
{
    (void)err;
    fprintf(file,
            "# Every setting in force, derived ones too. `closwork run` on this file repeats the "
            "run.\nformat: %d\n",
            SCENARIO_FORMAT);
    for (size_t i = 0; i < results->settings.count; i++) {
        write_yaml_scalar(file, results->settings.items[i].key);
        fputs(": ", file);
        write_yaml_scalar(file, results->settings.items[i].value);
        fputc('\n', file);
    }
    return true;
}

bool write_summary_json(FILE *file, const struct results *results, struct cw_error *err)
{
    return write_json(file, json_of_summary(results), err);
}
