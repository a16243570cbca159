#include "format/table.h"

#include <inttypes.h>

void table_close(struct table *table)
{
    text_close(&table->text);
    fields_free(&table->row);
}

void table_fix_columns(struct table *table, const struct column *columns, const size_t *order,
                       size_t width, const char *shape)
{
    table->header = header_new(columns, SPLIT_AT_ANY);
    table->header.width = width;
    table->shape = shape;
    for (size_t i = 0; i < width; i++)
        table->header.positions[order[i]] = i;
}

void table_declare(struct table *table, uint64_t n_rows, uint64_t line, const char *what)
{
    table->n_declared = n_rows;
    table->declared_on = line;
    table->counted = what;
}

static bool next_fields(struct table *table, struct cw_error *err)
{
    if (!fields_next(&table->row, &table->text, table->header.separator, err))
        return false;
    table->numbers.semicolons = table->row.separator == ';';
    return true;
}

static bool is_numeric_row(const struct fields *row)
{
    return row->count && starts_with_number(row->items[0]);
}

static bool skip_undeclared(struct table *table, struct cw_error *err)
{
    struct place first = { 0 };
    uint64_t n_more = 0;
    do {
        if (!next_fields(table, err))
            return false;
        if (is_numeric_row(&table->row) && n_more++ == 0)
            first = table->row.place;
    } while (table->row.count);
    if (n_more)
        notes_add(table->warnings, first,
                  "line %" PRIu64 " declares %" PRIu64 " %s, so %" PRIu64
                  " more from here on %s ignored",
                  table->declared_on, table->n_declared, table->counted, n_more,
                  n_more == 1 ? "is" : "are");
    return true;
}

static bool fail_too_few(const struct table *table, struct cw_error *err)
{
    return fail_at(err, table->row.place,
                   "line %" PRIu64 " declares %" PRIu64 " %s, but after %" PRIu64
                   " %s%.40s%s; add the rest, or correct the count",
                   table->declared_on, table->n_declared, table->counted, table->n_rows,
                   table->row.count ? "comes '" : "the file ends",
                   table->row.count ? table->text.line : "", table->row.count ? "'" : "");
}

static bool fail_width(const struct table *table, struct cw_error *err)
{
    const struct fields *row = &table->row;
    if (table->shape)
        return fail_at(err, row->place, "the row has %zu field%s, not the %zu of '%s'", row->count,
                       row->count == 1 ? "" : "s", table->header.width, table->shape);
    return fail_at(err, row->place,
                   "the row has %zu fields, but the header has %zu; put quotes round a value that "
                   "holds the separator",
                   row->count, table->header.width);
}

static bool check_row(const struct table *table, struct cw_error *err)
{
    const struct header *header = &table->header;
    if (table->row.count > header->width)
        return fail_width(table, err);
    for (size_t c = 0; header->columns[c].name; c++) {
        const char *text = table_text(table, c);
        if (*text == '#' && is_failed_formula(text))
            return fail_at(err, table->row.place,
                           "%s: '%.40s' is a spreadsheet's error, not a value; mend the cell",
                           header->columns[c].name, text);
        if (*text || header->columns[c].optional)
            continue;
        if (table->shape && table->row.count < header->width)
            return fail_width(table, err);
        return fail_at(err, table->row.place, "the row '%.60s' has no value for %s",
                       table->text.line, header->columns[c].name);
    }
    return true;
}

/* As where files were joined. The first test spares nearly all rows the second. */
static bool repeats_header(const struct table *table)
{
    if (table->shape || table->row.count != table->header.width)
        return false;
    for (size_t i = 0; i < table->row.count; i++)
        if (starts_with_number(table->row.items[i]))
            return false;
    return !header_match(table->header.columns, &table->row).missing;
}

bool table_next(struct table *table, struct cw_error *err)
{
    if (table->counted && table->n_rows == table->n_declared)
        return skip_undeclared(table, err);
    for (;;) {
        if (!next_fields(table, err))
            return false;
        if (!repeats_header(table))
            break;
        table->header = header_match(table->header.columns, &table->row);
    }
    if (table->counted && !is_numeric_row(&table->row))
        return fail_too_few(table, err);
    if (!table->row.count)
        return true;
    table->n_rows++;
    return check_row(table, err);
}

bool table_fail_in(const struct table *table, size_t column, struct cw_error *err)
{
    return fail_within(err, table->row.place, table->header.columns[column].name);
}

bool table_quantity(struct table *table, size_t column, int64_t *value, struct cw_error *err)
{
    const char *text = table_text(table, column);
    return !*text ||
           number_quantity(&table->numbers, text, table->header.columns[column].dimension,
                           table->header.units[column], value, err) ||
           table_fail_in(table, column, err);
}

bool table_count(struct table *table, size_t column, int64_t least, int64_t most, int64_t *value,
                 struct cw_error *err)
{
    if (!*table_text(table, column))
        return true;
    if (!table_quantity(table, column, value, err))
        return false;
    if (*value >= least && *value <= most)
        return true;
    cw_fail(err, "%" PRId64 " is out of range; give %" PRId64 " to %" PRId64, *value, least, most);
    return table_fail_in(table, column, err);
}

bool table_real(struct table *table, size_t column, double *value, struct cw_error *err)
{
    const char *text = table_text(table, column);
    return !*text || number_real(&table->numbers, text, value, err) ||
           table_fail_in(table, column, err);
}
