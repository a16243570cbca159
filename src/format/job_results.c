#include "format/job_results.h"

#include <math.h>

#include "format/write_csv.h"
#include "workload/job/job_spec.h"

#define MAX_COLLECTIVES_LISTED 32
#define MAX_ITERATIONS_LISTED 1000

const char *const purpose_names[] = {
    [PURPOSE_OTHER] = "other", [PURPOSE_TP] = "tp", [PURPOSE_DP] = "dp",
    [PURPOSE_PP] = "pp",       [PURPOSE_EP] = "ep",
};

double bus_factor(enum collective_kind kind, uint32_t n_ranks)
{
    if (kind == BROADCAST || kind == REDUCE || kind == SEND_RECEIVE)
        return 1;
    return (kind == ALL_REDUCE ? 2.0 : 1.0) * (n_ranks - 1) / n_ranks;
}

double job_mean_iteration(const struct job_outcome *job)
{
    uint32_t done = job->iterations_done;
    return done ? (double)(job->iteration_ends[done - 1] - job->start) / done : NAN;
}

static double bus_bandwidth(const struct collective_times *times)
{
    return gigabytes_per_second(times->bytes, times->mean) *
           bus_factor(times->collective, times->n_members);
}

static bool is_lone_collective(const struct job_outcome *job)
{
    return job->n_collectives == 1 && job->collectives->n_members == job->n_ranks &&
           job->collectives->count == job->iterations_done &&
           job->collectives->collective != BARRIER;
}

struct job_figures job_figures_of(const struct results *results, size_t index)
{
    const struct job_outcome *job = &results->sim.jobs.items[index];
    bool finished = job->end != CW_NEVER, lone = is_lone_collective(job);
    struct job_figures figures = {
        .iteration = job_mean_iteration(job),
        .fastest = NAN,
        .slowest = NAN,
        .computing = finished ? job->computing / job->iterations : NAN,
        .exposed = finished ? job->exposed / job->iterations : NAN,
        .alone = results->job_facts[index].alone,
        .algbw = lone ? gigabytes_per_second(job->collectives->bytes, job->collectives->mean) : NAN,
        .busbw = lone ? bus_bandwidth(job->collectives) : NAN,
    };
    figures.slowdown = finished && figures.alone > 0 ? figures.iteration / figures.alone : NAN;
    for (uint32_t i = 0; i < job->iterations_done; i++) {
        figures.fastest = fmin(figures.fastest, (double)job_iteration_time(job, i));
        figures.slowest = fmax(figures.slowest, (double)job_iteration_time(job, i));
    }
    for (enum purpose purpose = 0; purpose < N_PURPOSES; purpose++) {
        figures.nvlink_bytes += job->nvlink_bytes[purpose];
        figures.fabric_bytes += job->fabric_bytes[purpose];
    }
    return figures;
}

/* ---- summary.json ---- */

static json_t *json_of_time(double picoseconds)
{
    return isnan(picoseconds) ? json_null() : json_real(round(picoseconds) / CW_NS);
}

static json_t *json_of_bytes(const struct job_outcome *job)
{
    json_t *object = json_object();
    for (enum purpose purpose = 0; purpose < N_PURPOSES; purpose++)
        object = json_with(object, purpose_names[purpose],
                           json_pack("{sI sI sI}", "nvlink", (json_int_t)job->nvlink_bytes[purpose],
                                     "fabric", (json_int_t)job->fabric_bytes[purpose], "relayed",
                                     (json_int_t)job->relayed_bytes[purpose]));
    return object;
}

static json_t *json_of_collectives(const struct job_outcome *job)
{
    json_t *array = json_array();
    for (size_t i = 0; i < job->n_collectives && i < MAX_COLLECTIVES_LISTED; i++) {
        const struct collective_times *times = &job->collectives[i];
        array = json_with_item(
            array,
            json_pack("{ss ss si sI sI so so so so}", "kind", job_kind(times->collective)->name,
                      "purpose", purpose_names[times->purpose], "ranks", (int)times->n_members,
                      "bytes", (json_int_t)times->bytes, "count", (json_int_t)times->count,
                      "avg_ns", json_of_time(times->mean), "min_ns",
                      json_of_time((double)times->least), "max_ns",
                      json_of_time((double)times->most), "busbw_gbyte_s",
                      json_of_figure(bus_bandwidth(times))));
    }
    return array;
}

static json_t *json_of_late_rank(const struct topology *topology, const struct late_rank *late)
{
    if (late->rank == NO_RANK)
        return json_null();
    return json_pack("{si so so}", "rank", (int)late->rank, "host",
                     json_of_node_name(topology, late->host), "lag_ns",
                     json_of_time((double)late->lag));
}

static json_t *json_of_slow_connection(const struct topology *topology,
                                       const struct slow_connection *slow)
{
    if (slow->src == NO_NODE)
        return json_null();
    json_t *link = slow->port == NO_JOB_PORT
                       ? json_null()
                       : json_with(json_of_link(topology, slow->port), "link",
                                   json_integer(topology->ports[slow->port].link));
    return json_pack("{so so so so}", "src", json_of_node_name(topology, slow->src), "dst",
                     json_of_node_name(topology, slow->dst), "lost_ns",
                     json_of_time((double)slow->lost), "link", link);
}

static json_t *json_of_job(const struct results *results, size_t index)
{
    const struct job_outcome *job = &results->sim.jobs.items[index];
    struct job_figures figures = job_figures_of(results, index);
    json_t *times = json_array();
    for (uint32_t i = 0; i < job->iterations_done && i < MAX_ITERATIONS_LISTED; i++)
        times = json_with_item(times, json_of_time((double)job_iteration_time(job, i)));

    json_t *object =
        json_pack("{so so si si si}", "name", json_of_text(job->name), "description",
                  json_of_text(results->job_facts[index].description), "gpus", (int)job->n_gpus,
                  "iterations", (int)job->iterations, "iterations_done", (int)job->iterations_done);
    object = json_with(object, "start_ns", json_of_time((double)job->start));
    object =
        json_with(object, "end_ns", json_of_time(job->end == CW_NEVER ? NAN : (double)job->end));
    object = json_with(object, "iteration_ns", json_of_time(figures.iteration));
    object = json_with(object, "iteration_min_ns", json_of_time(figures.fastest));
    object = json_with(object, "iteration_max_ns", json_of_time(figures.slowest));
    object = json_with(object, "compute_ns", json_of_time(figures.computing));
    object = json_with(object, "exposed_ns", json_of_time(figures.exposed));
    object = json_with(object, "alone_ns", json_of_time(figures.alone));
    object = json_with(object, "slowdown", json_of_figure(figures.slowdown));
    object = json_with(object, "algbw_gbyte_s", json_of_figure(figures.algbw));
    object = json_with(object, "busbw_gbyte_s", json_of_figure(figures.busbw));
    object = json_with(object, "nvlink_bytes", json_integer(figures.nvlink_bytes));
    object = json_with(object, "fabric_bytes", json_integer(figures.fabric_bytes));
    object = json_with(object, "bytes", json_of_bytes(job));
    object = json_with(object, "late_rank", json_of_late_rank(results->topology, &job->late_rank));
    object = json_with(object, "slow_connection",
                       json_of_slow_connection(results->topology, &job->slow_connection));
    object = json_with(object, "collectives", json_of_collectives(job));
    return json_with(object, "each_iteration_ns", times);
}

json_t *json_of_jobs(const struct results *results)
{
    json_t *array = json_array();
    for (size_t i = 0; i < results->sim.jobs.count; i++)
        array = json_with_item(array, json_of_job(results, i));
    return array;
}

/* ---- jobs.csv ---- */

/* Members of a job in summary.json. A column is named by its first two keys. */
static const char *const columns[][3] = {
    { "name" },
    { "gpus" },
    { "iterations" },
    { "iterations_done" },
    { "start_ns" },
    { "end_ns" },
    { "iteration_ns" },
    { "iteration_min_ns" },
    { "iteration_max_ns" },
    { "compute_ns" },
    { "exposed_ns" },
    { "alone_ns" },
    { "slowdown" },
    { "algbw_gbyte_s" },
    { "busbw_gbyte_s" },
    { "nvlink_bytes" },
    { "fabric_bytes" },
    { "late_rank", "rank" },
    { "late_rank", "host" },
    { "late_rank", "lag_ns" },
    { "slow_connection", "src" },
    { "slow_connection", "dst" },
    { "slow_connection", "lost_ns" },
    { "slow_connection", "link", "link" },
    { NULL },
};

static void put_column(struct csv_writer *csv, const json_t *value, const char *const keys[3])
{
    for (size_t i = 0; i < 3 && keys[i]; i++)
        value = json_object_get(value, keys[i]);
    if (json_is_integer(value))
        csv_put_count(csv, (uint64_t)json_integer_value(value));
    else if (json_is_real(value))
        csv_put_real(csv, json_real_value(value));
    else
        csv_put_text(csv, json_is_string(value) ? json_string_value(value) : "");
}

bool write_jobs_csv(FILE *file, const struct results *results, struct cw_error *err)
{
    struct csv_writer csv = { .file = file };
    for (size_t column = 0; columns[column][0]; column++) {
        const char *const *keys = columns[column];
        char name[64];
        snprintf(name, sizeof name, "%s%s%s", keys[0], keys[1] ? "." : "", keys[1] ? keys[1] : "");
        csv_put_text(&csv, name);
    }
    if (results->sim.is_approximate)
        csv_put_text(&csv, "approximate");
    csv_end_row(&csv);
    for (size_t i = 0; i < results->sim.jobs.count; i++) {
        json_t *job = json_of_job(results, i);
        if (!job)
            return fail_no_memory(err);
        for (size_t column = 0; columns[column][0]; column++)
            put_column(&csv, job, columns[column]);
        if (results->sim.is_approximate)
            csv_put_count(&csv, 1);
        csv_end_row(&csv);
        json_decref(job);
    }
    csv_flush(&csv);
    return true;
}
