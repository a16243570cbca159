#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "run/run.h"
#include "support/files.h"

struct outcome {
    long long src, sport, bytes;
    double fct_ns, alone_ns;
};

struct outcomes {
    struct outcome *items;
    size_t count, capacity;
};

static void add(struct outcomes *all, struct outcome outcome)
{
    assert_true(ARRAY_RESERVE(all->items, all->capacity, all->count + 1));
    all->items[all->count++] = outcome;
}

/* The peer numbers each host's source ports in the order of the flow file, as our ids are. */
static int by_source(const void *left, const void *right)
{
    const struct outcome *a = left, *b = right;
    long long order = a->src != b->src ? a->src - b->src : a->sport - b->sport;
    return (order > 0) - (order < 0);
}

static struct outcomes read_theirs(const char *folder)
{
    struct outcomes all = { 0 };
    char *text = file_text(path_in(folder, "fct.txt").text);
    for (char *rest = text, *end;;) {
        long long row[8];
        for (size_t i = 0; i < ARRAY_COUNT(row); i++, rest = end)
            row[i] = strtoll(rest, &end, 10);
        if (!row[7])
            break;
        add(&all, (struct outcome){ row[0], row[2], row[4], (double)row[6], (double)row[7] });
    }
    free(text);
    return all;
}

static struct outcomes run_ours(const char *folder, unsigned seed, int64_t *drops)
{
    struct cw_error err;
    struct scenario scenario = { 0 };
    struct run *run;
    assert_ok(scenario_load(&scenario, path_in(folder, "config.txt").text, &err));
    assert_ok(scenario_set(&scenario, "seed", format_decimal(seed, 1).text, NO_PLACE, &err));
    assert_ok(scenario_set(&scenario, "threads", "1", NO_PLACE, &err));
    assert_ok(run_prepare(&scenario, &run, &err));
    assert_ok(run_execute(run, NULL, &err));
    const struct results *results = run_results(run);
    assert_true(results_complete(results));
    *drops += results->sim.counters[COUNT_DROPS];

    struct outcomes all = { 0 };
    assert_ok(spill_rewind(results->flows, &err));
    for (const void *record; spill_next(results->flows, &record, &err) && record;) {
        const struct flow_record *flow = record;
        add(&all, (struct outcome){ flow->src, (long long)flow->id, flow->bytes,
                                    (double)flow->fct / CW_NS, 0 });
    }
    run_free(run);
    scenario_free(&scenario);
    return all;
}

static int rising(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void add_figures(struct case_figures *figures, const struct outcomes *all,
                        const struct outcomes *theirs, double weight)
{
    double *slowdowns = array_aligned(all->count, sizeof *slowdowns), last = 0;
    assert_non_null(slowdowns);
    for (size_t i = 0; i < all->count; i++) {
        slowdowns[i] = fmax(1, all->items[i].fct_ns / theirs->items[i].alone_ns);
        figures->mean_slowdown += weight * slowdowns[i] / (double)all->count;
        figures->mean_fct_ns += weight * all->items[i].fct_ns / (double)all->count;
        last = fmax(last, all->items[i].fct_ns);
    }
    qsort(slowdowns, all->count, sizeof *slowdowns, rising);
    figures->p99_slowdown += weight * slowdowns[all->count * 99 / 100];
    figures->last_fct_ns += weight * last;
    free(slowdowns);
}

static void sort_by_source(struct outcomes *all)
{
    assert_true(all->count > 0);
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, by_source);
}

struct agreement reference_compare(const char *name, unsigned n_seeds)
{
    struct path folder = shared_path(path_in("reference/ns3", name).text);
    struct agreement agreement = { 0 };
    struct outcomes theirs = read_theirs(folder.text);
    sort_by_source(&theirs);
    add_figures(&agreement.theirs, &theirs, &theirs, 1);
    for (unsigned seed = 1; seed <= n_seeds; seed++) {
        struct outcomes ours = run_ours(folder.text, seed, &agreement.drops);
        sort_by_source(&ours);
        assert_int_equal(ours.count, theirs.count);
        ours.count = (size_t)cw_min((int64_t)ours.count, (int64_t)theirs.count);
        for (size_t i = 0; i < ours.count; i++) {
            assert_int_equal(ours.items[i].bytes, theirs.items[i].bytes);
            agreement.worst_flow =
                fmax(agreement.worst_flow, fabs(ours.items[i].fct_ns / theirs.items[i].fct_ns - 1));
        }
        add_figures(&agreement.ours, &ours, &theirs, 1.0 / n_seeds);
        free(ours.items);
    }
    free(theirs.items);
    const struct case_figures *a = &agreement.ours, *b = &agreement.theirs;
    print_message("%s, ours / theirs: slowdown mean %.3f / %.3f, p99 %.2f / %.2f; FCT in us mean "
                  "%.1f / %.1f, last %.1f / %.1f\n",
                  name, a->mean_slowdown, b->mean_slowdown, a->p99_slowdown, b->p99_slowdown,
                  a->mean_fct_ns / 1e3, b->mean_fct_ns / 1e3, a->last_fct_ns / 1e3,
                  b->last_fct_ns / 1e3);
    return agreement;
}
