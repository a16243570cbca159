#include "fabric/node_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/error.h"
#include "base/suggest.h"
#include "fabric/hostlist.h"

#define SEPARATORS " \t\r\n,;+"

/* What a list may name: the hosts or the switches of a topology, by their order, or else numbers.
 */
struct domain {
    const struct topology *topology;
    const uint32_t *nodes;
    uint32_t size;
    bool of_switches;
    const char *noun, *plural;
};

struct parser {
    struct domain domain;
    enum repeats repeats;
    bool *seen;
    struct number_list *list;
};

struct range {
    uint32_t first, last, step;
};

const char *unguarded_name(const char *cell)
{
    return cell + (cell[0] == '\'' && cell[1] && strchr("=+-@#", cell[1]));
}

static bool read_number(const char *word, uint32_t limit, uint32_t *number)
{
    struct cw_error ignored;
    int64_t value;
    if (!parse_quantity(word, DIM_COUNT, 0, &value, &ignored) || value >= limit)
        return false;
    *number = (uint32_t)value;
    return true;
}

/* A spreadsheet may have made `7.0` of 7. */
static uint32_t node_of(const struct topology *topology, const char *word)
{
    uint32_t node = topology_find(topology, word), number;
    if (node != NO_NODE)
        return node;
    if (read_number(word, UINT32_MAX, &number))
        return topology_find(topology, format_decimal(number, 1).text);
    return topology_find(topology, unguarded_name(word));
}

static bool look_up(const struct domain *domain, const char *word, uint32_t *index)
{
    if (!domain->topology)
        return read_number(word, domain->size, index);
    uint32_t node = node_of(domain->topology, word);
    if (node == NO_NODE || domain->topology->nodes[node].is_switch != domain->of_switches)
        return false;
    *index = domain->topology->nodes[node].ordinal;
    return true;
}

/* A name may hold dashes itself, so each is tried. */
static bool split_range(const struct domain *domain, char *word, struct range *range)
{
    bool found = false;
    for (char *dash = strchr(word, '-'); dash && !found && dash - word <= MAX_LISTED_NAME;
         dash = strchr(dash + 1, '-')) {
        *dash = '\0';
        found = look_up(domain, word, &range->first) && look_up(domain, dash + 1, &range->last);
        *dash = '-';
    }
    return found && range->first <= range->last;
}

static bool parse_range(const struct domain *domain, char *word, struct range *range)
{
    range->step = 1;
    if (look_up(domain, word, &range->first)) {
        range->last = range->first;
        return true;
    }
    if (strcasecmp(word, "all") == 0) {
        *range = (struct range){ 0, domain->size - 1, 1 };
        return domain->size > 0;
    }
    char *slash = strrchr(word, '/');
    if (split_range(domain, word, range))
        return true;
    if (!slash || !read_number(slash + 1, MAX_HOSTS, &range->step))
        return false;
    *slash = '\0';
    bool ok = range->step && split_range(domain, word, range);
    *slash = '/';
    return ok;
}

static bool fail_unknown(const struct domain *domain, const char *word, struct cw_error *err)
{
    const struct topology *topology = domain->topology;
    if (topology && node_of(topology, word) != NO_NODE)
        return cw_fail(err, "%.60s is a %s; give a %s", word,
                       domain->of_switches ? "host" : "switch", domain->noun);
    struct suggestion suggestion = { .typed = word };
    for (uint32_t i = 0; topology && i < domain->size; i++)
        if (topology->nodes[domain->nodes[i]].name)
            suggestion_offer(&suggestion, topology->nodes[domain->nodes[i]].name);
    return cw_fail(err,
                   "'%.80s' is not one of the %" PRIu32 " %s%s, nor a rising range of them such "
                   "as 0-7, 0-63/8 or gpu[01-08]",
                   word, domain->size, domain->plural, suggestion.hint);
}

static bool add_range(struct parser *parser, const char *word, struct range range,
                      struct cw_error *err)
{
    struct number_list *list = parser->list;
    for (uint32_t i = range.first; i <= range.last; i += range.step) {
        if (parser->seen[i] && parser->repeats == REPEATS_DROPPED)
            continue;
        if (parser->seen[i])
            return cw_fail(err, "'%.80s' repeats a %s; name each once", word, parser->domain.noun);
        if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
            return fail_no_memory(err);
        parser->seen[i] = true;
        list->items[list->count++] = parser->domain.nodes ? parser->domain.nodes[i] : i;
    }
    return true;
}

static bool add_name(void *argument, const char *name, struct cw_error *err)
{
    struct parser *parser = argument;
    uint32_t index;
    return look_up(&parser->domain, name, &index)
               ? add_range(parser, name, (struct range){ index, index, 1 }, err)
               : fail_unknown(&parser->domain, name, err);
}

/* Up to the next separator outside brackets. */
static size_t item_length(const char *text)
{
    size_t length = 0;
    for (bool inside = false; text[length] && (inside || !strchr(SEPARATORS, text[length]));
         length++)
        inside = text[length] == '[' || (inside && text[length] != ']');
    return length;
}

static bool is_name(const struct domain *domain, const char *text)
{
    return domain->topology && (topology_find(domain->topology, text) != NO_NODE ||
                                topology_find(domain->topology, unguarded_name(text)) != NO_NODE);
}

/* Of the longest name that starts the text and ends at a separator, or else of its first item. */
static size_t word_length(const struct domain *domain, char *text)
{
    size_t length = item_length(text);
    if (!domain->topology || !domain->topology->names)
        return length;
    for (size_t end = strnlen(text, MAX_LISTED_NAME); end > length; end--) {
        char after = text[end];
        if (after && !strchr(SEPARATORS, after))
            continue;
        text[end] = '\0';
        bool found = is_name(domain, text);
        text[end] = after;
        if (found)
            return end;
    }
    return length;
}

static bool add_word(struct parser *parser, char *word, struct cw_error *err)
{
    struct range range;
    if (parse_range(&parser->domain, word, &range))
        return add_range(parser, word, range, err);
    return strpbrk(word, "[]") ? hostlist_expand(word, add_name, parser, err)
                               : fail_unknown(&parser->domain, word, err);
}

static bool parse_list(const char *text, struct parser parser, struct cw_error *err)
{
    char *copy = strdup(text);
    parser.seen = array_aligned((size_t)parser.domain.size + 1, sizeof *parser.seen);
    bool ok = copy && parser.seen;
    if (!ok)
        fail_no_memory(err);
    for (char *word = copy; ok && *word;) {
        size_t length = word_length(&parser.domain, word);
        char *next = word + length + (word[length] != '\0');
        word[length] = '\0';
        ok = !length || add_word(&parser, word, err);
        word = next;
    }
    free(copy);
    free(parser.seen);
    return ok;
}

bool parse_hosts(const char *text, const struct topology *topology, enum repeats repeats,
                 struct number_list *hosts, struct cw_error *err)
{
    struct domain domain = { topology, topology->hosts, topology->n_hosts, false, "host", "hosts" };
    return parse_list(text, (struct parser){ domain, repeats, NULL, hosts }, err);
}

bool parse_switches(const char *text, const struct topology *topology, struct number_list *switches,
                    struct cw_error *err)
{
    struct domain domain = { topology, topology->switches, topology->n_switches,
                             true,     "switch",           "switches" };
    return parse_list(text, (struct parser){ domain, REPEATS_DROPPED, NULL, switches }, err);
}

bool parse_ranks(const char *text, uint32_t n_ranks, struct number_list *ranks,
                 struct cw_error *err)
{
    struct domain domain = { .size = n_ranks, .noun = "rank", .plural = "ranks" };
    return parse_list(text, (struct parser){ domain, REPEATS_REFUSED, NULL, ranks }, err);
}
