/* Linear and integer programs: built term by term, then solved or written out. */
#ifndef PLAN_AGGREGATE_LINEAR_H
#define PLAN_AGGREGATE_LINEAR_H

#include <stdio.h>

#include "base/error.h"

#define LP_MAX_TERMS 5000000

/* Its name is `letter`, `first`, an underscore and `second`. */
struct lp_column {
    char letter;
    uint32_t first, second;
    double low, high, cost;
    bool is_integer;
};

struct lp_row {
    char sense; /* '<', '=' or '>', each allowing equality */
    double limit;
};

struct lp_term {
    uint32_t row, column;
    double factor;
};

/* It minimises. Zero is empty. */
struct lp {
    struct lp_column *columns;
    struct lp_row *rows;
    struct lp_term *terms;
    size_t column_capacity, row_capacity, term_capacity;
    uint32_t n_columns, n_rows, n_terms;
    bool too_large; /* for the limit or for memory; it can then only be freed */
};

/* These two return its number. */
uint32_t lp_add_column(struct lp *lp, struct lp_column column);
uint32_t lp_add_row(struct lp *lp, char sense, double limit);
/* In any order, but only one for a row and column. */
void lp_add_term(struct lp *lp, uint32_t row, uint32_t column, double factor);
/* As CPLEX LP text, with the objective negated and maximised. Sorts the terms. */
void lp_write_maximising(struct lp *lp, FILE *file);
void lp_free(struct lp *lp);

struct lp_options {
    double seconds;
    const double *start;             /* by column, read for integers only; may be NULL */
    bool (*goes_on)(void *argument); /* may be NULL */
    void *argument;
};

struct lp_result {
    bool proved;    /* optimal, or infeasible if there are no values */
    double bound;   /* on the objective; -INFINITY if none is known */
    double *values; /* by column, or NULL; the caller frees them */
};

/* Fails, naming the package, if the build or the machine has no solver. */
bool solver_present(struct cw_error *err) CW_CHECKED;
/* With Cbc if it has integers, and else with Clp. Running out of time is no failure. */
bool solver_run(const struct lp *lp, const struct lp_options *options, struct lp_result *result,
                struct cw_error *err) CW_CHECKED;
/* In seconds. */
double solver_clock(void);

#endif
