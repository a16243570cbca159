#include "format/write_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "format/charts.h"
#include "format/folder_parts.h"
#include "format/job_results.h"
#include "format/page_file.h"
#include "format/read_stored.h"
#include "format/tuner_model.h"
#include "format/write_json.h"
#include "format/write_results.h"

/* summary.json comes last, so that it shows the others to be there. */
static const struct result_file {
    const char *name;
    bool (*write)(FILE *file, const struct results *results, struct cw_error *err);
    bool is_bulky;
} result_files[] = {
    { "flows.csv", write_flows_csv, true },
    { "links.csv", write_links_csv, true },
    { "scenario.yaml", write_scenario_yaml, false },
    { CHARTS_FILE, write_charts_json, true },
    { "jobs.csv", write_jobs_csv, true },
    { TUNER_MODEL_FILE, write_tuner_model, false },
    { "summary.json", write_summary_json, false },
};

/* These are written during the run. */
static const char *const trace_names[N_TRACE_FILES] = { "trace.csv", "trace.json" };

static bool visit_earlier_results(const struct result_folder *folder, enum visit visit,
                                  struct cw_error *err)
{
    json_t *manifest = read_manifest(folder->path, RUN_MANIFEST);
    bool ok = check_replaceable(folder, manifest, RUN_MANIFEST, err) &&
              page_file_check(folder_file(folder->path, "", PAGE_FILE).text, err);
    for (size_t i = 0; ok && folder->traced && i < ARRAY_COUNT(trace_names); i++)
        ok = check_replaceable(folder, manifest, trace_names[i], err);
    for (size_t i = 0; ok && !folder->subfolders && i < ARRAY_COUNT(result_files); i++)
        ok = check_replaceable(folder, manifest, result_files[i].name, err);
    ok = ok && visit_files(folder, folder->path, manifest, visit, err) &&
         visit_subfolders(folder, json_object_get(manifest, "folders"), visit, err) &&
         visit_subfolders(folder, folder->subfolders, visit, err);
    json_decref(manifest);
    return ok;
}

bool result_folder_has_empty_file(const char *path)
{
    bool found = is_empty_file(path, RUN_MANIFEST);
    for (size_t i = 0; !found && i < ARRAY_COUNT(trace_names); i++)
        found = is_empty_file(path, trace_names[i]);
    for (size_t i = 0; !found && i < ARRAY_COUNT(result_files); i++)
        found = is_empty_file(path, result_files[i].name);
    return found;
}

void result_folder_clear_if_unlisted(const char *path)
{
    if (!is_empty_file(path, RUN_MANIFEST))
        return;
    for (size_t i = 0; i < ARRAY_COUNT(trace_names); i++)
        unlink(folder_file(path, "", trace_names[i]).text);
    for (size_t i = 0; i < ARRAY_COUNT(result_files); i++)
        unlink(folder_file(path, "", result_files[i].name).text);
    unlink(folder_file(path, "", RUN_MANIFEST).text);
}

/* ---- Writing ---- */

static bool is_left_out(const struct result_folder *folder, const struct result_file *file,
                        const struct results *results)
{
    return (folder->brief && file->is_bulky) ||
           (file->write == write_tuner_model && !results->sim.tuner_model) ||
           (file->write == write_jobs_csv && !results->sim.jobs.count);
}

static bool stage_results(struct result_folder *folder, const struct results *results,
                          json_t **checksums, struct cw_error *err)
{
    for (size_t i = 0; folder->traced && i < ARRAY_COUNT(trace_names); i++) {
        FILE *file = folder->traces[i];
        folder->traces[i] = NULL;
        if (!stage_close(folder, trace_names[i], file, true, err))
            return false;
        *checksums = with_checksum(*checksums, folder, trace_names[i]);
    }
    for (size_t i = 0; i < ARRAY_COUNT(result_files); i++) {
        const char *name = result_files[i].name;
        if (is_left_out(folder, &result_files[i], results))
            continue;
        FILE *file = stage_open(folder, name, err);
        if (!file ||
            !stage_close(folder, name, file, result_files[i].write(file, results, err), err))
            return false;
        *checksums = with_checksum(*checksums, folder, name);
    }
    return true;
}

static bool stage_manifest(const struct result_folder *folder, const struct results *results,
                           json_t *checksums, struct cw_error *err)
{
    FILE *file = stage_open(folder, RUN_MANIFEST, err);
    if (!file)
        return false;
    json_t *manifest = json_pack("{si ss ss}", "format", RESULTS_FORMAT, "program", "closwork",
                                 "version", CLOSWORK_VERSION);
    if (results && results->sim.is_approximate)
        manifest = json_with(manifest, "approximate", json_true());
    if (!results)
        manifest = json_with(manifest, "folders", json_incref(folder->subfolders));
    else if (json_object_update_new(manifest, json_of_cost(results)) == 0)
        manifest = json_with(manifest, "files", json_incref(checksums));
    else
        manifest = json_with(manifest, "files", NULL);
    return stage_close(folder, RUN_MANIFEST, file, write_json(file, manifest, err), err);
}

static void remove_staged(const struct result_folder *folder)
{
    stage_remove(folder, RUN_MANIFEST);
    for (size_t i = 0; i < ARRAY_COUNT(trace_names); i++)
        stage_remove(folder, trace_names[i]);
    for (size_t i = 0; i < ARRAY_COUNT(result_files); i++)
        stage_remove(folder, result_files[i].name);
}

bool result_folder_write(struct result_folder *folder, const struct results *results,
                         struct cw_error *err)
{
    json_t *checksums = json_object();
    bool ok = (!results || stage_results(folder, results, &checksums, err)) &&
              stage_manifest(folder, results, checksums, err) &&
              visit_earlier_results(folder, VISIT_TO_REMOVE, err) &&
              stage_publish(folder, RUN_MANIFEST, err);
    for (size_t i = 0; ok && folder->traced && i < ARRAY_COUNT(trace_names); i++)
        ok = stage_publish(folder, trace_names[i], err);
    for (size_t i = 0; ok && results && i < ARRAY_COUNT(result_files); i++)
        ok = is_left_out(folder, &result_files[i], results) ||
             stage_publish(folder, result_files[i].name, err);
    if (!ok)
        remove_staged(folder);
    json_decref(checksums);
    return ok;
}

void result_folder_keep_brief(struct result_folder *folder)
{
    folder->brief = true;
}

/* ---- Opening ---- */

static bool create_and_lock(struct result_folder *folder, struct cw_error *err)
{
    char *path = folder->path;
    for (size_t n = strlen(path); n > 1 && path[n - 1] == '/'; n--)
        path[n - 1] = '\0';
    int cause = 0;
    for (char *slash = strchr(path + 1, '/'); slash && !cause; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, 0777) != 0 && errno != EEXIST)
            cause = errno;
        *slash = '/';
    }
    folder->created = mkdir(path, 0777) == 0;
    if (!folder->created && errno != EEXIST)
        return fail_folder_file(path, "create this folder", cause ? cause : errno, err);
    folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0)
        return fail_folder_file(path, "use this as a folder", errno, err);
    /* Some network file systems have no locks; that is no reason to refuse. */
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail_at(err, (struct place){ .file = path },
                       "another run is writing here; wait for it, or choose another folder");
    return true;
}

static bool check_writable(const struct result_folder *folder, struct cw_error *err)
{
    FILE *file = stage_open(folder, RUN_MANIFEST, err);
    bool ok =
        file && stage_close(folder, RUN_MANIFEST, file, write_json(file, json_object(), err), err);
    remove_staged(folder);
    return ok;
}

bool result_folder_open(const char *path, const char *const *subfolders,
                        const struct settings *inputs, struct result_folder **folder,
                        struct cw_error *err)
{
    *folder = NULL;
    if (!*path || strlen(path) > 3500)
        return cw_fail(err, "the name of the folder for the results is %s",
                       *path ? "too long" : "empty");
    struct result_folder *made = *folder = calloc(1, sizeof *made);
    if (!made)
        return fail_no_memory(err);
    made->lock = -1;
    made->path = strdup(path);
    made->subfolders = subfolders ? json_array() : NULL;
    for (size_t i = 0; subfolders && subfolders[i]; i++)
        made->subfolders = json_with_item(made->subfolders, json_string(subfolders[i]));
    if (!made->path || (subfolders && !made->subfolders))
        return fail_no_memory(err);
    return settings_put_all(&made->inputs, inputs, err) && create_and_lock(made, err) &&
           visit_earlier_results(made, VISIT_TO_CHECK, err) && check_writable(made, err);
}

bool result_folder_open_trace(struct result_folder *folder, struct trace_files *files,
                              struct cw_error *err)
{
    folder->traced = true;
    bool ok = visit_earlier_results(folder, VISIT_TO_CHECK, err);
    for (size_t i = 0; ok && i < ARRAY_COUNT(trace_names); i++)
        ok = (folder->traces[i] = stage_open(folder, trace_names[i], err)) != NULL;
    *files = (struct trace_files){ folder->traces[0], folder->traces[1] };
    return ok;
}

const char *result_folder_path(const struct result_folder *folder)
{
    return folder->path;
}

void result_folder_close(struct result_folder *folder)
{
    if (!folder)
        return;
    for (size_t i = 0; i < ARRAY_COUNT(trace_names); i++)
        if (folder->traces[i])
            fclose(folder->traces[i]);
    if (folder->traced)
        remove_staged(folder);
    if (folder->created)
        rmdir(folder->path);
    if (folder->lock >= 0)
        close(folder->lock);
    json_decref(folder->subfolders);
    settings_free(&folder->inputs);
    free(folder->path);
    free(folder);
}
