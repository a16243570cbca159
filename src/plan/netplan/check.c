#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "plan/netplan/checker.h"

/* Rules or links looked at. It bounds the time of a plan whose rules cut each other up. */
#define WORK_LIMIT UINT64_C(4000000000)

const struct np_code_name np_codes[NP_CODES] = {
    [NP_VPC_OVERLAP] = { "addresses", "vpc-overlap" },
    [NP_SUBNET_OVERLAP] = { "addresses", "subnet-overlap" },
    [NP_OUTSIDE_VPC] = { "addresses", "outside-vpc" },
    [NP_HIGH_INBOUND] = { "exposure", "high-inbound" },
    [NP_HIGH_OUTBOUND] = { "exposure", "high-outbound" },
    [NP_ENTRY_OUTSIDE_DMZ] = { "exposure", "entry-outside-dmz" },
    [NP_TENANTS_CONNECTED] = { "separation", "tenants-connected" },
    [NP_MIXED_SUBNET] = { "separation", "mixed-subnet" },
    [NP_UNUSED_RULE] = { "separation", "unused-rule" },
    [NP_NO_PATH] = { "reach", "no-path" },
    [NP_NO_RETURN_PATH] = { "reach", "no-return-path" },
    [NP_NO_EGRESS] = { "reach", "no-egress" },
    [NP_BALANCER_BYPASS] = { "reach", "balancer-bypass" },
    [NP_OVERLOAD] = { "capacity", "overload" },
    [NP_NAT_PORTS] = { "capacity", "nat-ports" },
    [NP_LATENCY] = { "capacity", "latency" },
    [NP_FAILURE_CUTS] = { "failure", "cut" },
    [NP_FAILURE_OVERLOADS] = { "failure", "backup-overload" },
    [NP_SLOW_FAILOVER] = { "failure", "slow-failover" },
};

bool np_goes_on(const struct np_checker *checker)
{
    return !checker->no_memory && checker->filters.work + checker->router.work <= WORK_LIMIT;
}

CW_PRINTF(2, 0)
static const char *keep_text(struct np_checker *checker, const char *format, va_list args)
{
    char text[NP_MAX_TEXT + 1];
    vsnprintf(text, sizeof text, format, args);
    const char *copy = np_format(checker->arena, "%s", text);
    checker->no_memory |= !copy;
    return copy;
}

struct np_finding *np_find(struct np_checker *checker, enum np_code code, struct place place,
                           const char *format, ...)
{
    struct np_report *report = checker->report;
    struct np_finding *finding;
    if (checker->ignored >> code & 1)
        return NULL;
    report->total++;
    if (report->counts[code]++ >= NP_MAX_LISTED || !NP_CHECKER_TAKE(checker, finding, 1))
        return NULL;
    va_list args;
    va_start(args, format);
    *finding = (struct np_finding){ code, place, .message = keep_text(checker, format, args) };
    va_end(args);
    *(checker->last[code] ? &checker->last[code]->next : &report->findings[code]) = finding;
    return checker->last[code] = finding;
}

void np_fix(struct np_checker *checker, struct np_finding *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    finding->fix = keep_text(checker, format, args);
    va_end(args);
}

struct np_words np_and_more(uint64_t count, const char *noun)
{
    struct np_words words = { "" };
    if (count > 1)
        snprintf(words.text, sizeof words.text, " (and %" PRIu64 " more %s%s)", count - 1, noun,
                 count > 2 ? "s" : "");
    return words;
}

void np_path_add(struct np_checker *checker, struct np_path *path, const char *name)
{
    const char **names;
    uint32_t count = path->count;
    if (!count || (count >= 8 && !(count & (count - 1)))) {
        if (!NP_CHECKER_TAKE(checker, names, count ? 2 * count : 8))
            return;
        for (uint32_t i = 0; i < count; i++)
            names[i] = path->names[i];
        path->names = names;
    }
    checker->no_memory |= !name;
    path->names[path->count++] = name;
}

static void add_branch(struct np_checker *checker, struct np_path *path, uint32_t from,
                       uint32_t node)
{
    if (node == from)
        return;
    const struct np_link *link = &checker->plan->links[checker->router.visits[node].link];
    add_branch(checker, path, from, np_other_end(link, node));
    np_path_add(checker, path, np_format(checker->arena, "[%s]", link->name));
    np_path_add(checker, path, checker->plan->nodes[node].name);
}

void np_path_add_route(struct np_checker *checker, struct np_path *path, uint32_t from, uint32_t to,
                       bool peering)
{
    if (np_route(&checker->router, from, to, peering))
        add_branch(checker, path, from, to);
}

struct np_path np_path_of(struct np_checker *checker, const struct np_way *way)
{
    return np_path_over(checker, way, NP_NONE);
}

struct np_path np_path_over(struct np_checker *checker, const struct np_way *way, uint32_t link)
{
    const struct netplan *plan = checker->plan;
    struct np_path path = { 0 };
    np_path_add(checker, &path, plan->subnets[way->from].name);
    for (uint32_t i = 0; i <= way->n_relays; i++) {
        struct np_leg leg = np_leg_of(plan, way, i);
        if (np_route_leg(&checker->router, &leg).cause == NP_NO_ROUTE)
            break;
        if (checker->router.n_steps) {
            np_route_prefer(&checker->router, link);
            add_branch(checker, &path, plan->subnets[leg.from].node, plan->subnets[leg.to].node);
            path.count -= !checker->no_memory; /* the subnet or relay stands for its VPC */
        }
        np_path_add(checker, &path,
                    i < way->n_relays ? plan->relays[way->relays[i]].name
                                      : plan->subnets[way->to].name);
    }
    return path;
}

bool netplan_check(const struct netplan *plan, uint32_t ignored, struct np_report *report,
                   struct cw_error *err)
{
    static void (*const parts[])(struct np_checker *) = { np_check_addresses, np_check_policy,
                                                          np_check_demands, np_check_loads, NULL };
    *report = (struct np_report){ 0 };
    struct np_checker checker = { plan, report, &report->arena, .ignored = ignored };
    if (!np_router_init(&checker.router, plan, checker.arena) ||
        !np_filters_init(&checker.filters, plan, checker.arena) ||
        !ARENA_TAKE(checker.arena, checker.routable, (size_t)plan->n_nodes * plan->n_nodes))
        return fail_no_memory(err);
    checker.filters.work_limit = WORK_LIMIT;
    for (uint32_t node = 0; node < plan->n_nodes; node++)
        if (!plan->nodes[node].is_router)
            np_routable(&checker.router, node, checker.routable + (size_t)node * plan->n_nodes);
    for (size_t i = 0; parts[i] && np_goes_on(&checker); i++)
        parts[i](&checker);
    if (checker.no_memory)
        return fail_no_memory(err);
    return np_goes_on(&checker) ||
           fail_at(err, (struct place){ .file = plan->file },
                   "the check passed its limit of 4 billion steps; split the plan, or merge rules "
                   "that differ only in neighbouring addresses or ports");
}
