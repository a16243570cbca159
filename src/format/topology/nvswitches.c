/* SimAI draws NVLink as switches and links. Here it is a property of a server. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "fabric/servers.h"
#include "format/topology/readers.h"

struct member {
    uint32_t parent; /* towards the node that stands for its server */
    uint32_t number; /* in the folded topology */
    int64_t nvlink_rate;
};

struct fold {
    const struct topology *graph;
    const bool *is_nvswitch;
    struct import *import;
    struct member *members; /* by node of the graph */
};

static uint32_t server_of(struct member *members, uint32_t node)
{
    while (members[node].parent != node)
        node = members[node].parent = members[members[node].parent].parent;
    return node;
}

static bool is_nvlink(const struct fold *fold, const struct link *link)
{
    return fold->is_nvswitch[link->a] || fold->is_nvswitch[link->b];
}

static bool join_servers(struct fold *fold, struct cw_error *err)
{
    struct member *members = fold->members;
    struct import *import = fold->import;
    for (uint32_t node = 0; node < fold->graph->n_nodes; node++)
        members[node].parent = node;
    for (uint32_t i = 0; i < fold->graph->n_links; i++) {
        const struct link *link = &fold->graph->links[i];
        if (!is_nvlink(fold, link))
            continue;
        uint32_t other = fold->is_nvswitch[link->a] ? link->b : link->a;
        if (fold->graph->nodes[other].is_switch && !fold->is_nvswitch[other])
            return fail_at(err, import->file,
                           "a link joins an NVSwitch to switch %" PRIu32
                           ", but NVLink carries no fabric traffic; remove the link",
                           other);
        members[server_of(members, link->a)].parent = server_of(members, link->b);
        members[other].nvlink_rate += link->rate;
        import->nvlink_delay = cw_max(import->nvlink_delay, 2 * link->delay);
    }
    return true;
}

static void choose_rate(const struct fold *fold)
{
    struct import *import = fold->import;
    int64_t least = 0, most = 0;
    for (uint32_t node = 0; node < fold->graph->n_nodes; node++) {
        int64_t rate = fold->members[node].nvlink_rate;
        if (fold->is_nvswitch[node] || !rate)
            continue;
        least = least ? cw_min(least, rate) : rate;
        most = cw_max(most, rate);
    }
    import->nvlink_rate = least;
    if (least != most && import->config->nvlink_rate == CW_AUTO)
        notes_add(import->warnings, import->file,
                  "the GPUs' NVLink rates differ, from %s to %s: assumed the least for all; change "
                  "it with --set import.nvlink_rate=VALUE",
                  format_exact(least, DIM_RATE).text, format_exact(most, DIM_RATE).text);
}

/* A node that moves down keeps the file's number as its name. */
static bool copy_fabric(const struct fold *fold, struct cw_error *err)
{
    struct topology *topology = fold->import->topology;
    for (uint32_t node = 0; node < fold->graph->n_nodes; node++) {
        if (fold->is_nvswitch[node])
            continue;
        uint32_t number = fold->members[node].number = topology->n_nodes;
        bool is_switch = fold->graph->nodes[node].is_switch;
        struct short_text name = format_decimal(node, 1);
        if (!topology_add_node(topology, number == node ? NULL : name.text, is_switch, err))
            return false;
        topology->nodes[number].server = is_switch ? 0 : server_of(fold->members, node) + 1;
    }
    for (uint32_t i = 0; i < fold->graph->n_links; i++) {
        struct link link = fold->graph->links[i];
        if (is_nvlink(fold, &link))
            continue;
        link.a = fold->members[link.a].number;
        link.b = fold->members[link.b].number;
        if (!topology_add_link(topology, link, err))
            return false;
    }
    return servers_renumber(topology, err);
}

bool fold_nvswitches(const struct topology *graph, const bool *is_nvswitch, struct import *import,
                     struct cw_error *err)
{
    struct fold fold = { graph, is_nvswitch, import,
                         array_aligned(graph->n_nodes, sizeof *fold.members) };
    if (!fold.members)
        return fail_no_memory(err);
    bool ok = join_servers(&fold, err) && copy_fabric(&fold, err);
    if (ok)
        choose_rate(&fold);
    free(fold.members);
    return ok;
}
