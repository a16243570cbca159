/* What the writers share: users' text kept as text in JSON and YAML, and fast CSV rows. */
#ifndef FORMAT_WRITE_TEXT_H
#define FORMAT_WRITE_TEXT_H

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"
#include "fabric/topology.h"

/* The length of the character at `text`, or 0 if it is a control character or not UTF-8. */
size_t printable_length(const char *text);
/* Makes text safe to show, with '?' for whatever is not printable. */
void make_printable(char *text);

void write_yaml_scalar(FILE *file, const char *text);
/* For between double quotes. In a label, Graphviz takes & for the start of an entity. */
void write_dot_text(FILE *file, const char *text, bool is_label);

/* These return NULL without memory, which jansson's constructors pass on. */
json_t *json_of_text(const char *text);
/* { name, from, port, to }, for an index into `topology->ports`. */
json_t *json_of_link(const struct topology *topology, size_t index);
json_t *json_of_notes(const struct notes *notes);
json_t *json_of_ns(cw_time time);
/* To six decimals; null for NaN. */
json_t *json_of_figure(double value);
json_t *json_of_node_name(const struct topology *topology, uint32_t node);
/* Both take over `value`. They return `container`, or free it and return NULL. */
json_t *json_with(json_t *container, const char *key, json_t *value);
json_t *json_with_item(json_t *container, json_t *value);
/* In place of json_dumps(), which may leave a key out when memory runs short. NULL then. */
char *dump_json(const json_t *value, size_t flags);
/* Takes over `value`. Without the last line's end; NULL without memory. The caller frees it. */
char *text_of_json(json_t *value);
/* Takes over `value`. A failed write is left for ferror() to tell. */
bool write_json(FILE *file, json_t *value, struct cw_error *err) CW_CHECKED;

/* Rows without a call of printf() per field. Set `file`, zero `used`, and flush at the end. */
struct csv_writer {
    FILE *file;
    size_t used;
    char buffer[1 << 15];
};

/* `value / 10^decimals`, with all its decimals. */
void csv_put_fixed(struct csv_writer *csv, uint64_t value, unsigned decimals);
/* With the digits that it takes to read it back. NaN leaves the field empty. */
void csv_put_real(struct csv_writer *csv, double value);
/* Quoted if need be. Text that a spreadsheet would take for a formula gets a leading '. */
void csv_put_text(struct csv_writer *csv, const char *text);
void csv_put_node(struct csv_writer *csv, const struct topology *topology, uint32_t node);
void csv_end_row(struct csv_writer *csv);
void csv_flush(struct csv_writer *csv);

static inline void csv_put_count(struct csv_writer *csv, uint64_t value)
{
    csv_put_fixed(csv, value, 0);
}

static inline void csv_put_ns(struct csv_writer *csv, cw_time time)
{
    csv_put_fixed(csv, (uint64_t)time, 3);
}

#endif
