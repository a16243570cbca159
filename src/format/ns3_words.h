/* An ns-3 config.txt as it is written: each known key with its values. */
#ifndef FORMAT_NS3_WORDS_H
#define FORMAT_NS3_WORDS_H

#include "format/ns3_keys.h"
#include "format/text.h"

#define NS3_MAX_MAP_RATES 64

struct ns3_given {
    const struct ns3_key *key; /* its first row */
    struct place place;
    /* As many as the key takes. A map's first is its count, and then come pairs. */
    char *values[1 + 2 * NS3_MAX_MAP_RATES];
    size_t n_values;
};

/* Zero is empty. */
struct ns3_words {
    struct ns3_given *items;
    size_t count, capacity;
};

/* Of a repeated key the last counts. The caller frees `words`, also after a failure. */
bool ns3_words_read(struct ns3_words *words, struct text *text, struct notes *warnings,
                    struct cw_error *err) CW_CHECKED;
const struct ns3_given *ns3_words_find(const struct ns3_words *words, const char *name);
void ns3_words_free(struct ns3_words *words);

#endif
