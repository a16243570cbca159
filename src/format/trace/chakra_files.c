/* Finds the files PREFIX.RANK.et of a trace, from their folder, their prefix or one of them. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "format/numbers.h"
#include "format/trace/chakra.h"

#define SEPARATORS "._-"

struct search {
    const char *path;
    char folder[PATH_MAX]; /* empty, or with a slash at its end */
    char prefix[PATH_MAX];
    bool any_prefix;
};

static size_t without(const char *name, size_t length, const char *ending)
{
    size_t n = strlen(ending);
    return length >= n && strncasecmp(name + length - n, ending, n) == 0 ? length - n : length;
}

/* The length before ".et" or ".et.gz"; 0 for another ending. */
static size_t stem_length(const char *name)
{
    size_t unpacked = without(name, strlen(name), ".gz"), stem = without(name, unpacked, ".et");
    return stem < unpacked ? stem : 0;
}

static size_t without_separator(const char *name, size_t length)
{
    return length - (length && strchr(SEPARATORS, name[length - 1]));
}

static bool split_name(const char *name, size_t *prefix_length, int64_t *rank)
{
    size_t end = stem_length(name), start = end;
    while (start && is_digit(name[start - 1]))
        start--;
    *prefix_length = without_separator(name, start);
    return start < end && read_digits(name + start, rank) == end - start;
}

static bool add_file(struct chakra_files *files, const char *folder, const char *name, int64_t rank,
                     struct cw_error *err)
{
    char *path;
    if (!ARRAY_RESERVE(files->items, files->capacity, files->count + 1) ||
        asprintf(&path, "%s%s", folder, name) < 0)
        return fail_no_memory(err);
    files->items[files->count++] = (struct rank_file){ path, rank };
    return true;
}

static bool try_name(struct search *search, const char *name, struct chakra_files *files,
                     struct cw_error *err)
{
    size_t length;
    int64_t rank;
    /* macOS leaves a file "._NAME" beside each file of an archive. */
    if (strncmp(name, "._", 2) == 0 || !split_name(name, &length, &rank))
        return true;
    if (search->any_prefix && !files->count)
        snprintf(search->prefix, sizeof search->prefix, "%.*s", (int)length, name);
    if (strlen(search->prefix) == length && strncmp(search->prefix, name, length) == 0)
        return add_file(files, search->folder, name, rank, err);
    return !search->any_prefix ||
           fail_at(err, (struct place){ .file = search->path },
                   "the folder holds several traces, such as '%.100s' and '%.*s'; name a file of "
                   "the one to use",
                   search->prefix, (int)length, name);
}

static bool scan_folder(struct search *search, struct chakra_files *files, struct cw_error *err)
{
    struct dirent **entries;
    int n = scandir(*search->folder ? search->folder : ".", &entries, NULL, alphasort);
    if (n < 0)
        return fail_at(err, (struct place){ .file = search->path }, "cannot list its folder: %s",
                       strerror(errno));
    bool ok = true;
    for (int i = 0; i < n; i++) {
        ok = ok && try_name(search, entries[i]->d_name, files, err);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static int by_rank(const void *a, const void *b)
{
    const struct rank_file *x = a, *y = b;
    return x->rank != y->rank ? (x->rank < y->rank ? -1 : 1) : strcmp(x->path, y->path);
}

static bool check_ranks(const char *path, struct chakra_files *files, struct cw_error *err)
{
    struct place place = { .file = path };
    if (!files->count)
        return fail_at(err, place, "there are no files PREFIX.RANK.et here");
    qsort(files->items, files->count, sizeof *files->items, by_rank);
    for (size_t i = 0; files->count > 1 && i < files->count; i++) {
        const struct rank_file *file = &files->items[i];
        if (i && file->rank == file[-1].rank)
            return fail_at(err, place,
                           "rank %" PRId64 " has two files, %.200s and %.200s; move one",
                           file->rank, file[-1].path, file->path);
        if (file->rank != (int64_t)i)
            return fail_at(err, place,
                           "rank %zu has no file, though there is %.200s; a trace needs all of "
                           "its ranks, from 0",
                           i, file->path);
    }
    return true;
}

static bool find_groups(const struct search *search, struct chakra_files *files,
                        struct cw_error *err)
{
    const char *stems[] = { search->prefix, "comm_group", "comm_groups" };
    for (size_t i = 0; i < ARRAY_COUNT(stems) && !files->groups; i++) {
        char *path;
        if (asprintf(&path, "%s%s.json", search->folder, stems[i]) < 0)
            return fail_no_memory(err);
        if (access(path, F_OK) == 0)
            files->groups = path;
        else
            free(path);
    }
    return true;
}

/* Leaves the files in no order. */
static bool collect(struct search *search, struct chakra_files *files, struct cw_error *err)
{
    const char *path = search->path, *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    search->any_prefix = exists && S_ISDIR(status.st_mode);
    if (search->any_prefix) {
        snprintf(search->folder, sizeof search->folder, "%s%s", path, *name ? "/" : "");
        return scan_folder(search, files, err);
    }
    size_t length = without_separator(name, strlen(name));
    int64_t rank;
    bool alone = exists && !split_name(name, &length, &rank);
    snprintf(search->folder, sizeof search->folder, "%.*s", (int)(name - path), path);
    snprintf(search->prefix, sizeof search->prefix, "%.*s", (int)length, name);
    return alone ? add_file(files, "", path, 0, err) : scan_folder(search, files, err);
}

bool chakra_find_files(const char *path, struct chakra_files *files, struct cw_error *err)
{
    struct search search = { .path = path };
    return collect(&search, files, err) && check_ranks(path, files, err) &&
           find_groups(&search, files, err);
}

void chakra_files_free(struct chakra_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].path);
    free(files->items);
    free(files->groups);
}

/* There is no magic number: a length, then the key of a version or an attribute, and no text. */
static bool starts_like_chakra(const char *path)
{
    unsigned char head[256];
    struct proto_bytes rest = { head, 0 };
    struct source source;
    struct cw_error ignored;
    uint64_t size;
    bool ok = source_open(&source, path, &ignored) &&
              source_read(&source, head, sizeof head, &rest.size, &ignored) &&
              proto_varint(&rest, &size) && rest.size &&
              (*rest.at == (1 << 3 | PROTO_BYTES) || *rest.at == (2 << 3 | PROTO_BYTES));
    source_close(&source);
    for (size_t i = 0; ok && i < rest.size; i++)
        if (rest.at[i] < '\t' || rest.at[i] == (2 << 3 | PROTO_BYTES))
            return true;
    return false;
}

bool is_chakra(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return stem_length(path) || starts_like_chakra(path);
    struct search search = { .path = path };
    struct chakra_files files = { 0 };
    struct cw_error ignored;
    (void)collect(&search, &files, &ignored);
    bool found = files.count > 0;
    chakra_files_free(&files);
    return found;
}
