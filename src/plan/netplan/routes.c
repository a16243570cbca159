#include "plan/netplan/routes.h"

#include <string.h>

bool np_router_init(struct np_router *router, const struct netplan *plan, struct arena *arena)
{
    *router = (struct np_router){ .plan = plan };
    return ARENA_TAKE(arena, router->steps, plan->n_links) &&
           ARENA_TAKE(arena, router->ranked, plan->n_nodes) &&
           ARENA_TAKE(arena, router->distance, plan->n_nodes) &&
           ARENA_TAKE(arena, router->visits, plan->n_nodes);
}

uint32_t np_across(const struct np_router *router, uint32_t link, uint32_t node)
{
    uint32_t other = np_other_end(&router->plan->links[link], node);
    struct np_failure failure = router->failure;
    bool is_down = (failure.kind == NP_LINK_DOWN && failure.index == link) ||
                   (failure.kind == NP_ROUTER_DOWN && failure.index == other);
    return is_down ? NP_NONE : other;
}

static void rank_neighbours(struct np_router *router, uint32_t node)
{
    struct np_list links = router->plan->nodes[node].router_links;
    router->work += links.count;
    for (uint32_t i = 0; i < links.count; i++) {
        uint32_t other = np_across(router, links.items[i], node);
        if (other == NP_NONE || router->distance[other])
            continue;
        router->distance[other] = router->distance[node] + 1;
        router->visits[other] = (struct np_visit){ 0 };
        router->ranked[router->n_ranked++] = other;
    }
}

static void rank_routers(struct np_router *router, uint32_t to)
{
    while (router->n_ranked)
        router->distance[router->ranked[--router->n_ranked]] = 0;
    router->to = to;
    rank_neighbours(router, to);
    for (uint32_t i = 0; i < router->n_ranked; i++)
        rank_neighbours(router, router->ranked[i]);
}

static void add_step(struct np_router *router, uint32_t link, uint32_t node)
{
    router->steps[router->n_steps++] = (struct np_step){ link, node, 0 };
}

static void step_to_destination(struct np_router *router, uint32_t node)
{
    struct np_list own = router->plan->nodes[node].links;
    struct np_list its = router->plan->nodes[router->to].links;
    bool from_own = own.count <= its.count;
    struct np_list links = from_own ? own : its;
    router->work += links.count;
    for (uint32_t i = 0; i < links.count; i++)
        if (np_across(router, links.items[i], from_own ? node : router->to) ==
            (from_own ? router->to : node))
            add_step(router, links.items[i], node);
}

static void step_to_nearest_routers(struct np_router *router, uint32_t node)
{
    struct np_list links = router->plan->nodes[node].router_links;
    uint32_t first = router->n_steps, least = UINT32_MAX;
    for (uint32_t i = 0; i < links.count; i++) {
        uint32_t other = np_across(router, links.items[i], node);
        if (other == NP_NONE || !router->distance[other] || router->distance[other] > least)
            continue;
        if (router->distance[other] < least)
            router->n_steps = first;
        least = router->distance[other];
        add_step(router, links.items[i], node);
    }
}

static void forward(struct np_router *router, uint32_t node, bool may_be_last)
{
    uint32_t first = router->n_steps;
    if (may_be_last)
        step_to_destination(router, node);
    if (router->n_steps == first)
        step_to_nearest_routers(router, node);
    for (uint32_t i = first; i < router->n_steps; i++) {
        struct np_step *step = &router->steps[i];
        const struct np_link *link = &router->plan->links[step->link];
        struct np_visit *next = &router->visits[np_other_end(link, node)];
        cw_time delay = router->visits[node].delay + link->delay;
        step->share = router->visits[node].share / (router->n_steps - first);
        if (next->share == 0 || delay > next->delay)
            *next = (struct np_visit){ next->share, delay, step->link };
        next->share += step->share;
    }
}

bool np_route(struct np_router *router, uint32_t from, uint32_t to, bool peering)
{
    router->n_steps = 0;
    router->delay = 0;
    if (from == to)
        return true;
    rank_routers(router, to);
    router->visits[from] = (struct np_visit){ .share = 1 };
    router->visits[to] = (struct np_visit){ 0 };
    forward(router, from, peering);
    for (uint32_t i = router->n_ranked; i-- > 0;) {
        uint32_t node = router->ranked[i];
        if (router->visits[node].share > 0)
            forward(router, node, router->distance[node] == 1);
    }
    router->delay = router->visits[to].delay;
    return router->n_steps > 0;
}

void np_route_prefer(struct np_router *router, uint32_t link)
{
    uint32_t reached = NP_NONE;
    for (uint32_t i = 0; i < router->n_steps; i++) {
        struct np_step step = router->steps[i];
        if (step.link != link && step.from != reached)
            continue;
        reached = np_other_end(&router->plan->links[step.link], step.from);
        router->visits[reached].link = step.link;
    }
}

static void flag_neighbours(struct np_router *router, uint32_t node, bool *flags)
{
    struct np_list links = router->plan->nodes[node].links;
    for (uint32_t i = 0; i < links.count; i++)
        flags[np_other_end(&router->plan->links[links.items[i]], node)] = true;
}

void np_routable(struct np_router *router, uint32_t from, bool *flags)
{
    memset(flags, 0, router->plan->n_nodes * sizeof *flags);
    flags[from] = true;
    rank_routers(router, from);
    flag_neighbours(router, from, flags);
    for (uint32_t i = 0; i < router->n_ranked; i++)
        flag_neighbours(router, router->ranked[i], flags);
}
