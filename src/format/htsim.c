#include "format/htsim.h"

#include <stdio.h>

#include "base/suggest.h"
#include "closwork/param.h"
#include "format/topology/scan.h"

static bool starts_with_count(const char *line, const char *key)
{
    return scan_word(&line, key) && is_digit(*past_blanks(line));
}

bool starts_htsim_topology(const char *line)
{
    return starts_with_count(line, "Tiers") || starts_with_count(line, "Podsize");
}

bool starts_htsim_flows(const char *line)
{
    return starts_with_count(line, "Connections") || starts_with_count(line, "Triggers");
}

bool htsim_choose(const struct table *table, size_t word, const char *const *names,
                  const char *what, int *index, struct cw_error *err)
{
    const char *typed = word < table->row.count ? table->row.items[word] : "";
    for (*index = 0; names[*index]; ++*index)
        if (strcasecmp(typed, names[*index]) == 0)
            return true;

    struct suggestion suggestion = { .typed = typed };
    char list[256] = "";
    for (size_t i = 0; names[i]; i++) {
        suggestion_offer(&suggestion, names[i]);
        append_name(list, sizeof list, names[i]);
    }
    return fail_at(err, table->row.place, "'%.60s' is no %s%s; htsim has %s", typed, what,
                   suggestion.hint, list);
}

bool htsim_value(struct table *table, size_t word, struct htsim_range range, int64_t *value,
                 struct cw_error *err)
{
    const struct fields *row = &table->row;
    if (word + 1 >= row->count)
        return fail_at(err, row->place, "%.60s has no value; write one after it", row->items[word]);
    if (!number_quantity(&table->numbers, row->items[word + 1], range.dimension, range.bare_unit,
                         value, err))
        return fail_within(err, row->place, row->items[word]);
    return (*value >= range.min && *value <= range.max) ||
           fail_at(err, row->place, "%.60s: %.60s is out of range; give %s to %s", row->items[word],
                   row->items[word + 1], format_exact(range.min, range.dimension).text,
                   format_exact(range.max, range.dimension).text);
}

bool htsim_setting(struct table *table, struct htsim_range range, int64_t *value,
                   struct cw_error *err)
{
    const struct fields *row = &table->row;
    if (*value != CW_AUTO)
        return fail_at(err, row->place, "%.60s is given twice; remove one", row->items[0]);
    if (row->count > 2)
        return fail_at(err, row->place,
                       "%.60s takes one value, but '%.60s' follows it; remove that", row->items[0],
                       row->items[2]);
    return htsim_value(table, 0, range, value, err);
}
