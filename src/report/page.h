/* Text for a terminal: headings, wrapped paragraphs and labelled lines. */
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include <stdio.h>

#include "closwork/types.h"

#define PAGE_WIDTH 100

/* Set `file` and `bold`. A failed write is left for page_flush() to find. */
struct page {
    FILE *file;
    bool bold;      /* the terminal may be sent escape codes */
    bool no_memory; /* something was left out */
    bool started;
    int write_error; /* the errno of the first page_flush() that found a failed write */
};

/* These make their text printable. A heading has a blank line above it, unless it comes first. */
void page_heading(struct page *page, const char *format, ...) CW_PRINTF(2, 3);
void page_text(struct page *page, size_t indent, const char *format, ...) CW_PRINTF(3, 4);
void page_field(struct page *page, const char *label, const char *format, ...) CW_PRINTF(3, 4);
/* Indented, and neither wrapped nor changed: for commands that the user may copy. */
void page_verbatim(struct page *page, const char *lines);
void page_gap(struct page *page);
void page_flush(struct page *page);

/* Columns that printable text takes. */
size_t text_width(const char *text);
/* Ends a line that is written up to `indent`; further lines start there too. */
void page_wrap(struct page *page, size_t indent, const char *text);

/* A line that is built from parts. Zero is empty; what does not fit is cut. */
struct phrase {
    char text[4096];
};

/* `separator` goes before every part but the first. */
void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...)
    CW_PRINTF(3, 4);

/* "s", unless the count is one. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
