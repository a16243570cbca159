/* The content of summary.json and run.json. */
#include <math.h>
#include <stdio.h>

#include "format/fairness.h"
#include "format/host_results.h"
#include "format/job_results.h"
#include "format/tenants.h"
#include "format/write_json.h"
#include "format/write_results.h"

static const char *const endings[] = {
    [END_WORKLOAD] = "workload",
    [END_UNTIL] = "until",
    [END_STALLED] = "stalled",
    [END_INTERRUPTED] = "interrupted",
};

const char *const queue_cause_names[] = {
    [CAUSE_INCAST] = "incast",
    [CAUSE_IMBALANCE] = "imbalance",
    [CAUSE_OVERLOAD] = "overload",
    [CAUSE_BLOCKED] = "blocked",
};

static json_t *json_of_figures(const struct figures *figures, uint64_t count, double unit)
{
    if (count == 0)
        return json_pack("{sn sn sn sn sn}", "avg", "p50", "p95", "p99", "max");
    return json_pack("{sf sf sf sf sf}", "avg", round(figures->avg) / unit, "p50",
                     (double)figures->p50 / unit, "p95", (double)figures->p95 / unit, "p99",
                     (double)figures->p99 / unit, "max", (double)figures->max / unit);
}

json_t *json_with_flows(json_t *object, const struct flow_group *group)
{
    object = json_with(object, "flows",
                       json_pack("{sI sI}", "total", (json_int_t)group->total, "finished",
                                 (json_int_t)group->finished));
    object = json_with(object, "slowdown",
                       json_of_figures(&group->slowdown, group->finished, SLOWDOWN_UNIT));
    return json_with(object, "fct_ns", json_of_figures(&group->fct, group->finished, CW_NS));
}

static json_t *json_of_groups(const struct size_groups *groups)
{
    json_t *array = json_array();
    for (const struct flow_group *group = groups->items; group < groups->items + groups->count;
         group++) {
        json_t *sizes = json_pack("{sI sI}", "min_bytes", (json_int_t)group->min_bytes, "max_bytes",
                                  (json_int_t)group->max_bytes);
        array = json_with_item(array, json_with_flows(sizes, group));
    }
    return array;
}

json_t *json_of_counters(const struct cw_counter *counters, const int64_t *values)
{
    json_t *object = json_object();
    for (size_t i = 0; counters && counters[i].name; i++) {
        bool is_time = counters[i].type == CW_COUNTER_TIME;
        char key[128];
        snprintf(key, sizeof key, "%s%s", counters[i].name, is_time ? "_ns" : "");
        object = json_with(object, key, is_time ? json_of_ns(values[i]) : json_integer(values[i]));
    }
    return object;
}

static json_t *json_of_schemes(const struct results *results)
{
    json_t *object = json_object();
    FOR_CHOSEN_ROLES (role, results->schemes) {
        const struct cw_scheme *scheme = results->schemes->schemes[role];
        json_t *counters = json_of_counters(scheme->counters, results->sim.scheme_counters[role]);
        object = json_with(object, role_key(role),
                           json_pack("{ss so ss?}", "name", scheme->name, "counters", counters,
                                     "idle_reason", results_idle_reason(results, role)));
    }
    return object;
}

static json_t *json_of_congestion(const struct congestion *congestion)
{
    json_t *shares = json_object();
    for (enum queue_cause cause = 0; cause < N_QUEUE_CAUSES; cause++)
        shares = json_with(shares, queue_cause_names[cause],
                           json_real(round(congestion->shares[cause] * 1000) / 1000));
    return json_pack("{ss so so sI sI so}", "cause", congestion->cause, "shares", shares,
                     "mean_wait_ns", json_of_ns(llround(congestion->mean_wait)), "mean_queue_bytes",
                     (json_int_t)llround(congestion->mean_queue), "peak_queue_bytes",
                     (json_int_t)congestion->peak_queue, "verdict",
                     json_of_text(congestion->sentence));
}

json_t *json_of_summary(const struct results *results)
{
    const struct sim_result *sim = &results->sim;
    json_t *object = json_pack("{si sb ss}", "format", RESULTS_FORMAT, "complete",
                               results_complete(results), "ending", endings[sim->ending]);
    object = json_with(object, "approximate", json_boolean(sim->is_approximate));
    object = json_with(object, "simulated_ns", json_of_ns(results_span(results)));
    object = json_with_flows(object, &results->statistics.all);
    object = json_with(object, "jobs", json_of_jobs(results));
    object = json_with(object, "tenants", json_of_tenants(results));
    object = json_with(object, "hosts", json_of_hosts(results));
    object = json_with(object, "counters", json_of_counters(sim_counters, sim->counters));
    object = json_with(object, "congestion", json_of_congestion(&results->congestion));
    object = json_with(object, "fairness", json_of_fairness(results));
    object = json_with(object, "schemes", json_of_schemes(results));
    object = json_with(object, "size_bins", json_of_groups(&results->statistics.bins));
    object = json_with(object, "size_deciles", json_of_groups(&results->statistics.deciles));
    object = json_with(object, "failed_checks", json_of_notes(&sim->failed_checks));
    return json_with(object, "diagnosis", json_of_notes(&sim->diagnosis));
}

static double to_microseconds(double seconds)
{
    return round(seconds * 1e6) / 1e6;
}

static json_t *json_of_ranks(const struct run_cost *cost)
{
    json_t *list = json_array();
    for (const struct rank_cost *rank = cost->ranks; rank != cost->ranks + cost->n_ranks; rank++)
        list = json_with_item(list, json_pack("{sf sI sI}", "work_s", to_microseconds(rank->work),
                                              "sent_bytes", (json_int_t)rank->bytes_sent,
                                              "peak_memory_bytes", (json_int_t)rank->peak_memory));
    return list;
}

json_t *json_of_cost(const struct results *results)
{
    const struct run_cost *cost = &results->cost;
    double hops = (double)results->sim.counters[COUNT_DATA_PACKET_HOPS];
    json_t *all =
        json_pack("{si sI sf sf sf sI sI so}", "threads", (int)results->sim.threads, "windows",
                  (json_int_t)results->sim.windows, "wall_s", to_microseconds(cost->wall), "cpu_s",
                  to_microseconds(cost->cpu), "setup_s", to_microseconds(cost->set_up),
                  "peak_memory_bytes", (json_int_t)cost->peak_memory, "data_packet_hops_per_s",
                  (json_int_t)(cost->wall > 0 ? hops / cost->wall : 0), "warnings",
                  json_of_notes(&results->warnings));
    return cost->n_ranks ? json_with(all, "ranks", json_of_ranks(cost)) : all;
}
