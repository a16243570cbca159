/* CSV rows without a call of printf() per field. */
#ifndef FORMAT_WRITE_CSV_H
#define FORMAT_WRITE_CSV_H

#include <stdio.h>

#include "fabric/topology.h"

/* Set `file`, zero `used`, and flush at the end. */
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
