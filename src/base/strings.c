#include "base/strings.h"

#include <stdio.h>
#include <string.h>

bool is_listed(const char *word, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == '|')) {
        length = strcspn(list, "|");
        if (strncasecmp(list, word, length) == 0 && !word[length])
            return true;
    }
    return false;
}

void append_name(char *list, size_t size, const char *name)
{
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", name);
}

char *trimmed_copy(const char *text, size_t length)
{
    for (; length && (unsigned char)*text <= ' '; length--)
        text++;
    while (length && (unsigned char)text[length - 1] <= ' ')
        length--;
    return strndup(text, length);
}

void read_first_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        *line = '\0';
    line[strcspn(line, "\n")] = '\0';
    if (file)
        fclose(file);
}
