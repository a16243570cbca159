#include "report/page.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "format/write_text.h"

#define FIELD_INDENT 16

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

/* Up to the last blank that fits; a word that is too long is cut after a mark, or anywhere. */
static size_t line_length(const char *text, size_t room)
{
    size_t length = 0, at_blank = 0, after_mark = 0;
    for (size_t width = 0; text[length]; length++) {
        if (text[length] == ' ')
            at_blank = length;
        width += starts_character(text[length]);
        if (width > room)
            return at_blank ? at_blank : after_mark ? after_mark : length;
        if (strchr(",/|", text[length]))
            after_mark = length + 1;
    }
    return length;
}

void page_wrap(struct page *page, size_t indent, const char *text)
{
    size_t room = indent < PAGE_WIDTH - 20 ? PAGE_WIDTH - indent : 20;
    page->started = true;
    for (;;) {
        size_t length = line_length(text, room);
        fprintf(page->file, "%.*s\n", (int)length, text);
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
        fprintf(page->file, "%*s", (int)indent, "");
    }
}

CW_PRINTF(4, 0)
static void put_labelled(struct page *page, const char *label, size_t indent, const char *format,
                         va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0) {
        page->no_memory = true;
        return;
    }
    make_printable(text);
    fprintf(page->file, "%-*s", (int)indent, label);
    page_wrap(page, indent, text);
    free(text);
}

void page_flush(struct page *page)
{
    if ((fflush(page->file) != 0 || ferror(page->file)) && !page->write_error)
        page->write_error = errno ? errno : EIO;
}

void page_gap(struct page *page)
{
    if (page->started)
        fputc('\n', page->file);
}

void page_heading(struct page *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    page_gap(page);
    fputs(page->bold ? "\033[1m" : "", page->file);
    put_labelled(page, "", 0, format, args);
    fputs(page->bold ? "\033[0m" : "", page->file);
    va_end(args);
}

void page_text(struct page *page, size_t indent, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_labelled(page, "", indent, format, args);
    va_end(args);
}

void page_field(struct page *page, const char *label, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char indented[FIELD_INDENT];
    snprintf(indented, sizeof indented, "  %s", label);
    put_labelled(page, indented, FIELD_INDENT, format, args);
    va_end(args);
}

void page_verbatim(struct page *page, const char *lines)
{
    page->started = true;
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        fprintf(page->file, "%s%.*s\n", length ? "  " : "", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...)
{
    size_t used = strlen(phrase->text);
    snprintf(phrase->text + used, sizeof phrase->text - used, "%s", used ? separator : "");
    used = strlen(phrase->text);
    va_list args;
    va_start(args, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, args);
    va_end(args);
}
