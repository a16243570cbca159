/* Gray and slow edges. Both delay and -ln(1 - loss) add up along a path. */
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "plan/probe/locate.h"
#include "plan/probe/regress.h"

#define MISFIT_SIGMAS 4
#define NEARLY_DEAD 0.8  /* of `dead_loss` */
#define SMALLEST_GROUP 8 /* of probes, for a median of their own */
#define MAD_TO_SIGMA 1.4826

static uint32_t count_crossings(struct crossings row)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < row.count; i++)
        count += row.items[i].times;
    return count;
}

static struct suspect suspect_of(const struct regression *fit, uint32_t edge,
                                 enum probe_fault fault)
{
    return (struct suspect){ .edge = edge,
                             .fault = fault,
                             .confidence = PROBE_LIKELY,
                             .sigmas = fit->values[edge] * sqrt(fit->precisions[edge]) };
}

static bool report_gray(const struct probe_plan *plan, const struct probe_result *results,
                        const struct regression *fit, bool *explained, struct diagnosis *diagnosis)
{
    const struct probe_config *config = &plan->config;
    for (uint32_t edge = 0; edge < fit->n_edges; edge++) {
        if (fit->values[edge] == 0)
            continue;
        struct suspect suspect = suspect_of(fit, edge, PROBE_GRAY);
        suspect.loss = -expm1(-fit->values[edge]);
        if (suspect.loss >= config->loss_threshold && !diagnosis_suspect(diagnosis, suspect))
            return false;
    }
    for (uint32_t probe = 0; probe < plan->set.count; probe++) {
        /* A dead probe had no y, so its residual is minus what the fit predicts. */
        double residual = fit->residuals[probe];
        if (probe_is_dead(config, results[probe]))
            explained[probe] = -expm1(residual) >= NEARLY_DEAD * config->dead_loss;
        else if (residual >= config->loss_threshold &&
                 residual * sqrt(fit->weights[probe]) > fmax(MISFIT_SIGMAS, config->sigmas) &&
                 !diagnosis_leave_unexplained(diagnosis, probe))
            return false;
    }
    return true;
}

bool find_gray_edges(const struct probe_plan *plan, const struct probe_result *results,
                     bool *explained, struct diagnosis *diagnosis)
{
    struct regression fit;
    double known = -log1p(-plan->config.known_loss);
    bool ok = regression_init(&fit, &diagnosis->columns, plan->fabric.n_edges, plan->set.count);
    for (uint32_t probe = 0; ok && probe < plan->set.count; probe++) {
        double sent = (double)results[probe].sent, lost = (double)results[probe].lost;
        if (!results[probe].sent || probe_is_dead(&plan->config, results[probe]))
            continue;
        fit.residuals[probe] =
            -log1p(-lost / sent) - known * count_crossings(probe_row(&plan->set, probe));
        fit.weights[probe] = sent * (sent - lost) / (lost + 1);
    }
    if (ok) {
        regression_select(&fit, plan->config.sigmas);
        regression_refit(&fit);
    }
    ok = ok && report_gray(plan, results, &fit, explained, diagnosis);
    regression_free(&fit);
    return ok;
}

/* Microseconds. */
struct excess {
    double delay;
    uint32_t probe, length;
};

static int by_delay(const void *a, const void *b)
{
    const struct excess *left = a, *right = b;
    return (left->delay > right->delay) - (left->delay < right->delay);
}

static int by_length(const void *a, const void *b)
{
    const struct excess *left = a, *right = b;
    return (left->length > right->length) - (left->length < right->length);
}

static double median_of(struct excess *items, size_t count)
{
    qsort(items, count, sizeof *items, by_delay);
    return items[(count - 1) / 2].delay;
}

/* Beyond the cables' own delays. */
static size_t list_excesses(const struct probe_plan *plan, const struct probe_result *results,
                            struct excess *items)
{
    size_t count = 0;
    for (uint32_t probe = 0; probe < plan->set.count; probe++) {
        struct crossings row = probe_row(&plan->set, probe);
        cw_time delay = results[probe].delay;
        if (delay == NO_DELAY || results[probe].lost == results[probe].sent)
            continue;
        for (uint32_t i = 0; i < row.count; i++)
            delay -= link_of_edge(&plan->fabric, row.items[i].index)->delay * row.items[i].times;
        items[count++] = (struct excess){ (double)delay / CW_US, probe, count_crossings(row) };
    }
    return count;
}

/*
 * What NICs and switches add is not known, so a probe is compared with the median of those of its
 * length. The spread of all gives the variance.
 */
static void weigh_delays(struct excess *items, size_t count, double least_sigma,
                         struct regression *fit)
{
    double overall = median_of(items, count);
    qsort(items, count, sizeof *items, by_length);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].length == items[first].length)
            end++;
        double usual =
            end - first < SMALLEST_GROUP ? overall : median_of(items + first, end - first);
        for (size_t i = first; i < end; i++) {
            fit->residuals[items[i].probe] = items[i].delay - usual;
            items[i].delay = fabs(items[i].delay - usual);
        }
    }
    double sigma = fmax(least_sigma, MAD_TO_SIGMA * median_of(items, count));
    for (size_t i = 0; i < count; i++)
        fit->weights[items[i].probe] = 1 / (sigma * sigma);
}

/* Queues delay single probes by any amount, but a slow edge delays nearly all of its own. */
static bool delays_most_probes(const struct regression *fit, uint32_t edge)
{
    struct crossings column = probe_column(fit->columns, edge);
    uint32_t n_timed = 0, n_early = 0;
    for (const struct crossing *at = column.items; at < column.items + column.count; at++) {
        if (fit->weights[at->index] == 0)
            continue;
        n_timed++;
        n_early += fit->residuals[at->index] < -fit->values[edge] * at->times / 2;
    }
    return 4 * n_early < n_timed;
}

bool find_slow_edges(const struct probe_plan *plan, const struct probe_result *results,
                     struct diagnosis *diagnosis)
{
    struct regression fit;
    double threshold = (double)plan->config.delay_threshold / CW_US;
    struct excess *items = array_aligned(plan->set.count, sizeof *items);
    bool ok =
        regression_init(&fit, &diagnosis->columns, plan->fabric.n_edges, plan->set.count) && items;
    size_t count = ok ? list_excesses(plan, results, items) : 0;
    if (count) {
        weigh_delays(items, count, threshold / 10, &fit);
        regression_select(&fit, plan->config.sigmas);
        regression_refit(&fit);
    }
    for (uint32_t edge = 0; ok && count && edge < fit.n_edges; edge++) {
        struct suspect suspect = suspect_of(&fit, edge, PROBE_SLOW);
        suspect.delay = fit.values[edge] * CW_US;
        if (fit.values[edge] >= threshold && delays_most_probes(&fit, edge))
            ok = diagnosis_suspect(diagnosis, suspect);
    }
    free(items);
    regression_free(&fit);
    return ok;
}
