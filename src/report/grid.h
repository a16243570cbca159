/* Aligned columns on a page. */
#ifndef REPORT_GRID_H
#define REPORT_GRID_H

#include "report/page.h"

#define MAX_GRID_COLUMNS 16

/* Set `page` and `layout`, add the cells row by row, then print it. */
struct grid {
    struct page *page;
    /*
     * A letter per column: l is aligned left, r right, and a last w wraps in the room that is left.
     * A capital has a wider gap before it; n is a note on the column before, and close to it.
     */
    const char *layout;
    char **cells;
    size_t count, capacity;
};

/* A cell of over 34 columns widens no column; its row goes on in the next line. */
void grid_cell(struct grid *grid, const char *format, ...) CW_PRINTF(2, 3);
/* A cell for each part of "one|two|three". */
void grid_cells(struct grid *grid, const char *parts);
/* Without the cells that are too wide for a column. */
size_t grid_width(const struct grid *grid);
/* Both free the cells. */
void grid_print(struct grid *grid);
void grid_clear(struct grid *grid);

#endif
