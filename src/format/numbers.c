#include "format/numbers.h"

#include <stdio.h>
#include <string.h>

#define LONGEST_NUMBER 79
#define GROUP 3

/* The marks between the digits at the start of a number. */
struct marks {
    size_t count;
    char first, last;
    size_t last_at, end;
    bool may_group;   /* digits before the first mark could lead a grouped number */
    bool even_groups; /* all marks but the last are alike, and three digits follow each */
};

static struct marks find_marks(const char *text)
{
    struct marks marks = { .even_groups = true };
    size_t start = *text == '+' || *text == '-', i = start;
    for (; text[i]; i++) {
        if (is_digit(text[i]))
            continue;
        if (!is_digit(text[i + 1]) || !strchr(".,' _", text[i]))
            break;
        if (marks.count++ == 0) {
            marks.first = text[i];
            marks.may_group = i > start && i - start <= GROUP && text[start] != '0';
        } else {
            marks.even_groups &= marks.last == marks.first && i - marks.last_at == GROUP + 1;
        }
        marks.last = text[i];
        marks.last_at = i;
    }
    marks.end = i;
    return marks;
}

enum reading {
    AS_WRITTEN,
    LAST_IS_DECIMAL,
    ALL_GROUP,
    AMBIGUOUS,
};

/* For 1,234 and 1.234. `whole` says that a fraction would make no sense. */
static enum reading read_lone_mark(const struct number_style *style, char mark, bool whole)
{
    bool is_decimal_here = mark == (style->semicolons ? ',' : '.') || mark == style->shown_mark;
    if (whole)
        return is_decimal_here ? AMBIGUOUS : ALL_GROUP;
    return is_decimal_here ? LAST_IS_DECIMAL : AMBIGUOUS;
}

static enum reading choose_reading(struct number_style *style, const struct marks *marks,
                                   bool whole)
{
    bool grouped = marks->may_group && marks->even_groups;
    bool may_be_decimal = (marks->last == '.' || marks->last == ',') &&
                          (marks->count == 1 || (grouped && marks->last != marks->first));
    bool may_be_group =
        grouped && marks->last == marks->first && marks->end - marks->last_at == GROUP + 1;
    if (may_be_decimal && may_be_group)
        return read_lone_mark(style, marks->last, whole);
    if (!may_be_decimal)
        return may_be_group ? ALL_GROUP : AS_WRITTEN;
    style->shown_mark = marks->last;
    return marks->count == 1 && marks->last == '.' ? AS_WRITTEN : LAST_IS_DECIMAL;
}

struct plain_number {
    char text[LONGEST_NUMBER + 1];
};

/* Points `*text` at `plain` if it has to be rewritten. */
static bool make_plain(struct number_style *style, const char **text, bool whole_if_bare,
                       struct plain_number *plain, struct cw_error *err)
{
    const char *in = *text;
    struct marks marks = find_marks(in);
    enum reading reading = choose_reading(style, &marks, whole_if_bare && !in[marks.end]);
    if (reading == AMBIGUOUS)
        return cw_fail(err,
                       "'%.60s' is ambiguous, as '%c' may mark decimals or thousands; leave it "
                       "out for thousands, or add a 0 after the decimals",
                       in, marks.last);
    if (reading == AS_WRITTEN || strlen(in) > LONGEST_NUMBER)
        return true;
    char *out = plain->text;
    for (size_t i = 0; in[i]; i++) {
        if (i == marks.last_at && reading == LAST_IS_DECIMAL)
            *out++ = '.';
        else if (i == 0 || i >= marks.end || is_digit(in[i]))
            *out++ = in[i];
    }
    *out = '\0';
    *text = plain->text;
    return true;
}

/* The usual case in a large file, at a third of the cost: a bare time in whole picoseconds. */
static bool read_plain_time(const char *text, int64_t unit, int64_t *value)
{
    size_t n = read_digits(text, value);
    if (!n || !unit || __builtin_mul_overflow(*value, unit, value) || *value >= TIME_LIMIT)
        return false;
    if (text[n] == '.') {
        for (n++; is_digit(text[n]) && unit % 10 == 0; n++) {
            unit /= 10;
            *value += (text[n] - '0') * unit;
        }
    }
    return !text[n] && *value <= TIME_LIMIT;
}

bool number_quantity(struct number_style *style, const char *text, enum dimension dimension,
                     int64_t bare_unit, int64_t *value, struct cw_error *err)
{
    bool whole = dimension == DIM_COUNT || (dimension == DIM_BYTES && bare_unit == 1);
    if (whole && read_plain_count(text, value))
        return true;
    if (dimension == DIM_TIME && !style->semicolons && read_plain_time(text, bare_unit, value))
        return true;
    struct plain_number plain;
    return make_plain(style, &text, whole, &plain, err) &&
           parse_quantity(text, dimension, bare_unit, value, err);
}

bool number_real(struct number_style *style, const char *text, double *value, struct cw_error *err)
{
    struct plain_number plain;
    return make_plain(style, &text, false, &plain, err) && parse_real(text, value, err);
}

int64_t unit_worth(const char *name, enum dimension dimension)
{
    struct short_text one;
    struct cw_error ignored;
    int64_t worth;
    if (!*name || strpbrk(name, "0123456789.") || strlen(name) + 2 > sizeof one.text)
        return 0;
    snprintf(one.text, sizeof one.text, "1%s", name);
    return parse_quantity(one.text, dimension, 0, &worth, &ignored) ? worth : 0;
}

bool is_unit(const char *name)
{
    return strcmp(name, "%") == 0 || unit_worth(name, DIM_BYTES) || unit_worth(name, DIM_RATE) ||
           unit_worth(name, DIM_TIME);
}
