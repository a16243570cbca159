#include "format/sweep.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/param.h"
#include "format/header.h"

#define BLANKS " \t"
#define TABLE_COLUMNS                                                                              \
    "run|status|group|min_bytes|max_bytes|n_flows|n_finished|metric|value|seeds|mean|mean_low|"    \
    "mean_high|pairs|gain|gain_low|gain_high|verdict"

static void axis_free(struct sweep_axis *axis)
{
    for (size_t i = 0; i < axis->count; i++) {
        free(axis->values[i].name);
        settings_free(&axis->values[i].settings);
    }
    free(axis->values);
    free(axis->name);
    *axis = (struct sweep_axis){ 0 };
}

void design_free(struct sweep_design *design)
{
    while (design->n_axes)
        axis_free(&design->axes[--design->n_axes]);
    settings_free(&design->wishes);
}

/* These return the count if there is none. */
static size_t find_axis(const struct sweep_design *design, const char *name)
{
    size_t i = 0;
    while (i < design->n_axes && strcasecmp(design->axes[i].name, name) != 0)
        i++;
    return i;
}

static size_t find_value(const struct sweep_axis *axis, const char *name)
{
    size_t i = 0;
    while (i < axis->count && strcmp(axis->values[i].name, name) != 0)
        i++;
    return i;
}

static bool fail_no_value(const struct sweep_axis *axis, const char *name, struct place place,
                          struct cw_error *err)
{
    char known[400] = "";
    for (size_t i = 0, used = 0; i < axis->count && used < sizeof known; i++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s'%s'", i ? ", " : "",
                                 axis->values[i].name);
    return fail_at(err, place, "%.60s has no value '%.200s'; choose from %s", axis->name, name,
                   known);
}

static bool check_new_axis(const char *name, size_t index, struct place place, struct cw_error *err)
{
    if (!*name)
        return fail_at(err, place, "name the key to vary, as in traffic.load=0.5,0.8");
    if (is_listed(name, "seed|seeds"))
        return fail_at(err, place, "seeds are not an axis; give their number as --seeds N");
    if (is_listed(name, TABLE_COLUMNS))
        return fail_at(err, place, "'%s' is a column of the results; give the axis another name",
                       name);
    return index < MAX_AXES || fail_at(err, place, "a sweep has at most %d axes", MAX_AXES);
}

struct sweep_axis *design_new_axis(struct sweep_design *design, const char *name,
                                   struct place place, struct cw_error *err)
{
    size_t index = find_axis(design, name);
    if (!check_new_axis(name, index, place, err))
        return NULL;
    char *own = strdup(name);
    if (!own) {
        fail_no_memory(err);
        return NULL;
    }
    for (char *c = own; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    design->n_axes += index == design->n_axes;
    axis_free(&design->axes[index]);
    design->axes[index].name = own;
    return &design->axes[index];
}

struct settings *axis_add_value(struct sweep_axis *axis, const char *name, struct place place,
                                struct cw_error *err)
{
    char *own = NULL;
    if (axis->count == MAX_AXIS_VALUES)
        fail_at(err, place, "%.60s has over %d values", axis->name, MAX_AXIS_VALUES);
    else if (find_value(axis, name) < axis->count)
        fail_at(err, place, "%.60s: '%.200s' is listed twice; keep one", axis->name, name);
    else if (!ARRAY_RESERVE(axis->values, axis->capacity, axis->count + 1) || !(own = strdup(name)))
        fail_no_memory(err);
    if (!own)
        return NULL;
    axis->values[axis->count] = (struct axis_value){ .name = own };
    return &axis->values[axis->count++].settings;
}

/* ---- Lists in options ---- */

/* A comma before key=value continues a SPEC. Any other starts a new kind, or a file's name. */
static size_t value_length(const char *list, bool of_specs)
{
    size_t length = strcspn(list, ",");
    while (of_specs && list[length] && list[length + 1 + strcspn(list + length + 1, "=:,")] == '=')
        length += 1 + strcspn(list + length + 1, ",");
    return length;
}

/* `bundles` is the axis that is being narrowed, if it has any values. */
static bool add_listed(struct sweep_axis *axis, const struct sweep_axis *bundles, const char *value,
                       struct place place, struct cw_error *err)
{
    size_t index = find_value(bundles, value);
    if (axis->bundles && index == bundles->count)
        return fail_no_value(bundles, value, place, err);
    if (!*value && strcmp(axis->name, "faults") != 0)
        return fail_at(err, place, "%.60s: a value is empty; write A,B,C without blanks",
                       axis->name);
    if (!axis->bundles && value[0] == '0' && isdigit((unsigned char)value[1]))
        return fail_at(err, place,
                       "%.60s: '%.60s' looks like part of a number; commas separate the values",
                       axis->name, value);
    struct settings *settings = axis_add_value(axis, value, place, err);
    return settings &&
           (axis->bundles ? settings_put_all(settings, &bundles->values[index].settings, err)
                          : settings_put(settings, axis->name, value, place, err));
}

bool design_vary(struct sweep_design *design, const char *name, const char *list,
                 struct place place, struct cw_error *err)
{
    struct sweep_axis bundles = { 0 };
    size_t index = find_axis(design, name);
    if (index < design->n_axes && design->axes[index].bundles) {
        bundles = design->axes[index];
        design->axes[index] = (struct sweep_axis){ .name = bundles.name };
        bundles.name = strdup(name);
        if (!bundles.name) {
            axis_free(&bundles);
            return fail_no_memory(err);
        }
    } else if (is_listed(name, "ecn.by_rate|trace.flows|trace.links") && strchr(list, ',')) {
        return fail_at(err, place, "a value of %s is a list itself, so vary it in a sweep file",
                       name);
    }
    struct sweep_axis *axis = design_new_axis(design, name, place, err);
    bool ok = axis, of_specs = !bundles.bundles && is_listed(name, SPEC_KEYS);
    if (axis)
        axis->bundles = bundles.bundles;
    for (bool more = true; ok && more; more = *list++) {
        size_t length = value_length(list, of_specs);
        char *value = trimmed_copy(list, length);
        ok = value ? add_listed(axis, &bundles, value, place, err) : fail_no_memory(err);
        free(value);
        list += length;
    }
    axis_free(&bundles);
    return ok;
}

/* Each of `traffic`, `flows` and `jobs` replaces the others. */
static const char *slot_of(const char *key)
{
    return is_listed(key, "flows|jobs") ? "traffic" : key;
}

static const struct setting *find_slot(const struct settings *settings, const char *key)
{
    for (size_t i = 0; i < settings->count; i++)
        if (strcmp(slot_of(settings->items[i].key), slot_of(key)) == 0)
            return &settings->items[i];
    return NULL;
}

bool design_sets(const struct sweep_design *design, const char *key)
{
    for (const struct sweep_axis *axis = design->axes; axis < design->axes + design->n_axes; axis++)
        for (size_t i = 0; i < axis->count; i++)
            if (find_slot(&axis->values[i].settings, key))
                return true;
    return false;
}

static bool is_baseline_on(const struct sweep_design *design, const char *axis)
{
    const struct setting *baseline = settings_find(&design->wishes, "baseline");
    return baseline && strcspn(baseline->value, "=" BLANKS) == strlen(axis) &&
           strncasecmp(baseline->value, axis, strlen(axis)) == 0;
}

void design_fix(struct sweep_design *design, const struct setting *option, struct notes *warnings)
{
    for (size_t i = design->n_axes; i-- > 0;) {
        struct sweep_axis *axis = &design->axes[i];
        for (size_t k = 0; axis->bundles && k < axis->count; k++) {
            const struct setting *own = find_slot(&axis->values[k].settings, option->key);
            if (!own)
                continue;
            notes_add(warnings, setting_place(option),
                      "this overrides %s in the values of %s; to pick some, use --vary %s=NAME,...",
                      option->key, axis->name, axis->name);
            settings_remove(&axis->values[k].settings, own->key);
        }
        if (axis->bundles || strcmp(slot_of(axis->name), slot_of(option->key)) != 0)
            continue;
        if (is_baseline_on(design, axis->name))
            settings_remove(&design->wishes, "baseline");
        axis_free(axis);
        memmove(axis, axis + 1, (--design->n_axes - i) * sizeof *axis);
        design->axes[design->n_axes] = (struct sweep_axis){ 0 };
    }
}

/* ---- The whole ---- */

/* `owners` maps each key that the earlier axes set to the name of its axis. */
static bool claim_key(struct settings *owners, const char *axis, const struct setting *setting,
                      struct cw_error *err)
{
    const struct setting *owner = settings_find(owners, slot_of(setting->key));
    if (is_listed(setting->key, "seed|threads|plugin"))
        return fail_at(err, setting_place(setting),
                       "%s is the same for the whole sweep; set it outside the axes", setting->key);
    if (owner && strcmp(owner->value, axis) != 0)
        return fail_at(err, setting_place(setting),
                       "the axes %.60s and %.60s both set %.80s; keep it in one", owner->value,
                       axis, owner->key);
    return owner || settings_put(owners, slot_of(setting->key), axis, NO_PLACE, err);
}

static bool check_keys(const struct sweep_design *design, struct cw_error *err)
{
    struct settings owners = { 0 };
    bool ok = true;
    for (const struct sweep_axis *axis = design->axes; axis < design->axes + design->n_axes; axis++)
        for (size_t i = 0; i < axis->count; i++)
            for (size_t k = 0; ok && k < axis->values[i].settings.count; k++)
                ok = claim_key(&owners, axis->name, &axis->values[i].settings.items[k], err);
    settings_free(&owners);
    return ok;
}

static bool count_runs(struct sweep_design *design, struct cw_error *err)
{
    const struct cw_param param = { .type = CW_PARAM_COUNT, .min = "1" };
    const struct setting *given = settings_find(&design->wishes, "seeds");
    int64_t seeds = DEFAULT_SEEDS;
    if (given && !param_set(&param, &seeds, given->value, err))
        return fail_within(err, setting_place(given), given->line ? "seeds" : NULL);
    double combinations = 1;
    for (size_t i = 0; i < design->n_axes; i++)
        combinations *= (double)design->axes[i].count;
    if (combinations * (double)seeds > MAX_SWEEP_RUNS)
        return cw_fail(
            err, "that makes %.0f runs, and a sweep has at most %d; use fewer values or seeds",
            combinations * (double)seeds, MAX_SWEEP_RUNS);
    design->n_combinations = (size_t)combinations;
    design->n_seeds = (size_t)seeds;
    return true;
}

static bool find_baseline(struct sweep_design *design, const struct setting *given,
                          struct cw_error *err)
{
    struct place place = setting_place(given);
    const char *equals = strchr(given->value, '=');
    if (!equals)
        return fail_at(err, place, "the baseline '%.60s' is not KEY=VALUE, as in lb=ecmp",
                       given->value);
    for (size_t i = 0; i < design->n_axes; i++) {
        const struct sweep_axis *axis = &design->axes[i];
        if (!is_baseline_on(design, axis->name))
            continue;
        const char *name = equals + 1 + strspn(equals + 1, BLANKS);
        design->baseline_axis = i;
        design->baseline_value = find_value(axis, name);
        return design->baseline_value < axis->count || fail_no_value(axis, name, NO_PLACE, err) ||
               fail_within(err, place, "the baseline");
    }
    return fail_at(err, place, "the baseline '%.200s' is on no axis; its key must be a varied one",
                   given->value);
}

bool design_finish(struct sweep_design *design, struct cw_error *err)
{
    const struct setting *baseline = settings_find(&design->wishes, "baseline");
    size_t lb = find_axis(design, "lb");
    design->baseline_axis = lb < design->n_axes ? lb : 0;
    return count_runs(design, err) && check_keys(design, err) &&
           (!baseline || find_baseline(design, baseline, err));
}

static size_t stride_of(const struct sweep_design *design, size_t axis)
{
    size_t stride = 1;
    while (++axis < design->n_axes)
        stride *= design->axes[axis].count;
    return stride;
}

size_t design_position(const struct sweep_design *design, size_t combination, size_t axis)
{
    return combination / stride_of(design, axis) % design->axes[axis].count;
}

size_t design_moved(const struct sweep_design *design, size_t combination, size_t axis,
                    size_t position)
{
    size_t stride = stride_of(design, axis);
    return combination - design_position(design, combination, axis) * stride + position * stride;
}

struct combination_name design_name(const struct sweep_design *design, size_t combination,
                                    size_t omitted)
{
    struct combination_name name = { "" };
    for (size_t i = 0, used = 0; i < design->n_axes && used < sizeof name.text; i++)
        if (i != omitted)
            used += (size_t)snprintf(name.text + used, sizeof name.text - used, "%s%s=%s",
                                     used ? " " : "", design->axes[i].name,
                                     design_value(design, combination, i)->name);
    return name;
}
