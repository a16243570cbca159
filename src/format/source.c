#include "format/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define GZIP_ONLY (MAX_WBITS + 16)

struct gzip {
    z_stream stream;
    uint64_t packed, unpacked;
    bool in_member; /* a file may be several gzip files, joined */
    unsigned char input[1 << 16];
};

static struct place whole_file(const struct source *source)
{
    return (struct place){ .file = source->path };
}

static bool read_raw(struct source *source, unsigned char *bytes, size_t size, size_t *got,
                     struct cw_error *err)
{
    size_t n = 0;
    for (; n < size && source->n_head; source->n_head--) {
        bytes[n++] = source->head[0];
        source->head[0] = source->head[1];
    }
    *got = n + fread(bytes + n, 1, size - n, source->file);
    if (!ferror(source->file))
        return true;
    if (errno == EISDIR)
        return fail_at(err, whole_file(source), "this is a directory; name a file in it");
    return fail_at(err, whole_file(source), "cannot read it: %s", strerror(errno));
}

bool source_open(struct source *source, const char *path, struct cw_error *err)
{
    *source = (struct source){ .path = path, .file = fopen(path, "rbe") };
    if (!source->file)
        return fail_at(err, whole_file(source), "cannot open it: %s", strerror(errno));
    if (!read_raw(source, source->head, sizeof source->head, &source->n_head, err))
        return false;
    if (source->head[0] != 0x1f || source->head[1] != 0x8b)
        return true;
    source->gzip = calloc(1, sizeof *source->gzip);
    return (source->gzip && inflateInit2(&source->gzip->stream, GZIP_ONLY) == Z_OK) ||
           fail_no_memory(err);
}

void source_close(struct source *source)
{
    if (source->file)
        fclose(source->file);
    if (source->gzip)
        inflateEnd(&source->gzip->stream);
    free(source->gzip);
    *source = (struct source){ 0 };
}

static bool unpack_some(struct source *source, struct cw_error *err)
{
    struct gzip *gzip = source->gzip;
    z_stream *stream = &gzip->stream;
    if (!gzip->in_member && *stream->next_in == 0) { /* tapes and tar pad with zeros */
        stream->next_in++;
        stream->avail_in--;
        return true;
    }
    uInt had = stream->avail_in, room = stream->avail_out;
    int status = inflate(stream, Z_NO_FLUSH);
    gzip->packed += had - stream->avail_in;
    gzip->unpacked += room - stream->avail_out;
    gzip->in_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(stream);
    if (status == Z_MEM_ERROR)
        return fail_no_memory(err);
    if (status == Z_BUF_ERROR)
        return fail_at(err, whole_file(source), "the gzip file is cut short; copy it again");
    if (status != Z_OK)
        return fail_at(err, whole_file(source), "the gzip file is damaged (%s); copy it again",
                       stream->msg ? stream->msg : "unknown cause");
    if (gzip->unpacked > MAX_GZIP_EXPANSION * gzip->packed)
        return fail_at(err, whole_file(source),
                       "the gzip file expands more than the limit of 1,000-fold; if it is sound, "
                       "unpack it first");
    return true;
}

bool source_read(struct source *source, unsigned char *bytes, size_t size, size_t *got,
                 struct cw_error *err)
{
    struct gzip *gzip = source->gzip;
    if (!gzip)
        return read_raw(source, bytes, size, got, err);
    z_stream *stream = &gzip->stream;
    stream->next_out = bytes;
    stream->avail_out = (uInt)size;
    while (stream->avail_out) {
        if (!stream->avail_in) {
            size_t n;
            if (!read_raw(source, gzip->input, sizeof gzip->input, &n, err))
                return false;
            stream->next_in = gzip->input;
            stream->avail_in = (uInt)n;
        }
        if (!stream->avail_in && !gzip->in_member)
            break;
        if (!unpack_some(source, err))
            return false;
    }
    *got = size - stream->avail_out;
    return true;
}

bool source_rewind(struct source *source)
{
    struct gzip *gzip = source->gzip;
    if (fseek(source->file, 0, SEEK_SET) != 0)
        return false;
    source->n_head = 0;
    if (!gzip)
        return true;
    gzip->packed = gzip->unpacked = gzip->stream.avail_in = 0;
    gzip->in_member = false;
    return inflateReset(&gzip->stream) == Z_OK;
}
