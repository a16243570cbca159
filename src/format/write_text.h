/* Users' text kept as text, on a terminal and in YAML and DOT. */
#ifndef FORMAT_WRITE_TEXT_H
#define FORMAT_WRITE_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* The length of the character at `text`, or 0 if it is a control character or not UTF-8. */
size_t printable_length(const char *text);
/* Makes text safe to show, with '?' for whatever is not printable. */
void make_printable(char *text);

void write_yaml_scalar(FILE *file, const char *text);
/* For between double quotes. In a label, Graphviz takes & for the start of an entity. */
void write_dot_text(FILE *file, const char *text, bool is_label);

#endif
