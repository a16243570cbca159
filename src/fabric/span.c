/*
 * In most fabrics a span follows from the distance alone. The others are walked, once for each
 * pair of attachments: hosts with like links to the same nodes have the same attachment.
 */
#include "fabric/span.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/intern.h"
#include "fabric/span_walk.h"

/* These bound the memory at about 40 MB. What is forgotten is walked again. */
#define MAX_MEMOS (UINT64_C(1) << 20)
#define MAX_SPAN_WORDS (UINT64_C(1) << 21)

struct host_link {
    int64_t peer, rate;
    cw_time delay;
};

struct memo {
    uint32_t src, dst; /* attachments; 0 if it is unused */
    uint32_t span;
};

struct span_finder {
    const struct routes *routes;
    struct wire_format format;
    bool uniform_core;
    const struct link *core_link;
    uint64_t *scratch; /* a packed span */
    size_t scratch_capacity;

    /* Made for the first walk. */
    struct span_walk *walk;
    uint32_t
        *attachment_of; /* by node: its number in `attachments` plus 1, or 0 if not yet known */
    struct host_link *host_links;
    struct intern_pool attachments, spans;
    struct memo *memos;
    size_t n_memos;
};

struct span_finder *span_finder_new(const struct routes *routes, struct wire_format format)
{
    struct span_finder *finder = malloc(sizeof *finder);
    if (!finder)
        return NULL;
    *finder = (struct span_finder){ .routes = routes, .format = format, .uniform_core = true };
    const struct topology *topology = routes->topology;
    for (uint32_t i = 0; i < topology->n_links; i++) {
        const struct link *link = &topology->links[i], *other = finder->core_link;
        if (!topology->nodes[link->a].is_switch || !topology->nodes[link->b].is_switch)
            continue;
        finder->uniform_core &=
            !other || (other->rate == link->rate && other->delay == link->delay);
        finder->core_link = link;
    }
    return finder;
}

void span_finder_free(struct span_finder *finder)
{
    if (!finder)
        return;
    free(finder->scratch);
    span_walk_free(finder->walk);
    free(finder->attachment_of);
    free(finder->host_links);
    intern_free(&finder->attachments);
    intern_free(&finder->spans);
    free(finder->memos);
    free(finder);
}

const struct link *span_core_link(const struct span_finder *finder)
{
    return finder->uniform_core ? finder->core_link : NULL;
}

static struct packed_span *blank_span(struct span_finder *finder, uint32_t n_links,
                                      uint32_t n_paths)
{
    size_t n_words = packed_span_size(n_links, n_paths) / sizeof *finder->scratch;
    if (!ARRAY_RESERVE(finder->scratch, finder->scratch_capacity, n_words))
        return NULL;
    struct packed_span *span = (struct packed_span *)finder->scratch;
    *span = (struct packed_span){ .n_links = n_links, .n_paths = n_paths };
    return span;
}

static const struct link *first_link_of(const struct topology *topology, uint32_t host)
{
    return &topology->links[topology_port(topology, host, 0)->link];
}

/* All the paths are alike, and a host's only link is the narrowest cut. */
static bool is_plain(const struct span_finder *finder, uint32_t src, uint32_t dst)
{
    const struct topology *topology = finder->routes->topology;
    return finder->uniform_core && topology->nodes[src].n_ports == 1 &&
           topology->nodes[dst].n_ports == 1 && finder->routes->targets[src].n_links == 1 &&
           (!finder->core_link ||
            finder->core_link->rate >=
                cw_min(first_link_of(topology, src)->rate, first_link_of(topology, dst)->rate));
}

static bool branches(const struct routes *routes, uint32_t src, uint32_t dst)
{
    for (uint32_t node = topology_port(routes->topology, src, 0)->peer; node != dst;) {
        struct switch_routes own = routes_of_switch(routes, node);
        struct cw_next_hops hops = routes_lookup(&own, dst);
        if (hops.count != 1)
            return true;
        node = topology_port(routes->topology, node, hops.ports[0])->peer;
    }
    return false;
}

static struct cut cut_of_link(const struct span_finder *finder, const struct link *link)
{
    uint64_t byte_time = wire_byte_time(link->rate);
    uint32_t full_size = (uint32_t)(finder->format.payload + finder->format.header);
    return (struct cut){ byte_time, byte_time,
                         (double)wire_time(byte_time, full_size, finder->format.whole_ns) };
}

/* It gives the core's cuts one link each, which changes no bound: the host's is no wider. */
static const struct packed_span *plain_span(struct span_finder *finder, uint32_t src, uint32_t dst)
{
    const struct routes *routes = finder->routes;
    struct packed_span *span = blank_span(finder, routes_distance(routes, src, dst), 1);
    if (!span)
        return NULL;
    const struct link *first = first_link_of(routes->topology, src);
    const struct link *last = first_link_of(routes->topology, dst);
    const struct link *core = finder->core_link ? finder->core_link : first;
    struct cut core_cut = cut_of_link(finder, core);
    for (uint32_t hop = 1; hop + 1 < span->n_links; hop++)
        span->cuts[hop] = core_cut;
    span->cuts[0] = cut_of_link(finder, first);
    span->cuts[span->n_links - 1] = cut_of_link(finder, last);
    span->branches = branches(routes, src, dst);
    span->least_delay = first->delay + (span->n_links - 2) * core->delay + last->delay;
    packed_span_use_best_links(span);
    return span;
}

static bool prepare_walks(struct span_finder *finder)
{
    const struct routes *routes = finder->routes;
    if (!finder->n_memos) {
        finder->n_memos = 1024;
        while (finder->n_memos < MAX_MEMOS && finder->n_memos / 8 / routes->n_sets < routes->n_sets)
            finder->n_memos *= 2;
        finder->walk = span_walk_new(routes, finder->format);
        finder->attachment_of = calloc(routes->topology->n_nodes, sizeof *finder->attachment_of);
        finder->host_links = calloc(MAX_PORTS, sizeof *finder->host_links);
        finder->memos = calloc(finder->n_memos, sizeof *finder->memos);
    }
    return finder->walk && finder->attachment_of && finder->host_links && finder->memos;
}

/* 0 without memory. */
static uint32_t attachment_of(struct span_finder *finder, uint32_t host)
{
    if (finder->attachment_of[host])
        return finder->attachment_of[host];
    const struct topology *topology = finder->routes->topology;
    size_t count = 0;
    for (uint32_t port = 0; port < topology->nodes[host].n_ports; port++) {
        const struct link_end *end = topology_port(topology, host, port);
        const struct link *link = &topology->links[end->link];
        if (!finder->routes->link_down[end->link])
            finder->host_links[count++] = (struct host_link){ end->peer, link->rate, link->delay };
    }
    uint32_t number =
        intern_add(&finder->attachments, finder->host_links, count * sizeof *finder->host_links);
    return finder->attachment_of[host] = number == NOT_INTERNED ? 0 : number + 1;
}

/* Returns the span's number in `spans`. */
static uint32_t walk_and_keep(struct span_finder *finder, uint32_t src, uint32_t dst)
{
    if (finder->spans.n_words > MAX_SPAN_WORDS) {
        intern_free(&finder->spans);
        memset(finder->memos, 0, finder->n_memos * sizeof *finder->memos);
    }
    struct packed_span *span =
        blank_span(finder, routes_distance(finder->routes, src, dst), MAX_SPAN_PATHS);
    if (!span || !span_walk(finder->walk, src, dst, span))
        return NOT_INTERNED;
    return intern_add(&finder->spans, span, packed_span_size(span->n_links, span->n_paths));
}

static const struct packed_span *walked_span(struct span_finder *finder, uint32_t src, uint32_t dst)
{
    if (!prepare_walks(finder))
        return NULL;
    uint32_t from = attachment_of(finder, src), to = attachment_of(finder, dst);
    if (!from || !to)
        return NULL;
    struct memo *memo = &finder->memos[cw_mix64((uint64_t)from << 32 | to) & (finder->n_memos - 1)];
    if (memo->src != from || memo->dst != to) {
        uint32_t number = walk_and_keep(finder, src, dst);
        if (number == NOT_INTERNED)
            return NULL;
        *memo = (struct memo){ from, to, number };
    }
    return intern_bytes(&finder->spans, memo->span);
}

bool span_find(struct span_finder *finder, uint32_t src, uint32_t dst, struct span *span)
{
    const struct packed_span *packed =
        is_plain(finder, src, dst) ? plain_span(finder, src, dst) : walked_span(finder, src, dst);
    if (!packed)
        return false;
    const cw_time *delays = (const cw_time *)(packed->cuts + packed->n_links);
    *span = (struct span){ .n_links = packed->n_links,
                           .n_paths = packed->n_paths,
                           .branches = packed->branches,
                           .least_delay = packed->least_delay,
                           .cuts = packed->cuts,
                           .delays = delays,
                           .byte_times = (const uint64_t *)(delays + packed->n_paths) };
    return true;
}
