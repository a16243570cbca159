/*
 * Finds ports for the proposed paths, routes the other connections, and improves on both.
 *
 * The cost of a plan is the sum over links of their load to the eighth power, which falls with the
 * busiest links but still tells apart plans with the same peak. First each connection takes its
 * cheapest path, in turn. Then chains of moves relieve the busiest links: a connection is forced
 * off, another is forced off the link that it has crowded, and so on, until the chain has paid or
 * is undone. No move raises the peak. Effort is counted in steps, so that plans repeat.
 */
#include "plan/steer/search.h"

#include <stdlib.h>

#include "base/array.h"
#include "fabric/hash_ports.h"

#define MOST_PASSES 6
#define LONGEST_CHAIN 24
#define MOST_FUTILE_CHAINS 2000
#define LEAST_STEPS 20e6
#define STEPS_PER_CONNECTION 2500
#define CLOSE_ENOUGH 1.0005
#define NO_HOP UINT32_MAX

/* Returns what the cost rose by. */
static double lay(struct search *search, uint32_t connection, const struct route *route)
{
    struct planner *planner = search->planner;
    double bytes = weight_of(search, connection);
    double cost = cost_of_path(search, &route->path, bytes, NO_LINK);
    planner->connections[connection].sport = route->sport;
    for (uint32_t i = 0; i < route->path.n_links; i++) {
        uint32_t hop = planner->first_hop[connection] + i;
        struct link_state *link = &search->links[planner->paths[hop] = route->path.ports[i]];
        link->load += bytes * link->load_per_byte;
        search->hops[hop] =
            (struct hop){ connection, NO_HOP, link->n_hops ? link->first_hop : NO_HOP };
        if (link->n_hops++)
            search->hops[link->first_hop].previous = hop;
        link->first_hop = hop;
    }
    return cost;
}

/* Returns what the cost fell by. */
static double lift(struct search *search, uint32_t connection, struct route *route)
{
    const struct planner *planner = search->planner;
    double bytes = weight_of(search, connection);
    route->sport = planner->connections[connection].sport;
    planner_copy_path(planner, connection, &route->path);
    for (uint32_t i = 0; i < route->path.n_links; i++) {
        struct link_state *link = &search->links[route->path.ports[i]];
        struct hop hop = search->hops[planner->first_hop[connection] + i];
        link->load = --link->n_hops ? link->load - bytes * link->load_per_byte : 0;
        *(hop.previous == NO_HOP ? &link->first_hop : &search->hops[hop.previous].next) = hop.next;
        if (hop.next != NO_HOP)
            search->hops[hop.next].previous = hop.previous;
    }
    return cost_of_path(search, &route->path, bytes, NO_LINK);
}

/* ---- The first plan ---- */

/* For one that is pinned, or that has no port with a known path. */
static void keep_route(struct search *search, uint32_t connection, struct route *route)
{
    struct planner *planner = search->planner;
    struct five_tuple tuple = steered_tuple(&planner->connections[connection]);
    if (tuple.sport < FIRST_SPORT && !planner->connections[connection].pinned)
        tuple.sport = cw_random_port(&planner->random);
    route->sport = tuple.sport;
    hash_trace(planner->routes, planner->hashing, tuple, &route->path);
    search->freedoms[connection] = NO_CHOICE;
}

static void lay_all(struct search *search)
{
    struct planner *planner = search->planner;
    struct route route = { 0 };
    for (uint32_t c = 0; c < planner->count; c++) {
        planner_copy_path(planner, c, &route.path);
        if (planner->connections[c].pinned)
            keep_route(search, c, &route);
        if (planner->connections[c].pinned ||
            (route.path.ports[0] != NO_LINK && search_port(search, c, &route)))
            lay(search, c, &route);
        else
            *planner_path(planner, c) = NO_LINK;
    }
    for (uint32_t i = 0; i < planner->count; i++) {
        uint32_t c = planner->order[i];
        if (*planner_path(planner, c) != NO_LINK)
            continue;
        if (!search_route(search, c, NO_LINK, INFINITY, &route))
            keep_route(search, c, &route);
        lay(search, c, &route);
    }
}

/* ---- Improving it ---- */

static double peak_load(struct search *search)
{
    double peak = 0;
    for (uint32_t i = 0; i < search->n_links; i++)
        peak = search->links[i].load > peak ? search->links[i].load : peak;
    search->steps_left -= search->n_links / 4.0;
    return peak;
}

static bool stays_under(const struct search *search, uint32_t connection, double peak)
{
    const uint32_t *path = planner_path(search->planner, connection);
    for (uint32_t i = 0; i < planner_length(search->planner, connection); i++)
        if (search->links[path[i]].load > peak * (1 + ROUNDING))
            return false;
    return true;
}

/* It shares no link, and is no busier than some link must be. */
static bool is_content(const struct search *search, uint32_t connection)
{
    const uint32_t *path = planner_path(search->planner, connection);
    for (uint32_t i = 0; i < planner_length(search->planner, connection); i++)
        if (search->links[path[i]].n_hops > 1 && search->links[path[i]].load > 0)
            return false;
    return stays_under(search, connection, search->target);
}

/* Returns whether any moved. */
static bool reroute_each(struct search *search)
{
    double peak = peak_load(search);
    bool moved = false;
    for (uint32_t i = 0; i < search->planner->count && search->steps_left > 0; i++) {
        uint32_t c = search->planner->order[i];
        struct route old, route = { 0 };
        if (search->freedoms[c] == NO_CHOICE || is_content(search, c))
            continue;
        if (search_route(search, c, NO_LINK, lift(search, c, &old) * (1 - 1e-6), &route)) {
            lay(search, c, &route);
            if (stays_under(search, c, peak)) {
                moved = true;
                continue;
            }
            lift(search, c, &route);
        }
        lay(search, c, &old);
    }
    return moved;
}

/* At random, and never the last to arrive unless `with_newest`. The link has one to give. */
static uint32_t pick_connection(struct search *search, uint32_t link, bool with_newest)
{
    uint32_t hop = search->links[link].first_hop, spared = !with_newest;
    uint32_t place =
        spared + cw_random_below(&search->planner->random, search->links[link].n_hops - spared);
    for (search->steps_left -= place + 1; place--;)
        hop = search->hops[hop].next;
    return search->hops[hop].connection;
}

/* The busiest shared link among those that the move took up; NO_LINK if there is none. */
static uint32_t crowded_link(const struct search *search, const struct fabric_path *old,
                             const struct fabric_path *path)
{
    uint32_t busiest = NO_LINK;
    for (uint32_t i = 0; i < path->n_links; i++) {
        const struct link_state *link = &search->links[path->ports[i]];
        if (path->ports[i] != old->ports[i] && link->n_hops > 1 &&
            (busiest == NO_LINK || link->load > search->links[busiest].load))
            busiest = path->ports[i];
    }
    return busiest;
}

/* Returns whether the cost fell. A chain that only breaks even is kept too, to leave a plateau. */
static bool relieve(struct search *search, uint32_t link, double peak)
{
    struct route olds[LONGEST_CHAIN], route = { 0 };
    uint32_t moved[LONGEST_CHAIN], length = 0;
    double change = 0, noise = cost_of(peak) * ROUNDING;
    bool is_under = true;
    while (length < LONGEST_CHAIN && link != NO_LINK && (change >= -noise || !is_under)) {
        uint32_t c = pick_connection(search, link, !length);
        if (search->freedoms[c] == NO_CHOICE)
            break;
        double saved = lift(search, c, &olds[length]);
        if (!search_route(search, c, link, INFINITY, &route)) {
            lay(search, c, &olds[length]);
            break;
        }
        change += lay(search, c, &route) - saved;
        link = crowded_link(search, &olds[length].path, &route.path);
        moved[length++] = c;
        is_under = true;
        for (uint32_t i = 0; is_under && i < length; i++)
            is_under = stays_under(search, moved[i], peak);
    }
    if (is_under && change <= noise)
        return change < -noise;
    while (length--) {
        lift(search, moved[length], &route);
        lay(search, moved[length], &olds[length]);
    }
    return false;
}

static void relieve_busiest(struct search *search)
{
    for (uint32_t n_futile = 0; n_futile < MOST_FUTILE_CHAINS && search->steps_left > 0;) {
        double peak = peak_load(search), high = peak - (peak - search->target) / 4;
        if (peak <= search->target * CLOSE_ENOUGH)
            return;
        for (uint32_t link = 0; link < search->n_links && search->steps_left > 0; link++)
            if (search->links[link].load >= high)
                n_futile = relieve(search, link, peak) ? 0 : n_futile + 1;
    }
}

/* Loads count in units of the bound, which keeps their powers in range. */
static void weigh_links(struct search *search)
{
    const struct planner *planner = search->planner;
    const struct topology *topology = planner->routes->topology;
    double unit = planner->bounds[ALL_LINKS] > 0 ? planner->bounds[ALL_LINKS] : 1e-9;
    search->target = planner->bounds[SWITCH_LINKS] / unit;
    for (uint32_t link = 0; link < search->n_links; link++) {
        const struct node *a = &topology->nodes[topology_owner(topology, link)];
        const struct node *b = &topology->nodes[topology->ports[link].peer];
        if ((a->is_switch || a->n_ports > 1) && (b->is_switch || b->n_ports > 1))
            search->links[link].load_per_byte = 1 / (bytes_per_second(topology, link) * unit);
        if (search->links[link].load_per_byte > 0 && !(a->is_switch && b->is_switch))
            search->target = 1;
    }
}

bool planner_search(struct planner *planner)
{
    uint32_t n_links = 2 * planner->routes->topology->n_links;
    struct search search = {
        .planner = planner,
        .links = array_aligned(n_links, sizeof *search.links),
        .n_links = n_links,
        .hops = array_aligned(planner->first_hop[planner->count], sizeof *search.hops),
        .freedoms = array_aligned(planner->count, sizeof *search.freedoms),
    };
    bool ok = search.links && search.hops && search.freedoms;
    if (ok) {
        double steps = LEAST_STEPS + STEPS_PER_CONNECTION * fmin(planner->count, 1 << 17);
        weigh_links(&search);
        lay_all(&search);
        search.steps_left = steps / 2;
        for (int pass = 0; pass < MOST_PASSES && reroute_each(&search);)
            pass++;
        search.steps_left += steps / 2;
        relieve_busiest(&search);
    }
    free(search.links);
    free(search.hops);
    free(search.freedoms);
    return ok;
}
