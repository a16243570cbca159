#include "plan/aggregate/aggregate.h"

#include <string.h>

#include "base/param.h"
#include "plan/aggregate/linear.h"
#include "plan/aggregate/methods.h"

#define SHORT_SEARCH_WORK 100000000

struct short_text agg_method_name(enum agg_method method)
{
    return choice_name(AGG_METHODS, method);
}

double agg_gap(const struct agg_plan *plan)
{
    if (plan->time_bound_s > 0)
        return 1 - plan->time_bound_s / plan->score.equal_share_s;
    return plan->bound > 0 ? 1 - plan->score.equal_share / plan->bound : 0;
}

bool proof_goes_on(void *proof)
{
    struct agg_proof *own = proof;
    const struct agg_request *request = own->request;
    if (request->progress && !request->progress(request->argument, solver_clock() - own->started,
                                                own->total, own->bound))
        own->stopped = true;
    return !own->stopped;
}

static bool is_open(const struct agg_proof *proof)
{
    return agg_exceeds(proof->bound, proof->total) && !proof->stopped &&
           solver_clock() < proof->deadline;
}

/* relax is a second start, if the first is not already known to be the best. */
static bool try_relaxed(struct agg_forest *forest, double bound, struct cw_error *err)
{
    struct agg_forest other;
    struct cw_error ignored;
    double slowest;
    if (!forest_unmerged(forest) && !agg_exceeds(bound, forest_total(forest)))
        return true;
    if (!forest_init(&other, forest->problem))
        return fail_no_memory(err);
    if (!plan_relaxed(&other, &slowest, &ignored))
        return true;
    if (!improve_locally(&other, NULL, bound))
        return fail_no_memory(err);
    if (forest_beats(&other, forest))
        forest_copy(forest, &other);
    return true;
}

static bool optimise(struct agg_forest *forest, const struct agg_request *request, double *bound,
                     struct cw_error *err)
{
    const struct agg_config *config = &forest->problem->config;
    double limit = (double)config->time_limit / 1e12, now = solver_clock();
    struct agg_proof proof = { request, forest, 0, *bound, now, now + limit, false };
    struct cw_error missing;
    if (!try_relaxed(forest, *bound, err))
        return false;
    proof.total = forest_unmerged(forest) ? 0 : forest_total(forest);
    bool has_cbc = config->solver == AGG_SOLVER_CBC;
    if (config->solver == AGG_SOLVER_AUTO && is_open(&proof) &&
        !(has_cbc = solver_present(&missing)))
        notes_add(request->warnings, NO_PLACE, "opt has only its tree search: %s", missing.message);
    if (config->solver != AGG_SOLVER_CBC && is_open(&proof) &&
        !prove_by_search(&proof, has_cbc ? now + limit / 4 : proof.deadline,
                         has_cbc ? SHORT_SEARCH_WORK : UINT64_MAX, err))
        return false;
    if (has_cbc && is_open(&proof) && !prove_by_cbc(&proof, err))
        return false;
    *bound = proof.bound;
    return true;
}

/* False unless the route is still a tree of shortest paths. */
static bool follow_route(const struct agg_job *job, const struct agg_route *route, uint32_t *next,
                         uint32_t *marks, uint32_t mark)
{
    for (uint32_t i = 0; i < route->n_hops; i++)
        marks[route->hops[i].port] = mark;
    for (uint32_t v = 0; v < job->n_vertices; v++) {
        next[v] = AGG_NONE;
        for (uint32_t e = job->vertices[v].first_edge; e < job->vertices[v].end_edge; e++)
            if (marks[job->edges[e].port] == mark)
                next[v] = e;
    }
    for (uint32_t worker = 0; worker < job->n_workers; worker++)
        for (uint32_t v = worker; v != job->n_vertices - 1; v = job->edges[next[v]].to)
            if (next[v] == AGG_NONE)
                return false;
    return true;
}

static bool same_route(const struct agg_route *a, const struct agg_route *b)
{
    bool same = a->n_hops == b->n_hops;
    for (uint32_t i = 0; same && i < a->n_hops; i++)
        same =
            a->hops[i].port == b->hops[i].port && a->hops[i].ends_stream == b->hops[i].ends_stream;
    return same;
}

/* Plants and pins the running trees that are intact. */
static bool keep_running(struct agg_forest *forest, const struct agg_route *running, bool *pinned)
{
    struct agg_problem *problem = forest->problem;
    uint32_t *next, *marks;
    if (!AGG_TAKE(problem, next, problem->topology->n_nodes) ||
        !AGG_TAKE(problem, marks, problem->n_ports))
        return false;
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        if ((pinned[j] = follow_route(&problem->jobs[j], &running[j], next, marks, j + 1)))
            forest_plant(forest, j, next);
    return true;
}

static void warn_of_unmerged(const struct agg_forest *forest, uint32_t j, struct notes *warnings)
{
    const struct agg_problem *problem = forest->problem;
    const struct agg_job *job = &problem->jobs[j];
    const struct agg_tree *tree = &forest->trees[j];
    for (uint32_t v = job->n_workers; tree->n_unmerged && v < job->n_vertices; v++) {
        uint32_t n_streams = 0, node = job->vertices[v].node;
        struct short_text scratch;
        for (uint32_t i = 0; tree->next[v] != AGG_NONE && i < tree->n_uses; i++)
            n_streams += tree->uses[i] == job->edges[tree->next[v]].port;
        if (n_streams > 1) {
            notes_add(warnings, NO_PLACE,
                      "job %.60s: switch %.60s has no %s, so streams pass it unmerged", job->name,
                      topology_name(problem->topology, node, &scratch),
                      problem->capacity[agg_adder(problem, node)] > 0 ? "memory left" : "adder");
            return;
        }
    }
}

static bool plan_trees(struct agg_problem *problem, const struct agg_request *request,
                       struct agg_plan *plan, struct cw_error *err)
{
    struct agg_forest forest;
    bool *pinned;
    if (!forest_init(&forest, problem) || !AGG_TAKE(problem, pinned, problem->n_jobs))
        return fail_no_memory(err);
    if (plant_necessities(&forest, err))
        plan->bound = forest_total(&forest);
    else if (request->method == AGG_OPT)
        return false;
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        forest_clear(&forest, j);

    if (request->running && !keep_running(&forest, request->running, pinned))
        return fail_no_memory(err);
    if (request->method == AGG_RELAX && !plan_relaxed(&forest, &plan->slowest_bound, err))
        return false;
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        if (!forest.trees[j].n_uses)
            forest_grow_widest(&forest, j);
    plan->improved = request->improve || request->method <= AGG_OPT;
    if (plan->improved && !improve_locally(&forest, pinned, plan->bound))
        return fail_no_memory(err);
    if (request->method == AGG_OPT && !optimise(&forest, request, &plan->bound, err))
        return false;

    if (forest_unmerged(&forest))
        plan->bound = plan->slowest_bound = 0;
    plan->optimal = plan->bound > 0 && !agg_exceeds(plan->bound, forest_total(&forest));
    if (problem->config.objective == AGG_TOTAL_TIME && plan->bound > 0) {
        plan->time_bound_s = 8e-9 * problem->total_size / plan->bound;
        plan->bound = 0;
    }
    for (uint32_t j = 0; j < problem->n_jobs; j++) {
        forest_route(&forest, j, &plan->routes[j]);
        warn_of_unmerged(&forest, j, request->warnings);
        if (request->running && request->running[j].root != NO_NODE)
            plan->changes[j] =
                same_route(&request->running[j], &plan->routes[j]) ? AGG_KEPT : AGG_MOVED;
    }
    return true;
}

static bool plan_routes(struct agg_problem *problem, const struct agg_request *request,
                        struct agg_plan *plan, struct cw_error *err)
{
    switch (request->method) {
    case AGG_ATP:
    case AGG_NO_ADDING:
        return plan_ecmp(problem, request->method == AGG_ATP, plan->routes) || fail_no_memory(err);
    case AGG_SWITCHML:
        return plan_switchml(problem, plan->routes, err);
    case AGG_GRID:
        return plan_grid(problem, plan->routes, err);
    default:
        return plan_trees(problem, request, plan, err);
    }
}

bool agg_solve(struct agg_problem *problem, const struct agg_request *request,
               struct agg_plan *plan, struct cw_error *err)
{
    *plan = (struct agg_plan){ .method = request->method };
    if (request->improve && request->method > AGG_AGGTREE)
        return cw_fail(
            err,
            "the local search moves trees, which %s does not make; it follows relax or aggtree",
            agg_method_name(request->method).text);
    if (request->running && request->method != AGG_FAST)
        return cw_fail(err, "only the method fast starts from a running plan");
    bool ok = AGG_TAKE(problem, plan->routes, problem->n_jobs) &&
              (!request->running || AGG_TAKE(problem, plan->changes, problem->n_jobs));
    for (uint32_t j = 0; ok && j < problem->n_jobs; j++) {
        plan->routes[j].root = problem->jobs[j].ps;
        ok = AGG_TAKE(problem, plan->routes[j].hops,
                      problem->jobs[j].n_workers * problem->jobs[j].depth);
    }
    return (ok || fail_no_memory(err)) && plan_routes(problem, request, plan, err) &&
           agg_check(problem, plan->routes, &plan->score, err) &&
           agg_check_with_results(problem, plan->routes, &plan->with_results, err);
}
