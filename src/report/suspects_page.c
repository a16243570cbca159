/* The data of the page that marks the suspects on the topology. */
#include <stdlib.h>

#include "base/array.h"
#include "format/steering.h"
#include "format/write_json.h"
#include "report/html.h"
#include "report/probing.h"

#define MAX_LISTED_SUSPECTS 500
#define MAX_EDGES_DRAWN 800
#define MAX_SUSPECTS_DRAWN 40 /* of a larger fabric */
#define PROBES_DRAWN 2        /* for each of those */

/* Nodes are [name, tier], and links [a, b, name, kind or ""]. */
struct drawing {
    const struct probe_fabric *fabric;
    json_t *nodes, *links;
    uint32_t *places; /* by node, from 1 */
    bool *drawn;      /* by edge */
};

static int place_of(struct drawing *drawing, uint32_t node)
{
    const struct probe_fabric *fabric = drawing->fabric;
    if (!drawing->places[node]) {
        drawing->nodes = json_with_item(drawing->nodes,
                                        json_pack("[oi]", json_of_node_name(fabric->topology, node),
                                                  (int)fabric->tiers.of_node[node]));
        drawing->places[node] = (uint32_t)json_array_size(drawing->nodes);
    }
    return (int)drawing->places[node] - 1;
}

static void draw_edge(struct drawing *drawing, uint32_t edge, const char *kind)
{
    const struct link *link = link_of_edge(drawing->fabric, edge);
    if (drawing->drawn[edge] || json_array_size(drawing->links) == MAX_EDGES_DRAWN ||
        edge_tier(drawing->fabric, edge) == NO_TIER)
        return;
    drawing->drawn[edge] = true;
    int a = place_of(drawing, link->a), b = place_of(drawing, link->b);
    drawing->links = json_with_item(
        drawing->links,
        json_pack("[iios]", a, b, json_of_text(name_of_edge(drawing->fabric, edge).text), kind));
}

static void draw_evidence(struct drawing *drawing, const struct probe_outcome *outcome,
                          uint32_t edge)
{
    struct crossings column = probe_column(&outcome->diagnosis->columns, edge);
    for (uint32_t i = 0; i < column.count && i < PROBES_DRAWN; i++) {
        struct crossings row = probe_row(&outcome->plan->set, column.items[i].index);
        for (uint32_t j = 0; j < row.count; j++)
            draw_edge(drawing, row.items[j].index, "");
    }
}

static void draw_fabric(struct drawing *drawing, const struct probe_outcome *outcome, bool is_whole)
{
    const struct probe_fabric *fabric = drawing->fabric;
    const struct diagnosis *diagnosis = outcome->diagnosis;
    for (uint32_t edge = 0; is_whole && edge < fabric->n_edges; edge++)
        if (edge_tier(fabric, edge) != NO_TIER) {
            place_of(drawing, link_of_edge(fabric, edge)->a);
            place_of(drawing, link_of_edge(fabric, edge)->b);
        }
    for (size_t i = 0; i < diagnosis->n_suspects; i++) {
        const struct suspect *suspect = &diagnosis->suspects[i];
        for (uint32_t edge = suspect->edge; edge != NO_EDGE;
             edge = diagnosis->columns.next_alike[edge])
            draw_edge(drawing, edge,
                      suspect->confidence > PROBE_LIKELY
                          ? probe_confidence_name(suspect->confidence)
                          : probe_fault_name(suspect->fault));
    }
    for (uint32_t edge = 0; is_whole && edge < fabric->n_edges; edge++)
        draw_edge(drawing, edge, edge_is_unknown(outcome->plan, diagnosis, edge) ? "unknown" : "");
    for (size_t i = 0; i < diagnosis->n_suspects && i < MAX_SUSPECTS_DRAWN; i++)
        draw_evidence(drawing, outcome, diagnosis->suspects[i].edge);
}

static json_t *json_of_drawing(const struct probe_outcome *outcome)
{
    const struct probe_fabric *fabric = &outcome->plan->fabric;
    bool is_whole = fabric->n_edges <= MAX_EDGES_DRAWN;
    struct drawing drawing = {
        .fabric = fabric,
        .places = array_aligned(fabric->topology->n_nodes, sizeof *drawing.places),
        .drawn = array_aligned(fabric->n_edges, sizeof *drawing.drawn),
    };
    if (drawing.places && drawing.drawn) {
        drawing.nodes = json_array();
        drawing.links = json_array();
        draw_fabric(&drawing, outcome, is_whole);
    }
    free(drawing.places);
    free(drawing.drawn);
    return json_pack("{sb so so}", "whole", is_whole, "nodes", drawing.nodes, "links",
                     drawing.links);
}

/* The lists that have no limit give way to counts. */
static json_t *json_of_brief(const struct probe_outcome *outcome, size_t n_listed)
{
    struct diagnosis first = *outcome->diagnosis;
    struct probe_outcome brief = *outcome;
    first.n_suspects = n_listed;
    brief.diagnosis = &first;
    json_t *root = json_of_diagnosis(&brief);
    json_object_del(json_object_get(root, "probes"), "unexplained");
    json_object_del(json_object_get(root, "links"), "unknown");
    for (size_t i = 0; root && i < n_listed; i++) {
        json_t *suspect = json_array_get(json_object_get(root, "suspects"), i);
        size_t n_probes = json_array_size(json_object_get(suspect, "probes"));
        json_object_set_new(suspect, "probes", json_integer((json_int_t)n_probes));
    }
    return root;
}

bool write_suspects_page(const char *path, const struct probe_outcome *outcome,
                         struct cw_error *err)
{
    const struct diagnosis *diagnosis = outcome->diagnosis;
    size_t n_listed = (size_t)cw_min((int64_t)diagnosis->n_suspects, MAX_LISTED_SUSPECTS);
    json_t *data = json_pack("{so so s{si si si}}", "diagnosis", json_of_brief(outcome, n_listed),
                             "drawing", json_of_drawing(outcome), "counts", "unexplained",
                             (int)diagnosis->n_unexplained, "unknown", (int)diagnosis->n_unknown,
                             "omitted", (int)(diagnosis->n_suspects - n_listed));
    bool ok = html_write(path, "probes", data, err);
    json_decref(data);
    return ok;
}
