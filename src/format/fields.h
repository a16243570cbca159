/* Splits lines into fields: trimmed, unquoted, and without comments. */
#ifndef FORMAT_FIELDS_H
#define FORMAT_FIELDS_H

#include "base/blob.h"
#include "format/text.h"

/* Separators that are not one character. */
#define SPLIT_AT_BLANKS ' ' /* a unit stays with its number, as in `100 Gbps` */
#define SPLIT_AT_ANY '\0'   /* blanks, commas or semicolons: whichever the line uses */

/* Zero is empty. */
struct fields {
    char **items;
    size_t count;       /* empty fields at the end are dropped */
    char separator;     /* the one that was used */
    bool open_quote;    /* the line ended inside quotes */
    struct place place; /* where the row began */

    char *storage;
    size_t item_capacity, storage_capacity;
    struct blob joined;
};

/* What follows `#` or `//` if the line starts with one, else NULL. */
const char *comment_of(const char *line);
/* What a spreadsheet shows in place of a value, such as `#N/A` or `#REF!`. */
bool is_failed_formula(const char *cell);

bool fields_split(struct fields *fields, const char *line, char separator, struct cw_error *err)
    CW_CHECKED;
/*
 * Of the next line that has any; none at the end of the text. Quotes may span lines if the
 * separator is one character.
 */
bool fields_next(struct fields *fields, struct text *text, char separator, struct cw_error *err)
    CW_CHECKED;
void fields_free(struct fields *fields);

#endif
