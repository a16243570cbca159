/* Bytes or text that grow at their end. */
#ifndef BASE_BLOB_H
#define BASE_BLOB_H

#include <stddef.h>

#include "closwork/types.h"

/* Zero is empty. Release `bytes` with free(). */
struct blob {
    char *bytes;
    size_t size, capacity;
};

/* Puts a NUL after them, which `size` does not count. False without memory. */
bool blob_add(struct blob *blob, const void *bytes, size_t size) CW_CHECKED;

#endif
