/* Rows of typed cells: under a CSV header, or in a fixed order as in the ns-3 files. */
#ifndef FORMAT_TABLE_H
#define FORMAT_TABLE_H

#include "format/header.h"
#include "format/numbers.h"

/* Start from zero, open `text`, then set `header` or call table_fix_columns(). */
struct table {
    struct text text;
    struct fields row; /* has none after the last row */
    struct header header;
    struct number_style numbers;
    struct notes *warnings;
    uint64_t n_rows;

    const char *shape; /* of a row in fixed order, for messages; NULL under a header */
    const char *counted;
    uint64_t n_declared, declared_on;
};

void table_close(struct table *table);

/* For a file without a header: a row's i-th field is column `order[i]`. */
void table_fix_columns(struct table *table, const struct column *columns, const size_t *order,
                       size_t width, const char *shape);
/*
 * The file declares its number of rows on `line`. Fewer are an error, more get a warning, and
 * prose after them is ignored. `what` is a plural.
 */
void table_declare(struct table *table, uint64_t n_rows, uint64_t line, const char *what);

bool table_next(struct table *table, struct cw_error *err) CW_CHECKED;

/* Empty if the row has no such cell. */
static inline const char *table_text(const struct table *table, size_t column)
{
    size_t position = table->header.positions[column];
    return position < table->row.count ? table->row.items[position] : "";
}

/* These leave `*value` alone if the cell is empty, which only an optional column's can be. */
bool table_quantity(struct table *table, size_t column, int64_t *value, struct cw_error *err)
    CW_CHECKED;
bool table_count(struct table *table, size_t column, int64_t least, int64_t most, int64_t *value,
                 struct cw_error *err) CW_CHECKED;
bool table_real(struct table *table, size_t column, double *value, struct cw_error *err) CW_CHECKED;

/* Puts the row's place and the column's name before the message in `err`. Returns false. */
bool table_fail_in(const struct table *table, size_t column, struct cw_error *err);

#endif
