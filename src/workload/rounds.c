/* Rounds of flows from the first half of the hosts to the second, with a barrier after each. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "workload/generator.h"

struct rounds {
    struct workload base;
    struct flow next; /* all but its hosts */
    uint32_t *hosts;
    uint32_t half, n_pairs;
    uint32_t n_started, n_finished; /* in this round */
    int64_t rounds_left;            /* this one included */
    cw_time barrier;
};

static cw_time rounds_next_start(const struct workload *workload)
{
    const struct rounds *rounds = (const struct rounds *)workload;
    return rounds->n_started < rounds->n_pairs ? rounds->next.start : CW_NEVER;
}

static bool rounds_take(struct workload *workload, struct flow *flow, struct cw_error *err)
{
    struct rounds *rounds = (struct rounds *)workload;
    if (rounds->n_started == rounds->n_pairs)
        return workload_fail_empty(err);
    *flow = rounds->next;
    flow->src = rounds->hosts[rounds->n_started];
    flow->dst = rounds->hosts[rounds->half + rounds->n_started];
    rounds->n_started++;
    rounds->next.id++;
    return true;
}

static void rounds_finished(struct workload *workload, uint64_t id, cw_time known_at)
{
    (void)id;
    struct rounds *rounds = (struct rounds *)workload;
    rounds->barrier = cw_max(rounds->barrier, known_at);
    if (++rounds->n_finished < rounds->n_pairs || --rounds->rounds_left == 0)
        return;
    rounds->next.start = rounds->barrier;
    rounds->n_started = rounds->n_finished = 0;
}

static void rounds_free(struct workload *workload)
{
    free(((struct rounds *)workload)->hosts);
    free(workload);
}

static const struct workload_ops rounds_ops = {
    .next_start = rounds_next_start,
    .take = rounds_take,
    .finished = rounds_finished,
    .free = rounds_free,
};

static void describe(struct rounds *rounds)
{
    struct workload *base = &rounds->base;
    base->classes = (uint8_t)(1U << rounds->next.traffic_class);
    base->n_flows = (double)rounds->rounds_left * rounds->n_pairs;
    base->bytes = base->n_flows * (double)rounds->next.bytes;
    snprintf(base->summary, sizeof base->summary, "%s round%s of %s x %s, each ended by a barrier",
             format_rounded(rounds->rounds_left, DIM_COUNT).text,
             rounds->rounds_left == 1 ? "" : "s", format_rounded(rounds->n_pairs, DIM_COUNT).text,
             format_rounded(rounds->next.bytes, DIM_BYTES).text);
}

static bool make_rounds(struct traffic_request *request, struct workload **workload,
                        struct cw_error *err)
{
    const struct traffic_config *config = &request->config;
    uint32_t half = request->n_hosts / 2;
    if (config->pairs > half)
        return cw_fail(err, "too many pairs for a topology with %s linked hosts; give at most %s",
                       format_rounded(request->n_hosts, DIM_COUNT).text,
                       format_decimal(half, 1).text);
    uint32_t n_pairs = config->pairs == CW_AUTO ? half : (uint32_t)config->pairs;
    for (uint32_t i = 0; i < n_pairs; i++)
        if (!routes_check_pair(request->context->routes, request->hosts[i],
                               request->hosts[half + i], err))
            return false;

    struct rounds *rounds = malloc(sizeof *rounds);
    uint32_t *hosts = traffic_copy_hosts(request);
    if (!rounds || !hosts) {
        free(rounds);
        free(hosts);
        return fail_no_memory(err);
    }
    *rounds = (struct rounds){ .base.ops = &rounds_ops,
                               .next = traffic_flow(request),
                               .hosts = hosts,
                               .half = half,
                               .n_pairs = n_pairs,
                               .rounds_left = config->rounds,
                               .barrier = config->start };
    rounds->next.queue_pair = config->reuse;
    rounds->next.collective = 1;
    describe(rounds);
    *workload = &rounds->base;
    return true;
}

static const struct cw_param rounds_params[] = {
    { TRAFFIC_KEY(size, CW_PARAM_BYTES), .preset = "50MB", .help = "of each flow" },
    { TRAFFIC_KEY(rounds, CW_PARAM_COUNT), .preset = "10", .min = "1", .max = "1e12",
      .help = "how many rounds" },
    { TRAFFIC_KEY(pairs, CW_PARAM_COUNT), .preset = "auto", .min = "1",
      .help = "flows in a round; auto: half the hosts" },
    { TRAFFIC_KEY(reuse, CW_PARAM_BOOL), .preset = "on",
      .help = "each pair keeps one queue pair for all rounds" },
    START_PARAM,
    CLASS_PARAM,
    { 0 },
};

const struct traffic_generator traffic_rounds = {
    { "rounds", "one half of the hosts sends to the other, with a barrier after each round",
      "rounds:size=50MB,rounds=51", rounds_params },
    make_rounds,
};
