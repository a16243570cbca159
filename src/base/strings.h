/* Small jobs on strings. */
#ifndef BASE_STRINGS_H
#define BASE_STRINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `list` is "one|two". Letter case does not matter. */
bool is_listed(const char *word, const char *list);
/* Makes "one, two" of "one", as far as `size` bytes hold it. */
void append_name(char *list, size_t size, const char *name);
/* Without blanks and line ends round it. The caller frees it. NULL without memory. */
char *trimmed_copy(const char *text, size_t length);
/* Of a file such as those in /proc, without its end. Empty if it cannot be read. */
void read_first_line(const char *path, char *line, int size);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Returns how many it read, which is at most 18. */
static inline size_t read_digits(const char *text, int64_t *value)
{
    int64_t sum = 0;
    size_t n = 0;
    for (; n < 18 && is_digit(text[n]); n++)
        sum = sum * 10 + (text[n] - '0');
    *value = sum;
    return n;
}

/* False unless the text is only digits, as most fields of a large file are. */
static inline bool read_plain_count(const char *text, int64_t *value)
{
    size_t n = read_digits(text, value);
    return n && !text[n];
}

#endif
