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
#define SMALLEST_CLUSTER_ONE_IN 16
#define GAP_OVER_CLUSTER 2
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

/* What the healthy probes of a group take. */
struct norm {
    double usual;
    double ceiling; /* INFINITY, unless most of the group is slow: then those are above it */
};

struct sample {
    double values[MOST_SAMPLED]; /* rising */
    uint32_t count;
};

/* Of the known ones; evenly spaced, if there are many. */
static void take_sample(const struct delays *delays, uint32_t length, struct sample *sample)
{
    uint32_t step = delays->counts[length] / MOST_SAMPLED + 1, n_skipped = step - 1;
    sample->count = 0;
    for (uint32_t probe = 0; probe < delays->n_probes; probe++) {
        double value = delays->excesses[probe];
        if (isnan(value) || (length && delays->lengths[probe] != length) || ++n_skipped < step)
            continue;
        sample->values[sample->count++] = value;
        n_skipped = 0;
    }
    qsort(sample->values, sample->count, sizeof *sample->values, compare_double);
}

/*
 * The median. In a small fabric, though, one slow link can be on most probes, and then the healthy
 * ones are a close cluster with a wide gap above it.
 */
static struct norm find_norm(const struct delays *delays, uint32_t length, double threshold)
{
    struct sample sample;
    take_sample(delays, length, &sample);
    const double *values = sample.values;
    uint32_t middle = (sample.count - 1) / 2;
    for (uint32_t top = (uint32_t)cw_max(1, sample.count / SMALLEST_CLUSTER_ONE_IN); top < middle;
         top++) {
        double gap = values[top + 1] - values[top];
        if (gap >= threshold && gap >= GAP_OVER_CLUSTER * (values[top] - values[0]))
            return (struct norm){ values[top / 2], values[top] + gap / 2 };
    }
    return (struct norm){ values[middle], INFINITY };
}

/* From the median size of the excesses that are not above their norm's ceiling. */
static bool find_spread(struct delays delays, const struct norm *norms, double *sigma)
{
    double *sizes = array_aligned(delays.n_probes, sizeof *sizes);
    if (!sizes)
        return false;
    for (uint32_t probe = 0; probe < delays.n_probes; probe++) {
        struct norm norm = norms[delays.lengths[probe]];
        double excess = delays.excesses[probe];
        sizes[probe] = excess > norm.ceiling - norm.usual ? NAN : fabs(excess);
    }
    struct sample sample;
    delays.excesses = sizes;
    take_sample(&delays, ANY_LENGTH, &sample);
    *sigma = sample.count ? MAD_TO_SIGMA * sample.values[(sample.count - 1) / 2] : 0;
    free(sizes);
    return true;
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
bool find_excess_delays(const struct probe_plan *plan, const struct probe_set *set,
                        const struct probe_result *results, double *excesses, double *sigma)
{
    struct delays delays = { excesses, array_aligned(set->count, 1), set->count, { 0 } };
    struct norm norms[ARRAY_COUNT(delays.counts)] = { 0 };
    double threshold = (double)plan->config.delay_threshold / CW_US;
    if (!delays.lengths)
        return false;
    for (uint32_t probe = 0; probe < set->count; probe++) {
        struct crossings row = probe_row(set, probe);
        excesses[probe] = beyond_cables(&plan->fabric, row, results[probe]);
        if (isnan(excesses[probe]))
            continue;
        delays.lengths[probe] = (uint8_t)count_crossings(row);
        delays.counts[delays.lengths[probe]]++;
        delays.counts[ANY_LENGTH]++;
    }
    for (uint32_t length = 0; length < ARRAY_COUNT(norms) && delays.counts[ANY_LENGTH]; length++)
        norms[length] = length == ANY_LENGTH || delays.counts[length] >= SMALLEST_GROUP
                            ? find_norm(&delays, length, threshold)
                            : norms[ANY_LENGTH];
    for (uint32_t probe = 0; probe < set->count; probe++)
        excesses[probe] -= norms[delays.lengths[probe]].usual;
    bool ok = find_spread(delays, norms, sigma);
    free(delays.lengths);
    return ok;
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
              find_excess_delays(plan, &plan->set, results, fit.residuals, &sigma);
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
