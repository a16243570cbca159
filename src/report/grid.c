#include "report/grid.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/write_text.h"

#define WIDEST_CELL 34

void grid_cell(struct grid *grid, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    bool ok = ARRAY_RESERVE(grid->cells, grid->capacity, grid->count + 1) &&
              vasprintf(&text, format, args) >= 0;
    va_end(args);
    if (!ok) {
        grid->page->no_memory = true;
        return;
    }
    make_printable(text);
    grid->cells[grid->count++] = text;
}

void grid_cells(struct grid *grid, const char *parts)
{
    do {
        size_t length = strcspn(parts, "|");
        grid_cell(grid, "%.*s", (int)length, parts);
        parts += length;
    } while (*parts++);
}

static size_t gap_before(char letter)
{
    return letter == 'n' ? 1 : isupper(letter) ? 4 : 2;
}

/* A long name is never broken, so that it can be copied. */
static void print_row(const struct grid *grid, char *const *cells, const size_t *widths)
{
    size_t written = 0, start = 0;
    for (size_t i = 0; grid->layout[i]; start += widths[i++]) {
        int kind = tolower(grid->layout[i]);
        size_t width = text_width(cells[i]);
        start += gap_before(grid->layout[i]);
        if (width == 0)
            continue;
        if (written >= start) {
            fputc('\n', grid->page->file);
            written = 0;
        }
        size_t at = kind == 'r' && width <= widths[i] ? start + widths[i] - width : start;
        fprintf(grid->page->file, "%*s", (int)(at - written), "");
        if (kind == 'w') {
            page_wrap(grid->page, at, cells[i]);
            return;
        }
        fputs(cells[i], grid->page->file);
        written = at + width;
    }
    page_wrap(grid->page, written, "");
}

static void measure(const struct grid *grid, size_t widths[MAX_GRID_COLUMNS])
{
    size_t n_columns = strlen(grid->layout);
    for (size_t i = 0; i < grid->count; i++) {
        size_t width = text_width(grid->cells[i]);
        if (width <= WIDEST_CELL && width > widths[i % n_columns])
            widths[i % n_columns] = width;
    }
}

size_t grid_width(const struct grid *grid)
{
    size_t widths[MAX_GRID_COLUMNS] = { 0 }, width = 0;
    measure(grid, widths);
    for (size_t i = 0; grid->layout[i]; i++)
        width += gap_before(grid->layout[i]) + widths[i];
    return width;
}

void grid_clear(struct grid *grid)
{
    for (size_t i = 0; i < grid->count; i++)
        free(grid->cells[i]);
    free(grid->cells);
    *grid = (struct grid){ .page = grid->page, .layout = grid->layout };
}

void grid_print(struct grid *grid)
{
    size_t n_columns = strlen(grid->layout), widths[MAX_GRID_COLUMNS] = { 0 };
    measure(grid, widths);
    for (size_t i = 0; !grid->page->no_memory && i + n_columns <= grid->count; i += n_columns)
        print_row(grid, grid->cells + i, widths);
    grid_clear(grid);
}
