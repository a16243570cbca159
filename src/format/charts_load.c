/* The parts of charts.json that show the load of the links, tier by tier. */
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "fabric/tiers.h"
#include "format/charts.h"
#include "format/write_json.h"

/* A node's tier is its distance from the nearest host. Farther nodes count as the last tier. */
#define N_TIERS 6
#define MAX_NODES_DRAWN 224
#define MAX_LINKS_DRAWN 400
#define MAX_CELLS 128

static bool find_tiers(const struct topology *topology, uint8_t *tiers)
{
    struct tiers found;
    struct cw_error ignored;
    bool ok = tiers_find(&found, topology, &ignored);
    for (uint32_t node = 0; ok && node < topology->n_nodes; node++)
        tiers[node] = (uint8_t)cw_min(found.of_node[node], N_TIERS - 1);
    tiers_free(&found);
    return ok;
}

/* The links from one tier to another, in the order of their senders. */
struct layer {
    int from, to;
    double *loads;
    size_t count;
};

static void fill_layer(struct layer *layer, const struct results *results, const uint8_t *tiers)
{
    const struct topology *topology = results->topology;
    layer->count = 0;
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        const struct node *facts = &topology->nodes[node];
        for (uint32_t i = 0; tiers[node] == layer->from && i < facts->n_ports; i++)
            if (tiers[topology->ports[facts->first_port + i].peer] == layer->to)
                layer->loads[layer->count++] = results_utilisation(results, facts->first_port + i);
    }
}

static json_t *json_of_load(double load)
{
    return json_real(round(load * 1000) / 1000);
}

/* Each cell is the busiest of a run of neighbours. */
static json_t *json_of_cells(const struct layer *layer)
{
    json_t *cells = json_array();
    size_t n_cells = layer->count < MAX_CELLS ? layer->count : MAX_CELLS;
    for (size_t cell = 0, i = 0; cell < n_cells; cell++) {
        double most = 0;
        for (; i < (cell + 1) * layer->count / n_cells; i++)
            most = fmax(most, layer->loads[i]);
        cells = json_with_item(cells, json_of_load(most));
    }
    return cells;
}

/* The least load, the quartiles and the greatest. It sorts the layer. */
static json_t *json_of_spread(struct layer *layer)
{
    qsort(layer->loads, layer->count, sizeof *layer->loads, compare_double);
    json_t *quartiles = json_array();
    for (size_t i = 0; i <= 4; i++) {
        size_t rank = i ? (i * layer->count + 3) / 4 : 1;
        quartiles = json_with_item(quartiles, json_of_load(layer->loads[rank - 1]));
    }
    return json_pack("{si si sI so}", "from", layer->from, "to", layer->to, "links",
                     (json_int_t)layer->count, "quartiles", quartiles);
}

/* Nodes are [name, tier], and links [a, b, load from a to b, load from b to a]. */
static json_t *json_of_drawing(const struct results *results, const uint8_t *tiers)
{
    const struct topology *topology = results->topology;
    json_t *nodes = json_array(), *links = json_array();
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        nodes = json_with_item(nodes, json_pack("[oi]", json_of_node(topology, node), tiers[node]));
    for (size_t port = 0; port < 2 * (size_t)topology->n_links; port++) {
        const struct link_end *end = &topology->ports[port];
        size_t back = topology_opposite(topology, port);
        if (port < back)
            links = json_with_item(
                links, json_pack("[iioo]", (int)topology_owner(topology, port), (int)end->peer,
                                 json_of_load(results_utilisation(results, port)),
                                 json_of_load(results_utilisation(results, back))));
    }
    return json_pack("{so so}", "nodes", nodes, "links", links);
}

static bool add_layers(json_t *charts, json_t *detail, const struct results *results,
                       const uint8_t *tiers, struct layer *layer)
{
    json_t *spreads = json_array(), *rows = json_array();
    for (layer->from = 0; layer->from < N_TIERS; layer->from++) {
        for (layer->to = layer->from - 1; layer->to <= layer->from + 1; layer->to++) {
            fill_layer(layer, results, tiers);
            if (!layer->count)
                continue;
            rows = json_with_item(rows, json_of_cells(layer));
            spreads = json_with_item(spreads, json_of_spread(layer));
        }
    }
    bool ok = json_object_set_new(charts, "tiers", spreads) == 0;
    return json_object_set_new(detail, "cells", rows) == 0 && ok;
}

bool add_link_loads(json_t *charts, json_t *detail, const struct results *results)
{
    const struct topology *topology = results->topology;
    uint8_t *tiers = calloc(topology->n_nodes, sizeof *tiers);
    struct layer layer = { .loads = calloc(2 * (size_t)topology->n_links, sizeof *layer.loads) };
    bool ok = tiers && layer.loads && find_tiers(topology, tiers) &&
              add_layers(charts, detail, results, tiers, &layer);
    if (ok && topology->n_nodes <= MAX_NODES_DRAWN && topology->n_links <= MAX_LINKS_DRAWN)
        ok = json_object_set_new(detail, "drawing", json_of_drawing(results, tiers)) == 0;
    free(tiers);
    free(layer.loads);
    return ok;
}
