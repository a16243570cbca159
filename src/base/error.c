#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* It keeps the search for a repeated line short on any input. */
#define MAX_NOTES 4096

/* Half the message at most, so that a long path never pushes the cause out. */
static size_t write_place(struct cw_error *err, struct place place)
{
    if (!place.file)
        return 0;
    char line[48] = "";
    if (place.line && place.column)
        snprintf(line, sizeof line, ":%" PRIu64 ":%" PRIu32, place.line, place.column);
    else if (place.line)
        snprintf(line, sizeof line, ":%" PRIu64, place.line);
    return (size_t)snprintf(err->message, sizeof err->message, "%.460s%s: ", place.file, line);
}

CW_PRINTF(3, 0)
static void write_message(struct cw_error *err, struct place place, const char *format,
                          va_list args)
{
    size_t used = write_place(err, place);
    vsnprintf(err->message + used, sizeof err->message - used, format, args);
    /* Messages quote the input, which must not steer the terminal. */
    for (char *c = err->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
}

bool cw_fail(struct cw_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(err, NO_PLACE, format, args);
    va_end(args);
    return false;
}

bool fail_at(struct cw_error *err, struct place place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(err, place, format, args);
    va_end(args);
    return false;
}

bool fail_within(struct cw_error *err, struct place place, const char *context)
{
    struct cw_error inner = *err;
    if (context)
        return fail_at(err, place, "%.200s: %s", context, inner.message);
    return fail_at(err, place, "%s", inner.message);
}

bool fail_no_memory(struct cw_error *err)
{
    return cw_fail(err, "out of memory: use a smaller fabric or fewer flows at once, or raise "
                        "the limit (ulimit -v)");
}

void notes_add(struct notes *notes, struct place place, const char *format, ...)
{
    if (!notes || notes->count > MAX_NOTES)
        return;
    struct cw_error note;
    va_list args;
    va_start(args, format);
    write_message(&note, place, format, args);
    va_end(args);

    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->lines[i], note.message) == 0)
            return;
    if (notes->count == MAX_NOTES)
        cw_fail(&note, "there are over %d such lines, and the rest are left out", MAX_NOTES);
    bool has_room = ARRAY_RESERVE(notes->lines, notes->capacity, notes->count + 1);
    char *line = has_room ? strdup(note.message) : NULL;
    if (line)
        notes->lines[notes->count++] = line;
    else
        notes->exhausted = true;
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
    for (size_t i = 0; i < more->count; i++)
        notes_add(notes, NO_PLACE, "%s", more->lines[i]);
    if (notes && more->exhausted)
        notes->exhausted = true;
}

void notes_free(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        free(notes->lines[i]);
    free(notes->lines);
    *notes = (struct notes){ 0 };
}
