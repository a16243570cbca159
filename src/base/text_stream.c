#include "base/text_stream.h"

#include <stdlib.h>

#include "base/blob.h"

struct text_stream {
    char **text;
    size_t *size;
    struct blob written;
    bool failed;
};

static ssize_t append(void *cookie, const char *bytes, size_t count)
{
    struct text_stream *stream = cookie;
    stream->failed |= !blob_add(&stream->written, bytes, count);
    *stream->text = stream->written.bytes;
    *stream->size = stream->written.size;
    return stream->failed ? 0 : (ssize_t)count;
}

static int finish(void *cookie)
{
    struct text_stream *stream = cookie;
    append(stream, "", 0);
    bool failed = stream->failed;
    free(stream);
    return failed ? EOF : 0;
}

FILE *open_text_stream(char **text, size_t *size)
{
    *text = NULL;
    *size = 0;
    struct text_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return NULL;
    *stream = (struct text_stream){ .text = text, .size = size };
    FILE *file =
        fopencookie(stream, "w", (cookie_io_functions_t){ .write = append, .close = finish });
    if (!file)
        free(stream);
    return file;
}
