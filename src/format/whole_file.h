/*
 * Files that a reader sees either as they were or complete, also while others write them: the last
 * writer wins. A killed writer may leave a hidden file.
 *
 * A power cut soon afterwards can leave an empty file. Only durable ones are spared that, since
 * fsync() takes longer than a small run, and would hold up an agent's probes.
 */
#ifndef FORMAT_WHOLE_FILE_H
#define FORMAT_WHOLE_FILE_H

#include <stdio.h>

#include "base/error.h"

/* It need not check its writes, and may read back what it has written. */
typedef void file_filler(FILE *file, const void *content);

struct whole_file {
    const char *path;
    file_filler *fill;
    const void *content;
    bool is_durable;
};

/* All are written under other names and then renamed in order, so a full disk changes none. */
bool write_whole_files(const struct whole_file *files, size_t count, struct cw_error *err)
    CW_CHECKED;
bool write_whole_file(const char *path, file_filler *fill, const void *content,
                      struct cw_error *err) CW_CHECKED;

/* Sets errno. */
bool flush_to_disk(FILE *stream) CW_CHECKED;

#endif
