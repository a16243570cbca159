/* What a topology file leaves open, and the settings that fill it in. */
#ifndef FORMAT_TOPOLOGY_IMPORT_H
#define FORMAT_TOPOLOGY_IMPORT_H

#include "base/error.h"
#include "closwork/param.h"
#include "fabric/topology.h"

/* See import_params for what each means. */
struct import_config {
    int64_t rate, uplink_rate;
    cw_time delay;
    double oversubscription;
    const char *hosts, *skip;
    int64_t gpus_per_server, nvlink_rate;
    cw_time nvlink_delay;
};

/* In the order of import_params. */
enum import_key {
    IMPORT_RATE,
    IMPORT_UPLINK_RATE,
    IMPORT_DELAY,
    IMPORT_OVERSUBSCRIPTION,
    IMPORT_HOSTS,
    IMPORT_SKIP,
    IMPORT_GPUS_PER_SERVER,
    IMPORT_NVLINK_RATE,
    IMPORT_NVLINK_DELAY,
    N_IMPORT_KEYS,
};

extern const struct cw_param import_params[];

/* The reading of one file. */
struct import {
    const struct import_config *config;
    struct topology *topology;
    struct place file;
    struct notes *warnings;
    bool used[N_IMPORT_KEYS];
    int64_t nvlink_rate; /* the file's own, like the delay; else CW_AUTO */
    cw_time nvlink_delay;
    uint32_t n_assumed_rates, n_assumed_delays;
};

struct import import_start(const struct import_config *config, struct topology *topology,
                           const char *path, struct notes *warnings);

/* Of a link for which the file has none. */
int64_t import_rate(struct import *import, bool between_switches);
/* Fills in a rate or delay that is CW_AUTO. The message has no place. */
bool import_link(struct import *import, struct link link, struct cw_error *err) CW_CHECKED;
/* Warns of the rates and delays that neither the file nor the user gave. */
void import_tell_assumptions(const struct import *import);
/* Sets the servers and their NVLink, once all nodes are there. The message has no place. */
bool import_servers(struct import *import, struct cw_error *err) CW_CHECKED;
/* Warns of each setting that was given and is not `used`. */
void import_tell_unused(const struct import *import);

#endif
