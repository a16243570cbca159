/* Numbers the labels, nodes or groups of a trace, in a struct map. */
#ifndef FORMAT_TRACE_NAMES_H
#define FORMAT_TRACE_NAMES_H

#include "base/map.h"

#define NO_NUMBER UINT32_MAX

struct name_key {
    uint64_t halves[2];
};

/* The text itself up to 16 bytes; a hash of 128 bits beyond. */
static inline struct name_key name_key(const char *text)
{
    struct name_key key = { 0 };
    for (size_t i = 0; text[i]; i++) {
        if (i && i % 16 == 0) {
            key.halves[0] = cw_mix64(key.halves[0] + cw_mix64(key.halves[1] + i));
            key.halves[1] = cw_mix64(key.halves[1] + key.halves[0]);
        }
        key.halves[i / 8 % 2] ^= (uint64_t)(unsigned char)text[i] << i % 8 * 8;
    }
    return key;
}

static inline struct name_key id_key(uint64_t id)
{
    return (struct name_key){ { id } };
}

/* NO_NUMBER if it has none. */
static inline uint32_t number_of(const struct map *names, struct name_key key)
{
    return (uint32_t)((uintptr_t)map_find(names, key.halves[0], key.halves[1]) - 1);
}

/* The key is new. False without memory. */
static inline bool give_number(struct map *names, struct name_key key, size_t number)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the map's values are never followed
    return map_add(names, key.halves[0], key.halves[1], (void *)(uintptr_t)(number + 1));
}

#endif
