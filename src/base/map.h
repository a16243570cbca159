/* A hash map from two words to a pointer. Entries are never removed. Zero is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "closwork/types.h"

struct map_entry {
    uint64_t key[2];
    void *value; /* NULL if the entry is free */
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

void *map_find(const struct map *map, uint64_t a, uint64_t b);
/* The key is new and the value is not NULL. False without memory. */
bool map_add(struct map *map, uint64_t a, uint64_t b, void *value) CW_CHECKED;
/* `free_value` may be NULL. */
void map_free(struct map *map, void (*free_value)(void *));

#endif
