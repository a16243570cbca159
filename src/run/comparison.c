#include "run/comparison.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "report/folder_page.h"

#define SEPARATORS ", \t"

/* NULL, with the registry's suggestion, if there is none of that name. */
static const struct cw_scheme *find_lb(const struct scenario *scenario, const char *name,
                                       struct place place, struct cw_error *err)
{
    struct settings alone = { 0 };
    struct scheme_set set = { 0 };
    const struct setting *cc = settings_find(&scenario->given, "cc");
    bool ok = settings_put(&alone, "lb", name, place, err) &&
              (!cc || settings_put(&alone, "cc", cc->value, setting_place(cc), err)) &&
              scheme_set_choose(&set, &scenario->catalog, &alone, NULL, err);
    const struct cw_scheme *scheme = ok ? set.schemes[CW_ROLE_LB] : NULL;
    scheme_set_free(&set);
    settings_free(&alone);
    return scheme;
}

static bool add_name(struct comparison *comparison, const char *name, struct place place,
                     struct cw_error *err)
{
    const struct cw_scheme *scheme = find_lb(comparison->scenario, name, place, err);
    if (!scheme)
        return false;
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->names[i] == scheme->name)
            return fail_at(err, place, "%s is listed twice; keep one", scheme->name);
    if (comparison->count == MAX_COMPARED)
        return fail_at(err, place, "at most %d load balancers can be compared", MAX_COMPARED);
    comparison->names[comparison->count++] = scheme->name;
    return true;
}

static bool list_names(struct comparison *comparison, const struct setting *lb,
                       struct cw_error *err)
{
    char *list = strdup(lb->value), *rest = NULL;
    if (!list)
        return fail_no_memory(err);
    bool ok = true;
    for (char *name = strtok_r(list, SEPARATORS, &rest); ok && name;
         name = strtok_r(NULL, SEPARATORS, &rest))
        ok = add_name(comparison, name, setting_place(lb), err);
    free(list);
    return ok && (comparison->count ||
                  fail_at(err, setting_place(lb), "no load balancer is named; try ecmp"));
}

static void collect_warnings(struct comparison *comparison, size_t index)
{
    notes_add_all(&comparison->warnings, &run_results(comparison->runs[index])->warnings);
}

static bool prepare_run(struct comparison *comparison, size_t index, struct cw_error *err)
{
    const char *name = comparison->names[index];
    struct scenario own = { 0 };
    bool ok = scenario_copy(&own, comparison->scenario, err) &&
              (!name || scenario_set(&own, "lb", name,
                                     place_of_key(&comparison->scenario->given, "lb"), err)) &&
              run_prepare(&own, &comparison->runs[index], err);
    scenario_free(&own);
    if (!comparison->runs[index])
        return false;
    collect_warnings(comparison, index);
    return ok;
}

static bool check_readable_again(const struct comparison *comparison, const struct run *run,
                                 struct cw_error *err)
{
    const struct settings *files = run_input_files(run);
    struct stat status;
    for (size_t i = comparison->scenario->files.count; i < files->count; i++)
        if (stat(files->items[i].value, &status) == 0 && !S_ISREG(status.st_mode))
            return fail_at(err, (struct place){ .file = files->items[i].value },
                           "a pipe cannot be read again for each load balancer; save it as a file");
    return true;
}

bool comparison_prepare(struct comparison *comparison, const struct scenario *scenario,
                        struct cw_error *err)
{
    const struct setting *lb = settings_find(&scenario->given, "lb");
    comparison->scenario = scenario;
    if (lb && !list_names(comparison, lb, err))
        return false;
    comparison->count += !lb;

    /* The later runs are only tried, so that one model is in memory at a time. */
    for (size_t i = 1; i < comparison->count; i++) {
        if (!prepare_run(comparison, i, err) ||
            !check_readable_again(comparison, comparison->runs[i], err))
            return false;
        run_free(comparison->runs[i]);
        comparison->runs[i] = NULL;
    }
    return prepare_run(comparison, 0, err);
}

static bool open_run_folder(struct comparison *comparison, size_t index, const char *path,
                            struct cw_error *err)
{
    const struct run *first = comparison->runs[0];
    struct result_folder **folder = &comparison->folders[index];
    return result_folder_open(path, NULL, run_input_files(first), folder, err) &&
           (!run_wants_trace(first) ||
            result_folder_open_trace(*folder, &comparison->traces[index], err));
}

bool comparison_open_folder(struct comparison *comparison, const char *path, struct cw_error *err)
{
    const struct settings *inputs = run_input_files(comparison->runs[0]);
    if (comparison->count == 1)
        return open_run_folder(comparison, 0, path, err);
    bool ok = result_folder_open(path, comparison->names, inputs, &comparison->top, err);
    for (size_t i = 0; ok && i < comparison->count; i++) {
        char *subfolder;
        if (asprintf(&subfolder, "%s/%s", path, comparison->names[i]) < 0)
            return fail_no_memory(err);
        ok = open_run_folder(comparison, i, subfolder, err);
        free(subfolder);
    }
    return ok;
}

bool comparison_execute_next(struct comparison *comparison, const struct run_watcher *watcher,
                             struct cw_error *err)
{
    size_t next = comparison->n_executed;
    if ((!comparison->runs[next] && !prepare_run(comparison, next, err)) ||
        (comparison->traces[next].csv &&
         !run_trace_into(comparison->runs[next], comparison->traces[next], err)) ||
        !run_execute(comparison->runs[next], watcher, err))
        return false;
    collect_warnings(comparison, next);
    comparison->n_executed++;
    return true;
}

bool comparison_write_last(struct comparison *comparison, struct cw_error *err)
{
    size_t last = comparison->n_executed - 1;
    if (last == 0 && comparison->top && !result_folder_write(comparison->top, NULL, err))
        return false;
    struct result_folder *folder = comparison->folders[last];
    return !folder ||
           (result_folder_write(folder, run_results(comparison->runs[last]), err) &&
            write_folder_page(result_folder_path(folder), err) &&
            (!comparison->top || write_folder_page(result_folder_path(comparison->top), err)));
}

void comparison_free(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        result_folder_close(comparison->folders[i]);
        run_free(comparison->runs[i]);
    }
    result_folder_close(comparison->top);
    notes_free(&comparison->warnings);
}
