#include "fabric/servers.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"

bool servers_group(struct topology *topology, int64_t size, struct cw_error *err)
{
    if (size < 1 || topology->n_hosts % size)
        return cw_fail(err,
                       "%" PRIu32 " hosts do not fill servers of %" PRId64
                       " GPUs; give a gpus_per_server that divides them",
                       topology->n_hosts, size);
    for (uint32_t i = 0; i < topology->n_nodes; i++) {
        struct node *node = &topology->nodes[i];
        node->server = node->is_switch || size == 1 ? 0 : (uint32_t)(node->ordinal / size + 1);
    }
    return true;
}

bool servers_renumber(struct topology *topology, struct cw_error *err)
{
    struct {
        uint32_t size, number;
    } *servers = array_aligned((size_t)servers_count(topology) + 1, sizeof *servers);
    if (!servers)
        return fail_no_memory(err);
    for (uint32_t i = 0; i < topology->n_nodes; i++)
        servers[topology->nodes[i].server].size++;
    for (uint32_t i = 0, count = 0; i < topology->n_nodes; i++) {
        uint32_t *server = &topology->nodes[i].server;
        if (*server && servers[*server].size > 1 && !servers[*server].number)
            servers[*server].number = ++count;
        *server = servers[*server].number;
    }
    free(servers);
    return true;
}

bool servers_set_nvlink(struct topology *topology, int64_t rate, cw_time delay,
                        struct cw_error *err)
{
    if (rate && (rate < MIN_LINK_RATE || rate > MAX_LINK_RATE))
        return cw_fail(err, "an NVLink rate of %s is out of range; give 1M to 100T, or 0 for none",
                       format_exact(rate, DIM_RATE).text);
    if (delay > MAX_LINK_DELAY)
        return cw_fail(err, "an NVLink delay of %s is out of range; give 0 to 10s",
                       format_exact(delay, DIM_TIME).text);
    bool exists = rate && servers_count(topology);
    topology->nvlink_rate = exists ? rate : 0;
    topology->nvlink_delay = exists ? delay : 0;
    return true;
}

uint32_t servers_count(const struct topology *topology)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < topology->n_nodes; i++)
        count = (uint32_t)cw_max(count, topology->nodes[i].server);
    return count;
}

uint32_t servers_regular_size(const struct topology *topology)
{
    uint32_t count = servers_count(topology);
    if (!count)
        return 1;
    uint32_t size = topology->n_hosts / count;
    for (uint32_t i = 0; i < topology->n_nodes; i++) {
        const struct node *node = &topology->nodes[i];
        if (!node->is_switch && (size < 2 || node->server != node->ordinal / size + 1))
            return 0;
    }
    return size;
}
