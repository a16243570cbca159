/*
 * Jobs that sum gradients in the network, and what they compete for (the model of INARouting).
 *
 * A resource is one direction of a link, numbered as in `topology->ports`, or a switch's adder.
 * Rates here are in Gb/s.
 */
#ifndef PLAN_AGGREGATE_PROBLEM_H
#define PLAN_AGGREGATE_PROBLEM_H

#include "base/arena.h"
#include "base/error.h"
#include "closwork/param.h"
#include "fabric/hash.h"
#include "workload/reduction.h"

#define AGG_MAX_JOBS 1024
#define AGG_MAX_WORKERS 262144 /* of all jobs */
#define AGG_NONE UINT32_MAX
#define AGG_TOLERANCE 1e-9 /* totals that differ by a smaller share are equal */

enum agg_solver {
    AGG_SOLVER_AUTO,
    AGG_SOLVER_CBC,
    AGG_SOLVER_SEARCH,
};

enum agg_objective {
    AGG_TOTAL_RATE,
    AGG_TOTAL_TIME,
};

struct agg_config {
    int64_t switch_capacity, switch_memory, job_memory, ps_capacity;
    int64_t search_moves, relax_variables, grid_variables, max_moves;
    cw_time time_limit;
    int solver, objective;
    bool charge_results;
};

/* The first are keys of every scenario, and the second only of the planner. */
extern const struct cw_param adder_params[], agg_params[];

struct agg_edge {
    uint32_t port;
    uint32_t to; /* a vertex */
};

struct agg_vertex {
    uint32_t node;
    uint32_t first_edge, end_edge;
    bool must_add; /* it has two inputs in every tree */
};

struct agg_job {
    const char *name;
    struct place place;
    uint32_t ps, n_workers;
    uint32_t *workers; /* rising */
    int64_t size, iterations;
    cw_time compute;

    /* The shortest paths to the PS. Workers come first, the PS last, and edges lead forward. */
    struct agg_vertex *vertices;
    struct agg_edge *edges;
    uint32_t n_vertices, n_edges;
    uint32_t last_hop; /* the only vertex before the PS, or AGG_NONE */
    uint32_t depth;    /* links on the longest path */
    double top_rate;   /* the fastest link of its first worker, which no tree can beat */
};

/* Set the first three, then start it, add jobs and prepare it. It owns all that is made from it. */
struct agg_problem {
    const struct routes *routes;
    struct hashing hashing;
    struct agg_config config;

    const struct topology *topology;
    struct agg_job *jobs;
    uint32_t n_jobs, n_workers, n_ports, n_resources;
    double total_size;
    double *capacity; /* by resource */
    int64_t *memory;  /* by node */
    struct arena arena;
};

struct agg_route {
    struct agg_hop *hops;
    uint32_t n_hops;
    uint32_t root; /* the node where the sum is complete: the PS, or a switch in its stead */
};

/* Zeroed items that live as long as the problem. False without memory. */
#define AGG_TAKE(problem, items, count) ARENA_TAKE(&(problem)->arena, items, count)

bool agg_start(struct agg_problem *problem, struct cw_error *err) CW_CHECKED;
/* Copies the job's name and workers. Without a name, it goes by its number. */
bool agg_add_job(struct agg_problem *problem, struct agg_job job, struct cw_error *err) CW_CHECKED;
/* `spec` is random:jobs=N,workers=N. No host is drawn twice. */
bool agg_draw_jobs(struct agg_problem *problem, const char *spec, struct cw_error *err) CW_CHECKED;
bool agg_prepare(struct agg_problem *problem, struct cw_error *err) CW_CHECKED;
void agg_free(struct agg_problem *problem);

static inline uint32_t agg_adder(const struct agg_problem *problem, uint32_t node)
{
    return problem->n_ports + node;
}

/* A job's share of all bytes. */
static inline double agg_weight(const struct agg_problem *problem, uint32_t job)
{
    return (double)problem->jobs[job].size / problem->total_size;
}

/* The number of jobs for which a node can add. */
static inline uint32_t agg_room(const struct agg_problem *problem, uint32_t node)
{
    if (problem->capacity[agg_adder(problem, node)] <= 0)
        return 0;
    return (uint32_t)cw_min(problem->memory[node] / problem->config.job_memory, AGG_MAX_JOBS);
}

static inline bool agg_is_down(const struct agg_problem *problem, uint32_t port)
{
    const bool *down = problem->routes->link_down;
    return down && down[problem->topology->ports[port].link];
}

static inline bool agg_exceeds(double total, double other)
{
    return total > other * (1 + AGG_TOLERANCE);
}

/* Without the care for NaN that keeps fmin() from being inlined. */
static inline double agg_least(double a, double b)
{
    return a < b ? a : b;
}

#endif
