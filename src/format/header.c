#include "format/header.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "format/numbers.h"

/* Searching a longer line would only delay its refusal. */
#define LONGEST_HEADER 65536

/* Only letters and digits, so that `Start (ns)` equals `start_ns`. Empty if it is too long. */
static struct short_text squeeze(const char *name, size_t length)
{
    struct short_text out = { "" };
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)name[i];
        if (used == sizeof out.text - 1)
            return (struct short_text){ "" };
        if (c >= 0x80 || isalnum(c))
            out.text[used++] = name[i];
    }
    return out;
}

/* Moves `*list` past its first word, and returns that word's length. */
static size_t skip_word(const char **list)
{
    size_t length = strcspn(*list, "|");
    *list += length + ((*list)[length] == '|');
    return length;
}

static bool match_names(const char *title, const char *names, const struct column *column,
                        int64_t *unit)
{
    while (names && *names) {
        const char *name = names;
        struct short_text wanted = squeeze(name, skip_word(&names));
        size_t length = strlen(wanted.text);
        if (strncasecmp(title, wanted.text, length) != 0)
            continue;
        *unit = title[length] ? unit_worth(title + length, column->dimension) : column->bare_unit;
        if (!title[length] || *unit)
            return true;
    }
    return false;
}

struct header header_new(const struct column *columns, char separator)
{
    struct header header = { .columns = columns, .separator = separator };
    for (size_t c = 0; columns[c].name; c++) {
        header.positions[c] = NO_POSITION;
        header.units[c] = columns[c].bare_unit;
    }
    return header;
}

/* A column's own name beats an alias, so `bytes` may stand beside an unrelated `size`. */
static void find_column(struct header *header, size_t c, const struct fields *fields)
{
    const struct column *column = &header->columns[c];
    for (int by_alias = 0; by_alias < 2 && header->positions[c] == NO_POSITION; by_alias++) {
        for (size_t i = 0; i < fields->count; i++) {
            struct short_text title = squeeze(fields->items[i], strlen(fields->items[i]));
            int64_t unit;
            if (!match_names(title.text, by_alias ? column->aliases : column->name, column, &unit))
                continue;
            if (header->positions[c] != NO_POSITION && !header->repeated)
                header->repeated = column;
            header->positions[c] = i;
            header->units[c] = unit;
        }
    }
}

struct header header_match(const struct column *columns, const struct fields *fields)
{
    struct header header = header_new(columns, fields->separator);
    header.width = fields->count;
    for (size_t c = 0; columns[c].name; c++) {
        find_column(&header, c, fields);
        if (header.positions[c] != NO_POSITION)
            header.n_found++;
        else if (!columns[c].optional && !header.missing)
            header.missing = &columns[c];
    }
    return header;
}

bool header_find(struct header *header, const struct column *columns, const char *line,
                 struct fields *fields, struct cw_error *err)
{
    static const char separators[] = { ',', ';', '\t', '|', SPLIT_AT_BLANKS };
    if (strnlen(line, LONGEST_HEADER) == LONGEST_HEADER)
        line = "";
    for (size_t i = 0; i < sizeof separators; i++) {
        if (i && (!header->missing || !strchr(line, separators[i])))
            continue;
        if (!fields_split(fields, line, separators[i], err))
            return false;
        struct header tried = header_match(columns, fields);
        if (i == 0 || tried.n_found > header->n_found)
            *header = tried;
    }
    return fields_split(fields, line, header->separator, err);
}

static bool is_used(const struct header *header, size_t position)
{
    for (size_t c = 0; header->columns[c].name; c++)
        if (header->positions[c] == position)
            return true;
    return false;
}

/* As `Size Mb`, which could be bits or bytes. */
static const struct column *named_with_odd_unit(const struct header *header, const char *title)
{
    struct short_text squeezed = squeeze(title, strlen(title));
    for (size_t c = 0; header->columns[c].name; c++) {
        const struct column *column = &header->columns[c];
        struct short_text name = squeeze(column->name, strlen(column->name));
        if (header->positions[c] == NO_POSITION && column->dimension != DIM_COUNT &&
            strncasecmp(squeezed.text, name.text, strlen(name.text)) == 0)
            return column;
    }
    return NULL;
}

static bool holds_word(const char *title, const char *words)
{
    while (words && *words) {
        const char *word = words;
        size_t length = skip_word(&words);
        for (const char *at = title; *at; at++)
            if (strncasecmp(at, word, length) == 0 && !isalpha((unsigned char)at[length]) &&
                (at == title || !isalpha((unsigned char)at[-1])))
                return true;
    }
    return false;
}

/* As `avg_rtt_us`, where no column gives the delay. */
static const struct column *named_among_words(const struct header *header, const char *title)
{
    for (size_t c = 0; header->columns[c].name; c++) {
        const struct column *column = &header->columns[c];
        if (header->positions[c] == NO_POSITION && column->dimension != DIM_COUNT &&
            (holds_word(title, column->name) || holds_word(title, column->aliases)))
            return column;
    }
    return NULL;
}

void header_warn_of_typos(const struct header *header, const struct fields *fields,
                          struct notes *warnings)
{
    for (size_t i = 0; i < fields->count; i++) {
        /* Any two short names are nearly alike. */
        if (is_used(header, i) || strlen(fields->items[i]) < 3)
            continue;
        struct suggestion suggestion = { .typed = fields->items[i] };
        for (size_t c = 0; header->columns[c].name; c++)
            if (header->positions[c] == NO_POSITION)
                suggestion_offer(&suggestion, header->columns[c].name);
        const struct column *meant = named_with_odd_unit(header, fields->items[i]);
        if (meant)
            notes_add(warnings, fields->place,
                      "the column '%s' is ignored, since what follows '%s' is no clear unit; "
                      "write one such as %s",
                      fields->items[i], meant->name,
                      meant->dimension == DIM_BYTES  ? "MB"
                      : meant->dimension == DIM_TIME ? "us"
                                                     : "Gbps");
        else if ((meant = named_among_words(header, fields->items[i])))
            notes_add(warnings, fields->place,
                      "the column '%s' is ignored; to use it, name it '%s' and its unit",
                      fields->items[i], meant->name);
        else if (suggestion.hint[0])
            notes_add(warnings, fields->place, "the column '%s' is ignored%s", fields->items[i],
                      suggestion.hint);
    }
}
