/* Small jobs on strings. */
#ifndef BASE_STRINGS_H
#define BASE_STRINGS_H

#include <stdbool.h>
#include <stddef.h>

/* `list` is "one|two". Letter case does not matter. */
bool is_listed(const char *word, const char *list);
/* Makes "one, two" of "one", as far as `size` bytes hold it. */
void append_name(char *list, size_t size, const char *name);
/* Without blanks and line ends round it. The caller frees it. NULL without memory. */
char *trimmed_copy(const char *text, size_t length);
/* Of a file such as those in /proc, without its end. Empty if it cannot be read. */
void read_first_line(const char *path, char *line, int size);

#endif
