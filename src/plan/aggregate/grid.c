/*
 * GRID (Fang et al., ToN 2023), as we reconstruct it: each worker's stream is merged at most once.
 *
 * For each job in turn, an LP spreads the workers over points (switches, or the PS) on fixed
 * shortest paths, within the shares that earlier jobs leave. Each worker then draws its point.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "plan/aggregate/linear.h"
#include "plan/aggregate/methods.h"

#define RATE 0 /* its column; then one for the sum of each vertex, then the workers' */

struct grid_plan {
    struct agg_forest forest; /* for its loads */
    const struct agg_job *job;
    struct lp lp;
    struct cw_random random;
    uint64_t salt;
    uint32_t *rows;                             /* by resource, from 1 */
    uint32_t *via, *from, *points, *n_arrivals; /* by vertex */
};

static void explore(struct grid_plan *plan, uint32_t source, uint32_t v)
{
    const struct agg_vertex *vertex = &plan->job->vertices[v];
    uint32_t count = vertex->end_edge - vertex->first_edge;
    uint32_t turn = (uint32_t)(cw_mix64(plan->salt + ((uint64_t)source << 32 | v)) >> 33);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t e = vertex->first_edge + (i + turn) % count, to = plan->job->edges[e].to;
        if (plan->via[to] == AGG_NONE) {
            plan->via[to] = e;
            plan->from[to] = v;
            explore(plan, source, to);
        }
    }
}

/* The same paths each time, as a hash would choose them. */
static void fix_paths(struct grid_plan *plan, uint32_t source)
{
    memset(plan->via, 0xff, plan->job->n_vertices * sizeof *plan->via);
    explore(plan, source, source);
}

static void charge_path(struct grid_plan *plan, uint32_t source, uint32_t point, uint32_t column)
{
    for (uint32_t v = point; v != source; v = plan->from[v]) {
        uint32_t port = plan->job->edges[plan->via[v]].port;
        if (!plan->rows[port])
            plan->rows[port] = lp_add_row(&plan->lp, '<', forest_share(&plan->forest, port)) + 1;
        lp_add_term(&plan->lp, plan->rows[port] - 1, column, 1);
    }
}

static void build(struct grid_plan *plan)
{
    const struct agg_job *job = plan->job;
    struct lp *lp = &plan->lp;
    uint32_t ps = job->n_vertices - 1;
    lp_add_column(lp, (struct lp_column){ .high = INFINITY, .cost = -1 });
    for (uint32_t v = 0; v < ps; v++) {
        uint32_t node = job->vertices[v].node;
        double share = forest_has_room(&plan->forest, node)
                           ? forest_share(&plan->forest, agg_adder(plan->forest.problem, node))
                           : 0;
        /* The small cost picks, among equal rates, the plan with the fewest sums. */
        uint32_t sum = lp_add_column(lp, (struct lp_column){ .high = share, .cost = 1e-3 / ps });
        fix_paths(plan, v);
        charge_path(plan, v, ps, sum);
    }
    for (uint32_t worker = 0; worker < job->n_workers; worker++) {
        uint32_t whole = lp_add_row(lp, '=', 0);
        lp_add_term(lp, whole, RATE, -1);
        fix_paths(plan, worker);
        for (uint32_t v = job->n_workers; v <= ps; v++) {
            if (plan->via[v] == AGG_NONE)
                continue;
            uint32_t part = lp_add_column(
                lp, (struct lp_column){ .first = worker, .second = v, .high = INFINITY });
            lp_add_term(lp, whole, part, 1);
            charge_path(plan, worker, v, part);
            if (v == ps)
                continue;
            uint32_t row = lp_add_row(lp, '<', 0);
            lp_add_term(lp, row, part, 1);
            lp_add_term(lp, row, RATE + 1 + v, -1);
        }
    }
    for (uint32_t e = 0; e < job->n_edges; e++)
        plan->rows[job->edges[e].port] = 0;
}

static void append_path(struct grid_plan *plan, uint32_t source, uint32_t v,
                        struct agg_route *route)
{
    if (plan->from[v] != source)
        append_path(plan, source, plan->from[v], route);
    uint32_t port = plan->job->edges[plan->via[v]].port;
    route->hops[route->n_hops++] = (struct agg_hop){ port, false };
    plan->forest.load[port]++;
}

static void send(struct grid_plan *plan, uint32_t source, uint32_t point, bool ends,
                 struct agg_route *route)
{
    fix_paths(plan, source);
    append_path(plan, source, point, route);
    route->hops[route->n_hops - 1].ends_stream = ends;
}

static void round_randomly(struct grid_plan *plan, const double *values, struct agg_route *route)
{
    const struct agg_job *job = plan->job;
    uint32_t ps = job->n_vertices - 1;
    memset(plan->n_arrivals, 0, job->n_vertices * sizeof *plan->n_arrivals);
    for (uint32_t worker = 0, column = RATE + 1 + ps; worker < job->n_workers; worker++) {
        double left = cw_random_unit(&plan->random) * values[RATE];
        for (; column < plan->lp.n_columns && plan->lp.columns[column].first == worker; column++) {
            if (left >= 0)
                plan->points[worker] = plan->lp.columns[column].second;
            left -= values[column];
        }
        if (!forest_has_room(&plan->forest, job->vertices[plan->points[worker]].node))
            plan->points[worker] = ps;
        plan->n_arrivals[plan->points[worker]]++;
    }
    for (uint32_t worker = 0; worker < job->n_workers; worker++) {
        uint32_t point = plan->points[worker];
        bool ends = point == ps || plan->n_arrivals[point] > 1;
        send(plan, worker, point, ends, route);
        if (!ends)
            send(plan, point, ps, true, route);
    }
    for (uint32_t v = job->n_workers; v < ps; v++) {
        if (plan->n_arrivals[v] > 1) {
            plan->forest.load[agg_adder(plan->forest.problem, job->vertices[v].node)]++;
            send(plan, v, ps, true, route);
        }
    }
}

bool plan_grid(struct agg_problem *problem, struct agg_route *routes, struct cw_error *err)
{
    struct grid_plan plan = { .random = random_stream(problem->hashing.seed, RANDOM_TRAFFIC, 2) };
    double deadline = solver_clock() + (double)problem->config.time_limit / 1e12;
    uint32_t n_nodes = problem->topology->n_nodes;
    bool ok =
        (forest_init(&plan.forest, problem) && AGG_TAKE(problem, plan.rows, problem->n_ports) &&
         AGG_TAKE(problem, plan.via, n_nodes) && AGG_TAKE(problem, plan.from, n_nodes) &&
         AGG_TAKE(problem, plan.points, n_nodes) && AGG_TAKE(problem, plan.n_arrivals, n_nodes));
    if (!ok)
        return fail_no_memory(err);
    for (uint32_t j = 0; ok && j < problem->n_jobs; j++) {
        struct lp_result result;
        plan.job = &problem->jobs[j];
        plan.salt = cw_random_bits(&plan.random);
        build(&plan);
        ok = solver_run(&plan.lp, &(struct lp_options){ .seconds = deadline - solver_clock() },
                        &result, err);
        if (ok && result.values)
            round_randomly(&plan, result.values, &routes[j]);
        else if (ok)
            ok = cw_fail(err, "job %.60s: grid's LP was not solved in time; raise time_limit",
                         plan.job->name);
        free(result.values);
        lp_free(&plan.lp);
    }
    return ok;
}
