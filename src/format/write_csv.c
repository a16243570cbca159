#include "format/write_csv.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "format/fields.h"

#define LONGEST_NUMBER 24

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
    bool is_formula = (*text && strchr("=+-@\t\r", *text)) || is_failed_formula(text);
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
