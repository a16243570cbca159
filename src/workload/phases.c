/*
 * Traffic to one host that changes its nature: a few long flows, then bursts of incast, in turn.
 * Small messages throughout show the latency. No one ECN threshold suits both kinds of phase.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "workload/generator.h"
#include "workload/list.h"

#define PROBE_BYTES 4000
#define MAX_FLOWS 10e6

struct phases {
    struct traffic_request *request;
    uint32_t receiver;
    uint32_t *senders, n_senders; /* all the other hosts, in changing order */
    double phase_bytes;
    struct flow *flows;
    size_t count, capacity;
};

/* From so many different senders, drawn at random. */
static bool add_flows(struct phases *all, int64_t count, int64_t bytes, cw_time start,
                      struct cw_error *err)
{
    if (!ARRAY_RESERVE(all->flows, all->capacity, all->count + (size_t)count))
        return fail_no_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t j = i + cw_random_below(&all->request->random, all->n_senders - i);
        struct flow flow = traffic_flow(all->request);
        flow.id = all->count;
        flow.start = start;
        flow.bytes = bytes;
        flow.src = all->senders[j];
        flow.dst = all->receiver;
        all->senders[j] = all->senders[i];
        all->senders[i] = flow.src;
        all->flows[all->count++] = flow;
    }
    return true;
}

/* The same at the times of a Poisson process, for one phase. */
static bool add_bursts(struct phases *all, int64_t count, int64_t bytes, cw_time start,
                       double mean_gap, struct cw_error *err)
{
    for (double at = 0;;) {
        at -= mean_gap * log(1 - cw_random_unit(&all->request->random));
        if (at >= (double)all->request->config.phase)
            return true;
        if (!add_flows(all, count, bytes, start + (cw_time)at, err))
            return false;
    }
}

static bool add_phase(struct phases *all, int64_t index, struct cw_error *err)
{
    const struct traffic_config *config = &all->request->config;
    cw_time start = config->start + index * config->phase;
    double n_bursts = all->phase_bytes / (double)config->senders / (double)config->size;
    int64_t long_bytes = (int64_t)(all->phase_bytes / (double)config->n_long);
    return (index % 2 ? add_bursts(all, config->senders, config->size, start,
                                   (double)config->phase / n_bursts, err)
                      : add_flows(all, config->n_long, long_bytes, start, err)) &&
           (config->probe == CW_NEVER ||
            add_bursts(all, 1, PROBE_BYTES, start, (double)config->probe, err));
}

static bool check_size(const struct phases *all, struct cw_error *err)
{
    const struct traffic_config *config = &all->request->config;
    bool has_incast = config->phases > 1;
    if (config->n_long > all->n_senders || (has_incast && config->senders > all->n_senders))
        return cw_fail(err, "%s: only %u other hosts have a link; give at most that many",
                       config->n_long > all->n_senders ? "long" : "senders", all->n_senders);
    double per_phase = (double)config->n_long + (double)config->phase / (double)config->probe +
                       (has_incast ? all->phase_bytes / (double)config->size / 2 : 0);
    return per_phase * (double)config->phases <= MAX_FLOWS ||
           cw_fail(err, "that is over the limit of 10 million flows; give fewer or shorter phases");
}

static bool make_phases(struct traffic_request *request, struct workload **workload,
                        struct cw_error *err)
{
    const struct routes *routes = request->context->routes;
    const struct traffic_config *config = &request->config;
    struct phases all = { .request = request, .senders = traffic_copy_hosts(request) };
    if (!all.senders)
        return fail_no_memory(err);
    bool ok = traffic_find_receiver(request, &all.receiver, err);
    for (uint32_t i = 0; ok && i < request->n_hosts; i++) {
        if (request->hosts[i] == all.receiver)
            continue;
        all.senders[all.n_senders++] = request->hosts[i];
        ok = routes_check_pair(routes, request->hosts[i], all.receiver, err);
    }
    if (ok)
        all.phase_bytes = config->load * (double)routes_live_rate(routes, all.receiver) *
                          (double)config->phase / (8 * CW_SECOND);
    ok = ok && check_size(&all, err);
    for (int64_t i = 0; ok && i < config->phases; i++)
        ok = add_phase(&all, i, err);
    free(all.senders);
    if (!ok)
        free(all.flows);
    if (!ok || !workload_adopt_list(all.flows, all.count, workload, err))
        return false;
    struct short_text scratch;
    snprintf((*workload)->summary, sizeof(*workload)->summary, "%s, %s x %s to host %.60s",
             config->phases > 1 ? "long flows and incast in turn" : "long flows",
             format_rounded(config->phases, DIM_COUNT).text,
             format_rounded(config->phase, DIM_TIME).text,
             topology_name(routes->topology, all.receiver, &scratch));
    return true;
}

/* clang-format off */
static const struct cw_param phases_params[] = {
    { TRAFFIC_KEY(phases, CW_PARAM_COUNT), .preset = "2", .min = "1", .max = "10000",
      .help = "how many; the first has long flows, the second incast, and so on" },
    { TRAFFIC_KEY(phase, CW_PARAM_TIME), .preset = "20ms", .min = "1us", .max = "10s",
      .help = "the length of each" },
    { TRAFFIC_KEY(load, CW_PARAM_REAL), .preset = "0.7", .min = "0.001", .max = "2",
      .help = "payload of a phase, as a share of the receiver's capacity; probes come on top" },
    { "long", CW_PARAM_COUNT, offsetof(struct traffic_config, n_long), .preset = "4", .min = "1",
      .help = "long flows, which start with their phase" },
    { TRAFFIC_KEY(senders, CW_PARAM_COUNT), .preset = "16", .min = "1",
      .help = "hosts in each burst of incast" },
    { TRAFFIC_KEY(size, CW_PARAM_BYTES), .preset = "64KB", .min = "1B",
      .help = "what each of them sends" },
    { TRAFFIC_KEY(probe, CW_PARAM_TIME), .preset = "50us", .min = "1ns",
      .help = "mean time between 4 KB messages, in all phases; or never" },
    { TRAFFIC_KEY(to, CW_PARAM_TEXT), .preset = "",
      .help = "the receiver's name or number; the first host if empty" },
    START_PARAM,
    CLASS_PARAM,
    { 0 },
};
/* clang-format on */

const struct traffic_generator traffic_phases = {
    { "phases", "long flows and bursts of incast in turn, all to one host",
      "phases:phases=4,phase=5ms", phases_params },
    make_phases,
};
