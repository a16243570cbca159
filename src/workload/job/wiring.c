#include "workload/job/wiring.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/random.h"
#include "closwork/scheme.h"
#include "fabric/servers.h"
#include "workload/job/layout.h"

static bool list_servers(struct wiring *wiring)
{
    const struct topology *topology = wiring->routes->topology;
    uint32_t n_servers = servers_count(topology);
    wiring->place_of = array_aligned(topology->n_nodes, sizeof *wiring->place_of);
    wiring->first = array_aligned((size_t)n_servers + 2, sizeof *wiring->first);
    wiring->gpus = array_aligned(topology->n_hosts, sizeof *wiring->gpus);
    if (!wiring->place_of || !wiring->first || !wiring->gpus)
        return false;
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t host = topology->hosts[i];
        wiring->place_of[host] = wiring->first[wiring_server(wiring, host) + 1]++;
    }
    wiring->widest = 1;
    for (uint32_t server = 1; server <= n_servers; server++) {
        wiring->widest = (uint32_t)cw_max(wiring->widest, wiring->first[server + 1]);
        wiring->first[server + 1] += wiring->first[server];
    }
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t host = topology->hosts[i];
        wiring->gpus[wiring->first[wiring_server(wiring, host)] + wiring->place_of[host]] = host;
    }
    return true;
}

bool wiring_init(struct wiring *wiring, const struct job_list *jobs, struct cw_error *err)
{
    if (!list_servers(wiring))
        return fail_no_memory(err);
    wiring->n_channels = most_channels(wiring->nccl.channels, wiring->widest);
    double n_communicators = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = &jobs->items[i];
        n_communicators += (double)job->n_families + 1;
        for (size_t gpu = 0; wiring->widest > 1 && gpu < job_gpus(job); gpu++)
            if (!map_find(&wiring->tenants, i, job->hosts[gpu]) &&
                !map_add(&wiring->tenants, i, job->hosts[gpu], wiring))
                return fail_no_memory(err);
    }
    if (n_communicators * wiring->widest * wiring->n_channels * (double)wiring->nccl.qps <
        UINT32_MAX)
        return true;
    return cw_fail(err, "the jobs need more than 2^32 numbers for their queue pairs; lower "
                        "nccl.qps or nccl.channels");
}

void wiring_free(struct wiring *wiring)
{
    free(wiring->place_of);
    free(wiring->first);
    free(wiring->gpus);
    map_free(&wiring->tenants, NULL);
    map_free(&wiring->ports, free);
}

/* PXN. The NIC of another job is borrowed only if nothing else leads there. */
static uint32_t choose_nic(const struct wiring *wiring, struct address address)
{
    const struct routes *routes = wiring->routes;
    uint32_t src = address.src, dst = address.dst, server = wiring_server(wiring, src);
    if (!wiring->nccl.pxn || !server || !wiring_server(wiring, dst) ||
        wiring->place_of[dst] >= wiring->first[server + 1] - wiring->first[server])
        return src;
    uint32_t relay = wiring->gpus[wiring->first[server] + wiring->place_of[dst]];
    if (routes->targets[relay].set == routes->targets[src].set)
        return src;
    uint32_t direct = routes_distance(routes, src, dst);
    uint32_t relayed = routes_distance(routes, relay, dst);
    bool helps = !direct || (relayed <= direct && map_find(&wiring->tenants, address.job, relay));
    return relayed && helps ? relay : src;
}

struct way wiring_way(const struct wiring *wiring, struct address address)
{
    struct way way = { address.src, address.dst, NO_NODE, 0 };
    if (!wiring_needs_fabric(wiring, address.src, address.dst))
        return way;
    way.nic = choose_nic(wiring, address);
    uint32_t widest = wiring->widest;
    uint32_t origin = (wiring->place_of[way.src] + widest - wiring->place_of[way.nic]) % widest;
    uint32_t number = (address.communicator * widest + origin) * wiring->n_channels;
    way.first_qp = 1 + (number + address.channel) * (uint32_t)wiring->nccl.qps;
    return way;
}

uint16_t wiring_port(const struct wiring *wiring, uint32_t src, uint32_t dst, uint32_t queue_pair)
{
    uint64_t pair = (uint64_t)src << 32 | dst;
    const uint16_t *set = map_find(&wiring->ports, pair, queue_pair);
    if (set)
        return *set;
    struct cw_random random =
        random_stream(wiring->seed, RANDOM_CONNECTION, cw_mix64(pair) + queue_pair);
    return cw_random_port(&random);
}

bool wiring_set_port(struct wiring *wiring, uint32_t src, uint32_t dst, uint32_t queue_pair,
                     uint16_t sport)
{
    uint64_t pair = (uint64_t)src << 32 | dst;
    uint16_t *port = map_find(&wiring->ports, pair, queue_pair);
    if (!port) {
        port = malloc(sizeof *port);
        if (!port || !map_add(&wiring->ports, pair, queue_pair, port)) {
            free(port);
            return false;
        }
    }
    *port = sport;
    return true;
}

int64_t wiring_part(const struct wiring *wiring, int64_t bytes)
{
    if (!wiring->nccl.split_on_qps || !bytes)
        return cw_max(bytes, 1);
    return ((bytes - 1) / (wiring->nccl.qps * SPLIT_UNIT) + 1) * SPLIT_UNIT;
}
