/* The tables and the manifest of a sweep's folder. */
#include <sys/stat.h>

#include "base/array.h"
#include "format/folder_parts.h"
#include "format/write_json.h"
#include "format/write_sweep.h"

static const struct {
    const char *name;
    void (*write)(FILE *file, const struct sweep_results *results);
} sweep_tables[] = { { "runs.csv", write_sweep_runs },
                     { "comparison.csv", write_sweep_comparison } };

static bool visit_earlier_sweep(const struct result_folder *folder, enum visit visit,
                                struct cw_error *err)
{
    json_t *manifest = read_manifest(folder->path, SWEEP_MANIFEST);
    bool ok = check_replaceable(folder, manifest, SWEEP_MANIFEST, err);
    for (size_t i = 0; ok && i < ARRAY_COUNT(sweep_tables); i++)
        ok = check_replaceable(folder, manifest, sweep_tables[i].name, err);
    ok = ok && visit_files(folder, folder->path, manifest, visit, err);
    json_decref(manifest);
    return ok;
}

bool result_folder_check_sweep(const struct result_folder *folder, struct cw_error *err)
{
    if (path_has_type(folder_file(folder->path, "", RUN_MANIFEST).text, S_IFREG))
        return fail_at(err, (struct place){ .file = folder->path },
                       "this holds the results of `closwork run`; choose another folder");
    return visit_earlier_sweep(folder, VISIT_TO_CHECK, err);
}

bool result_folder_write_sweep(const struct result_folder *folder,
                               const struct sweep_results *results, struct cw_error *err)
{
    json_t *checksums = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < ARRAY_COUNT(sweep_tables); i++) {
        FILE *file = stage_open(folder, sweep_tables[i].name, err);
        if (file)
            sweep_tables[i].write(file, results);
        ok = file && stage_close(folder, sweep_tables[i].name, file, true, err);
        checksums = with_checksum(checksums, folder, sweep_tables[i].name);
    }
    FILE *file = ok ? stage_open(folder, SWEEP_MANIFEST, err) : NULL;
    ok = file &&
         write_json(file, json_with(json_of_sweep(results), "files", json_incref(checksums)), err);
    ok = file && stage_close(folder, SWEEP_MANIFEST, file, ok, err) &&
         visit_earlier_sweep(folder, VISIT_TO_REMOVE, err) &&
         stage_publish(folder, SWEEP_MANIFEST, err);
    stage_remove(folder, SWEEP_MANIFEST);
    for (size_t i = 0; i < ARRAY_COUNT(sweep_tables); i++) {
        ok = ok && stage_publish(folder, sweep_tables[i].name, err);
        stage_remove(folder, sweep_tables[i].name);
    }
    json_decref(checksums);
    return ok;
}
