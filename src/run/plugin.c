#include "run/plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/param.h"
#include "closwork/plugin.h"
#include "run/keys.h"
#include "scheme/table.h"

#define ENTRY_POINT "closwork_plugin"

static const struct cw_layout own_layout = CW_LAYOUT;

/* ---- Tables, as the headers of any release laid them out ---- */

/* It has room for one entry too many, which the check then finds. */
struct table {
    struct cw_scheme scheme;
    struct cw_param params[MAX_SCHEME_PARAMS + 2];
    struct cw_counter counters[CW_MAX_COUNTERS + 2];
};

/* One allocation. */
struct adopted {
    struct table main, own_lb, own_recovery;
};

/* An entry begins with its name, and a NULL name ends the table. The last of `to` stays zero. */
static const void *widen_entries(void *to, size_t to_size, size_t capacity, const void *from,
                                 size_t from_size)
{
    for (size_t i = 0; from && i + 1 < capacity; i++) {
        const char *entry = (const char *)from + i * from_size, *name;
        memcpy(&name, entry, sizeof name);
        if (!name)
            break;
        memcpy((char *)to + i * to_size, entry, from_size);
    }
    return from ? to : NULL;
}

/* `to` is zero, and members that the layout lacks stay so. NULL for NULL. */
static struct cw_scheme *widen_table(struct table *to, const void *from,
                                     const struct cw_layout *layout)
{
    if (!from)
        return NULL;
    struct cw_scheme *scheme = &to->scheme;
    for (uint32_t i = 0; i < layout->n_extents; i++)
        memcpy((char *)scheme + own_layout.extents[i].offset,
               (const char *)from + layout->extents[i].offset, layout->extents[i].size);
    scheme->params = widen_entries(to->params, sizeof *to->params, ARRAY_COUNT(to->params),
                                   scheme->params, layout->param_size);
    scheme->counters = widen_entries(to->counters, sizeof *to->counters, ARRAY_COUNT(to->counters),
                                     scheme->counters, layout->counter_size);
    return scheme;
}

/* NULL without memory. */
static struct cw_scheme *adopt(const void *table, const struct cw_layout *layout)
{
    struct adopted *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    struct cw_scheme *scheme = widen_table(&made->main, table, layout);
    scheme->own_lb = widen_table(&made->own_lb, scheme->own_lb, layout);
    scheme->own_recovery = widen_table(&made->own_recovery, scheme->own_recovery, layout);
    return scheme;
}

/* ---- The catalog ---- */

/* Takes over `scheme`, which may be NULL for want of memory. */
static bool append(struct scheme_catalog *catalog, struct cw_scheme *scheme, struct cw_error *err)
{
    const struct cw_scheme **added =
        scheme ? realloc(catalog->added, (catalog->n_added + 1) * sizeof(struct cw_scheme *))
               : NULL;
    if (!added) {
        free(scheme);
        return fail_no_memory(err);
    }
    added[catalog->n_added++] = scheme;
    catalog->added = added;
    return true;
}

static void cut_back(struct scheme_catalog *catalog, size_t n_added)
{
    while (catalog->n_added > n_added)
        free((void *)catalog->added[--catalog->n_added]);
}

bool catalog_copy(struct scheme_catalog *copy, const struct scheme_catalog *catalog,
                  struct cw_error *err)
{
    for (size_t i = 0; i < catalog->n_added; i++)
        if (!append(copy, adopt(catalog->added[i], &own_layout), err))
            return false;
    return true;
}

void catalog_free(struct scheme_catalog *catalog)
{
    cut_back(catalog, 0);
    free(catalog->added);
    catalog->added = NULL;
}

static bool check_names_free(const struct scheme_catalog *catalog, const struct cw_scheme *scheme,
                             struct cw_error *err)
{
    for (size_t i = 0; catalog_scheme(catalog, i); i++)
        if (strcmp(catalog_scheme(catalog, i)->name, scheme->name) == 0)
            return cw_fail(err, "the name is taken by %s; rename it",
                           scheme_builtin(i) ? "a built-in scheme" : "a scheme loaded before it");
    for (const struct cw_param *param = scheme->params; param && param->name; param++) {
        struct param_key key = param_key(scheme->name, param);
        struct key_table table;
        if (key_find(catalog, &(struct suggestion){ .typed = key.text }, &table))
            return cw_fail(err, "the setting %s is taken; rename the scheme or the parameter",
                           key.text);
    }
    return true;
}

static bool add_scheme(struct scheme_catalog *catalog, const void *table,
                       const struct cw_layout *layout, struct cw_error *err)
{
    struct cw_scheme *scheme = adopt(table, layout);
    if (!scheme || (scheme_check_table(scheme, err) && check_names_free(catalog, scheme, err)))
        return append(catalog, scheme, err);
    char context[80];
    snprintf(context, sizeof context, "scheme %.60s", scheme->name ? scheme->name : "with no name");
    free(scheme);
    return fail_within(err, NO_PLACE, context);
}

/* ---- The file ---- */

/* The sizes matter too, since headers between two releases have the revision of the first. */
static bool is_newer(const struct cw_plugin *plugin)
{
    const struct cw_layout *its = &plugin->layout, *own = &own_layout;
    bool newer = plugin->revision > CW_SCHEME_REVISION || its->n_extents > own->n_extents ||
                 its->param_size > own->param_size || its->counter_size > own->counter_size;
    for (uint32_t i = 0; !newer && i < its->n_extents; i++)
        newer = its->extents[i].size > own->extents[i].size;
    return newer;
}

/* Otherwise its settings would be unknown, even in the scenario that its own run stores. */
static bool check_brought_are_listed(const struct scheme_catalog *catalog, struct cw_error *err)
{
    for (size_t i = 0; i < catalog->n_added; i++) {
        const struct cw_scheme *cc = catalog->added[i];
        for (enum cw_role role = 0; role < CW_N_ROLES; role++) {
            const struct cw_scheme *own = scheme_brought(cc, role);
            if (own && !scheme_is_part(own, cc) && !catalog_find(catalog, role, own->name))
                return cw_fail(err, "%s brings %s; list that in CW_PLUGIN() too, or name it %s",
                               cc->name, own->name, cc->name);
        }
    }
    return true;
}

static bool add_schemes(struct scheme_catalog *catalog, const struct cw_plugin *plugin,
                        struct cw_error *err)
{
    if (!plugin)
        return cw_fail(err, "this shared object is not a plug-in; end one of its files with "
                            "CW_PLUGIN(&scheme), from closwork/plugin.h");
    if (plugin->abi != CW_SCHEME_ABI)
        return cw_fail(err,
                       "it was built for version %u of the scheme interface, and this program has "
                       "version %d; rebuild it with this program's headers",
                       plugin->abi, CW_SCHEME_ABI);
    if (is_newer(plugin))
        return cw_fail(err,
                       "it was built with the headers of a release later than " CLOSWORK_VERSION
                       "; rebuild it with this program's, or upgrade");
    if (!plugin->schemes[0])
        return cw_fail(err, "it lists no scheme; name one in CW_PLUGIN()");
    for (size_t i = 0; plugin->schemes[i]; i++)
        if (!add_scheme(catalog, plugin->schemes[i], &plugin->layout, err))
            return false;
    return check_brought_are_listed(catalog, err);
}

/* The dynamic loader would crash on a file that ends inside one of its segments. */
static bool check_segments(FILE *file, uint64_t size, struct cw_error *err)
{
    ElfW(Ehdr) header;
    if (fread(&header, sizeof header, 1, file) != 1 || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return cw_fail(err, "this is not a shared object; build one with `cc -shared -fPIC`");
    if (header.e_phentsize != sizeof(ElfW(Phdr)) || fseeko(file, (off_t)header.e_phoff, SEEK_SET))
        return true; /* the loader says what is wrong */
    ElfW(Phdr) segment;
    for (unsigned i = 0; i < header.e_phnum; i++)
        if (fread(&segment, sizeof segment, 1, file) != 1 ||
            segment.p_offset + segment.p_filesz > size)
            return cw_fail(err, "the file is cut short; build or copy it again");
    return true;
}

static bool check_file(const char *path, struct cw_error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return cw_fail(err, "this is not a file; name the shared object itself");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return cw_fail(err, "cannot read the plug-in: %s", strerror(errno));
    bool ok = check_segments(file, (uint64_t)status.st_size, err);
    fclose(file);
    return ok;
}

/* Naming a service here also makes the linker keep their file, which nothing else may need. */
static bool exports_services(void)
{
    return (uintptr_t)dlsym(RTLD_DEFAULT, "cw_switch_send") == (uintptr_t)cw_switch_send;
}

/* A program that opens the shared library as it runs, as Python does, keeps its names local. */
static void share_services(void)
{
    Dl_info own;
    void *library = dladdr(&own_layout, &own)
                        ? dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)
                        : NULL;
    if (library)
        dlclose(library);
}

static void *open_file(const char *path, struct cw_error *err)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        share_services();
        handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    if (handle)
        return handle;
    const char *cause = dlerror();
    if (strncmp(cause, path, strlen(path)) == 0)
        cause += strlen(path) + strspn(cause + strlen(path), ": ");
    bool lacks_symbol = strstr(cause, "undefined symbol");
    cw_fail(err, "cannot load the plug-in: %.500s; ", cause);
    size_t length = strlen(err->message);
    snprintf(err->message + length, sizeof err->message - length, "%s",
             !lacks_symbol ? "build it with `cc -shared -fPIC` on this machine"
             : exports_services()
                 ? "it may call only this release's cw_ functions and its own libraries"
                 : "link this program with -Wl,--export-dynamic-symbol='cw_*'");
    return NULL;
}

bool plugin_load(struct scheme_catalog *catalog, const char *path, struct cw_error *err)
{
    size_t n_before = catalog->n_added;
    void *handle = check_file(path, err) ? open_file(path, err) : NULL;
    if (handle && add_schemes(catalog, dlsym(handle, ENTRY_POINT), err))
        return true;
    cut_back(catalog, n_before);
    if (handle)
        dlclose(handle);
    return fail_within(err, (struct place){ .file = path }, NULL);
}
