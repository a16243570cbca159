/*
 * INARouting-Relax: a fractional plan, rounded greedily by scores.
 *
 * The authors relax their own program, which gives every job its line rate. Ours is a flow LP that
 * minimises the greatest load per capacity, so its inverse bounds the slowest job's rate. Beyond a
 * size, multiplicative weights stand in for the LP, and give no bound.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/aggregate/linear.h"
#include "plan/aggregate/methods.h"

#define N_ROUNDS 32
#define LEAST_FRACTION (1.0 / 64)
#define CONGESTION 0 /* its column */

struct relaxation {
    struct agg_forest *forest;
    struct lp lp;
    double top_capacity;
    /* Each job has a fraction for each edge, then one for each vertex. These are the LP's columns
     * too. */
    uint32_t *first;
    double *fractions;
    double *scores;  /* by resource: prices, and later scores */
    uint32_t *rows;  /* by resource, then by vertex */
    bool *is_source; /* by vertex */
};

/* One unit from the source to the PS, within the job's x. */
static void add_flow(struct relaxation *relaxation, uint32_t j, uint32_t source)
{
    const struct agg_problem *problem = relaxation->forest->problem;
    const struct agg_job *job = &problem->jobs[j];
    uint32_t *rows = relaxation->rows + problem->n_resources;
    struct lp *lp = &relaxation->lp;
    memset(rows, 0xff, job->n_vertices * sizeof *rows);
    rows[source] = lp_add_row(lp, '=', 1);
    for (uint32_t v = source; v < job->n_vertices; v++) {
        for (uint32_t e = job->vertices[v].first_edge;
             rows[v] != AGG_NONE && e < job->vertices[v].end_edge; e++) {
            uint32_t flow = lp_add_column(lp, (struct lp_column){ .high = 1 });
            uint32_t within = lp_add_row(lp, '<', 0), to = job->edges[e].to;
            lp_add_term(lp, within, flow, 1);
            lp_add_term(lp, within, relaxation->first[j] + e, -1);
            lp_add_term(lp, rows[v], flow, 1);
            if (to == job->n_vertices - 1)
                continue;
            if (rows[to] == AGG_NONE)
                rows[to] = lp_add_row(lp, '=', 0);
            lp_add_term(lp, rows[to], flow, -1);
        }
    }
}

static void add_flows(struct relaxation *relaxation, uint32_t j)
{
    const struct agg_job *job = &relaxation->forest->problem->jobs[j];
    struct lp *lp = &relaxation->lp;
    uint32_t x = relaxation->first[j];
    memset(relaxation->is_source, 0, job->n_vertices);
    for (uint32_t v = 0; v < job->n_workers; v++) {
        uint32_t e = job->vertices[v].first_edge;
        bool has_one_link = job->vertices[v].end_edge == e + 1;
        lp->columns[x + e].low = has_one_link;
        relaxation->is_source[has_one_link ? job->edges[e].to : v] = true;
    }
    for (uint32_t v = 0; v < job->n_vertices - 1; v++)
        if (relaxation->is_source[v])
            add_flow(relaxation, j, v);
    for (uint32_t e = 0; e < job->n_edges && !lp->too_large; e++) {
        uint32_t to = job->edges[e].to;
        for (uint32_t other = 0;
             to != job->n_vertices - 1 && !job->vertices[to].must_add && other < e; other++) {
            if (job->edges[other].to != to)
                continue;
            uint32_t row = lp_add_row(lp, '<', 1);
            lp_add_term(lp, row, x + e, 1);
            lp_add_term(lp, row, x + other, 1);
            lp_add_term(lp, row, x + job->n_edges + to, -1);
        }
    }
}

static uint32_t resource_of(const struct agg_problem *problem, const struct agg_job *job,
                            uint32_t i)
{
    return i < job->n_edges ? job->edges[i].port
                            : agg_adder(problem, job->vertices[i - job->n_edges].node);
}

static void add_uses(struct relaxation *relaxation, const struct agg_job *job)
{
    const struct agg_problem *problem = relaxation->forest->problem;
    struct lp *lp = &relaxation->lp;
    for (uint32_t i = 0; i < job->n_edges + job->n_vertices; i++) {
        const struct agg_vertex *vertex =
            i < job->n_edges ? NULL : &job->vertices[i - job->n_edges];
        uint32_t resource = resource_of(problem, job, i), *row = &relaxation->rows[resource];
        bool usable = !vertex || agg_room(problem, vertex->node);
        uint32_t column =
            lp_add_column(lp, (struct lp_column){ .second = resource,
                                                  .low = usable && vertex && vertex->must_add,
                                                  .high = usable });
        if (!usable)
            continue;
        if (!*row) {
            *row = lp_add_row(lp, '<', 0) + 1;
            lp_add_term(lp, *row - 1, CONGESTION,
                        -problem->capacity[resource] / relaxation->top_capacity);
        }
        lp_add_term(lp, *row - 1, column, 1);
    }
}

/* Leaves the bound at 0 if the LP is too large, infeasible or out of time. */
static bool solve_flows(struct relaxation *relaxation, double *slowest_bound, struct cw_error *err)
{
    const struct agg_problem *problem = relaxation->forest->problem;
    struct lp_options options = { .seconds = (double)problem->config.time_limit / 2e12 };
    struct lp_result result;
    struct lp *lp = &relaxation->lp;
    uint32_t n_fractions = relaxation->first[problem->n_jobs];
    if (n_fractions > problem->config.relax_variables)
        return true;
    lp_add_column(lp, (struct lp_column){ .high = INFINITY, .cost = 1 });
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        add_uses(relaxation, &problem->jobs[j]);
    for (uint32_t j = 0;
         j < problem->n_jobs && !lp->too_large && lp->n_columns <= problem->config.relax_variables;
         j++)
        add_flows(relaxation, j);
    if (lp->too_large || lp->n_columns > problem->config.relax_variables)
        return true;
    if (!solver_run(lp, &options, &result, err))
        return false;
    if (!result.values)
        return true;
    double congestion = result.values[CONGESTION];
    free(result.values);

    lp->columns[CONGESTION] = (struct lp_column){ .high = congestion * (1 + 1e-7) };
    for (struct lp_column *column = lp->columns + 1; column < lp->columns + n_fractions; column++)
        column->cost =
            column->high > 0 ? relaxation->top_capacity / problem->capacity[column->second] : 0;
    if (!solver_run(lp, &options, &result, err))
        return false;
    if (result.values) {
        memcpy(relaxation->fractions, result.values, n_fractions * sizeof *result.values);
        *slowest_bound = relaxation->top_capacity / congestion;
    }
    free(result.values);
    return true;
}

static double score_of(const void *context, uint32_t resource)
{
    return ((const struct relaxation *)context)->scores[resource];
}

static void weigh(struct relaxation *relaxation)
{
    struct agg_forest *forest = relaxation->forest;
    const struct agg_problem *problem = forest->problem;
    const struct agg_guide cheapest = { forest_unit, score_of, relaxation, 1, false, 0 };
    for (uint32_t resource = 0; resource < problem->n_resources; resource++)
        relaxation->scores[resource] =
            problem->capacity[resource] > 0 ? 1 / problem->capacity[resource] : 0;
    for (uint32_t turn = 0; turn < N_ROUNDS * problem->n_jobs; turn++) {
        uint32_t j = turn % problem->n_jobs;
        const struct agg_job *job = &problem->jobs[j];
        const struct agg_tree *tree = &forest->trees[j];
        double *fractions = relaxation->fractions + relaxation->first[j];
        forest_grow(forest, j, &cheapest);
        for (const uint32_t *use = tree->uses; use < tree->uses + tree->n_uses; use++)
            relaxation->scores[*use] =
                fmin(1e300, relaxation->scores[*use] *
                                exp(0.1 * relaxation->top_capacity / problem->capacity[*use]));
        for (uint32_t v = 0; v < job->n_vertices; v++) {
            if (tree->next[v] != AGG_NONE)
                fractions[tree->next[v]] += 1.0 / N_ROUNDS;
            fractions[job->n_edges + v] += tree->adds[v] ? 1.0 / N_ROUNDS : 0;
        }
    }
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        forest_clear(forest, j);
}

/* A score is capacity x fraction / 2^users, and each worker takes the path whose least is greatest.
 */
static void round_greedily(struct relaxation *relaxation, uint32_t j)
{
    struct agg_forest *forest = relaxation->forest;
    const struct agg_problem *problem = forest->problem;
    const struct agg_job *job = &problem->jobs[j];
    for (uint32_t i = 0; i < job->n_edges + job->n_vertices; i++) {
        uint32_t resource = resource_of(problem, job, i);
        double fraction = fmax(relaxation->fractions[relaxation->first[j] + i], LEAST_FRACTION);
        relaxation->scores[resource] =
            ldexp(problem->capacity[resource] * fraction, -(int)forest->load[resource]);
    }
    forest_grow(forest, j,
                &(struct agg_guide){ score_of, forest_unit, relaxation, INFINITY, false, 0 });
}

bool plan_relaxed(struct agg_forest *forest, double *slowest_bound, struct cw_error *err)
{
    struct agg_problem *problem = forest->problem;
    struct relaxation relaxation = { .forest = forest };
    if (!AGG_TAKE(problem, relaxation.first, problem->n_jobs + 1))
        return fail_no_memory(err);
    relaxation.first[0] = CONGESTION + 1;
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        relaxation.first[j + 1] =
            relaxation.first[j] + problem->jobs[j].n_edges + problem->jobs[j].n_vertices;
    for (uint32_t resource = 0; resource < problem->n_resources; resource++)
        relaxation.top_capacity = fmax(relaxation.top_capacity, problem->capacity[resource]);
    if (!AGG_TAKE(problem, relaxation.fractions, relaxation.first[problem->n_jobs]) ||
        !AGG_TAKE(problem, relaxation.scores, problem->n_resources) ||
        !AGG_TAKE(problem, relaxation.rows, problem->n_resources + problem->topology->n_nodes) ||
        !AGG_TAKE(problem, relaxation.is_source, problem->topology->n_nodes))
        return fail_no_memory(err);
    *slowest_bound = 0;
    bool ok = solve_flows(&relaxation, slowest_bound, err);
    lp_free(&relaxation.lp);
    if (ok && *slowest_bound == 0)
        weigh(&relaxation);
    for (uint32_t j = 0; ok && j < problem->n_jobs; j++)
        round_greedily(&relaxation, j);
    return ok;
}
