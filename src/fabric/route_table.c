/*
 * One breadth-first search serves 64 sets, a bit for each.
 *
 * Neighbours differ in distance by one at most, so the distance modulo 3 tells which is nearer.
 * That gives each port a mask of the sets that it leads to. Sets that agree on all of a switch's
 * masks share a group, and in a Clos fabric nearly all do.
 */
#include "fabric/route_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"

#define BATCH 64

/* Switches go by their ordinals here. Each word has a bit per set of the batch. */
struct reach {
    uint64_t seen, arriving;
    uint64_t at[3]; /* by distance modulo 3 */
};

struct neighbour {
    uint32_t ordinal;
    uint16_t port;
};

struct visit {
    uint32_t ordinal;
    uint64_t sets;
};

/* Only the ports in use are interned. */
struct group_key {
    uint32_t ordinal;
    uint16_t ports[MAX_PORTS];
};

struct search {
    struct routes *routes;
    uint32_t n_switches, first_set;
    struct neighbour *neighbours; /* over live links, from `first_neighbour[ordinal]` on */
    uint32_t *first_neighbour;
    struct reach *reach;
    struct visit *frontier;
    uint32_t *arrivals, n_arrivals;
    struct intern_pool groups;
    uint16_t *entry_of_group;
    size_t entry_capacity, n_members;
    uint32_t *n_groups; /* by ordinal, beside the two empty ones */
};

static void list_neighbours(struct search *search)
{
    const struct topology *topology = search->routes->topology;
    uint32_t count = 0;
    for (uint32_t i = 0; i < search->n_switches; i++) {
        uint32_t node = topology->switches[i];
        for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
            const struct link_end *end = topology_port(topology, node, port);
            const struct node *peer = &topology->nodes[end->peer];
            if (peer->is_switch && !search->routes->link_down[end->link])
                search->neighbours[count++] = (struct neighbour){ peer->ordinal, (uint16_t)port };
        }
        search->first_neighbour[i + 1] = count;
    }
}

static void store(const struct search *search, uint16_t *table, uint32_t ordinal, uint64_t sets,
                  uint16_t value)
{
    uint16_t *row = table + (size_t)ordinal * search->routes->n_sets + search->first_set;
    for (; sets; sets &= sets - 1)
        row[__builtin_ctzll(sets)] = value;
}

static void arrive(struct search *search, uint32_t ordinal, uint64_t sets)
{
    struct reach *reach = &search->reach[ordinal];
    sets &= ~reach->seen;
    if (!sets)
        return;
    if (!reach->arriving)
        search->arrivals[search->n_arrivals++] = ordinal;
    reach->arriving |= sets;
    reach->seen |= sets;
}

static void advance(struct search *search, uint16_t distance)
{
    uint32_t n_visits = search->n_arrivals;
    for (uint32_t i = 0; i < n_visits; i++) {
        uint32_t ordinal = search->arrivals[i];
        struct reach *reach = &search->reach[ordinal];
        search->frontier[i] = (struct visit){ ordinal, reach->arriving };
        store(search, search->routes->distance, ordinal, reach->arriving, distance);
        if (distance == 0)
            store(search, search->routes->table, ordinal, reach->arriving, ROUTE_LAST_HOP);
        reach->at[distance % 3] |= reach->arriving;
        reach->arriving = 0;
    }
    search->n_arrivals = 0;
    for (uint32_t i = 0; i < n_visits; i++) {
        struct visit visit = search->frontier[i];
        uint32_t end = search->first_neighbour[visit.ordinal + 1];
        for (uint32_t j = search->first_neighbour[visit.ordinal]; j < end; j++)
            arrive(search, search->neighbours[j].ordinal, visit.sets);
    }
}

static bool measure_batch(struct search *search, const struct intern_pool *sets,
                          struct cw_error *err)
{
    for (uint32_t i = 0; i < search->n_switches; i++)
        search->reach[i] = (struct reach){ 0 };
    for (uint32_t bit = 0; bit < BATCH && search->first_set + bit < sets->count; bit++) {
        uint32_t set = search->first_set + bit;
        const uint32_t *nodes = intern_bytes(sets, set);
        for (size_t i = 0; i < sets->items[set].size / sizeof *nodes; i++)
            arrive(search, search->routes->topology->nodes[nodes[i]].ordinal, UINT64_C(1) << bit);
    }
    for (uint16_t distance = 0; search->n_arrivals; distance++) {
        if (distance > MAX_ROUTE_DISTANCE)
            return cw_fail(err, "a route is too long: the limit is %s links between switches",
                           format_rounded(MAX_ROUTE_DISTANCE, DIM_COUNT).text);
        advance(search, distance);
    }
    return true;
}

static bool find_entry(struct search *search, const struct group_key *key, uint32_t n_ports,
                       uint16_t *entry, struct cw_error *err)
{
    uint32_t n_known = search->groups.count;
    size_t size = offsetof(struct group_key, ports) + n_ports * sizeof *key->ports;
    uint32_t group = intern_add(&search->groups, key, size);
    if (group == NOT_INTERNED ||
        !ARRAY_RESERVE(search->entry_of_group, search->entry_capacity, (size_t)group + 1))
        return fail_no_memory(err);
    if (group == n_known) {
        uint32_t next = ROUTE_FIRST_GROUP + search->n_groups[key->ordinal]++;
        const struct topology *topology = search->routes->topology;
        struct short_text scratch;
        if (next >= UINT16_MAX)
            return cw_fail(err,
                           "too many next-hop groups at switch %.60s: the limit is 65,535; put the "
                           "hosts on fewer different sets of switches",
                           topology_name(topology, topology->switches[key->ordinal], &scratch));
        search->entry_of_group[group] = (uint16_t)next;
        search->n_members += n_ports;
    }
    *entry = search->entry_of_group[group];
    return true;
}

static bool group_ports(struct search *search, uint32_t ordinal, struct cw_error *err)
{
    const struct neighbour *neighbours = search->neighbours + search->first_neighbour[ordinal];
    uint32_t count = search->first_neighbour[ordinal + 1] - search->first_neighbour[ordinal];
    const uint64_t *own = search->reach[ordinal].at;
    uint64_t leads_to[MAX_PORTS], left = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t *peer = search->reach[neighbours[i].ordinal].at;
        leads_to[i] = (own[0] & peer[2]) | (own[1] & peer[0]) | (own[2] & peer[1]);
        left |= leads_to[i];
    }
    while (left) {
        struct group_key key;
        key.ordinal = ordinal;
        uint32_t n_ports = 0;
        uint64_t chosen = left & -left, alike = left;
        for (uint32_t i = 0; i < count; i++) {
            bool member = leads_to[i] & chosen;
            key.ports[n_ports] = neighbours[i].port;
            n_ports += member;
            alike &= member ? leads_to[i] : ~leads_to[i];
        }
        uint16_t entry = ROUTE_NONE;
        if (!find_entry(search, &key, n_ports, &entry, err))
            return false;
        store(search, search->routes->table, ordinal, alike, entry);
        left &= ~alike;
    }
    return true;
}

/* Groups were found batch by batch; the table wants each switch's together. */
static bool lay_out_groups(const struct search *search, struct cw_error *err)
{
    struct routes *routes = search->routes;
    size_t n_groups = search->groups.count + (size_t)ROUTE_FIRST_GROUP * search->n_switches;
    if (search->n_members > UINT32_MAX)
        return fail_no_memory(err);
    routes->first_group = array_aligned(search->n_switches + 1, sizeof *routes->first_group);
    routes->groups = array_aligned(n_groups, sizeof *routes->groups);
    routes->members = array_aligned(search->n_members, sizeof *routes->members);
    if (!routes->first_group || !routes->groups || !routes->members)
        return fail_no_memory(err);

    for (uint32_t i = 0; i < search->n_switches; i++)
        routes->first_group[i + 1] =
            routes->first_group[i] + ROUTE_FIRST_GROUP + search->n_groups[i];
    uint32_t used = 0;
    for (uint32_t group = 0; group < search->groups.count; group++) {
        const struct group_key *key = intern_bytes(&search->groups, group);
        size_t size = search->groups.items[group].size - offsetof(struct group_key, ports);
        uint32_t count = (uint32_t)(size / sizeof *key->ports);
        routes->groups[routes->first_group[key->ordinal] + search->entry_of_group[group]] =
            (struct route_group){ used, count };
        memcpy(routes->members + used, key->ports, size);
        used += count;
    }
    return true;
}

static bool search_all(struct search *search, const struct intern_pool *sets, struct cw_error *err)
{
    list_neighbours(search);
    for (; search->first_set < sets->count; search->first_set += BATCH) {
        if (!measure_batch(search, sets, err))
            return false;
        for (uint32_t i = 0; i < search->n_switches; i++)
            if (!group_ports(search, i, err))
                return false;
    }
    return lay_out_groups(search, err);
}

static bool allocate_table(struct routes *routes, struct cw_error *err)
{
    uint32_t n_switches = routes->topology->n_switches;
    size_t n_entries = (size_t)n_switches * routes->n_sets;
    int64_t size = (int64_t)(n_entries * (sizeof *routes->table + sizeof *routes->distance));
    int64_t available = memory_available();
    if (size > available)
        return cw_fail(err,
                       "the routing table needs %s (%s switches by %s places with hosts), but this "
                       "process may use %s of memory; use a smaller fabric",
                       format_rounded(size, DIM_BYTES).text,
                       format_rounded(n_switches, DIM_COUNT).text,
                       format_rounded(routes->n_sets - 1, DIM_COUNT).text,
                       format_rounded(available, DIM_BYTES).text);
    routes->table = calloc(n_entries + 1, sizeof *routes->table);
    routes->distance = malloc((n_entries + 1) * sizeof *routes->distance);
    if (!routes->table || !routes->distance)
        return fail_no_memory(err);
    for (size_t i = 0; i < n_entries; i++)
        routes->distance[i] = NO_DISTANCE;
    return true;
}

bool route_table_fill(struct routes *routes, const struct intern_pool *sets, struct cw_error *err)
{
    if (!allocate_table(routes, err))
        return false;
    uint32_t n_switches = routes->topology->n_switches;
    struct search search = {
        .routes = routes,
        .n_switches = n_switches,
        .neighbours =
            array_aligned(2 * (size_t)routes->topology->n_links, sizeof *search.neighbours),
        .first_neighbour = array_aligned(n_switches + 1, sizeof *search.first_neighbour),
        .reach = array_aligned(n_switches, sizeof *search.reach),
        .frontier = array_aligned(n_switches, sizeof *search.frontier),
        .arrivals = array_aligned(n_switches, sizeof *search.arrivals),
        .n_groups = array_aligned(n_switches, sizeof *search.n_groups),
    };
    bool allocated = search.neighbours && search.first_neighbour && search.reach &&
                     search.frontier && search.arrivals && search.n_groups;
    bool ok = allocated ? search_all(&search, sets, err) : fail_no_memory(err);
    free(search.neighbours);
    free(search.first_neighbour);
    free(search.reach);
    free(search.frontier);
    free(search.arrivals);
    free(search.n_groups);
    free(search.entry_of_group);
    intern_free(&search.groups);
    return ok;
}
