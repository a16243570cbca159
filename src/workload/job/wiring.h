/* Which way data goes between two GPUs, and on which queue pairs. Nothing here changes in a run. */
#ifndef WORKLOAD_JOB_WIRING_H
#define WORKLOAD_JOB_WIRING_H

#include "base/map.h"
#include "workload/job/runtime.h"

#define SPLIT_UNIT 128

/* Start from zero, with the first three members set. */
struct wiring {
    const struct routes *routes;
    struct nccl_config nccl;
    uint64_t seed;

    uint32_t widest, n_channels; /* the most GPUs in a server, and channels in a collective */
    uint32_t *place_of;          /* by node: among the GPUs of its server */
    uint32_t *first, *gpus;      /* a server's hosts are in `gpus` from `first[server]` on */
    struct map tenants;          /* has the key (job, host) for each GPU of a job */
    struct map ports;            /* that were set, as uint16_t */
};

/* One of NCCL's connections. A communicator is a family of groups, or a job's sends. */
struct address {
    uint32_t job, communicator, channel;
    uint32_t src, dst;   /* hosts */
    uint32_t collective; /* as in struct flow */
};

struct way {
    uint32_t src, dst;
    uint32_t nic;      /* by which it enters the fabric: `src`, a relay, or NO_NODE */
    uint32_t first_qp; /* of `nccl.qps` */
};

/* The jobs have their hosts. */
bool wiring_init(struct wiring *wiring, const struct job_list *jobs, struct cw_error *err)
    CW_CHECKED;
void wiring_free(struct wiring *wiring);

/* 0 for a GPU without NVLink. */
static inline uint32_t wiring_server(const struct wiring *wiring, uint32_t host)
{
    const struct topology *topology = wiring->routes->topology;
    return topology->nvlink_rate ? topology->nodes[host].server : 0;
}

static inline bool wiring_needs_fabric(const struct wiring *wiring, uint32_t src, uint32_t dst)
{
    uint32_t server = wiring_server(wiring, src);
    return src != dst && (!server || server != wiring_server(wiring, dst));
}

struct way wiring_way(const struct wiring *wiring, struct address address);
/* The same under every scheme, whenever the queue pair opens. */
uint16_t wiring_port(const struct wiring *wiring, uint32_t src, uint32_t dst, uint32_t queue_pair);
bool wiring_set_port(struct wiring *wiring, uint32_t src, uint32_t dst, uint32_t queue_pair,
                     uint16_t sport) CW_CHECKED;
/* What each queue pair gets of a message, the last one less. Never 0. */
int64_t wiring_part(const struct wiring *wiring, int64_t bytes);

#endif
