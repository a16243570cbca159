/* What the writers of JSON share. */
#ifndef FORMAT_WRITE_JSON_H
#define FORMAT_WRITE_JSON_H

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"
#include "fabric/topology.h"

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

#endif
