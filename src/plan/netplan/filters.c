#include "plan/netplan/filters.h"

#include "base/array.h"

#define PAST_ADDRESSES (UINT64_C(1) << 32)

/* A side's rules that concern its peer. */
enum {
    GROUPS,
    ACL,
    RETURN_ACL,
};

/* What is never on the internet, in rising order. */
static const struct prefix not_public[] = {
    { 0x00000000, 8 },  { 0x0a000000, 8 },  { 0x64400000, 10 }, { 0x7f000000, 8 },
    { 0xa9fe0000, 16 }, { 0xac100000, 12 }, { 0xc0a80000, 16 }, { 0xe0000000, 3 },
};

struct view {
    struct np_filters *filters;
    const struct np_rule *rules;
    struct np_side side;
    enum np_direction direction;
    struct prefix peer;
    bool needs_group, needs_acl;
    struct np_list *lists;
};

bool np_filters_init(struct np_filters *filters, const struct netplan *plan, struct arena *arena)
{
    *filters = (struct np_filters){ .plan = plan, .work_limit = UINT64_MAX };
    int64_t most = 0;
    for (uint32_t i = 0; i < plan->n_subnets; i++)
        for (int direction = 0; direction < 2; direction++)
            most = cw_max(most, cw_max(plan->subnets[i].groups[direction].count,
                                       plan->subnets[i].acl[direction].count));
    for (size_t i = 0; i < 2; i++)
        for (size_t j = 0; j < ARRAY_COUNT(filters->lists[i]); j++)
            if (!ARENA_TAKE(arena, filters->lists[i][j].items, most))
                return false;
    return true;
}

static void select_rules(const struct view *view, struct np_list all, struct np_list *selected)
{
    selected->count = 0;
    view->filters->work += all.count;
    for (uint32_t i = 0; i < all.count; i++) {
        const struct np_rule *rule = &view->rules[all.items[i]];
        if (rule->n_subnets ? view->side.peer - rule->first_subnet < rule->n_subnets
                            : prefixes_overlap(rule->prefix, view->peer))
            selected->items[selected->count++] = all.items[i];
    }
}

static struct view view_of(struct np_filters *filters, struct np_side side,
                           enum np_direction direction)
{
    const struct netplan *plan = filters->plan;
    const struct np_subnet *subnet = &plan->subnets[side.subnet];
    struct view view = {
        .filters = filters,
        .rules = plan->rules,
        .side = side,
        .direction = direction,
        .peer = plan->subnets[side.peer].prefix,
        .needs_group = side.subnet != NP_INTERNET && side.has_groups &&
                       (direction == NP_IN || subnet->limits_outbound),
        .needs_acl = subnet->acl_name != NULL,
        .lists = filters->lists[direction],
    };
    select_rules(&view, view.needs_group ? subnet->groups[direction] : (struct np_list){ 0 },
                 &view.lists[GROUPS]);
    select_rules(&view, subnet->acl[direction], &view.lists[ACL]);
    view.lists[RETURN_ACL].count = 0;
    return view;
}

/* The first of the peer's addresses from `address` on, or PAST_ADDRESSES. */
static uint64_t address_from(const struct view *view, uint64_t address)
{
    for (size_t i = 0; view->side.peer == NP_INTERNET && i < ARRAY_COUNT(not_public); i++)
        if (not_public[i].first <= address && address <= prefix_last(not_public[i]))
            address = (uint64_t)prefix_last(not_public[i]) + 1;
    bool gives_up = view->filters->work > view->filters->work_limit;
    return address > prefix_last(view->peer) || gives_up ? PAST_ADDRESSES : address;
}

/* `next`, or an earlier point after `at` where the range begins or has ended. */
static uint64_t next_edge(uint64_t at, uint64_t next, uint64_t first, uint64_t last)
{
    uint64_t edge = first > at ? first : last + 1;
    return edge > at && edge < next ? edge : next;
}

static bool covers(const struct np_rule *rule, uint32_t service)
{
    return rule->services.first <= service && service <= rule->services.last;
}

static uint64_t next_address(const struct view *view, uint64_t address, uint32_t service)
{
    uint64_t next = PAST_ADDRESSES;
    for (int list = GROUPS; list <= RETURN_ACL; list++) {
        for (uint32_t i = 0; i < view->lists[list].count; i++) {
            const struct np_rule *rule = &view->rules[view->lists[list].items[i]];
            if (list == RETURN_ACL || covers(rule, service))
                next = next_edge(address, next, rule->prefix.first, prefix_last(rule->prefix));
        }
    }
    return address_from(view, next);
}

static uint32_t next_service(const struct view *view, int list, uint32_t service, uint32_t next)
{
    for (uint32_t i = 0; i < view->lists[list].count; i++) {
        struct np_range range = view->rules[view->lists[list].items[i]].services;
        next = (uint32_t)next_edge(service, next, range.first, range.last);
    }
    return next;
}

static double breadth(const struct view *view, const struct np_rule *rule)
{
    double addresses = rule->n_subnets
                           ? rule->n_subnets * (prefix_last(view->peer) - view->peer.first + 1.0)
                           : prefix_last(rule->prefix) - rule->prefix.first + 1.0;
    return addresses * (rule->services.last - rule->services.first + 1);
}

/* In an ACL the first match. Among groups the narrowest, so that a wider one shows as unused. */
static uint32_t match(const struct view *view, int list, uint32_t address, uint32_t service)
{
    uint32_t best = NP_NONE;
    view->filters->work += view->lists[list].count;
    for (uint32_t i = 0; i < view->lists[list].count; i++) {
        uint32_t index = view->lists[list].items[i];
        const struct np_rule *rule = &view->rules[index];
        if (!covers(rule, service) || !prefix_holds(rule->prefix, address))
            continue;
        if (list != GROUPS)
            return index;
        if (best == NP_NONE || breadth(view, rule) < breadth(view, &view->rules[best]))
            best = index;
    }
    return best;
}

static bool admits(const struct view *view, uint32_t rule, bool *used)
{
    bool allows = rule != NP_NONE && view->rules[rule].allows;
    if (allows && used)
        used[rule] = true;
    return allows;
}

static struct np_block judge(const struct view *view, uint32_t address, uint32_t service,
                             bool *used)
{
    struct np_block block = { NP_OPEN, view->side.subnet, view->side.peer, view->direction,
                              address, service,           NP_NONE };
    if (view->needs_acl && !admits(view, block.rule = match(view, ACL, address, service), used))
        block.cause = NP_ACL_BLOCKED;
    if (view->needs_group && !admits(view, match(view, GROUPS, address, service), used)) {
        block.cause = NP_GROUP_BLOCKED;
        block.rule = NP_NONE;
    }
    return block;
}

/* It goes on after a block, so that one mistake does not make the other rules look unused. */
static struct np_block judge_with_replies(const struct view *view, uint32_t address,
                                          uint32_t service, bool *used)
{
    struct np_block block = judge(view, address, service, used);
    uint32_t protocol = service >> 16;
    struct np_range ports =
        protocol == NP_ICMP ? (struct np_range){ 0 } : view->filters->plan->ephemeral_ports;
    uint32_t end = NP_SERVICE(protocol, ports.last) + 1;
    for (uint32_t reply = NP_SERVICE(protocol, ports.first); view->needs_acl && reply < end;
         reply = next_service(view, RETURN_ACL, reply, end)) {
        uint32_t rule = match(view, RETURN_ACL, address, reply);
        if (admits(view, rule, used) || block.cause != NP_OPEN)
            continue;
        block.cause = NP_RETURN_BLOCKED;
        block.direction = view->direction == NP_IN ? NP_OUT : NP_IN;
        block.service = reply;
        block.rule = rule;
    }
    return block;
}

static struct np_block judge_side(struct view view, uint32_t service, bool *used)
{
    const struct np_subnet *subnet = &view.filters->plan->subnets[view.side.subnet];
    select_rules(&view, subnet->acl[view.direction == NP_IN ? NP_OUT : NP_IN],
                 &view.lists[RETURN_ACL]);
    bool needs_all = view.side.peer != NP_INTERNET, is_first = true;
    struct np_block verdict = { .cause = NP_OPEN };
    for (uint64_t address = address_from(&view, view.peer.first); address < PAST_ADDRESSES;
         address = next_address(&view, address, service)) {
        struct np_block block =
            judge_with_replies(&view, (uint32_t)address, service, needs_all ? used : NULL);
        if (!needs_all && block.cause == NP_OPEN && used)
            judge_with_replies(&view, (uint32_t)address, service, used);
        if (is_first || (needs_all ? block.cause > verdict.cause : block.cause < verdict.cause))
            verdict = block;
        is_first = false;
    }
    if (verdict.cause != NP_OPEN)
        judge_with_replies(&view, verdict.address, service, used);
    return verdict;
}

static bool is_within_subnet(const struct np_connection *connection)
{
    return connection->sides[NP_IN].subnet == connection->sides[NP_OUT].subnet;
}

struct np_block np_every_packet(struct np_filters *filters, const struct np_connection *connection,
                                uint32_t service, bool *used)
{
    if (is_within_subnet(connection))
        return (struct np_block){ .cause = NP_OPEN };
    struct np_block out =
        judge_side(view_of(filters, connection->sides[NP_OUT], NP_OUT), service, used);
    struct np_block in =
        judge_side(view_of(filters, connection->sides[NP_IN], NP_IN), service, used);
    return in.cause > out.cause ? in : out;
}

static bool some_address(const struct view *view, uint32_t service, uint32_t *found)
{
    for (uint64_t address = address_from(view, view->peer.first); address < PAST_ADDRESSES;
         address = next_address(view, address, service)) {
        *found = (uint32_t)address;
        if (judge(view, *found, service, NULL).cause == NP_OPEN)
            return true;
    }
    return false;
}

bool np_some_packet(struct np_filters *filters, const struct np_connection *connection,
                    struct np_range services, struct np_packet *packet)
{
    static const struct np_connection unfiltered = { 0 };
    if (is_within_subnet(connection))
        connection = &unfiltered;
    struct view in = view_of(filters, connection->sides[NP_IN], NP_IN);
    if (in.needs_group && !in.lists[GROUPS].count)
        return false;
    struct view out = view_of(filters, connection->sides[NP_OUT], NP_OUT);
    for (uint32_t service = services.first, next;
         service <= services.last && filters->work <= filters->work_limit; service = next) {
        packet->service = service;
        if (some_address(&in, service, &packet->source) &&
            some_address(&out, service, &packet->destination))
            return true;
        next = services.last + 1;
        for (int list = GROUPS; list <= ACL; list++)
            next = next_service(&out, list, service, next_service(&in, list, service, next));
    }
    return false;
}

uint32_t np_admitting_rule(struct np_filters *filters, struct np_side side,
                           enum np_direction direction, const struct np_packet *packet)
{
    struct view view = view_of(filters, side, direction);
    return match(&view, view.needs_group ? GROUPS : ACL,
                 direction == NP_IN ? packet->source : packet->destination, packet->service);
}
