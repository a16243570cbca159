/* The baselines that follow ordinary routes: no adding, ATP and SwitchML (both NSDI 2021). */
#include <string.h>

#include "base/random.h"
#include "closwork/scheme.h"
#include "fabric/hash_ports.h"
#include "plan/aggregate/methods.h"

/* What the present job does at a switch. */
struct meeting {
    uint32_t n_streams;
    bool decided, adds, sent;
};

struct ecmp_plan {
    const struct agg_problem *problem;
    struct meeting *meetings; /* by node */
    uint32_t *n_jobs;         /* by node: those that add there */
};

static void trace(const struct agg_problem *problem, uint32_t j, uint32_t worker,
                  struct fabric_path *path)
{
    struct cw_random random =
        random_stream(problem->hashing.seed, RANDOM_CONNECTION, (uint64_t)j << 32 | worker);
    struct five_tuple tuple = { worker, problem->jobs[j].ps, cw_random_port(&random), ROCE_PORT };
    hash_trace(problem->routes, problem->hashing, tuple, path);
}

/* Memory goes to the jobs that come first. */
static bool adds_at(struct ecmp_plan *plan, uint32_t node)
{
    struct meeting *meeting = &plan->meetings[node];
    if (!meeting->decided) {
        meeting->adds =
            meeting->n_streams > 1 && plan->n_jobs[node] < agg_room(plan->problem, node);
        plan->n_jobs[node] += meeting->adds;
        meeting->decided = true;
    }
    return meeting->adds;
}

/* A sum goes on along the path of the first worker in it. With `route` NULL, it only counts. */
static void send_worker(struct ecmp_plan *plan, uint32_t j, uint32_t worker,
                        struct agg_route *route)
{
    struct fabric_path path;
    trace(plan->problem, j, worker, &path);
    for (uint32_t i = 0; i < path.n_links; i++) {
        uint32_t node = plan->problem->topology->ports[path.ports[i]].peer;
        struct meeting *meeting = &plan->meetings[node];
        bool is_last_switch = i + 2 == path.n_links;
        bool adds = (is_last_switch ? route != NULL : i == 0) && adds_at(plan, node);
        meeting->n_streams += !route && is_last_switch && i;
        if (route)
            route->hops[route->n_hops++] =
                (struct agg_hop){ path.ports[i], adds || i + 1 == path.n_links };
        if (adds && meeting->sent)
            return;
        meeting->sent |= adds;
    }
}

bool plan_ecmp(struct agg_problem *problem, bool adds_at_edges, struct agg_route *routes)
{
    const struct topology *topology = problem->topology;
    struct ecmp_plan plan = { .problem = problem };
    if (!AGG_TAKE(problem, plan.meetings, topology->n_nodes) ||
        !AGG_TAKE(problem, plan.n_jobs, topology->n_nodes))
        return false;
    for (uint32_t j = 0; j < problem->n_jobs; j++) {
        const struct agg_job *job = &problem->jobs[j];
        for (uint32_t v = 0; v < job->n_vertices; v++)
            plan.meetings[job->vertices[v].node] = (struct meeting){ 0 };
        for (uint32_t i = 0; adds_at_edges && i < job->n_workers; i++) {
            struct fabric_path path;
            trace(problem, j, job->workers[i], &path);
            plan.meetings[topology->ports[path.ports[0]].peer].n_streams++;
        }
        for (uint32_t i = 0; adds_at_edges && i < job->n_workers; i++)
            send_worker(&plan, j, job->workers[i], NULL);
        for (uint32_t v = 0; v < job->n_vertices; v++)
            plan.meetings[job->vertices[v].node].sent = false;
        for (uint32_t i = 0; i < job->n_workers; i++)
            send_worker(&plan, j, job->workers[i], &routes[j]);
    }
    return true;
}

/* All by node. */
struct switchml {
    const struct agg_problem *problem;
    uint32_t *distance, *queue, *n_jobs;
    uint64_t *total_hops;
};

/* Breadth first. Of the hosts, only the source gets a distance. */
static void measure_from(struct switchml *plan, uint32_t source)
{
    const struct topology *topology = plan->problem->topology;
    memset(plan->distance, 0xff, topology->n_nodes * sizeof *plan->distance);
    plan->distance[plan->queue[0] = source] = 0;
    for (uint32_t head = 0, tail = 1; head < tail; head++) {
        const struct node *node = &topology->nodes[plan->queue[head]];
        for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
            uint32_t peer = topology->ports[port].peer;
            if (plan->distance[peer] == AGG_NONE && topology->nodes[peer].is_switch &&
                !agg_is_down(plan->problem, port))
                plan->distance[plan->queue[tail++] = peer] = plan->distance[plan->queue[head]] + 1;
        }
    }
}

/* The fewest hops from the workers, then the fewest jobs. NO_NODE if no switch will do. */
static uint32_t choose_root(struct switchml *plan, const struct agg_job *job)
{
    const struct topology *topology = plan->problem->topology;
    uint64_t *hops = plan->total_hops;
    uint32_t root = NO_NODE;
    memset(hops, 0, topology->n_nodes * sizeof *hops);
    for (uint32_t i = 0; i < job->n_workers; i++) {
        measure_from(plan, job->workers[i]);
        for (uint32_t s = 0; s < topology->n_switches; s++)
            hops[topology->switches[s]] += plan->distance[topology->switches[s]];
    }
    for (uint32_t s = 0; s < topology->n_switches; s++) {
        uint32_t node = topology->switches[s];
        if (hops[node] >= AGG_NONE || plan->n_jobs[node] >= agg_room(plan->problem, node))
            continue;
        if (root == NO_NODE || hops[node] < hops[root] ||
            (hops[node] == hops[root] && plan->n_jobs[node] < plan->n_jobs[root]))
            root = node;
    }
    return root;
}

/* By ECMP, among the ports that lead nearest to the root. */
static uint32_t port_towards_root(const struct switchml *plan, uint32_t node,
                                  struct five_tuple tuple)
{
    const struct topology *topology = plan->problem->topology;
    uint32_t first = topology->nodes[node].first_port, nearest = AGG_NONE, count = 0;
    uint16_t ports[MAX_PORTS];
    ports[0] = 0;
    for (uint32_t i = 0; i < topology->nodes[node].n_ports; i++) {
        uint32_t distance = plan->distance[topology->ports[first + i].peer];
        if (distance > nearest || agg_is_down(plan->problem, first + i))
            continue;
        count = distance < nearest ? 0 : count;
        nearest = distance;
        ports[count++] = (uint16_t)i;
    }
    return first +
           ports[count ? hash_tuple(hash_seed_of(plan->problem->hashing, node), tuple) % count : 0];
}

bool plan_switchml(struct agg_problem *problem, struct agg_route *routes, struct cw_error *err)
{
    const struct topology *topology = problem->topology;
    struct switchml plan = { .problem = problem };
    if (!AGG_TAKE(problem, plan.distance, topology->n_nodes) ||
        !AGG_TAKE(problem, plan.queue, topology->n_nodes) ||
        !AGG_TAKE(problem, plan.n_jobs, topology->n_nodes) ||
        !AGG_TAKE(problem, plan.total_hops, topology->n_nodes))
        return fail_no_memory(err);
    for (uint32_t j = 0; j < problem->n_jobs; j++) {
        const struct agg_job *job = &problem->jobs[j];
        struct agg_route *route = &routes[j];
        if ((route->root = choose_root(&plan, job)) == NO_NODE)
            return fail_at(err, job->place,
                           "job %.60s: no switch that all its workers reach has room to add; raise "
                           "switch_capacity or switch_memory",
                           job->name);
        if (!AGG_TAKE(problem, route->hops, plan.total_hops[route->root]))
            return fail_no_memory(err);
        plan.n_jobs[route->root]++;
        measure_from(&plan, route->root);
        for (uint32_t i = 0; i < job->n_workers; i++) {
            struct five_tuple tuple = { job->workers[i], route->root, (uint16_t)(FIRST_SPORT + j),
                                        ROCE_PORT };
            for (uint32_t node = tuple.src; node != route->root;) {
                uint32_t port = port_towards_root(&plan, node, tuple);
                node = topology->ports[port].peer;
                route->hops[route->n_hops++] = (struct agg_hop){ port, node == route->root };
            }
        }
    }
    return true;
}
