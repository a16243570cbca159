#include "base/map.h"

#include <stdlib.h>

static struct map_entry *place_of(const struct map *map, uint64_t a, uint64_t b)
{
    for (size_t i = cw_mix64(cw_mix64(a) + b);; i++) {
        struct map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value || (entry->key[0] == a && entry->key[1] == b))
            return entry;
    }
}

void *map_find(const struct map *map, uint64_t a, uint64_t b)
{
    return map->count ? place_of(map, a, b)->value : NULL;
}

static bool grow(struct map *map)
{
    struct map grown = { .count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16 };
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct map_entry *entry = &map->entries[i];
        if (entry->value)
            *place_of(&grown, entry->key[0], entry->key[1]) = *entry;
    }
    free(map->entries);
    *map = grown;
    return true;
}

bool map_add(struct map *map, uint64_t a, uint64_t b, void *value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    *place_of(map, a, b) = (struct map_entry){ { a, b }, value };
    map->count++;
    return true;
}

void map_free(struct map *map, void (*free_value)(void *))
{
    for (size_t i = 0; free_value && i < map->capacity; i++)
        if (map->entries[i].value)
            free_value(map->entries[i].value);
    free(map->entries);
    *map = (struct map){ 0 };
}
