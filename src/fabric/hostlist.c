#include "fabric/hostlist.h"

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
