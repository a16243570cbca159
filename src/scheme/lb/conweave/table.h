/* A hash table of fixed size whose entries lapse, so that nothing has to sweep it. */
#ifndef SCHEME_LB_CONWEAVE_TABLE_H
#define SCHEME_LB_CONWEAVE_TABLE_H

#include <string.h>

#include "scheme/lb/leaf.h"

#define TABLE_PROBES 16

/* The first member of every entry. */
struct lease {
    uint64_t key;
    cw_time ends_at; /* from then on, another key may take the entry */
};

struct table {
    char *entries;
    uint32_t count, entry_size;
};

static inline struct lease *table_at(const struct table *table, uint32_t index)
{
    return (struct lease *)(table->entries + (size_t)index * table->entry_size);
}

/* The key's entry, even if it has lapsed, or NULL. */
static inline void *table_find(const struct table *table, uint64_t key)
{
    uint32_t index = slot_of_key(key, table->count);
    for (int i = 0; i < TABLE_PROBES; i++) {
        struct lease *lease = table_at(table, index);
        if (LIKELY(lease->key == key))
            return lease;
        index = index + 1 == table->count ? 0 : index + 1;
    }
    return NULL;
}

/*
 * A zeroed entry for a key that has none: a lapsed one, or else the one that lapses first, if that
 * is within `notice`. Otherwise NULL.
 */
static inline void *table_add(const struct table *table, uint64_t key, cw_time now, cw_time notice)
{
    uint32_t index = slot_of_key(key, table->count);
    struct lease *first = table_at(table, index);
    for (int i = 1; first->ends_at > now && i < TABLE_PROBES; i++) {
        index = index + 1 == table->count ? 0 : index + 1;
        if (table_at(table, index)->ends_at < first->ends_at)
            first = table_at(table, index);
    }
    if (first->ends_at > now + notice)
        return NULL;
    memset(first, 0, table->entry_size);
    first->key = key;
    return first;
}

static inline void *table_claim(const struct table *table, uint64_t key, cw_time now,
                                cw_time notice)
{
    void *entry = table_find(table, key);
    return LIKELY(entry) ? entry : table_add(table, key, now, notice);
}

#endif
