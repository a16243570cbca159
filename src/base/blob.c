#include "base/blob.h"

#include <string.h>

#include "base/array.h"

bool blob_add(struct blob *blob, const void *bytes, size_t size)
{
    if (!ARRAY_RESERVE(blob->bytes, blob->capacity, blob->size + size + 1))
        return false;
    if (size)
        memcpy(blob->bytes + blob->size, bytes, size);
    blob->size += size;
    blob->bytes[blob->size] = '\0';
    return true;
}
