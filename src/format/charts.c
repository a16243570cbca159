#include "format/charts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/write_results.h"

#define LONGEST_TEXT 400
#define MAX_NOTES 20
#define MAX_JOBS_SHOWN 16
#define MAX_ITERATIONS_SHOWN 200

json_t *json_of_excerpt(const char *text, int longest)
{
    char excerpt[LONGEST_TEXT + sizeof "..."];
    int length = (int)strnlen(text, (size_t)cw_min(longest, LONGEST_TEXT));
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    snprintf(excerpt, sizeof excerpt, "%.*s%s", length, text, text[length] ? "..." : "");
    return json_of_text(excerpt);
}

json_t *json_of_node(const struct topology *topology, uint32_t node)
{
    struct short_text scratch;
    return json_of_excerpt(topology_name(topology, node, &scratch), LONGEST_NAME);
}

json_t *json_of_settings(const struct settings *settings)
{
    json_t *object = json_object();
    for (size_t i = 0; i < settings->count; i++)
        object = json_with(object, settings->items[i].key,
                           json_of_excerpt(settings->items[i].value, LONGEST_TEXT));
    return object;
}

json_t *json_of_measure(double value)
{
    double size = fabs(value), up = 1, down = 1;
    if (size < 1e-12 || !isfinite(size))
        return json_integer(0);
    while (size * up < 1e3)
        up *= 10;
    while (size / down >= 1e4)
        down *= 10;
    double rounded = round(value * up / down) * down / up;
    /* Integers are much quicker to print. */
    return size < 1e15 && rounded == floor(rounded) ? json_integer((json_int_t)rounded)
                                                    : json_real(rounded);
}

json_t *json_of_ratio(double part, double whole)
{
    return whole > 0 ? json_of_measure(part / whole) : json_null();
}

static json_t *json_of_first_notes(const struct notes *notes)
{
    json_t *array = json_array();
    for (size_t i = 0; i < notes->count && i < MAX_NOTES; i++)
        array = json_with_item(array, json_of_excerpt(notes->lines[i], LONGEST_TEXT));
    return array;
}

static json_t *json_of_bound(double slowdown, bool known)
{
    return known ? json_real(round(slowdown) / SLOWDOWN_UNIT) : json_null();
}

/* Each figure is its value and the two ends of its interval. */
static json_t *json_of_sizes(const struct size_groups *groups)
{
    json_t *array = json_array();
    for (size_t i = 0; i < groups->count; i++) {
        const struct flow_group *group = &groups->items[i];
        const struct figures *figures = &group->slowdown;
        double avg = figures->avg, margin = figures->avg_margin;
        if (group->finished)
            array = json_with_item(
                array,
                json_pack("{sI sI sI s[ooo] s[ooo]}", "min_bytes", (json_int_t)group->min_bytes,
                          "max_bytes", (json_int_t)group->max_bytes, "flows",
                          (json_int_t)group->finished, "avg", json_of_bound(avg, true),
                          json_of_bound(fmax(avg - margin, SLOWDOWN_UNIT), margin > 0),
                          json_of_bound(avg + margin, margin > 0), "p99",
                          json_of_bound((double)figures->p99, true),
                          json_of_bound((double)figures->p99_low, figures->p99_low),
                          json_of_bound((double)figures->p99_high, figures->p99_high)));
    }
    return array;
}

static json_t *json_of_quantiles(const struct quantiles *quantiles, double unit)
{
    json_t *ranks = json_array(), *values = json_array();
    for (size_t i = 0; i < quantiles->count; i++) {
        ranks = json_with_item(ranks, json_integer((json_int_t)quantiles->ranks[i]));
        values = json_with_item(values, json_of_measure((double)quantiles->values[i] / unit));
    }
    return json_pack("{so so}", "ranks", ranks, "values", values);
}

static void keep_first(json_t *array, size_t count)
{
    while (json_array_size(array) > count)
        json_array_remove(array, json_array_size(array) - 1);
}

static json_t *json_of_brief_summary(const struct results *results)
{
    json_t *summary = json_of_summary(results);
    json_t *jobs = json_object_get(summary, "jobs");
    keep_first(jobs, MAX_JOBS_SHOWN);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        keep_first(json_object_get(json_array_get(jobs, i), "each_iteration_ns"),
                   MAX_ITERATIONS_SHOWN);
    json_object_del(summary, "size_bins");
    json_object_del(summary, "size_deciles");
    summary = json_with(summary, "failed_checks", json_of_first_notes(&results->sim.failed_checks));
    return json_with(summary, "diagnosis", json_of_first_notes(&results->sim.diagnosis));
}

static json_t *json_of_overview(const struct results *results)
{
    const struct flow_statistics *statistics = &results->statistics;
    const struct topology *topology = results->topology;
    json_t *charts = json_pack("{si ss}", "format", CHARTS_FORMAT, "program", "closwork");
    charts = json_with(charts, "summary", json_of_brief_summary(results));
    charts = json_with(charts, "settings", json_of_settings(&results->settings));
    charts = json_with(charts, "traffic", json_of_excerpt(results->traffic, LONGEST_TEXT));
    charts = json_with(charts, "fabric",
                       json_pack("{si si si}", "hosts", (int)topology->n_hosts, "switches",
                                 (int)topology->n_switches, "links", (int)topology->n_links));
    charts = json_with(charts, "bins", json_of_sizes(&statistics->bins));
    charts = json_with(charts, "deciles", json_of_sizes(&statistics->deciles));
    charts =
        json_with(charts, "slowdown", json_of_quantiles(&statistics->slowdowns, SLOWDOWN_UNIT));
    charts = json_with(charts, "fct_ns", json_of_quantiles(&statistics->fcts, CW_NS));
    return json_with(charts, "timeline", json_of_timeline(results));
}

bool write_charts_json(FILE *file, const struct results *results, struct cw_error *err)
{
    json_t *charts = json_of_overview(results);
    /* What a page of many runs can do without. */
    json_t *detail = json_pack("{so so so so}", "links", json_of_link_timelines(results), "rates",
                               json_of_rates(results), "collisions", json_of_collisions(results),
                               "weights", json_of_weights(results));
    bool ok =
        add_link_loads(charts, detail, results) && json_object_set(charts, "detail", detail) == 0;
    char *text = ok ? dump_json(charts, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
    json_decref(detail);
    json_decref(charts);
    if (!text)
        return fail_no_memory(err);
    fprintf(file, "%s\n", text);
    free(text);
    return true;
}
