#include "format/write_sweep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/write_csv.h"

static const char *const status_names[] = {
    [RUN_NOT_RUN] = "not_run",
    [RUN_FAILED] = "failed",
    [RUN_INCOMPLETE] = "incomplete",
    [RUN_COMPLETE] = "complete",
};

static const char *const verdict_names[] = {
    [VERDICT_NONE] = "none",   [VERDICT_BASELINE] = "baseline",
    [VERDICT_LOWER] = "lower", [VERDICT_HIGHER] = "higher",
    [VERDICT_NOISE] = "noise", [VERDICT_INCOMPLETE] = "incomplete",
};

static const char *const group_names[N_SWEEP_GROUPS] = { "all", "d1", "d2", "d3", "d4", "d5",
                                                         "d6",  "d7", "d8", "d9", "d10" };

static const char *const run_columns[] = { "seed",      "run",       "status",  "group",
                                           "min_bytes", "max_bytes", "n_flows", "n_finished",
                                           "metric",    "value" };
#define N_RUN_LABELS 3 /* the columns that a run without results has too */

static const char *const comparison_columns[] = {
    "group",    "min_bytes", "max_bytes", "n_flows", "metric",   "seeds",     "mean",
    "mean_low", "mean_high", "pairs",     "gain",    "gain_low", "gain_high", "verdict",
};

/* A number unless it has text. NaN is missing. */
struct field {
    const char *text;
    double number;
};

struct comparison_row {
    size_t combination;
    struct field fields[ARRAY_COUNT(comparison_columns)];
};

/* Nine digits, so that the last bits of a maths library do not show. */
static struct field estimate(double number)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.9g", number);
    return (struct field){ .number = strtod(digits, NULL) };
}

static struct field exact(double number)
{
    return (struct field){ .number = number };
}

static struct field text(const char *words)
{
    return (struct field){ .text = words };
}

/* Moves `*at`, which starts at 0, past the next row. False after the last. */
static bool next_row(const struct sweep_results *results, size_t *at, struct comparison_row *row)
{
    size_t width = sweep_metric_count(results, 0);
    while (*at < results->design.n_combinations * N_SWEEP_GROUPS * width) {
        size_t metric = *at % width, group = *at / width % N_SWEEP_GROUPS;
        size_t combination = (*at)++ / width / N_SWEEP_GROUPS;
        if (metric >= sweep_metric_count(results, group))
            continue;
        struct sweep_cell cell = sweep_compare(results, combination, group, metric);
        /* A combination without any complete run still shows, with its verdict. */
        if (!cell.seeds && (group || metric >= N_GROUP_METRICS))
            continue;
        *row = (struct comparison_row){
            combination,
            { text(group_names[group]), exact(cell.min_bytes), exact(cell.max_bytes),
              exact(cell.flows), text(sweep_metric_name(results, metric)),
              exact((double)cell.seeds), estimate(cell.value.mean), estimate(cell.value.low),
              estimate(cell.value.high), exact((double)cell.pairs), estimate(cell.gain.mean),
              estimate(cell.gain.low), estimate(cell.gain.high),
              text(verdict_names[cell.verdict]) },
        };
        return true;
    }
    return false;
}

/* ---- CSV ---- */

static void put_header(struct csv_writer *csv, const struct sweep_design *design,
                       const char *const *columns, size_t count)
{
    for (size_t i = 0; i < design->n_axes + count; i++)
        csv_put_text(csv, i < design->n_axes ? design->axes[i].name : columns[i - design->n_axes]);
    csv_end_row(csv);
}

static void put_row(struct csv_writer *csv, const struct sweep_design *design, size_t combination,
                    const struct field *fields, size_t count)
{
    for (size_t i = 0; i < design->n_axes; i++)
        csv_put_text(csv, design_value(design, combination, i)->name);
    for (size_t i = 0; i < count; i++)
        if (fields[i].text)
            csv_put_text(csv, fields[i].text);
        else
            csv_put_real(csv, fields[i].number);
    csv_end_row(csv);
}

static void put_run(struct csv_writer *csv, const struct sweep_results *results, size_t index)
{
    const struct sweep_run *run = &results->runs[index];
    size_t combination = index / results->design.n_seeds;
    struct short_text seed = format_decimal(sweep_seed(results, index), 1), id = sweep_run_id(run);
    struct field row[ARRAY_COUNT(run_columns)] = { text(seed.text), text(id.text),
                                                   text(status_names[run->status]) };
    if (!run->groups) {
        for (size_t i = N_RUN_LABELS; i < ARRAY_COUNT(row); i++)
            row[i] = text("");
        put_row(csv, &results->design, combination, row, ARRAY_COUNT(row));
        return;
    }
    for (size_t i = 0; i < N_SWEEP_GROUPS; i++) {
        const struct sweep_group *group = &run->groups[i];
        for (size_t metric = 0; (!i || group->total) && metric < sweep_metric_count(results, i);
             metric++) {
            double value = sweep_figure(run, i, metric);
            const struct field rest[] = {
                text(group_names[i]),
                exact((double)group->min_bytes),
                exact((double)group->max_bytes),
                exact((double)group->total),
                exact((double)group->finished),
                text(sweep_metric_name(results, metric)),
                exact(value),
            };
            memcpy(row + N_RUN_LABELS, rest, sizeof rest);
            if (metric < N_GROUP_METRICS || !isnan(value))
                put_row(csv, &results->design, combination, row, ARRAY_COUNT(row));
        }
    }
}

void write_sweep_runs(FILE *file, const struct sweep_results *results)
{
    struct csv_writer csv = { .file = file };
    put_header(&csv, &results->design, run_columns, ARRAY_COUNT(run_columns));
    for (size_t i = 0; i < results->n_runs; i++)
        put_run(&csv, results, i);
    csv_flush(&csv);
}

void write_sweep_comparison(FILE *file, const struct sweep_results *results)
{
    struct csv_writer csv = { .file = file };
    struct comparison_row row;
    put_header(&csv, &results->design, comparison_columns, ARRAY_COUNT(comparison_columns));
    for (size_t at = 0; next_row(results, &at, &row);)
        put_row(&csv, &results->design, row.combination, row.fields, ARRAY_COUNT(row.fields));
    csv_flush(&csv);
}

/* ---- JSON ---- */

static json_t *json_of_values(const struct sweep_design *design, size_t combination)
{
    json_t *values = json_array();
    for (size_t i = 0; i < design->n_axes; i++)
        values = json_with_item(values, json_of_text(design_value(design, combination, i)->name));
    return values;
}

static json_t *json_of_axes(const struct sweep_design *design)
{
    json_t *axes = json_array();
    for (const struct sweep_axis *axis = design->axes; axis < design->axes + design->n_axes;
         axis++) {
        json_t *values = json_array();
        for (size_t i = 0; i < axis->count; i++)
            values = json_with_item(values, json_of_text(axis->values[i].name));
        axes = json_with_item(
            axes, json_pack("{so so}", "name", json_of_text(axis->name), "values", values));
    }
    return axes;
}

static json_t *json_of_baseline(const struct sweep_design *design)
{
    const struct sweep_axis *axis = &design->axes[design->baseline_axis];
    if (!design->n_axes)
        return json_null();
    return json_pack("{so so}", "axis", json_of_text(axis->name), "value",
                     json_of_text(axis->values[design->baseline_value].name));
}

static json_t *json_of_runs(const struct sweep_results *results)
{
    json_t *runs = json_array();
    for (size_t i = 0; runs && i < results->n_runs; i++) {
        const struct sweep_run *run = &results->runs[i];
        json_t *values = json_of_values(&results->design, i / results->design.n_seeds);
        runs = json_with_item(
            runs, json_pack("{so sI ss ss so so*}", "values", values, "seed",
                            (json_int_t)sweep_seed(results, i), "run", sweep_run_id(run).text,
                            "status", status_names[run->status], "cause",
                            run->cause ? json_of_text(run->cause) : json_null(), "approximate",
                            run->is_approximate ? json_true() : NULL));
    }
    return runs;
}

json_t *json_of_sweep(const struct sweep_results *results)
{
    const struct sweep_design *design = &results->design;
    const struct setting *size = settings_find(&design->wishes, "size");
    return json_pack("{si ss ss so so so sI sI so}", "format", SWEEP_FORMAT, "program", "closwork",
                     "version", CLOSWORK_VERSION, "size",
                     size ? json_of_text(size->value) : json_null(), "axes", json_of_axes(design),
                     "baseline", json_of_baseline(design), "first_seed",
                     (json_int_t)results->first_seed, "seeds", (json_int_t)design->n_seeds, "runs",
                     json_of_runs(results));
}

static json_t *json_of_field(struct field field)
{
    if (field.text)
        return json_of_text(field.text);
    if (!isfinite(field.number))
        return json_null();
    bool whole = fabs(field.number) < 0x1p53 && field.number == round(field.number);
    return whole ? json_integer((json_int_t)field.number) : json_real(field.number);
}

json_t *json_of_sweep_comparison(const struct sweep_results *results)
{
    json_t *rows = json_array();
    struct comparison_row row;
    for (size_t at = 0; rows && next_row(results, &at, &row);) {
        json_t *object =
            json_pack("{so}", "values", json_of_values(&results->design, row.combination));
        for (size_t i = 0; i < ARRAY_COUNT(row.fields); i++)
            object = json_with(object, comparison_columns[i], json_of_field(row.fields[i]));
        rows = json_with_item(rows, object);
    }
    return rows;
}
