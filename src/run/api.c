/* The public interface, over the run layer. */
#include "closwork/closwork.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/write_folder.h"
#include "format/write_results.h"
#include "report/folder_page.h"
#include "run/run.h"

struct cw_scenario {
    struct scenario layers;
};

struct cw_result {
    struct run *run;
    json_t *summary;
};

/* Numbers are read and written with a decimal point, whatever locale the program has set. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static bool leave_c_locale(locale_t earlier, bool ok)
{
    locale_t own = uselocale(earlier);
    if (own != earlier)
        freelocale(own);
    return ok;
}

const char *cw_version(void)
{
    return CLOSWORK_VERSION;
}

struct cw_scenario *cw_scenario_new(void)
{
    return calloc(1, sizeof(struct cw_scenario));
}

bool cw_scenario_load(struct cw_scenario *scenario, const char *path, struct cw_error *err)
{
    locale_t locale = enter_c_locale();
    return leave_c_locale(locale, scenario_load(&scenario->layers, path, err));
}

/* Checked at once, since a key cannot be taken back. */
bool cw_scenario_set(struct cw_scenario *scenario, const char *key, const char *value,
                     struct cw_error *err)
{
    locale_t locale = enter_c_locale();
    struct settings alone = { 0 };
    bool ok = settings_put(&alone, key, value, NO_PLACE, err) &&
              key_check(&scenario->layers.catalog, &alone.items[0], err) &&
              scenario_set(&scenario->layers, key, value, NO_PLACE, err);
    settings_free(&alone);
    return leave_c_locale(locale, ok);
}

void cw_scenario_free(struct cw_scenario *scenario)
{
    if (scenario)
        scenario_free(&scenario->layers);
    free(scenario);
}

struct cw_result *cw_run(const struct cw_scenario *scenario, struct cw_error *err)
{
    struct cw_result *result = calloc(1, sizeof *result);
    if (!result) {
        fail_no_memory(err);
        return NULL;
    }
    locale_t locale = enter_c_locale();
    bool ok =
        run_prepare(&scenario->layers, &result->run, err) && run_execute(result->run, NULL, err) &&
        ((result->summary = json_of_summary(run_results(result->run))) || fail_no_memory(err));
    if (leave_c_locale(locale, ok))
        return result;
    cw_result_free(result);
    return NULL;
}

bool cw_result_complete(const struct cw_result *result)
{
    return results_complete(run_results(result->run));
}

static const json_t *member(const json_t *container, const char *name)
{
    char *end;
    size_t index = strtoul(name, &end, 10);
    return *name && !*end ? json_array_get(container, index) : json_object_get(container, name);
}

bool cw_result_figure(const struct cw_result *result, const char *path, double *value,
                      struct cw_error *err)
{
    char parts[256];
    snprintf(parts, sizeof parts, "%s", path);
    const json_t *found = result->summary;
    for (char *rest = parts; rest && found;)
        found = member(found, strsep(&rest, "."));
    if (!json_is_number(found) && !json_is_null(found))
        return cw_fail(err, "the summary has no figure '%.200s'; name one like slowdown.p99", path);
    *value = json_is_null(found) ? NAN : json_number_value(found);
    return true;
}

const char *cw_result_note(const struct cw_result *result, size_t index)
{
    const struct results *results = run_results(result->run);
    const struct notes *lists[] = { &results->warnings, &results->sim.failed_checks,
                                    &results->sim.diagnosis };
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
        if (index < lists[i]->count)
            return lists[i]->lines[index];
        index -= lists[i]->count;
    }
    return NULL;
}

bool cw_result_write(struct cw_result *result, const char *folder, struct cw_error *err)
{
    locale_t locale = enter_c_locale();
    struct result_folder *opened;
    bool ok = result_folder_open(folder, NULL, run_input_files(result->run), &opened, err) &&
              result_folder_write(opened, run_results(result->run), err) &&
              write_folder_page(folder, err);
    result_folder_close(opened);
    return leave_c_locale(locale, ok);
}

void cw_result_free(struct cw_result *result)
{
    if (!result)
        return;
    json_decref(result->summary);
    run_free(result->run);
    free(result);
}
