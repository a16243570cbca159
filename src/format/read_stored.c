#include "format/read_stored.h"

#include <string.h>
#include <sys/stat.h>

#include "format/charts.h"
#include "format/input.h"
#include "format/sweep_results.h"

struct stored_path stored_path(const char *folder, const char *name)
{
    struct stored_path path;
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    snprintf(path.text, sizeof path.text, "%.3800s%s%.280s", folder, has_slash ? "" : "/", name);
    return path;
}

bool stored_file_exists(const char *folder, const char *name)
{
    struct stat status;
    return stat(stored_path(folder, name).text, &status) == 0 && S_ISREG(status.st_mode);
}

bool read_stored_json(const char *folder, const char *name, json_t **value, struct cw_error *err)
{
    struct stored_path path = stored_path(folder, name);
    int newest = RESULTS_FORMAT;
    if (strcmp(name, SWEEP_MANIFEST) == 0)
        newest = SWEEP_FORMAT;
    if (strcmp(name, CHARTS_FILE) == 0)
        newest = CHARTS_FORMAT;
    *value = NULL;
    return read_json_file(path.text, value, err) &&
           check_json_format(*value, newest, path.text, err);
}

bool read_stored_settings(const char *folder, json_t **settings, struct cw_error *err)
{
    struct settings read = { 0 };
    bool ok = read_scenario(stored_path(folder, "scenario.yaml").text, &read, NULL, err);
    *settings = ok ? json_of_settings(&read) : NULL;
    settings_free(&read);
    return ok && (*settings || fail_no_memory(err));
}

bool read_stored_subfolders(const char *folder, json_t **names, struct cw_error *err)
{
    json_t *manifest = NULL;
    bool ok = !stored_file_exists(folder, "run.json") ||
              read_stored_json(folder, "run.json", &manifest, err);
    *names = json_incref(json_object_get(manifest, "folders"));
    json_decref(manifest);
    for (size_t i = 0; ok && i < json_array_size(*names); i++)
        ok = json_is_string(json_array_get(*names, i)) ||
             fail_at(err, (struct place){ .file = stored_path(folder, "run.json").text },
                     "'folders' must list names; repeat the run that wrote it");
    return ok;
}

static bool read_summary_alone(const char *folder, json_t **run, struct cw_error *err)
{
    json_t *summary = NULL, *settings = NULL;
    bool ok = read_stored_json(folder, "summary.json", &summary, err) &&
              read_stored_settings(folder, &settings, err);
    *run = ok ? json_pack("{sO sO}", "summary", summary, "settings", settings) : NULL;
    json_decref(summary);
    json_decref(settings);
    return ok && (*run || fail_no_memory(err));
}

bool read_stored_run(const char *folder, json_t **run, struct cw_error *err)
{
    bool has_charts = stored_file_exists(folder, CHARTS_FILE);
    if (!(has_charts ? read_stored_json(folder, CHARTS_FILE, run, err)
                     : read_summary_alone(folder, run, err)))
        return false;
    json_error_t error;
    struct stored_path path = stored_path(folder, has_charts ? CHARTS_FILE : "summary.json");
    return json_unpack_ex(*run, &error, JSON_VALIDATE_ONLY,
                          "{s{sb s{sI sI} s{} s{} s{} s{}} s{ss}}", "summary", "complete", "flows",
                          "total", "finished", "slowdown", "fct_ns", "counters", "schemes",
                          "settings", "lb") == 0 ||
           fail_at(err, (struct place){ .file = path.text },
                   "these are not the results of `closwork run` (%s)", error.text);
}
