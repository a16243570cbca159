#include "sim/engine/layout.h"

#include <stdlib.h>

/* About as many busy links as a second-level cache holds the state and packets of. */
#define LINKS_IN_CACHE 600

struct builder {
    struct layout *layout;
    struct model *model;
    uint32_t *scratch; /* by node */
};

/* NULL if another rank holds it. */
static struct lane *lane_of_node(const struct builder *builder, uint32_t node)
{
    uint16_t owner = builder->layout->partition.owners[node];
    return owner == ON_OTHER_RANK ? NULL : &builder->layout->lanes[owner];
}

/* Numbers the stations of each lane in the order of the nodes, but keeps groups together. */
static void number_stations(struct builder *builder)
{
    const uint32_t *leaders = builder->layout->partition.leaders;
    uint32_t n_nodes = builder->model->topology->n_nodes, *next_in_group = builder->scratch;
    for (uint32_t node = 0; node < n_nodes; node++)
        next_in_group[leaders[node]]++;
    for (uint32_t node = 0; node < n_nodes; node++) {
        struct lane *lane = lane_of_node(builder, node);
        if (!lane) { /* a ghost names it by its node */
            builder->layout->station_of[node] = node;
            continue;
        }
        if (leaders[node] == node) {
            uint32_t size = next_in_group[node];
            next_in_group[node] = lane->n_stations;
            lane->n_stations += size;
        }
        builder->layout->station_of[node] = next_in_group[leaders[node]]++;
    }
}

static void place_station(struct builder *builder, struct lane *lane, uint32_t node)
{
    const struct model *model = builder->model;
    const struct node *facts = &model->topology->nodes[node];
    bool grouped = false;
    for (uint32_t i = 0; i < facts->n_ports; i++)
        grouped |= model->ports[facts->first_port + i].short_link;
    lane->stations[lane->station_of[node]] = (struct station){
        .node = facts->is_switch ? (void *)model_switch(model, node) : model_host(model, node),
        .group = grouped ? builder->layout->partition.leaders[node] : NO_GROUP,
        .is_switch = facts->is_switch,
        .has_one_link = facts->n_ports == 1,
    };
}

/* Points each port of the lane at its neighbour's inbox, making ghosts as they are needed. */
static bool connect_ports(struct builder *builder, struct lane *lane)
{
    const struct topology *topology = builder->model->topology;
    uint32_t *inbox_of = builder->scratch;
    size_t capacity = 0;
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        inbox_of[node] = lane_of_node(builder, node) == lane ? lane->station_of[node] : NO_NODE;
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        if (lane_of_node(builder, node) != lane)
            continue;
        place_station(builder, lane, node);
        const struct node *facts = &topology->nodes[node];
        for (uint32_t port = facts->first_port; port < facts->first_port + facts->n_ports; port++) {
            uint32_t peer = topology->ports[port].peer,
                     owner = builder->layout->partition.owners[peer];
            if (inbox_of[peer] == NO_NODE) {
                if (!ARRAY_RESERVE(lane->ghosts, capacity, lane->n_ghosts + 1))
                    return false;
                inbox_of[peer] = lane->n_stations + lane->n_ghosts;
                lane->ghosts[lane->n_ghosts++] = (struct ghost){ owner, lane->station_of[peer] };
                if (owner != ON_OTHER_RANK)
                    lane->outboxes[2 * (size_t)owner].capacity++;
            }
            builder->model->ports[port].inbox = inbox_of[peer];
        }
    }
    return true;
}

static bool make_boxes(struct lane *lane)
{
    uint32_t n_inboxes = lane->n_stations + lane->n_ghosts;
    for (unsigned i = 0; i < N_SLOTS; i++) {
        lane->slots[i].inboxes = array_aligned(n_inboxes, sizeof(struct inbox));
        if (!lane->slots[i].inboxes || !bitset_init(&lane->slots[i].due, n_inboxes))
            return false;
    }
    for (unsigned i = 0; i < 2 * lane->n_lanes; i++) {
        struct outbox *outbox = &lane->outboxes[i];
        outbox->capacity = lane->outboxes[i - i % 2].capacity;
        outbox->items = array_aligned(outbox->capacity, sizeof *outbox->items);
        if (!outbox->items)
            return false;
    }
    return true;
}

static bool build_lane(struct builder *builder, unsigned index)
{
    struct layout *layout = builder->layout;
    struct lane *lane = &layout->lanes[index];
    layout->workers[index] = &lane->worker;
    lane->worker.driver = &lane_ops;
    lane->index = index;
    lane->n_lanes = layout->n_lanes;
    lane->next_event = CW_NEVER;
    lane->prefetches = builder->model->topology->n_links > LINKS_IN_CACHE;
    lane->station_of = layout->station_of;
    lane->wakes = lane->group.members = lane->lines.heads = TIMERS_EMPTY;
    lane->chunks.depot = &layout->depot;
    lane->lane_of = layout->partition.owners;
    lane->received = layout->received;
    if (layout->received &&
        !(lane->letters = array_aligned(layout->n_ranks, sizeof *lane->letters)))
        return false;
    lane->stations = array_aligned(lane->n_stations, sizeof *lane->stations);
    lane->outboxes = array_aligned(2 * (size_t)lane->n_lanes, sizeof *lane->outboxes);
    lane->incoming = array_aligned(2 * (size_t)lane->n_lanes, sizeof(struct outbox *));
    return lane->stations && lane->outboxes && lane->incoming &&
           timers_reserve(&lane->wakes, lane->n_stations) &&
           timers_reserve(&lane->group.members, lane->n_stations) && connect_ports(builder, lane) &&
           make_boxes(lane);
}

static bool build_lanes(struct builder *builder)
{
    struct layout *layout = builder->layout;
    unsigned n_lanes = builder->layout->partition.n_parts;
    layout->lanes = array_aligned(n_lanes, sizeof *layout->lanes);
    layout->workers = array_aligned(n_lanes, sizeof(struct worker *));
    if (!layout->lanes || !layout->workers)
        return false;
    layout->n_ranks = ranks_count(builder->model->ranks);
    if (builder->model->ranks &&
        !(layout->received = calloc(layout->n_ranks, sizeof *layout->received)))
        return false;
    layout->n_lanes = n_lanes;
    number_stations(builder);
    for (unsigned i = 0; i < n_lanes; i++)
        if (!build_lane(builder, i))
            return false;
    for (unsigned i = 0; i < n_lanes; i++)
        for (unsigned box = 0; box < 2 * n_lanes; box++)
            layout->lanes[i].incoming[box] = &layout->lanes[box / 2].outboxes[2 * i + box % 2];
    return true;
}

bool layout_build(struct layout *layout, struct model *model, unsigned n_lanes,
                  struct cw_error *err)
{
    uint32_t n_nodes = model->topology->n_nodes;
    *layout = (struct layout){ .station_of = calloc(n_nodes, sizeof *layout->station_of),
                               .depot = CHUNK_DEPOT_EMPTY };
    struct builder builder = { layout, model, .scratch = calloc(n_nodes, sizeof *builder.scratch) };
    bool ok = layout->station_of && builder.scratch &&
              partition_make(&layout->partition, model, n_lanes) && build_lanes(&builder);
    ok = ok ? model_attach(model, layout->workers, layout->n_lanes, layout->partition.owners, err)
            : fail_no_memory(err);
    free(builder.scratch);
    return ok;
}

static void free_letters(struct blob *letters, unsigned count)
{
    for (unsigned i = 0; letters && i < count; i++)
        free(letters[i].bytes);
    free(letters);
}

static void lane_free(struct lane *lane)
{
    for (unsigned i = 0; i < N_SLOTS; i++) {
        free(lane->slots[i].inboxes);
        bitset_free(&lane->slots[i].due);
    }
    for (unsigned i = 0; lane->outboxes && i < 2 * lane->n_lanes; i++)
        free(lane->outboxes[i].items);
    free(lane->outboxes);
    free(lane->incoming);
    free(lane->stations);
    free(lane->ghosts);
    timers_free(&lane->wakes);
    group_free(&lane->group);
    delay_lines_free(&lane->lines);
    arrivals_free(&lane->arrivals);
    worker_free(&lane->worker);
}

void layout_free(struct layout *layout)
{
    for (unsigned i = 0; i < layout->n_lanes; i++) {
        lane_free(&layout->lanes[i]);
        free_letters(layout->lanes[i].letters, layout->n_ranks);
    }
    free_letters(layout->received, layout->n_ranks);
    partition_free(&layout->partition);
    free(layout->lanes);
    free(layout->workers);
    free(layout->station_of);
    chunk_depot_free(&layout->depot);
}
