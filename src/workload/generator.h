/* What a kind of traffic is given, and what it provides. */
#ifndef WORKLOAD_GENERATOR_H
#define WORKLOAD_GENERATOR_H

#include "workload/traffic.h"

/* Each generator uses some of these. */
struct traffic_config {
    cw_time start, duration, phase, probe;
    int64_t traffic_class, size, senders, rounds, pairs, phases, n_long;
    const char *sizes, *to;
    double load;
    int of;
    bool reuse;
};

#define TRAFFIC_KEY(field, type) #field, type, offsetof(struct traffic_config, field)
#define START_PARAM                                                                                \
    {                                                                                              \
        TRAFFIC_KEY(start, CW_PARAM_TIME), .preset = "0", .max = "1000000s",                       \
                                           .help = "when the traffic begins"                       \
    }
#define CLASS_PARAM                                                                                \
    {                                                                                              \
        "class", CW_PARAM_COUNT, offsetof(struct traffic_config, traffic_class),                   \
            .preset = "3", .max = "7", .help = "traffic class"                                     \
    }

_Static_assert(DEFAULT_TRAFFIC_CLASS == 3, "CLASS_PARAM's preset is the default class");

/* It lasts only while the workload is made. */
struct traffic_request {
    struct traffic_config config;
    const struct traffic_context *context;
    const uint32_t *hosts; /* those with a live link, rising; at least two */
    uint32_t n_hosts;
    struct cw_random random;
};

struct traffic_generator {
    struct spec_kind kind;
    bool (*make)(struct traffic_request *request, struct workload **workload, struct cw_error *err);
};

extern const struct traffic_generator traffic_poisson, traffic_permutation, traffic_incast,
    traffic_phases, traffic_rounds;

/* A flow with the request's start, size and class. */
static inline struct flow traffic_flow(const struct traffic_request *request)
{
    return (struct flow){ .start = request->config.start,
                          .bytes = request->config.size,
                          .traffic_class = (uint8_t)request->config.traffic_class };
}

/* The host that `to` names. */
bool traffic_find_receiver(const struct traffic_request *request, uint32_t *receiver,
                           struct cw_error *err) CW_CHECKED;
/* A copy of the request's hosts, for the caller to free. NULL without memory. */
uint32_t *traffic_copy_hosts(const struct traffic_request *request);

#endif
