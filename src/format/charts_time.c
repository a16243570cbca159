/* The parts of charts.json that come from the timeline. A value covers the time between samples. */
#include "fabric/link_name.h"
#include "format/charts.h"
#include "format/fairness.h"
#include "format/ranking.h"
#include "format/write_json.h"

#define N_LINKS_FOLLOWED 4
#define N_COLLISIONS MAX_RANKED

static json_t *with_measure(json_t *columns, const char *key, double value)
{
    json_t *column = json_object_get(columns, key);
    column = column ? json_incref(column) : json_array();
    return json_with(columns, key, json_with_item(column, json_of_measure(value)));
}

/* The last sample is at the run's end; so short a step would be all noise, and joins the one
 * before. */
static size_t next_sample(const struct timeline *timeline, size_t i)
{
    const struct timeline_sample *samples = timeline->samples;
    bool last_is_short =
        i + 3 == timeline->count &&
        samples[i + 2].time - samples[i + 1].time < (samples[i + 1].time - samples[i].time) / 2;
    return i + 1 + last_is_short;
}

static double to_gbps(int64_t bytes, double picoseconds)
{
    return picoseconds > 0 ? (double)bytes * 8000 / picoseconds : 0;
}

static json_t *with_port(json_t *columns, const struct port_totals *from,
                         const struct port_totals *to, double step)
{
    columns = with_measure(columns, "queue_bytes", (to->queue_area - from->queue_area) / step);
    return with_measure(columns, "paused", (double)(to->paused - from->paused) / step);
}

static double step_between(const struct timeline *timeline, size_t from, size_t to)
{
    return (double)cw_max(timeline->samples[to].time - timeline->samples[from].time, 1);
}

static json_t *with_hosts(json_t *columns, const struct host_totals *from,
                          const struct host_totals *to, double step)
{
    columns =
        with_measure(columns, "nic_buffer_bytes", (to->buffer_area - from->buffer_area) / step);
    return with_measure(columns, "cpu_lost_gbyte_s",
                        (to->cpu_withheld - from->cpu_withheld) / step * CW_NS);
}

json_t *json_of_timeline(const struct results *results)
{
    const struct timeline *timeline = results->sim.timeline;
    json_t *columns = json_object(), *ends = json_array();
    for (size_t i = 0, j; (j = next_sample(timeline, i)) < timeline->count; i = j) {
        const struct timeline_sample *from = &timeline->samples[i], *to = &timeline->samples[j];
        double step = step_between(timeline, i, j);
        ends = json_with_item(ends, json_real(step_between(timeline, 0, j) / CW_NS));
        columns = with_measure(columns, "goodput_gbps",
                               to_gbps(to->bytes_delivered - from->bytes_delivered, step));
        columns = with_port(columns, &from->all_ports, &to->all_ports, step);
        if (results->sim.hosts)
            columns = with_hosts(columns, &from->all_hosts, &to->all_hosts, step);
        columns = with_measure(columns, "longest_queue_bytes", (double)to->longest_queue);
        for (enum queue_cause cause = 0; cause < N_QUEUE_CAUSES; cause++)
            columns = with_measure(columns, queue_cause_names[cause],
                                   (to->area_by_cause[cause] - from->area_by_cause[cause]) / step);
    }
    return json_with(columns, "end_ns", ends);
}

static json_t *json_of_named_link(const struct topology *topology, size_t port)
{
    return json_pack("{so}", "name",
                     json_of_excerpt(link_name_of(topology, port).text, 2 * LONGEST_NAME));
}

static json_t *json_of_link_timeline(const struct results *results, size_t port)
{
    const struct timeline *timeline = results->sim.timeline;
    size_t n_ports = 2 * (size_t)results->topology->n_links;
    json_t *columns = json_of_named_link(results->topology, port);
    for (size_t i = 0, j; timeline->ports && (j = next_sample(timeline, i)) < timeline->count;
         i = j) {
        const struct port_totals *from = &timeline->ports[i * n_ports + port],
                                 *to = &timeline->ports[j * n_ports + port];
        double step = step_between(timeline, i, j);
        columns = with_measure(columns, "rate_gbps", to_gbps(to->bytes - from->bytes, step));
        columns = with_port(columns, from, to, step);
    }
    return columns;
}

/* By mean queue. Links without one come after all others, by their load. */
json_t *json_of_link_timelines(const struct results *results)
{
    struct ranking ranking = { .limit = N_LINKS_FOLLOWED };
    for (size_t port = 0; port < 2 * (size_t)results->topology->n_links; port++)
        ranking_offer(&ranking, port,
                      results->sim.ports[port].mean_queue + results_utilisation(results, port));
    json_t *array = json_array();
    for (size_t i = 0; i < ranking.count; i++)
        array = json_with_item(array, json_of_link_timeline(results, ranking.items[i]));
    return array;
}

/* Null where the flow did not run. */
static json_t *json_of_flow_timeline(const struct results *results, size_t number)
{
    const struct timeline *timeline = results->sim.timeline;
    const struct charted_flow *flow = &timeline->fairness.charted[number];
    json_t *rates = json_array(), *ratios = json_array();
    for (size_t i = 0, j; (j = next_sample(timeline, i)) < timeline->count; i = j) {
        struct flow_totals from = timeline->samples[i].fairness.flows[number],
                           to = timeline->samples[j].fairness.flows[number];
        int64_t bytes = to.delivered - from.delivered;
        double due = to.due - from.due, gbps = to_gbps(bytes, step_between(timeline, i, j));
        rates = json_with_item(rates, due > 0 ? json_of_measure(gbps) : json_null());
        ratios = json_with_item(ratios, json_of_ratio((double)bytes, due));
    }
    return json_pack("{sI so so so so}", "id", (json_int_t)flow->id, "from",
                     json_of_node(results->topology, flow->src), "to",
                     json_of_node(results->topology, flow->dst), "goodput_gbps", rates, "of_share",
                     ratios);
}

json_t *json_of_rates(const struct results *results)
{
    const struct timeline *timeline = results->sim.timeline;
    if (!timeline->fairness.measured)
        return json_null();
    json_t *flows = json_array(), *indices = json_array();
    for (size_t i = 0; i < timeline->fairness.n_flows && i < MAX_CHARTED_FLOWS; i++)
        flows = json_with_item(flows, json_of_flow_timeline(results, i));
    for (size_t i = 0, j; (j = next_sample(timeline, i)) < timeline->count; i = j) {
        const struct fairness_totals *from = &timeline->samples[i].fairness,
                                     *to = &timeline->samples[j].fairness;
        indices = json_with_item(indices, json_of_ratio(to->jain_area - from->jain_area,
                                                        (double)(to->contended - from->contended)));
    }
    return json_pack("{sI so so so}", "n_flows", (json_int_t)timeline->fairness.n_flows, "flows",
                     flows, "jain_index", indices, "phases", json_of_phases(results));
}

static json_t *json_of_collision(const struct results *results, size_t port)
{
    const struct topology *topology = results->topology;
    const struct collision *collision = &results->sim.timeline->collisions[port];
    json_t *pairs = json_array();
    for (uint32_t i = 0; i < collision->n_flows && i < COLLIDERS_NAMED; i++)
        pairs = json_with_item(pairs, json_pack("[oo]", json_of_node(topology, collision->src[i]),
                                                json_of_node(topology, collision->dst[i])));
    json_t *object = json_pack(
        "{sb sf sI si so so}", "last_hop", !topology->nodes[topology->ports[port].peer].is_switch,
        "time_ns", (double)(collision->time - results->sim.first_start) / CW_NS, "queue_bytes",
        (json_int_t)collision->queue, "flows", (int)collision->n_flows, "pairs", pairs,
        "utilisation", json_of_measure(results_utilisation(results, port)));
    return json_with(object, "link", json_of_named_link(topology, port));
}

json_t *json_of_collisions(const struct results *results)
{
    const struct collision *collisions = results->sim.timeline->collisions;
    struct ranking ranking = { .limit = N_COLLISIONS };
    for (size_t port = 0; port < 2 * (size_t)results->topology->n_links; port++)
        if (collisions[port].n_flows > 1)
            ranking_offer(&ranking, port, (double)collisions[port].queue);
    json_t *array = json_array();
    for (size_t i = 0; i < ranking.count; i++)
        array = json_with_item(array, json_of_collision(results, ranking.items[i]));
    return array;
}
