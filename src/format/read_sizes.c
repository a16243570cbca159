/* Size distributions: rows of a size and the share of flows up to it, in percent or from 0 to 1. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "format/input.h"
#include "format/recognize.h"

/* Sums of rounded shares miss their total by this part of it. */
#define ROUNDING 1e-6

enum {
    BYTES,
    PERCENTILE
};

const struct column size_columns[] = {
    [BYTES] = { "bytes", .aliases = "size|flow_size", .dimension = DIM_BYTES, .bare_unit = 1 },
    [PERCENTILE] = { "percentile", .aliases = "percent|cdf|cumulative|probability" },
    { 0 },
};

struct points {
    struct size_distribution *sizes;
    size_t capacity;
    struct place last_place;
    bool has_percent_sign;
};

static bool add_point(struct points *points, struct size_point point, struct cw_error *err)
{
    struct size_distribution *sizes = points->sizes;
    if (!ARRAY_RESERVE(sizes->points, points->capacity, sizes->count + 1))
        return fail_no_memory(err);
    sizes->points[sizes->count++] = point;
    return true;
}

/* Cutting the sign off keeps 22.93% exactly what 22.93 is. */
static void cut_percent_sign(struct table *table, struct points *points)
{
    char *sign = strchr(table->row.items[table->header.positions[PERCENTILE]], '%');
    if (sign && !sign[1]) {
        *sign = '\0';
        points->has_percent_sign = true;
    }
}

static bool read_point(struct table *table, struct points *points, struct cw_error *err)
{
    const struct size_distribution *sizes = points->sizes;
    int64_t bytes = 0;
    struct size_point point = { .percent = -1 };
    cut_percent_sign(table, points);
    if (!table_quantity(table, BYTES, &bytes, err) ||
        !table_real(table, PERCENTILE, &point.percent, err))
        return false;
    point.bytes = (double)bytes;
    points->last_place = table->row.place;
    if (point.percent < 0 || point.percent > 100 * (1 + ROUNDING))
        return fail_at(err, table->row.place,
                       "the percentile '%.60s' is not from 0 to 100; a row is 'bytes percentile'",
                       table_text(table, PERCENTILE));

    /* Flows below the first percentile all have the first size. */
    if (!sizes->count && point.percent > 0 &&
        !add_point(points, (struct size_point){ point.bytes, 0 }, err))
        return false;
    struct size_point last = sizes->count ? sizes->points[sizes->count - 1] : point;
    if (point.bytes < last.bytes || point.percent < last.percent)
        return fail_at(err, table->row.place,
                       "the %s falls; sort the rows by size, with cumulative percentiles",
                       point.bytes < last.bytes ? "size" : "percentile");
    return add_point(points, point, err);
}

static bool scale_to_percent(const struct points *points, struct cw_error *err)
{
    const struct size_distribution *sizes = points->sizes;
    double last = sizes->points[sizes->count - 1].percent;
    double factor = last < 2 && !points->has_percent_sign ? 100 : 1;
    if (fabs(last * factor - 100) > 100 * ROUNDING)
        return fail_at(err, points->last_place,
                       "the last percentile is %s, not 100 (or 1); is the file cut short?",
                       format_real(last).text);
    for (size_t i = 0; i < sizes->count; i++) {
        double *percent = &sizes->points[i].percent;
        *percent = *percent == last ? 100 : fmin(*percent * factor, 100);
    }
    return true;
}

static bool read_points(struct table *table, struct size_distribution *sizes, struct cw_error *err)
{
    struct points points = { .sizes = sizes };
    do {
        if (!table_next(table, err) || (table->row.count && !read_point(table, &points, err)))
            return false;
    } while (table->row.count);
    if (!sizes->count)
        return fail_at(err, text_file(&table->text), "the file has no rows under its header");
    return scale_to_percent(&points, err);
}

bool read_sizes(const char *path, struct size_distribution *sizes, struct notes *warnings,
                struct cw_error *err)
{
    static const size_t order[] = { BYTES, PERCENTILE };
    *sizes = (struct size_distribution){ 0 };
    struct table table;
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_SIZES, &form, warnings, err);
    if (ok && form == FORM_NS3)
        table_fix_columns(&table, size_columns, order, ARRAY_COUNT(order), "bytes percentile");
    ok = ok && read_points(&table, sizes, err);
    table_close(&table);
    return ok;
}
