#include "fabric/hostlist.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/strings.h"
#include "base/units.h"
#include "fabric/topology.h"

struct expansion {
    char name[MAX_LISTED_NAME + 1];
    hostlist_visitor *visit;
    void *argument;
    struct cw_error *err;
};

struct range {
    int64_t first, last;
    int width; /* with leading zeros */
};

/* Moves past the range and the comma or bracket after it. */
static bool read_range(const char **at, struct range *range, struct cw_error *err)
{
    const char *start = *at;
    size_t length = read_digits(start, &range->first);
    range->width = (int)length;
    range->last = range->first;
    *at += length;
    if (length && **at == '-') {
        length = read_digits(*at + 1, &range->last);
        *at += 1 + length;
    }
    if (!length || (**at != ',' && **at != ']') || range->last < range->first)
        return cw_fail(err, "'%.40s' is not a rising range that ends in ']', as in n[1-4,7]",
                       start);
    ++*at;
    return true;
}

/* Checks one name of the list, and finds its end, before any of it is expanded. */
static bool measure(const char *start, const char **end, struct cw_error *err)
{
    double n_names = 1;
    const char *at = start;
    while (*at && *at != ',') {
        if (*at == ']')
            return cw_fail(err, "'%.60s' has a ']' without a '['", start);
        if (*at++ != '[')
            continue;
        double count = 0;
        for (struct range range; at[-1] != ']'; count += (double)(range.last - range.first + 1))
            if (!read_range(&at, &range, err))
                return false;
        n_names *= count;
    }
    *end = at;
    return n_names <= MAX_HOSTS ||
           cw_fail(err, "'%.60s' stands for more names than the limit of %s", start,
                   format_rounded(MAX_HOSTS, DIM_COUNT).text);
}

static bool check_length(const struct expansion *expansion, size_t length)
{
    return length <= MAX_LISTED_NAME ||
           cw_fail(expansion->err, "the name '%.20s...' is longer than the limit of %d characters",
                   expansion->name, MAX_LISTED_NAME);
}

/* The name has `length` characters so far, and `at` is the rest of its pattern. */
static bool expand(struct expansion *expansion, size_t length, const char *at)
{
    char *name = expansion->name;
    size_t plain = strcspn(at, "[,");
    snprintf(name + length, sizeof expansion->name - length, "%.*s", (int)plain, at);
    if (!check_length(expansion, length += plain))
        return false;
    at += plain;
    if (*at++ != '[')
        return expansion->visit(expansion->argument, name, expansion->err);
    for (const char *rest = strchr(at, ']') + 1; at != rest;) {
        struct range range;
        if (!read_range(&at, &range, expansion->err))
            return false;
        for (int64_t number = range.first; number <= range.last; number++) {
            size_t end = length + (size_t)snprintf(name + length, sizeof expansion->name - length,
                                                   "%0*" PRId64, range.width, number);
            if (!check_length(expansion, end) || !expand(expansion, end, rest))
                return false;
        }
    }
    return true;
}

bool hostlist_expand(const char *list, hostlist_visitor *visit, void *argument,
                     struct cw_error *err)
{
    struct expansion expansion = { .visit = visit, .argument = argument, .err = err };
    for (const char *end = list; *(list += strspn(list, ",")); list = end)
        if (!measure(list, &end, err) || !expand(&expansion, 0, list))
            return false;
    return true;
}

/* The first bracket that a shell would misread as single characters, or NULL. */
static const char *find_number_list(const char *pattern)
{
    for (const char *open = strchr(pattern, '['); open; open = strchr(open + 1, '[')) {
        size_t length = strspn(open + 1, "0123456789-,");
        bool has_comma = memchr(open + 1, ',', length), has_dash = memchr(open + 1, '-', length);
        if (open[1 + length] == ']' && (has_comma || (has_dash && length > strlen("1-9"))))
            return open;
    }
    return NULL;
}

/* `list` follows the '['. The number is written as hostlist_expand() would write it. */
static bool lists_number(const char *list, const char *digits, size_t length, int64_t number)
{
    struct cw_error ignored;
    for (struct range range; list[-1] != ']' && read_range(&list, &range, &ignored);)
        if (number >= range.first && number <= range.last &&
            (length == (size_t)range.width || (length > (size_t)range.width && *digits != '0')))
            return true;
    return false;
}

static bool matches(const char *pattern, const char *name)
{
    const char *open = find_number_list(pattern);
    if (!open)
        return fnmatch(pattern, name, 0) == 0;
    char before[MAX_LISTED_NAME + 1], head[MAX_LISTED_NAME + 1];
    snprintf(before, sizeof before, "%.*s", (int)(open - pattern), pattern);
    for (size_t start = 0; name[start] && start < sizeof head; start++) {
        int64_t number;
        size_t length = read_digits(name + start, &number);
        if (!length || !lists_number(open + 1, name + start, length, number))
            continue;
        snprintf(head, sizeof head, "%.*s", (int)start, name);
        if (fnmatch(before, head, 0) == 0 && matches(strchr(open, ']') + 1, name + start + length))
            return true;
    }
    return false;
}

bool hostlist_matches(const char *patterns, const char *name)
{
    for (size_t length; *(patterns += strspn(patterns, ", ")); patterns += length) {
        for (length = strcspn(patterns, ",["); patterns[length] == '[';) {
            length += strcspn(patterns + length, "]");
            length += strcspn(patterns + length, ",[");
        }
        char pattern[MAX_LISTED_NAME + 1];
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (matches(pattern, name))
            return true;
    }
    return false;
}
