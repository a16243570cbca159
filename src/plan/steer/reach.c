#include "plan/steer/reach.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/random.h"
#include "fabric/hash_ports.h"
#include "plan/steer/path_graph.h"

#define DRAWS_PER_PAIR 64
/* Of the paths that a random hash would reach. */
#define POLARISED_BELOW 0.9

enum link_mark {
    OFF_PATH,
    ON_PATH,
    REACHED,
};

/* Stops early once it has `enough` paths. */
static bool try_ports(const struct routes *routes, struct hashing hashing, struct five_tuple tuple,
                      double enough, struct pair_reach *reach)
{
    struct intern_pool seen = { 0 };
    bool ok = true;
    reach->count = reach->n_unknown_ports = 0;
    for (tuple.sport = FIRST_SPORT; ok && tuple.sport && (double)reach->count < enough;
         tuple.sport++) {
        struct fabric_path path;
        if (hash_trace(routes, hashing, tuple, &path) == HASH_UNKNOWN) {
            reach->n_unknown_ports++;
            continue;
        }
        uint32_t number = intern_add(&seen, path.ports, path.n_links * sizeof *path.ports);
        ok = number != NOT_INTERNED && ARRAY_RESERVE(reach->paths, reach->capacity, seen.count);
        if (ok && number == reach->count)
            reach->paths[reach->count++] = (struct reached_path){ tuple.sport, 0 };
        if (ok)
            reach->paths[number].n_ports++;
    }
    intern_free(&seen);
    return ok;
}

bool reach_of_pair(const struct routes *routes, struct hashing hashing, struct five_tuple tuple,
                   struct pair_reach *reach, struct cw_error *err)
{
    if (!path_graph_check(routes, tuple.src, tuple.dst, err))
        return false;
    struct path_graph graph;
    bool ok = path_graph_init(&graph, routes) && try_ports(routes, hashing, tuple, INFINITY, reach);
    if (ok) {
        path_graph_build(&graph, tuple.src, tuple.dst);
        reach->n_existing = path_graph_count(&graph);
    }
    path_graph_free(&graph);
    return ok || fail_no_memory(err);
}

struct survey {
    struct hashing hashing;
    struct path_graph graph;
    struct pair_reach reach;
    uint8_t *marks; /* by link direction */
    struct polarisation *found;
};

static void mark_links(struct survey *survey, struct five_tuple tuple)
{
    const struct path_graph *graph = &survey->graph;
    for (uint32_t i = 0; i < graph->n_links; i++)
        if (survey->marks[graph->links[i].port] == OFF_PATH)
            survey->marks[graph->links[i].port] = ON_PATH;
    for (size_t i = 0; i < survey->reach.count; i++) {
        struct fabric_path path;
        tuple.sport = survey->reach.paths[i].lowest_port;
        enum hash_certainty certainty = hash_trace(graph->routes, survey->hashing, tuple, &path);
        if (certainty > survey->found->certainty)
            survey->found->certainty = certainty;
        for (uint32_t hop = 0; hop < path.n_links; hop++)
            survey->marks[path.ports[hop]] = REACHED;
    }
}

static void note_choices(struct survey *survey, struct five_tuple tuple)
{
    const struct routes *routes = survey->graph.routes;
    struct polarisation *found = survey->found;
    struct fabric_path path;
    tuple.sport = survey->reach.paths[0].lowest_port;
    hash_trace(routes, survey->hashing, tuple, &path);
    found->worst.n_choices = 0;
    for (uint32_t hop = 0; hop < path.n_links; hop++) {
        uint16_t ports[MAX_PORTS];
        uint32_t node = topology_owner(routes->topology, path.ports[hop]);
        uint32_t count = hash_next_hops(routes, node, tuple.dst, ports).count;
        if (count > 1)
            found->worst.choices[found->worst.n_choices++] = (struct path_choice){ node, count };
    }
}

static bool survey_pair(struct survey *survey, struct five_tuple tuple)
{
    struct polarisation *found = survey->found;
    path_graph_build(&survey->graph, tuple.src, tuple.dst);
    double n_existing = path_graph_count(&survey->graph);
    if (n_existing < 2)
        return true;
    if (!try_ports(survey->graph.routes, survey->hashing, tuple, n_existing, &survey->reach))
        return false;
    double n_reached = (double)survey->reach.count;
    if (survey->reach.n_unknown_ports && n_reached < n_existing) {
        found->n_unknown++;
        found->certainty = HASH_UNKNOWN;
        return true;
    }
    mark_links(survey, tuple);
    double by_chance = -n_existing * expm1(N_SPORTS * log1p(-1 / n_existing));
    found->n_polarised += n_reached < POLARISED_BELOW * by_chance;
    found->n_existing += n_existing;
    found->n_reached += n_reached;
    if (!found->n_pairs++ ||
        n_reached * found->worst.n_existing < found->worst.n_reached * n_existing) {
        found->worst.src = tuple.src;
        found->worst.dst = tuple.dst;
        found->worst.n_existing = n_existing;
        found->worst.n_reached = n_reached;
        note_choices(survey, tuple);
    }
    return true;
}

static bool survey_pairs(struct survey *survey, uint32_t n_pairs)
{
    const struct routes *routes = survey->graph.routes;
    const struct topology *topology = routes->topology;
    struct cw_random random = random_stream(survey->hashing.seed, RANDOM_TRAFFIC, 0);
    struct intern_pool drawn = { 0 };
    bool ok = true;
    for (uint64_t draws = (uint64_t)n_pairs * DRAWS_PER_PAIR;
         ok && draws-- && topology->n_hosts &&
         survey->found->n_pairs + survey->found->n_unknown < n_pairs;) {
        struct five_tuple tuple = { .dport = ROCE_PORT };
        tuple.src = topology->hosts[cw_random_below(&random, topology->n_hosts)];
        tuple.dst = topology->hosts[cw_random_below(&random, topology->n_hosts)];
        uint32_t distance =
            tuple.src == tuple.dst ? 0 : routes_distance(routes, tuple.src, tuple.dst);
        uint32_t n_before = drawn.count;
        ok = intern_add(&drawn, &tuple, sizeof tuple) != NOT_INTERNED;
        if (drawn.count > n_before && distance && distance <= MAX_PATH_LINKS)
            ok = survey_pair(survey, tuple);
    }
    intern_free(&drawn);
    return ok;
}

bool check_polarisation(const struct routes *routes, struct hashing hashing, uint32_t n_pairs,
                        struct polarisation *found, struct cw_error *err)
{
    uint32_t n_links = 2 * routes->topology->n_links;
    *found = (struct polarisation){ .unreached = array_aligned(n_links, sizeof *found->unreached) };
    struct survey survey = { .hashing = hashing,
                             .marks = array_aligned(n_links, 1),
                             .found = found };
    bool ok = path_graph_init(&survey.graph, routes) && found->unreached && survey.marks &&
              survey_pairs(&survey, n_pairs);
    for (uint32_t link = 0; ok && link < n_links; link++) {
        found->n_links += survey.marks[link] != OFF_PATH;
        if (survey.marks[link] == ON_PATH)
            found->unreached[found->n_unreached++] = link;
    }
    path_graph_free(&survey.graph);
    free(survey.reach.paths);
    free(survey.marks);
    return ok || fail_no_memory(err);
}
