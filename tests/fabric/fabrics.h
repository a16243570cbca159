/* Fabrics for tests: from a SPEC, link by link, or at random. */
#ifndef FABRIC_FABRICS_H
#define FABRIC_FABRICS_H

#include "base/array.h"
#include "fabric/generate.h"
#include "fabric/routes.h"
#include "support/check.h"

#define GBPS INT64_C(1000000000)
#define MOST_NODES 256

/* Start from zero. It must not move once it has routes. */
struct test_fabric {
    struct topology topology;
    struct routes routes;
};

static inline void fabric_from_spec(struct test_fabric *fabric, const char *spec)
{
    struct cw_error err;
    assert_ok(topology_generate(spec, &fabric->topology, &err));
    assert_ok(routes_build(&fabric->routes, &fabric->topology, NULL, &err));
}

/* Hosts first. */
static inline void fabric_nodes(struct test_fabric *fabric, uint32_t n_hosts, uint32_t n_switches)
{
    struct cw_error err;
    for (uint32_t i = 0; i < n_hosts + n_switches; i++)
        assert_ok(topology_add_node(&fabric->topology, NULL, i >= n_hosts, &err));
}

static inline void fabric_cable(struct test_fabric *fabric, uint32_t a, uint32_t b, int64_t rate,
                                cw_time delay)
{
    struct cw_error err;
    assert_ok(topology_add_link(&fabric->topology, (struct link){ a, b, rate, delay, 0 }, &err));
}

static inline void fabric_link(struct test_fabric *fabric, uint32_t a, uint32_t b)
{
    fabric_cable(fabric, a, b, 100 * GBPS, CW_US);
}

static inline void fabric_finish(struct test_fabric *fabric, const bool *link_down)
{
    struct cw_error err;
    assert_ok(topology_finish(&fabric->topology, &err));
    assert_ok(routes_build(&fabric->routes, &fabric->topology, link_down, &err));
}

static inline void fabric_free(struct test_fabric *fabric)
{
    routes_free(&fabric->routes);
    topology_free(&fabric->topology);
}

struct random_design {
    uint32_t n_nodes;        /* at most MOST_NODES */
    uint32_t max_host_links; /* with 1, no cable joins two hosts */
    bool vary_hosts, vary_core;
};

static inline void fabric_random_cable(struct test_fabric *fabric, uint32_t a, uint32_t b,
                                       bool vary, struct cw_random *random)
{
    static const int64_t rates[] = { 7 * GBPS, 25 * GBPS, 100 * GBPS, 400 * GBPS };
    if (a != b && vary)
        fabric_cable(fabric, a, b, rates[cw_random_below(random, ARRAY_COUNT(rates))],
                     300 * CW_NS * cw_random_below(random, 4));
    else if (a != b)
        fabric_link(fabric, a, b);
}

/* Hosts and switches mixed, parallel cables, links that are down, and often several parts. */
static inline void fabric_at_random(struct test_fabric *fabric, struct random_design design,
                                    struct cw_random *random)
{
    struct cw_error err;
    uint32_t switches[MOST_NODES], n_switches = 0;
    for (uint32_t i = 0; i < design.n_nodes; i++) {
        bool is_switch = i == 0 || cw_random_below(random, 2);
        assert_ok(topology_add_node(&fabric->topology, NULL, is_switch, &err));
        if (is_switch)
            switches[n_switches++] = i;
    }
    for (uint32_t i = 0; i < design.n_nodes; i++) {
        bool is_switch = fabric->topology.nodes[i].is_switch;
        uint32_t count = 1 + cw_random_below(random, is_switch ? 4 : design.max_host_links);
        while (count--) {
            uint32_t peer = switches[cw_random_below(random, n_switches)];
            if (!is_switch && design.max_host_links > 1 && cw_random_below(random, 6) == 0)
                peer = cw_random_below(random, design.n_nodes);
            fabric_random_cable(fabric, i, peer, is_switch ? design.vary_core : design.vary_hosts,
                                random);
        }
    }
    bool down[8 * MOST_NODES];
    uint32_t tenths_down = cw_random_below(random, 5);
    for (uint32_t i = 0; i < fabric->topology.n_links; i++)
        down[i] = cw_random_below(random, 10) < tenths_down;
    fabric_finish(fabric, down);
}

#endif
