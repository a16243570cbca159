#include "format/fields.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/numbers.h"

/* Looking for units is slow, and no row that has them is longer. */
#define MAX_FIELDS_WITH_UNITS 1024

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static size_t error_name_length(const char *text)
{
    size_t n = 1;
    while ((text[n] >= 'A' && text[n] <= 'Z') || text[n] == '/' || text[n] == '0' ||
           (unsigned char)text[n] >= 0x80)
        n++;
    return n + (n > 1 && (text[n] == '!' || text[n] == '?'));
}

/*
 * Whether a cell that a spreadsheet could not work out starts at this `#`. In other languages such
 * cells have other words, and only the end of the cell tells them from a comment like `#NOTE! ...`.
 */
static bool starts_failed_formula(const char *text, bool is_whole_cell)
{
    static const char *const known[] = { "#N/A",    "#N/B",   "#N/D",  "#NV",     "#REF!",
                                         "#DIV/0!", "#NAME?", "#NUM!", "#VALUE!", "#NULL!" };
    size_t n = error_name_length(text);
    char next = text[n + strspn(text + n, " ")];
    if (is_whole_cell ? text[n] : text[n] && !strchr(",; \t", text[n]))
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (strlen(known[i]) == n && memcmp(text, known[i], n) == 0)
            return true;
    return strchr("!?", text[n - 1]) && (is_whole_cell || (next && strchr(",;\t", next)));
}

bool is_failed_formula(const char *cell)
{
    return *cell == '#' && starts_failed_formula(cell, true);
}

/* A row whose first cell is a failed formula must not vanish as a comment. */
static bool is_comment_mark(const char *c)
{
    return *c == '#' && !starts_failed_formula(c, false);
}

const char *comment_of(const char *line)
{
    while (is_blank(*line))
        line++;
    if (line[0] == '/' && line[1] == '/')
        return line + 2;
    return is_comment_mark(line) ? line + 1 : NULL;
}

/* After a blank. In a table `#` needs one after it too, since `rack #2` may be a name. */
static bool starts_remark(const char *c, char separator)
{
    if (c[0] == '#')
        return separator == SPLIT_AT_BLANKS ? is_comment_mark(c) : is_blank(c[1]);
    return c[0] == '/' && c[1] == '/' && is_blank(c[2]);
}

/* Commas separate unless blanks alone part two numbers, as in `4000 22,93`. */
static char separator_of(const char *line)
{
    bool has_comma = false, has_bare_gap = false;
    if (!strpbrk(line, ",;"))
        return SPLIT_AT_BLANKS;
    char before = ',';
    for (const char *c = line; *c; c++) {
        bool after_blank = c > line && is_blank(c[-1]);
        if (after_blank && starts_remark(c, SPLIT_AT_BLANKS))
            break;
        if (*c == ';')
            return ';';
        has_comma |= *c == ',';
        has_bare_gap |= after_blank && before != ',' && is_digit(*c);
        if (!is_blank(*c))
            before = *c;
    }
    return has_comma && !has_bare_gap ? ',' : SPLIT_AT_BLANKS;
}

struct cursor {
    const char *in;
    char *out;
};

/* From just after the opening quote. False if there is no closing one. */
static bool copy_quoted(struct cursor *at)
{
    while (*at->in) {
        if (*at->in == '"' && *++at->in != '"')
            return true;
        *at->out++ = *at->in++;
    }
    return false;
}

static void copy_word(struct cursor *at)
{
    const char *in = at->in;
    char *out = at->out;
    while ((unsigned char)*in > ' ')
        *out++ = *in++;
    *at = (struct cursor){ in, out };
}

/* Only the last cell can end in a remark. */
static void copy_cell(struct cursor *at, char separator)
{
    const char *start = at->in, *end = start;
    while (*end && *end != separator)
        end++;
    at->in = end;
    if (!*end)
        for (end = start; *end && !(is_blank(*end) && starts_remark(end + 1, separator));)
            end++;
    while (end > start && is_blank(end[-1]))
        end--;
    memcpy(at->out, start, (size_t)(end - start));
    at->out += end - start;
}

/* Makes one field of the last two if they are a number and its unit. */
static void join_unit(struct fields *fields)
{
    char *last = fields->items[fields->count - 1];
    if (fields->count < 2 || fields->count > MAX_FIELDS_WITH_UNITS || is_digit(*last))
        return;
    const char *before = fields->items[fields->count - 2];
    if (is_digit(*before) && is_digit(last[-2]) && is_unit(last)) {
        last[-1] = ' ';
        fields->count--;
    }
}

bool fields_split(struct fields *fields, const char *line, char separator, struct cw_error *err)
{
    if (separator == SPLIT_AT_ANY)
        separator = separator_of(line);
    fields->separator = separator;
    fields->count = 0;
    fields->open_quote = false;
    if (!ARRAY_RESERVE(fields->storage, fields->storage_capacity, strlen(line) + 1))
        return fail_no_memory(err);

    bool at_blanks = separator == SPLIT_AT_BLANKS;
    for (struct cursor at = { line, fields->storage };; at.in++) {
        while (is_blank(*at.in) && (at_blanks || *at.in != separator))
            at.in++;
        if (!*at.in || (at_blanks && starts_remark(at.in, separator)))
            break;
        if (!ARRAY_RESERVE(fields->items, fields->item_capacity, fields->count + 1))
            return fail_no_memory(err);
        fields->items[fields->count++] = at.out;
        if (*at.in == '"') {
            at.in++;
            fields->open_quote = !copy_quoted(&at);
        }
        if (at_blanks)
            copy_word(&at);
        else
            copy_cell(&at, separator);
        *at.out++ = '\0';
        if (at_blanks)
            join_unit(fields);
        if (!*at.in)
            break;
    }
    while (fields->count && !*fields->items[fields->count - 1])
        fields->count--;
    return true;
}

static bool has_odd_quotes(const char *line)
{
    bool odd = false;
    for (; *line; line++)
        odd ^= *line == '"';
    return odd;
}

/* A line break inside quotes becomes a space. */
static bool split_continued(struct fields *fields, struct text *text, char separator,
                            struct cw_error *err)
{
    struct blob *joined = &fields->joined;
    joined->size = 0;
    for (bool closed = false;;) {
        if (text->at_end || joined->size + text->length > MAX_LINE_SIZE)
            return fail_at(err, fields->place, "a quote (\") opens here and is never closed");
        if (!blob_add(joined, text->line, text->length) || !blob_add(joined, " ", !closed))
            return fail_no_memory(err);
        if (closed)
            return fields_split(fields, joined->bytes, separator, err);
        if (!text_next_line(text, err))
            return false;
        closed = has_odd_quotes(text->line);
    }
}

bool fields_next(struct fields *fields, struct text *text, char separator, struct cw_error *err)
{
    bool may_continue = separator != SPLIT_AT_ANY && separator != SPLIT_AT_BLANKS;
    for (fields->count = 0; !fields->count;) {
        if (!text_next_line(text, err))
            return false;
        fields->place = text->place;
        if (text->at_end)
            break;
        if (comment_of(text->line))
            continue;
        if (!fields_split(fields, text->line, separator, err) ||
            (fields->open_quote && may_continue && !split_continued(fields, text, separator, err)))
            return false;
    }
    return true;
}

void fields_free(struct fields *fields)
{
    free(fields->items);
    free(fields->storage);
    free(fields->joined.bytes);
    *fields = (struct fields){ 0 };
}
