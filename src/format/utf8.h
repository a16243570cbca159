/* UTF-8, for readers and writers alike. */
#ifndef FORMAT_UTF8_H
#define FORMAT_UTF8_H

#include "closwork/types.h"

static inline bool is_surrogate(uint32_t code)
{
    return code >= 0xd800 && code < 0xe000;
}

static inline size_t utf8_size(uint32_t code)
{
    return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

/*
 * Returns the length of the first character of a text that ends with a NUL. If that is not UTF-8,
 * the length is 0 and `*code` is the first byte.
 */
static inline size_t utf8_decode(const char *text, uint32_t *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code > 0xf4)
        return 0;
    size_t length = *code < 0xe0 ? 2 : *code < 0xf0 ? 3 : 4;
    uint32_t value = *code & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (utf8_size(value) != length || value > 0x10ffff || is_surrogate(value))
        return 0;
    *code = value;
    return length;
}

#endif
