#include "fabric/span_walk.h"

#include <stdlib.h>

#include "base/array.h"

#define NO_TRAIL 0

/* A path from the source, as its last link and the trail before that. Trail 0 has no links. */
struct trail {
    uint64_t byte_time;
    cw_time delay; /* of all its links */
    uint32_t before;
    uint32_t rival; /* the next trail to the same node */
};

/* A node that the walk has reached. */
struct stop {
    uint32_t node;
    uint32_t trails;
    cw_time least_delay;
};

struct span_walk {
    const struct routes *routes;
    struct wire_format format;
    uint32_t *stop_of; /* by node; stale unless that stop names the node */
    struct stop *stops;
    uint32_t n_stops;
    struct trail *trails;
    size_t n_trails, trail_capacity;
    bool too_many; /* so the trails are given up */
};

struct span_walk *span_walk_new(const struct routes *routes, struct wire_format format)
{
    struct span_walk *walk = malloc(sizeof *walk);
    if (!walk)
        return NULL;
    *walk = (struct span_walk){
        .routes = routes,
        .format = format,
        .stop_of = array_aligned(routes->topology->n_nodes, sizeof *walk->stop_of),
        .stops = array_aligned(routes->topology->n_switches + 2, sizeof *walk->stops),
    };
    if (walk->stop_of && walk->stops && ARRAY_RESERVE(walk->trails, walk->trail_capacity, 1))
        return walk;
    span_walk_free(walk);
    return NULL;
}

void span_walk_free(struct span_walk *walk)
{
    if (!walk)
        return;
    free(walk->stop_of);
    free(walk->stops);
    free(walk->trails);
    free(walk);
}

static struct stop *stop_at(struct span_walk *walk, uint32_t node)
{
    uint32_t *index = &walk->stop_of[node];
    if (*index >= walk->n_stops || walk->stops[*index].node != node) {
        *index = walk->n_stops++;
        walk->stops[*index] = (struct stop){ node, NO_TRAIL, CW_NEVER };
    }
    return &walk->stops[*index];
}

/* For trails of one length. */
static bool is_as_good(const struct trail *trails, const struct trail *a, const struct trail *b)
{
    if (a->delay > b->delay)
        return false;
    for (; a != b; a = &trails[a->before], b = &trails[b->before])
        if (a->byte_time > b->byte_time)
            return false;
    return true;
}

static bool offer_trail(struct span_walk *walk, struct stop *stop, struct trail trail)
{
    uint32_t n_kept = 0;
    for (uint32_t *place = &stop->trails; *place != NO_TRAIL;) {
        struct trail *rival = &walk->trails[*place];
        if (is_as_good(walk->trails, rival, &trail))
            return true;
        if (is_as_good(walk->trails, &trail, rival)) {
            *place = rival->rival;
        } else {
            place = &rival->rival;
            n_kept++;
        }
    }
    walk->too_many |= n_kept == MAX_SPAN_PATHS || walk->n_trails == UINT32_MAX;
    if (!ARRAY_RESERVE(walk->trails, walk->trail_capacity, walk->n_trails + 1))
        return false;
    trail.rival = stop->trails;
    stop->trails = (uint32_t)walk->n_trails;
    walk->trails[walk->n_trails++] = trail;
    return true;
}

static bool cross_link(struct span_walk *walk, const struct stop *from, uint32_t peer,
                       uint64_t byte_time, cw_time delay)
{
    struct stop *to = stop_at(walk, peer);
    to->least_delay = cw_min(to->least_delay, from->least_delay + delay);
    /* The source's list is just trail 0. */
    for (uint32_t i = from->trails; !walk->too_many;) {
        struct trail longer = { byte_time, walk->trails[i].delay + delay, i, NO_TRAIL };
        if (!offer_trail(walk, to, longer))
            return false;
        i = walk->trails[i].rival;
        if (i == NO_TRAIL)
            break;
    }
    return true;
}

/* What follows from a link's rate. It takes two divisions, and the next link is usually alike. */
struct pace {
    int64_t rate;
    uint64_t byte_time;
    double packet_rate;
};

static struct pace widen_cut(struct cut *cut, int64_t rate, const struct wire_format *format)
{
    uint64_t byte_time = wire_byte_time(rate);
    cut->fastest = (uint64_t)cw_min((int64_t)cut->fastest, (int64_t)byte_time);
    cut->slowest = (uint64_t)cw_max((int64_t)cut->slowest, (int64_t)byte_time);
    cw_time time =
        wire_time(byte_time, (uint32_t)(format->payload + format->header), format->whole_ns);
    return (struct pace){ rate, byte_time, 1 / (double)time };
}

/* Leaves the stops from `first` on, which are all equally far from the source. */
static bool cross_cut(struct span_walk *walk, uint32_t first, uint32_t dst,
                      struct packed_span *span, struct cut *cut)
{
    const struct topology *topology = walk->routes->topology;
    uint32_t n_links = 0;
    uint16_t ports[MAX_PORTS];
    struct pace pace = { 0 };
    double packet_rate = 0;
    *cut = (struct cut){ .fastest = INT64_MAX };
    for (uint32_t i = first, end = walk->n_stops; i < end; i++) {
        const struct stop *from = &walk->stops[i];
        uint32_t count = routes_next_ports(walk->routes, from->node, dst, ports);
        for (uint32_t j = 0; j < count; j++, n_links++) {
            const struct link_end *port = topology_port(topology, from->node, ports[j]);
            const struct link *link = &topology->links[port->link];
            if (link->rate != pace.rate)
                pace = widen_cut(cut, link->rate, &walk->format);
            packet_rate += pace.packet_rate;
            if (!cross_link(walk, from, port->peer, pace.byte_time, link->delay))
                return false;
        }
    }
    cut->pace = 1 / packet_rate;
    span->branches |= n_links > 1;
    return true;
}

void packed_span_use_best_links(struct packed_span *span)
{
    span->n_paths = 1;
    *packed_span_delays(span) = span->least_delay;
    for (uint32_t hop = 0; hop < span->n_links; hop++)
        packed_span_byte_times(span)[hop] = span->cuts[hop].fastest;
}

static void copy_trails(const struct trail *trails, uint32_t first, struct packed_span *span)
{
    span->n_paths = 0;
    for (uint32_t i = first; i != NO_TRAIL; i = trails[i].rival)
        packed_span_delays(span)[span->n_paths++] = trails[i].delay;
    uint64_t *byte_times = packed_span_byte_times(span);
    for (uint32_t i = first; i != NO_TRAIL; i = trails[i].rival, byte_times += span->n_links)
        for (uint32_t hop = span->n_links, at = i; hop-- > 0; at = trails[at].before)
            byte_times[hop] = trails[at].byte_time;
}

bool span_walk(struct span_walk *walk, uint32_t src, uint32_t dst, struct packed_span *span)
{
    walk->trails[0] = (struct trail){ 0 };
    walk->n_trails = 1;
    walk->n_stops = 0;
    walk->too_many = false;
    stop_at(walk, src)->least_delay = 0;
    span->branches = false;
    for (uint32_t hop = 0, first = 0; hop < span->n_links; hop++) {
        uint32_t next_first = walk->n_stops;
        if (!cross_cut(walk, first, dst, span, &span->cuts[hop]))
            return false;
        first = next_first;
    }
    const struct stop *last = stop_at(walk, dst);
    span->least_delay = last->least_delay;
    if (walk->too_many)
        packed_span_use_best_links(span);
    else
        copy_trails(walk->trails, last->trails, span);
    return true;
}
