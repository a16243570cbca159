/*
 * An external merge sort. Each full buffer is radix sorted and appended to the file as a run. All
 * runs but the last are equally long, so no table of them is kept. While there are more than
 * FAN_IN, a pass merges them into a new file; the last merge happens as the records are read.
 *
 * Memory is the buffer and a scratch copy. Records that arrive in order are never sorted or merged.
 */
#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hints.h"

#define FAN_IN 64
#define DIGIT_BITS 8
#define N_DIGITS (1 << DIGIT_BITS)
#define NO_FILE (-1)

/* A run that is being merged, seen through its share of the buffer. */
struct run {
    uint64_t *window;
    const uint64_t *at, *end;
    uint64_t next, stop; /* its records that are still only in the file */
};

struct spill {
    size_t words; /* per record */
    size_t limit; /* records in a full buffer */
    uint64_t *buffer, *scratch;
    size_t capacity, n_buffered;

    uint64_t count, last_key;
    bool out_of_order, reading;
    int file;
    uint64_t run_length;

    struct run runs[FAN_IN];
    struct run *heap[FAN_IN];
    size_t n_heap, window_length;
    bool top_taken;
};

struct spill *spill_new(size_t record_size, size_t memory)
{
    struct spill *spill = calloc(1, sizeof *spill);
    if (!spill)
        return NULL;
    spill->words = record_size / sizeof(uint64_t);
    spill->limit = memory / record_size > FAN_IN ? memory / record_size : FAN_IN;
    spill->run_length = spill->limit;
    spill->file = NO_FILE;
    return spill;
}

void spill_free(struct spill *spill)
{
    if (!spill)
        return;
    if (spill->file != NO_FILE)
        close(spill->file);
    free(spill->buffer);
    free(spill->scratch);
    free(spill);
}

uint64_t spill_count(const struct spill *spill)
{
    return spill->count;
}

static size_t size_of(const struct spill *spill, uint64_t n_records)
{
    return n_records * spill->words * sizeof(uint64_t);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool fail_file(const char *action, int code, struct cw_error *err)
{
    bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    return cw_fail(err, "cannot %s a temporary file in %.400s: %s; %s", action, temporary_folder(),
                   strerror(code),
                   full ? "free some space, or set TMPDIR to a folder with more"
                        : "set TMPDIR to a folder that you can write to");
}

static bool open_file(int *file, struct cw_error *err)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/closwork-XXXXXX", temporary_folder()) >= PATH_MAX)
        return fail_file("create", ENAMETOOLONG, err);
    *file = mkostemp(path, O_CLOEXEC);
    if (*file == NO_FILE || unlink(path) != 0)
        return fail_file("create", errno, err);
    return true;
}

static bool append(int file, const void *data, size_t size, struct cw_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t n = write(file, (const char *)data + done, size - done);
        if (n > 0)
            done += (size_t)n;
        else if (n == 0 || errno != EINTR)
            return fail_file("write", n ? errno : ENOSPC, err);
    }
    return true;
}

static bool read_at(int file, void *data, size_t size, size_t offset, struct cw_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t n = pread(file, (char *)data + done, size - done, (off_t)(offset + done));
        if (n > 0)
            done += (size_t)n;
        else if (n == 0 || errno != EINTR)
            return fail_file("read", n ? errno : EIO, err);
    }
    return true;
}

/* For a few words this beats a call of memcpy(). */
static void copy_record(uint64_t *to, const uint64_t *from, size_t words)
{
    for (size_t i = 0; i < words; i++)
        to[i] = from[i];
}

/* A stable counting sort. It is inlined so that `words` may be a constant. */
static ALWAYS_INLINE void sort_by_digit(struct spill *spill, unsigned shift, size_t words)
{
    size_t offsets[N_DIGITS] = { 0 };
    uint64_t *from = spill->buffer, *to = spill->scratch;
    const uint64_t *end = from + spill->n_buffered * words;
    for (const uint64_t *record = from; record < end; record += words)
        offsets[(*record >> shift) % N_DIGITS] += words;
    for (size_t digit = 0, total = 0; digit < N_DIGITS; digit++) {
        size_t own = offsets[digit];
        offsets[digit] = total;
        total += own;
    }
    for (const uint64_t *record = from; record < end; record += words) {
        size_t *offset = &offsets[(*record >> shift) % N_DIGITS];
        copy_record(to + *offset, record, words);
        *offset += words;
    }
    spill->buffer = to;
    spill->scratch = from;
}

static bool sort_buffer(struct spill *spill, struct cw_error *err)
{
    if (!spill->out_of_order)
        return true;
    if (!spill->scratch)
        spill->scratch = malloc(size_of(spill, spill->capacity));
    if (!spill->scratch)
        return fail_no_memory(err);
    uint64_t varying = 0;
    for (size_t i = 1; i < spill->n_buffered; i++)
        varying |= spill->buffer[i * spill->words] ^ spill->buffer[0];
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        if (spill->words == 2)
            sort_by_digit(spill, shift, 2);
        else
            sort_by_digit(spill, shift, spill->words);
        varying &= ~((uint64_t)(N_DIGITS - 1) << shift);
    }
    return true;
}

static bool write_run(struct spill *spill, struct cw_error *err)
{
    if (!sort_buffer(spill, err) || (spill->file == NO_FILE && !open_file(&spill->file, err)) ||
        !append(spill->file, spill->buffer, size_of(spill, spill->n_buffered), err))
        return false;
    spill->n_buffered = 0;
    return true;
}

static bool make_room(struct spill *spill, struct cw_error *err)
{
    if (spill->capacity == spill->limit)
        return write_run(spill, err);
    size_t capacity = spill->capacity ? 4 * spill->capacity : FAN_IN;
    if (capacity > spill->limit)
        capacity = spill->limit;
    uint64_t *buffer = realloc(spill->buffer, size_of(spill, capacity));
    if (!buffer)
        return fail_no_memory(err);
    spill->buffer = buffer;
    spill->capacity = capacity;
    return true;
}

bool spill_add(struct spill *spill, const void *record, struct cw_error *err)
{
    if (spill->reading)
        return cw_fail(err, "internal error: a record was added after the reading began");
    if (spill->n_buffered == spill->capacity && !make_room(spill, err))
        return false;
    uint64_t *copy = spill->buffer + spill->n_buffered++ * spill->words;
    memcpy(copy, record, size_of(spill, 1));
    spill->out_of_order |= *copy < spill->last_key;
    spill->last_key = *copy;
    spill->count++;
    return true;
}

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static bool refill(const struct spill *spill, struct run *run, struct cw_error *err)
{
    uint64_t first = run->next, n = lesser(spill->window_length, run->stop - first);
    run->at = run->window;
    run->end = run->window + n * spill->words;
    run->next += n;
    return read_at(spill->file, run->window, size_of(spill, n), size_of(spill, first), err);
}

/* Of equal keys, the earlier run holds the one that was added first. */
static bool comes_before(const struct run *a, const struct run *b)
{
    return *a->at < *b->at || (*a->at == *b->at && a < b);
}

static void sift_down(struct spill *spill, size_t i)
{
    struct run **heap = spill->heap, *moving = heap[i];
    for (size_t child; (child = 2 * i + 1) < spill->n_heap; i = child) {
        child += child + 1 < spill->n_heap && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], moving))
            break;
        heap[i] = heap[child];
    }
    heap[i] = moving;
}

static uint64_t runs_from(const struct spill *spill, uint64_t first)
{
    return (spill->count - first + spill->run_length - 1) / spill->run_length;
}

/* Of up to FAN_IN runs, from record `first` of the file on. */
static bool start_merge(struct spill *spill, uint64_t first, struct cw_error *err)
{
    size_t n_runs = lesser(runs_from(spill, first), FAN_IN);
    spill->n_heap = 0;
    spill->top_taken = false;
    for (size_t i = 0; i < n_runs; i++, first += spill->run_length) {
        spill->window_length = spill->limit / n_runs;
        spill->runs[i] = (struct run){
            .window = spill->buffer + i * spill->window_length * spill->words,
            .next = first,
            .stop = lesser(first + spill->run_length, spill->count),
        };
        if (!refill(spill, &spill->runs[i], err))
            return false;
        spill->heap[spill->n_heap++] = &spill->runs[i];
    }
    for (size_t i = spill->n_heap / 2; i-- > 0;)
        sift_down(spill, i);
    return true;
}

bool spill_next(struct spill *spill, const void **record, struct cw_error *err)
{
    *record = NULL;
    if (spill->n_heap && spill->top_taken) {
        struct run *top = spill->heap[0];
        top->at += spill->words;
        if (top->at == top->end && top->next == top->stop)
            spill->heap[0] = spill->heap[--spill->n_heap];
        else if (top->at == top->end && !refill(spill, top, err))
            return false;
        if (spill->n_heap > 1)
            sift_down(spill, 0);
    }
    spill->top_taken = true;
    if (spill->n_heap)
        *record = spill->heap[0]->at;
    return true;
}

static bool write_merge(struct spill *spill, int file, struct cw_error *err)
{
    size_t n = 0;
    for (const void *record; spill_next(spill, &record, err); n++) {
        if (!record || n == spill->limit) {
            if (!append(file, spill->scratch, size_of(spill, n), err))
                return false;
            n = 0;
        }
        if (!record)
            return true;
        copy_record(spill->scratch + n * spill->words, record, spill->words);
    }
    return false;
}

static bool lengthen_runs(struct spill *spill, struct cw_error *err)
{
    int file = NO_FILE;
    bool ok = open_file(&file, err);
    for (uint64_t first = 0; ok && first < spill->count; first += FAN_IN * spill->run_length)
        ok = start_merge(spill, first, err) && write_merge(spill, file, err);
    if (!ok) {
        if (file != NO_FILE)
            close(file);
        return false;
    }
    close(spill->file);
    spill->file = file;
    spill->run_length *= FAN_IN;
    return true;
}

static bool finish_runs(struct spill *spill, struct cw_error *err)
{
    if (!write_run(spill, err))
        return false;
    if (!spill->out_of_order)
        spill->run_length = spill->count;
    while (runs_from(spill, 0) > FAN_IN)
        if (!lengthen_runs(spill, err))
            return false;
    return true;
}

bool spill_rewind(struct spill *spill, struct cw_error *err)
{
    if (!spill->reading) {
        if (!(spill->file == NO_FILE ? sort_buffer(spill, err) : finish_runs(spill, err)))
            return false;
        free(spill->scratch);
        spill->scratch = NULL;
        spill->reading = true;
    }
    if (spill->file != NO_FILE)
        return start_merge(spill, 0, err);
    if (spill->count) {
        spill->runs[0] =
            (struct run){ .at = spill->buffer, .end = spill->buffer + spill->count * spill->words };
        spill->heap[0] = &spill->runs[0];
        spill->n_heap = 1;
        spill->top_taken = false;
    }
    return true;
}
