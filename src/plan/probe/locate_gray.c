/* Gray edges: -ln(1 - loss) adds up along a path. */
#include <math.h>

#include "plan/probe/locate.h"
#include "plan/probe/regress.h"

#define MISFIT_SIGMAS 4
#define NEARLY_DEAD 0.8 /* of `dead_loss` */

static bool queues_explain_loss(const struct probe_plan *plan, const struct probe_result *results,
                                const struct regression *fit, const struct suspect *suspect)
{
    struct crossings column = probe_column(fit->columns, suspect->edge);
    for (const struct crossing *at = column.items; at < column.items + column.count; at++)
        if (fit->weights[at->index] > 0 &&
            !queues_may_lose(&plan->config, results[at->index], suspect->loss))
            return false;
    return true;
}

static bool report_gray(const struct probe_plan *plan, const struct probe_result *results,
                        const struct regression *fit, bool *explained, struct diagnosis *diagnosis)
{
    const struct probe_config *config = &plan->config;
    for (uint32_t edge = 0; edge < fit->n_edges; edge++) {
        if (fit->sigmas[edge] < config->sigmas)
            continue;
        struct suspect suspect = { .edge = edge,
                                   .fault = PROBE_GRAY,
                                   .confidence = PROBE_LIKELY,
                                   .loss = -expm1(-fit->values[edge]),
                                   .sigmas = fit->sigmas[edge] };
        if (queues_explain_loss(plan, results, fit, &suspect))
            suspect.confidence = PROBE_CONGESTED;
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
                 !queues_may_lose(config, results[probe], -expm1(-residual)) &&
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
    bool ok = regression_init(&fit, &plan->set, &diagnosis->columns, plan->fabric.n_edges);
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
        regression_refit(&fit, plan->config.sigmas);
    }
    ok = ok && report_gray(plan, results, &fit, explained, diagnosis);
    regression_free(&fit);
    return ok;
}
