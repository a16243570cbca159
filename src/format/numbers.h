/* Numbers as spreadsheets write them: with decimal commas and marks between thousands. */
#ifndef FORMAT_NUMBERS_H
#define FORMAT_NUMBERS_H

#include "base/strings.h"
#include "base/units.h"

/* What one file has shown of its habits. Start from zero. */
struct number_style {
    bool semicolons; /* between its fields, so a comma is the usual decimal mark */
    char shown_mark; /* the last decimal mark that could be nothing else */
};

/* As parse_quantity() and parse_real(). What could mean two values is an error. */
bool number_quantity(struct number_style *style, const char *text, enum dimension dimension,
                     int64_t bare_unit, int64_t *value, struct cw_error *err) CW_CHECKED;
bool number_real(struct number_style *style, const char *text, double *value, struct cw_error *err)
    CW_CHECKED;

/* The worth of a unit's name, such as "us"; 0 if it is none. */
int64_t unit_worth(const char *name, enum dimension dimension);
bool is_unit(const char *name);

static inline bool starts_with_number(const char *text)
{
    text += *text == '-' || *text == '+';
    return is_digit(text[*text == '.']);
}

#endif
