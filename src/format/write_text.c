#include "format/write_text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/blob.h"
#include "base/units.h"
#include "fabric/link_name.h"
#include "format/utf8.h"

#define LONGEST_NUMBER 24

size_t printable_length(const char *text)
{
    uint32_t code;
    size_t length = utf8_decode(text, &code);
    bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 ||
                      code == 0x2029 || code == 0xfeff || code == 0xfffe || code == 0xffff;
    return is_control ? 0 : length;
}

void make_printable(char *text)
{
    while (*text) {
        size_t length = printable_length(text);
        if (!length)
            *text++ = '?';
        text += length;
    }
}

static bool is_plain_yaml(const char *text)
{
    if ((!isalnum((unsigned char)*text) && *text != '/') || strcasecmp(text, "null") == 0)
        return false;
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("/._-+=,:", *c))
            return false;
    return text[strlen(text) - 1] != ':';
}

void write_yaml_scalar(FILE *file, const char *text)
{
    if (is_plain_yaml(text)) {
        fputs(text, file);
        return;
    }
    fputc('"', file);
    for (size_t length; *text; text += length ? length : 1) {
        uint32_t code;
        length = utf8_decode(text, &code);
        if (printable_length(text))
            fprintf(file, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", (int)length, text);
        else
            fprintf(file, "\\u%04x", (unsigned)code);
    }
    fputc('"', file);
}

void write_dot_text(FILE *file, const char *text, bool is_label)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', file);
        fputc(*text, file);
        if (*text == '&' && is_label)
            fputs("amp;", file);
    }
}

json_t *json_of_text(const char *text)
{
    char *copy = strdup(text);
    if (!copy)
        return NULL;
    make_printable(copy);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

json_t *json_of_link(const struct topology *topology, size_t index)
{
    uint32_t node = topology_owner(topology, index);
    return json_pack("{so so si so}", "name", json_of_text(link_name_of(topology, index).text),
                     "from", json_of_node_name(topology, node), "port",
                     (int)(index - topology->nodes[node].first_port), "to",
                     json_of_node_name(topology, topology->ports[index].peer));
}

json_t *json_of_notes(const struct notes *notes)
{
    json_t *array = json_array();
    for (size_t i = 0; i < notes->count; i++)
        array = json_with_item(array, json_of_text(notes->lines[i]));
    return array;
}

json_t *json_of_ns(cw_time time)
{
    return json_real((double)time / CW_NS);
}

json_t *json_of_figure(double value)
{
    return isnan(value) ? json_null() : json_real(round(value * 1e6) / 1e6);
}

json_t *json_of_node_name(const struct topology *topology, uint32_t node)
{
    struct short_text scratch;
    return json_of_text(topology_name(topology, node, &scratch));
}

json_t *json_with(json_t *container, const char *key, json_t *value)
{
    if (json_object_set_new(container, key, value) == 0)
        return container;
    json_decref(container);
    return NULL;
}

json_t *json_with_item(json_t *container, json_t *value)
{
    if (json_array_append_new(container, value) == 0)
        return container;
    json_decref(container);
    return NULL;
}

struct dump {
    struct blob text;
    bool failed;
};

static int add_to_dump(const char *bytes, size_t size, void *argument)
{
    struct dump *dump = argument;
    dump->failed |= !blob_add(&dump->text, bytes, size);
    return dump->failed ? -1 : 0;
}

char *dump_json(const json_t *value, size_t flags)
{
    struct dump dump = { 0 };
    if (json_dump_callback(value, add_to_dump, &dump, flags) == 0 && !dump.failed)
        return dump.text.bytes;
    free(dump.text.bytes);
    return NULL;
}

char *text_of_json(json_t *value)
{
    char *text = dump_json(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(value);
    return text;
}

bool write_json(FILE *file, json_t *value, struct cw_error *err)
{
    char *text = text_of_json(value);
    if (!text)
        return fail_no_memory(err);
    fprintf(file, "%s\n", text);
    free(text);
    return true;
}

void csv_flush(struct csv_writer *csv)
{
    fwrite(csv->buffer, 1, csv->used, csv->file);
    csv->used = 0;
}

static void put_byte(struct csv_writer *csv, char byte)
{
    if (csv->used == sizeof csv->buffer)
        csv_flush(csv);
    csv->buffer[csv->used++] = byte;
}

void csv_put_fixed(struct csv_writer *csv, uint64_t value, unsigned decimals)
{
    /* Twice the room, so that the copy can have a fixed size. */
    char digits[2 * LONGEST_NUMBER] = { 0 };
    char *end = digits + LONGEST_NUMBER, *start = end;
    *--start = ',';
    for (unsigned i = 0; i < decimals; i++, value /= 10)
        *--start = (char)('0' + value % 10);
    if (decimals)
        *--start = '.';
    do
        *--start = (char)('0' + value % 10);
    while (value /= 10);

    if (csv->used + LONGEST_NUMBER > sizeof csv->buffer)
        csv_flush(csv);
    memcpy(csv->buffer + csv->used, start, LONGEST_NUMBER);
    csv->used += (size_t)(end - start);
}

void csv_put_real(struct csv_writer *csv, double value)
{
    struct short_text digits = isnan(value) ? (struct short_text){ "" } : format_real(value);
    for (const char *digit = digits.text; *digit; digit++)
        put_byte(csv, *digit);
    put_byte(csv, ',');
}

void csv_put_text(struct csv_writer *csv, const char *text)
{
    bool is_formula = *text && strchr("=+-@\t\r", *text);
    bool quoted = is_formula || strpbrk(text, ",;\"# \t\r\n") || strncmp(text, "//", 2) == 0;
    if (quoted)
        put_byte(csv, '"');
    if (is_formula)
        put_byte(csv, '\'');
    for (; *text; text++) {
        if (*text == '"')
            put_byte(csv, '"');
        put_byte(csv, *text);
    }
    if (quoted)
        put_byte(csv, '"');
    put_byte(csv, ',');
}

void csv_put_node(struct csv_writer *csv, const struct topology *topology, uint32_t node)
{
    if (topology->nodes[node].name)
        csv_put_text(csv, topology->nodes[node].name);
    else
        csv_put_count(csv, node);
}

/* Every field ends with a comma, which is still in the buffer. */
void csv_end_row(struct csv_writer *csv)
{
    csv->buffer[csv->used - 1] = '\n';
}
