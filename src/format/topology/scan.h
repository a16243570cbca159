/* Steps through a line. A function that returns false leaves `*at` where it was. */
#ifndef FORMAT_TOPOLOGY_SCAN_H
#define FORMAT_TOPOLOGY_SCAN_H

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

static inline const char *past_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* A whole word in any letter case, after any blanks. */
static inline bool scan_word(const char **at, const char *word)
{
    const char *start = past_blanks(*at);
    size_t length = strlen(word);
    if (strncasecmp(start, word, length) != 0 || isalnum((unsigned char)start[length]) ||
        start[length] == '_')
        return false;
    *at = start + length;
    return true;
}

static inline bool scan_mark(const char **at, char mark)
{
    const char *start = past_blanks(*at);
    if (*start != mark)
        return false;
    *at = start + 1;
    return true;
}

#endif
