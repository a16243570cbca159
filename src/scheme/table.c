#include "scheme/table.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/param.h"
#include "scheme/registry.h"

#define LONGEST_NAME 40
#define MAX_MARKING_RTTS 100
#define MAX_CONFIG_SIZE (1 << 20)
#define KNOWN_TRAITS (2U * CW_NEEDS_HOST_DELAY - 1)

/* Names become keys, folders and members of JSON objects. */
static bool check_name(const char *name, const char *also_allowed, struct cw_error *err)
{
    bool ok = name && *name >= 'a' && *name <= 'z' && strlen(name) <= LONGEST_NAME;
    for (const char *c = name; ok && *c; c++)
        ok = (*c >= 'a' && *c <= 'z') || (*c >= '0' && *c <= '9') || strchr(also_allowed, *c);
    return ok || cw_fail(err,
                         "the name '%.60s' must be a lower-case letter, then up to %d of those, "
                         "digits and '%s'",
                         name ? name : "", LONGEST_NAME - 1, also_allowed);
}

static size_t size_of_field(const struct cw_param *param)
{
    switch (param->type) {
    case CW_PARAM_BOOL:
        return sizeof(bool);
    case CW_PARAM_CHOICE:
        return sizeof(int);
    case CW_PARAM_TEXT:
        return sizeof(const char *);
    default:
        return sizeof(int64_t);
    }
}

static bool check_value(const struct cw_param *param, const char *what, const char *text,
                        struct cw_error *err)
{
    struct cw_param alone = *param;
    max_align_t field;
    alone.offset = 0;
    return !text || param_set(&alone, &field, text, err) || fail_within(err, NO_PLACE, what);
}

static bool check_param(const struct cw_scheme *scheme, const struct cw_param *param,
                        struct cw_error *err)
{
    size_t size = size_of_field(param);
    if ((unsigned)param->type > CW_PARAM_TEXT)
        return cw_fail(err, "its type is not one of enum cw_param_type");
    if (param->offset > scheme->config_size || size > scheme->config_size - param->offset)
        return cw_fail(err, "its %zu bytes at offset %zu lie outside config_size, which is %zu",
                       size, param->offset, scheme->config_size);
    if (param->offset % size)
        return cw_fail(err, "offset %zu is not aligned for its type; see enum cw_param_type",
                       param->offset);
    for (const struct cw_param *other = scheme->params; other < param; other++) {
        if (strcmp(other->name, param->name) == 0)
            return cw_fail(err, "it is listed twice");
        if (other->offset < param->offset + size &&
            param->offset < other->offset + size_of_field(other))
            return cw_fail(err, "its field overlaps that of %s; check their offsets and types",
                           other->name);
    }
    if (!param->help)
        return cw_fail(err, "it has no help");
    if (param->type == CW_PARAM_CHOICE && !param->choices)
        return cw_fail(err, "it has no choices");
    struct cw_param unbounded = { .type = param->type, .choices = param->choices };
    return check_value(&unbounded, "min", param->min, err) &&
           check_value(&unbounded, "max", param->max, err) &&
           check_value(param, "preset", param->preset, err);
}

static bool check_params(const struct cw_scheme *scheme, struct cw_error *err)
{
    if (scheme->config_size > MAX_CONFIG_SIZE)
        return cw_fail(err, "config_size is over the limit of 1 MiB");
    for (const struct cw_param *param = scheme->params; param && param->name; param++) {
        char context[64];
        if (param - scheme->params == MAX_SCHEME_PARAMS)
            return cw_fail(err, "it has over %d parameters; does the table end with { 0 }?",
                           MAX_SCHEME_PARAMS);
        if (!check_name(param->name, "_.", err))
            return fail_within(err, NO_PLACE, "parameters");
        snprintf(context, sizeof context, "parameter %s", param->name);
        if (!check_param(scheme, param, err))
            return fail_within(err, NO_PLACE, context);
    }
    return true;
}

static bool check_counters(const struct cw_scheme *scheme, struct cw_error *err)
{
    const struct cw_counter *counters = scheme->counters;
    if (scheme->idle_reason && !(counters && counters->name))
        return cw_fail(err, "idle_reason needs a first counter");
    for (size_t i = 0; counters && counters[i].name; i++) {
        if (i == CW_MAX_COUNTERS)
            return cw_fail(err, "it has over %d counters", CW_MAX_COUNTERS);
        if (!check_name(counters[i].name, "_", err))
            return fail_within(err, NO_PLACE, "counters");
        if (!counters[i].help || (unsigned)counters[i].type > CW_COUNTER_TIME)
            return cw_fail(err, "counter %s needs a help and a type of enum cw_counter_type",
                           counters[i].name);
        for (size_t j = 0; j < i; j++)
            if (strcmp(counters[j].name, counters[i].name) == 0)
                return cw_fail(err, "counter %s is listed twice", counters[i].name);
    }
    return true;
}

static bool check_optional_roles(const struct cw_scheme *scheme, struct cw_error *err)
{
    if ((scheme->role == CW_ROLE_HOST) != (scheme->in_host.on_packet != NULL))
        return cw_fail(err, "CW_ROLE_HOST and in_host.on_packet go together");
    if ((scheme->role == CW_ROLE_TUNER) != (scheme->tuner.on_interval != NULL))
        return cw_fail(err, "CW_ROLE_TUNER and tuner.on_interval go together");
    if (!scheme->tuner.model_shape != !scheme->tuner.save)
        return cw_fail(err, "tuner.model_shape and tuner.save go together");
    return true;
}

static bool check_router(const struct cw_scheme *scheme, struct cw_error *err)
{
    const struct cw_router_ops *ops = &scheme->router;
    int n_missing = !ops->timing + !ops->state_size + !ops->on_start + !ops->on_route +
                    !ops->on_samples + !ops->on_advertisement + !ops->advertise + !ops->on_update +
                    !ops->path;
    if (n_missing == sizeof *ops / sizeof ops->path)
        return true;
    return (!n_missing && scheme->role == CW_ROLE_LB) ||
           cw_fail(err,
                   "a routing agent belongs to a load balancer, and needs every hook of .router");
}

static bool check_hooks(const struct cw_scheme *scheme, struct cw_error *err)
{
    const struct cw_switch_ops *in_switch = &scheme->in_switch;
    const struct cw_receiver_ops *receiver = &scheme->receiver;
    bool places = receiver->on_data || receiver->on_packet;
    if (receiver->on_data && receiver->on_packet)
        return cw_fail(err, "receiver.on_packet takes the place of on_data; keep one");
    if (!receiver->on_packet &&
        (receiver->host_state_size || receiver->on_timer || receiver->on_close))
        return cw_fail(err, "a receiver with a host's state, on_timer or on_close needs on_packet");
    if (scheme->role == CW_ROLE_RECOVERY && !(places && scheme->sender.on_send))
        return cw_fail(err, "a recovery needs receiver.on_data to place packets and "
                            "sender.on_send to advance `next`");
    if (scheme->role != CW_ROLE_RECOVERY && places)
        return cw_fail(err, "only a recovery runs in the receiver; set .role to CW_ROLE_RECOVERY");
    if (!(scheme->traits & CW_NEEDS_TELEMETRY) &&
        (scheme->receiver.on_telemetry || scheme->traits & CW_NEEDS_ECHO))
        return cw_fail(err, "no packet would carry telemetry; add CW_NEEDS_TELEMETRY to .traits");
    if (scheme->role != CW_ROLE_LB && (in_switch->on_packet || in_switch->on_timer))
        return cw_fail(err, "only a load balancer routes packets or has a timer in switches; set "
                            ".role to CW_ROLE_LB");
    if (scheme->role != CW_ROLE_CC && (in_switch->on_enqueue || scheme->sender.on_notice))
        return cw_fail(err, "only a congestion control has on_enqueue and on_notice; set .role to "
                            "CW_ROLE_CC");
    if (scheme->role == CW_ROLE_RECOVERY && in_switch->on_start)
        return cw_fail(err, "a recovery does not run in switches; change its .role");
    if (in_switch->on_enqueue && !in_switch->kinds)
        return cw_fail(err, "in_switch.on_enqueue would see no packet; set in_switch.kinds, as to "
                            "1 << CW_PACKET_DATA");
    const struct cw_marking *marking = &scheme->marking;
    if (marking->kmin != 0 &&
        !(marking->kmin > 0 && marking->kmin <= marking->kmax &&
          marking->kmax <= MAX_MARKING_RTTS && marking->pmax > 0 && marking->pmax <= 1))
        return cw_fail(err, "its marking needs 0 < kmin <= kmax <= %d and 0 < pmax <= 1",
                       MAX_MARKING_RTTS);
    if (scheme->role != CW_ROLE_LB && (scheme->controller.on_start || scheme->controller.on_report))
        return cw_fail(err, "only a load balancer has a controller; set .role to CW_ROLE_LB");
    if (in_switch->on_packet && !in_switch->kinds)
        return cw_fail(err, "in_switch.on_packet would see no packet; set in_switch.kinds, as to "
                            "1 << CW_PACKET_DATA");
    return true;
}

static const struct cw_scheme no_hooks;

/* Of a group that holds nothing but hooks. */
#define HAS_HOOKS(scheme, group)                                                                   \
    (memcmp(&(scheme)->group, &no_hooks.group, sizeof no_hooks.group) != 0)

/* What is refused today can be given a meaning later, and what is ignored cannot. */
static bool check_nothing_is_ignored(const struct cw_scheme *scheme, struct cw_error *err)
{
    const struct cw_sender_ops *sender = &scheme->sender;
    const struct cw_controller_ops *controller = &scheme->controller;
    enum cw_role role = scheme->role;
    if (scheme->traits & ~KNOWN_TRAITS)
        return cw_fail(err, "its .traits have a bit that is not one of enum cw_trait");
    if (role >= CW_N_ROLES &&
        (HAS_HOOKS(scheme, sender) || HAS_HOOKS(scheme, receiver) || scheme->in_switch.on_start))
        return cw_fail(err, "a host control or a tuner has no hooks in senders, receivers or "
                            "switches; change its .role");
    if (role != CW_ROLE_LB && (sender->team_table_size || sender->on_report || sender->on_order ||
                               scheme->in_switch.on_order))
        return cw_fail(err, "only a load balancer has teams or takes orders; set .role to "
                            "CW_ROLE_LB");
    if (role != CW_ROLE_RECOVERY && scheme->receiver.on_reply)
        return cw_fail(err, "only a recovery has on_reply; set .role to CW_ROLE_RECOVERY");
    if (role != CW_ROLE_CC && scheme->marking.kmin != 0)
        return cw_fail(err, "only a congestion control has a .marking; set .role to CW_ROLE_CC");
    if (!controller->on_start && !controller->on_report && HAS_HOOKS(scheme, controller))
        return cw_fail(err, "its controller would never run; give it on_start or on_report");
    return true;
}

static bool check_fluid(const struct cw_scheme *scheme, struct cw_error *err)
{
    if ((unsigned)scheme->fluid.kind > CW_FLUID_FIXED_LIMIT)
        return cw_fail(err, "its fluid.kind is not one of enum cw_fluid_kind");
    return scheme->fluid.kind != CW_FLUID_PORT_WALK ||
           (scheme->fluid.n_ports && scheme->sender.on_send) ||
           cw_fail(err, "CW_FLUID_PORT_WALK needs fluid.n_ports and sender.on_send");
}

static bool check_one_table(const struct cw_scheme *scheme, struct cw_error *err)
{
    if (scheme->abi != CW_SCHEME_ABI)
        return cw_fail(err, "set .abi to CW_SCHEME_ABI");
    if ((unsigned)scheme->role >= CW_N_ALL_ROLES)
        return cw_fail(err, "its role, %d, is not one of enum cw_role", (int)scheme->role);
    if (!scheme->summary)
        return cw_fail(err, "it has no summary");
    return check_name(scheme->name, "_-", err) && check_params(scheme, err) &&
           check_counters(scheme, err) && check_hooks(scheme, err) &&
           check_optional_roles(scheme, err) && check_router(scheme, err) &&
           check_fluid(scheme, err) && check_nothing_is_ignored(scheme, err);
}

static bool check_brought(const struct cw_scheme *cc, enum cw_role role, struct cw_error *err)
{
    const struct cw_scheme *own = scheme_brought(cc, role);
    if (cc->role != CW_ROLE_CC)
        return cw_fail(err, "only a congestion control fills other roles; set .role to CW_ROLE_CC");
    if (!check_one_table(own, err))
        return false;
    if (own->role != role)
        return cw_fail(err, "%s has another .role", own->name);
    return !scheme_is_part(own, cc) || !(own->params || own->configure) ||
           cw_fail(err, "a part shares its scheme's config; move its .params and .configure there");
}

bool scheme_check_table(const struct cw_scheme *scheme, struct cw_error *err)
{
    if (!check_one_table(scheme, err))
        return false;
    for (enum cw_role role = 0; role < CW_N_ROLES; role++)
        if (scheme_brought(scheme, role) && !check_brought(scheme, role, err))
            return fail_within(err, NO_PLACE, role == CW_ROLE_LB ? "own_lb" : "own_recovery");
    return true;
}
