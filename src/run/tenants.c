#include "run/tenants.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "format/input.h"
#include "format/paths.h"
#include "format/tenants.h"
#include "run/statistics.h"
#include "workload/job/job_spec.h"
#include "workload/merge.h"

static bool all_have_traffic(const struct tenants *tenants)
{
    for (size_t i = 0; i < tenants->count; i++)
        if (!tenants->items[i].traffic)
            return false;
    return true;
}

bool inputs_load_tenants(struct inputs *inputs, struct cw_error *err)
{
    const char *path = inputs->run.tenants;
    if (!*path)
        return true;
    if (!read_tenants(path, &inputs->topology, &inputs->tenants, err))
        return fail_reading(inputs, "tenants", path, err);
    inputs->sim.tenants = &inputs->tenants;

    bool is_generated =
        !*inputs->run.flows && !*inputs->run.jobs && !is_job_spec(inputs->run.traffic);
    for (size_t i = 0; i < inputs->tenants.count; i++) {
        const struct tenant *tenant = &inputs->tenants.items[i];
        if (tenant->traffic && is_job_spec(tenant->traffic))
            return fail_at(err, tenant->place,
                           "%s: a job goes in the scenario's `jobs`, with hosts= set to the "
                           "tenant's",
                           tenant->name);
        if (tenant->traffic && !is_generated)
            notes_add(inputs->warnings, tenant->place,
                      "%s: its `traffic` is not used, since the scenario has flows or jobs",
                      tenant->name);
    }
    if (is_generated && all_have_traffic(&inputs->tenants) &&
        settings_find(&inputs->settings, "traffic"))
        notes_add(inputs->warnings, place_of_key(&inputs->settings, "traffic"),
                  "the scenario's traffic is not used, since every tenant has its own");
    return note_source_file(inputs, "tenants", path, err);
}

bool inputs_refuse_tenants(const struct inputs *inputs, const char *command, struct cw_error *err)
{
    return !*inputs->run.tenants ||
           fail_at(err, place_of_key(&inputs->settings, "tenants"),
                   "`closwork %s` does not keep tenants apart; leave out the key tenants", command);
}

bool check_tenants_of_jobs(const struct inputs *inputs, const struct job_list *jobs,
                           struct cw_error *err)
{
    const struct tenants *tenants = inputs->sim.tenants;
    for (size_t i = 0; tenants && i < jobs->count; i++) {
        const struct job *job = &jobs->items[i];
        size_t n_gpus = job_gpus(job);
        for (size_t k = 0; job->hosts && k < n_gpus + job->has_ps; k++)
            if (!tenants_check_pair(tenants, &inputs->topology, job->hosts[0],
                                    k < n_gpus ? job->hosts[k] : job->ps, err))
                return fail_within(err, NO_PLACE, job->name);
    }
    return true;
}

static void summarise(struct workload *whole, const struct tenants *tenants,
                      struct workload *const *parts)
{
    size_t used = 0, room = sizeof whole->summary;
    for (size_t i = 0; i < tenants->count && used < room; i++)
        used += (size_t)snprintf(whole->summary + used, room - used, "%s%s: %s", i ? "; " : "",
                                 tenants->items[i].name, parts[i]->summary);
    if (used >= room)
        snprintf(whole->summary, room, "within each of %zu tenants", tenants->count);
}

/* A path in the tenants' file is relative to that. */
static bool load_own_sizes(void *argument, const char *path, struct size_distribution *sizes,
                           struct cw_error *err)
{
    struct inputs *inputs = argument;
    char *full = path_beside(inputs->run.tenants, path, err);
    bool ok = full && inputs_read_sizes(inputs, full, sizes, err);
    free(full);
    return ok;
}

/* If `own_first`, `spec` is only for the tenants that have no traffic of their own. */
static bool generate_apart(struct inputs *inputs, struct traffic_context common, const char *spec,
                           bool own_first, struct workload **whole, struct cw_error *err)
{
    const struct tenants *tenants = common.tenants = &inputs->tenants;
    struct workload **parts = calloc(tenants->count, sizeof(struct workload *));
    if (!parts)
        return fail_no_memory(err);
    for (uint32_t i = 0; i < tenants->count; i++) {
        const struct tenant *tenant = &tenants->items[i];
        bool has_own = own_first && tenant->traffic;
        struct traffic_context context = common;
        context.tenant = i;
        context.read_sizes = has_own ? load_own_sizes : common.read_sizes;
        if (traffic_generate(has_own ? tenant->traffic : spec, &context, &parts[i], err))
            continue;
        while (i--)
            workload_free(parts[i]);
        free(parts);
        return fail_within(err, tenant->place, tenant->name);
    }
    if (!workload_merge(parts, tenants->count, whole, err))
        return false;
    summarise(*whole, tenants, parts);
    return true;
}

bool generate_tenant_traffic(struct inputs *inputs, struct traffic_context context,
                             struct cw_error *err)
{
    if (all_have_traffic(&inputs->tenants))
        settings_remove(&inputs->sources, "traffic");
    return generate_apart(inputs, context, inputs->run.traffic, true, &inputs->workload, err);
}

bool generate_tenant_background(struct inputs *inputs, struct traffic_context context,
                                struct workload **flows, struct cw_error *err)
{
    return generate_apart(inputs, context, inputs->run.background, false, flows, err);
}

struct owned_flow {
    uint64_t tenant;
    struct flow_record flow;
};

/* Counts too. The flows of a host without a tenant are left out. */
static bool sort_by_tenant(struct spill *flows, const struct tenants *tenants, struct spill *sorted,
                           struct tenant_figures *figures, struct cw_error *err)
{
    if (!spill_rewind(flows, err))
        return false;
    for (uint64_t left = spill_count(flows); left; left--) {
        const void *record;
        if (!spill_next(flows, &record, err))
            return false;
        const struct flow_record *flow = record;
        uint32_t tenant = tenants->of_node[flow->src].tenant;
        if (tenant == NO_TENANT)
            continue;
        figures[tenant].flows.total++;
        figures[tenant].denied += flow_was_denied(flow);
        figures[tenant].delivered += flow->fct == CW_NEVER ? 0 : flow->bytes;
        if (!spill_add(sorted, &(struct owned_flow){ tenant, *flow }, err))
            return false;
    }
    return spill_rewind(sorted, err);
}

static bool take_next_tenant(struct spill *sorted, struct flow_group *group, struct cw_error *err)
{
    struct spill *own = spill_new(sizeof(struct flow_record), RECORD_MEMORY);
    struct flow_statistics statistics;
    bool ok = own || fail_no_memory(err);
    for (uint64_t left = group->total; ok && left; left--) {
        const void *record;
        ok = spill_next(sorted, &record, err) &&
             spill_add(own, &((const struct owned_flow *)record)->flow, err);
    }
    ok = ok && flow_statistics_of(own, &statistics, err);
    if (ok)
        *group = statistics.all;
    spill_free(own);
    return ok;
}

bool tenant_figures_of(struct spill *flows, const struct tenants *tenants,
                       struct tenant_figures *figures, struct cw_error *err)
{
    for (size_t i = 0; i < tenants->count; i++)
        figures[i] = (struct tenant_figures){ .fct_alone = NAN };
    struct spill *sorted = spill_new(sizeof(struct owned_flow), RECORD_MEMORY);
    bool ok = sorted ? sort_by_tenant(flows, tenants, sorted, figures, err) : fail_no_memory(err);
    for (size_t i = 0; ok && i < tenants->count; i++)
        ok = take_next_tenant(sorted, &figures[i].flows, err);
    spill_free(sorted);
    return ok;
}
