#include "run/inputs.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabric/generate.h"
#include "format/input.h"
#include "format/trace/trace.h"
#include "run/aggregation.h"
#include "run/hashing.h"
#include "run/shared_files.h"
#include "run/tenants.h"
#include "sim/fast/fast.h"
#include "workload/job/job_spec.h"
#include "workload/traffic.h"

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Records `text` under `key`, with the `path` that starts at `at` in it made absolute. */
static bool put_absolute(struct inputs *inputs, const char *key, const char *text, const char *at,
                         struct cw_error *err)
{
    char folder[PATH_MAX] = "", *value;
    bool relative = *at != '/' && getcwd(folder, sizeof folder);
    if (at != text && strchr(folder, ','))
        notes_add(inputs->warnings, NO_PLACE,
                  "a SPEC cannot hold the comma in %.400s, so a stored scenario.yaml will not find "
                  "the file that it names; move the file",
                  folder);
    if (asprintf(&value, "%.*s%s%s%s", (int)(at - text), text, relative ? folder : "",
                 relative && folder[1] ? "/" : "", at) < 0)
        return fail_no_memory(err);
    bool ok = settings_put(&inputs->sources, key, value, NO_PLACE, err);
    free(value);
    return ok;
}

bool note_source_file(struct inputs *inputs, const char *key, const char *path,
                      struct cw_error *err)
{
    return note_file(&inputs->files, path, err) && put_absolute(inputs, key, path, path, err);
}

bool fail_reading(const struct inputs *inputs, const char *key, const char *path,
                  struct cw_error *err)
{
    return !exists(path) && fail_within(err, place_of_key(&inputs->settings, key), NULL);
}

/* A mistyped SPEC has no file of its name, and its kind has nothing that a file's name would. */
static bool looks_like_spec(const char *text)
{
    char after_kind = text[strcspn(text, ":/.")];
    return after_kind == ':' && !exists(text);
}

static bool load_topology(struct inputs *inputs, struct cw_error *err)
{
    const char *source = inputs->run.topology;
    struct place place = place_of_key(&inputs->settings, "topology");
    struct import_config import;
    if (!settings_apply(&inputs->settings, NULL, import_params, &import, err))
        return false;
    if (topology_is_spec(source) || looks_like_spec(source)) {
        import_tell_unused(&(struct import){ .config = &import, .warnings = inputs->warnings });
        return (topology_generate(source, &inputs->topology, err) ||
                fail_within(err, place, NULL)) &&
               settings_put(&inputs->sources, "topology", source, NO_PLACE, err);
    }
    if (!strpbrk(source, "/.") && !exists(source)) {
        struct suggestion suggestion = { .typed = source };
        for (size_t i = 0; topology_kind(i); i++)
            suggestion_offer(&suggestion, topology_kind(i)->name);
        return fail_at(err, place,
                       "'%.200s' is neither a file nor a kind of topology%s; `closwork list` shows "
                       "the kinds",
                       source, suggestion.hint);
    }
    if (!import_topology(source, &import, &inputs->topology, inputs->warnings, err))
        return fail_reading(inputs, "topology", source, err);
    return note_source_file(inputs, "topology", source, err) &&
           key_record_changes(&inputs->sources,
                              (struct key_table){ NULL, import_params, sizeof import }, &import,
                              err);
}

/* A recorded workload in place of the flows becomes a job. */
static bool adopt_trace(struct inputs *inputs, struct cw_error *err)
{
    const char *path = inputs->run.flows;
    struct place place = place_of_key(&inputs->settings, "flows");
    if (!*path || !is_trace(path))
        return true;
    if (strpbrk(path, ",;"))
        return fail_at(err, place, "the path of a trace cannot hold ',' or ';'; rename '%.200s'",
                       path);
    char *spec;
    if (asprintf(&spec, "trace:file=%s", path) < 0)
        return fail_no_memory(err);
    bool ok = settings_put(&inputs->settings, "traffic", spec, place, err);
    free(spec);
    return ok;
}

bool inputs_load_topology(struct inputs *inputs, const struct scenario *scenario,
                          struct notes *warnings, struct cw_error *err)
{
    inputs->warnings = warnings;
    inputs->ranks = scenario->ranks;
    notes_add_all(warnings, &scenario->warnings);
    if (!settings_put_all(&inputs->files, &scenario->files, err) ||
        !scenario_resolve(scenario, &inputs->settings, &inputs->run, err))
        return false;
    inputs->sim.fast = inputs->run.mode == MODE_FAST;
    return settings_apply(&inputs->settings, NULL, sim_params, &inputs->sim, err) &&
           settings_apply(&inputs->settings, NULL, nccl_params, &inputs->nccl, err) &&
           settings_apply(&inputs->settings, NULL, adder_params, &inputs->aggregation, err) &&
           settings_apply(&inputs->settings, NULL, tina_params, &inputs->tina, err) &&
           adopt_trace(inputs, err) && load_topology(inputs, err);
}

bool inputs_load_routes(struct inputs *inputs, struct cw_error *err)
{
    return routes_build(&inputs->routes, &inputs->topology, NULL, err) &&
           inputs_load_hashing(inputs, err) && inputs_load_tenants(inputs, err);
}

bool inputs_load_fabric(struct inputs *inputs, const struct scenario *scenario,
                        struct notes *warnings, struct cw_error *err)
{
    return inputs_load_topology(inputs, scenario, warnings, err) && inputs_load_routes(inputs, err);
}

/* Where `path` stands as the whole value of `key` in some SPECs, or NULL. */
static const char *find_value(const char *spec, const char *key, const char *path)
{
    size_t length = strlen(path);
    for (const char *at = strcasestr(spec, key); at; at = strcasestr(at, key)) {
        at += strlen(key);
        at += strspn(at, " \t");
        if (*at != '=')
            continue;
        at += 1 + strspn(at + 1, " \t");
        if (strncmp(at, path, length) == 0 && strchr(",; \t\r\n", at[length]))
            return at;
    }
    return NULL;
}

bool inputs_read_sizes(struct inputs *inputs, const char *path, struct size_distribution *sizes,
                       struct cw_error *err)
{
    return check_no_pipe(inputs->ranks, path, err) &&
           read_sizes(path, sizes, inputs->warnings, err) && note_file(&inputs->files, path, err);
}

static bool load_sizes(void *argument, const char *path, struct size_distribution *sizes,
                       struct cw_error *err)
{
    struct inputs *inputs = argument;
    const char *key = *inputs->run.background ? "background" : "traffic";
    const char *spec = settings_find(&inputs->sources, key)->value;
    const char *at = find_value(spec, "sizes", path);
    return inputs_read_sizes(inputs, path, sizes, err) &&
           (!at || put_absolute(inputs, key, spec, at, err));
}

static struct traffic_context traffic_context_of(struct inputs *inputs)
{
    return (struct traffic_context){ .routes = &inputs->routes,
                                     .seed = (uint64_t)inputs->sim.seed,
                                     .read_sizes = load_sizes,
                                     .argument = inputs,
                                     .nccl = &inputs->nccl };
}

/* All that the setting `traffic` takes. */
static const struct spec_kind *traffic_or_job_kind(size_t index)
{
    size_t n_generators = 0;
    while (traffic_kind(n_generators))
        n_generators++;
    return index < n_generators ? traffic_kind(index) : job_kind(index - n_generators);
}

static bool generate_traffic(struct inputs *inputs, struct cw_error *err)
{
    const char *spec = inputs->run.traffic;
    struct place place = place_of_key(&inputs->settings, "traffic");
    struct traffic_context context = traffic_context_of(inputs);
    if (!settings_put(&inputs->sources, "traffic", spec, NO_PLACE, err))
        return false;
    if (inputs->sim.tenants)
        return generate_tenant_traffic(inputs, context, err);
    size_t kind;
    if (spec_find_kind(spec, traffic_or_job_kind, "traffic", &kind, err) &&
        traffic_generate(spec, &context, &inputs->workload, err))
        return true;
    if (exists(spec) && strpbrk(spec, "/."))
        return fail_at(err, place, "'%.200s' is a file, not a SPEC; give it to `run` as --flows",
                       spec);
    return fail_within(err, place, NULL);
}

/* Where the scenario's jobs are written, or NULL if it has none. */
static const struct setting *find_jobs(const struct inputs *inputs)
{
    const struct setting *traffic = settings_find(&inputs->settings, "traffic");
    return traffic && is_job_spec(traffic->value) ? traffic
                                                  : settings_find(&inputs->settings, "jobs");
}

static bool load_trace(void *argument, const char *path, uint32_t n_gpus, struct job_list *jobs,
                       struct cw_error *err)
{
    struct inputs *inputs = argument;
    const char *key = find_jobs(inputs)->key, *specs = settings_find(&inputs->sources, key)->value;
    const char *at = find_value(specs, "file", path);
    struct trace_facts facts = { 0 };
    bool ok = check_no_pipe(inputs->ranks, path, err) &&
              read_trace(path, n_gpus, jobs, &facts, inputs->warnings, err);
    for (size_t i = 0; ok && i < facts.files.count; i++)
        ok = note_file(&inputs->files, facts.files.items[i].value, err);
    trace_facts_free(&facts);
    size_t needed = ok ? job_gpus(&jobs->items[jobs->count - 1]) : n_gpus;
    if (needed < n_gpus && n_gpus == inputs->topology.n_hosts && !strchr(specs, ';'))
        notes_add(inputs->warnings, (struct place){ .file = path },
                  "the trace has %zu GPU%s, so %zu of the %" PRIu32
                  " hosts stay idle; the keys hosts and placement choose which",
                  needed, needed == 1 ? "" : "s", n_gpus - needed, n_gpus);
    return ok && (!at || put_absolute(inputs, key, specs, at, err));
}

bool inputs_make_jobs(struct inputs *inputs, struct job_list *jobs, struct cw_error *err)
{
    const struct setting *specs = find_jobs(inputs);
    struct job_context context = { &inputs->routes, (uint64_t)inputs->sim.seed, load_trace,
                                   inputs };
    return !specs || (settings_put(&inputs->sources, specs->key, specs->value, NO_PLACE, err) &&
                      (job_list_parse(jobs, specs->value, &context, err) ||
                       fail_within(err, setting_place(specs), NULL)));
}

static bool load_jobs(struct inputs *inputs, struct cw_error *err)
{
    struct job_list jobs = { 0 };
    bool ok = inputs_make_jobs(inputs, &jobs, err);
    /* Once there is a workload, a failure is of its trees or its background. */
    if (ok && !(ok = inputs_take_jobs(inputs, &jobs, NULL, err)) && !inputs->workload)
        fail_within(err, setting_place(find_jobs(inputs)), NULL);
    job_list_free(&jobs);
    return ok;
}

bool inputs_load_workload(struct inputs *inputs, struct cw_error *err)
{
    const char *path = inputs->run.flows;
    struct place place = place_of_key(&inputs->settings, "flows");
    workload_free(inputs->workload);
    inputs->workload = NULL;
    if (find_jobs(inputs))
        return load_jobs(inputs, err);
    if (*inputs->run.background)
        return fail_at(err, place_of_key(&inputs->settings, "background"),
                       "background runs beside jobs, and there are none; give it as the traffic");
    if (!settings_find(&inputs->settings, "flows"))
        return generate_traffic(inputs, err);
    if (!*path)
        return fail_at(err, place, "the name of the file of flows is empty");
    if (looks_like_spec(path))
        return fail_at(err, place, "there is no file '%.200s'; a SPEC goes in --traffic", path);
    if (!read_flows(path, &inputs->routes, &inputs->workload, inputs->warnings, err))
        return fail_reading(inputs, "flows", path, err);
    return note_source_file(inputs, "flows", path, err);
}

static bool describe_jobs(struct inputs *inputs, const struct job_list *jobs)
{
    free(inputs->job_facts);
    inputs->job_facts = calloc(jobs->count + 1, sizeof *inputs->job_facts);
    for (size_t i = 0; inputs->job_facts && i < jobs->count; i++) {
        struct job_facts *facts = &inputs->job_facts[i];
        memcpy(facts->description, jobs->items[i].description, sizeof facts->description);
        facts->alone = NAN;
    }
    return inputs->job_facts;
}

/* They stay in the list, so that the one that is left draws the same random numbers. */
static void idle_other_jobs(struct job_list *jobs, const struct job *kept)
{
    for (struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (job == kept)
            continue;
        job->iterations = 1;
        for (size_t i = 0; i < job->n_programs; i++)
            job->programs[i].n_ops = job->programs[i].n_dependencies = 0;
    }
}

static bool generate_background(struct inputs *inputs, struct workload **flows,
                                struct cw_error *err)
{
    const char *spec = inputs->run.background;
    struct traffic_context context = traffic_context_of(inputs);
    return settings_put(&inputs->sources, "background", spec, NO_PLACE, err) &&
           (inputs->sim.tenants ? generate_tenant_background(inputs, context, flows, err)
                                : traffic_generate(spec, &context, flows, err));
}

static bool add_background(struct inputs *inputs, struct cw_error *err)
{
    const char *source = inputs->run.background;
    struct place place = place_of_key(&inputs->settings, "background");
    struct workload *flows = NULL;
    if (!*source || inputs->only_job)
        return true;
    if (is_job_spec(source))
        return fail_at(err, place, "background: '%.200s' is a job; add it to the others", source);
    bool ok = looks_like_spec(source) || !strpbrk(source, "/.")
                  ? generate_background(inputs, &flows, err)
                  : note_source_file(inputs, "background", source, err) &&
                        read_flows(source, &inputs->routes, &flows, inputs->warnings, err);
    return ok ? job_workload_add_background(inputs->workload, flows, err)
              : fail_within(err, place, "background");
}

bool inputs_take_jobs(struct inputs *inputs, struct job_list *jobs, const struct job_source *source,
                      struct cw_error *err)
{
    if (inputs->only_job) {
        idle_other_jobs(jobs, &jobs->items[inputs->only_job - 1]);
    } else if (!inputs->only_tenant && !describe_jobs(inputs, jobs)) {
        job_list_free(jobs);
        return fail_no_memory(err);
    }
    workload_free(inputs->workload);
    inputs->workload = NULL;
    fast_choose_merging(&inputs->sim, inputs->topology.n_hosts, &inputs->nccl);
    inputs->nccl.signal_delay = inputs->sim.signal_delay == CW_AUTO ? 0 : inputs->sim.signal_delay;
    return check_tenants_of_jobs(inputs, jobs, err) &&
           workload_from_jobs(jobs, &inputs->nccl, &inputs->routes, (uint64_t)inputs->sim.seed,
                              &inputs->workload, err) &&
           inputs_plan_trees(inputs, source, err) && add_background(inputs, err);
}

struct sim_setup inputs_sim_setup(struct inputs *inputs, struct scheme_set *schemes)
{
    return (struct sim_setup){ .routes = &inputs->routes,
                               .config = &inputs->sim,
                               .schemes = schemes,
                               .workload = inputs->workload,
                               .threads = (unsigned)cw_max(inputs->run.threads, 0),
                               .ranks = inputs->ranks };
}

void inputs_free(struct inputs *inputs)
{
    free(inputs->tuner_model);
    workload_free(inputs->workload);
    free(inputs->job_facts);
    tenants_free(&inputs->tenants);
    hash_model_free(&inputs->hash_model);
    routes_free(&inputs->routes);
    topology_free(&inputs->topology);
    settings_free(&inputs->settings);
    settings_free(&inputs->sources);
    settings_free(&inputs->files);
}
