/* Finds columns in a header row, whatever their order, letter case and punctuation. */
#ifndef FORMAT_HEADER_H
#define FORMAT_HEADER_H

#include "base/strings.h"
#include "base/units.h"
#include "format/fields.h"

#define MAX_COLUMNS 16
#define NO_POSITION SIZE_MAX

/* A list of them ends with a NULL name. */
struct column {
    const char *name;
    const char *aliases;      /* "source|from"; may be NULL */
    enum dimension dimension; /* unless it is DIM_COUNT, a unit may follow the name: start_us */
    int64_t bare_unit;        /* where neither the header nor the cell has one; 0 demands one */
    bool optional;
};

/* The arrays go by column. */
struct header {
    const struct column *columns;
    size_t positions[MAX_COLUMNS];
    int64_t units[MAX_COLUMNS];
    size_t width, n_found;
    const struct column *missing, *repeated; /* the first of each, or NULL */
    char separator;
};

/* With no column found yet. */
struct header header_new(const struct column *columns, char separator);
/* Tries each separator on the line, keeps the best, and leaves `fields` split by it. */
bool header_find(struct header *header, const struct column *columns, const char *line,
                 struct fields *fields, struct cw_error *err) CW_CHECKED;
struct header header_match(const struct column *columns, const struct fields *fields);
/* Other columns are ignored, but one that is nearly the name of an absent one gets a warning. */
void header_warn_of_typos(const struct header *header, const struct fields *fields,
                          struct notes *warnings);

#endif
