#include "format/whole_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

/* With room for the prefix, so that a path which is too long is refused and not cut. */
struct staged_path {
    char text[PATH_MAX + 256];
};

/* A thread's number alone would not do: machines and containers share folders. */
static uint64_t new_writer_tag(void)
{
    return cw_mix64((uint64_t)clock_ns(CLOCK_REALTIME)) ^ (uint64_t)gettid();
}

static struct staged_path staged_path(const struct whole_file *file, uint64_t tag)
{
    struct staged_path staged;
    const char *name = basename(file->path);
    snprintf(staged.text, sizeof staged.text, "%.*s.closwork-new-%016" PRIx64 "-%.200s",
             (int)(name - file->path), file->path, tag, name);
    return staged;
}

static bool fail_writing(const struct whole_file *file, struct cw_error *err)
{
    return fail_at(err, (struct place){ .file = file->path }, "cannot write: %s", strerror(errno));
}

bool flush_to_disk(FILE *stream)
{
    /* EINVAL comes from a file system that has no fsync(). */
    return fflush(stream) == 0 && (fsync(fileno(stream)) == 0 || errno == EINVAL);
}

static bool stage(const struct whole_file *file, uint64_t tag, struct cw_error *err)
{
    FILE *stream = fopen(staged_path(file, tag).text, "w+bxe");
    if (!stream)
        return fail_writing(file, err);
    file->fill(stream, file->content);
    bool ok = !ferror(stream) && (!file->is_durable || flush_to_disk(stream));
    return (fclose(stream) == 0 && ok) || fail_writing(file, err);
}

bool write_whole_files(const struct whole_file *files, size_t count, struct cw_error *err)
{
    uint64_t tag = new_writer_tag();
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = stage(&files[i], tag, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = rename(staged_path(&files[i], tag).text, files[i].path) == 0 ||
             fail_writing(&files[i], err);
    for (size_t i = 0; !ok && i < count; i++)
        unlink(staged_path(&files[i], tag).text);
    return ok;
}

bool write_whole_file(const char *path, file_filler *fill, const void *content,
                      struct cw_error *err)
{
    return write_whole_files(&(struct whole_file){ path, fill, content, .is_durable = false }, 1,
                             err);
}
