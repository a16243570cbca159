/*
 * Each host is a Poisson source of flows to uniformly drawn other hosts.
 *
 * Together they are one Poisson process, so we draw that and give each arrival to a host in
 * proportion to its rate. No draw depends on the duration: a longer one extends the same flows.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/error.h"
#include "base/suggest.h"
#include "workload/generator.h"

enum load_basis {
    LOAD_OF_FABRIC,
    LOAD_OF_HOST,
};

struct poisson {
    struct workload base;
    struct cw_random random;
    struct size_distribution sizes;
    char sizes_label[72];
    uint32_t *hosts, n_hosts;
    double *rate_up_to; /* the NIC rates of the hosts, summed up to and including each */
    double mean_gap;    /* in picoseconds */
    double fraction;    /* of a picosecond after `next.start`: large fabrics have tiny gaps */
    struct flow next;   /* its id, start and class */
    cw_time end;
};

static void draw_start(struct poisson *poisson)
{
    double gap = poisson->fraction - poisson->mean_gap * log(1 - cw_random_unit(&poisson->random));
    double whole = floor(fmin(gap, (double)TIME_LIMIT));
    poisson->fraction = gap - whole;
    poisson->next.start += (cw_time)whole;
    if (poisson->next.start >= poisson->end)
        poisson->next.start = CW_NEVER;
}

static uint32_t draw_sender(struct poisson *poisson)
{
    uint32_t low = 0, high = poisson->n_hosts - 1;
    double point = cw_random_unit(&poisson->random) * poisson->rate_up_to[high];
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (poisson->rate_up_to[middle] > point)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static cw_time poisson_next_start(const struct workload *workload)
{
    return ((const struct poisson *)workload)->next.start;
}

static bool poisson_take(struct workload *workload, struct flow *flow, struct cw_error *err)
{
    struct poisson *poisson = (struct poisson *)workload;
    if (poisson->next.start == CW_NEVER)
        return workload_fail_empty(err);
    uint32_t sender = draw_sender(poisson);
    uint32_t receiver = cw_random_below(&poisson->random, poisson->n_hosts - 1);
    *flow = poisson->next;
    flow->src = poisson->hosts[sender];
    flow->dst = poisson->hosts[receiver + (receiver >= sender)];
    flow->bytes = sizes_quantile(&poisson->sizes, cw_random_unit(&poisson->random));
    poisson->next.id++;
    draw_start(poisson);
    return true;
}

static void poisson_free(struct workload *workload)
{
    struct poisson *poisson = (struct poisson *)workload;
    sizes_free(&poisson->sizes);
    free(poisson->hosts);
    free(poisson->rate_up_to);
    free(poisson);
}

static const struct workload_ops poisson_ops = {
    .next_start = poisson_next_start,
    .take = poisson_take,
    .free = poisson_free,
};

static bool copy_points(struct size_distribution *sizes, const struct size_point *points,
                        size_t count, struct cw_error *err)
{
    sizes->points = malloc(count * sizeof *points);
    if (!sizes->points)
        return fail_no_memory(err);
    memcpy(sizes->points, points, count * sizeof *points);
    sizes->count = count;
    return true;
}

static bool use_fixed_size(struct poisson *poisson, int64_t bytes, struct cw_error *err)
{
    if (!bytes)
        return cw_fail(err, "sizes: empty flows carry no load; give at least 1B");
    snprintf(poisson->sizes_label, sizeof poisson->sizes_label, "%s flows",
             format_rounded(bytes, DIM_BYTES).text);
    struct size_point points[] = { { (double)bytes, 0 }, { (double)bytes, 100 } };
    return copy_points(&poisson->sizes, points, ARRAY_COUNT(points), err);
}

static bool read_size_file(struct poisson *poisson, const struct traffic_context *context,
                           const char *path, struct cw_error *err)
{
    const char *slash = strrchr(path, '/');
    snprintf(poisson->sizes_label, sizeof poisson->sizes_label, "sizes from %.60s",
             slash ? slash + 1 : path);
    if (!context->read_sizes)
        return cw_fail(err, "size files cannot be read here");
    return context->read_sizes(context->argument, path, &poisson->sizes, err);
}

static bool choose_sizes(struct poisson *poisson, const struct traffic_context *context,
                         const char *text, struct cw_error *err)
{
    struct suggestion suggestion = { .typed = text };
    for (size_t i = 0; sizes_builtin(i); i++) {
        const struct builtin_sizes *builtin = sizes_builtin(i);
        suggestion_offer(&suggestion, builtin->name);
        if (strcasecmp(builtin->name, text) != 0)
            continue;
        snprintf(poisson->sizes_label, sizeof poisson->sizes_label, "%s sizes%s", builtin->name,
                 builtin->stand_in ? " (a stand-in)" : "");
        return copy_points(&poisson->sizes, builtin->points, builtin->count, err);
    }
    int64_t bytes;
    if (parse_quantity(text, DIM_BYTES, 0, &bytes, err))
        return use_fixed_size(poisson, bytes, err);
    if (read_size_file(poisson, context, text, err))
        return true;
    struct cw_error cause = *err;
    return cw_fail(err,
                   "sizes: %.600s%s; give storage, hadoop, ml, a size such as 64KB, or a file of "
                   "sizes",
                   cause.message, suggestion.hint);
}

static void describe(struct poisson *poisson, const struct traffic_config *config, double host_load)
{
    struct workload *base = &poisson->base;
    base->classes = (uint8_t)(1U << config->traffic_class);
    base->n_flows = (double)config->duration / poisson->mean_gap;
    base->bytes = base->n_flows * sizes_mean(&poisson->sizes);
    double mean_rate = poisson->rate_up_to[poisson->n_hosts - 1] / poisson->n_hosts;
    snprintf(base->summary, sizeof base->summary,
             "Poisson, %s, %.20s per host (%.3g%% of its NIC) for %.20s", poisson->sizes_label,
             format_rounded(llround(host_load * mean_rate), DIM_RATE).text, 100 * host_load,
             format_rounded(config->duration, DIM_TIME).text);
}

static bool set_up(struct poisson *poisson, const struct traffic_request *request,
                   struct cw_error *err)
{
    const struct traffic_config *config = &request->config;
    const struct routes *routes = request->context->routes;
    if (poisson->end > TIME_LIMIT)
        return cw_fail(err, "start and duration together pass the limit of %s; shorten one",
                       format_exact(TIME_LIMIT, DIM_TIME).text);
    if (!choose_sizes(poisson, request->context, config->sizes, err) ||
        !routes_check_all_pairs(routes, request->hosts, request->n_hosts, err))
        return false;
    poisson->hosts = traffic_copy_hosts(request);
    poisson->rate_up_to = array_aligned(request->n_hosts, sizeof *poisson->rate_up_to);
    if (!poisson->hosts || !poisson->rate_up_to)
        return fail_no_memory(err);

    double capacity = 0, host_load = config->load;
    for (uint32_t i = 0; i < request->n_hosts; i++)
        poisson->rate_up_to[i] = capacity += (double)routes_live_rate(routes, request->hosts[i]);
    if (config->of == LOAD_OF_FABRIC)
        host_load /= topology_oversubscription(routes->topology);
    poisson->mean_gap = 8 * sizes_mean(&poisson->sizes) * CW_SECOND / (host_load * capacity);
    describe(poisson, config, host_load);
    draw_start(poisson);
    return true;
}

static bool make_poisson(struct traffic_request *request, struct workload **workload,
                         struct cw_error *err)
{
    struct poisson *poisson = malloc(sizeof *poisson);
    if (!poisson)
        return fail_no_memory(err);
    *poisson = (struct poisson){ .base.ops = &poisson_ops,
                                 .random = request->random,
                                 .n_hosts = request->n_hosts,
                                 .next = traffic_flow(request),
                                 .end = request->config.start + request->config.duration };
    if (!set_up(poisson, request, err)) {
        poisson_free(&poisson->base);
        return false;
    }
    *workload = &poisson->base;
    return true;
}

static const struct cw_param poisson_params[] = {
    { TRAFFIC_KEY(sizes, CW_PARAM_TEXT), .preset = "hadoop",
      .help = "storage, hadoop, ml (a stand-in), one size such as 64KB, or a file" },
    { TRAFFIC_KEY(load, CW_PARAM_REAL), .preset = "0.5", .min = "0.0001%", .max = "200%",
      .help = "payload offered, as a share of the capacity that `of` names" },
    { TRAFFIC_KEY(of, CW_PARAM_CHOICE), .preset = "fabric", .choices = "fabric|host",
      .help = "the fabric's narrowest tier, or each host's NIC" },
    { TRAFFIC_KEY(duration, CW_PARAM_TIME), .preset = "10ms", .min = "1ns", .max = "1000000s",
      .help = "how long flows keep arriving" },
    START_PARAM,
    CLASS_PARAM,
    { 0 },
};

const struct traffic_generator traffic_poisson = {
    { "poisson", "flows arrive at random times between random hosts",
      "poisson:sizes=hadoop,load=0.5,duration=10ms", poisson_params },
    make_poisson,
};
