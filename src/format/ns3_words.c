/* Those simulators read word by word, so keys may share a line and values may follow on the next.
 */
#include "format/ns3_words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/suggest.h"
#include "format/fields.h"

#define MAX_UNKNOWN_LINES 100

struct reader {
    struct ns3_words *words;
    struct notes *warnings;
    struct cw_error *err;
    struct fields row;
    struct ns3_given *open; /* the last key */
    size_t n_wanted;        /* its values in all */
    size_t n_unknown;
};

static size_t position_of(const struct ns3_words *words, const char *name)
{
    size_t i = 0;
    while (i < words->count && strcmp(words->items[i].key->name, name) != 0)
        i++;
    return i;
}

const struct ns3_given *ns3_words_find(const struct ns3_words *words, const char *name)
{
    size_t i = position_of(words, name);
    return i < words->count ? &words->items[i] : NULL;
}

static void free_values(struct ns3_given *given)
{
    while (given->n_values)
        free(given->values[--given->n_values]);
}

void ns3_words_free(struct ns3_words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free_values(&words->items[i]);
    free(words->items);
    *words = (struct ns3_words){ 0 };
}

static bool wants_value(const struct reader *reader)
{
    return reader->open && reader->open->n_values < reader->n_wanted;
}

static bool check_complete(const struct reader *reader)
{
    const struct ns3_given *open = reader->open;
    return !wants_value(reader) ||
           fail_at(reader->err, open->place, "%s takes %zu value%s, but has %zu", open->key->name,
                   reader->n_wanted, reader->n_wanted == 1 ? "" : "s", open->n_values);
}

static bool count_oddity(struct reader *reader)
{
    return ++reader->n_unknown <= MAX_UNKNOWN_LINES ||
           fail_at(reader->err, reader->row.place,
                   "over %d keys are unknown or repeated; is this an ns-3 config.txt?",
                   MAX_UNKNOWN_LINES);
}

static bool open_key(struct reader *reader, const struct ns3_key *key)
{
    struct ns3_words *words = reader->words;
    size_t i = position_of(words, key->name);
    if (!check_complete(reader) || (i < words->count && !count_oddity(reader)))
        return false;
    if (i < words->count) {
        notes_add(reader->warnings, reader->row.place, "%s replaces the one on line %" PRIu64,
                  key->name, words->items[i].place.line);
        free_values(&words->items[i]);
    } else if (ARRAY_RESERVE(words->items, words->capacity, i + 1)) {
        words->count++;
    } else {
        return fail_no_memory(reader->err);
    }
    reader->open = &words->items[i];
    *reader->open = (struct ns3_given){ .key = key, .place = reader->row.place };
    reader->n_wanted = key->use == NS3_LINK_DOWN ? 3 : 1;
    return true;
}

static bool add_value(struct reader *reader, const char *word)
{
    struct ns3_given *open = reader->open;
    if (open->key->use == NS3_ECN_MAP && !open->n_values) {
        int64_t n_rates;
        if (!parse_quantity(word, DIM_COUNT, 0, &n_rates, reader->err) ||
            n_rates > NS3_MAX_MAP_RATES)
            return fail_at(reader->err, open->place,
                           "%s starts with its number of rates, up to %d, not with '%.60s'",
                           open->key->name, NS3_MAX_MAP_RATES, word);
        reader->n_wanted += 2 * (size_t)n_rates;
    }
    open->values[open->n_values] = strdup(word);
    if (!open->values[open->n_values])
        return fail_no_memory(reader->err);
    open->n_values++;
    return true;
}

static bool warn_unknown(struct reader *reader, const char *word)
{
    struct place place = reader->row.place;
    if (reader->open && reader->open->place.line == place.line) {
        notes_add(reader->warnings, place, "'%.60s' after the value of %s is ignored", word,
                  reader->open->key->name);
        return count_oddity(reader);
    }
    struct suggestion suggestion = { .typed = word };
    for (const struct ns3_key *key = ns3_keys; key->name; key++)
        suggestion_offer(&suggestion, key->name);
    notes_add(reader->warnings, place, "the unknown key '%.60s' is ignored%s", word,
              suggestion.hint);
    return count_oddity(reader);
}

static bool read_row(struct reader *reader)
{
    bool skipping = false;
    for (size_t i = 0; i < reader->row.count; i++) {
        const char *word = reader->row.items[i];
        const struct ns3_key *key = ns3_key_find(word);
        bool ok = true;
        /* In prose, "load" is only a word. */
        if (key && skipping && strcmp(key->name, word) != 0)
            continue;
        if (wants_value(reader) && (!key || i > 0))
            ok = strcmp(word, "=") == 0 || add_value(reader, word);
        else if (key)
            ok = open_key(reader, key);
        else if (!skipping)
            ok = skipping = warn_unknown(reader, word);
        if (!ok)
            return false;
    }
    return true;
}

bool ns3_words_read(struct ns3_words *words, struct text *text, struct notes *warnings,
                    struct cw_error *err)
{
    struct reader reader = { .words = words, .warnings = warnings, .err = err };
    bool ok;
    do
        ok = fields_next(&reader.row, text, SPLIT_AT_BLANKS, err) && read_row(&reader);
    while (ok && reader.row.count);
    fields_free(&reader.row);
    return ok && check_complete(&reader);
}
