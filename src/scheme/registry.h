/* The built-in schemes, and those that a run has chosen. */
#ifndef SCHEME_REGISTRY_H
#define SCHEME_REGISTRY_H

#include "base/settings.h"
#include "closwork/scheme.h"

/* NULL past the last. */
const struct cw_scheme *scheme_builtin(size_t index);

/* The scenario key that chooses a role: lb, cc, recovery, hcc or tuner. */
const char *role_key(enum cw_role role);

/* The built-in schemes, then those from plug-ins. Zero has the built-in ones only. */
struct scheme_catalog {
    const struct cw_scheme **added;
    size_t n_added;
};

/* NULL past the last. */
const struct cw_scheme *catalog_scheme(const struct scheme_catalog *catalog, size_t index);
/* NULL if it has none of that role and name, in any letter case. */
const struct cw_scheme *catalog_find(const struct scheme_catalog *catalog, enum cw_role role,
                                     const char *name);

/* What a congestion control puts in another role, or NULL. */
const struct cw_scheme *scheme_brought(const struct cw_scheme *cc, enum cw_role role);
/* True if that is no scheme of its own, but a part of the congestion control. */
bool scheme_is_part(const struct cw_scheme *scheme, const struct cw_scheme *cc);

struct scheme_set {
    const struct cw_scheme *schemes[CW_N_ALL_ROLES]; /* NULL in a role that the run does without */
    void *configs[CW_N_ALL_ROLES];
    unsigned traits;
};

static inline enum cw_role next_chosen_role(const struct scheme_set *set, enum cw_role role)
{
    do
        role++;
    while (role < CW_N_ALL_ROLES && !set->schemes[role]);
    return role;
}

#define FOR_CHOSEN_ROLES(role, set)                                                                \
    for (enum cw_role role = 0; (role) < CW_N_ALL_ROLES; (role) = next_chosen_role(set, role))

/*
 * Chooses by the roles' keys (by default ecmp, dcqcn, irn and no other) and reads their
 * parameters. Refuses an impossible mix and warns of an unwise one. The caller frees `set`, also
 * after a failure.
 */
bool scheme_set_choose(struct scheme_set *set, const struct scheme_catalog *catalog,
                       const struct settings *settings, struct notes *warnings,
                       struct cw_error *err) CW_CHECKED;
bool scheme_set_configure(struct scheme_set *set, const struct cw_network *network,
                          struct cw_error *err) CW_CHECKED;
/* Puts their names and all their parameters. */
bool scheme_set_record(const struct scheme_set *set, struct settings *settings,
                       struct cw_error *err) CW_CHECKED;
void scheme_set_free(struct scheme_set *set);

#endif
