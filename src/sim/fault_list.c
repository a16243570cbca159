#include "sim/fault_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "fabric/link_name.h"

#define MAX_FAULTS 10000

struct fault_spec {
    cw_time at, duration;
    const char *link, *switch_name, *host;
    int64_t rate;
    double loss;
    bool silent;
};

/* clang-format off */
#define FIELD(member) .offset = offsetof(struct fault_spec, member)
#define AT { "at", CW_PARAM_TIME, FIELD(at), .preset = "0", .max = "1000000s", \
             .help = "simulated time at which it happens" }
#define FOR { "for", CW_PARAM_TIME, FIELD(duration), .preset = "never", .min = "1ns", \
              .help = "how long it lasts; never: it does not end by itself" }
#define LINK { "link", CW_PARAM_TEXT, FIELD(link), \
               .help = "its nodes, as in 128-136; 128:17-136 is only the cable at port 17 of 128" }
#define SWITCH { "switch", CW_PARAM_TEXT, FIELD(switch_name), .help = "its name or number" }
#define SILENT(is) { "silent", CW_PARAM_BOOL, FIELD(silent), .preset = (is), \
                     .help = "off: routes avoid it after `convergence`; on: they never do" }
#define RATE { "rate", CW_PARAM_RATE, FIELD(rate), .min = "100K", .help = "the lower rate" }
#define LOSS { "loss", CW_PARAM_REAL, FIELD(loss), .min = "0", .max = "1", \
               .help = "chance that a packet is lost" }
#define HOST { "host", CW_PARAM_TEXT, FIELD(host), .help = "its name or number" }
#define PARAMS(...) ((const struct cw_param[]){ __VA_ARGS__, { 0 } })

static const struct fault_form {
    struct spec_kind kind;
    enum fault_effect effect;
} forms[] = {
    { { "link-down", "a link loses every packet", "link-down:link=128-136,at=1ms,for=5ms",
        PARAMS(LINK, AT, FOR, SILENT("off")) }, FAULT_DOWN },
    { { "link-slow", "a link runs at a lower rate", "link-slow:link=128-136,rate=25G",
        PARAMS(LINK, RATE, AT, FOR, SILENT("on")) }, FAULT_SLOW },
    { { "link-loss", "a link loses some packets", "link-loss:link=128-136,loss=1%,at=1ms",
        PARAMS(LINK, LOSS, AT, FOR, SILENT("on")) }, FAULT_LOSSY },
    { { "link-up", "ends a link's earlier faults", "link-up:link=128-136,at=6ms",
        PARAMS(LINK, AT) }, FAULT_REPAIR },
    { { "switch-down", "all links of a switch lose every packet", "switch-down:switch=136,at=1ms",
        PARAMS(SWITCH, AT, FOR, SILENT("off")) }, FAULT_DOWN },
    { { "switch-slow", "all links of a switch run at a lower rate",
        "switch-slow:switch=136,rate=25G",
        PARAMS(SWITCH, RATE, AT, FOR, SILENT("on")) }, FAULT_SLOW },
    { { "switch-loss", "all links of a switch lose some packets", "switch-loss:switch=136,loss=1%",
        PARAMS(SWITCH, LOSS, AT, FOR, SILENT("on")) }, FAULT_LOSSY },
    { { "switch-up", "ends a switch's earlier faults", "switch-up:switch=136,at=6ms",
        PARAMS(SWITCH, AT) }, FAULT_REPAIR },
    { { "rehash", "every switch draws a new hash seed", "rehash:at=1ms",
        PARAMS(AT) }, FAULT_REHASH },
    { { "pause-storm", "a NIC keeps its switch paused; see pfc.watchdog",
        "pause-storm:host=0,at=1ms,for=10ms", PARAMS(HOST, AT, FOR) }, FAULT_STORM },
};
/* clang-format on */

const struct spec_kind *fault_kind(size_t index)
{
    return index < ARRAY_COUNT(forms) ? &forms[index].kind : NULL;
}

static bool find_node(const struct topology *topology, const char *name, bool is_switch,
                      uint32_t *node, struct cw_error *err)
{
    *node = topology_find(topology, name);
    return (*node != NO_NODE && topology->nodes[*node].is_switch == is_switch) ||
           cw_fail(err, "the topology has no %s '%.60s'", is_switch ? "switch" : "host", name);
}

static bool find_target(const struct topology *topology, const struct fault_spec *spec,
                        struct fault *fault, struct cw_error *err)
{
    if (spec->switch_name)
        return find_node(topology, spec->switch_name, true, &fault->node, err);
    if (spec->host)
        return find_node(topology, spec->host, false, &fault->node, err);
    if (!spec->link)
        return true;
    struct named_link link;
    if (!link_name_parse(topology, spec->link, &link, err))
        return false;
    fault->node = link.from;
    fault->peer = link.to;
    if (link.port != ANY_CABLE)
        fault->cable = 0;
    for (uint32_t i = 0; i < link.port; i++)
        fault->cable += topology_port(topology, link.from, i)->peer == link.to;
    return true;
}

static bool check_slower(const struct topology *topology, const struct fault *fault,
                         struct cw_error *err)
{
    if (fault->rate < MIN_LINK_RATE)
        return cw_fail(err, "rate: only a lab's links go below 1M; give more");
    for (uint32_t i = 0; i < topology->nodes[fault->node].n_ports; i++) {
        const struct link_end *end = topology_port(topology, fault->node, i);
        if ((fault->peer == NO_NODE || fault->peer == end->peer) &&
            fault->rate <= topology->links[end->link].rate)
            return true;
    }
    return cw_fail(err, "rate: a fault cannot make a link faster; give less than it has");
}

bool fault_parse(const char *text, const struct topology *topology, struct fault *fault,
                 struct cw_error *err)
{
    size_t index;
    if (!spec_find_kind(text, fault_kind, "fault", &index, err))
        return false;
    struct fault_spec spec = { .duration = CW_NEVER, .silent = true };
    char *storage;
    bool ok = spec_parse(text, forms[index].kind.params, &spec, &storage, err);
    if (ok) {
        cw_time to = spec.duration == CW_NEVER ? CW_NEVER : spec.at + spec.duration;
        *fault =
            (struct fault){ forms[index].effect, spec.at,   to,         NO_NODE, NO_NODE, CW_AUTO,
                            spec.rate,           spec.loss, spec.silent };
        ok = find_target(topology, &spec, fault, err) || fail_within(err, NO_PLACE, text);
    }
    free(storage);
    return ok;
}

const struct link_end *fault_next_cable(const struct topology *topology, const struct fault *fault,
                                        struct cable_walk *walk)
{
    while (fault->node != NO_NODE && fault->effect != FAULT_STORM &&
           walk->port < topology->nodes[fault->node].n_ports) {
        const struct link_end *end = topology_port(topology, fault->node, walk->port++);
        if (fault->peer != NO_NODE && fault->peer != end->peer)
            continue;
        if (fault->cable == walk->n_seen++ || fault->cable == CW_AUTO)
            return end;
    }
    return NULL;
}

static bool add_fault(struct fault_list *list, const char *text, const struct topology *topology,
                      struct cw_error *err)
{
    struct fault fault;
    if (!fault_parse(text, topology, &fault, err))
        return false;
    if (list->count == MAX_FAULTS)
        return cw_fail(err, "more than the limit of %d faults", MAX_FAULTS);
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        return fail_no_memory(err);
    /* Both ends number their parallel cables alike, so a repair may name them in either order. */
    if (fault.peer < fault.node) {
        uint32_t lower = fault.peer;
        fault.peer = fault.node;
        fault.node = lower;
    }
    list->items[list->count++] = fault;
    return fault.effect != FAULT_SLOW || check_slower(topology, &fault, err) ||
           fail_within(err, NO_PLACE, text);
}

static bool apply_repair(struct fault_list *list, const struct fault *repair, struct cw_error *err)
{
    bool any = false;
    for (struct fault *fault = list->items; fault < list->items + list->count; fault++) {
        if (fault->effect > FAULT_LOSSY || fault->node != repair->node ||
            fault->peer != repair->peer || fault->from >= repair->from ||
            (repair->cable != CW_AUTO && repair->cable != fault->cable))
            continue;
        fault->to = cw_min(fault->to, repair->from);
        any = true;
    }
    return any || cw_fail(err,
                          "nothing comes back up at %s: no earlier fault names the same link, "
                          "cable or switch",
                          format_exact(repair->from, DIM_TIME).text);
}

bool fault_list_parse(struct fault_list *list, const char *text, const struct topology *topology,
                      struct cw_error *err)
{
    char *copy = strdup(text ? text : "");
    bool ok = copy || fail_no_memory(err);
    for (char *rest = copy; ok && rest;) {
        char *item = strsep(&rest, ";\n");
        item += strspn(item, " \t\r");
        ok = !*item || add_fault(list, item, topology, err);
    }
    free(copy);
    for (size_t i = 0; ok && i < list->count; i++)
        ok = list->items[i].effect != FAULT_REPAIR || apply_repair(list, &list->items[i], err);
    return ok;
}

bool fault_list_has(const struct fault_list *list, enum fault_effect effect)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].effect == effect)
            return true;
    return false;
}

void fault_list_free(struct fault_list *list)
{
    free(list->items);
    *list = (struct fault_list){ 0 };
}
