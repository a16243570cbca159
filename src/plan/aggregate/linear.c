#include "plan/aggregate/linear.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

uint32_t lp_add_column(struct lp *lp, struct lp_column column)
{
    lp->too_large |= lp->n_columns == LP_MAX_TERMS ||
                     !ARRAY_RESERVE(lp->columns, lp->column_capacity, lp->n_columns + 1);
    if (lp->too_large)
        return 0;
    lp->columns[lp->n_columns] = column;
    return lp->n_columns++;
}

uint32_t lp_add_row(struct lp *lp, char sense, double limit)
{
    lp->too_large |=
        lp->n_rows == LP_MAX_TERMS || !ARRAY_RESERVE(lp->rows, lp->row_capacity, lp->n_rows + 1);
    if (lp->too_large)
        return 0;
    lp->rows[lp->n_rows] = (struct lp_row){ sense, limit };
    return lp->n_rows++;
}

void lp_add_term(struct lp *lp, uint32_t row, uint32_t column, double factor)
{
    lp->too_large |= lp->n_terms == LP_MAX_TERMS ||
                     !ARRAY_RESERVE(lp->terms, lp->term_capacity, lp->n_terms + 1);
    if (!lp->too_large)
        lp->terms[lp->n_terms++] = (struct lp_term){ row, column, factor };
}

void lp_free(struct lp *lp)
{
    free(lp->columns);
    free(lp->rows);
    free(lp->terms);
    *lp = (struct lp){ 0 };
}

static int by_row(const void *a, const void *b)
{
    const struct lp_term *x = a, *y = b;
    return x->row != y->row ? (x->row > y->row) - (x->row < y->row)
                            : (x->column > y->column) - (x->column < y->column);
}

static void write_name(FILE *file, const struct lp_column *column)
{
    fprintf(file, " %c%u_%u", column->letter, column->first, column->second);
}

/* Some readers limit the length of a line. */
static void write_term(FILE *file, double factor, const struct lp_column *column, uint32_t index)
{
    fprintf(file, "%s %c %.17g", index % 6 == 5 ? "\n " : "", factor < 0 ? '-' : '+', fabs(factor));
    write_name(file, column);
}

void lp_write_maximising(struct lp *lp, FILE *file)
{
    const struct lp_column *end = lp->columns + lp->n_columns;
    uint32_t count = 0;
    fputs("Maximize\n total:", file);
    for (const struct lp_column *column = lp->columns; column < end; column++)
        if (column->cost != 0)
            write_term(file, -column->cost, column, count++);
    fputs("\nSubject To\n", file);
    qsort(lp->terms, lp->n_terms, sizeof *lp->terms, by_row);
    for (uint32_t i = 0; i < lp->n_terms;) {
        uint32_t row = lp->terms[i].row;
        char sense = lp->rows[row].sense;
        fprintf(file, " c%u:", row);
        for (count = 0; i < lp->n_terms && lp->terms[i].row == row; i++)
            write_term(file, lp->terms[i].factor, &lp->columns[lp->terms[i].column], count++);
        fprintf(file, " %c%s %.17g\n", sense, sense == '=' ? "" : "=", lp->rows[row].limit);
    }
    fputs("Bounds\n", file);
    for (const struct lp_column *column = lp->columns; column < end; column++) {
        fprintf(file, " %.17g <=", column->low);
        write_name(file, column);
        fprintf(file, " <= %.17g\n", column->high);
    }
    fputs("Generals\n", file);
    for (const struct lp_column *column = lp->columns; column < end; column++) {
        if (column->is_integer) {
            write_name(file, column);
            fputc('\n', file);
        }
    }
    fputs("End\n", file);
}
