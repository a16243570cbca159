#include "plan/netplan/netplan.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/strings.h"

#define FIRST_LIST_SIZE 16

const char *np_format(struct arena *arena, const char *format, ...)
{
    char text[NP_MAX_TEXT + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    size_t size = strlen(text) + 1;
    char *copy = arena_take(arena, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* The capacity is the next power of two, so it need not be stored. */
bool np_list_add(struct arena *arena, struct np_list *list, uint32_t item)
{
    uint32_t count = list->count, *items;
    if (!count || (count >= FIRST_LIST_SIZE && !(count & (count - 1)))) {
        if (!ARENA_TAKE(arena, items, count ? 2 * count : FIRST_LIST_SIZE))
            return false;
        list->items = count ? memcpy(items, list->items, count * sizeof *items) : items;
    }
    list->items[list->count++] = item;
    return true;
}

bool np_list_has(struct np_list list, uint32_t item)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i] == item)
            return true;
    return false;
}

struct np_words np_words_of(const char *words, unsigned bits)
{
    struct np_words list = { "" };
    for (unsigned i = 0; bits >> i; i++)
        if (bits >> i & 1)
            append_name(list.text, sizeof list.text, choice_name(words, i).text);
    return list;
}

struct short_text np_format_services(struct np_range services)
{
    unsigned protocol = services.first >> 16, first = services.first & 0xffff;
    if (protocol != services.last >> 16)
        return choice_name(NP_PROTOCOLS, NP_ANY_PROTOCOL);
    struct short_text name = choice_name(NP_PROTOCOLS, protocol);
    if (protocol == NP_ICMP)
        return name;
    size_t used = strlen(name.text);
    used += snprintf(name.text + used, sizeof name.text - used, "/%u", first);
    if (services.last != services.first)
        snprintf(name.text + used, sizeof name.text - used, "-%u", services.last & 0xffff);
    return name;
}
