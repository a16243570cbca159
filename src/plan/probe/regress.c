#include "plan/probe/regress.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

#define TOLERANCE 1e-9
#define NEGLIGIBLE_SQUARES 1e-3
#define MAX_ROUNDS 10
#define MAX_SWEEPS 100 /* in a round */

bool regression_init(struct regression *fit, const struct probe_set *set,
                     const struct probe_columns *columns, uint32_t n_edges)
{
    *fit = (struct regression){
        .set = set,
        .columns = columns,
        .n_edges = n_edges,
        .residuals = array_aligned(set->count, sizeof *fit->residuals),
        .weights = array_aligned(set->count, sizeof *fit->weights),
        .values = array_aligned(n_edges, sizeof *fit->values),
        .precisions = array_aligned(n_edges, sizeof *fit->precisions),
        .sigmas = array_aligned(n_edges, sizeof *fit->sigmas),
        .active = array_aligned(n_edges, sizeof *fit->active),
        .rivals = array_aligned(n_edges, sizeof *fit->rivals),
        .is_rival = array_aligned(n_edges, sizeof *fit->is_rival),
    };
    return fit->residuals && fit->weights && fit->values && fit->precisions && fit->sigmas &&
           fit->active && fit->rivals && fit->is_rival;
}

static double pull_on(const struct regression *fit, uint32_t edge)
{
    struct crossings column = probe_column(fit->columns, edge);
    double pull = 0;
    for (const struct crossing *at = column.items; at < column.items + column.count; at++)
        pull += fit->weights[at->index] * at->times * fit->residuals[at->index];
    return pull;
}

static void shift(struct regression *fit, uint32_t edge, double step)
{
    struct crossings column = probe_column(fit->columns, edge);
    fit->values[edge] += step;
    for (const struct crossing *at = column.items; at < column.items + column.count; at++)
        fit->residuals[at->index] -= step * at->times;
}

static double best_step(const struct regression *fit, uint32_t edge, double pull)
{
    return fmax(-fit->values[edge], pull / fit->precisions[edge]);
}

/* Whether the value has moved. */
static bool descend(struct regression *fit, uint32_t edge, double sigmas)
{
    double step = best_step(fit, edge, pull_on(fit, edge) - sigmas * sqrt(fit->precisions[edge]));
    if (step != 0)
        shift(fit, edge, step);
    return fabs(step) > TOLERANCE;
}

/* The edges that have a value, which are few. */
static uint32_t list_active(struct regression *fit)
{
    uint32_t n_active = 0;
    for (uint32_t edge = 0; edge < fit->n_edges; edge++)
        if (fit->values[edge] > 0)
            fit->active[n_active++].edge = edge;
    return n_active;
}

static void settle(struct regression *fit, double sigmas, int max_sweeps)
{
    uint32_t n_active = list_active(fit);
    for (bool moved = true; moved && max_sweeps-- > 0;) {
        moved = false;
        for (uint32_t i = 0; i < n_active; i++)
            moved |= descend(fit, fit->active[i].edge, sigmas);
    }
}

void regression_select(struct regression *fit, double sigmas)
{
    for (uint32_t edge = 0; edge < fit->n_edges; edge++) {
        struct crossings column = probe_column(fit->columns, edge);
        for (uint32_t i = 0; i < column.count && fit->columns->leader[edge] == edge; i++)
            fit->precisions[edge] +=
                fit->weights[column.items[i].index] * column.items[i].times * column.items[i].times;
    }
    for (int round = 0; round < MAX_ROUNDS; round++) {
        bool moved = false;
        for (uint32_t edge = 0; edge < fit->n_edges; edge++)
            moved |= fit->precisions[edge] > 0 && descend(fit, edge, sigmas);
        if (!moved)
            break;
        settle(fit, sigmas, MAX_SWEEPS);
    }
}

/* The other edges that have a value and share a probe with this one, each with its value. */
static uint32_t list_rivals(struct regression *fit, uint32_t edge)
{
    struct crossings column = probe_column(fit->columns, edge);
    uint32_t n_rivals = 0;
    for (const struct crossing *at = column.items; at < column.items + column.count; at++) {
        struct crossings row = probe_row(fit->set, at->index);
        for (uint32_t i = 0; i < row.count; i++) {
            uint32_t other = row.items[i].index;
            if (other == edge || fit->values[other] == 0 || fit->is_rival[other])
                continue;
            fit->is_rival[other] = true;
            fit->rivals[n_rivals++] = (struct edge_value){ other, fit->values[other] };
        }
    }
    for (uint32_t i = 0; i < n_rivals; i++)
        fit->is_rival[fit->rivals[i].edge] = false;
    return n_rivals;
}

/* Returns the rise in the sum of squares. */
static double shift_at_cost(struct regression *fit, uint32_t edge, double step, double pull)
{
    shift(fit, edge, step);
    return step * (step * fit->precisions[edge] - 2 * pull);
}

/* Returns the edge's evidence. If that is under `needed`, the edge stays out of the fit. */
static double try_without(struct regression *fit, uint32_t edge, double needed)
{
    uint32_t n_rivals = list_rivals(fit, edge);
    double value = fit->values[edge], rise = shift_at_cost(fit, edge, -value, pull_on(fit, edge));
    double before = INFINITY;
    for (int sweep = 0; sweep < MAX_SWEEPS && before - rise > NEGLIGIBLE_SQUARES; sweep++) {
        before = rise;
        for (uint32_t i = 0; i < n_rivals; i++) {
            uint32_t rival = fit->rivals[i].edge;
            double pull = pull_on(fit, rival);
            rise += shift_at_cost(fit, rival, best_step(fit, rival, pull), pull);
        }
    }
    double sigmas = sqrt(fmax(rise, 0));
    if (sigmas < needed)
        return sigmas;
    shift(fit, edge, value);
    for (const struct edge_value *rival = fit->rivals; rival < fit->rivals + n_rivals; rival++)
        shift(fit, rival->edge, rival->value - fit->values[rival->edge]);
    return sigmas;
}

/* Leaves the active edges listed with their evidence. */
static uint32_t refit_and_weigh(struct regression *fit)
{
    settle(fit, 0, MAX_ROUNDS * MAX_SWEEPS);
    uint32_t n_active = list_active(fit);
    for (uint32_t i = 0; i < n_active; i++)
        fit->active[i].value = try_without(fit, fit->active[i].edge, 0);
    return n_active;
}

static int by_value(const void *left, const void *right)
{
    const struct edge_value *a = left, *b = right;
    return a->value != b->value ? compare_double(&a->value, &b->value)
                                : (a->edge > b->edge) - (a->edge < b->edge);
}

void regression_refit(struct regression *fit, double sigmas)
{
    uint32_t n_active = refit_and_weigh(fit), n_weak = 0;
    qsort(fit->active, n_active, sizeof *fit->active, by_value);
    /* Each is tried again, since it gains the evidence of a rival that was dropped before it. */
    for (; n_weak < n_active && fit->active[n_weak].value < sigmas; n_weak++)
        try_without(fit, fit->active[n_weak].edge, sigmas);
    if (n_weak)
        n_active = refit_and_weigh(fit);
    for (uint32_t i = 0; i < n_active; i++)
        fit->sigmas[fit->active[i].edge] = fit->active[i].value;
}

void regression_free(struct regression *fit)
{
    free(fit->residuals);
    free(fit->weights);
    free(fit->values);
    free(fit->precisions);
    free(fit->sigmas);
    free(fit->active);
    free(fit->rivals);
    free(fit->is_rival);
}
