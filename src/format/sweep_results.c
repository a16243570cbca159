#include "format/sweep_results.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/read_json.h"
#include "format/read_stored.h"

#define MAX_JOBS_WITH_METRICS 32

static const struct {
    const char *name, *object, *member;
} group_metrics[N_GROUP_METRICS] = {
    { "slowdown_avg", "slowdown", "avg" }, { "slowdown_p50", "slowdown", "p50" },
    { "slowdown_p95", "slowdown", "p95" }, { "slowdown_p99", "slowdown", "p99" },
    { "slowdown_max", "slowdown", "max" }, { "fct_avg_ns", "fct_ns", "avg" },
    { "fct_p50_ns", "fct_ns", "p50" },     { "fct_p95_ns", "fct_ns", "p95" },
    { "fct_p99_ns", "fct_ns", "p99" },     { "fct_max_ns", "fct_ns", "max" },
};

/* ---- Loading ---- */

/* Small enough for sums and products, whatever the file says. */
static int64_t count_in(const json_t *flows, const char *key)
{
    return cw_min(cw_max(count_of_json(json_object_get(flows, key)), 0), INT64_C(1) << 53);
}

static struct sweep_group group_of(const json_t *object)
{
    const json_t *flows = json_object_get(object, "flows");
    struct sweep_group group = {
        .min_bytes = cw_max(count_of_json(json_object_get(object, "min_bytes")), 0),
        .max_bytes = cw_max(count_of_json(json_object_get(object, "max_bytes")), 0),
        .total = count_in(flows, "total"),
        .finished = count_in(flows, "finished"),
    };
    for (size_t i = 0; i < N_GROUP_METRICS; i++) {
        const json_t *figure = json_object_get(json_object_get(object, group_metrics[i].object),
                                               group_metrics[i].member);
        group.figures[i] = json_is_number(figure) ? json_number_value(figure) : NAN;
    }
    return group;
}

/* A group that has swallowed deciles leaves gaps, so that the later ones keep their ranks. */
static void load_groups(struct sweep_group *groups, const json_t *summary)
{
    const json_t *deciles = json_object_get(summary, "size_deciles");
    struct sweep_group *all = &groups[0];
    *all = group_of(summary);
    int64_t smaller = 0;
    for (size_t i = 0; i < json_array_size(deciles) && smaller < all->total; i++) {
        struct sweep_group group = group_of(json_array_get(deciles, i));
        groups[1 + smaller * MAX_SIZE_GROUPS / all->total] = group;
        smaller += group.total;
        all->min_bytes = i ? all->min_bytes : group.min_bytes;
        all->max_bytes = group.max_bytes;
    }
}

static bool put_counter(struct sweep_results *results, struct sweep_run *run, const char *name,
                        double value)
{
    struct notes *names = &results->counter_names;
    size_t index = 0;
    while (index < names->count && strcmp(names->lines[index], name) != 0)
        index++;
    if (index == names->count)
        notes_add(names, NO_PLACE, "%s", name);
    if (index == names->count)
        return false;
    if (index >= run->n_counters) {
        double *grown = realloc(run->counters, names->count * sizeof *grown);
        if (!grown)
            return false;
        run->counters = grown;
        while (run->n_counters < names->count)
            grown[run->n_counters++] = NAN;
    }
    run->counters[index] = value;
    return true;
}

/* The members of an object that are numbers. `owner` may be NULL. */
static bool put_counters(struct sweep_results *results, struct sweep_run *run, const char *owner,
                         json_t *counters)
{
    for (void *at = json_object_iter(counters); at; at = json_object_iter_next(counters, at)) {
        const json_t *value = json_object_iter_value(at);
        char name[256];
        snprintf(name, sizeof name, "%s%s%s", owner ? owner : "", owner ? "." : "",
                 json_object_iter_key(at));
        if (json_is_number(value) && !put_counter(results, run, name, json_number_value(value)))
            return false;
    }
    return true;
}

static bool load_counters(struct sweep_results *results, struct sweep_run *run,
                          const json_t *summary)
{
    bool ok = put_counter(results, run, "simulated_ns",
                          json_number_value(json_object_get(summary, "simulated_ns"))) &&
              put_counters(results, run, NULL, json_object_get(summary, "counters")) &&
              put_counters(results, run, "congestion", json_object_get(summary, "congestion")) &&
              put_counters(results, run, "fairness", json_object_get(summary, "fairness")) &&
              put_counters(results, run, "hosts", json_object_get(summary, "hosts"));
    for (enum cw_role role = 0; ok && role < CW_N_ALL_ROLES; role++) {
        const json_t *scheme = json_object_get(json_object_get(summary, "schemes"), role_key(role));
        ok = put_counters(results, run, json_string_value(json_object_get(scheme, "name")),
                          json_object_get(scheme, "counters"));
    }
    return ok;
}

/* Each figure as the mean over the jobs that have it and, if there are several, for each. */
static bool load_jobs(struct sweep_results *results, struct sweep_run *run, const json_t *jobs)
{
    static const char *const keys[] = { "iteration_ns",  "exposed_ns",   "slowdown",
                                        "busbw_gbyte_s", "nvlink_bytes", "fabric_bytes" };
    size_t n_jobs = json_array_size(jobs);
    bool ok = true;
    for (size_t key = 0; ok && key < ARRAY_COUNT(keys); key++) {
        char name[256];
        struct moments all = { 0 };
        for (size_t i = 0; ok && i < n_jobs; i++) {
            const json_t *job = json_array_get(jobs, i), *value = json_object_get(job, keys[key]);
            const char *owner = json_string_value(json_object_get(job, "name"));
            if (!json_is_number(value) || !owner)
                continue;
            moments_add(&all, json_number_value(value));
            snprintf(name, sizeof name, "jobs.%s.%s", owner, keys[key]);
            ok = n_jobs == 1 || n_jobs > MAX_JOBS_WITH_METRICS ||
                 put_counter(results, run, name, json_number_value(value));
        }
        snprintf(name, sizeof name, "jobs.%s", keys[key]);
        ok = ok && (!all.count || put_counter(results, run, name, all.mean));
    }
    return ok;
}

static bool load_tenants(struct sweep_results *results, struct sweep_run *run,
                         const json_t *tenants)
{
    size_t count = json_array_size(tenants);
    bool ok = true;
    for (size_t i = 0; ok && count <= MAX_JOBS_WITH_METRICS && i < count; i++) {
        json_t *tenant = json_array_get(tenants, i);
        const char *name = json_string_value(json_object_get(tenant, "name"));
        char owner[128];
        snprintf(owner, sizeof owner, "tenants.%s", name ? name : "");
        ok = put_counters(results, run, owner, tenant);
        snprintf(owner, sizeof owner, "tenants.%s.fct_ns", name ? name : "");
        ok = ok && put_counters(results, run, owner, json_object_get(tenant, "fct_ns"));
    }
    return ok;
}

static const char *first_line(const json_t *summary, const char *key)
{
    return json_string_value(json_array_get(json_object_get(summary, key), 0));
}

static char *explain(const struct sweep_group *all, const json_t *summary)
{
    const char *check = first_line(summary, "failed_checks"),
               *why = first_line(summary, "diagnosis");
    if (!check && why && all->finished == all->total)
        return strdup(why); /* a job is stuck between messages */
    char *cause;
    int length =
        check ? asprintf(&cause, "a check failed: %s", check)
              : asprintf(&cause, "%" PRId64 " of %" PRId64 " flows are unfinished%s%s",
                         all->total - all->finished, all->total, why ? ": " : "", why ? why : "");
    return length < 0 ? NULL : cause;
}

/* NULL if it cannot be read. */
static json_t *load_json(const char *folder, const char *name)
{
    struct cw_error ignored;
    json_t *value;
    if (read_stored_json(folder, name, &value, &ignored))
        return value;
    json_decref(value);
    return NULL;
}

bool sweep_results_load(struct sweep_results *results, struct sweep_run *run, const char *folder,
                        struct notes *warnings, struct cw_error *err)
{
    errno = 0;
    json_t *summary = load_json(folder, "summary.json");
    if (!summary && errno == ENOMEM)
        return fail_no_memory(err);
    if (!summary) {
        run->status = RUN_FAILED;
        char cause[120];
        snprintf(cause, sizeof cause,
                 "its summary.json cannot be read; remove runs/%.20s to run it again",
                 sweep_run_id(run).text);
        run->cause = strdup(cause);
        return run->cause || fail_no_memory(err);
    }
    bool complete = json_is_true(json_object_get(summary, "complete"));
    run->status = complete ? RUN_COMPLETE : RUN_INCOMPLETE;
    run->is_approximate = json_is_true(json_object_get(summary, "approximate"));
    run->groups = calloc(N_SWEEP_GROUPS, sizeof *run->groups);
    if (run->groups)
        load_groups(run->groups, summary);
    bool ok = run->groups && load_counters(results, run, summary) &&
              (!run->is_approximate || put_counter(results, run, "approximate", 1)) &&
              load_jobs(results, run, json_object_get(summary, "jobs")) &&
              load_tenants(results, run, json_object_get(summary, "tenants")) &&
              (complete || (run->cause = explain(run->groups, summary)));
    json_decref(summary);

    json_t *manifest = load_json(folder, "run.json");
    const json_t *lines = json_object_get(manifest, "warnings");
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_is_string(json_array_get(lines, i)))
            notes_add(warnings, NO_PLACE, "%s", json_string_value(json_array_get(lines, i)));
    json_decref(manifest);
    return ok || fail_no_memory(err);
}

void sweep_results_free(struct sweep_results *results)
{
    for (size_t i = 0; i < results->n_runs; i++) {
        free(results->runs[i].cause);
        free(results->runs[i].groups);
        free(results->runs[i].counters);
    }
    free(results->runs);
    notes_free(&results->counter_names);
    design_free(&results->design);
}

/* ---- Comparing ---- */

struct short_text sweep_run_id(const struct sweep_run *run)
{
    struct short_text id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64, run->id);
    return id;
}

size_t sweep_metric_count(const struct sweep_results *results, size_t group)
{
    return N_GROUP_METRICS + (group ? 0 : results->counter_names.count);
}

const char *sweep_metric_name(const struct sweep_results *results, size_t metric)
{
    return metric < N_GROUP_METRICS ? group_metrics[metric].name
                                    : results->counter_names.lines[metric - N_GROUP_METRICS];
}

double sweep_figure(const struct sweep_run *run, size_t group, size_t metric)
{
    if (metric >= N_GROUP_METRICS)
        return metric - N_GROUP_METRICS < run->n_counters ? run->counters[metric - N_GROUP_METRICS]
                                                          : NAN;
    return run->groups && run->groups[group].total ? run->groups[group].figures[metric] : NAN;
}

static double trusted_figure(const struct sweep_run *run, size_t group, size_t metric)
{
    return run->status == RUN_COMPLETE ? sweep_figure(run, group, metric) : NAN;
}

/* A run that an interruption has left out says nothing about its scheme; these do. */
static bool went_wrong(const struct sweep_run *run)
{
    return run->status == RUN_FAILED || run->status == RUN_INCOMPLETE;
}

static enum verdict verdict_of(struct interval gain)
{
    if (isnan(gain.mean))
        return VERDICT_NONE;
    return gain.low > 0 ? VERDICT_LOWER : gain.high < 0 ? VERDICT_HIGHER : VERDICT_NOISE;
}

struct sweep_cell sweep_compare(const struct sweep_results *results, size_t combination,
                                size_t group, size_t metric)
{
    const struct sweep_design *design = &results->design;
    const struct sweep_run *own = &results->runs[combination * design->n_seeds];
    const struct sweep_run *base =
        &results->runs[design_baseline(design, combination) * design->n_seeds];
    struct moments values = { 0 }, gains = { 0 }, least = { 0 }, most = { 0 }, flows = { 0 };
    bool incomplete = false;
    for (size_t seed = 0; seed < design->n_seeds; seed++) {
        incomplete |= went_wrong(&own[seed]) || went_wrong(&base[seed]);
        double value = trusted_figure(&own[seed], group, metric);
        double reference = trusted_figure(&base[seed], group, metric);
        if (isnan(value))
            continue;
        moments_add(&values, value);
        moments_add(&least, (double)own[seed].groups[group].min_bytes);
        moments_add(&most, (double)own[seed].groups[group].max_bytes);
        moments_add(&flows, (double)own[seed].groups[group].total);
        /* One NaN spoils the mean, as it should: to skip that seed would bias the rest. */
        if (own != base && !isnan(reference))
            moments_add(&gains, reference == 0 ? NAN : 1 - value / reference);
    }
    struct sweep_cell cell = {
        .min_bytes = round(interval_of(&least).mean),
        .max_bytes = round(interval_of(&most).mean),
        .flows = round(interval_of(&flows).mean),
        .seeds = values.count,
        .pairs = gains.count,
        .value = interval_of(&values),
        .gain = interval_of(&gains),
    };
    cell.verdict = own == base && design->n_axes ? VERDICT_BASELINE : verdict_of(cell.gain);
    if (incomplete)
        cell.verdict = VERDICT_INCOMPLETE;
    return cell;
}
