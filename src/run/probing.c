#include "run/probing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabric/node_list.h"
#include "format/input.h"
#include "plan/probe/choose.h"
#include "plan/steer/connections.h"
#include "run/steering.h"
#include "run/tenants.h"

bool probing_recall(struct probing *probing, const char *folder, struct cw_error *err)
{
    struct stored_plan stored = { 0 };
    const struct settings *layer = &stored.fabric_settings;
    bool ok = read_stored_plan(folder, &stored, err) &&
              scenario_set_layers(&probing->scenario, &layer, 1, err) &&
              settings_put_all(&probing->recalled, layer, err) &&
              settings_put_all(&probing->own, &stored.probe_settings, err);
    probing->stored_digest = stored.digest;
    stored_plan_free(&stored);
    return ok;
}

static bool check_forwarding(const struct probing *probing, struct cw_error *err)
{
    const struct settings *settings = &probing->inputs.settings;
    struct scheme_set schemes = { 0 };
    bool ok = scheme_set_choose(&schemes, &probing->scenario.catalog, settings, NULL, err) &&
              (!(schemes.traits & CW_STEERS_IN_SWITCHES) ||
               fail_at(err, place_of_key(settings, "lb"),
                       "with lb=%s a five-tuple does not tell the path; probe in a class that the "
                       "switches hash, and give lb=ecmp",
                       schemes.schemes[CW_ROLE_LB]->name));
    scheme_set_free(&schemes);
    return ok;
}

/* Before any workload adds to the sources. */
static bool record_fabric(struct probing *probing, struct cw_error *err)
{
    const struct settings *settings = &probing->inputs.settings;
    for (size_t i = 0; i < settings->count; i++) {
        const struct setting *setting = &settings->items[i];
        bool counts = strcmp(setting->key, "seed") == 0 || strcmp(setting->key, "hash") == 0 ||
                      strncmp(setting->key, "hash.", strlen("hash.")) == 0;
        if (counts &&
            !settings_put(&probing->fabric_settings, setting->key, setting->value, NO_PLACE, err))
            return false;
    }
    return settings_put_all(&probing->fabric_settings, &probing->inputs.sources, err);
}

static bool exclude_hosts(struct probe_fabric *fabric, const char *text, struct cw_error *err)
{
    struct number_list hosts = { 0 };
    bool ok = parse_hosts(text, fabric->topology, REPEATS_DROPPED, &hosts, err);
    for (size_t i = 0; ok && i < hosts.count; i++)
        fabric->excluded[hosts.items[i]] = true;
    free(hosts.items);
    return ok;
}

/* A plan holds the absolute paths of its fabric's files. Leaves any other failure as it is. */
static bool fail_if_moved(const struct probing *probing, struct cw_error *err)
{
    for (size_t i = 0; i < probing->recalled.count; i++) {
        const struct setting *stored = &probing->recalled.items[i];
        const struct setting *used = settings_find(&probing->inputs.settings, stored->key);
        if (used && strcmp(used->value, stored->value) == 0 && *used->value == '/' &&
            access(used->value, F_OK) != 0)
            return fail_at(err, place_of_key(&probing->recalled, stored->key),
                           "the plan was made with %.300s, which is not there; say where it is "
                           "now with --set %s=FILE, or give the fabric with --scenario",
                           stored->value, stored->key);
    }
    return false;
}

bool probing_load_fabric(struct probing *probing, struct cw_error *err)
{
    struct probe_plan *plan = &probing->plan;
    struct probe_config *config = &plan->config;
    struct inputs *inputs = &probing->inputs;
    return settings_apply(&probing->own, NULL, probe_plan_params, config, err) &&
           settings_apply(&probing->own, NULL, probe_locate_params, config, err) &&
           settings_apply(&probing->own, NULL, probe_trial_params, config, err) &&
           (inputs_load_fabric(inputs, &probing->scenario, &probing->warnings, err) ||
            fail_if_moved(probing, err)) &&
           inputs_refuse_tenants(inputs, "probe", err) && check_forwarding(probing, err) &&
           record_fabric(probing, err) &&
           probe_fabric_init(&plan->fabric, &inputs->routes, sim_hashing(&inputs->sim),
                             (enum probe_mode)config->measure, err) &&
           (exclude_hosts(&plan->fabric, config->exclude, err) ||
            fail_within(err, place_of_key(&probing->own, "exclude"), "exclude"));
}

static bool finish_plan(struct probe_plan *plan, struct cw_error *err)
{
    return (plan->set.count ||
            cw_fail(err, "there is nothing to probe: that takes two hosts "
                         "with a known path, neither left out, and on two servers "
                         "unless within_servers=on")) &&
           probe_plan_verify(plan, err);
}

bool probing_plan_fabric(struct probing *probing, const char *earlier, struct cw_error *err)
{
    struct probe_plan *plan = &probing->plan;
    return (!earlier || read_probes(earlier, &plan->fabric, &plan->set, &probing->warnings, err)) &&
           choose_probes(&plan->fabric, &plan->config, &plan->set, err) && finish_plan(plan, err);
}

bool probing_plan_job(struct probing *probing, struct cw_error *err)
{
    struct probe_plan *plan = &probing->plan;
    struct inputs *inputs = &probing->inputs;
    if (!find_workload(&inputs->settings))
        return cw_fail(err, "source ports alone name no job; add its --traffic or --flows");
    struct steered_list connections = { 0 };
    bool ok = inputs_load_workload(inputs, err) && inputs_use_ports(inputs, err) &&
              list_connections(inputs->workload, &connections, err) &&
              (connections.count <= MAX_STEERED ||
               cw_fail(err, "there are more connections than the limit of 4,194,304")) &&
              probes_of_connections(&plan->fabric, &plan->config, &connections, &plan->set, err) &&
              finish_plan(plan, err);
    free(connections.items);
    return ok;
}

bool probing_read_plan(struct probing *probing, const char *folder, struct cw_error *err)
{
    struct probe_plan *plan = &probing->plan;
    if (!read_probes(folder, &plan->fabric, &plan->set, &probing->warnings, err))
        return false;
    struct probe_digest now = probe_digest_of(&plan->fabric, &plan->set);
    struct probe_digest then = probing->stored_digest;
    const char *change = now.fabric != then.fabric   ? "the topology or its addresses have changed"
                         : now.tuples != then.tuples ? PROBES_FILE " has changed"
                         : now.paths != then.paths   ? "the hashes now give its probes other paths"
                                                     : NULL;
    if (change)
        return fail_at(err, (struct place){ .file = folder },
                       "the plan is stale: %s; renew it with `closwork probe plan --keep`", change);
    return finish_plan(plan, err);
}

void probing_free(struct probing *probing)
{
    probe_plan_free(&probing->plan);
    settings_free(&probing->fabric_settings);
    inputs_free(&probing->inputs);
    notes_free(&probing->warnings);
    settings_free(&probing->own);
    settings_free(&probing->recalled);
    scenario_free(&probing->scenario);
}
