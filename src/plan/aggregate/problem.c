#include "plan/aggregate/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/random.h"
#include "base/spec.h"

#define MAX_EDGES 20000000 /* of all jobs */
#define SETTING(field, kind)                                                                       \
    .name = #field, .type = (kind), .offset = offsetof(struct agg_config, field)

const struct cw_param adder_params[] = {
    { SETTING(switch_capacity, CW_PARAM_RATE), .preset = "auto", .max = "1000T",
      .help = "how fast each switch adds; auto is its fastest link" },
    { SETTING(switch_memory, CW_PARAM_BYTES), .preset = "8MiB",
      .help = "for adding, in each switch" },
    { SETTING(job_memory, CW_PARAM_BYTES), .preset = "258720B", .min = "1B",
      .help = "what a job reserves where it adds" },
    { SETTING(ps_capacity, CW_PARAM_RATE), .preset = "auto", .min = "1M",
      .help = "how fast a PS adds; it caps each link to the PS" },
    { 0 },
};

const struct cw_param agg_params[] = {
    { SETTING(objective, CW_PARAM_CHOICE), .preset = "rate", .choices = "rate|time",
      .help = "the highest sum of the jobs' rates, or the least sum of their times" },
    { SETTING(charge_results, CW_PARAM_BOOL), .preset = "off",
      .help =
          "each stream also counts on its links' other direction, by which the result returns" },
    { SETTING(search_moves, CW_PARAM_COUNT), .preset = "auto", .max = "1e9",
      .help = "reroutings that the local search tries" },
    { SETTING(relax_variables, CW_PARAM_COUNT), .preset = "5000", .max = "1e6",
      .help = "beyond this size of LP, relax uses multiplicative weights" },
    { SETTING(grid_variables, CW_PARAM_COUNT), .preset = "400", .min = "1", .max = "1e6",
      .help = "beyond this size of a job's LP, grid offers only the most promising switches" },
    { SETTING(max_moves, CW_PARAM_COUNT), .preset = "0",
      .help = "with --keep: intact jobs that may be moved for a gain" },
    { SETTING(time_limit, CW_PARAM_TIME), .preset = "60s", .min = "1ms",
      .help = "for the solvers of opt, relax and grid" },
    { SETTING(solver, CW_PARAM_CHOICE), .preset = "auto", .choices = "auto|cbc|search",
      .help = "of opt; auto is a short tree search, then Cbc" },
    { 0 },
};

void agg_free(struct agg_problem *problem)
{
    arena_free(&problem->arena);
}

bool agg_start(struct agg_problem *problem, struct cw_error *err)
{
    const struct topology *topology = problem->topology = problem->routes->topology;
    problem->n_ports = 2 * topology->n_links;
    problem->n_resources = problem->n_ports + topology->n_nodes;
    if (!AGG_TAKE(problem, problem->jobs, AGG_MAX_JOBS) ||
        !AGG_TAKE(problem, problem->capacity, problem->n_resources) ||
        !AGG_TAKE(problem, problem->memory, topology->n_nodes))
        return fail_no_memory(err);
    for (uint32_t port = 0; port < problem->n_ports; port++) {
        uint32_t peer = topology->ports[port].peer;
        double *adder = &problem->capacity[agg_adder(problem, peer)];
        problem->capacity[port] = (double)topology->links[topology->ports[port].link].rate / 1e9;
        if (!topology->nodes[peer].is_switch)
            continue;
        problem->memory[peer] = problem->config.switch_memory;
        if (problem->config.switch_capacity != CW_AUTO)
            *adder = (double)problem->config.switch_capacity / 1e9;
        else if (*adder < problem->capacity[port])
            *adder = problem->capacity[port];
    }
    return true;
}

static bool check_hosts(const struct agg_problem *problem, const struct agg_job *job,
                        struct cw_error *err)
{
    const struct topology *topology = problem->topology;
    struct short_text scratch, other;
    for (uint32_t i = 0; i <= job->n_workers; i++) {
        uint32_t node = i ? job->workers[i - 1] : job->ps;
        const char *name = topology_name(topology, node, &scratch), *flaw = NULL;
        if (topology->nodes[node].is_switch)
            flaw = "is a switch; workers and the PS are hosts";
        else if (i && node == job->ps)
            flaw = "is both a worker and the PS; leave it out of the workers";
        else if (i > 1 && node == job->workers[i - 2])
            flaw = "is a worker twice";
        if (flaw)
            return fail_at(err, job->place, "job %.60s: %.60s %s", job->name, name, flaw);
        uint32_t distance = i ? routes_distance(problem->routes, node, job->ps) : 1;
        if (!distance || distance > MAX_PATH_LINKS)
            return fail_at(
                err, job->place,
                "job %.60s: no path of up to %d links leads from worker %.60s to PS %.60s",
                job->name, MAX_PATH_LINKS, name, topology_name(topology, job->ps, &other));
    }
    return true;
}

bool agg_add_job(struct agg_problem *problem, struct agg_job job, struct cw_error *err)
{
    struct short_text number = format_decimal(problem->n_jobs, 1);
    const char *given = job.name && *job.name ? job.name : number.text;
    char *name;
    uint32_t *workers;
    if (problem->n_jobs == AGG_MAX_JOBS || job.n_workers > AGG_MAX_WORKERS - problem->n_workers)
        return fail_at(err, job.place,
                       "job %.60s passes the limit of %d jobs with %d workers in all", given,
                       AGG_MAX_JOBS, AGG_MAX_WORKERS);
    if (!job.n_workers || job.size < 1 || job.iterations < 1)
        return fail_at(err, job.place, "job %.60s needs workers, and a size and iterations above 0",
                       given);
    for (uint32_t j = 0; j < problem->n_jobs; j++)
        if (strcmp(problem->jobs[j].name, given) == 0)
            return fail_at(err, job.place, "two jobs are named %.60s; rename one", given);
    if (!AGG_TAKE(problem, name, strlen(given) + 1) || !AGG_TAKE(problem, workers, job.n_workers))
        return fail_no_memory(err);
    job.name = memcpy(name, given, strlen(given) + 1);
    job.workers = memcpy(workers, job.workers, job.n_workers * sizeof *workers);
    qsort(workers, job.n_workers, sizeof *workers, compare_uint32);
    if (!check_hosts(problem, &job, err))
        return false;
    problem->n_workers += job.n_workers;
    problem->total_size += (double)job.size;
    problem->jobs[problem->n_jobs++] = job;
    return true;
}

struct draw {
    int64_t jobs, workers, size;
};

static const struct cw_param draw_params[] = {
    { "jobs", CW_PARAM_COUNT, offsetof(struct draw, jobs), "4", "1", "1024", .help = "how many" },
    { "workers", CW_PARAM_COUNT, offsetof(struct draw, workers), "7", "1", "262144",
      .help = "of each job" },
    { "size", CW_PARAM_BYTES, offsetof(struct draw, size), "1GB", "1B", .help = "of the gradient" },
    { 0 },
};

bool agg_draw_jobs(struct agg_problem *problem, const char *spec, struct cw_error *err)
{
    struct cw_random random = random_stream(problem->hashing.seed, RANDOM_TRAFFIC, 0);
    uint32_t n_hosts = problem->topology->n_hosts, *hosts;
    struct draw draw;
    char *storage = NULL;
    bool ok = spec_parse(spec, draw_params, &draw, &storage, err);
    free(storage);
    if (!ok)
        return false;
    uint32_t each = (uint32_t)draw.workers + 1, needed = (uint32_t)draw.jobs * each;
    if (needed > n_hosts)
        return cw_fail(err,
                       "%.100s needs %u hosts, with a PS for each job, and the topology has %u",
                       spec, needed, n_hosts);
    if (!AGG_TAKE(problem, hosts, n_hosts))
        return fail_no_memory(err);
    for (uint32_t i = 0; i < n_hosts; i++) {
        uint32_t other = cw_random_below(&random, i + 1);
        hosts[i] = hosts[other];
        hosts[other] = problem->topology->hosts[i];
    }
    for (uint32_t at = 0; ok && at < needed; at += each)
        ok = agg_add_job(problem,
                         (struct agg_job){ .ps = hosts[at],
                                           .workers = hosts + at + 1,
                                           .n_workers = each - 1,
                                           .size = draw.size,
                                           .iterations = 1 },
                         err);
    return ok;
}

/* By node, then by vertex twice. The first two are zero between jobs. */
struct walk {
    uint32_t *vertex_of, *n_sure_inputs, *nodes;
    uint16_t ports[MAX_PORTS];
};

/* Lists the switches that lead on from a node, each after all that follow it. */
static void visit(const struct agg_problem *problem, struct agg_job *job, struct walk *walk,
                  uint32_t node, uint32_t *n_switches)
{
    const struct topology *topology = problem->topology;
    /* Only a host's ports go to the scratch, and no path passes through a host. */
    struct cw_next_hops hops = hash_next_hops(problem->routes, node, job->ps, walk->ports);
    job->n_edges += hops.count;
    for (uint32_t i = hops.count; i-- > 0;) {
        uint32_t peer = topology_port(topology, node, hops.ports[i])->peer;
        if (peer == job->ps || walk->vertex_of[peer])
            continue;
        walk->vertex_of[peer] = 1;
        visit(problem, job, walk, peer, n_switches);
        walk->nodes[(*n_switches)++] = peer;
    }
}

static void find_sure_adders(struct agg_job *job, uint32_t *n_inputs)
{
    uint32_t n_before_ps = 0, n_local = 0, ps = job->n_vertices - 1;
    for (uint32_t v = 0; v < ps; v++) {
        struct agg_vertex *vertex = &job->vertices[v];
        vertex->must_add = n_inputs[v] > 1;
        if ((v < job->n_workers || n_inputs[v]) && vertex->end_edge - vertex->first_edge == 1)
            n_inputs[job->edges[vertex->first_edge].to]++;
        if (job->edges[vertex->first_edge].to == ps)
            job->last_hop = n_before_ps++ ? AGG_NONE : v;
    }
    for (uint32_t v = 0; v < job->n_workers; v++)
        n_local += job->edges[job->vertices[v].first_edge].to == job->last_hop;
    if (job->last_hop != AGG_NONE && n_local && job->n_workers > 1)
        job->vertices[job->last_hop].must_add = true;
    memset(n_inputs, 0, job->n_vertices * sizeof *n_inputs);
}

static bool find_paths(struct agg_problem *problem, struct agg_job *job, struct walk *walk)
{
    const struct topology *topology = problem->topology;
    uint32_t n_switches = 0, n_edges = 0;
    for (uint32_t i = job->n_workers; i-- > 0;) {
        visit(problem, job, walk, job->workers[i], &n_switches);
        job->depth = (uint32_t)cw_max(job->depth,
                                      routes_distance(problem->routes, job->workers[i], job->ps));
    }
    job->n_vertices = job->n_workers + n_switches + 1;
    if (!AGG_TAKE(problem, job->vertices, job->n_vertices) ||
        !AGG_TAKE(problem, job->edges, job->n_edges))
        return false;
    for (uint32_t v = 0; v < job->n_vertices; v++) {
        uint32_t after = job->n_vertices - 1 - v;
        uint32_t node = v < job->n_workers ? job->workers[v]
                        : after            ? walk->nodes[after - 1]
                                           : job->ps;
        job->vertices[v].node = node;
        walk->vertex_of[node] = v;
    }
    for (struct agg_vertex *vertex = job->vertices; vertex->node != job->ps; vertex++) {
        struct cw_next_hops hops =
            hash_next_hops(problem->routes, vertex->node, job->ps, walk->ports);
        vertex->first_edge = n_edges;
        for (uint32_t i = 0; i < hops.count; i++) {
            uint32_t port = topology->nodes[vertex->node].first_port + hops.ports[i];
            job->edges[n_edges++] =
                (struct agg_edge){ port, walk->vertex_of[topology->ports[port].peer] };
        }
        vertex->end_edge = n_edges;
    }
    for (uint32_t v = 0; v < job->n_vertices; v++)
        walk->vertex_of[job->vertices[v].node] = 0;
    for (uint32_t e = 0; e < job->vertices[0].end_edge; e++)
        job->top_rate = fmax(job->top_rate, problem->capacity[job->edges[e].port]);
    find_sure_adders(job, walk->n_sure_inputs);
    return true;
}

bool agg_prepare(struct agg_problem *problem, struct cw_error *err)
{
    const struct topology *topology = problem->topology;
    struct walk walk;
    size_t n_edges = 0;
    if (!AGG_TAKE(problem, walk.vertex_of, topology->n_nodes) ||
        !AGG_TAKE(problem, walk.n_sure_inputs, topology->n_nodes) ||
        !AGG_TAKE(problem, walk.nodes, topology->n_nodes))
        return fail_no_memory(err);
    for (struct agg_job *job = problem->jobs; job < problem->jobs + problem->n_jobs; job++) {
        if (!find_paths(problem, job, &walk))
            return fail_no_memory(err);
        if ((n_edges += job->n_edges) > MAX_EDGES)
            return fail_at(
                err, job->place,
                "with job %.60s, the jobs' paths pass the limit of 20 million links; plan fewer",
                job->name);
        const struct node *ps = &topology->nodes[job->ps];
        for (uint32_t i = 0; problem->config.ps_capacity != CW_AUTO && i < ps->n_ports; i++) {
            double *capacity = &problem->capacity[topology_opposite(topology, ps->first_port + i)];
            *capacity = agg_least(*capacity, (double)problem->config.ps_capacity / 1e9);
        }
    }
    return true;
}
