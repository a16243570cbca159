#include "scheme/registry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"

/* clang-format off */
#define BUILTIN_SCHEMES(X) \
    X(lb_ecmp) \
    X(lb_flowbender) \
    X(lb_plb) \
    X(lb_hopper) \
    X(lb_mors) \
    X(lb_letflow) \
    X(lb_conga) \
    X(lb_conweave) \
    X(lb_drill) \
    X(lb_rps) \
    X(lb_adaptive) \
    X(lb_cell) \
    X(lb_spray) \
    X(lb_reps) \
    X(lb_bitmap) \
    X(lb_wcmp) \
    X(lb_wcmp_static) \
    X(lb_alb) \
    X(lb_wcmp_alb) \
    X(cc_none) \
    X(cc_dcqcn) \
    X(cc_nscc) \
    X(cc_dctcp) \
    X(cc_timely) \
    X(cc_hpcc) \
    X(cc_swift) \
    X(cc_bolt) \
    X(cc_fcc) \
    X(cc_mercury) \
    X(cc_strack) \
    X(cc_mprdma) \
    X(host_rhcc) \
    X(host_hostcc) \
    X(tuner_acc) \
    X(recovery_gbn) \
    X(recovery_irn) \
    X(recovery_sack) \
    X(recovery_reorder)
/* clang-format on */

#define DECLARE(scheme) extern const struct cw_scheme scheme;
#define ADDRESS(scheme) &(scheme),

BUILTIN_SCHEMES(DECLARE)
static const struct cw_scheme *const builtins[] = { BUILTIN_SCHEMES(ADDRESS) };

#define N_BUILTINS (sizeof builtins / sizeof builtins[0])

static const struct {
    const char *key, *noun, *preset;
} roles[CW_N_ALL_ROLES] = {
    [CW_ROLE_LB] = { "lb", "load balancer", "ecmp" },
    [CW_ROLE_CC] = { "cc", "congestion control", "dcqcn" },
    [CW_ROLE_RECOVERY] = { "recovery", "loss recovery", "irn" },
    [CW_ROLE_HOST] = { "hcc", "host congestion control", "none" },
    [CW_ROLE_TUNER] = { "tuner", "tuner of ECN thresholds", "none" },
};

const struct cw_scheme *scheme_builtin(size_t index)
{
    return index < N_BUILTINS ? builtins[index] : NULL;
}

const char *role_key(enum cw_role role)
{
    return roles[role].key;
}

const struct cw_scheme *catalog_scheme(const struct scheme_catalog *catalog, size_t index)
{
    if (index < N_BUILTINS)
        return builtins[index];
    return catalog && index - N_BUILTINS < catalog->n_added ? catalog->added[index - N_BUILTINS]
                                                            : NULL;
}

const struct cw_scheme *catalog_find(const struct scheme_catalog *catalog, enum cw_role role,
                                     const char *name)
{
    const struct cw_scheme *scheme;
    for (size_t i = 0; (scheme = catalog_scheme(catalog, i)); i++)
        if (scheme->role == role && strcasecmp(scheme->name, name) == 0)
            return scheme;
    return NULL;
}

static struct place place_of_choice(const struct settings *settings, enum cw_role role)
{
    const struct setting *setting = settings_find(settings, roles[role].key);
    return setting ? setting_place(setting) : NO_PLACE;
}

static void explain_unknown(const struct scheme_catalog *catalog, enum cw_role role,
                            const char *name, struct place place, struct cw_error *err)
{
    struct suggestion suggestion = { .typed = name };
    char names[512] = "";
    size_t length = role < CW_N_ROLES ? 0 : (size_t)snprintf(names, sizeof names, "none");
    const struct cw_scheme *scheme;
    for (size_t i = 0; (scheme = catalog_scheme(catalog, i)); i++) {
        if (strcasecmp(scheme->name, name) == 0) {
            fail_at(err, place, "%s is a %s, not a %s; choose it with --%s", scheme->name,
                    roles[scheme->role].noun, roles[role].noun, roles[scheme->role].key);
            return;
        }
        if (scheme->role != role)
            continue;
        suggestion_offer(&suggestion, scheme->name);
        if (length < sizeof names)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s%s",
                                       length ? ", " : "", scheme->name);
    }
    if (role != CW_ROLE_LB && strchr(name, ','))
        fail_at(err, place,
                "a run has one %s; compare several with `closwork sweep --vary %s=%.60s`",
                roles[role].noun, roles[role].key, name);
    else
        fail_at(err, place, "no %s is named '%.60s'%s; choose from %s", roles[role].noun, name,
                suggestion.hint, names);
}

const struct cw_scheme *scheme_brought(const struct cw_scheme *cc, enum cw_role role)
{
    return role == CW_ROLE_LB ? cc->own_lb : role == CW_ROLE_RECOVERY ? cc->own_recovery : NULL;
}

bool scheme_is_part(const struct cw_scheme *scheme, const struct cw_scheme *cc)
{
    return scheme != cc && strcmp(scheme->name, cc->name) == 0;
}

/* A preset's choice yields. So does ECMP, which is what switches do under a host that sprays. */
static bool check_own_role(const struct cw_scheme *cc, enum cw_role role,
                           const struct setting *choice, struct cw_error *err)
{
    const char *own = scheme_brought(cc, role)->name;
    if (!choice || strcasecmp(choice->value, own) == 0 ||
        (choice->file && strncmp(choice->file, PRESET_SOURCE, strlen(PRESET_SOURCE)) == 0) ||
        (role == CW_ROLE_LB && strcasecmp(choice->value, roles[role].preset) == 0))
        return true;
    return fail_at(
        err, setting_place(choice),
        "%s %s, so it cannot run with '%.60s'; leave %s out, give --%s %s, or change --cc",
        cc->name, role == CW_ROLE_LB ? "chooses paths itself" : "depends on its own receiver",
        choice->value, roles[role].key, roles[role].key, own);
}

/* The congestion control comes first, since it may fill the other roles. */
static bool choose(struct scheme_set *set, enum cw_role role, const struct scheme_catalog *catalog,
                   const struct settings *settings, struct cw_error *err)
{
    const struct setting *choice = settings_find(settings, roles[role].key);
    const char *name = choice ? choice->value : roles[role].preset;
    if (role >= CW_N_ROLES && strcasecmp(name, "none") == 0)
        return true;
    const struct cw_scheme *cc = set->schemes[CW_ROLE_CC];
    const struct cw_scheme *own = cc ? scheme_brought(cc, role) : NULL;
    if (own && !check_own_role(cc, role, choice, err))
        return false;
    const struct cw_scheme *scheme = own ? own : catalog_find(catalog, role, name);
    if (!scheme) {
        explain_unknown(catalog, role, name, place_of_choice(settings, role), err);
        return false;
    }
    set->schemes[role] = scheme;
    set->traits |= scheme->traits;
    if (own && scheme_is_part(own, cc)) {
        set->configs[role] = set->configs[CW_ROLE_CC];
        return true;
    }
    set->configs[role] = calloc(1, scheme->config_size ? scheme->config_size : 1);
    if (!set->configs[role])
        return fail_no_memory(err);
    return !scheme->params ||
           settings_apply(settings, scheme->name, scheme->params, set->configs[role], err);
}

static bool check_ordering(const struct scheme_set *set, struct place place, struct notes *warnings,
                           struct cw_error *err)
{
    if (set->traits & CW_KEEPS_EARLY)
        return true;
    const char *recovery = set->schemes[CW_ROLE_RECOVERY]->name;
    for (int role = 0; role < CW_N_ROLES; role++) {
        const struct cw_scheme *scheme = set->schemes[role];
        if (scheme->traits & CW_NEEDS_ANY_ORDER)
            return fail_at(err, place,
                           "%s delivers packets in any order, and %s discards those that come "
                           "early; use --recovery irn or sack",
                           scheme->name, recovery);
        if ((scheme->traits & (CW_MOVES_FLOWS | CW_SPREADS)) &&
            !(set->traits & CW_RESTORES_ORDER) && !set->schemes[CW_ROLE_CC]->own_recovery)
            notes_add(warnings, place,
                      "%s sends a flow over more than one path, and %s takes any reordering for "
                      "loss; consider --recovery irn",
                      scheme->name, recovery);
    }
    return true;
}

static bool check_queues(const struct scheme_set *set, struct place place, struct cw_error *err)
{
    const struct cw_scheme *cc = set->schemes[CW_ROLE_CC], *lb = set->schemes[CW_ROLE_LB];
    return !(cc->traits & CW_READS_QUEUES) || !(lb->traits & CW_CUTS_PACKETS) ||
           fail_at(err, place,
                   "%s reads the queues of output ports, and under %s packets wait at the ingress "
                   "instead; change --cc or --lb",
                   cc->name, lb->name);
}

static void check_tuner(const struct scheme_set *set, struct place place, struct notes *warnings)
{
    const struct cw_scheme *cc = set->schemes[CW_ROLE_CC], *tuner = set->schemes[CW_ROLE_TUNER];
    if (tuner && !(cc->traits & (CW_NEEDS_ECN | CW_NEEDS_CNP)))
        notes_add(warnings, place,
                  "%s tunes ECN marks, and %s does not slow down for them; consider --cc dcqcn",
                  tuner->name, cc->name);
}

bool scheme_set_choose(struct scheme_set *set, const struct scheme_catalog *catalog,
                       const struct settings *settings, struct notes *warnings,
                       struct cw_error *err)
{
    *set = (struct scheme_set){ 0 };
    if (!choose(set, CW_ROLE_CC, catalog, settings, err))
        return false;
    for (int role = 0; role < CW_N_ALL_ROLES; role++)
        if (role != CW_ROLE_CC && !choose(set, role, catalog, settings, err))
            return false;
    check_tuner(set, place_of_choice(settings, CW_ROLE_TUNER), warnings);
    return check_queues(set, place_of_choice(settings, CW_ROLE_CC), err) &&
           check_ordering(set, place_of_choice(settings, CW_ROLE_RECOVERY), warnings, err);
}

static void lengthen_round_trip(struct cw_network *network, cw_time added)
{
    network->bdp += (int64_t)((double)network->bdp * (double)added / (double)network->base_rtt);
    network->base_rtt += added;
    network->added_rtt += added;
}

bool scheme_set_configure(struct scheme_set *set, const struct cw_network *network,
                          struct cw_error *err)
{
    struct cw_network seen = *network;
    FOR_CHOSEN_ROLES (role, set) {
        const struct cw_scheme *scheme = set->schemes[role];
        if ((scheme->traits & CW_NEEDS_ECN) && !network->ecn)
            return cw_fail(err, "%s needs switches that mark packets; set ecn=on or change --%s",
                           scheme->name, roles[role].key);
        if (scheme->configure && !scheme->configure(set->configs[role], &seen, err))
            return false;
        if (scheme->in_switch.added_rtt)
            lengthen_round_trip(&seen, scheme->in_switch.added_rtt(set->configs[role]));
    }
    return true;
}

bool scheme_set_record(const struct scheme_set *set, struct settings *settings,
                       struct cw_error *err)
{
    FOR_CHOSEN_ROLES (role, set) {
        const struct cw_scheme *scheme = set->schemes[role];
        if (!settings_put(settings, roles[role].key, scheme->name, NO_PLACE, err) ||
            (scheme->params &&
             !settings_record(settings, scheme->name, scheme->params, set->configs[role], err)))
            return false;
    }
    return true;
}

void scheme_set_free(struct scheme_set *set)
{
    for (int role = 0; role < CW_N_ALL_ROLES; role++)
        if (set->configs[role] != set->configs[CW_ROLE_CC])
            free(set->configs[role]);
    free(set->configs[CW_ROLE_CC]);
    *set = (struct scheme_set){ 0 };
}
