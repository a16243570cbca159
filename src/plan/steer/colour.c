/*
 * Paths through a Clos network, by colouring the edges of a bipartite graph, a tier at a time.
 *
 * Both ends of a connection climb together. The nodes that they have reached are the two sides of
 * the graph, connections are its edges, and a colour is the uplink of one rank at both ends. A node
 * with n uplinks is split into vertices of n edges each, so n colours always suffice (Koenig), and
 * no uplink gets more than one connection above any other. Since the largest connections come
 * first, each uplink also gets one of every size. An uplink that is twice as fast counts as two.
 *
 * Where the two ends do not match, a connection gets no proposal.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "plan/steer/planner.h"

#define NO_EDGE UINT32_MAX
/* Exchanges take longer as a node has more vertices, so colouring starts afresh after so many. */
#define MOST_VERTICES_OF_NODE 128
#define MOST_COLOURS_OF_UPLINK 16

struct uplink {
    uint32_t plane, peer, link;
    uint32_t end_colour; /* its own lie below this, and above those of the uplink before */
};

/* The vertex of a node that is being filled. */
struct side {
    uint32_t vertex, n_edges;
};

struct edge {
    uint32_t nodes[2], vertices[2]; /* a vertex is where its edges, by colour, lie in `slots` */
    uint32_t colour;
};

struct colouring {
    struct planner *planner;
    const struct topology *topology;
    uint32_t *tiers, *planes, *n_colours; /* by node */
    struct uplink *uplinks;               /* a node's start at its first port */
    struct side *sides;                   /* two per node */
    struct edge *edges;                   /* by connection */
    uint32_t *slots;
    size_t n_slots, slot_capacity;
};

static uint32_t find_plane(uint32_t *planes, uint32_t node)
{
    while (planes[node] != node)
        node = planes[node] = planes[planes[node]];
    return node;
}

/* A plane is a part of the fabric that hangs together above the tier. */
static void join_planes(struct colouring *all, uint32_t tier)
{
    for (uint32_t node = 0; node < all->topology->n_nodes; node++)
        all->planes[node] = node;
    for (uint32_t i = 0; i < all->topology->n_links; i++) {
        const struct link *link = &all->topology->links[i];
        if (all->tiers[link->a] > tier && all->tiers[link->b] > tier)
            all->planes[find_plane(all->planes, link->a)] = find_plane(all->planes, link->b);
    }
}

static int compare_uplinks(const void *left, const void *right)
{
    const struct uplink *a = left, *b = right;
    if (a->plane != b->plane)
        return a->plane < b->plane ? -1 : 1;
    if (a->peer != b->peer)
        return a->peer < b->peer ? -1 : 1;
    return a->link < b->link ? -1 : a->link > b->link;
}

/* In proportion to their rates, roughly. Returns how many there are. */
static uint32_t share_colours(const struct topology *topology, struct uplink *uplinks,
                              uint32_t count)
{
    double slowest = INFINITY;
    uint32_t n_colours = 0;
    for (uint32_t i = 0; i < count; i++)
        slowest = fmin(slowest, bytes_per_second(topology, uplinks[i].link));
    for (uint32_t i = 0; i < count; i++) {
        double share = round(bytes_per_second(topology, uplinks[i].link) / slowest);
        uplinks[i].end_colour = n_colours += (uint32_t)fmin(share, MOST_COLOURS_OF_UPLINK);
    }
    return n_colours;
}

/* So that a rank means the same at every node, however the cables were listed. */
static void rank_uplinks(struct colouring *all, uint32_t tier)
{
    const struct topology *topology = all->topology;
    join_planes(all, tier);
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        uint32_t first = topology->nodes[node].first_port, count = 0;
        for (uint32_t i = 0; all->tiers[node] == tier && i < topology->nodes[node].n_ports; i++) {
            uint32_t peer = topology->ports[first + i].peer;
            if (all->tiers[peer] > tier)
                all->uplinks[first + count++] =
                    (struct uplink){ find_plane(all->planes, peer), peer, first + i, 0 };
        }
        qsort(all->uplinks + first, count, sizeof *all->uplinks, compare_uplinks);
        all->n_colours[node] = share_colours(topology, all->uplinks + first, count);
    }
}

static void start_afresh(struct colouring *all)
{
    memset(all->sides, 0, 2 * (size_t)all->topology->n_nodes * sizeof *all->sides);
    all->n_slots = 0;
}

static bool attach(struct colouring *all, struct edge *edge, uint32_t n_colours)
{
    for (int end = 0; end < 2; end++)
        if (all->sides[2 * edge->nodes[end] + end].n_edges == MOST_VERTICES_OF_NODE * n_colours)
            start_afresh(all);
    for (int end = 0; end < 2; end++) {
        struct side *side = &all->sides[2 * edge->nodes[end] + end];
        if (side->n_edges++ % n_colours == 0) {
            if (!ARRAY_RESERVE(all->slots, all->slot_capacity, all->n_slots + n_colours))
                return false;
            side->vertex = (uint32_t)all->n_slots;
            for (uint32_t i = 0; i < n_colours; i++)
                all->slots[all->n_slots++] = NO_EDGE;
        }
        edge->vertices[end] = side->vertex;
    }
    return true;
}

static uint32_t free_colour(const uint32_t *slots, uint32_t colour, uint32_t n_colours)
{
    while (slots[colour] != NO_EDGE)
        colour = (colour + 1) % n_colours;
    return colour;
}

/* Frees `wanted` at a destination's vertex, by exchanging two colours along their path from it. */
static void exchange(struct colouring *all, uint32_t vertex, uint32_t wanted, uint32_t unused)
{
    for (int far_end = 0;; far_end = !far_end) {
        uint32_t *slots = all->slots + vertex, onward = slots[wanted];
        slots[wanted] = slots[unused];
        slots[unused] = onward;
        if (onward == NO_EDGE)
            return;
        vertex = all->edges[onward].vertices[far_end];
        all->edges[onward].colour = unused;
        unused = wanted;
        wanted = all->edges[onward].colour;
    }
}

static bool colour_edge(struct colouring *all, uint32_t connection)
{
    struct edge *edge = &all->edges[connection];
    uint32_t n_colours = all->n_colours[edge->nodes[0]];
    edge->colour = 0;
    if (n_colours == 1)
        return true;
    if (!attach(all, edge, n_colours))
        return false;
    uint32_t *out = all->slots + edge->vertices[0], *in = all->slots + edge->vertices[1];
    uint32_t colour =
        free_colour(out, cw_random_below(&all->planner->random, n_colours), n_colours);
    if (in[colour] != NO_EDGE)
        exchange(all, edge->vertices[1], colour, free_colour(in, colour, n_colours));
    out[colour] = in[colour] = connection;
    edge->colour = colour;
    return true;
}

static void climb(struct colouring *all, uint32_t connection, uint32_t tier)
{
    const struct topology *topology = all->topology;
    struct edge *edge = &all->edges[connection];
    uint32_t *path = planner_path(all->planner, connection), links[2];
    for (int end = 0; end < 2; end++) {
        const struct uplink *uplink = all->uplinks + topology->nodes[edge->nodes[end]].first_port;
        while (uplink->end_colour <= edge->colour)
            uplink++;
        links[end] = uplink->link;
        edge->nodes[end] = topology->ports[links[end]].peer;
    }
    path[tier] = links[0];
    path[planner_length(all->planner, connection) - 1 - tier] =
        topology->nodes[edge->nodes[1]].first_port + topology->ports[links[1]].peer_port;
}

static bool can_climb(const struct colouring *all, uint32_t connection, uint32_t tier)
{
    const uint32_t *nodes = all->edges[connection].nodes;
    return !all->planner->connections[connection].pinned &&
           2 * tier + 2 <= planner_length(all->planner, connection) && all->n_colours[nodes[0]] &&
           all->n_colours[nodes[0]] == all->n_colours[nodes[1]];
}

static bool colour_tiers(struct colouring *all)
{
    struct planner *planner = all->planner;
    for (uint32_t c = 0; c < planner->count; c++)
        all->edges[c] =
            (struct edge){ .nodes = { planner->connections[c].src, planner->connections[c].dst } };
    for (uint32_t tier = 0, n_climbed = 1; n_climbed; tier++) {
        rank_uplinks(all, tier);
        start_afresh(all);
        for (uint32_t i = 0; i < planner->count; i++)
            if (can_climb(all, planner->order[i], tier) && !colour_edge(all, planner->order[i]))
                return false;
        n_climbed = 0;
        for (uint32_t c = 0; c < planner->count; c++) {
            if (can_climb(all, c, tier)) {
                climb(all, c, tier);
                n_climbed++;
            }
        }
    }
    for (uint32_t c = 0; c < planner->count; c++)
        if (all->edges[c].nodes[0] != all->edges[c].nodes[1])
            *planner_path(planner, c) = NO_LINK;
    return true;
}

bool planner_colour(struct planner *planner)
{
    const struct topology *topology = planner->routes->topology;
    struct colouring all = {
        .planner = planner,
        .topology = topology,
        .tiers = array_aligned(topology->n_nodes, sizeof *all.tiers),
        .planes = array_aligned(topology->n_nodes, sizeof *all.planes),
        .n_colours = array_aligned(topology->n_nodes, sizeof *all.n_colours),
        .uplinks = array_aligned(2 * (size_t)topology->n_links, sizeof *all.uplinks),
        .sides = array_aligned(2 * (size_t)topology->n_nodes, sizeof *all.sides),
        .edges = array_aligned(planner->count, sizeof *all.edges),
    };
    bool ok = all.tiers && all.planes && all.n_colours && all.uplinks && all.sides && all.edges;
    for (uint32_t node = 0; ok && node < topology->n_nodes; node++)
        all.tiers[node] = tier_of_node(planner->routes, node);
    ok = ok && colour_tiers(&all);
    free(all.tiers);
    free(all.planes);
    free(all.n_colours);
    free(all.uplinks);
    free(all.sides);
    free(all.edges);
    free(all.slots);
    return ok;
}
