#include "report/folder_page.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "format/charts.h"
#include "format/page_file.h"
#include "format/read_stored.h"
#include "format/write_json.h"
#include "report/html.h"

#define LONGEST_LABEL 200

/* The script makes a run's label from its `path`, which is empty for a folder's own page. */
static bool add_run(json_t *runs, const char *folder, const char *path, struct cw_error *err)
{
    if (json_array_size(runs) == MAX_RUNS_ON_PAGE)
        return fail_at(err, (struct place){ .file = folder },
                       "a page shows at most %d runs; give fewer folders, or use `closwork sweep`",
                       MAX_RUNS_ON_PAGE);
    json_t *run = NULL;
    path += cw_max((int64_t)strlen(path) - LONGEST_LABEL, 0);
    bool ok = read_stored_run(folder, &run, err) &&
              ((json_object_set_new(run, "path", json_of_text(path)) == 0 &&
                json_array_append(runs, run) == 0) ||
               fail_no_memory(err));
    json_decref(run);
    return ok;
}

/* An interrupted comparison lacks its later runs. */
static bool add_comparison(json_t *page, const char *folder, const json_t *names, bool alone,
                           struct cw_error *err)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        struct stored_path path = stored_path(folder, name);
        const char *label = alone ? name : path.text;
        if (stored_file_exists(path.text, "summary.json")) {
            if (!add_run(json_object_get(page, "runs"), path.text, label, err))
                return false;
        } else if (json_array_append_new(json_object_get(page, "missing"),
                                         json_of_excerpt(label, LONGEST_LABEL)) != 0) {
            return fail_no_memory(err);
        }
    }
    return true;
}

static bool add_folder(json_t *page, const char *folder, bool alone, struct cw_error *err)
{
    struct place place = { .file = folder };
    if (stored_file_exists(folder, SWEEP_MANIFEST))
        return fail_at(err, place, "a sweep has a page to itself; give this folder alone");
    if (stored_file_exists(folder, "summary.json"))
        return add_run(json_object_get(page, "runs"), folder, alone ? "" : folder, err);
    json_t *names;
    bool ok = read_stored_subfolders(folder, &names, err) &&
              (names || fail_at(err, place,
                                "there are no results here; give a folder that `closwork run` or "
                                "`closwork sweep` wrote with --out")) &&
              add_comparison(page, folder, names, alone, err);
    json_decref(names);
    return ok;
}

/* The parts that a page can do without go, those of the last runs first. */
static void fit_runs(json_t *page)
{
    static const char *const parts[] = { "detail", "timeline" };
    const json_t *runs = json_object_get(page, "runs");
    size_t size = html_data_size(page);
    for (size_t part = 0; part < ARRAY_COUNT(parts); part++) {
        for (size_t i = json_array_size(runs); i-- > 0 && size > HTML_MAX_DATA;) {
            json_t *run = json_array_get(runs, i);
            size -= html_data_size(json_object_get(run, parts[part]));
            json_object_del(run, parts[part]);
        }
    }
}

static bool read_runs(const char *const *folders, size_t count, json_t **page, struct cw_error *err)
{
    *page = json_pack("{s[] s[]}", "runs", "missing");
    if (!*page)
        return fail_no_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!add_folder(*page, folders[i], count == 1, err))
            return false;
    if (json_array_size(json_object_get(*page, "runs")) > 1) /* one always fits */
        fit_runs(*page);
    return json_array_size(json_object_get(*page, "runs")) ||
           fail_at(err, (struct place){ .file = folders[0] },
                   "no run of this comparison has results; repeat it");
}

static void fit_sweep(json_t *page)
{
    json_t *combinations = json_object_get(page, "combinations");
    size_t size = html_data_size(page);
    for (size_t i = json_array_size(combinations); i-- > 0 && size > HTML_MAX_DATA;) {
        size -= html_data_size(json_array_get(combinations, i));
        json_array_remove(combinations, i);
    }
}

static bool check_folders(const char *const *folders, size_t count, struct cw_error *err)
{
    struct stat seen[MAX_RUNS_ON_PAGE];
    if (count > MAX_RUNS_ON_PAGE)
        return cw_fail(err, "a page shows at most %d runs, not %zu; give fewer folders",
                       MAX_RUNS_ON_PAGE, count);
    for (size_t i = 0; i < count; i++) {
        struct place place = { .file = folders[i] };
        if (stat(folders[i], &seen[i]) != 0)
            return fail_at(err, place, "cannot open this folder: %s", strerror(errno));
        if (!S_ISDIR(seen[i].st_mode))
            return fail_at(err, place, "this is a file; give the folder that holds the results");
        for (size_t j = 0; j < i; j++)
            if (seen[j].st_dev == seen[i].st_dev && seen[j].st_ino == seen[i].st_ino)
                return fail_at(err, place, "this folder is given twice; keep one");
    }
    return true;
}

bool write_page_of_folders(const char *const *folders, size_t count, const char *path,
                           struct cw_error *err)
{
    if (!check_folders(folders, count, err))
        return false;
    bool is_sweep = count == 1 && stored_file_exists(folders[0], SWEEP_MANIFEST);
    json_t *page = NULL;
    bool ok = is_sweep ? read_stored_sweep(folders[0], &page, err)
                       : read_runs(folders, count, &page, err);
    if (ok && is_sweep)
        fit_sweep(page);
    ok = ok && html_write(path, is_sweep ? "sweep" : "runs", page, err);
    json_decref(page);
    return ok;
}

bool write_folder_page(const char *folder, struct cw_error *err)
{
    struct cw_error cause;
    return write_page_of_folders(&folder, 1, stored_path(folder, PAGE_FILE).text, &cause) ||
           cw_fail(err,
                   "%s; the results are whole, and `closwork report` can make their page later",
                   cause.message);
}
