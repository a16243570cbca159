/*
 * A load balancer that evens out its paths keeps alike all ports that look alike from every host,
 * such as the uplinks of a leaf. One wide pipe then stands for those, and one store for such
 * switches. They are found by colour refinement: nodes keep one colour for as long as their ports
 * lead over like links to like colours.
 */
#include <stdlib.h>

#include "sim/fast/fluid.h"

/* A fabric in which that takes longer is too deep to have much symmetry. */
#define MOST_ROUNDS 16

struct colours {
    uint64_t *of_port, *of_node, *refined;
};

static uint64_t blend(uint64_t colour, uint64_t more)
{
    return cw_mix64(colour + cw_mix64(more));
}

static uint64_t colour_of_port(const struct port *port)
{
    const double facts[] = { (double)port->byte_time,    (double)port->delay,
                             (double)port->marking.kmin, (double)port->marking.kmax,
                             port->marking.pmax,         port->loss };
    uint64_t colour = 0, bits;
    for (size_t i = 0; i < ARRAY_COUNT(facts); i++)
        colour = blend(colour, *(uint64_t *)memcpy(&bits, &facts[i], sizeof bits));
    return colour;
}

/* Hosts, their links and the links that a fault will touch are each like no other. */
static void paint(const struct fluid *fluid, struct colours colours)
{
    const struct topology *topology = fluid->model->topology;
    for (size_t i = 0; i < fluid->n_pipes; i++)
        colours.of_port[i] = fluid->pipes[i].is_nic ? i : colour_of_port(&fluid->model->ports[i]);
    const struct fault_list *faults = &fluid->blueprint->faults;
    for (size_t i = 0; i < faults->count; i++) {
        const struct link_end *end;
        for (struct cable_walk walk = { 0 };
             faults->items[i].node != NO_NODE &&
             (end = fault_next_cable(topology, &faults->items[i], &walk));)
            colours.of_port[end - topology->ports] = (uint64_t)(end - topology->ports);
    }
    for (uint32_t i = 0; i < topology->n_switches; i++) {
        const struct buffer *buffer = &model_switch(fluid->model, topology->switches[i])->buffer;
        colours.of_node[topology->switches[i]] =
            blend((uint64_t)buffer->free, (uint64_t)buffer->guaranteed);
    }
}

static uint64_t view_from(const struct fluid *fluid, struct colours colours, size_t port)
{
    const struct pipe *pipe = &fluid->pipes[port];
    return blend(blend(colours.of_node[pipe->peer], colours.of_port[port]),
                 colours.of_port[pipe->opposite]);
}

static void refine(const struct fluid *fluid, struct colours colours)
{
    uint32_t n_nodes = fluid->model->topology->n_nodes;
    for (uint32_t i = 0; i < n_nodes; i++)
        colours.refined[i] = cw_mix64(colours.of_node[i]);
    for (size_t i = 0; i < fluid->n_pipes; i++)
        colours.refined[fluid->pipes[i].node] += view_from(fluid, colours, i);
    memcpy(colours.of_node, colours.refined, n_nodes * sizeof *colours.of_node);
}

/* The first of its colour, which may be `item`. NULL without memory. */
static void *first_like(struct map *firsts, uint64_t colour, uint64_t detail, void *item)
{
    void *first = map_find(firsts, colour, detail);
    return first || !map_add(firsts, colour, detail, item) ? first : item;
}

/* Returns how many there are; 0 without memory. */
static size_t count_colours(const struct fluid *fluid, struct colours colours)
{
    struct map firsts = { 0 };
    bool ok = true;
    for (uint32_t i = 0; ok && i < fluid->model->topology->n_nodes; i++)
        ok = first_like(&firsts, colours.of_node[i], 0, &colours.of_node[i]);
    size_t count = ok ? firsts.count : 0;
    map_free(&firsts, NULL);
    return count;
}

/* Ports are in the order of their nodes, so the first of a kind is at the first such switch. */
static bool join_alike(struct fluid *fluid, struct colours colours)
{
    struct map firsts = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < fluid->n_pipes; i++) {
        struct pipe *pipe = &fluid->pipes[i];
        pipe->bundle =
            first_like(&firsts, colours.of_node[pipe->node], view_from(fluid, colours, i), pipe);
        ok = pipe->bundle;
    }
    map_free(&firsts, NULL);
    for (size_t i = 0; ok && i < fluid->n_pipes; i++) {
        struct pipe *pipe = &fluid->pipes[i], *bundle = pipe->bundle;
        if (bundle != pipe) {
            bundle->width++;
            bool is_first_port = i == fluid->model->topology->nodes[pipe->node].first_port;
            fluid->stores[bundle->node].n_others += is_first_port && pipe->node != bundle->node;
        }
    }
    for (size_t i = 0; ok && i < fluid->n_pipes; i++) {
        struct pipe *pipe = &fluid->pipes[i];
        const struct pipe *back = fluid->pipes[pipe->opposite].bundle;
        pipe->opposite = (uint32_t)(back - fluid->pipes);
        pipe->peer = back->node;
    }
    return ok;
}

static bool find_bundles(struct fluid *fluid, struct colours colours)
{
    paint(fluid, colours);
    size_t before = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        refine(fluid, colours);
        size_t count = count_colours(fluid, colours);
        if (count == 0 || count == before)
            return count && join_alike(fluid, colours);
        before = count;
    }
    return true;
}

bool bundle_pipes(struct fluid *fluid)
{
    enum cw_fluid_kind kind = fluid->lb->fluid.kind;
    /* Telemetry tells the links apart. */
    if ((kind != CW_FLUID_SPLIT_BY_LINK && kind != CW_FLUID_SPLIT_BY_PATH) ||
        fluid->model->traits & CW_NEEDS_ECHO)
        return true;
    size_t n_nodes = fluid->model->topology->n_nodes;
    uint64_t *all = array_aligned(fluid->n_pipes + 2 * n_nodes, sizeof *all);
    bool ok = all && find_bundles(fluid, (struct colours){ all + 2 * n_nodes, all, all + n_nodes });
    free(all);
    return ok;
}
