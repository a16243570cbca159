#include "support/files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct path root;
static pid_t owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* A forked child that exits must leave the files to its parent. */
static void remove_root(void)
{
    if (getpid() == owner)
        remove_tree(root.text);
}

struct path path_in(const char *folder, const char *name)
{
    struct path path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    assert_in_range(length, 0, sizeof path.text - 1);
    return path;
}

struct path temp_path(const char *name)
{
    if (!owner) {
        const char *folder = getenv("TMPDIR");
        root = path_in(folder && *folder ? folder : "/tmp", "closwork-test-XXXXXX");
        assert_non_null(mkdtemp(root.text));
        owner = getpid();
        assert_int_equal(atexit(remove_root), 0);
    }
    return path_in(root.text, name);
}

struct path temp_folder(const char *name)
{
    struct path path = temp_path(name);
    remove_tree(path.text);
    assert_int_equal(mkdir(path.text, 0777), 0);
    return path;
}

struct path temp_binary_file(const char *name, const void *data, size_t size)
{
    struct path path = temp_path(name);
    FILE *file = fopen(path.text, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

struct path temp_file(const char *name, const char *text)
{
    return temp_binary_file(name, text, strlen(text));
}

char *file_text(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        fail_msg("there is no file %s", path);
    size_t size = (size_t)status.st_size;
    char *text = calloc(size + 1, 1);
    FILE *file = fopen(path, "rb");
    assert_true(text && file);
    assert_int_equal(fread(text, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return text;
}
