/* Errors and warnings that name their place in the input. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "closwork/types.h"

/* `file` may also name an option, such as "--set". Whatever is NULL or 0 is left out. */
struct place {
    const char *file;
    uint64_t line;
    uint32_t column;
};

/* These return false, like cw_fail(). */
bool fail_at(struct cw_error *err, struct place place, const char *format, ...) CW_PRINTF(3, 4);
/* Puts the place and "CONTEXT: " before the message that `err` holds. `context` may be NULL. */
bool fail_within(struct cw_error *err, struct place place, const char *context);
bool fail_no_memory(struct cw_error *err);

/* Lines for the user that do not stop the work. Zero is empty. */
struct notes {
    char **lines;
    size_t count, capacity;
    bool exhausted; /* a line was lost for want of memory */
};

/* A repeated line is kept once, and one after thousands of others is lost. `notes` may be NULL. */
void notes_add(struct notes *notes, struct place place, const char *format, ...) CW_PRINTF(3, 4);
void notes_add_all(struct notes *notes, const struct notes *more);
void notes_free(struct notes *notes);

#define NO_PLACE ((struct place){ 0 })

#endif
