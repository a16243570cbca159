/* The bytes of a file or pipe, unpacked on the way if it is gzipped. */
#ifndef FORMAT_SOURCE_H
#define FORMAT_SOURCE_H

#include <stdio.h>

#include "base/error.h"

#define MAX_GZIP_EXPANSION 1000

struct source {
    const char *path;
    FILE *file;
    struct gzip *gzip;     /* NULL for a plain file */
    unsigned char head[2]; /* read to look for gzip's mark, and not handed out yet */
    size_t n_head;
};

/* `path` outlives the source. The caller closes it, also after a failure. */
bool source_open(struct source *source, const char *path, struct cw_error *err) CW_CHECKED;
void source_close(struct source *source);

/* `*got` is less than `size` only at the end. `size` is under 4 GiB. */
bool source_read(struct source *source, unsigned char *bytes, size_t size, size_t *got,
                 struct cw_error *err) CW_CHECKED;
/* False for a pipe. */
bool source_rewind(struct source *source) CW_CHECKED;

#endif
