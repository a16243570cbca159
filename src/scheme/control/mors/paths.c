/*
 * A flow's table has a source port for each candidate path. It comes from the switches' hash or,
 * with `learn` and once telemetry has contradicted it, from probes.
 */
#include "scheme/control/mors/state.h"

#define MAX_PORTS_TRIED 4096

struct route {
    uint32_t n_links;
    uint32_t links[MORS_MAX_LINKS];
};

/* ---- The table ---- */

static struct mors_link *use_link(struct mors_planner *planner, uint32_t number)
{
    struct mors_link *link = planner->link_of[number];
    if (!link) {
        if (!ARRAY_RESERVE(planner->links, planner->link_capacity, planner->n_links + 1))
            return NULL;
        link = mors_link_new(planner->config, number, &planner->controller->links[number],
                             planner->slot);
        if (!link)
            return NULL;
        planner->link_of[number] = planner->links[planner->n_links++] = link;
    }
    mors_link_advance(link, planner->slot);
    if (!link->n_users++)
        link->probed_at = link->seen_at;
    return link;
}

static void leave_links(struct mors_path *path)
{
    while (path->n_links)
        path->links[--path->n_links]->n_users--;
}

/* No switch records the first link. */
static bool follows(const struct mors_path *path, const struct route *route, uint32_t from)
{
    for (uint32_t i = from; path->n_links == route->n_links && i < route->n_links; i++)
        if (path->links[i]->number != route->links[i])
            return false;
    return path->n_links == route->n_links;
}

size_t mors_path_of_port(const struct mors_flow *flow, uint16_t port)
{
    for (size_t i = 0; i < flow->n_paths; i++)
        if (flow->paths[i].port == port)
            return i;
    return MORS_NO_PATH;
}

/* The port in use always gets an entry, at another's cost if need be. */
static bool enter(struct mors_planner *planner, struct mors_flow *flow, uint16_t port,
                  const struct route *route)
{
    size_t place = 0;
    while (place < flow->n_paths && !follows(&flow->paths[place], route, 0))
        place++;
    bool is_full = flow->n_paths == (size_t)planner->config->max_paths;
    if (port != flow->port && (place < flow->n_paths || is_full))
        return true;
    if (place == flow->n_paths && is_full)
        place--;
    if (place < flow->n_paths)
        leave_links(&flow->paths[place]);
    else if (!ARRAY_RESERVE(flow->paths, flow->path_capacity, flow->n_paths + 1))
        return false;
    else
        flow->n_paths++;

    struct mors_path *path = &flow->paths[place];
    *path = (struct mors_path){ .port = port };
    for (; path->n_links < route->n_links; path->n_links++)
        if (!(path->links[path->n_links] = use_link(planner, route->links[path->n_links])))
            return false;
    if (port == flow->port)
        flow->current = place;
    /* The present burst may do better now. */
    flow->is_planned &= !flow->is_sending;
    return true;
}

static bool is_incomplete(const struct mors_flow *flow)
{
    return flow->n_paths < flow->paths_wanted && flow->ports_tried < MAX_PORTS_TRIED;
}

static uint16_t next_port(struct mors_flow *flow)
{
    return (uint16_t)(CW_FIRST_PORT + flow->ports_tried++);
}

static bool enter_by_hash(struct mors_planner *planner, struct mors_flow *flow, uint16_t port)
{
    struct route route;
    route.n_links =
        cw_path_of_port(planner->controller, &flow->connection, port, route.links, MORS_MAX_LINKS);
    return !route.n_links || route.n_links > MORS_MAX_LINKS ||
           mors_path_of_port(flow, port) != MORS_NO_PATH || enter(planner, flow, port, &route);
}

bool mors_list_paths(struct mors_planner *planner, struct mors_flow *flow)
{
    flow->paths_wanted = cw_count_paths(planner->controller, &flow->connection,
                                        (uint32_t)planner->config->max_paths);
    if (planner->config->learn)
        return true;
    bool ok = enter_by_hash(planner, flow, flow->port);
    while (ok && is_incomplete(flow))
        ok = enter_by_hash(planner, flow, next_port(flow));
    return ok;
}

void mors_forget_paths(struct mors_flow *flow)
{
    mors_cancel_bookings(flow);
    while (flow->n_paths)
        leave_links(&flow->paths[--flow->n_paths]);
    flow->current = MORS_NO_PATH;
    flow->ports_tried = 0;
}

/* Of several cables from the sender to the first switch, it assumes the first. */
static bool read_route(const struct cw_controller *controller, const struct mors_flow *flow,
                       const struct mors_trail *trail, struct route *route)
{
    const struct cw_link *links = controller->links;
    uint32_t src = flow->connection.src, dst = flow->connection.dst;
    if (trail->n_hops && links[trail->hops[trail->n_hops - 1].link].to != dst)
        return false;
    route->n_links = trail->n_hops + 1;
    for (uint32_t i = 0; i < trail->n_hops; i++)
        route->links[i + 1] = trail->hops[i].link;
    uint32_t neighbour = trail->n_hops ? links[trail->hops[0].link].from : dst;
    for (uint32_t i = controller->first_link[src]; i < controller->first_link[src + 1]; i++) {
        route->links[0] = i;
        if (links[i].to == neighbour)
            return true;
    }
    return false;
}

bool mors_learn_path(struct mors_planner *planner, struct mors_flow *flow,
                     const struct mors_trail *trail)
{
    struct route route;
    if (!read_route(planner->controller, flow, trail, &route))
        return true;
    size_t known = mors_path_of_port(flow, trail->port);
    if (known != MORS_NO_PATH) {
        if (follows(&flow->paths[known], &route, 1))
            return true;
        mors_forget_paths(flow);
        planner->counters[MORS_REBUILDS]++;
    }
    if (!enter(planner, flow, trail->port, &route))
        return false;
    if (trail->port == flow->port)
        mors_review(planner, flow);
    return true;
}

void mors_unmute_paths(struct mors_flow *flow)
{
    for (size_t i = 0; i < flow->n_paths; i++)
        flow->paths[i].is_mute = false;
    flow->muted_at = 0;
}

void mors_mute_path(const struct mors_planner *planner, struct mors_flow *flow)
{
    bool has_other = false;
    for (size_t i = 0; i < flow->n_paths; i++)
        has_other |= i != flow->current && !mors_path_is_excluded(&flow->paths[i]);
    if (!has_other)
        mors_unmute_paths(flow);
    flow->paths[flow->current].is_mute = true;
    flow->muted_at = planner->now;
    flow->is_planned = false;
}

/* ---- Probes ---- */

struct batch {
    uint16_t ports[CW_MAX_PROBES];
    size_t count;
};

static void flush(const struct mors_planner *planner, const struct mors_flow *flow,
                  struct batch *batch)
{
    if (batch->count)
        mors_order(planner, flow, MORS_PROBE, batch->ports, batch->count);
    batch->count = 0;
}

static void add_probe(const struct mors_planner *planner, const struct mors_flow *flow,
                      struct batch *batch, uint16_t port)
{
    batch->ports[batch->count++] = port;
    if (batch->count == CW_MAX_PROBES)
        flush(planner, flow, batch);
}

/* True if one of the path's links is due for a probe; it then counts as probed. */
static bool claim_due_links(struct mors_planner *planner, const struct mors_path *path)
{
    const struct mors_config *config = planner->config;
    bool any = false;
    for (uint32_t i = 1; i < path->n_links; i++) {
        struct mors_link *link = path->links[i];
        bool is_unanswered = link->probed_at > link->seen_at;
        cw_time wait = cw_max(config->probe_gap, is_unanswered ? config->probe_trip : 0);
        if (planner->now - cw_max(link->seen_at, link->probed_at) < wait)
            continue;
        if (is_unanswered && !mors_link_is_excluded(link)) {
            link->probes_lost++;
            planner->counters[MORS_EXCLUSIONS] += mors_link_is_excluded(link);
        }
        link->probed_at = planner->now;
        any = true;
    }
    return any;
}

static void probe_for(struct mors_planner *planner, struct mors_flow *flow)
{
    struct batch batch = { 0 };
    if (flow->current == MORS_NO_PATH)
        add_probe(planner, flow, &batch, flow->port);
    for (int i = 0; i < CW_MAX_PROBES && is_incomplete(flow); i++)
        add_probe(planner, flow, &batch, next_port(flow));
    for (size_t i = 0; i < flow->n_paths; i++)
        if (claim_due_links(planner, &flow->paths[i]))
            add_probe(planner, flow, &batch, flow->paths[i].port);
    flush(planner, flow, &batch);
}

/* Flows take turns to go first, so that a sound link is not always probed through a dead one. */
void mors_send_probes(struct mors_planner *planner)
{
    size_t first = (uint32_t)cw_mix64((uint64_t)planner->slot);
    for (size_t i = 0; i < planner->n_flows; i++)
        probe_for(planner, planner->flows[(first + i) % planner->n_flows]);
}
