/* A sweep's folder, cut down to what its page shows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fabric/node_list.h"
#include "format/charts.h"
#include "format/read_stored.h"
#include "format/table.h"
#include "format/write_json.h"

/* A larger sweep keeps only the main metrics, of all flows. */
#define MAX_IN_FULL 250
#define MAX_COMBINATIONS 10000
#define MAX_PROBLEMS 20
#define LONGEST_VALUE 120
#define LONGEST_CAUSE 400

enum {
    GROUP,
    METRIC,
    MAX_BYTES,
    VERDICT,
    SEEDS,
    MEAN,
    GAIN_HIGH = MEAN + 5
};

static const struct column columns[] = {
    { .name = "group" },
    { .name = "metric" },
    { .name = "max_bytes", .optional = true },
    { .name = "verdict" },
    { .name = "seeds", .optional = true },
    { .name = "mean", .optional = true },
    { .name = "mean_low", .optional = true },
    { .name = "mean_high", .optional = true },
    { .name = "gain", .optional = true },
    { .name = "gain_low", .optional = true },
    { .name = "gain_high", .optional = true },
    { 0 },
};

struct reader {
    struct table table;
    size_t n_axes;
    bool in_full;
    json_t *combinations;
    json_t *by_values; /* the groups of each combination */
    json_t *groups;    /* of the row's; NULL beyond MAX_COMBINATIONS */
};

static json_t *json_of_cut(const json_t *string, int longest)
{
    return json_of_excerpt(json_is_string(string) ? json_string_value(string) : "", longest);
}

static json_t *json_of_cut_values(const json_t *values)
{
    json_t *cut = json_array();
    for (size_t i = 0; i < json_array_size(values); i++)
        cut = json_with_item(cut, json_of_cut(json_array_get(values, i), LONGEST_VALUE));
    return cut;
}

static json_t *json_of_axis_values(const struct reader *reader)
{
    json_t *values = json_array();
    for (size_t i = 0; i < reader->n_axes && i < reader->table.row.count; i++) {
        values = json_with_item(values, json_of_text(unguarded_name(reader->table.row.items[i])));
    }
    return values;
}

/* Finds or adds the row's combination. A spreadsheet may have sorted the rows. */
static bool find_combination(struct reader *reader)
{
    json_t *values = json_of_axis_values(reader);
    char *key = dump_json(values, JSON_COMPACT);
    bool ok = key != NULL;
    reader->groups = ok ? json_object_get(reader->by_values, key) : NULL;
    if (ok && !reader->groups && json_array_size(reader->combinations) < MAX_COMBINATIONS) {
        reader->groups = json_object();
        ok = json_object_set_new(reader->by_values, key, reader->groups) == 0 &&
             json_array_append_new(reader->combinations,
                                   json_pack("{so sO}", "values", json_of_cut_values(values),
                                             "groups", reader->groups)) == 0;
    }
    free(key);
    json_decref(values);
    return ok;
}

static bool is_shown(const struct reader *reader)
{
    const char *metric = table_text(&reader->table, METRIC);
    if (!is_listed(table_text(&reader->table, GROUP), "all"))
        return reader->in_full && is_listed(metric, "slowdown_avg|slowdown_p99");
    return reader->in_full ||
           is_listed(
               metric,
               "slowdown_avg|slowdown_p99|fct_avg_ns|fct_p99_ns|jobs.iteration_ns|jobs.exposed_ns");
}

static bool read_number(struct table *table, size_t column, json_t **number, struct cw_error *err)
{
    double value = NAN;
    if (!table_real(table, column, &value, err))
        return false;
    *number = isfinite(value) ? json_real(value) : json_null();
    return true;
}

/* A group has its "max_bytes", and for each metric [seeds, mean and ends, gain and ends, verdict].
 */
static bool keep_row(struct reader *reader, struct cw_error *err)
{
    struct table *table = &reader->table;
    json_t *groups = reader->groups, *number;
    const char *name = table_text(table, GROUP);
    if (!json_object_get(groups, name)) {
        if (!read_number(table, MAX_BYTES, &number, err))
            return false;
        if (json_object_set_new(groups, name,
                                json_pack("{so s{}}", "max_bytes", number, "metrics")))
            return fail_no_memory(err);
    }
    json_t *figures = json_array();
    if (json_object_set_new(json_object_get(json_object_get(groups, name), "metrics"),
                            table_text(table, METRIC), figures) != 0)
        return fail_no_memory(err);
    for (size_t column = SEEDS; column <= GAIN_HIGH; column++) {
        if (!read_number(table, column, &number, err))
            return false;
        if (json_array_append_new(figures, number) != 0)
            return fail_no_memory(err);
    }
    return json_array_append_new(figures, json_of_text(table_text(table, VERDICT))) == 0 ||
           fail_no_memory(err);
}

static bool read_header(struct reader *reader, struct cw_error *err)
{
    struct table *table = &reader->table;
    do {
        if (!text_next_line(&table->text, err))
            return false;
    } while (!table->text.at_end && !table->text.line[strspn(table->text.line, " \t")]);
    if (!header_find(&table->header, columns, table->text.at_end ? "" : table->text.line,
                     &table->row, err))
        return false;
    /* An axis may be called nearly what a column is. */
    for (size_t i = 0; i < reader->n_axes && i < table->row.count; i++)
        table->row.items[i] += strlen(table->row.items[i]);
    table->header = header_match(columns, &table->row);
    bool whole = !table->header.repeated && table->header.positions[GROUP] == reader->n_axes;
    for (size_t column = 0; columns[column].name; column++)
        whole &= table->header.positions[column] != NO_POSITION;
    return whole || fail_at(err, table->text.place,
                            "these are not the columns of the sweep in " SWEEP_MANIFEST
                            "; move the file away and repeat the sweep, which keeps its runs");
}

static bool read_rows(struct reader *reader, struct cw_error *err)
{
    while (table_next(&reader->table, err)) {
        if (!reader->table.row.count)
            return true;
        if (!is_shown(reader))
            continue;
        if (!find_combination(reader))
            return fail_no_memory(err);
        if (reader->groups && !keep_row(reader, err))
            return false;
    }
    return false;
}

static bool has_status(const json_t *run, const char *statuses)
{
    const char *status = json_string_value(json_object_get(run, "status"));
    return status && is_listed(status, statuses);
}

static json_t *with_runs(json_t *sweep, const json_t *runs)
{
    json_t *problems = json_array();
    json_int_t n_complete = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        if (has_status(run, "complete"))
            n_complete++;
        else if (json_array_size(problems) < MAX_PROBLEMS)
            problems = json_with_item(
                problems,
                json_pack("{so sO? sO? so}", "values",
                          json_of_cut_values(json_object_get(run, "values")), "seed",
                          json_object_get(run, "seed"), "status", json_object_get(run, "status"),
                          "cause", json_of_cut(json_object_get(run, "cause"), LONGEST_CAUSE)));
    }
    return json_with(sweep, "runs",
                     json_pack("{sI sI so}", "total", (json_int_t)json_array_size(runs), "complete",
                               n_complete, "problems", problems));
}

/* Those of the first run that is stored. */
static bool add_settings(json_t *sweep, const char *folder, const json_t *runs,
                         struct cw_error *err)
{
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const char *id = json_string_value(json_object_get(run, "run"));
        struct stored_path path = stored_path(stored_path(folder, "runs").text, id ? id : "");
        if (!stored_file_exists(path.text, "scenario.yaml"))
            continue;
        json_t *settings;
        return read_stored_settings(path.text, &settings, err) &&
               (json_object_set_new(
                    sweep, "example",
                    json_pack("{so so}", "settings", settings, "values",
                              json_of_cut_values(json_object_get(run, "values")))) == 0 ||
                fail_no_memory(err));
    }
    return true;
}

static json_t *json_of_outline(const json_t *index, double *n_combinations)
{
    const json_t *axes = json_object_get(index, "axes");
    const json_t *baseline = json_object_get(index, "baseline");
    json_t *names = json_array();
    *n_combinations = 1;
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *axis = json_array_get(axes, i);
        names = json_with_item(names, json_of_cut(json_object_get(axis, "name"), LONGEST_VALUE));
        *n_combinations *= (double)json_array_size(json_object_get(axis, "values"));
    }
    json_t *sweep = json_pack("{so sf sO? sO? s[]}", "axes", names, "n_combinations",
                              *n_combinations, "seeds", json_object_get(index, "seeds"), "size",
                              json_object_get(index, "size"), "combinations");
    if (json_is_object(baseline))
        sweep = json_with(
            sweep, "baseline",
            json_pack("{so so}", "axis",
                      json_of_cut(json_object_get(baseline, "axis"), LONGEST_VALUE), "value",
                      json_of_cut(json_object_get(baseline, "value"), LONGEST_VALUE)));
    const json_t *runs = json_object_get(index, "runs");
    json_int_t n_approximate = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        n_approximate += json_is_true(json_object_get(json_array_get(runs, i), "approximate"));
    return with_runs(json_with(sweep, "approximate", json_integer(n_approximate)), runs);
}

static bool read_sweep_of(const json_t *index, const char *folder, json_t **sweep,
                          struct cw_error *err)
{
    const json_t *axes = json_object_get(index, "axes"), *runs = json_object_get(index, "runs");
    if (!json_is_array(axes) || !json_is_array(runs))
        return fail_at(err, (struct place){ .file = stored_path(folder, SWEEP_MANIFEST).text },
                       "it lacks the list of axes or of runs; repeat the sweep");
    double n_combinations;
    *sweep = json_of_outline(index, &n_combinations);
    struct reader reader = { .n_axes = json_array_size(axes),
                             .in_full = n_combinations <= MAX_IN_FULL,
                             .combinations = json_object_get(*sweep, "combinations") };
    if (json_object_set_new(*sweep, "in_full", json_boolean(reader.in_full)) != 0)
        return fail_no_memory(err);
    reader.by_values = json_object();
    struct stored_path path = stored_path(folder, "comparison.csv");
    bool ok = text_open(&reader.table.text, path.text, err) && read_header(&reader, err) &&
              read_rows(&reader, err);
    table_close(&reader.table);
    json_decref(reader.by_values);
    return ok && add_settings(*sweep, folder, runs, err);
}

bool read_stored_sweep(const char *folder, json_t **sweep, struct cw_error *err)
{
    json_t *index;
    *sweep = NULL;
    bool ok = read_stored_json(folder, SWEEP_MANIFEST, &index, err) &&
              read_sweep_of(index, folder, sweep, err);
    json_decref(index);
    return ok;
}
