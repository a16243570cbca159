/* What the fast mode refuses. */
#include "sim/fast/fast.h"

#define ADVICE "; use --mode packet"

static bool fills_role(enum cw_fluid_kind kind, enum cw_role role)
{
    if (role == CW_ROLE_LB)
        return kind >= CW_FLUID_ONE_PATH && kind <= CW_FLUID_SPLIT_BY_PATH;
    if (role == CW_ROLE_CC)
        return kind >= CW_FLUID_NOTIFIED && kind <= CW_FLUID_EVERY_ACK;
    return role == CW_ROLE_RECOVERY && kind == CW_FLUID_FIXED_LIMIT;
}

static bool check_schemes(const struct blueprint *blueprint, struct cw_error *err)
{
    const struct scheme_set *set = blueprint->schemes;
    FOR_CHOSEN_ROLES (role, set) {
        /* A control that brings its own load balancer is the one to change. */
        const struct cw_scheme *cc = set->schemes[CW_ROLE_CC];
        const struct cw_scheme *scheme =
            fills_role(cc->fluid.kind, CW_ROLE_CC) ? set->schemes[role] : cc;
        if (!fills_role(scheme->fluid.kind, scheme->role))
            return cw_fail(err,
                           "the fast mode cannot represent %s, which needs packets; change %s, "
                           "or use --mode packet",
                           scheme->name, role_key(scheme->role));
    }
    if (set->traits & CW_SPREADS && !(set->traits & CW_KEEPS_EARLY))
        return cw_fail(err,
                       "the fast mode cannot represent %s with %s, which resends what is "
                       "reordered; use --recovery irn, or --mode packet",
                       set->schemes[CW_ROLE_LB]->name, set->schemes[CW_ROLE_RECOVERY]->name);
    const struct topology *topology = blueprint->routes->topology;
    bool hosts_spray = set->traits & CW_SPREADS && !(set->traits & CW_STEERS_IN_SWITCHES);
    if ((hosts_spray || set->traits & CW_MOVES_FLOWS) &&
        tenants_filter_sports(blueprint->config.tenants))
        return cw_fail(err, "the fast mode cannot represent %s under an ACL on source ports" ADVICE,
                       set->schemes[CW_ROLE_LB]->name);
    for (uint32_t i = 0; hosts_spray && i < topology->n_hosts; i++)
        if (topology->nodes[topology->hosts[i]].n_ports > 1)
            return cw_fail(err,
                           "the fast mode cannot represent %s on hosts with several links" ADVICE,
                           set->schemes[CW_ROLE_LB]->name);
    return true;
}

static const char *unfit_setting(const struct blueprint *blueprint)
{
    const struct sim_config *config = &blueprint->config;
    const struct {
        bool is_set;
        const char *name;
    } settings[] = {
        { config->host.on, "host=on" },
        { config->pfc_watchdog != CW_NEVER, "pfc.watchdog" },
        { config->cell > 1, "switch.cell" },
        { config->trace_flows && *config->trace_flows, "trace.flows" },
        { config->trace_links && *config->trace_links, "trace.links" },
        { config->fairness == FAIRNESS_ON, "fairness=on" },
        { config->pings, "probes" },
        { blueprint->n_classes > 1, "several traffic classes, unless qos=off" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++)
        if (settings[i].is_set)
            return settings[i].name;
    return NULL;
}

bool fast_check(const struct blueprint *blueprint, const struct workload *workload,
                struct cw_error *err)
{
    const char *setting = workload->reductions ? "algo=tina" : unfit_setting(blueprint);
    if (setting)
        return cw_fail(err, "the fast mode cannot represent %s" ADVICE, setting);
    if (blueprint->ranks)
        return cw_fail(err, "the fast mode runs in one process; start it without mpirun");
    return check_schemes(blueprint, err);
}
