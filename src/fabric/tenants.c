#include "fabric/tenants.h"

#include <stdlib.h>

#include "base/array.h"
#include "fabric/hash_ports.h"

/* The address comes first, for compare_uint32(). */
struct vrf_route {
    uint32_t address, host;
};

static bool check_subnets(const struct tenant *tenant, struct cw_error *err)
{
    for (size_t i = 0; i < tenant->n_subnets; i++)
        for (size_t k = 0; k < i; k++)
            if (prefixes_overlap(tenant->subnets[i], tenant->subnets[k]))
                return cw_fail(err, "its subnets %s and %s overlap; keep one",
                               format_prefix(tenant->subnets[k]).text,
                               format_prefix(tenant->subnets[i]).text);
    return true;
}

/* A subnet of four addresses or more keeps its first and its last. */
static bool give_addresses(struct tenant *tenant, struct cw_error *err)
{
    size_t given = 0;
    for (size_t i = 0; i < tenant->n_subnets; i++) {
        struct prefix subnet = tenant->subnets[i];
        unsigned kept = subnet.length < 31;
        for (uint64_t address = (uint64_t)subnet.first + kept;
             address + kept <= prefix_last(subnet) && given < tenant->n_hosts; address++, given++)
            tenant->routes[given] = (struct vrf_route){ (uint32_t)address, tenant->hosts[given] };
    }
    return given == tenant->n_hosts ||
           cw_fail(err, "its subnets have %zu addresses for %zu hosts; give a larger one", given,
                   tenant->n_hosts);
}

static bool build_vrf(struct tenants *tenants, uint32_t index, const struct topology *topology,
                      struct cw_error *err)
{
    struct tenant *tenant = &tenants->items[index];
    tenant->routes = array_aligned(tenant->n_hosts, sizeof *tenant->routes);
    if (!tenant->routes)
        return fail_no_memory(err);
    if (!check_subnets(tenant, err) || !give_addresses(tenant, err))
        return false;
    for (size_t i = 0; i < tenant->n_hosts; i++) {
        struct membership *member = &tenants->of_node[tenant->hosts[i]];
        struct short_text scratch;
        if (member->tenant != NO_TENANT)
            return cw_fail(err, "host %.60s belongs to %.60s already; give it to one tenant",
                           topology_name(topology, tenant->hosts[i], &scratch),
                           tenants->items[member->tenant].name);
        *member = (struct membership){ index, tenant->routes[i].address };
    }
    qsort(tenant->routes, tenant->n_hosts, sizeof *tenant->routes, compare_uint32);
    return true;
}

static bool check_rule_hosts(const struct tenants *tenants, uint32_t index,
                             const struct topology *topology, struct cw_error *err)
{
    const struct tenant *tenant = &tenants->items[index];
    struct short_text scratch;
    for (size_t i = 0; i < tenant->n_rules; i++)
        for (size_t k = 0; k < tenant->rules[i].n_hosts; k++)
            if (tenants->of_node[tenant->rules[i].hosts[k]].tenant != index)
                return cw_fail(err, "rule %zu names host %.60s, which is not one of its own", i + 1,
                               topology_name(topology, tenant->rules[i].hosts[k], &scratch));
    return true;
}

static bool check_direct_links(const struct tenants *tenants, const struct topology *topology,
                               struct cw_error *err)
{
    for (uint32_t i = 0; i < topology->n_links; i++) {
        uint32_t a = topology->links[i].a, b = topology->links[i].b;
        struct short_text one, other;
        if (!topology->nodes[a].is_switch && !topology->nodes[b].is_switch &&
            tenants->of_node[a].tenant != tenants->of_node[b].tenant)
            return fail_at(err, (struct place){ .file = tenants->items->place.file },
                           "hosts %.60s and %.60s are linked with no switch to keep them apart; "
                           "give both to one tenant",
                           topology_name(topology, a, &one), topology_name(topology, b, &other));
    }
    return true;
}

bool tenants_finish(struct tenants *tenants, const struct topology *topology, struct cw_error *err)
{
    tenants->of_node = array_aligned(topology->n_nodes, sizeof *tenants->of_node);
    if (!tenants->of_node)
        return fail_no_memory(err);
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        tenants->of_node[node].tenant = NO_TENANT;
    for (uint32_t i = 0; i < tenants->count; i++)
        if (!build_vrf(tenants, i, topology, err) || !check_rule_hosts(tenants, i, topology, err))
            return fail_within(err, tenants->items[i].place, tenants->items[i].name);
    return check_direct_links(tenants, topology, err);
}

void tenants_free(struct tenants *tenants)
{
    for (size_t i = 0; i < tenants->count; i++) {
        struct tenant *tenant = &tenants->items[i];
        for (size_t k = 0; k < tenant->n_rules; k++)
            free(tenant->rules[k].hosts);
        free(tenant->name);
        free(tenant->traffic);
        free(tenant->hosts);
        free(tenant->subnets);
        free(tenant->rules);
        free(tenant->routes);
    }
    free(tenants->items);
    free(tenants->of_node);
    *tenants = (struct tenants){ 0 };
}

static bool in_range(struct port_range range, uint16_t port)
{
    return range.first <= port && port <= range.last;
}

static bool acl_permits(const struct tenant *tenant, struct five_tuple tuple, uint32_t from,
                        uint32_t to)
{
    for (size_t i = 0; i < tenant->n_rules; i++) {
        const struct acl_rule *rule = &tenant->rules[i];
        if ((rule->protocol == ANY_PROTOCOL || rule->protocol == UDP_PROTOCOL) &&
            prefix_holds(rule->src, from) && prefix_holds(rule->dst, to) &&
            in_range(rule->sport, tuple.sport) && in_range(rule->dport, tuple.dport) &&
            (!rule->n_hosts ||
             bsearch(&tuple.src, rule->hosts, rule->n_hosts, sizeof tuple.src, compare_uint32)))
            return rule->permits;
    }
    return false;
}

/*
 * An address of another tenant may exist in this VRF too. The packet would then go to the sender's
 * own host of that address, whose NIC has no such queue pair; it is dropped here instead.
 */
bool tenants_admit(const struct tenants *tenants, struct five_tuple tuple)
{
    struct membership from = tenants->of_node[tuple.src];
    uint32_t to = tenants->of_node[tuple.dst].address;
    if (from.tenant == NO_TENANT)
        return false;
    const struct tenant *vrf = &tenants->items[from.tenant];
    if (!acl_permits(vrf, tuple, from.address, to))
        return false;
    const struct vrf_route *route =
        bsearch(&to, vrf->routes, vrf->n_hosts, sizeof *route, compare_uint32);
    return route && route->host == tuple.dst;
}

bool tenants_filter_sports(const struct tenants *tenants)
{
    for (size_t i = 0; tenants && i < tenants->count; i++) {
        for (size_t k = 0; k < tenants->items[i].n_rules; k++) {
            struct port_range range = tenants->items[i].rules[k].sport;
            if (range.last >= FIRST_SPORT && (range.first > FIRST_SPORT || range.last < UINT16_MAX))
                return true;
        }
    }
    return false;
}

bool tenants_check_pair(const struct tenants *tenants, const struct topology *topology, uint32_t a,
                        uint32_t b, struct cw_error *err)
{
    if (!tenants)
        return true;
    uint32_t of_a = tenants->of_node[a].tenant, of_b = tenants->of_node[b].tenant;
    struct short_text one, other;
    if (of_a == NO_TENANT || of_b == NO_TENANT)
        return cw_fail(err, "host %.60s has no tenant, so it reaches nobody; use a tenant's hosts",
                       topology_name(topology, of_a == NO_TENANT ? a : b, &one));
    return of_a == of_b ||
           cw_fail(err,
                   "host %.60s of tenant %s cannot reach host %.60s of tenant %s; use the "
                   "hosts of one",
                   topology_name(topology, a, &one), tenants->items[of_a].name,
                   topology_name(topology, b, &other), tenants->items[of_b].name);
}

uint8_t tenants_class(const struct tenants *tenants, uint32_t host, uint8_t wanted)
{
    uint32_t index = tenants ? tenants->of_node[host].tenant : NO_TENANT;
    int own = index == NO_TENANT ? -1 : tenants->items[index].traffic_class;
    return own < 0 ? wanted : (uint8_t)own;
}

uint8_t tenants_classes(const struct tenants *tenants, const struct topology *topology,
                        uint8_t wanted)
{
    if (!tenants)
        return wanted;
    unsigned classes = 0;
    size_t with_class = 0;
    for (size_t i = 0; i < tenants->count; i++) {
        if (tenants->items[i].traffic_class >= 0) {
            classes |= 1U << tenants->items[i].traffic_class;
            with_class += tenants->items[i].n_hosts;
        }
    }
    return (uint8_t)(classes | (with_class < topology->n_hosts ? wanted : 0));
}
