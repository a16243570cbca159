/* A plan as JSON, and back. Nodes go by name, and a node numbers its ports from 0. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/aggregation.h"
#include "format/read_json.h"
#include "format/steering.h"
#include "format/write_json.h"

#define PLAN_KIND "aggregation plan"

static json_int_t own_port(const struct topology *topology, uint32_t port)
{
    return port - topology->nodes[topology_owner(topology, port)].first_port;
}

static json_t *json_if_known(double value)
{
    return value > 0 ? json_real(value) : json_null();
}

static json_t *json_of_resource(const struct agg_problem *problem, uint32_t resource)
{
    const struct topology *topology = problem->topology;
    if (resource >= problem->n_ports)
        return json_pack("{so}", "switch",
                         json_of_node_name(topology, resource - problem->n_ports));
    return json_of_link(topology, resource);
}

static json_t *json_of_streams(const struct topology *topology, const struct agg_route *route)
{
    json_t *streams = json_array();
    for (const struct agg_hop *hop = route->hops; hop < route->hops + route->n_hops;) {
        json_t *nodes = json_pack("[o]",
                                  json_of_node_name(topology, topology_owner(topology, hop->port))),
               *ports = json_array();
        do {
            nodes =
                json_with_item(nodes, json_of_node_name(topology, topology->ports[hop->port].peer));
            ports = json_with_item(ports, json_integer(own_port(topology, hop->port)));
        } while (!hop++->ends_stream);
        streams = json_with_item(streams, json_pack("{so so}", "nodes", nodes, "ports", ports));
    }
    return streams;
}

static json_t *json_of_job(const struct agg_problem *problem, const struct agg_plan *plan,
                           uint32_t j)
{
    static const char *const changes[] = {
        [AGG_NEW] = "new", [AGG_KEPT] = "kept", [AGG_MOVED] = "moved"
    };
    const struct topology *topology = problem->topology;
    const struct agg_job *job = &problem->jobs[j];
    const struct agg_job_score *score = &plan->score.jobs[j];
    json_t *workers = json_array();
    for (uint32_t i = 0; i < job->n_workers; i++)
        workers = json_with_item(workers, json_of_node_name(topology, job->workers[i]));
    return json_pack("{so so so so sI s{sf sf sf} sf sf so ss? so}", "name",
                     json_of_text(job->name), "ps", json_of_node_name(topology, job->ps), "workers",
                     workers, "root", json_of_node_name(topology, plan->routes[j].root), "bytes",
                     (json_int_t)job->size, "gbps", "equal_share", score->equal_share,
                     "water_filling", score->water_filling, "with_results",
                     plan->with_results.jobs[j].water_filling, "communication_ns",
                     1e9 * score->communication_s, "completion_ns", 1e9 * score->completion_s,
                     "bottleneck", json_of_resource(problem, score->bottleneck), "change",
                     plan->changes ? changes[plan->changes[j]] : NULL, "streams",
                     json_of_streams(topology, &plan->routes[j]));
}

/* `tables` and `sum_ports` go by node. A row is made for each stream that enters a switch. */
static void add_rows(const struct agg_problem *problem, const struct agg_route *route,
                     const char *job, json_t **tables, uint32_t *sum_ports)
{
    const struct topology *topology = problem->topology;
    uint32_t source = NO_NODE;
    for (uint32_t i = 0; i < route->n_hops; i++)
        if (!i || route->hops[i - 1].ends_stream)
            sum_ports[topology_owner(topology, route->hops[i].port)] = route->hops[i].port;
    for (const struct agg_hop *hop = route->hops; hop < route->hops + route->n_hops; hop++) {
        const struct link_end *end = &topology->ports[hop->port];
        if (hop == route->hops || hop[-1].ends_stream)
            source = topology_owner(topology, hop->port);
        if (!topology->nodes[end->peer].is_switch)
            continue;
        bool is_root = hop->ends_stream && end->peer == route->root;
        json_t *out = is_root
                          ? json_null()
                          : json_integer(own_port(topology, hop->ends_stream ? sum_ports[end->peer]
                                                                             : hop[1].port));
        tables[end->peer] = json_with_item(
            tables[end->peer],
            json_pack("{so so si ss so}", "job", json_of_text(job), "source",
                      json_of_node_name(topology, source), "in_port", (int)end->peer_port, "action",
                      hop->ends_stream ? "add" : "forward", "out_port", out));
    }
}

static json_t *json_of_tables(const struct agg_problem *problem, const struct agg_plan *plan)
{
    const struct topology *topology = problem->topology;
    json_t **tables = (json_t **)calloc(topology->n_nodes, sizeof *tables);
    uint32_t *sum_ports = calloc(topology->n_nodes, sizeof *sum_ports);
    json_t *all = NULL;
    if (tables && sum_ports) {
        all = json_array();
        for (uint32_t s = 0; s < topology->n_switches; s++)
            tables[topology->switches[s]] = json_array();
        for (uint32_t j = 0; j < problem->n_jobs; j++)
            add_rows(problem, &plan->routes[j], problem->jobs[j].name, tables, sum_ports);
        for (uint32_t s = 0; s < topology->n_switches; s++) {
            json_t *rows = tables[topology->switches[s]];
            if (rows && !json_array_size(rows))
                json_decref(rows);
            else
                all = json_with_item(all,
                                     json_pack("{so so}", "switch",
                                               json_of_node_name(topology, topology->switches[s]),
                                               "rows", rows));
        }
    }
    free((void *)tables);
    free(sum_ports);
    return all;
}

static json_t *json_of_loads(const struct agg_problem *problem, const struct agg_score *score,
                             uint32_t first, uint32_t end)
{
    json_t *all = json_array();
    for (uint32_t resource = first; resource < end; resource++) {
        if (!score->load[resource])
            continue;
        json_t *item = json_with(json_of_resource(problem, resource),
                                 resource < problem->n_ports ? "streams" : "jobs",
                                 json_integer(score->load[resource]));
        item = json_with(item, "capacity_gbps", json_real(problem->capacity[resource]));
        all = json_with_item(all,
                             json_with(item, "carried_gbps", json_real(score->carried[resource])));
    }
    return all;
}

json_t *json_of_aggregation(const struct agg_problem *problem, const struct agg_plan *plan)
{
    const struct agg_score *score = &plan->score;
    json_t *jobs = json_array();
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        jobs = json_with_item(jobs, json_of_job(problem, plan, j));
    return json_pack("{si ss ss sb ss sb s{sf sf sf} sf so sb so so so sf sf so so so so}",
                     "format", AGG_PLAN_FORMAT, "kind", PLAN_KIND, "method",
                     agg_method_name(plan->method).text, "local_search", plan->improved,
                     "objective", problem->config.objective == AGG_TOTAL_TIME ? "time" : "rate",
                     "charge_results", problem->config.charge_results, "total_gbps", "equal_share",
                     score->equal_share, "water_filling", score->water_filling, "with_results",
                     plan->with_results.water_filling, "total_time_ns", 1e9 * score->equal_share_s,
                     "time_bound_ns", json_if_known(1e9 * plan->time_bound_s), "optimal",
                     plan->optimal, "bound_gbps", json_if_known(plan->bound), "gap",
                     plan->optimal ? json_real(0) : json_if_known(agg_gap(plan)),
                     "slowest_bound_gbps", json_if_known(plan->slowest_bound),
                     "mean_communication_ns", 1e9 * score->mean_communication_s,
                     "mean_completion_ns", 1e9 * score->mean_completion_s, "jobs", jobs, "tables",
                     json_of_tables(problem, plan), "links",
                     json_of_loads(problem, score, 0, problem->n_ports), "adders",
                     json_of_loads(problem, score, problem->n_ports, problem->n_resources));
}

json_t *json_of_agg_trial(const struct agg_problem *problem, const struct agg_plan *plan,
                          const struct agg_trial *trial)
{
    json_t *jobs = json_array(), *counters = json_object();
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        jobs = json_with_item(
            jobs, json_pack("{so sf sf sf}", "name", json_of_text(problem->jobs[j].name),
                            "planned_gbps", plan->score.jobs[j].water_filling, "with_results_gbps",
                            plan->with_results.jobs[j].water_filling, "gbps", trial->gbps[j]));
    for (int i = 0; i < N_SIM_COUNTERS; i++)
        counters =
            json_with(counters, sim_counters[i].name, json_integer(trial->result->counters[i]));
    return json_pack("{sf sf sf so so}", "from_ns", (double)trial->measured_from / CW_NS, "to_ns",
                     (double)trial->result->end / CW_NS, "total_gbps", trial->total_gbps, "jobs",
                     jobs, "counters", counters);
}

static uint32_t node_named(const struct topology *topology, const json_t *name)
{
    if (json_is_number(name))
        return topology_find(topology, format_decimal(count_of_json(name), 1).text);
    return json_is_string(name) ? topology_find(topology, json_string_value(name)) : NO_NODE;
}

static bool is_same_job(const struct topology *topology, const struct agg_job *job,
                        const json_t *stored)
{
    const json_t *workers = json_object_get(stored, "workers");
    bool same = json_array_size(workers) == job->n_workers &&
                node_named(topology, json_object_get(stored, "ps")) == job->ps;
    for (uint32_t i = 0; same && i < job->n_workers; i++) {
        uint32_t node = node_named(topology, json_array_get(workers, i));
        same = bsearch(&node, job->workers, job->n_workers, sizeof node, compare_uint32) != NULL;
    }
    return same;
}

/* The stored port, or another to the same neighbour if the ports were renumbered. AGG_NONE if none.
 */
static uint32_t find_port(const struct topology *topology, uint32_t from, uint32_t to,
                          int64_t stored)
{
    uint32_t found = AGG_NONE;
    for (uint32_t i = 0; from != NO_NODE && i < topology->nodes[from].n_ports; i++)
        if (topology_port(topology, from, i)->peer == to && (found == AGG_NONE || i == stored))
            found = topology->nodes[from].first_port + i;
    return found;
}

static bool read_route(struct agg_problem *problem, const json_t *streams, struct agg_route *route)
{
    const struct topology *topology = problem->topology;
    size_t n_hops = 0;
    for (size_t s = 0; s < json_array_size(streams); s++)
        n_hops += json_array_size(json_object_get(json_array_get(streams, s), "ports"));
    if (!AGG_TAKE(problem, route->hops, n_hops))
        return false;
    for (size_t s = 0; s < json_array_size(streams); s++) {
        const json_t *nodes = json_object_get(json_array_get(streams, s), "nodes");
        const json_t *ports = json_object_get(json_array_get(streams, s), "ports");
        for (size_t i = 0; i < json_array_size(ports); i++) {
            uint32_t port = find_port(topology, node_named(topology, json_array_get(nodes, i)),
                                      node_named(topology, json_array_get(nodes, i + 1)),
                                      count_of_json(json_array_get(ports, i)));
            if (port == AGG_NONE) {
                route->n_hops = 0;
                return true;
            }
            route->hops[route->n_hops++] =
                (struct agg_hop){ port, i + 1 == json_array_size(ports) };
        }
    }
    return true;
}

bool read_running_plan(const char *path, struct agg_problem *problem, struct agg_route **routes,
                       struct notes *warnings, struct cw_error *err)
{
    struct place file = { .file = path };
    if (!AGG_TAKE(problem, *routes, problem->n_jobs))
        return fail_no_memory(err);
    json_t *plan;
    if (!parse_json_file(path, 0, "give a plan from `closwork aggregate --json`", &plan, err))
        return false;
    json_t *jobs = json_object_get(plan, "jobs");
    const char *kind = json_string_value(json_object_get(plan, "kind"));
    size_t n_stored = json_array_size(jobs);
    bool ok = ((kind && strcmp(kind, PLAN_KIND) == 0 && n_stored) ||
               fail_at(err, file, "not a plan from `closwork aggregate --json`")) &&
              check_json_format(plan, AGG_PLAN_FORMAT, path, err);
    for (uint32_t j = 0; ok && j < problem->n_jobs; j++) {
        struct agg_route *route = &(*routes)[j];
        route->root = NO_NODE;
        for (size_t i = 0; route->root == NO_NODE && i < json_array_size(jobs); i++) {
            if (!is_same_job(problem->topology, &problem->jobs[j], json_array_get(jobs, i)))
                continue;
            route->root = problem->jobs[j].ps;
            ok = read_route(problem, json_object_get(json_array_get(jobs, i), "streams"), route) ||
                 fail_no_memory(err);
            json_array_remove(jobs, i);
        }
    }
    if (ok && json_array_size(jobs) == n_stored)
        notes_add(warnings, file,
                  "no job here has the PS and workers of one to be planned, so all are new");
    json_decref(plan);
    return ok;
}
