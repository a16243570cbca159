/*
 * Slow edges: delay adds up along a path. A slow edge delays every packet and a queue only some,
 * so a probe's least delay is used where it is known.
 */
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "plan/probe/locate.h"
#include "plan/probe/regress.h"

#define SMALLEST_GROUP 8  /* of probes, for a median of their own */
#define MOST_SAMPLED 1024 /* of a group, for its median */
#define MAD_TO_SIGMA 1.4826
/* How far a queue may stand above its swing. PFC alone holds one steady, but high enough to mark.
 */
#define STANDING_OVER_SWING 2
#define MARKED_OVER_SWING 10
#define ANY_LENGTH 0

struct delays {
    const double *excesses; /* by probe; NAN where none is known */
    uint8_t *lengths;       /* by probe: its crossings */
    uint32_t n_probes;
    uint32_t counts[2 * MAX_PATH_LINKS + 1]; /* of the known ones, by length */
};

/* Of evenly spaced ones, if there are many. There is at least one. */
static double median_of(const struct delays *delays, uint32_t length, bool of_sizes)
{
    double sample[MOST_SAMPLED];
    uint32_t count = 0, step = delays->counts[length] / MOST_SAMPLED + 1, n_skipped = step - 1;
    for (uint32_t probe = 0; probe < delays->n_probes; probe++) {
        double value = delays->excesses[probe];
        if (isnan(value) || (length && delays->lengths[probe] != length) || ++n_skipped < step)
            continue;
        sample[count++] = of_sizes ? fabs(value) : value;
        n_skipped = 0;
    }
    qsort(sample, count, sizeof *sample, compare_double);
    return sample[(count - 1) / 2];
}

static double beyond_cables(const struct probe_fabric *fabric, struct crossings row,
                            struct probe_result result)
{
    cw_time delay = result.least_delay ? result.least_delay : result.delay;
    if (delay == NO_DELAY || result.lost == result.sent)
        return NAN;
    for (uint32_t i = 0; i < row.count; i++)
        delay -= link_of_edge(fabric, row.items[i].index)->delay * row.items[i].times;
    return (double)delay / CW_US;
}

/* What NICs and switches add is not known, so a probe is compared with those of its length. */
bool find_excess_delays(const struct probe_fabric *fabric, const struct probe_set *set,
                        const struct probe_result *results, double *excesses, double *sigma)
{
    struct delays delays = { excesses, array_aligned(set->count, 1), set->count, { 0 } };
    double usual[ARRAY_COUNT(delays.counts)] = { 0 };
    if (!delays.lengths)
        return false;
    for (uint32_t probe = 0; probe < set->count; probe++) {
        struct crossings row = probe_row(set, probe);
        excesses[probe] = beyond_cables(fabric, row, results[probe]);
        if (isnan(excesses[probe]))
            continue;
        delays.lengths[probe] = (uint8_t)count_crossings(row);
        delays.counts[delays.lengths[probe]]++;
        delays.counts[ANY_LENGTH]++;
    }
    for (uint32_t length = 0; length < ARRAY_COUNT(usual) && delays.counts[ANY_LENGTH]; length++)
        usual[length] = length == ANY_LENGTH || delays.counts[length] >= SMALLEST_GROUP
                            ? median_of(&delays, length, false)
                            : usual[ANY_LENGTH];
    for (uint32_t probe = 0; probe < set->count; probe++)
        excesses[probe] -= usual[delays.lengths[probe]];
    *sigma = delays.counts[ANY_LENGTH] ? MAD_TO_SIGMA * median_of(&delays, ANY_LENGTH, true) : 0;
    free(delays.lengths);
    return true;
}

/* A queue that never empties is in the least delay too, but it swings, or it is marked. */
static bool queues_may_delay(struct probe_result result, double delay)
{
    cw_time swing = result.least_delay ? result.delay - result.least_delay : 0;
    cw_time most = swing * (result.marked ? MARKED_OVER_SWING : STANDING_OVER_SWING);
    return delay * CW_US <= (double)most || 2 * result.marked > result.sent - result.lost;
}

bool probe_is_late(const struct probe_config *config, struct probe_result result, double excess)
{
    return excess * CW_US >= (double)config->delay_threshold && !queues_may_delay(result, excess);
}

/* Queues delay single probes by any amount, but a slow edge delays nearly all of its own. */
static bool judge_edge(const struct probe_result *results, const struct regression *fit,
                       uint32_t edge, struct diagnosis *diagnosis)
{
    struct crossings column = probe_column(fit->columns, edge);
    uint32_t n_timed = 0, n_early = 0, n_witnesses = 0;
    for (const struct crossing *at = column.items; at < column.items + column.count; at++) {
        if (fit->weights[at->index] == 0)
            continue;
        bool is_early = fit->residuals[at->index] < -fit->values[edge] * at->times / 2;
        n_timed++;
        n_early += is_early;
        n_witnesses += !is_early && !queues_may_delay(results[at->index], fit->values[edge]);
    }
    struct suspect suspect = { .edge = edge,
                               .fault = PROBE_SLOW,
                               .confidence = n_witnesses ? PROBE_LIKELY : PROBE_CONGESTED,
                               .delay = fit->values[edge] * CW_US,
                               .sigmas = fit->sigmas[edge] };
    return 4 * n_early >= n_timed || diagnosis_suspect(diagnosis, suspect);
}

bool find_slow_edges(const struct probe_plan *plan, const struct probe_result *results,
                     struct diagnosis *diagnosis)
{
    struct regression fit;
    double threshold = (double)plan->config.delay_threshold / CW_US, sigma = 0;
    bool ok = regression_init(&fit, &plan->set, &diagnosis->columns, plan->fabric.n_edges) &&
              find_excess_delays(&plan->fabric, &plan->set, results, fit.residuals, &sigma);
    sigma = fmax(sigma, threshold / 10);
    for (uint32_t probe = 0; ok && probe < plan->set.count; probe++) {
        if (isnan(fit.residuals[probe]))
            fit.residuals[probe] = 0;
        else
            fit.weights[probe] = 1 / (sigma * sigma);
    }
    if (ok) {
        regression_select(&fit, plan->config.sigmas);
        regression_refit(&fit, plan->config.sigmas);
    }
    for (uint32_t edge = 0; ok && edge < fit.n_edges; edge++)
        ok = fit.values[edge] < threshold || fit.sigmas[edge] < plan->config.sigmas ||
             judge_edge(results, &fit, edge, diagnosis);
    regression_free(&fit);
    return ok;
}
