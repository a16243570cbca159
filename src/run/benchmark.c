#include "run/benchmark.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "fabric/servers.h"
#include "format/input.h"
#include "format/job_results.h"
#include "run/steering.h"
#include "workload/job/job_keys.h"
#include "workload/job/job_spec.h"

#define SHARE_ALIGNMENT 16    /* nccl-tests rounds each rank's share down to this */
#define LEAST_CLEAR_ALGBW 1.0 /* below it, two decimals say little about busbw over algbw */

static const struct spec_kind *timed_kind(size_t index)
{
    return index < BARRIER ? job_kind(index) : NULL;
}

static bool set_number(struct benchmark *benchmark, const char *key, int64_t value,
                       enum dimension dimension, struct cw_error *err)
{
    return scenario_set(&benchmark->scenario, key, format_exact(value, dimension).text, NO_PLACE,
                        err);
}

/* The collective replaces a file's traffic, and would take such an option with it. */
static bool refuse_traffic_options(const struct settings *given, struct cw_error *err)
{
    for (size_t i = 0; i < given->count; i++) {
        const struct setting *item = &given->items[i];
        const char *owner = spec_owner(item->key);
        if (!item->line && is_workload_key(owner ? owner : item->key))
            return fail_at(err, setting_place(item),
                           "%.80s does not apply here; give the collective's keys after its name, "
                           "as in all-reduce:ranks=16",
                           item->key);
    }
    return true;
}

static bool set_spec(struct benchmark *benchmark, struct cw_error *err)
{
    const char *spec = benchmark->spec;
    size_t kind;
    if (!spec_find_kind(spec, timed_kind, "collective", &kind, err) ||
        !refuse_traffic_options(&benchmark->scenario.given, err))
        return false;
    if (strpbrk(spec, ";\n"))
        return cw_fail(err, "give one collective; `closwork run` takes several jobs");
    if (strcasestr(spec, "size=") || strcasestr(spec, "iterations=") ||
        strcasestr(spec, "compute="))
        return cw_fail(err,
                       "%.200s: the size comes from -b and -e, the iterations from -n, and "
                       "nothing is computed; leave those keys out",
                       spec);
    struct job_config config = { .root = -1 };
    char *storage;
    bool ok = spec_parse(spec, job_kind(kind)->params, &config, &storage, err);
    bool has_size = ok && (config.ranks != CW_AUTO || *config.hosts);
    free(storage);
    benchmark->kind = (enum collective_kind)kind;
    benchmark->root = config.root;
    return ok && scenario_set(&benchmark->scenario, "traffic", spec, NO_PLACE, err) &&
           set_number(benchmark, "traffic.iterations", benchmark->warm_up + benchmark->iterations,
                      DIM_COUNT, err) &&
           (has_size || !benchmark->measured.n_ranks ||
            set_number(benchmark, "traffic.ranks", benchmark->measured.n_ranks, DIM_COUNT, err));
}

static void compare_set_ups(struct benchmark *benchmark, const struct topology *topology)
{
    const struct nccl_table *measured = &benchmark->measured;
    struct place place = { .file = benchmark->log };
    uint32_t n_ranks = measured->n_ranks ? measured->n_ranks : benchmark->n_ranks;
    uint32_t per_server = servers_count(topology) ? servers_regular_size(topology) : 1;
    if (n_ranks != benchmark->n_ranks)
        notes_add(&benchmark->warnings, place,
                  "it was measured on %" PRIu32 " GPUs, but %" PRIu32 " are simulated", n_ranks,
                  benchmark->n_ranks);
    if (!measured->n_ranks)
        notes_add(&benchmark->warnings, place,
                  "it does not list its devices, so it is taken to be from %" PRIu32 " GPUs",
                  n_ranks);
    else if (per_server && measured->ranks_per_server &&
             measured->ranks_per_server != cw_min(per_server, n_ranks))
        notes_add(&benchmark->warnings, place,
                  "it has %" PRIu32 " GPUs in a server, but the topology has %" PRIu32,
                  measured->ranks_per_server, per_server);

    const struct nccl_row *last = &measured->rows[measured->count - 1];
    double factor = bus_factor(benchmark->kind, n_ranks);
    if (last->algbw >= LEAST_CLEAR_ALGBW && fabs(last->busbw / last->algbw - factor) > 0.02)
        notes_add(&benchmark->warnings, place,
                  "its busbw is %.2f times its algbw, but %s on %" PRIu32
                  " GPUs gives %.2f; is it from another test?",
                  last->busbw / last->algbw, job_kind(benchmark->kind)->name, n_ranks, factor);
}

/* Finds how many ranks the topology gives it. */
static bool place_job(struct benchmark *benchmark, struct cw_error *err)
{
    struct inputs inputs = { 0 };
    struct job_list jobs = { 0 };
    bool ok = inputs_load_fabric(&inputs, &benchmark->scenario, NULL, err) &&
              inputs_make_jobs(&inputs, &jobs, err);
    if (ok) {
        benchmark->n_ranks = jobs.items->n_ranks;
        benchmark->first_seed = inputs.sim.seed;
    }
    if (ok && benchmark->seeds > 1)
        inputs_warn_of_other_seeds(&inputs, &benchmark->warnings);
    if (ok && benchmark->log)
        compare_set_ups(benchmark, &inputs.topology);
    job_list_free(&jobs);
    inputs_free(&inputs);
    if (ok && benchmark->first_seed > INT64_MAX - benchmark->seeds)
        return cw_fail(err, "there are too few seeds from this one on; choose a smaller one");
    return ok && (benchmark->n_ranks > 1 || cw_fail(err, "a collective needs two GPUs or more"));
}

static bool add_row(struct benchmark *benchmark, int64_t bytes, const struct nccl_row *measured,
                    struct cw_error *err)
{
    enum collective_kind kind = benchmark->kind;
    bool whole = kind == ALL_REDUCE || kind == BROADCAST || kind == REDUCE || kind == SEND_RECEIVE;
    int64_t n_shares = whole ? 1 : benchmark->n_ranks;
    int64_t unit = whole ? ELEMENT_BYTES : SHARE_ALIGNMENT * n_shares;
    bytes -= measured ? 0 : bytes % unit;
    if (!ARRAY_RESERVE(benchmark->rows, benchmark->capacity, benchmark->n_rows + 1))
        return fail_no_memory(err);
    benchmark->rows[benchmark->n_rows++] = (struct benchmark_row){
        .bytes = bytes, .count = bytes / n_shares / ELEMENT_BYTES, .measured = measured
    };
    return true;
}

static bool list_sizes(struct benchmark *benchmark, struct cw_error *err)
{
    int64_t first = benchmark->first, last = benchmark->last;
    if (first > last)
        return cw_fail(err, "the first size (-b) is larger than the last (-e)");
    bool ok = true;
    for (size_t i = 0; ok && i < benchmark->measured.count; i++) {
        const struct nccl_row *row = &benchmark->measured.rows[i];
        ok = row->bytes < first || row->bytes > last || add_row(benchmark, row->bytes, row, err);
    }
    for (int64_t bytes = first; ok && !benchmark->log && bytes <= last; bytes *= benchmark->factor)
        ok = add_row(benchmark, bytes, NULL, err);
    return ok && (benchmark->n_rows || fail_at(err, (struct place){ .file = benchmark->log },
                                               "it has no size between -b and -e"));
}

static bool prepare_run(struct benchmark *benchmark, int64_t bytes, int64_t seed,
                        struct cw_error *err)
{
    run_free(benchmark->run);
    benchmark->run = NULL;
    return set_number(benchmark, "traffic.size", bytes, DIM_BYTES, err) &&
           set_number(benchmark, "seed", seed, DIM_COUNT, err) &&
           run_prepare(&benchmark->scenario, &benchmark->run, err);
}

bool benchmark_plan(struct benchmark *benchmark, struct cw_error *err)
{
    if (benchmark->log &&
        !read_nccl_tests(benchmark->log, &benchmark->measured, &benchmark->warnings, err))
        return false;
    if (!set_spec(benchmark, err) || !place_job(benchmark, err) || !list_sizes(benchmark, err))
        return false;
    int64_t largest = 0;
    for (size_t i = 0; i < benchmark->n_rows; i++)
        largest = cw_max(largest, benchmark->rows[i].bytes);
    if (!prepare_run(benchmark, largest, benchmark->first_seed, err))
        return false;
    notes_add_all(&benchmark->warnings, &run_results(benchmark->run)->warnings);
    return true;
}

bool benchmark_execute_next(struct benchmark *benchmark, const struct run_watcher *watcher,
                            struct cw_error *err)
{
    struct benchmark_row *row = &benchmark->rows[benchmark->n_done];
    row->least = INFINITY;
    for (int64_t seed = 0; seed < benchmark->seeds; seed++) {
        if (!prepare_run(benchmark, row->bytes, benchmark->first_seed + seed, err) ||
            !run_execute(benchmark->run, watcher, err))
            return false;
        const struct results *results = run_results(benchmark->run);
        /* A setting that came too late for a small size may still have acted on the last. */
        if (results->sim.is_approximate ||
            (benchmark->n_done + 1 == benchmark->n_rows && seed == 0))
            notes_add_all(&benchmark->warnings, &results->warnings);
        if (!results_complete(results))
            return true;
        const struct job_outcome *job = results->sim.jobs.items;
        cw_time warm =
            benchmark->warm_up ? job->iteration_ends[benchmark->warm_up - 1] : job->start;
        double time = (double)(job->end - warm) / (double)benchmark->iterations;
        row->mean += time / (double)benchmark->seeds;
        row->least = fmin(row->least, time);
        row->most = fmax(row->most, time);
    }
    benchmark->n_done++;
    return true;
}

void benchmark_free(struct benchmark *benchmark)
{
    run_free(benchmark->run);
    scenario_free(&benchmark->scenario);
    notes_free(&benchmark->warnings);
    free(benchmark->measured.rows);
    free(benchmark->rows);
}
